"""The randomization test and the bootstrap. Both work in chunks, so memory stays flat."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from irmetrics.extras import progress_bar
from irmetrics.segments import Array, Floats, Ints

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
            np.arange(chunk.start, chunk.stop)
            if exact
            else generator.random_raw(len(chunk) * words)
        )
        octets = bits.astype("<u8").view(np.uint8).reshape(len(chunk), -1)
        flips = np.unpackbits(octets, axis=1, count=queries, bitorder="little")
        flipped = sums - 2 * (flips.astype(np.float64) @ columns)
        hits += (np.abs(flipped[:, first] - flipped[:, second]) >= observed).sum(axis=0)
    return hits / total if exact else (hits + 1) / (total + 1)


def bootstrap_interval(
    values: Floats, alpha: float, resamples: int, seed: int, progress: bool
) -> tuple[float, float]:
    """The percentile interval of the mean, at level 1 - alpha."""
    generator = np.random.default_rng(seed)
    means = np.empty(resamples)
    for chunk in _chunks(resamples, len(values), progress):
        drawn = generator.integers(len(values), size=(len(chunk), len(values)))
        means[chunk.start : chunk.stop] = values.take(drawn).mean(axis=1)
    low, high = np.quantile(means, [alpha / 2, 1 - alpha / 2], overwrite_input=True)
    return float(low), float(high)
