"""How a comparison tests, and its families of tests: every pair of systems on one measure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import combinations
from math import ceil
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from irmetrics import checks
from irmetrics.comparison.statistics import (
    CHUNK_CELLS,
    CORRECTIONS,
    ROUNDING,
    Shuffles,
    SignFlips,
    adjust,
    differences,
    is_exact,
    t_test,
    tidy_differences,
    wilcoxon,
)
from irmetrics.errors import InputError, check_choice, counted, shown
from irmetrics.extras import require
from irmetrics.results.intervals import checked_values
from irmetrics.results.result import Result
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    count_up,
    even_slices,
    offsets_for,
    ratio,
    scaled_down,
)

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
    most_resamples: int  # for a pair with a p-value too close to alpha to call
    least_resamples: int  # for one that is clearly not significant


def pairs_of(systems: list[str], baseline: str | None) -> list[tuple[str, str]]:
    if baseline is None:
        return list(combinations(systems, 2))
    return [(system, baseline) for system in systems if system != baseline]


def settings_for(
    systems: list[str],
    *,
    baseline: str | None,
    test: str | None,
    correction: str | None,
    alpha: float,
    resamples: int | None,
    seed: int,
    progress: bool,
) -> Settings:
    """The user's settings for comparing these systems, checked."""
    check_choice("test", test, TESTS)
    check_choice("correction", correction, CORRECTIONS)
    if len(systems) < 2 and test is not None:
        raise InputError("A comparison needs two systems or more. For one, use ir.evaluate.")
    if baseline is not None:
        baseline = str(baseline)
        check_choice("baseline", baseline, systems)
    if test == "t":
        require("scipy.stats", f"test={test!r}")  # before the runs are read, not after
    correction = None if test == "tukey" else correction  # it covers all pairs by itself
    alpha = checks.proper_fraction("alpha", alpha)
    if resamples is None:
        family = len(pairs_of(systems, baseline)) if correction else 1
        resamples = _enough_resamples(family, alpha) if test in RESAMPLED else _USUAL_RESAMPLES
        least, most = _USUAL_RESAMPLES, max(resamples, _WHEN_IN_DOUBT)
    else:
        resamples = least = most = int(checks.positive_whole("resamples", resamples))
    seed, progress = checks.seed(seed), checks.flag("progress", progress)
    return Settings(baseline, test, correction, alpha, resamples, seed, progress, most, least)


def _enough_resamples(family: int, alpha: float) -> int:
    if family / (_USUAL_RESAMPLES + 1) <= alpha:
        return _USUAL_RESAMPLES
    if 10 * family / alpha > _MOST_RESAMPLES:
        raise InputError(
            f'alpha={alpha:g} would need over {_MOST_RESAMPLES:,} resamples. Use test="t", '
            "or give resamples."
        )
    return ceil(10 * family / alpha)  # the least p is then a tenth of what it has to reach


class Family(NamedTuple):
    """The tests of one measure. Each array has an entry for each pair."""

    pairs: dict[tuple[str, str], int]  # each one's place in the arrays
    queries: Ints  # on which it was tested
    leads: Floats  # above 0 if its first system is the better one, and below 0 if its second is
    p_values: Floats
    adjusted: Floats
    resamples: int  # the most that any pair had; 0 if every p-value is exact
    reachable: bool  # whether any pair could have been significant


def families_of(
    results: Mapping[str, Result], settings: Settings, *, lenient: bool = False
) -> dict[str, Family | str]:
    """For each measure, its tests or why it has none. If `lenient`, no reason is an error."""
    if settings.test is None:
        return {}
    systems = sorted(results)  # so that their order changes nothing, not even a rounding error
    named_pairs = pairs_of(list(results), settings.baseline)
    row_of = {system: row for row, system in enumerate(systems)}
    pairs = np.array([(row_of[one], row_of[other]) for one, other in named_pairs])
    about = results[systems[0]]._scores.about

    untested: dict[str, str] = {}
    tests: dict[str, _Tests] = {}
    for key in about:
        values = np.array([results[system].per_query[key] for system in systems])
        if about[key].summary != "mean":
            untested[key] = f"its summary is a {about[key].summary}, and the test compares means"
            continue
        try:
            checked_values(key, about[key], values.ravel(), "a significance test")
            tests[key] = _Tests(values, pairs, _query_counts(key, values, pairs, systems, settings))
        except InputError:
            if not lenient:
                raise
            is_infinite = np.isinf(values).any()
            untested[key] = "it has infinite values" if is_infinite else "a test needs two queries"

    if settings.test in RESAMPLED:
        _resample(list(tests.values()), settings)
    places = {pair: at for at, pair in enumerate(named_pairs)}
    return {
        key: untested.get(key) or tests[key].family(places, about[key].sign, settings)
        for key in about
    }


def _query_counts(
    key: str, values: Floats, pairs: Ints, systems: list[str], settings: Settings
) -> Ints:
    """For each pair, the queries on which both have a value."""
    if values.shape[1] < 2:
        raise InputError("A test needs two queries or more. For one, pass test=None.")
    defined = ~np.isnan(values)
    if settings.test == "tukey":  # it shuffles among all systems, and so needs all their values
        defined = np.broadcast_to(defined.all(axis=0), defined.shape)
    in_both = defined.astype(np.float64) @ defined.T.astype(np.float64)
    counts: Ints = in_both[pairs[:, 0], pairs[:, 1]].astype(np.int64)
    if counts.min() < 2:
        one, other = (shown(systems[row]) for row in pairs[counts.argmin()])
        raise InputError(
            f"{key} is defined for both {one} and {other} on only {counted(counts.min())}. "
            "A test needs two or more: add queries, or change measure."
        )
    return counts


class _Tests:
    """One measure's tests, while they are under way."""

    def __init__(self, values: Floats, pairs: Ints, queries: Ints) -> None:
        self.values = scaled_down(values)
        self.pairs, self.queries = pairs, queries
        self.p_values = np.ones(len(pairs))
        self.hits, self.draws = np.zeros((2, len(pairs)), np.int64)
        self.is_exact = np.zeros(len(pairs), bool)

    def family(self, places: dict[tuple[str, str], int], sign: int, settings: Settings) -> Family:
        leads = np.empty(len(self.pairs))
        step = max(CHUNK_CELLS // 8 // self.values.shape[1], 1)
        for at in even_slices(len(self.pairs), step):
            mine, theirs = self.values[self.pairs[at].T]
            if settings.test == "wilcoxon":  # it speaks of ranks, which may point against the mean
                self.p_values[at], leads[at] = wilcoxon(tidy_differences(mine, theirs))
                continue
            leads[at] = np.nansum(differences(mine, theirs), axis=1)
            if settings.test == "t":
                self.p_values[at] = t_test(tidy_differences(mine, theirs))
        counts, which = np.unique(self.queries, return_inverse=True)
        least = np.array([_least_p(n, len(self.values), settings) for n in counts.tolist()])[which]
        return Family(
            pairs=places,
            queries=self.queries,
            leads=leads * sign,
            p_values=self.p_values,
            adjusted=adjust(self.p_values, settings.correction),
            resamples=int(self.draws[~self.is_exact].max(initial=0)),
            reachable=bool(adjust(least, settings.correction).min() <= settings.alpha),
        )

    def unsettled(self, drawn: int, settings: Settings) -> Bools:
        """The pairs to go on with: those within four standard errors of another verdict."""
        if not drawn:
            return ~self.is_exact
        error = 4 * np.sqrt(ratio(self.p_values * (1 - self.p_values), self.draws)) * ~self.is_exact
        may_be = adjust(self.p_values - error, settings.correction) <= settings.alpha
        must_be = adjust(self.p_values + error, settings.correction) <= settings.alpha
        # Any pair that may be significant gets the full count, so that its p-value can be small.
        unsettled: Bools = may_be & ~self.is_exact & ~(must_be & (drawn >= settings.resamples))
        return unsettled

    def add(self, chosen: Ints, hits: Ints, draws: int) -> None:
        self.hits[chosen] += hits
        self.draws[chosen] += draws
        self.p_values[chosen] = (self.hits[chosen] + 1) / (self.draws[chosen] + 1)

    def slack(self) -> Floats:
        """For each pair, how far two sums of its differences may lie apart by rounding."""
        sizes = np.nansum(np.abs(self.values), axis=1)
        slack: Floats = ROUNDING * sizes[self.pairs].max(axis=1)
        return slack

    def rows_and_pairs(self) -> tuple[Floats, Ints]:
        """Rows with no NaN, and two of them for each pair that differ as its systems do."""
        # Without each query's mean, the sums of flipped rows vary far less.
        is_whole: Any = ~np.isnan(self.values).any(axis=1)
        rows = np.nan_to_num(self.values)
        rows = rows - rows.mean(axis=0)
        pairs, gappy = self.pairs.copy(), np.flatnonzero(~is_whole[self.pairs].all(axis=1))
        # A pair with a NaN has its differences as a row of its own, against a row of zeros.
        own = np.nan_to_num(differences(*self.values[self.pairs[gappy].T]))
        pairs[gappy, 0], pairs[gappy, 1] = len(rows) + 1 + count_up(len(gappy)), len(rows)
        return np.vstack([rows, np.zeros(rows.shape[1]), own]), pairs

    def settle_exactly(self, resamples: int) -> None:
        """Try every flip for the pairs that have no more of them than this."""
        chosen = (is_exact(self.queries, resamples) & ~self.is_exact).nonzero()[0]
        for count in np.unique(self.queries[chosen]).tolist():
            at = chosen[self.queries[chosen] == count]
            gaps = differences(*self.values[self.pairs[at].T])
            rows = np.vstack([gaps[~np.isnan(gaps)].reshape(len(at), count), np.zeros(count)])
            pairs = np.column_stack([count_up(len(at)), np.full(len(at), len(at))])
            self.p_values[at] = SignFlips(rows, pairs, self.slack()[at], seed=0).exact()
        self.is_exact[chosen] = True


def _resample(measures: list[_Tests], settings: Settings) -> None:
    """Draw in rounds of five times as many, each only for the pairs that are still in doubt."""
    if not measures:
        return
    draw = _tukeys(measures, settings) if settings.test == "tukey" else _flips(measures, settings)
    drawn, total = 0, settings.least_resamples
    while drawn < settings.most_resamples:
        unsettled = np.array([tests.unsettled(drawn, settings) for tests in measures])
        for tests, row in zip(measures, unsettled, strict=True):
            if settings.test == "randomization" and row.any():
                tests.settle_exactly(max(total, settings.resamples))
                row &= ~tests.is_exact
        if not unsettled.any():
            return
        hits = draw(unsettled, total - drawn)
        for tests, row, found in zip(measures, unsettled, hits, strict=True):
            tests.add(row.nonzero()[0], found[row], total - drawn)
        drawn = total
        total = min(
            5 * drawn, settings.resamples if drawn < settings.resamples else settings.most_resamples
        )


def _flips(measures: list[_Tests], settings: Settings) -> Callable[[Bools, int], Ints]:
    """A function that counts more hits for each measure's chosen pairs. All share the flips."""
    rows, pairs = zip(*(tests.rows_and_pairs() for tests in measures), strict=True)
    first_rows = offsets_for(rows)[:-1, None, None]
    slack = np.concatenate([tests.slack() for tests in measures])
    flips = SignFlips(
        np.vstack(rows), np.vstack(list(np.array(pairs) + first_rows)), slack, settings.seed
    )

    def draw(chosen: Bools, draws: int) -> Ints:
        hits = np.zeros(chosen.shape, np.int64)
        hits[chosen] = flips.hits(np.flatnonzero(chosen), draws, settings.progress)
        return hits

    return draw


def _tukeys(measures: list[_Tests], settings: Settings) -> Callable[[Bools, int], Ints]:
    """The same for Tukey's test, in which each measure has shuffles of its own."""
    shuffles = [Shuffles(tests.values, tests.pairs, settings.seed) for tests in measures]

    def draw(chosen: Bools, draws: int) -> Ints:
        hits = np.zeros(chosen.shape, np.int64)
        for at in np.flatnonzero(chosen.any(axis=1)).tolist():
            pairs = chosen[at].nonzero()[0]
            hits[at, pairs] = shuffles[at].hits(pairs, draws, settings.progress)
        return hits

    return draw


def _least_p(queries: int, systems: int, settings: Settings) -> float:
    """The p-value of a system that wins every query."""
    if settings.test == "t":
        return 0.0
    if settings.test == "wilcoxon":
        return float(wilcoxon(np.ones((1, min(queries, 1000))))[0].item())
    least = float(systems * (systems - 1) if settings.test == "tukey" else 2) ** (1 - queries)
    most = settings.most_resamples
    is_sampled = settings.test == "tukey" or not is_exact(queries, most)
    return max(least, 1 / (most + 1)) if is_sampled else least


def unreachable(families: Mapping[str, Family | str], settings: Settings) -> list[str]:
    """A note and a warning for the measures on which nothing could be significant."""
    stuck = {key: x for key, x in families.items() if isinstance(x, Family) and not x.reachable}
    if not stuck:
        return []
    queries = max(int(family.queries.max()) for family in stuck.values())
    which = "" if len(stuck) == len(families) else f" in {', '.join(stuck)}"
    sampled = any(family.resamples for family in stuck.values())
    return [
        f"With {counted(queries)}, no difference{which} can be significant at alpha = "
        f"{settings.alpha:g}, however large. Add queries{' or resamples' * sampled}."
    ]
