"""The tests that resample. They work in chunks, so memory stays flat."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from irmetrics.extras import progress_bar
from irmetrics.segments import Array, Floats, Ints

ROUNDING = 1e-12  # values this close, relative to their size, are equal
_CHUNK_CELLS = 1 << 19


def _chunks(total: int, width: int, progress: bool) -> Iterator[range]:
    rows = max(_CHUNK_CELLS // width, 8)
    with progress_bar(progress, "resamples", total, "") as advance:
        for start in range(0, total, rows):
            chunk = range(start, min(start + rows, total))
            yield chunk
            advance(len(chunk))


def is_exact(queries: int, resamples: int) -> bool:
    """Whether there are no more sign flips than resamples."""
    return queries < resamples.bit_length()


def randomization(
    columns: Floats, pairs: Ints, slack: Floats, resamples: int, seed: int, progress: bool
) -> Floats:
    """The two-sided p-value for each pair of columns, from flipping the signs of their differences.

    `columns` has a row a query. One block of flips serves all pairs, so a p-value depends on
    neither the other pairs nor their order. A sum within `slack` of the observed one reaches it.
    """
    queries = len(columns)
    exact = is_exact(queries, resamples)
    total = 2**queries if exact else resamples
    first, second = pairs.T
    sums = columns.sum(axis=0)
    observed = np.abs(sums[first] - sums[second]) - slack
    words = (queries + 63) // 64
    generator = np.random.PCG64(seed)
    hits = np.zeros(len(pairs), np.int64)
    for chunk in _chunks(total, max(queries, len(pairs)), progress and not exact):
        bits: Array = (
            np.arange(chunk.start, chunk.stop, dtype=np.int64)
            if exact
            else generator.random_raw(len(chunk) * words)
        )
        octets = bits.astype("<u8").view(np.uint8).reshape(len(chunk), -1)
        flips = np.unpackbits(octets, axis=1, count=queries, bitorder="little")
        flipped = sums - 2 * (flips.astype(np.float64) @ columns)
        hits += (np.abs(flipped[:, first] - flipped[:, second]) >= observed).sum(axis=0)
    return hits / total if exact else (hits + 1) / (total + 1)


def tukey(columns: Floats, pairs: Ints, resamples: int, seed: int, progress: bool) -> Floats:
    """The p-value for each pair of columns: how often shuffled rows give as wide a range of means.

    `columns` has a row a query. A row with a NaN is left out.
    """
    columns = columns[~np.isnan(columns).any(axis=1)]
    sums = columns.sum(axis=0)
    observed = (
        np.abs(sums[pairs[:, 0]] - sums[pairs[:, 1]]) - ROUNDING * np.abs(columns).sum(0).max()
    )
    rows = np.sort(columns, axis=1)  # so that the order of the systems changes nothing
    rows = rows[rows[:, 0] < rows[:, -1]]  # the others add the same to every system
    generator, hits = np.random.default_rng(seed), np.zeros(len(pairs), np.int64)
    for chunk in _chunks(resamples, max(rows.size, len(pairs)), progress):
        shuffled = np.broadcast_to(rows, (len(chunk), *rows.shape)).copy()
        totals = np.ones(len(rows)) @ generator.permuted(shuffled, axis=2, out=shuffled)
        hits += (np.ptp(totals, axis=1)[:, None] >= observed).sum(axis=0)
    return (hits + 1) / (resamples + 1)
