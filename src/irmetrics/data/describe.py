"""How judgments or a run were read, in a few facts that a reader can hold against the source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved
from irmetrics.data.order import tied_documents
from irmetrics.errors import listed, shown
from irmetrics.ids.rows import Rows
from irmetrics.readers.columns import NAMES, spare_columns
from irmetrics.readers.raw import Noticed
from irmetrics.segments import Floats, Ints, lengths_of
from irmetrics.tables import Column, Shown, Table

_MOST_LABELS, _MOST_COLUMNS = 10, 12
_ORDERS = {
    "score": "score, highest first",
    "distance": "distance, lowest first",
    "rank": "rank, lowest first",
}


class Description(Shown):
    """A table of how judgments or a run were read. `Qrels.describe` and `Run.describe` make one."""

    __slots__ = ("_facts", "_side")

    def __init__(self, _side: str, _facts: Mapping[str, str]) -> None:
        self._side, self._facts = _side, _facts

    def _table(self, digits: int | None) -> Table:
        facts = self._facts
        return Table([Column(self._side, list(facts)), Column("as read", list(facts.values()))])


def describe_judgments(qrels: Judgments, cuts: Sequence[str]) -> Description:
    noticed, counts = qrels.noticed, qrels.counts()
    if qrels.subtopics is None:  # a column that might have held them does not
        roles = {role: at for role, at in noticed.roles.items() if role != "subtopic"}
        noticed = noticed._replace(roles=roles)
    facts = _source(noticed, cuts)
    if len(filled := (counts if qrels.grid else lengths_of(qrels.offsets)).nonzero()[0]):
        first = qrels.only(filled[:1]).with_zeros()
        facts["first row"] = _first_row(first, label=_labels_held(first)[0])
    facts |= _sizes(counts)
    if counts.any():
        facts["labels"] = _labels(qrels) + (", counted in each subtopic" if qrels.conflict else "")
    if qrels.subtopics is not None:
        facts["subtopics"] = listed(qrels.subtopics.names, _MOST_LABELS)
    return Description("judgments", facts)


def describe_run(run: Retrieved, cuts: Sequence[str]) -> Description:
    notes = run.notes
    facts = _source(notes.noticed, cuts)
    if len(filled := run.lengths.nonzero()[0]):
        first = run.only(filled[:1]).compact()
        values = {}
        if first.keys is not None and notes.keys_are == "rank":
            values["rank"] = -first.keys[0]
        if first.scores is not None and not np.isnan(first.scores[0]):
            values["distance" if notes.keys_are == "distance" else "score"] = first.scores[0]
        facts["first row"] = _first_row(first, **values)
    facts |= _sizes(run.lengths)
    if run.keys is None:
        facts["ordered by"] = "nothing (sets or a mask)" if notes.unordered else "the order given"
    else:
        facts["ordered by"] = _ORDERS[notes.keys_are]
        tied, total = tied_documents(run), int(run.lengths.sum())
        facts["tied"] = f"{tied:,} of {total:,} documents, {tied / total:.1%}" if tied else "none"
    return Description("run", facts)


def _source(noticed: Noticed, cuts: Sequence[str]) -> dict[str, str]:
    names = list(map(_column_name, noticed.header))
    roles = (f"{role}: {names[noticed.roles[role]]}" for role in NAMES if role in noticed.roles)
    unused = [names[at] for at in spare_columns(noticed.header, noticed.roles)]
    facts = {
        "format": noticed.form,
        "columns": ", ".join(roles),
        "not used": ", ".join(unused[:_MOST_COLUMNS]) + ", ..." * (len(unused) > _MOST_COLUMNS),
        "cut by": ", ".join(cuts),
    }
    return {fact: text for fact, text in facts.items() if text}


def _column_name(name: Any) -> str:
    """A header, a position, or the user's function in `columns`."""
    return f"column {name}" if isinstance(name, int) else str(getattr(name, "__name__", name))


def _first_row(rows: Rows, **values: Any) -> str:
    numbers = (f"{role}: {_number(value)}" for role, value in values.items())
    return ", ".join([f"query: {shown(rows.query_ids[0])}", f"doc: {rows.document(0)}", *numbers])


def _number(value: Any) -> str:
    return str(value or 0).removesuffix(".0")  # so that -0 is 0


def _sizes(counts: Ints) -> dict[str, str]:
    facts = {"queries": f"{len(counts):,}"}
    if len(counts):
        median = f"{np.median(counts):,}".removesuffix(".0")
        facts["documents"] = f"fewest {counts.min():,}, median {median}, most {counts.max():,}"
    return facts


def _labels_held(qrels: Judgments) -> Floats:
    """A label for each document; or for each of its subtopics, if nothing combines those."""
    return qrels.subtopics.label if qrels.subtopics and qrels.conflict else qrels.labels


def _labels(qrels: Judgments) -> str:
    distinct, counts = np.unique(_labels_held(qrels), return_counts=True)
    count_of = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    # A matrix only implies its zeros, and `from_ranked` only counts the ones beyond its lists.
    if unlisted := int(qrels.counts().sum()) - len(qrels.labels):
        implied = 1.0 if qrels.grid is None else 0.0
        count_of[implied] = count_of.get(implied, 0) + unlisted
    if len(count_of) > _MOST_LABELS:
        low, high = _number(min(count_of)), _number(max(count_of))
        return f"{len(count_of):,} distinct, from {low} to {high}"
    return ", ".join(f"{_number(label)} ({count:,})" for label, count in sorted(count_of.items()))
