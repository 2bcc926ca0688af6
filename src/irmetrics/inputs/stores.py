"""The three ways in which ids are held. They differ only in how ids are looked up."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, pairwise
from operator import indexOf
from typing import Any, TypeAlias

import numpy as np

from irmetrics.inputs import matching
from irmetrics.inputs.fields import pack
from irmetrics.inputs.ids import as_integer, as_python, id_array, integer_ids
from irmetrics.segments import Array, Ints, lengths_of, offsets_of, owners, ranges

Pairs: TypeAlias = tuple[Ints, Ints]


@dataclass(slots=True)
class ArrayIds:
    """Ids in one id array."""

    ids: Array

    def array(self) -> Array:
        return self.ids

    def python(self) -> list[Any]:
        return as_python(self.ids)

    def select(self, positions: Ints) -> Store:
        """The ids at these positions."""
        return ArrayIds(self.ids[positions])

    def repeats(self, offsets: Ints) -> Pairs | None:
        return matching.repeats(self.ids, offsets)

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints) -> Pairs:
        """The positions, ascending, of the ids that their query wants, and their places there."""
        return matching.find(self.ids, offsets, wanted.array(), wanted_offsets)


@dataclass(slots=True)
class BorrowedIds:
    """Ids left in the caller's dicts, lists and sets: all text or all int, with no padding.

    Python has hashed them already, so looking them up in place beats copying them out.
    """

    rows: Sequence[Collection[Any]]
    offsets: Ints
    text: bool

    def array(self) -> Array:
        return pack(self.python()) if self.text else id_array(self.python(), str)[0]

    def python(self) -> list[Any]:
        return list(self.rows[0] if len(self.rows) == 1 else chain.from_iterable(self.rows))

    def select(self, positions: Ints) -> Store:
        """The ids at these positions, which ascend. Only the rows that hold one are read."""
        counts = lengths_of(positions.searchsorted(self.offsets))
        touched = counts.nonzero()[0]
        read = offsets_of(lengths_of(self.offsets)[touched])
        chosen = np.zeros(read[-1], bool)
        chosen[positions - (self.offsets[touched] - read[:-1]).repeat(counts[touched])] = True
        rows = map(self.rows.__getitem__, touched.tolist())
        ids = list(compress(chain.from_iterable(rows), chosen.tobytes()))
        return ArrayIds(np.array(ids, object) if self.text else id_array(ids, str)[0])

    def repeats(self, offsets: Ints) -> Pairs | None:
        for row in self.rows:
            if type(row) in (list, tuple) and len(set(row)) < len(row):
                return matching.repeats(self.array(), offsets)
        return None

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints) -> Pairs:
        keys = wanted.python()
        if keys and isinstance(keys[0], str) != self.text:
            keys = list(map(str if self.text else as_integer, keys))
        positions: list[int] = []
        places: list[int] = []
        bounds = pairwise(wanted_offsets.tolist())
        for row, start, (first, stop) in zip(self.rows, offsets.tolist(), bounds, strict=False):
            if stop - first == 1:
                if keys[first] in row:
                    positions.append(start + indexOf(row, keys[first]))
                    places.append(first)
            elif stop > first:
                place_of = dict(zip(keys[first:stop], count(first), strict=False))
                for position, key in enumerate(row, start):
                    if key in place_of:
                        positions.append(position)
                        places.append(place_of[key])
        return np.array(positions, np.int64), np.array(places, np.int64)


@dataclass(slots=True)
class GridIds:
    """Ids that are column numbers, as in a mask or a score matrix, and so need no storing."""

    grid: Ints  # the offsets of the full rows
    cells: Ints | None  # the cells present, ascending; None if all

    def array(self) -> Array:
        if self.cells is None:
            return ranges(0, lengths_of(self.grid))
        columns: Array = self.cells - self.grid[:-1].repeat(
            lengths_of(self.cells.searchsorted(self.grid))
        )
        return columns

    def python(self) -> list[Any]:
        return as_python(self.array())

    def select(self, positions: Ints) -> Store:
        """The ids at these positions, which ascend."""
        return GridIds(self.grid, positions if self.cells is None else self.cells[positions])

    def repeats(self, offsets: Ints) -> Pairs | None:
        return None

    def find(self, offsets: Ints, wanted: Store, wanted_offsets: Ints) -> Pairs:
        if isinstance(wanted, GridIds) and np.array_equal(wanted.grid, self.grid):
            cells = np.arange(self.grid[-1]) if wanted.cells is None else wanted.cells
            places = np.arange(len(cells))
        else:
            column, query = integer_ids(wanted.array()), owners(wanted_offsets)
            places = ((column >= 0) & (column < lengths_of(self.grid)[query])).nonzero()[0]
            cells = column[places] + self.grid[query[places]]
            order = cells.argsort(kind="stable")
            cells, places = cells[order], places[order]
        if self.cells is None:
            return cells, places
        positions = self.cells.searchsorted(cells)
        present = positions < len(self.cells)
        present[present] = self.cells[positions[present]] == cells[present]
        return positions[present], places[present]


Store: TypeAlias = ArrayIds | BorrowedIds | GridIds
