"""Judgments: their checks, and the prepared form."""

from __future__ import annotations

from typing import Any

import numpy as np

from irmetrics.data.prepared import Prepared
from irmetrics.errors import InputError
from irmetrics.ids.rule import LOOK_ALIKE_ADVICE
from irmetrics.readers.raw import Columns, Reading, Rows
from irmetrics.readers.sources import read


class Qrels(Prepared):
    """Judgments, read and checked once. They are copied, and cannot be changed.

    `source` is anything that `evaluate` takes. `columns` names the column of a role ("query",
    "doc", "label") by header or by position from 0. `encoding` is that of a file. Equal repeated
    judgments merge; conflicting ones are an error.

    >>> import irmetrics as ir
    >>> ir.Qrels({"q1": {"a": 2, "b": 0}, "q2": ["c"]})
    <Qrels: 2 queries, 3 documents>
    """

    __slots__ = ()

    def __init__(
        self,
        source: Any,
        *,
        columns: Columns | None = None,
        encoding: str = "utf-8-sig",
        progress: bool = False,
    ) -> None:
        self._keep(
            source, qrels_rows(source, Reading("judgments", columns, encoding, None, progress))
        )


def qrels_rows(source: Any, reading: Reading) -> Rows:
    """Checked judgments, which may share memory with the source."""
    if isinstance(source, Prepared):
        return source.rows_of(Qrels)
    return prepare_qrels(read(source, reading))


def prepare_qrels(rows: Rows) -> Rows:
    """Drop padding, check the labels, and merge repeats."""
    if rows.padding is not None:
        rows = rows.drop(rows.padding)
    if rows.values is None:
        rows.values = np.empty(rows.offsets.item(-1))
        rows.values.fill(1)
    else:
        rows.check_finite(rows.values, "label")
    if repeats := rows.ids.repeats(rows.offsets):
        again, first = repeats
        if rows.plain_lists and rows.ids.array().dtype.kind == "i":
            raise InputError(
                f"{rows.where(again[0])}: the integer {rows.document(again[0])} is there more than "
                f"once. {LOOK_ALIKE_ADVICE} If they are ids, pass a set."
            )
        conflicts = (rows.values[again] != rows.values[first]).nonzero()[0]
        if len(conflicts):
            here, there = again[conflicts[0]], first[conflicts[0]]
            earlier = "" if rows.origin is None else f" ({rows.origin(there)})"
            raise InputError(
                f"{rows.where_document(here)}: the label {rows.values[here]:g} conflicts with the "
                f"earlier {rows.values[there]:g}{earlier}. Keep one judgment."
            )
        rows = rows.drop(again)
    rows.origin = None
    return rows
