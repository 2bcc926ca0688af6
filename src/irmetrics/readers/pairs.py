"""Lists that hold (id, value) pairs or records in place of bare ids."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Reading, Rows
from irmetrics.readers.roles import assign_roles, named_roles
from irmetrics.readers.tabular import (
    Table,
    field_names,
    query_stretches,
    read_entries,
    record_table,
)
from irmetrics.segments import lengths_of, offsets_of, ranges

SETS = frozenset({set, frozenset})


def is_record(item: Any, reading: Reading) -> bool:
    """Whether this has a field that names a document."""
    return "doc" in named_roles(field_names(item) or (), reading)


def holds_values(row: Collection[Any], reading: Reading) -> bool:
    first = next(iter(row), 0)
    if isinstance(first, str | int | float | np.generic):
        return False
    return isinstance(first, tuple | list | Mapping) or is_record(first, reading)


def read_with_values(rows: Rows, sources: Sequence[Any], reading: Reading) -> None:
    """Pairs or records, perhaps among queries that are dicts or plain lists."""
    has_dicts = any(type(row) is dict and row for row in sources)
    plain = [type(row) is not dict and not holds_values(row, reading) for row in sources]
    in_plain = np.array(plain).repeat(lengths_of(rows.offsets))
    filler = 1 if reading.side == "judgments" else 0
    flat: list[Any] = []
    for row, is_plain in zip(sources, plain, strict=True):
        flat += zip(row, repeat(filler)) if is_plain else row.items() if type(row) is dict else row
    if isinstance(flat[0], Mapping) or is_record(flat[0], reading):
        table = record_table(flat, rows.where)
        roles = assign_roles(table.names, reading, rows.where(0), one_query=True)
        if "query" in roles:
            _check_one_query_each(rows, table.column(roles["query"]))
    else:
        _check_pairs(rows, flat, reading)
        table = Table(range(2), lambda at: list(map(itemgetter(at), flat)))
        roles = {"doc": 0, reading.value_name: 1}
    array, rows.padding, rows.values, rows.ranks = read_entries(table, roles, reading, rows.where)
    rows.ids = ArrayIds(array)
    if reading.side == "run" and rows.values is not None:
        rows.unscored = in_plain if in_plain.any() else None
        if rows.ranks is None and not has_dicts and not rows.unordered:
            rows.ranks = ranges(1, lengths_of(rows.offsets)).astype(np.float64)
        rows.unordered = any(
            type(row) in SETS and row and is_plain
            for row, is_plain in zip(sources, plain, strict=True)
        )


def _check_pairs(rows: Rows, flat: list[Any], reading: Reading) -> None:
    if set(map(type, flat)) <= {tuple, list} and set(map(len, flat)) == {2}:
        return
    for position, item in enumerate(flat):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(
                f"{rows.where(position)}: {shown(item)} is not an (id, {reading.value_name}) pair. "
                "Give ids, pairs or records, and not a mix. For many queries, use ir.batch."
            )


def _check_one_query_each(rows: Rows, column: Any) -> None:
    changes = np.setdiff1d(offsets_of(query_stretches(column, rows.where)[1]), rows.offsets)
    if len(changes):
        raise InputError(
            f"{rows.where(changes[0])}: the records name several queries. "
            "Use ir.batch or ir.evaluate."
        )
