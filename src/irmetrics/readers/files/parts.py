"""From a file's converted batches to parts: rows of whole queries."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from irmetrics.ids.arrays import concatenate, unpack
from irmetrics.readers.files.text import empty_error
from irmetrics.readers.raw import Noticed, RawRows, StartOverError
from irmetrics.readers.records import Entries, group_entries
from irmetrics.segments import Array, Ints

PART = 1 << 17  # rows

# For each of some lines, by their numbers, its cells that have no role.
SpareCells: TypeAlias = Callable[[list[int]], list[dict[Any, Any]]]


class Parsed(NamedTuple):
    """Some consecutive rows of a file."""

    lines: range | Ints  # each row's line number
    heads: Array  # the query of each stretch of rows that share one,
    counts: Ints  # and its length
    entries: Entries
    subtopics: Array | None
    noticed: Noticed

    def cut(self, stretches: slice, rows: slice) -> Parsed:
        *entries, subtopics = (
            None if x is None else x[rows] for x in (*self.entries, self.subtopics)
        )
        heads, counts = self.heads[stretches], self.counts[stretches]
        return Parsed(
            self.lines[rows], heads, counts, Entries._make(entries), subtopics, self.noticed
        )


def grouped(
    name: str, batches: Iterable[Parsed], spare_cells: SpareCells, whole: bool
) -> Iterator[RawRows]:
    """The rows at once, or in parts that end where a query does."""
    waiting: list[Parsed] = []
    count = 0
    for batch in batches:
        count += len(batch.lines)
        if not whole and count > PART and (len(batch.heads) > 1 or _begins_query(batch, waiting)):
            last = int(batch.counts[-1])  # that query may go on in the next batch
            if len(batch.heads) > 1:
                waiting.append(batch.cut(slice(-1), slice(-last)))
            yield _rows(name, waiting, spare_cells)
            batch, count = batch.cut(slice(-1, None), slice(-last, None)), last
        waiting.append(batch)
    if not waiting:
        raise empty_error(name)
    yield _rows(name, waiting, spare_cells)


def each_query_once(parts: Iterable[RawRows]) -> Iterator[RawRows]:
    """The parts. Raises StartOverError if a query returns, or the ids change their kind."""
    seen: set[Any] = set()
    for rows in parts:
        queries = rows.query_ids
        if seen and type(queries[0]) is not type(next(iter(seen))):
            raise StartOverError
        if not seen.isdisjoint(queries):
            raise StartOverError
        seen.update(queries)
        yield rows


def _begins_query(batch: Parsed, waiting: list[Parsed]) -> bool:
    return bool(waiting) and unpack(batch.heads[:1]) != unpack(waiting[-1].heads[-1:])


def _rows(name: str, batches: list[Parsed], spare_cells: SpareCells) -> RawRows:
    """The rows of the batches, which are taken out of the list."""
    lines, heads, counts, entries, subtopics, noticed = map(list, zip(*batches, strict=True))
    columns: list[Any] = list(map(list, zip(*entries, strict=True)))
    del batches[:], entries
    starts = [0, *accumulate(map(len, lines))]

    def line_of(row: int) -> int:
        batch = bisect_right(starts, row) - 1
        return int(lines[batch][row - starts[batch]])

    def where(row: int) -> str:
        return f"{name}, line {line_of(row)}"

    def spare(rows: Ints) -> dict[Any, list[Any]]:
        found = spare_cells(list(map(line_of, rows.tolist())))
        names = dict.fromkeys(chain.from_iterable(found))
        return {column: [cells.get(column) for cells in found] for column in names}

    # One column at a time, so that its pieces are freed before the next is joined.
    joined = [
        concatenate(columns.pop(0)),
        *(_joined(columns.pop(0), lines) for _ in Entries._fields[1:]),
    ]
    lazily = None if subtopics[0] is None else lambda: concatenate(list(map(np.array, subtopics)))
    stretches = concatenate(heads), np.concatenate(counts)
    rows = group_entries(name, stretches, Entries._make(joined), where, lazily, spare)
    shared = stretches[1].max() > 1 or (stretches[0][1:] == stretches[0][:-1]).any()
    tags = tuple(dict.fromkeys(tag for each in noticed for tag in each.tags))
    rows.noticed = noticed[-1]._replace(in_stretches=bool(shared), tags=tags)
    return rows


def _joined(pieces: list[Any], lines: list[Any]) -> Array | None:
    """A column end to end. Padding and words are None in a batch that has none."""
    model = next((piece for piece in pieces if piece is not None), None)
    if model is None:
        return None
    nothing = None if model.dtype == object else False
    return np.concatenate(
        [
            np.full(len(rows), nothing) if x is None else x
            for x, rows in zip(pieces, lines, strict=True)
        ]
    )
