"""`irmetrics compare`, of runs and of stored results, and its gate for builds."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from math import inf, isinf

import numpy as np

from irmetrics import checks
from irmetrics.cli import output
from irmetrics.cli.arguments import named_paths, options_in, qrels_in, run_at
from irmetrics.comparison.compare import COMPARE_REGARDLESS, aligned, scored_together, tested
from irmetrics.comparison.families import Family, settings_for
from irmetrics.comparison.leaderboard import leads
from irmetrics.comparison.report import Comparison
from irmetrics.comparison.statistics import ROUNDING
from irmetrics.errors import InputError, shown, warn
from irmetrics.evaluation.evaluate import judged_queries, warnings_of
from irmetrics.evaluation.plan import plan_for
from irmetrics.names.parser import DEFAULT_MEASURES
from irmetrics.readers.files.json import begins_as_result
from irmetrics.readers.files.text import open_chunks
from irmetrics.readers.raw import Reading
from irmetrics.results.digests import judged_digests, relevant_digests
from irmetrics.results.result import Result, shared_summaries
from irmetrics.results.scores import Tallies, differing_option


def compare(args: Namespace) -> tuple[str, int]:
    check_flags(args)
    needs_no_qrels = any(map(_is_stored, (args.qrels, args.qrels.partition("=")[2])))
    paths = named_paths([args.qrels, *args.runs] if needs_no_qrels else args.runs)
    name_of = {path: name for name, path in paths.items()}
    is_path = args.baseline in name_of and args.baseline not in paths
    settings = settings_for(
        list(paths),
        baseline=name_of[args.baseline] if is_path else args.baseline,
        test=None if args.test.lower() == "none" else args.test,
        correction=None if args.correction.lower() == "none" else args.correction,
        alpha=args.alpha,
        resamples=args.resamples,
        seed=args.seed,
        progress=args.progress,
    )
    stored = {name: Result.load(path) for name, path in paths.items() if _is_stored(path)}
    runs = {name: run_at(path, args) for name, path in paths.items() if name not in stored}
    if needs_no_qrels and runs:
        raise InputError(
            f"The run {shown(next(iter(runs)))} needs judgments. Give their file first."
        )
    results: dict[str, Result] = {}
    doubts: list[str] = []
    if runs:
        plan = plan_for(args.measures or _measures_in(stored) or DEFAULT_MEASURES)
        results, doubts = scored_together(qrels_in(args), runs, plan, options_in(args))
    elif not needs_no_qrels:
        _check_judgments(args, stored)
    if not runs:
        _check_options(args, stored)
    if stored:
        keys = list(plan.requests) if runs and args.measures else args.measures
        results = aligned({name: (results | stored)[name] for name in paths}, keys)
        doubts += warnings_of({name: results[name] for name in stored})
        kept = next(iter(results.values()))
        dropped = [key for key in stored.get(settings.baseline or "", ()) if key not in kept]
        if dropped and args.fail_if_worse and not args.measures:
            doubts.append(f"The gate cannot fail on {', '.join(dropped)}: only some have it.")
    comparison = tested(results, settings, doubts, lenient=args.fail_if_worse)
    worse = failures(comparison, args.tolerance) if args.fail_if_worse else []
    warn(worse)
    notes = worse if args.format == "markdown" else []  # which a build shows apart from its log
    return output.of_comparison(comparison, args.format, args.pairs, notes), FAILED if worse else 0


def _is_stored(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe could not be read again
        return False
    with suppress(InputError), open_chunks(path, Reading("stored result")) as (_, chunks):
        return begins_as_result(next(chunks, b""))
    return False


def _measures_in(stored: dict[str, Result]) -> dict[str, str]:
    """The measures of the first stored result that can be asked for by name."""
    names = {}
    for key, about in next(iter(stored.values()))._scores.about.items() if stored else ():
        with suppress(InputError):
            if plan_for(about.name or key) and (about.bounds or not about.name):
                names[key] = about.name or key
    return names


def _check_options(args: Namespace, stored: dict[str, Result]) -> None:
    """Stored results cannot be scored again, so a flag that would change them is refused."""
    options = ("ties", "collection_size", "skip_missing", "skip_no_relevant", "without_self")
    given = {option: getattr(args, option) for option in options if getattr(args, option)}
    for name, result in stored.items():
        if option := differing_option(given, result._scores.conventions):
            raise InputError(
                f"{shown(name)} was not scored with that --{option.replace('_', '-')}. Leave the "
                "flag out, or evaluate its run again."
            )


def _check_judgments(args: Namespace, stored: dict[str, Result]) -> None:
    """With no run to score, the judgments serve only to show that the results are of them."""
    qrels, queries = judged_queries(qrels_in(args), options_in(args))
    nothing = np.zeros(len(qrels), np.int64)
    own = Tallies(
        relevant=queries.relevant,
        label_sum=queries.label_sum,
        hits=nothing,
        tied_hits=nothing,
        relevant_digest=relevant_digests(qrels),
        judged_digest=judged_digests(qrels),
    )
    for name, result in stored.items():
        if (tallies := result._scores.tallies) is not None:
            at = qrels.finder.places(result.query_ids)
            if (differs := (at < 0) | own.take(at).judged_otherwise(tallies)).any():
                raise InputError(
                    f"{shown(name)} was scored on other judgments than {args.qrels}, as for query "
                    f"{shown(result.query_ids[differs.argmax()])}. Evaluate its run again. "
                    f"{COMPARE_REGARDLESS}"
                )


FAILED = 3
_MOST_LOSERS = 5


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
    _check_baseline(baseline, results)
    directed = [key for key, about in results[baseline]._scores.about.items() if about.sign]
    worse = [
        f"{verdict}{_details(comparison, system, key)}"
        for key in directed
        for system, verdict in _worse_systems(comparison, key, tolerance)
    ]
    reasons = {key: _why_unguarded(comparison, key, tolerance) for key in directed}
    by_reason = {
        reason: ", ".join(key for key in directed if reasons[key] == reason)
        for reason in reasons.values()
        if reason
    }
    problems = [f"The gate cannot fail on {keys}{reason}" for reason, keys in by_reason.items()]
    if not worse and all(reasons.values()):
        raise InputError(" ".join(problems) or "The gate cannot fail: no measure has a direction.")
    if not worse and tolerance is None:
        _check_none_is_infinite(baseline, results, directed)
    warn(problems)
    if tolerance is not None:
        guarded = [key for key in directed if not reasons[key]]
        if lax := [key for key in guarded if _room(results[baseline], key) <= tolerance]:
            warn([f"The gate cannot fail on {', '.join(lax)}: --tolerance allows any loss."])
    return worse


def _check_baseline(baseline: str, results: Mapping[str, Result]) -> None:
    if len(results) < 2:
        raise InputError("The gate cannot fail: there is only the baseline. Add a run.")
    if results[baseline].diagnostics.unmatched_ids:
        raise InputError(
            f"The gate cannot fail: the baseline {shown(baseline)} retrieved nothing judged. "
            "Check that it names documents as the judgments do."
        )
    model = results[baseline]._scores.conventions
    for system, result in results.items():
        if differing_option(model, result._scores.conventions, ["without_self"]):
            has, lacks = (baseline, system) if model["without_self"] else (system, baseline)
            raise InputError(
                f"{shown(has)} was scored with --without-self, and {shown(lacks)} without it. "
                "Score both alike: add or drop the flag, or store the result again."
            )


def _check_none_is_infinite(baseline: str, results: Mapping[str, Result], keys: list[str]) -> None:
    """No test can weigh such a loss, but it must not pass."""
    for key, (system, result) in product(keys, results.items()):
        if isinf(result[key]) and not isinf(results[baseline][key]):
            raise InputError(
                f"The gate cannot decide: {key} is infinite for {shown(system)}, and a test needs "
                "finite values. Give --tolerance, or use RR."
            )


def _worse_systems(
    comparison: Comparison, key: str, tolerance: float | None
) -> Iterator[tuple[str, str]]:
    """Each system that fails on a measure, with a sentence that says so."""
    baseline, results = str(comparison.settings.baseline), comparison.results
    beaten = leads(comparison._families.get(key), comparison.settings)
    for system in results:
        versus = f"worse than {shown(baseline)} on {key}"
        if tolerance is None:
            if (baseline, system) in beaten:
                yield system, f"{shown(system)} is significantly {versus}."
            continue
        base, value = shared_summaries([results[baseline], results[system]], key)[0]
        loss = (base - value) * results[baseline]._scores.about[key].sign
        if loss > tolerance + ROUNDING * min(abs(base), abs(value)):
            yield (
                system,
                f"{shown(system)} is {versus} by {loss:.4g}, and the tolerance is {tolerance:g}.",
            )


def _details(comparison: Comparison, system: str, key: str) -> str:
    """Where to look for the cause of a failure."""
    baseline, results = str(comparison.settings.baseline), comparison.results
    gaps = comparison.differences(key, system, baseline)
    behind = -gaps * results[baseline]._scores.about[key].sign
    lost = comparison._extremes(gaps, behind, _MOST_LOSERS)
    text = f" It lost most on {', '.join(f'{shown(query)} ({gap:+.4g})' for query, gap in lost)}."
    mine, theirs = results[system]._scores.conventions, results[baseline]._scores.conventions
    if differing_option(mine, theirs, ["order"]):
        said = [f"--order {x['order']}" if x["order"] else "no --order" for x in (mine, theirs)]
        text += f" It was read with {said[0]}, and the baseline with {said[1]}."
    return text


def _why_unguarded(comparison: Comparison, key: str, tolerance: float | None) -> str:
    """The end of a sentence that says why a worse system could pass on a measure, if one could."""
    base = comparison.results[str(comparison.settings.baseline)]
    is_defined = ~np.isnan(base.per_query[key])
    if isinf(base[key]):
        return ": the baseline's value is infinite. Use RR, or median_first_rank."
    if not is_defined.any() or _room(base, key) == 0:
        return ": the baseline could do no worse. Check it, or use another measure."
    if any(np.isnan(each.per_query[key][is_defined]).any() for each in comparison.results.values()):
        return ": a system has no value for a query where the baseline has one. Add recall or RR."
    family = comparison._families.get(key)
    if tolerance is None and not (isinstance(family, Family) and family.reachable):
        return ". With --tolerance it could, or with a test of a mean on more queries."
    return ""


def _room(result: Result, key: str) -> float:
    """How much worse the summary could be."""
    about = result._scores.about[key]
    if about.bounds is None or about.summary != "mean":
        return inf
    return abs(result[key] - about.bounds[about.sign < 0])
