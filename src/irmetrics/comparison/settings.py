"""How a comparison tests."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from math import ceil
from typing import Any, Literal, NamedTuple, TypeAlias

from irmetrics import checks
from irmetrics.comparison.corrections import CORRECTIONS
from irmetrics.errors import InputError, check_choice
from irmetrics.extras import require

Test: TypeAlias = Literal["randomization", "t", "wilcoxon", "tukey"]
Correction: TypeAlias = Literal["holm", "bonferroni", "bh"]

TESTS = {
    "randomization": "paired randomization test",
    "t": "paired t-test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "tukey": "randomised Tukey HSD test",
    None: "",
}
RESAMPLED = ("randomization", "tukey")
_USUAL_RESAMPLES = 10_000
_WHEN_IN_DOUBT = 10**6
_MOST_RESAMPLES = 10**8  # that are chosen unasked


class Settings(NamedTuple):
    """The baseline, test, correction, alpha, resamples and seed of a comparison."""

    baseline: str | None
    test: str | None
    correction: str | None
    alpha: float
    resamples: int
    seed: int
    progress: bool
    most_resamples: int  # for a measure with a p-value too close to alpha to call


def pairs_of(systems: list[str], baseline: str | None) -> list[tuple[str, str]]:
    if baseline is None:
        return list(combinations(systems, 2))
    return [(system, baseline) for system in systems if system != baseline]


def settings_among(arguments: Mapping[str, Any], systems: list[str]) -> Settings:
    """The settings among a public function's arguments, checked."""
    test, correction, resamples = (arguments[name] for name in ("test", "correction", "resamples"))
    check_choice("test", test, TESTS)
    check_choice("correction", correction, CORRECTIONS)
    if len(systems) < 2 and test is not None:
        raise InputError("A comparison needs two systems or more. For one, use ir.evaluate.")
    baseline = None if arguments["baseline"] is None else str(arguments["baseline"])
    if baseline is not None:
        check_choice("baseline", baseline, systems)
    if test == "t":
        require("scipy.stats", f"test={test!r}")  # before the runs are read, not after
    correction = None if test == "tukey" else correction  # it covers all pairs by itself
    alpha = checks.proper_fraction("alpha", arguments["alpha"])
    if resamples is None:
        family = len(pairs_of(systems, baseline)) if correction else 1
        resamples = _enough_resamples(family, alpha) if test in RESAMPLED else _USUAL_RESAMPLES
        most = max(resamples, _WHEN_IN_DOUBT)
    else:
        resamples = most = int(checks.positive_whole("resamples", resamples))
    seed, progress = checks.seed(arguments["seed"]), checks.flag("progress", arguments["progress"])
    return Settings(baseline, test, correction, alpha, resamples, seed, progress, most)


def _enough_resamples(family: int, alpha: float) -> int:
    if family / (_USUAL_RESAMPLES + 1) <= alpha:
        return _USUAL_RESAMPLES
    if 10 * family / alpha > _MOST_RESAMPLES:
        raise InputError(
            f'alpha={alpha:g} would need over {_MOST_RESAMPLES:,} resamples. Use test="t", '
            "or give resamples."
        )
    return ceil(10 * family / alpha)  # the least p is then a tenth of what it has to reach
