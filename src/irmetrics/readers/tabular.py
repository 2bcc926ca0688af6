"""Sources with a row for each judgment or retrieved document: frames and records."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.matching import first_places
from irmetrics.ids.packing import as_words
from irmetrics.ids.rule import Where, as_python, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Reading, Rows
from irmetrics.readers.roles import assign_roles
from irmetrics.readers.values import as_array, float_array
from irmetrics.segments import Array, Bools, Floats, Ints, lengths_of, offsets_of, run_offsets


class Table(NamedTuple):
    """Named columns, each fetched only if it has a role."""

    names: Sequence[object]
    column: Callable[[int], Array | Sequence[Any]]


class Entries(NamedTuple):
    """A table's columns, checked and converted."""

    ids: Array
    padding: Bools | None
    values: Floats | None
    ranks: Floats | None


def frame_table(source: Any, name: str) -> Table | None:
    """The table of a pandas, polars or Arrow frame or a structured array; None for other things."""
    if isinstance(source, np.ndarray):
        names = source.dtype.names
    elif hasattr(type(source), "columns"):
        if hasattr(type(source), "collect") or hasattr(type(source), "compute"):
            raise InputError(f"{name}: this frame is lazy. Call its collect() or compute() first.")
        names = getattr(source, "column_names", None) or list(source.columns)
    else:
        return None
    if names is None:
        return None
    if hasattr(source, "iloc"):
        return Table(names, lambda at: as_array(source.iloc[:, at], name))
    return Table(names, lambda at: as_array(source[names[at]], name))


def field_names(record: Any) -> list[Any] | None:
    """The fields of a dict, named tuple, dataclass or plain object; None for other things."""
    if isinstance(record, Mapping):
        return list(record)
    for listing in ("_fields", "__dataclass_fields__", "__slots__", "__dict__"):
        if names := [name for name in getattr(record, listing, ()) if not name.startswith("_")]:
            return names
    return None


def record_table(records: Sequence[Any], where: Where) -> Table:
    """The table of records with named fields, or of plain tuples, whose fields go by position."""
    first = records[0]
    names = field_names(first)
    by_key = names is None or isinstance(first, Mapping)
    if names is None:
        names = list(range(len(first)))
    elif all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        names = list(dict.fromkeys(chain.from_iterable(records)))  # the first may lack one

    def column(at: int) -> list[Any]:
        name = names[at]
        cells: list[Any] = []
        try:
            cells.extend(map(itemgetter(name) if by_key else attrgetter(name), records))
        except (LookupError, AttributeError, TypeError):
            raise InputError(
                f"{where(len(cells))}: the field {shown(name)} is missing from "
                f"{shown(records[len(cells)])}. Give every record the same fields."
            ) from None
        return cells

    return Table(names, column)


def read_entries(table: Table, roles: dict[str, int], reading: Reading, where: Where) -> Entries:
    """The ids, values and ranks of a table."""
    ids, padding = id_array(table.column(roles["doc"]), where)
    values, ranks = (
        float_array(table.column(roles[role]), role, where) if role in roles else None
        for role in (reading.value_name, "rank")
    )
    return Entries(ids, padding, values, ranks)


def read_table(table: Table, reading: Reading, name: str, where: Where) -> Rows:
    """A table of many queries."""
    roles = assign_roles(table.names, reading, name)
    stretches = query_stretches(table.column(roles["query"]), where)
    return group_entries(name, *stretches, read_entries(table, roles, reading, where), where)


def query_stretches(column: Array | Sequence[Any], where: Where) -> tuple[Array, Ints]:
    """The query of each stretch of rows that share one, and the stretch's length."""
    return stretches_of(id_array(column, where)[0])


def stretches_of(ids: Array) -> tuple[Array, Ints]:
    """The id of each stretch of equal ids, and the stretch's length."""
    offsets = run_offsets(*as_words(ids))
    return ids[offsets[:-1]], lengths_of(offsets)


def group_by_query(heads: Array, counts: Ints) -> tuple[list[Any], Ints, Ints | None]:
    """The queries as they first appear, their offsets, and the order that groups their rows."""
    first = first_places(heads)
    is_first = first == np.arange(len(first))
    queries = as_python(heads[is_first])
    # numpy sorts 16-bit keys by radix, which is several times faster.
    code = (is_first.cumsum() - 1).astype(np.min_scalar_type(len(queries)))[first]
    if (code[1:] >= code[:-1]).all():
        return queries, offsets_of(counts)[run_offsets(code)], None
    code = code.repeat(counts)
    return queries, offsets_of(np.bincount(code)), code.argsort(kind="stable")


def group_entries(name: str, heads: Array, counts: Ints, entries: Entries, where: Where) -> Rows:
    """Bring each query's rows together, keeping their order."""
    queries, offsets, order = group_by_query(heads, counts)
    origin = where
    if order is not None:
        entries = Entries._make(None if column is None else column[order] for column in entries)

        def origin(position: int) -> str:
            return where(int(order[position]))

    ids, padding, values, ranks = entries
    return Rows(
        name, queries, offsets, ArrayIds(ids), values, ranks=ranks, padding=padding, origin=origin
    )
