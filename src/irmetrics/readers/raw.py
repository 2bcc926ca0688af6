"""The one shape of judgments and runs, whatever they were read from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.rule import Id, Where
from irmetrics.ids.stores import ArrayIds, Store
from irmetrics.segments import Bools, Floats, Ints, lengths_of, offsets_of, owner_of, ranges

Columns: TypeAlias = Mapping[str, str | int | None]


class Reading(NamedTuple):
    """What a source is read as, and how."""

    side: Literal["judgments", "run", "ids to drop"]
    columns: Columns | None = None
    encoding: str = "utf-8-sig"
    order: str | None = None
    progress: bool = False

    @property
    def value_name(self) -> str:
        return "label" if self.side == "judgments" else "score"


class Grid(NamedTuple):
    """The whole collection of each query, where the source shows it: a mask or a label matrix."""

    offsets: Ints
    excluded: Ints | None = None  # cells, ascending

    def equals(self, other: Grid) -> bool:
        return np.array_equal(self.offsets, other.offsets) and self.excluded is other.excluded

    def sizes(self) -> Ints:
        if self.excluded is None:
            return lengths_of(self.offsets)
        return lengths_of(self.offsets - self.excluded.searchsorted(self.offsets))


@dataclass(eq=False, repr=False)
class Rows:
    """For each query, some ids and perhaps a value for each: a label or a score.

    Preparation settles and clears the fields that only a reader sets. After it, a run's values
    are to be sorted descending, or are None if the ids are in order already.
    """

    name: str  # for messages
    queries: Sequence[Id] | None  # None if queries go by position
    offsets: Ints
    ids: Store
    values: Floats | None = None
    grid: Grid | None = None
    unordered: bool = False  # a set or a mask

    # Set by readers.
    ranks: Floats | None = None
    padding: Bools | None = None
    unscored: Bools | None = None  # entries of plain lists, among queries that have scores
    plain_lists: bool = False  # ids alone, and so possibly labels passed by mistake
    origin: Where | None = None  # the line or row of an entry

    # What preparation and the source have to say to scoring.
    order: str | None = None
    duplicates: str = "error"
    ties: str = "id"  # the default rule
    series_index: list[object] | None = None  # of a pandas Series, unless it just counts
    tag: str = ""  # of a TREC run's last line
    rank_conflicts: tuple[Id, ...] = ()
    excluded_relevant: int = 0
    predictions: bool = False  # scores from from_labels that are all 0 or 1

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def query_ids(self) -> Sequence[Id]:
        return range(len(self)) if self.queries is None else self.queries

    @property
    def numbers(self) -> Floats:
        """The values of rows that must have them, as prepared judgments do."""
        if self.values is None:
            raise TypeError("these rows have no values")
        return self.values

    def where(self, position: int) -> str:
        """An entry's place, for a message."""
        place = self.name if self.origin is None else self.origin(position)
        return in_query(place, self.queries, len(self), owner_of(self.offsets, position))

    def id_at(self, position: int) -> Id:
        id_: Id = self.ids.select(np.array([position])).python()[0]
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
            low = numbers.min(initial=0)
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

    def select(self, positions: Ints) -> Rows:
        """Only the entries at these positions, which ascend."""
        origin = self.origin
        return replace(
            self,
            offsets=positions.searchsorted(self.offsets),
            ids=self.ids.select(positions),
            values=None if self.values is None else self.values[positions],
            ranks=None if self.ranks is None else self.ranks[positions],
            unscored=None if self.unscored is None else self.unscored[positions],
            padding=None,
            origin=None if origin is None else lambda at: origin(int(positions[at])),
        )

    def drop(self, positions: Ints | Bools) -> Rows:
        """All but these entries."""
        kept = np.ones(self.offsets[-1], bool)
        kept[positions] = False
        return self.select(kept.nonzero()[0])

    def arranged(self, chosen: Ints) -> Rows:
        """The ids and values of the chosen queries, in that order; -1 gives an empty query."""
        counts = np.append(lengths_of(self.offsets), 0)[chosen]
        positions = ranges(self.offsets[chosen], counts)
        values = None if self.values is None else self.values[positions]
        ids = ArrayIds(self.ids.array()[positions])
        return Rows(self.name, None, offsets_of(counts), ids, values)

    def owned(self) -> Rows:
        """A copy that shares nothing with the caller's data."""
        ids = ArrayIds(self.ids.array().copy()) if self.grid is None else self.ids
        return replace(self, ids=ids, values=None if self.values is None else self.values.copy())


def in_query(place: str, queries: Sequence[Id] | None, count: int, query: int) -> str:
    """A place with its query, unless there is just one and it has no name."""
    if queries is None:
        return place if count == 1 else f"{place}, query {query}"
    return f"{place}, query {shown(queries[query])}"


def pair_queries(mine: Rows, theirs: Rows) -> Ints | None:
    """For each of my queries, its index among theirs, or -1. None if the two line up."""
    if (mine.queries is None) != (theirs.queries is None):
        keyed, positional = (theirs, mine) if mine.queries is None else (mine, theirs)
        raise InputError(
            f"Queries have ids in the {keyed.name} ({listed(keyed.query_ids, 3)}) but go by "
            f"position in the {positional.name}. Key both, as with dict(zip(query_ids, rows)), "
            "or neither."
        )
    if mine.queries is None or theirs.queries is None:
        if len(mine) != len(theirs):
            raise InputError(
                f"The lengths differ: {len(mine)} queries in the {mine.name} and {len(theirs)} in "
                f"the {theirs.name}. Give one entry for each query in both, or key both by query."
            )
        if mine.series_index and theirs.series_index not in (None, mine.series_index):
            raise InputError(
                f"The {mine.name} and the {theirs.name} are Series whose indexes differ. Call "
                ".to_dict() on both to pair them by index, or .tolist() to pair them by position."
            )
        return None
    return index_among(mine.queries, theirs.queries)


def index_among(mine: Sequence[Id], theirs: Sequence[Id]) -> Ints | None:
    """For each of my ids, its index among theirs, or -1. None if the two line up."""
    if mine and theirs and type(mine[0]) is not type(theirs[0]):
        mine, theirs = list(map(str, mine)), list(map(str, theirs))
    if mine == theirs:
        return None
    index = dict(zip(theirs, range(len(theirs)), strict=True))
    return np.array([index.get(query, -1) for query in mine], np.int64)
