"""The three ways in which ids are held. They differ only in how ids are looked up.

`find` takes some wanted ids for each query, with a label for each. It gives the positions,
ascending, at which the store holds one, and their labels.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain, compress, islice, repeat
from math import nan
from operator import contains, indexOf
from typing import Any, TypeAlias

import numpy as np

from irmetrics.ids import matching
from irmetrics.ids.arrays import (
    PADDING,
    all_of_type,
    as_python,
    id_array,
    initials,
    integer_ids,
    pack,
    pack_joined,
    spelled_as,
    unpack,
)
from irmetrics.segments import (
    Array,
    Floats,
    Ints,
    count_up,
    lengths_of,
    offsets_of,
    owners,
    ranges,
    spans,
    spread,
)

FEW = 2000  # up to this many ids, Python is quicker than setting up the array operations
LONG = 24  # characters; the first id stands for all
_MAY_REPEAT = frozenset({list, tuple})

Found: TypeAlias = tuple[Ints, Floats]
Repeats: TypeAlias = tuple[Ints, Ints] | None


class ArrayIds:
    """Ids in one id array."""

    def __init__(self, ids: Array) -> None:
        self.ids = ids

    def array(self) -> Array:
        return self.ids

    def python(self) -> list[Any]:
        return as_python(self.ids)

    def is_ascii(self) -> bool:
        if self.ids.dtype.kind == "S":
            return bool(self.ids.view(np.uint8).max(initial=0) < 128)
        return self.ids.dtype != object or all(map(str.isascii, self.ids))

    def first_texts(self, count: int) -> list[str]:
        """The first few ids, if they are text."""
        return [] if self.ids.dtype.kind == "i" else unpack(self.ids[:count])

    def led_by_zero(self) -> Ints | None:
        """The positions of the text ids that may be numbers with leading zeros, if any may."""
        if self.ids.dtype.kind == "i":
            return None
        at = np.flatnonzero(initials(self.ids) == ord("0"))
        if self.ids.dtype != object:  # one UUID in 16 begins so, and none is a number
            text = self.ids[at].view(np.uint8).reshape(len(at), self.ids.itemsize)
            at = at[text.max(axis=1) <= ord("9")]
        return at

    def select(self, positions: Ints) -> Store:
        """The ids at these positions."""
        return ArrayIds(self.ids[positions])

    def repeats(self, offsets: Ints) -> Repeats:
        return matching.repeats(self.ids, offsets)

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints, labels: Floats) -> Found:
        return matching.find(self.ids, offsets, wanted.array(), wanted_offsets, labels)


class BorrowedIds:
    """Ids left in the caller's dicts, lists and sets: all text or all int, with no padding.

    When they are few, or few are wanted, looking them up in place beats copying them out.
    """

    def __init__(self, rows: Sequence[Collection[Any]], offsets: Ints, kind: type) -> None:
        self.rows, self.offsets, self.kind = rows, offsets, kind
        self.joined: list[str] | None = None  # short text with NULs between, a span at a time
        self.copy: Array | None = None

    @property
    def _are_long(self) -> bool:
        """Python's strings know their hashes, so long ones cost less to look up than to copy."""
        return self.kind is str and self.joined is None

    @classmethod
    def of(cls, rows: Sequence[Collection[Any]], offsets: Ints) -> BorrowedIds | None:
        """None unless these rows can be borrowed."""
        count, first = offsets.item(-1), next(chain.from_iterable(rows), "")
        if isinstance(first, str):
            ids = cls(rows, offsets, str)
            if len(first) >= LONG and all_of_type(chain.from_iterable(rows), str, count):
                return ids
            try:  # joining is also the fastest check that all are text
                ids.joined = _joined(rows, offsets)
            except TypeError:
                return None
            return ids
        small_ints = count <= FEW and all_of_type(chain.from_iterable(rows), int, count)
        if small_ints and not any(map(contains, rows, repeat(PADDING))):
            fits = max(map(abs, chain.from_iterable(rows)), default=0) < 2**63
            return cls(rows, offsets, int) if fits else None
        return None

    def array(self) -> Array:
        if self.copy is None and self.joined is not None:
            self.copy = pack_joined(self.joined, self.offsets.item(-1))
        if self.copy is None:
            self.copy = id_array(self.python(), str)[0]
        return self.copy

    def python(self) -> list[Any]:
        return list(chain.from_iterable(self.rows))

    def is_ascii(self) -> bool:
        texts = chain.from_iterable(self.rows) if self._are_long else self.joined or ()
        return all(map(str.isascii, texts))

    def first_texts(self, count: int) -> list[str]:
        return list(islice(chain.from_iterable(self.rows), count)) if self.kind is str else []

    def led_by_zero(self) -> Ints | None:
        is_unseen = self.copy is None and not self._are_long
        if is_unseen and not any(map(_may_lead_with_zero, self.joined or ())):
            return None
        return ArrayIds(self.array()).led_by_zero()

    def select(self, positions: Ints) -> Store:
        """The ids at these positions, which ascend. Only the rows that hold one are read."""
        if self.copy is not None or self.kind is int or len(positions) > self.offsets[-1] // 4:
            return ArrayIds(self.array()[positions])
        counts = lengths_of(positions.searchsorted(self.offsets))
        touched = counts.nonzero()[0]
        read = offsets_of(lengths_of(self.offsets)[touched])
        chosen = np.zeros(read[-1], bool)
        chosen[positions - spread(self.offsets[touched] - read[:-1], counts[touched])] = True
        rows = map(self.rows.__getitem__, touched.tolist())
        return ArrayIds(pack(list(compress(chain.from_iterable(rows), chosen.tobytes()))))

    def repeats(self, offsets: Ints) -> Repeats:
        if _MAY_REPEAT.isdisjoint(map(type, self.rows)):
            return None
        count = offsets.item(-1)
        if (count <= FEW or self._are_long) and sum(map(len, map(set, self.rows))) == count:
            return None
        return matching.repeats(self.array(), offsets)

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints, labels: Floats) -> Found:
        count = offsets.item(-1)
        if count + len(labels) <= FEW:
            return self._look_up(self._spelled(wanted), wanted_offsets, labels)
        if self.copy is None and len(labels) <= 2 * len(self.rows) and count > 50 * len(labels):
            return self._scan(self._spelled(wanted), owners(wanted_offsets), labels)
        if self.copy is None and self._are_long:
            return self._look_up(self._spelled(wanted), wanted_offsets, labels)
        return ArrayIds(self.array()).find(offsets, wanted, wanted_offsets, labels)

    def _spelled(self, wanted: Store) -> Sequence[Any]:
        """The wanted ids as text or as integers, whichever these are."""
        return spelled_as(self.kind, wanted.python())

    def _look_up(self, keys: Sequence[Any], offsets: Ints, labels: Floats) -> Found:
        """Look each of these ids up in a dict of its query's wanted ones."""
        pairs = zip(keys, labels.tolist(), strict=True)
        tables = (dict(islice(pairs, count)) for count in lengths_of(offsets).tolist())
        rows = zip(tables, self.rows, strict=True)
        found = chain.from_iterable(map(table.get, row, repeat(nan)) for table, row in rows)
        label_or_nan = np.fromiter(found, np.float64, self.offsets.item(-1))
        positions = (label_or_nan == label_or_nan).nonzero()[0]
        return positions, label_or_nan[positions]

    def _scan(self, keys: Sequence[Any], query: Ints, labels: Floats) -> Found:
        pairs = zip(map(self.rows.__getitem__, query.tolist()), keys, strict=True)
        ranks = np.array([indexOf(row, key) if key in row else -1 for row, key in pairs], np.int64)
        return _ascending((ranks + self.offsets[query])[ranks >= 0], labels[ranks >= 0])


def _may_lead_with_zero(joined: str) -> bool:
    """False only if no id begins with 0 and another digit."""
    if len(joined) < 4 * FEW:
        return joined[0:1] == "0" or "\x000" in joined
    text = np.frombuffer(("\0" + joined + "\0").encode("utf-8", "surrogatepass"), np.uint8)
    at = ((text[:-1] == 0) & (text[1:] == ord("0"))).nonzero()[0]
    return bool(len(at) and (text[at + 2] - np.uint8(ord("0")) < 10).any())


def _joined(rows: Sequence[Collection[str]], offsets: Ints) -> list[str]:
    join = "\0".join
    if len(rows) == 1 or offsets.item(-1) <= FEW:
        return [join(map(join, filter(None, rows)))] if offsets.item(-1) else []
    filled = (span.segments for span in spans(offsets) if span.offsets[-1])
    return [join(map(join, filter(None, rows[segments]))) for segments in filled]


class GridIds:
    """Ids that are column numbers, as in a mask or a score matrix, and so need no storing."""

    def __init__(self, grid: Ints, cells: Ints | None) -> None:
        self.grid = grid  # the offsets of the full rows
        self.cells = cells  # the cells present, ascending; None if all

    def array(self) -> Array:
        if self.cells is None:
            return ranges(0, lengths_of(self.grid))
        counts = lengths_of(self.cells.searchsorted(self.grid))
        columns: Array = self.cells - spread(self.grid[:-1], counts)
        return columns

    def python(self) -> list[Any]:
        return as_python(self.array())

    def is_ascii(self) -> bool:
        return True

    def first_texts(self, count: int) -> list[str]:
        return []

    def led_by_zero(self) -> Ints | None:
        return None

    def select(self, positions: Ints) -> Store:
        """The ids at these positions, which ascend."""
        return self.on(self.grid, positions if self.cells is None else self.cells[positions])

    def on(self, grid: Ints, cells: Ints | None) -> GridIds:
        """The same columns, in other rows or cells."""
        return GridIds(grid, cells)

    def repeats(self, offsets: Ints) -> Repeats:
        return None

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints, labels: Floats) -> Found:
        if isinstance(wanted, GridIds) and np.array_equal(wanted.grid, self.grid):
            cells = count_up(self.grid[-1]) if wanted.cells is None else wanted.cells
        else:
            column, query = integer_ids(wanted.array()), owners(wanted_offsets)
            at = ((column >= 0) & (column < lengths_of(self.grid)[query])).nonzero()[0]
            cells, labels = _ascending(column[at] + self.grid[query[at]], labels[at])
        if self.cells is None:
            return cells, labels
        positions = self.cells.searchsorted(cells)
        present = positions < len(self.cells)
        present[present] = self.cells[positions[present]] == cells[present]
        return positions[present], labels[present]


class NamedColumns(GridIds):
    """The columns of a matrix, each of which has one id in all rows, as a corpus's documents do."""

    def __init__(self, grid: Ints, cells: Ints | None, names: Array) -> None:
        super().__init__(grid, cells)
        self.names = names

    def array(self) -> Array:
        ids: Array = self.names[super().array()]
        return ids

    def on(self, grid: Ints, cells: Ints | None) -> GridIds:
        return NamedColumns(grid, cells, self.names)

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints, labels: Floats) -> Found:
        columns = ArrayIds(matching.places(self.names, wanted.array()))
        return super().find(offsets, columns, wanted_offsets, labels)


def _ascending(positions: Ints, labels: Floats) -> Found:
    order = positions.argsort(kind="stable")
    return positions[order], labels[order]


Store: TypeAlias = ArrayIds | BorrowedIds | GridIds
