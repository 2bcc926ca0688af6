"""`--fail-if-worse`: a gate for builds."""

from __future__ import annotations

from argparse import Namespace
from math import inf

from irmetrics import checks
from irmetrics.comparison.report import Comparison
from irmetrics.comparison.resampling import ROUNDING
from irmetrics.comparison.tabulating import leads
from irmetrics.comparison.testing import Family
from irmetrics.errors import InputError, shown, warn
from irmetrics.results.result import Result
from irmetrics.results.together import shared_summaries

FAILED = 3


def check_flags(args: Namespace) -> None:
    if args.fail_if_worse and args.baseline is None:
        raise InputError("--fail-if-worse needs something to be worse than. Add --baseline NAME.")
    if args.tolerance is not None:
        checks.not_negative("--tolerance", args.tolerance)
        if not args.fail_if_worse:
            raise InputError("--tolerance would change nothing. Add --fail-if-worse.")


def failures(comparison: Comparison, tolerance: float | None) -> list[str]:
    """How each system is worse than the baseline. A gate that cannot fail is an error."""
    baseline, results = str(comparison.settings.baseline), comparison.results
    if results[baseline].diagnostics.unmatched_ids:
        raise InputError(
            f"The gate cannot fail: the baseline {shown(baseline)} retrieved nothing judged. "
            "Check that it names documents as the judgments do."
        )
    about = results[baseline]._scores.about
    directed = [key for key in about if about[key].sign]
    can_fall = [key for key in directed if _room(results[baseline], key) != 0]
    guarded = [key for key in can_fall if tolerance is not None or _can_reject(comparison, key)]
    if not guarded or len(results) < 2:
        reason = "nothing could be significant. Test a mean on more queries, or give --tolerance"
        if not can_fall:
            reason = "the baseline could do no worse. Check it, and name a measure with a direction"
        raise InputError(f"The gate cannot fail: {reason}.")
    if floored := [key for key in directed if key not in can_fall]:
        warn([f"The gate cannot fail on {', '.join(floored)}: the baseline could do no worse."])
    if unguarded := [key for key in can_fall if key not in guarded]:
        warn([f"The gate cannot fail on {', '.join(unguarded)}. With --tolerance it could."])
    if tolerance is not None:
        if lax := [key for key in guarded if _room(results[baseline], key) <= tolerance]:
            warn([f"The gate cannot fail on {', '.join(lax)}: --tolerance allows any loss."])
        return [text for key in guarded for text in _beyond(comparison, baseline, key, tolerance)]
    return [
        f"{shown(loser)} is significantly worse than {shown(baseline)} on {key}."
        for key in guarded
        for winner, loser in leads(results, key, comparison._families[key], comparison.settings)
        if winner == baseline
    ]


def _room(result: Result, key: str) -> float:
    """How much worse the summary could be."""
    about = result._scores.about[key]
    if about.bounds is None or about.summary != "mean":
        return inf
    return abs(result[key] - about.bounds[about.sign < 0])


def _can_reject(comparison: Comparison, key: str) -> bool:
    family = comparison._families.get(key)
    return isinstance(family, Family) and family.reachable


def _beyond(comparison: Comparison, baseline: str, key: str, tolerance: float) -> list[str]:
    results, found = comparison.results, []
    for system in results.keys() - {baseline}:
        base, value = shared_summaries([results[baseline], results[system]], key)[0]
        if base != base:
            raise InputError(
                f"The gate cannot decide: {key} is defined on no query for both {shown(system)} "
                f"and {shown(baseline)}. Use another measure."
            )
        loss = (base - value) * results[baseline]._scores.about[key].sign
        if loss > tolerance + ROUNDING * min(abs(base), abs(value)):
            found.append(
                f"{shown(system)} is worse than {shown(baseline)} on {key} by {loss:.4g}, and the "
                f"tolerance is {tolerance:g}."
            )
    return sorted(found)
