"""Tables of many queries: a row for each document, or a row for each query with lists in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from collections.abc import Set as AbstractSet
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.queries import Index, repeated
from irmetrics.ids.rows import in_query
from irmetrics.ids.rule import Id, Where, as_python, id_array
from irmetrics.readers.containers import read_containers
from irmetrics.readers.entries import group_entries, query_stretches, read_entries, subtopic_names
from irmetrics.readers.frames import Table
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.required import check_values, require
from irmetrics.readers.roles import (
    PLAIN_NAMES,
    check_not_text,
    chosen_columns,
    find_roles,
    noticed_in,
    plain_name,
)
from irmetrics.readers.values import as_array, float_array, label_array
from irmetrics.segments import lengths_of, ranges


def read_table(
    table: Table,
    reading: Reading,
    name: str,
    where: Where,
    index: Callable[[], Index | None] = lambda: None,
) -> RawRows:
    """A table of many queries. `index` names them if it has a row a query and no such column."""
    roles = find_roles(table.names, reading, name)
    if "doc" in roles:
        docs = table.column(roles["doc"])
        table = table._replace(column=_knowing(table.column, roles["doc"], docs))
        if len(docs) and is_collection(docs[0]):
            return _read_cells(table, roles, reading, name, where, index())
    require(roles, ("query", "doc"), table.names, name)
    check_values(roles, table.names, reading, name)
    check_not_text(table.names, roles, docs, reading, name)
    stretches = query_stretches(table.column(roles["query"]), where)
    subtopics = None
    if "subtopic" in roles:
        subtopics = cache(lambda: subtopic_names(table.column(roles["subtopic"])))
    rows = group_entries(name, stretches, read_entries(table, roles, where), where, subtopics)
    rows.noticed = noticed_in(table.names, roles, reading)
    return rows


def _knowing(column: Any, known: int, cells: Any) -> Any:
    return lambda at: cells if at == known else column(at)


def is_collection(cell: Any) -> bool:
    return (isinstance(cell, Collection) or hasattr(cell, "__array__")) and not (
        isinstance(cell, str | bytes) or getattr(cell, "ndim", 1) == 0
    )


def _read_cells(
    table: Table,
    roles: dict[str, int],
    reading: Reading,
    name: str,
    where: Where,
    index: Index | None,
) -> RawRows:
    def numbers_in_lists(at: int) -> Any:
        try:
            return chain.from_iterable(filter(is_collection, list(table.column(at)[:20])))
        except InputError:  # a field that some records lack
            return ()

    inner = reading._replace(columns=None)
    labels = [at for at, x in enumerate(table.names) if plain_name(x) in PLAIN_NAMES["label"]]
    if reading.side == "judgments" or any([*numbers_in_lists(at)] for at in labels):
        check_values(roles, table.names, reading, name, numbers_in_lists)
    if "label" in roles and "label" not in chosen_columns(reading):
        _check_score_is_label(table, roles, name)
    queries: list[Id] | None = None
    if "query" in roles:
        queries = as_python(id_array(table.column(roles["query"]), where)[0])
        if (twice := repeated(queries)) is not None:
            raise InputError(
                f"{where(queries.index(twice))}: query {shown(twice)} has several rows of lists. "
                'Merge them, or pass columns={"query": None} to take each row as a query.'
            )
    rows = read_containers(name, queries, list(table.column(roles["doc"])), inner)
    rows.index = index if queries is None else None
    lists = {
        role: table.column(at) for role, at in roles.items() if role in ("label", "score", "rank")
    }
    advice = 'Give a list of the same length, or pass columns={{"{}": None}} to ignore the column.'
    attach_values(rows, lists, advice)
    rows.noticed = rows.noticed._replace(
        distances=rows.noticed.distances or noticed_in(table.names, roles, reading).distances
    )
    return rows


def _check_score_is_label(table: Table, roles: dict[str, int], name: str) -> None:
    """Beside a second list of documents, a list of scores may be the retriever's."""

    def holds_lists(at: int) -> bool:
        try:
            return at not in roles.values() and is_collection(table.column(at)[0])
        except InputError:  # a field that some records lack
            return False

    by_score = plain_name(table.names[roles["label"]]) == "score"
    if by_score and (others := list(filter(holds_lists, range(len(table.names))))):
        raise InputError(
            f"{name}: the scores may be labels, or belong to {shown(table.names[others[0]])}. Pass "
            'columns={"label": "score"} if they are labels, or else columns={"label": None}.'
        )


def attach_values(rows: RawRows, lists: dict[str, Any], advice: str) -> None:
    """Pair each query's ids with its list of labels, scores or ranks. Position is rank."""
    if lists and (rows.values is not None or rows.noticed.unordered):
        role = next(iter(lists))
        raise InputError(
            f"{rows.name}: the ids are sets or have values of their own, so no {role} can pair "
            f"with them by position. Give plain lists of ids, or leave the {role} out."
        )
    lengths = lengths_of(rows.offsets)
    for role, each in lists.items():
        flat = _flat(rows, role, each, lengths.tolist(), advice.format(role))
        if role == "label":
            rows.values, rows.words = label_array(flat, rows.where_document)
        else:
            setattr(
                rows,
                "ranks" if role == "rank" else "values",
                float_array(flat, role, rows.where_document),
            )
        rows.noticed = rows.noticed._replace(plain_lists=False)
    if "score" in lists and "rank" not in lists:
        rows.ranks = ranges(1, lengths).astype(np.float64)


def _flat(rows: RawRows, role: str, each: Any, lengths: list[int], advice: str) -> Any:
    if isinstance(each, np.ndarray) and each.ndim == 2 and set(lengths) <= {each.shape[1]}:
        return each.ravel()
    cells: list[Sequence[Any]] = []
    for query, (cell, length) in enumerate(zip(each, lengths, strict=True)):
        is_list = is_collection(cell) and not isinstance(cell, AbstractSet | dict)
        if not is_list or len(cell) != length:
            raise InputError(
                f"{in_query(rows.name, rows.names, len(rows), query)}: there are {length} ids, "
                f"but the {role} is {shown(cell)}. {advice}"
            )
        cells.append(cell if type(cell) in (list, tuple) else as_array(cell, role))  # type: ignore[arg-type]
    return list(chain.from_iterable(cells))
