"""Queries and their ids: what raw rows, judgments and runs have in common, and how they pair."""

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.arrays import Id, all_of_type, canonical_ids, of_one_kind, spelled_as
from irmetrics.ids.stores import ArrayIds, GridIds, Store
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    count_up,
    gathered,
    lengths_of,
    offsets_of,
    owner_of,
    ranges,
    spread,
)


def query_keys(mapping: Iterable[Any], name: str) -> list[Id]:
    """A mapping's keys as query ids: all text or all integers."""
    keys: list[Any] = list(mapping)
    if all_of_type(keys, str, len(keys)):
        return keys
    if all_of_type(keys, int, len(keys)) and max(map(abs, keys)).bit_length() < 64:
        return keys
    keys = list(of_one_kind(canonical_ids(keys, lambda _: f"{name}, in the query ids")))
    if (twice := repeated(keys)) is not None:
        raise InputError(
            f"{name}: query {shown(twice)} is there twice, as a number and as text. Keep one."
        )
    return keys


def repeated(ids: Sequence[Id]) -> Id | None:
    """An id that is there twice, if any is."""
    return Counter(ids).most_common(1)[0][0] if len(set(ids)) < len(ids) else None


class Finder:
    """Finds ids among some that are all text or all integers."""

    def __init__(self, ids: Sequence[Id]) -> None:
        self.ids = ids
        self.kind = type(ids[0]) if len(ids) else str
        self._places: dict[Id, int] | None = None

    def find(self, wanted: Sequence[Id]) -> Ints | None:
        """The place of each wanted id, or -1. None if they are these ids, in this order."""
        wanted = spelled_as(self.kind, wanted)
        return None if wanted == self.ids else self.places(wanted)

    def places(self, wanted: Sequence[Id]) -> Ints:
        """The place of each wanted id, or -1."""
        if self._places is None:
            self._places = dict(zip(self.ids, range(len(self.ids)), strict=True))
        found = map(self._places.get, spelled_as(self.kind, wanted), repeat(-1))
        return np.fromiter(found, np.int64, len(wanted))

    def chosen(self, queries: Any, name: str) -> Ints:
        """The places of a user's queries, each of which must be here, and be given once."""
        given = queries.tolist() if hasattr(queries, "tolist") else queries
        is_mask = getattr(getattr(queries, "dtype", None), "kind", "") == "b"
        if is_mask or isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(f"{name} takes a list of query ids, not {shown(queries)}.")
        wanted = of_one_kind(canonical_ids(given, lambda at: f"{name}, entry {at}"))
        places = self.places(wanted)
        if places.min(initial=0) < 0:
            raise InputError(
                f"{name}: there is no query {shown(wanted[int(places.argmin())])} among "
                f"{listed(self.ids)}. Leave it out."
            )
        if (twice := repeated(wanted)) is not None:
            raise InputError(f"{name}: query {shown(twice)} is given twice. Give it once.")
        return np.sort(places) if isinstance(queries, set | frozenset) else places


def for_each_query(
    given: Any, queries: Sequence[Id], name: str, what: str, chosen: Ints | None = None
) -> tuple[Any, Ints]:
    """A user's values, and the place among them of each query or each chosen one.

    They come by query id, in a mapping or a Series, or else in the order of the queries.
    """
    chosen = count_up(len(queries)) if chosen is None else chosen
    is_flat = getattr(given, "ndim", 1) == 1
    if hasattr(given, "items") and is_flat:
        by_query = dict(given.items())
        if len(by_query) < len(given):
            raise InputError(f"{name} has a query twice in its index. Give each once.")
        places = Finder(query_keys(by_query, name)).places(queries)[chosen]
        if places.min(initial=0) < 0:
            lacking = shown(queries[chosen[places.argmin()]])
            raise InputError(
                f"{name} has no {what} for query {lacking}. Add one; or, to go by position, pass "
                "a list."
            )
        return list(by_query.values()), places
    is_sequence = isinstance(given, Iterable) and not isinstance(given, str | bytes | AbstractSet)
    values = given if isinstance(given, Sized) or not is_sequence else list(given)
    if not is_sequence or not is_flat or len(values) != len(queries):
        raise wrong_length(given, name, len(queries))
    return values, chosen


def wrong_length(given: Any, name: str, queries: int) -> InputError:
    return InputError(
        f"{name} is {shown(given)}. Give one for each of the {queries} queries: by query id, or "
        "in their order."
    )


class Index(NamedTuple):
    """The index of a pandas object whose rows are queries."""

    labels: Sequence[Any]  # a range if it is 0..n-1
    ids: Sequence[Id] | None = None  # the labels, if they can name the queries of a result
    is_key: bool = False  # named or text, so that it pairs as a dict's keys do

    @classmethod
    def of_positions(cls, start: int, stop: int) -> "Index":
        """For a part of some queries that go by position. Its ids are a range, as no others are."""
        return cls(range(stop - start), range(start, stop))


def check_aligned(
    first: Sequence[Any] | None, second: Sequence[Any] | None, both: str, axis: str = "index"
) -> None:
    """Refuse pandas labels that would pair rows or columns otherwise than their position does.

    A fresh 0..n-1 says nothing against other labels, unless they are the same in another order.
    """
    if first is None or second is None or len(first) != len(second):
        return
    if first == second or list(map(str, first)) == list(map(str, second)):
        return
    fresh = [labels for labels in (first, second) if list(labels) == list(range(len(labels)))]
    if fresh and set(first) != set(second):
        return
    raise InputError(
        f"{both} would pair by position, but their {'indexes' if axis == 'index' else axis} "
        f"differ ({listed(first, 3)} and {listed(second, 3)}). To pair them by label, use "
        f"second.reindex({axis}=first.{axis}); by position, call .to_numpy() on both."
    )


class Grid(NamedTuple):
    """The whole collection of each query, where the source shows it: a mask or a label matrix."""

    offsets: Ints
    excluded: Ints | None = None  # cells, ascending
    indexes: Sequence[Index | None] | None = None  # of each query's mask, if some are Series

    def equals(self, other: "Grid") -> bool:
        if self is other:
            return True
        if self.excluded is None or other.excluded is None:
            return self.excluded is other.excluded and np.array_equal(self.offsets, other.offsets)
        same_rows = np.array_equal(self.offsets, other.offsets)
        return same_rows and np.array_equal(self.excluded, other.excluded)

    def only(self, chosen: Ints) -> "Grid":
        indexes = self.indexes and [self.indexes[at] for at in chosen.tolist()]
        return Grid(*_rows_of_grid(self.offsets, self.excluded, chosen), indexes)

    def sizes(self) -> Ints:
        if self.excluded is None:
            return lengths_of(self.offsets)
        return lengths_of(self.offsets - self.excluded.searchsorted(self.offsets))


@dataclass(eq=False, repr=False)
class Rows:
    """Query i has the entries from `offsets[i]` up to `offsets[i + 1]`. Each entry has an id."""

    name: str  # for messages
    queries: Sequence[Id] | None  # None if queries go by position
    offsets: Ints
    ids: Store
    grid: Grid | None = None
    index: Index | None = None  # only if queries go by position

    # A subclass names its fields that hold a value for each entry, and for each query.
    BY_ENTRY: ClassVar[tuple[str, ...]] = ()
    BY_QUERY: ClassVar[tuple[str, ...]] = ()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # not the caches

    @property
    def names(self) -> Sequence[Id] | None:
        """The queries' ids, if they have any."""
        return self.queries if self.index is None else self.index.ids

    @property
    def query_ids(self) -> Sequence[Id]:
        """The queries' ids, or their positions."""
        names = self.names
        return range(len(self)) if names is None else names

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.query_ids)

    def where(self, position: int) -> str:
        """An entry's place, for a message."""
        return in_query(self.name, self.names, len(self), owner_of(self.offsets, position))

    def id_at(self, position: int) -> Id:
        id_: Id = self.ids.select(np.array([position], np.int64)).python()[0]
        return id_

    def document(self, position: int) -> str:
        """An entry's id, for a message."""
        return shown(self.id_at(position))

    def where_document(self, position: int) -> str:
        """An entry's place and id, for a message."""
        return f"{self.where(position)}, document {self.document(position)}"

    def check_finite(self, numbers: Floats, what: str, *, infinite_too: bool = False) -> None:
        """Refuse NaN among the entries' numbers and, unless allowed, infinity."""
        if infinite_too:
            low = numbers[numbers.argmin()] if len(numbers) else 0  # NaN, if there is one
            if low == low:
                return
        bad = np.isnan(numbers) if infinite_too else ~np.isfinite(numbers)
        if np.count_nonzero(bad):
            at = int(bad.argmax())
            raise InputError(
                f"{self.where_document(at)}: the {what} is "
                f"{'NaN (nan, or missing)' if np.isnan(numbers[at]) else 'infinite (inf)'}. "
                f"Give it a finite {what}, or leave the document out."
            )

    def positions_of(self, wanted: Store, offsets: Ints) -> Ints:
        """The positions of the entries whose id is among those wanted for their query."""
        return self.ids.find(self.offsets, wanted, offsets, np.ones(offsets[-1]))[0]

    def select(self, positions: Ints) -> Self:
        """Only the entries at these positions, which ascend."""
        offsets, ids = positions.searchsorted(self.offsets), self.ids.select(positions)
        return replace(self, offsets=offsets, ids=ids, **self.entries_at(positions))

    def drop(self, positions: Ints | Bools) -> Self:
        """All but these entries."""
        kept = np.ones(self.offsets[-1], bool)
        kept[positions] = False
        return self.select(kept.nonzero()[0])

    def entries_at(self, positions: Ints) -> dict[str, Any]:
        """The fields that have a value for each entry, at these positions."""
        return _taken(self, self.BY_ENTRY, positions)

    def only(self, chosen: Ints) -> Self:
        """The chosen queries, in that order and under their ids. It costs only their size."""
        positions, offsets = gathered(self.offsets, chosen)
        ids: Store
        if isinstance(self.ids, GridIds):
            ids = self.ids.on(*_rows_of_grid(self.ids.grid, self.ids.cells, chosen))
        else:
            ids = ArrayIds(self.ids.array()[positions])
        return replace(
            self,
            queries=list(map(self.query_ids.__getitem__, chosen.tolist())),
            offsets=offsets,
            ids=ids,
            grid=self.grid and self.grid.only(chosen),
            index=None,
            **self.entries_at(positions),
            **_taken(self, self.BY_QUERY, chosen),
        )

    def owned(self) -> Self:
        """A copy that shares nothing with the caller's data."""
        ids = self.ids if isinstance(self.ids, GridIds) else ArrayIds(self.ids.array().copy())
        columns = {name: getattr(self, name) for name in self.BY_ENTRY}
        copies: dict[str, Any] = {
            name: x.copy() for name, x in columns.items() if isinstance(x, np.ndarray)
        }
        return replace(self, ids=ids, **copies)


def no_documents(queries: int) -> tuple[Ints, Store]:
    """The offsets and ids of so many empty queries."""
    return np.zeros(queries + 1, np.int64), ArrayIds(np.empty(0, np.int64))


def _taken(rows: Rows, names: tuple[str, ...], at: Ints) -> dict[str, Any]:
    columns = ((name, getattr(rows, name)) for name in names)
    return {name: column.take(at) for name, column in columns if column is not None}


def _rows_of_grid(grid: Ints, cells: Ints | None, chosen: Ints) -> tuple[Ints, Ints | None]:
    """The offsets of the chosen rows alone, and where some cells then lie."""
    starts, stops = grid[chosen], grid[chosen + 1]
    offsets = offsets_of(stops - starts)
    if cells is None:
        return offsets, None
    first = cells.searchsorted(starts)
    counts = cells.searchsorted(stops) - first
    return offsets, cells[ranges(first, counts)] + spread(offsets[:-1] - starts, counts)


def in_query(place: str, queries: Sequence[Id] | None, count: int, query: int) -> str:
    """A place with its query, unless there is just one and it has no name."""
    if queries is None:
        return place if count == 1 else f"{place}, query {query}"
    return f"{place}, query {shown(queries[query])}"


def pair_queries(mine: Rows, theirs: Rows) -> Ints | None:
    """For each of my queries, its place among theirs, or -1. None if the two line up."""
    places = _places(mine, theirs)
    if (mine.grid and mine.grid.indexes) or (theirs.grid and theirs.grid.indexes):
        _check_masks(mine, theirs, places)
    return places


def _check_masks(mine: Rows, theirs: Rows, places: Ints | None) -> None:
    """A mask's documents are its positions, so the index of a Series must not say otherwise."""
    for query, place in enumerate(range(len(mine)) if places is None else places.tolist()):
        if place < 0:
            continue
        first, second = (
            rows.grid.indexes[at] if rows.grid and rows.grid.indexes else None
            for rows, at in ((theirs, place), (mine, query))
        )
        where = in_query(f"The {theirs.name} and the {mine.name}", mine.names, len(mine), query)
        if first and second:
            check_aligned(first.labels, second.labels, where)
        elif (index := first or second) and index.is_key and not (mine.grid and theirs.grid):
            raise InputError(
                f"{where}: a mask's documents are its positions, but this one has the index "
                f"{listed(index.labels, 3)}. If those are the ids, pass set(mask[mask].index); "
                "for positions, mask.to_numpy()."
            )


def _places(mine: Rows, theirs: Rows) -> Ints | None:
    if is_keyed(mine) and is_keyed(theirs):
        return theirs.finder.find(mine.query_ids)
    if mine.queries is not None or theirs.queries is not None:
        keyed, positional = (theirs, mine) if mine.queries is None else (mine, theirs)
        raise InputError(
            f"Queries have ids in the {keyed.name} ({listed(keyed.query_ids, 3)}) but go by "
            f"position in the {positional.name}. Key both, as with dict(zip(query_ids, rows)), "
            "or neither."
        )
    if len(mine) != len(theirs):
        raise InputError(
            f"The lengths differ: {len(theirs)} queries in the {theirs.name} and {len(mine)} in "
            f"the {mine.name}. Give one entry for each query in both, or key both by query."
        )
    if mine.index and theirs.index:
        check_aligned(
            theirs.index.labels, mine.index.labels, f"The {theirs.name} and the {mine.name}"
        )
    return None


def is_keyed(rows: Rows) -> bool:
    return rows.queries is not None or (rows.index is not None and rows.index.is_key)
