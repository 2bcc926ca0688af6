"""What a reader is asked for, and the unchecked rows that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from irmetrics.hints import Columns
from irmetrics.ids.rows import Rows, in_query
from irmetrics.ids.rule import Where
from irmetrics.segments import Array, Bools, Floats, Ints, owner_of

BUILT_IN = frozenset({list, tuple, set, frozenset, dict})  # collections that are read as they are


class Reading(NamedTuple):
    """What a source is read as, and how."""

    side: Literal["judgments", "run", "ids to drop", "stored result"]
    columns: Columns | None = None
    encoding: str = "utf-8-sig"
    order: str | None = None
    progress: bool = False
    trec: bool = False  # the caller says that a file is in TREC's format
    label_words: frozenset[str] = frozenset()  # the keys of the user's `labels` that are text

    @property
    def value_name(self) -> str:
        return "label" if self.side == "judgments" else "score"


class Noticed(NamedTuple):
    """What a reader saw of its source as a whole."""

    unordered: bool = False  # a set or a mask
    plain_lists: bool = False  # ids alone, and so possibly labels passed by mistake
    sparse: bool = False  # a sparse matrix, whose empty rows hold no judgment
    distances: bool = False  # the values come from a column named distance
    named_subtopics: bool = False  # and not a column that may hold rounds of judging
    in_stretches: bool = False  # some two neighbouring lines of a file have the same query
    tag: str = ""  # of a TREC run's last line


@dataclass(eq=False, repr=False, kw_only=True)
class RawRows(Rows):
    """Rows as the source has them, with any padding, repeats and NaN."""

    values: Floats | None = None  # labels or scores
    words: Array | None = None  # objects: the text of a label that is no number, and else None
    ranks: Floats | None = None
    padding: Bools | None = None
    unscored: Bools | None = None  # entries of plain lists, among queries that have scores
    subtopics: Callable[[], Array] | None = None  # gives an id array, only if it is needed
    origin: Where | None = None  # the line or row of an entry
    noticed: Noticed = Noticed()  # noqa: RUF009 (it is immutable)

    BY_ENTRY = ("values", "words", "ranks", "padding", "unscored")

    def where(self, position: int) -> str:
        place = self.name if self.origin is None else self.origin(position)
        return in_query(place, self.names, len(self), owner_of(self.offsets, position))

    def entries_at(self, positions: Ints) -> dict[str, Any]:
        origin, subtopics = self.origin, self.subtopics
        return super().entries_at(positions) | {
            "origin": origin and (lambda at: origin(int(positions[at]))),
            "subtopics": subtopics and (lambda: subtopics()[positions]),
        }

    def without_padding(self) -> "RawRows":
        if self.padding is None:
            return self
        rows = self.drop(self.padding)
        rows.padding = None
        return rows


class StartOverError(Exception):
    """A file cannot be read in parts after all, as when a query returns. Read it whole."""
