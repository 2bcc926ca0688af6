"""Per-query differences between two systems, and the tests on them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from math import copysign, inf
from typing import NamedTuple

import numpy as np

from irmetrics.comparison.resampling import is_exact, randomization
from irmetrics.errors import InputError, counted, shown
from irmetrics.extras import require
from irmetrics.segments import Floats, inverse

TESTS = {
    "randomization": "paired randomization test",
    "t": "paired t-test",
    "wilcoxon": "Wilcoxon signed-rank test",
}
ROUNDING = 1e-12  # values this close, relative to their size, are equal


class Settings(NamedTuple):
    """How a comparison tests."""

    baseline: str | None
    test: str
    correction: str | None
    alpha: float
    resamples: int
    seed: int
    progress: bool


class Contrast(NamedTuple):
    """One measure of two systems."""

    measure: str
    system: str
    other: str


def differences(mine: Floats, theirs: Floats) -> Floats:
    """mine - theirs, with 0 where they differ only by rounding."""
    gaps: Floats = mine - theirs
    gaps[np.abs(gaps) <= ROUNDING * np.maximum(np.abs(mine), np.abs(theirs))] = 0
    return gaps


def tidy_differences(mine: Floats, theirs: Floats) -> Floats:
    """The differences that are defined, with sizes that differ only by rounding made equal."""
    gaps = differences(mine, theirs)
    defined = ~np.isnan(gaps)
    gaps, scale = gaps[defined], np.maximum(np.abs(mine), np.abs(theirs))[defined]
    order = np.abs(gaps).argsort()
    sizes = np.abs(gaps)[order]
    is_new = np.diff(sizes, prepend=-inf) > ROUNDING * scale[order]
    tidy: Floats = np.sign(gaps) * sizes[is_new][is_new.cumsum() - 1][inverse(order)]
    return tidy


def effect_size(gaps: Floats) -> float:
    """The mean of tidy differences over their standard deviation."""
    if gaps.min() == gaps.max():
        return copysign(inf, gaps[0]) if gaps[0] else 0.0
    gaps = gaps / np.abs(gaps).max()  # so that squares cannot overflow
    return float(gaps.mean() / gaps.std(ddof=1))


def p_values(
    values: Mapping[tuple[str, str], Floats], contrasts: Sequence[Contrast], settings: Settings
) -> Floats:
    """The p-value of each contrast, from the per-query values by measure and system."""
    defined = {key: ~np.isnan(column) for key, column in values.items()}
    counts = []
    for measure, system, other in contrasts:
        counts.append(int(np.count_nonzero(defined[measure, system] & defined[measure, other])))
        if counts[-1] < 2:
            raise InputError(
                f"{measure} is defined for both {shown(system)} and {shown(other)} on only "
                f"{counted(counts[-1])}. A test needs two or more: add queries, or use "
                "another measure."
            )
    if settings.test == "randomization":
        return _randomization(values, contrasts, counts, settings)
    gaps = (tidy_differences(values[m, system], values[m, other]) for m, system, other in contrasts)
    return np.array([_scipy_test(gap, settings.test) for gap in gaps])


def _scipy_test(gaps: Floats, test: str) -> float:
    stats = require("scipy.stats", f"test={test!r}")
    if not gaps.any():
        return 1.0
    if test == "t" and gaps.min() == gaps.max():
        return 0.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # older scipy remarks on zeros and small samples
        outcome = (
            stats.ttest_rel(gaps, np.zeros_like(gaps)) if test == "t" else stats.wilcoxon(gaps)
        )
    return float(outcome.pvalue)


def _randomization(
    values: Mapping[tuple[str, str], Floats],
    contrasts: Sequence[Contrast],
    counts: Sequence[int],
    settings: Settings,
) -> Floats:
    keys = sorted(values)
    queries = len(values[keys[0]])
    columns = [np.zeros(queries), *(np.nan_to_num(values[key]) for key in keys)]
    position = {key: at for at, key in enumerate(keys, 1)}
    size = {key: float(np.abs(columns[at]).sum()) for key, at in position.items()}
    draws = settings.resamples, settings.seed, settings.progress
    pairs, slack, alone = [], [], {}
    for at, (measure, system, other) in enumerate(contrasts):
        mine, theirs = (measure, system), (measure, other)
        pairs.append((position[mine], position[theirs]))
        slack.append(ROUNDING * max(size[mine], size[theirs]))
        if counts[at] < queries:  # it drops some queries, and so needs a column of its own
            gaps = differences(values[mine], values[theirs])
            pairs[at] = (len(columns), 0)
            columns.append(np.nan_to_num(gaps))
            if is_exact(counts[at], settings.resamples):
                own = np.column_stack([gaps[~np.isnan(gaps)], np.zeros(counts[at])])
                alone[at] = randomization(own, np.array([[0, 1]]), np.array(slack[-1:]), *draws)[0]
    found = randomization(np.column_stack(columns), np.array(pairs), np.array(slack), *draws)
    found[list(alone)] = list(alone.values())
    return found
