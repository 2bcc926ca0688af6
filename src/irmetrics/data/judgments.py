"""Checked judgments: each document once in its query, with a finite label."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError
from irmetrics.ids.rows import Rows
from irmetrics.ids.rule import Id
from irmetrics.ids.stores import GridIds
from irmetrics.segments import Bools, Floats, Ints, gathered, lengths_of, offsets_of, ranges


class Subtopics(NamedTuple):
    """Judgment i has a label for each of the subtopics from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Ints
    code: Ints  # a place in `names`, which all queries share
    label: Floats
    names: list[Id]

    def take(self, judgments: Ints) -> "Subtopics":
        at, offsets = gathered(self.offsets, judgments)
        return Subtopics(offsets, self.code[at], self.label[at], self.names)


@dataclass(eq=False, repr=False, kw_only=True)
class Judgments(Rows):
    """With a grid, every cell that has no entry is judged too, with the label 0."""

    labels: Floats
    subtopics: Subtopics | None = None
    conflict: str | None = None  # why `labels` will not do: they differ between subtopics
    counted: Bools | None = None  # the queries that count as judged; None: those with an entry
    unlisted: Ints | None = None  # how many more documents have the label 1, but no id
    excluded: Ints | None = None  # how many relevant cells `exclude` removed
    sparse: bool = False  # then a query that does not count can be made to

    BY_ENTRY = ("labels", "subtopics")
    BY_QUERY = ("counted", "unlisted", "excluded")

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What later stages have worked out from these judgments, which never change."""
        return {}

    @cached_property
    def is_judged(self) -> Bools:
        """For each query, whether it counts."""
        if self.counted is not None:
            return self.counted
        return lengths_of(self.offsets) >= (self.grid is None)

    def counts(self) -> Ints:
        """For each query, how many documents are judged."""
        counts = lengths_of(self.offsets) if self.grid is None else self.grid.sizes()
        return counts if self.unlisted is None else counts + self.unlisted

    def positive(self) -> "Judgments":
        """Only the judgments with a label above 0."""
        if "positive" not in self.memo:
            at = (self.labels > 0).nonzero()[0]
            self.memo["positive"] = None if len(at) == len(self.labels) else self.select(at)
        chosen: Judgments | None = self.memo["positive"]
        return self if chosen is None else chosen

    def with_zeros(self) -> "Judgments":
        """With an entry for each zero that a mask or a label matrix only implies."""
        if self.grid is None or not isinstance(self.ids, GridIds):
            return self
        grid, excluded, _ = self.grid
        labels = np.zeros(grid[-1])
        labels[slice(None) if self.ids.cells is None else self.ids.cells] = self.labels
        full = replace(self, offsets=grid, ids=GridIds(grid, None), labels=labels)
        return full if excluded is None else full.drop(excluded)

    def written_out(self) -> "Judgments":
        """With an entry for every judgment, and so no need of a grid."""
        rows = replace(self.with_zeros(), grid=None, counted=self.is_judged)
        if rows.unlisted is None:
            return rows
        offsets, labels = with_ones(rows.labels, rows.offsets, rows.unlisted)
        return replace(
            rows, offsets=offsets, ids=GridIds(offsets, None), labels=labels, unlisted=None
        )

    def check_one_label_each(self) -> None:
        """For whatever ignores subtopics."""
        if self.conflict:
            raise InputError(self.conflict)


def with_ones(labels: Floats, offsets: Ints, ones: Ints) -> tuple[Ints, Floats]:
    """The offsets and labels after each query gets some more labels of 1."""
    listed = lengths_of(offsets)
    longer = offsets_of(listed + ones)
    extended = np.ones(longer[-1])
    extended[ranges(longer[:-1], listed)] = labels
    return longer, extended
