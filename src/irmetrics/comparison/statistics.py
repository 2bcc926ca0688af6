"""Paired tests of the differences between systems, and corrections for testing many pairs.

A matrix here has a row for each system or pair, and a column for each query. NaN is undefined.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from math import erfc, inf
from typing import Any

import numpy as np

from irmetrics.extras import progress_bar, require
from irmetrics.segments import Array, Floats, Ints, count_up, inverse, ratio

ROUNDING = 1e-12  # values this close, relative to their size, are equal
CHUNK_CELLS = 1 << 19  # worked on at a time, so that memory stays flat
CORRECTIONS = {
    "holm": "Holm correction",
    "bonferroni": "Bonferroni correction",
    "bh": "Benjamini-Hochberg correction",
    None: "no correction",
}
_EXACT_RANKS = 50  # as in scipy 1.15 and later,
_EXACT_TIED_RANKS = 13  # whose earlier versions chose otherwise
_MOST_DRAWS_AT_ONCE = 256
# For each byte, its eight bits as signs.
_SIGNS = 1.0 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


@np.errstate(over="ignore", invalid="ignore")
def differences(mine: Floats, theirs: Floats) -> Floats:
    """mine - theirs, with 0 where they differ only by rounding."""
    gaps: Floats = mine - theirs
    is_close = np.abs(gaps) <= ROUNDING * np.maximum(np.abs(mine), np.abs(theirs))
    gaps[(is_close & np.isfinite(gaps)) | (mine == theirs)] = 0
    return gaps


def tidy_differences(mine: Floats, theirs: Floats) -> Floats:
    """Each row's differences by size, NaN last. Sizes that differ only by rounding become equal."""
    gaps = differences(mine, theirs)
    order = np.abs(gaps).argsort(axis=1)
    gaps = np.take_along_axis(gaps, order, axis=1)
    scale = np.take_along_axis(np.maximum(np.abs(mine), np.abs(theirs)), order, axis=1)
    sizes = np.abs(gaps)
    is_new = np.diff(sizes, axis=1, prepend=-inf) > ROUNDING * scale
    # Sizes ascend, so a running maximum carries each new one on to those that equal it.
    tidy: Floats = np.sign(gaps) * np.maximum.accumulate(np.where(is_new, sizes, 0), axis=1)
    return tidy


@np.errstate(divide="ignore", invalid="ignore")
def effect_sizes(tidy: Floats) -> Floats:
    """Each row's mean over its standard deviation: 0 if all are 0, else infinite if equal."""
    low, high = np.nanmin(tidy, axis=1), np.nanmax(tidy, axis=1)
    largest = np.maximum(-low, high)
    gaps = tidy / np.where(largest > 0, largest, 1)[:, None]  # so that squares cannot overflow
    effect = np.nanmean(gaps, axis=1) / np.nanstd(gaps, axis=1, ddof=1)
    return np.where(largest > 0, effect, 0)


def t_test(tidy: Floats) -> Floats:
    """The p-value of each row."""
    queries = np.count_nonzero(~np.isnan(tidy), axis=1)
    t = np.abs(effect_sizes(tidy)) * np.sqrt(queries)
    p_values: Floats = 2 * require("scipy.stats", 'test="t"').t.sf(t, queries - 1)
    return p_values


def signed_ranks(tidy: Floats) -> Ints:
    """Twice each difference's mean rank by size, with its sign. Zeros and NaN leave, and get 0."""
    sizes, place = np.abs(tidy), np.arange(tidy.shape[1], dtype=np.int64)
    edges = np.ones((len(tidy), len(place) + 1), bool)  # between places whose sizes differ
    edges[:, 1:-1] = sizes[:, 1:] != sizes[:, :-1]
    # The first and the last place of each tie are carried along it, forwards and backwards.
    first = np.maximum.accumulate(np.where(edges[:, :-1], place, 0), axis=1)
    ends = np.where(edges[:, 1:], place, len(place))
    last = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    zeros = np.count_nonzero(tidy == 0, axis=1, keepdims=True)
    ranks: Ints = (first + last + 2 - 2 * zeros) * np.sign(np.nan_to_num(tidy)).astype(np.int64)
    return ranks


def wilcoxon(tidy: Floats) -> tuple[Floats, Ints]:
    """The signed-rank p-value of each row, and the sum of its signed ranks."""
    signed = signed_ranks(tidy)
    ranks, queries = np.abs(signed), np.count_nonzero(~np.isnan(tidy), axis=1)
    total, leads = ranks.sum(axis=1), signed.sum(axis=1)
    lesser = (total - np.abs(leads)) // 2  # of the sums of positive and negative ranks
    deviation = np.sqrt((ranks.astype(np.float64) ** 2).sum(axis=1)) / 2
    z = ratio(total / 2 - lesser, deviation)
    p_values = np.array([erfc(each / 2**0.5) for each in z.tolist()])
    sizes = np.abs(tidy)
    has_ties = (sizes[:, 1:] == sizes[:, :-1]).any(axis=1) | (sizes[:, 0] == 0)
    is_exact = queries <= np.where(has_ties, _EXACT_TIED_RANKS, _EXACT_RANKS)
    for row in is_exact.nonzero()[0].tolist():
        at_most = _chance_of_at_most(tuple(filter(None, ranks[row].tolist())))
        p_values[row] = min(2 * at_most[lesser[row]], 1.0)
    return p_values, leads


@lru_cache(maxsize=64)  # most pairs have the same ranks: 1 to n
def _chance_of_at_most(ranks: tuple[int, ...]) -> Floats:
    """For each sum, the chance that the ranks which get a plus add up to no more."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return chances.cumsum()


def is_exact(queries: Any, resamples: int) -> Any:
    """Whether there are no more sign flips than resamples."""
    return queries < resamples.bit_length()


class SignFlips:
    """The randomization test: how often flipped signs give a pair's sums as large a difference.

    One stream of flips serves all pairs, whatever their order. Each call goes on with it.
    """

    def __init__(self, rows: Floats, pairs: Ints, slack: Floats, seed: int) -> None:
        """`pairs` are of rows, which hold no NaN. A difference within `slack` reaches another."""
        self._rows, self._pairs, self._bits = rows, pairs, np.random.PCG64(seed)
        sums = rows.sum(axis=1)
        self._observed = np.abs(sums[pairs[:, 0]] - sums[pairs[:, 1]]) - slack

    def hits(self, chosen: Ints, draws: int, progress: bool) -> Ints:
        """For each chosen pair, how many of some more random flips reach its difference."""
        words = (self._rows.shape[1] + 63) // 64
        chunks = _chunks(draws, self._width(chosen), progress)
        return self._count(chosen, (self._bits.random_raw((len(x), words)) for x in chunks))

    def exact(self) -> Floats:
        """Each pair's p-value over all flips."""
        chosen, total = count_up(len(self._pairs)), 2 ** self._rows.shape[1]
        chunks = _chunks(total, self._width(chosen), progress=False)
        hits = self._count(chosen, (np.arange(x.start, x.stop)[:, None] for x in chunks))
        p_values: Floats = hits / total
        return p_values

    def _width(self, chosen: Ints) -> int:
        return max(self._rows.shape[1], len(chosen) // 8, CHUNK_CELLS // _MOST_DRAWS_AT_ONCE)

    def _count(self, chosen: Ints, chunks: Iterator[Array]) -> Ints:
        """A chunk has a row of 64-bit words for each flip, with a bit for each query."""
        used, pairs = np.unique(self._pairs[chosen], return_inverse=True)
        first, second = pairs.reshape(-1, 2).T
        rows, observed, queries = self._rows[used], self._observed[chosen], self._rows.shape[1]
        hits = np.zeros(len(chosen), np.int64)
        for bits in chunks:
            octets = bits.astype("<u8").view(np.uint8)
            signs = _SIGNS.take(octets[:, : (queries + 7) // 8], axis=0).reshape(len(bits), -1)
            flipped = rows @ signs[:, :queries].T
            # The pairs that need the most draws are those that hardly any reaches. The extremes
            # of their two rows show that for a whole chunk at once.
            low, high = flipped.min(axis=1), flipped.max(axis=1)
            widest = np.maximum(high[first] - low[second], high[second] - low[first])
            at = (widest >= observed).nonzero()[0]
            gaps = flipped[first[at]]
            gaps -= flipped[second[at]]
            reaches = np.abs(gaps, out=gaps) >= observed[at, None]
            hits[at] += reaches.view(np.uint8).sum(axis=1, dtype=np.uint16)  # far faster than int64
        return hits


class Shuffles:
    """Tukey's test: how often shuffling each query's values gives as wide a range of sums."""

    def __init__(self, rows: Floats, pairs: Ints, seed: int) -> None:
        """`pairs` are of rows. A query with a NaN is left out."""
        rows = rows[:, ~np.isnan(rows).any(axis=0)]
        sums, slack = rows.sum(axis=1), ROUNDING * np.abs(rows).sum(axis=1).max()
        self._observed = np.abs(sums[pairs[:, 0]] - sums[pairs[:, 1]]) - slack
        values = np.sort(rows.T, axis=1)  # so that the order of the systems changes nothing
        self._values = values[values[:, 0] < values[:, -1]]  # the others add the same to each sum
        self._generator = np.random.default_rng(seed)

    def hits(self, chosen: Ints, draws: int, progress: bool) -> Ints:
        """For each chosen pair, how many of some more shuffles reach its difference."""
        values, hits = self._values, np.zeros(len(chosen), np.int64)
        for chunk in _chunks(draws, max(values.size, 1), progress):
            shuffled = np.broadcast_to(values, (len(chunk), *values.shape)).copy()
            sums = np.ones(len(values)) @ self._generator.permuted(shuffled, axis=2, out=shuffled)
            hits += len(chunk) - np.sort(np.ptp(sums, axis=1)).searchsorted(self._observed[chosen])
        return hits


def _chunks(total: int, width: int, progress: bool) -> Iterator[range]:
    size = max(CHUNK_CELLS // width, 8)
    with progress_bar(progress, "resamples", total, "") as advance:
        for start in range(0, total, size):
            chunk = range(start, min(start + size, total))
            yield chunk
            advance(len(chunk))


def adjust(p_values: Floats, correction: str | None) -> Floats:
    """The adjusted p-values of one family."""
    count = len(p_values)
    order = p_values.argsort()
    ascending = p_values[order]
    if correction == "bonferroni":
        ascending = ascending * count
    elif correction == "holm":
        ascending = np.maximum.accumulate(ascending * np.arange(count, 0, -1))
    elif correction == "bh":
        ascending = np.minimum.accumulate((ascending * count / np.arange(1, count + 1))[::-1])[::-1]
    adjusted: Floats = np.minimum(ascending, 1)[inverse(order)]
    return adjusted
