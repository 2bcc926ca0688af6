"""Array operations on a flat array that `offsets` cuts into segments, one a query.

Segment i is `values[offsets[i]:offsets[i + 1]]`.
"""

from collections.abc import Collection, Iterable, Iterator, Sized
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Numbers: TypeAlias = float | Array
# These tell the reader what an array holds; numpy's stubs lose dtypes in arithmetic.
Ints: TypeAlias = Array
Floats: TypeAlias = Array
Bools: TypeAlias = Array

SPAN = 1 << 16  # entries worked on at a time, so that temporaries stay in cache


def count_up(stop: int) -> Ints:
    """0, 1, ..., stop - 1. Plain `arange` has 32 bits on Windows before numpy 2."""
    return np.arange(stop, dtype=np.int64)


def offsets_of(counts: Ints) -> Ints:
    """The offsets of segments with these lengths."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, out=offsets[1:])
    return offsets


def one_segment(entries: Sized) -> Ints:
    """The offsets that put all these entries in one segment."""
    return np.array([0, len(entries)], np.int64)


def lengths_of(offsets: Ints) -> Ints:
    """The length of each segment."""
    lengths: Ints = offsets[1:] - offsets[:-1]
    return lengths


def count_in(positions: Ints, offsets: Ints) -> Ints:
    """How many of these ascending positions each segment holds."""
    return lengths_of(positions.searchsorted(offsets))


def spread(values: Array, counts: Ints) -> Array:
    """Each value as many times as its count."""
    return values.repeat(counts.astype(np.intp, copy=False))  # in a browser, intp has 32 bits


def per_entry(values: Array, offsets: Ints) -> Array:
    """From a value for each segment to one for each of its entries."""
    return spread(values, offsets[1:] - offsets[:-1])


def owners(offsets: Ints) -> Ints:
    """The segment of each entry."""
    return per_entry(count_up(len(offsets) - 1), offsets)


def reduced(operation: np.ufunc, values: Array, starts: Ints) -> Array:
    """The sum or extreme from each start to the next. No such stretch may be empty."""
    result: Array = operation.reduceat(values, starts.astype(np.intp, copy=False))  # as in spread
    return result


@np.errstate(over="ignore")
def sums_of(values: Floats, offsets: Ints) -> Floats:
    """The sum of each segment."""
    sums, filled = np.zeros(len(offsets) - 1), (offsets[1:] > offsets[:-1]).nonzero()[0]
    sums[filled] = reduced(np.add, values, offsets[filled])
    return sums


def owner_of(offsets: Ints, position: int) -> int:
    """The segment of one entry."""
    return int(offsets.searchsorted(position, "right")) - 1


def owners_at(offsets: Ints, positions: Ints) -> Ints:
    """The segment of each of some entries."""
    segments: Ints = offsets.searchsorted(positions, "right") - 1
    return segments


def ranges(starts: Ints | int, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, end to end."""
    offsets = offsets_of(counts)
    result: Ints = spread(starts - offsets[:-1], counts)
    result += count_up(offsets[-1])
    return result


def run_offsets(*columns: Array) -> Ints:
    """The offsets of the stretches in which no column changes."""
    edge = np.zeros(len(columns[0]) + 1, bool)
    for column in columns:
        edge[1:-1] |= column[1:] != column[:-1]
    edge[0] = edge[-1] = True
    return edge.nonzero()[0]


def neighbours(compare: np.ufunc, values: Array, offsets: Ints) -> Bools:
    """`compare(entry, the entry before)` in each segment. False at every offset, the last too."""
    result = np.empty(len(values) + 1, bool)
    compare(values[1:], values[:-1], out=result[1:-1])
    result[offsets] = False
    return result


def gathered(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The positions of the chosen segments' entries, and their offsets. -1 has no entry."""
    starts = offsets[chosen]
    counts = (offsets[chosen + 1] - starts) * (chosen >= 0)
    return ranges(starts, counts), offsets_of(counts)


def pair_keys(first: Ints, second: Ints, count: int) -> Ints:
    """One number for each pair, in the pairs' order. `second` is from 0 to `count` - 1."""
    keys: Ints = first.astype(np.int64) * count + second  # numpy's own indices may have 32 bits
    return keys


def inverse(order: Ints) -> Ints:
    """Where a permutation puts each entry."""
    place = np.empty(len(order), np.int64)
    place[order] = count_up(len(order))
    return place


def ratio(top: Numbers, bottom: Numbers, undefined: float = 0.0) -> Floats:
    """top / bottom, and `undefined` where bottom is 0."""
    if isinstance(bottom, np.ndarray) and np.count_nonzero(bottom) == bottom.size:
        quotient: Floats = top / bottom
        return quotient
    if type(bottom) is int or type(bottom) is float:
        return top / bottom if bottom else top * 0.0 + undefined  # type: ignore[return-value]
    zero = np.equal(bottom, 0)
    return np.where(zero, undefined, top / np.where(zero, 1, bottom))


def are_whole(numbers: Floats) -> bool:
    """Whether none has a fraction."""
    return bool((numbers == np.rint(numbers)).all())


def scaled_down(values: Floats) -> Floats:
    """Over the power of two that brings all under 1: exact, and no sum or square overflows."""
    scaled: Floats = np.ldexp(values, -np.frexp(np.nanmax(np.abs(values)))[1])
    return scaled


class Span(NamedTuple):
    """Some consecutive whole segments."""

    segments: slice
    entries: slice
    offsets: Ints  # from 0


def span_of(offsets: Ints, segments: slice) -> Span:
    """The span of the given segments."""
    part = offsets[segments.start : segments.stop + 1]
    return Span(segments, slice(int(part[0]), int(part[-1])), part - part[0])


def spans(offsets: Ints, scale: int = 1) -> Iterator[Span]:
    """Cut the segments into spans of about `scale` × SPAN entries."""
    return (span_of(offsets, segments) for segments in slices_of(offsets, scale * SPAN))


def slices_of(offsets: Ints, entries: int) -> Iterator[slice]:
    """Cut the segments into slices of at most this many entries, or else of one segment."""
    first, count = 0, len(offsets) - 1
    while first < count:
        stop = max(owner_of(offsets, offsets[first] + entries), first + 1)
        yield slice(first, stop)
        first = stop


def even_slices(count: int, step: int) -> Iterator[slice]:
    """Cut so many things into slices of `step`, of which the last may be shorter."""
    return (slice(start, start + step) for start in range(0, count, step))


class Padded(NamedTuple):
    """Segments of similar length as the rows of a matrix."""

    segments: Ints
    entries: slice | Ints
    matrix: Array
    real: Bools | None  # the cells that are not fill; None if all

    def flat(self, matrix: Array) -> Array:
        """The real cells of a matrix of this shape."""
        return matrix.ravel() if self.real is None else matrix[self.real]


def padded(values: Array, offsets: Ints, fill: float, scale: int = 1) -> Iterator[Padded]:
    """Lay the segments out as matrices, for numpy's row operations.

    Only segments of similar length share a matrix, so a long one never pads the rest.
    """
    for span in spans(offsets, scale):
        lengths = lengths_of(span.offsets)
        segments = count_up(len(lengths)) + span.segments.start
        groups: list[tuple[Ints, slice | Ints, Ints]] = []
        if lengths.max() * len(lengths) > 2 * span.offsets[-1]:
            magnitude = np.frexp(lengths)[1]
            for size in np.bincount(magnitude).nonzero()[0]:
                group, counts = segments[magnitude == size], lengths[magnitude == size]
                groups.append((group, ranges(offsets[group], counts), counts))
        else:
            groups.append((segments, span.entries, lengths))
        for group, entries, counts in groups:
            width = counts.max()
            if counts.min() < width:
                real = count_up(width) < counts[:, None]
                matrix = np.full(real.shape, fill, values.dtype)
                matrix[real] = values[entries]
                yield Padded(group, entries, matrix, real)
            elif width:
                yield Padded(group, entries, values[entries].reshape(-1, width), None)


def accumulate(operation: np.ufunc, values: Floats, offsets: Ints) -> Floats:
    """A running sum or product that starts anew in each segment."""
    result = np.empty_like(values)
    for rows in padded(values, offsets, 0):
        result[rows.entries] = rows.flat(operation.accumulate(rows.matrix, axis=1))
    return result


def product_before(factors: Floats, offsets: Ints) -> Floats:
    """For each entry, the product of those before it in its segment."""
    shifted = np.concatenate([[1.0], factors])
    shifted[offsets] = 1
    return accumulate(np.multiply, shifted[:-1], offsets)


def largest(values: Floats, offsets: Ints, most: float) -> tuple[Floats, Ints]:
    """Each segment's `most` largest values, descending, with their offsets."""
    counts = np.minimum(lengths_of(offsets), int(min(most, len(values))))
    top_offsets = offsets_of(counts)
    top = np.empty(top_offsets[-1])
    if not len(values) or values.min() == values.max():
        return values[: len(top)], top_offsets
    for rows in padded(values, offsets, -np.inf):
        kept = counts[rows.segments]
        best = np.sort(rows.matrix, axis=1)[:, ::-1][:, : kept.max()]
        top[ranges(top_offsets[rows.segments], kept)] = best[count_up(kept.max()) < kept[:, None]]
    return top, top_offsets


def among_largest(values: Floats, offsets: Ints, most: int) -> Ints:
    """The positions of each segment's entries from some floor up: its top `most`, at least."""
    parts = [np.empty(0, np.int64)]
    for rows in padded(values, offsets, -np.inf, 8):
        at = _from_floor_up(rows.matrix, most)
        if rows.real is not None:
            row, column = np.divmod(at[rows.real.ravel()[at]], rows.matrix.shape[1])
            parts.append(offsets[rows.segments[row]] + column)
        else:
            is_slice = isinstance(rows.entries, slice)
            parts.append(at + rows.entries.start if is_slice else rows.entries[at])  # type: ignore[union-attr, index]
    return np.sort(np.concatenate(parts), kind="stable")


def _from_floor_up(matrix: Array, most: int) -> Ints:
    """The cells from a floor up. The maxima of groups of columns set nearly the highest one."""
    count, width = matrix.shape
    if width <= most:
        return count_up(matrix.size)
    groups = min(max(4 * most, 48), width)
    # numpy is slow on short rows, so the first maxima are over long ones, and the last over a copy.
    wide = groups * (width // groups // 12)
    layers = matrix[:, : width - width % groups]
    if wide >= 256:
        layers = matrix[:, : width - width % wide].reshape(count, -1, wide).max(axis=1)
    maxima = layers.reshape(count, -1, groups).swapaxes(0, 1).copy().max(axis=0)
    maxima.sort(axis=1)
    return np.flatnonzero(matrix >= maxima[:, -most, None])


def argsort_within(values: Floats, offsets: Ints) -> Ints:
    """The positions that sort each segment ascending. Equal values come in any order."""
    result = np.empty(len(values), np.int64)
    for rows in padded(values, offsets, np.inf):
        order = rows.matrix.argsort(axis=1) + offsets[rows.segments, None]
        # Fill may sort before a real infinity, so it is told by its position.
        real = slice(None) if rows.real is None else order < offsets[rows.segments + 1, None]
        result[rows.entries] = order[real].ravel()
    return result


def offsets_for(collections: Collection[Sized]) -> Ints:
    """The offsets of some Python collections, end to end."""
    return offsets_of(np.fromiter(map(len, collections), np.int64, len(collections)))


def end_to_end(pieces: Iterable[Any]) -> Any:
    """The pieces of a column as one array; None if some piece lacks the column."""
    pieces = list(pieces)
    return None if any(piece is None for piece in pieces) else np.concatenate(pieces)
