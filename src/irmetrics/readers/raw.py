"""What a reader is asked for, and the unchecked rows that it gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from irmetrics.errors import shown
from irmetrics.hints import Columns
from irmetrics.ids.arrays import Where
from irmetrics.ids.rows import Rows, in_query
from irmetrics.segments import Array, Bools, Floats, Ints, owner_of

BUILT_IN = frozenset({list, tuple, set, frozenset, dict})  # collections that are read as they are

JOIN = 'join its parts into one text, as f"{file}#{page}" does'

# For some entries, the cells of each column that has no role. Only checks ask, and seldom.
Spare: TypeAlias = Callable[[Ints], dict[Any, list[Any]]]


class Unordered(list[Any]):
    """One query's pairs or records whose order means nothing, such as the rows of a frame."""


class Reading(NamedTuple):
    """What a source is read as, and how."""

    side: Literal["judgments", "run", "ids to drop", "stored result"]
    columns: Columns | None = None
    encoding: str = "utf-8-sig"
    order: str | None = None
    progress: bool = False
    trec: bool = False  # the caller says that a file is in TREC's format
    label_words: frozenset[str] = frozenset()  # the keys of the user's `labels` that are text
    checking: bool = False  # read a TREC run's tags and ranks, though scoring may not need them
    text_numbers: bool = False  # a JSON file, in which "0.5" is a number as it is in CSV

    @property
    def value_name(self) -> str:
        return "label" if self.side == "judgments" else "score"

    @property
    def reader(self) -> str:
        """The call that takes `columns` for this side, for advice."""
        return "ir.Run" if self.side == "run" else "ir.Qrels"


class Noticed(NamedTuple):
    """What a reader saw of its source as a whole."""

    unordered: bool = False  # a set or a mask
    plain_lists: bool = False  # ids alone, and so possibly labels passed by mistake
    integer_pairs: bool = False  # which may be ids of two parts, as (file, page) is
    sparse: bool = False  # a sparse matrix, whose empty rows hold no judgment
    classes: bool = False  # from `same_class`
    text_file: bool = False  # in which a label may be true, false or a number in quotes
    in_stretches: bool = False  # some two neighbouring lines of a file have the same query
    tag: str = ""  # of a TREC run's last line
    tags: tuple[str, ...] = ()  # the first few that differ, if they were asked for
    fault: str = ""  # why a run's order is in doubt, if the reader can tell
    # Of a source with columns:
    form: str = ""  # in words, as "CSV with a header"
    header: Sequence[Any] = ()
    roles: Mapping[str, int] = {}
    is_table: bool = False  # with a row for each document, so that their order means nothing
    score_name: str = ""  # plainly spelled, as "distance" or "prediction"
    score_as_label: bool = False  # for want of any other label, and so possibly a model's score
    named_subtopics: bool = False  # and not a column that may hold rounds of judging


@dataclass(eq=False, repr=False, kw_only=True)
class RawRows(Rows):
    """Rows as the source has them, with any padding, repeats and NaN."""

    values: Floats | None = None  # labels or scores
    words: Array | None = None  # objects: the text of a label that is no number, and else None
    ranks: Floats | None = None
    padding: Bools | None = None
    unscored: Bools | None = None  # entries with no score, whose value is only a filler
    listed: Bools | None = None  # for each query of pairs or hits: whether it is a list in order
    subtopics: Callable[[], Array] | None = None  # gives an id array, only if it is needed
    spare: Spare | None = None
    origin: Where | None = None  # the line or row of an entry
    noticed: Noticed = Noticed()  # noqa: RUF009 (it is immutable)

    BY_ENTRY = ("values", "words", "ranks", "padding", "unscored")
    BY_QUERY = ("listed",)

    def where(self, position: int) -> str:
        place = self.name if self.origin is None else self.origin(position)
        return in_query(place, self.names, len(self), owner_of(self.offsets, position))

    def entries_at(self, positions: Ints) -> dict[str, Any]:
        origin, subtopics, spare = self.origin, self.subtopics, self.spare
        return super().entries_at(positions) | {
            "origin": origin and (lambda at: origin(int(positions[at]))),
            "subtopics": subtopics and (lambda: subtopics()[positions]),
            "spare": spare and (lambda at: spare(positions[at])),
        }

    @property
    def advice_on_pairs(self) -> str:
        """A sentence for any error about pairs that may be ids of two parts."""
        return (
            f" If each pair is one id, as (file, page) is, {JOIN}."
            if self.noticed.integer_pairs
            else ""
        )

    def how_rows_differ(self, first: int, second: int) -> str:
        """A sentence for an error about a repeat, if a column with no role tells the rows apart."""
        cells = self.spare(np.array([first, second])) if self.spare else {}
        differences = [
            f"{shown(column)} ({shown(one, 30)} and {shown(other, 30)})"
            for column, (one, other) in cells.items()
            if str(one) != str(other)
        ]
        if not differences:
            return ""
        return (
            f" The two rows differ in {', '.join(differences[:5])}. If that tells systems or "
            "judges apart, split the rows by it and take each on its own."
        )

    def noting(self, **noticed: Any) -> "RawRows":
        """These rows, once something more has been noticed of them."""
        self.noticed = self.noticed._replace(**noticed)
        return self

    def without_padding(self) -> "RawRows":
        if self.padding is None:
            return self
        rows = self.drop(self.padding)
        rows.padding = None
        return rows


class StartOverError(Exception):
    """A file cannot be read in parts after all, as when a query returns. Read it whole."""
