"""A checked run: each document once in its query, with a key that orders it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from irmetrics.data.direction import NO_DOUBT, Direction
from irmetrics.ids.rows import Rows
from irmetrics.segments import Floats, Ints, lengths_of


class RunNotes(NamedTuple):
    """How a run was read, and what that has to say to scoring."""

    order: str | None = None  # as the user gave it
    duplicates: str = "error"
    keys_are: str = "rank"  # "score", or the negative of a "distance" or a "rank"
    unordered: bool = False  # a set or a mask
    direction: Direction = NO_DOUBT
    ties: str = "id"  # the default rule
    tag: str = ""  # of a TREC run's last line
    predictions: bool = False  # scores from from_labels that are all 0 or 1


@dataclass(eq=False, repr=False, kw_only=True)
class Retrieved(Rows):
    """The ranking is the entries by descending key or, with no keys, as they stand."""

    keys: Floats | None = None
    other_scores: Floats | None = None  # scores that were given but are not the keys
    kept: Ints | None = None  # in a score matrix: the entries of each query above -inf
    notes: RunNotes = RunNotes()  # noqa: RUF009 (it is immutable)

    BY_ENTRY = ("keys", "other_scores")
    BY_QUERY = ("kept",)

    @property
    def lengths(self) -> Ints:
        """How many documents each query retrieves."""
        return lengths_of(self.offsets) if self.kept is None else self.kept

    @property
    def scores(self) -> Floats | None:
        """The scores or distances as they were given."""
        if self.keys is None or self.notes.keys_are == "rank":
            return self.other_scores
        scores = self.keys if self.notes.keys_are == "score" else -self.keys
        return scores if self.other_scores is None else self.other_scores

    def compact(self) -> "Retrieved":
        """Without the cells of a score matrix that are not retrieved."""
        if self.kept is None or self.keys is None:
            return self
        return replace(self.select((self.keys > -np.inf).nonzero()[0]), kept=None)
