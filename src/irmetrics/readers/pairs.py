"""Lists that hold (id, value) pairs or records in place of bare ids."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.entries import query_stretches, read_entries, subtopic_names
from irmetrics.readers.frames import Table
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import is_record, record_table
from irmetrics.readers.required import check_values, require
from irmetrics.readers.roles import chosen_columns, find_roles, noticed_in
from irmetrics.segments import lengths_of, offsets_of, ranges


def holds_values(row: Collection[Any], reading: Reading) -> bool:
    first = next(iter(row), 0)
    if isinstance(first, str | int | float | np.generic):
        return False
    return isinstance(first, tuple | list | Mapping) or is_record(first, reading)


def read_with_values(rows: RawRows, sources: Sequence[Any], reading: Reading) -> None:
    """Pairs or records, perhaps among queries that are dicts or plain lists."""
    has_dicts = any(type(row) is dict and row for row in sources)
    plain = [type(row) is not dict and not holds_values(row, reading) for row in sources]
    in_plain = np.array(plain).repeat(lengths_of(rows.offsets))
    filler = 1 if reading.side == "judgments" else 0
    flat: list[Any] = []
    for row, is_plain in zip(sources, plain, strict=True):
        flat += zip(row, repeat(filler)) if is_plain else row.items() if type(row) is dict else row
    if _is_hit(flat[0], reading):
        table, roles = _hits(rows, flat, reading)
    else:
        if isinstance(doc := chosen_columns(reading).get("doc"), int) and doc:
            raise InputError(
                f"{rows.where(0)}: columns does not reorder pairs, which are (id, "
                f"{reading.value_name}). Put the id first, or give rows with the query in each."
            )
        _check_pairs(rows, flat, reading)
        docs, values = (list(map(itemgetter(at), flat)) for at in (0, 1))
        if _is_hit(
            docs[0], reading
        ):  # with its score beside it, so its own fields give only the id
            hits = record_table(docs, reading, rows.where)
            docs = list(hits.column(_roles(rows, hits, reading)["doc"]))
        table = Table(range(2), [docs, values].__getitem__)
        roles = {"doc": 0} if reading.side == "ids to drop" else {"doc": 0, reading.value_name: 1}
    array, rows.padding, rows.values, rows.ranks, rows.words = read_entries(
        table, roles, rows.where
    )
    rows.ids = ArrayIds(array)
    rows.noticed = noticed_in(table.names, roles, reading)._replace(
        unordered=rows.noticed.unordered
    )
    if "subtopic" in roles:
        rows.subtopics = lambda: subtopic_names(table.column(roles["subtopic"]))
    if reading.side == "run" and rows.values is not None:
        rows.unscored = in_plain if in_plain.any() else None
        if rows.ranks is None and not has_dicts and not rows.noticed.unordered:
            rows.ranks = ranges(1, lengths_of(rows.offsets)).astype(np.float64)
        unordered = any(
            type(row) in (set, frozenset) and row and is_plain
            for row, is_plain in zip(sources, plain, strict=True)
        )
        rows.noticed = rows.noticed._replace(unordered=unordered)


def _is_hit(item: Any, reading: Reading) -> bool:
    return not isinstance(item, str | int) and (
        isinstance(item, Mapping) or is_record(item, reading)
    )


def _roles(rows: RawRows, table: Table, reading: Reading) -> dict[str, int]:
    roles = find_roles(table.names, reading, rows.where(0), table.column)
    require(roles, ["doc"], table.names, rows.where(0))
    return roles


def _hits(rows: RawRows, records: list[Any], reading: Reading) -> tuple[Table, dict[str, int]]:
    """The table of each query's records, which in a run need no score: they are in order."""
    table, first = (record_table(each, reading, rows.where) for each in (records, records[:1]))
    roles = _roles(rows, table, reading)

    def first_cell(at: int) -> Any:
        return (
            first.column(first.names.index(table.names[at]))
            if table.names[at] in first.names
            else ()
        )

    check_values(roles, table.names, reading, rows.where(0), first_cell)
    unscored = "score" in roles and any(score is None for score in first_cell(roles["score"]))
    if unscored and all(score is None for score in table.column(roles["score"])):
        del roles["score"]
    if "query" in roles:
        _check_one_query_each(rows, table.column(roles["query"]))
    return table, roles


def _check_pairs(rows: RawRows, flat: list[Any], reading: Reading) -> None:
    if set(map(type, flat)) <= {tuple, list} and set(map(len, flat)) == {2}:
        return
    for position, item in enumerate(flat):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(
                f"{rows.where(position)}: {shown(item)} is not an (id, {reading.value_name}) pair. "
                "Give ids, pairs or records, and not a mix. For many queries, use ir.batch."
            )


def _check_one_query_each(rows: RawRows, column: Any) -> None:
    changes = np.setdiff1d(offsets_of(query_stretches(column, rows.where)[1]), rows.offsets)
    if len(changes):
        raise InputError(
            f"{rows.where(changes[0])}: the records name several queries. "
            'Use ir.batch or ir.evaluate; if that field is no query, pass columns={"query": None}.'
        )
