"""Frames, arrays and sequences, whose rows may be documents or queries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from numbers import Number
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.rule import LOOK_ALIKE_ADVICE, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, read_matrix
from irmetrics.readers.containers import read_containers
from irmetrics.readers.entries import check_no_lists
from irmetrics.readers.frames import Table, frame_table
from irmetrics.readers.indexes import index_of
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import field_names, is_record, record_table
from irmetrics.readers.roles import chosen_columns, named_roles
from irmetrics.readers.tabular import is_collection, read_table
from irmetrics.readers.values import as_array
from irmetrics.segments import Array, count_up

_MOST_FIELDS = 300  # a mapping with more keys is taken to be one of documents


def read_rows(source: Any, reading: Reading, name: str) -> RawRows:
    """A frame, an array or a sequence."""
    table = frame_table(source, reading, name)
    if table is None and hasattr(source, "__array__"):
        array = as_array(source, name)
        if array.ndim == 1:
            return _read_column(source, array, reading)
        if array.ndim != 2 or not chosen_columns(reading):
            return read_matrix(array, name)
        table = Table(range(array.shape[1]), array.T.__getitem__)
    if table is not None:
        return read_table(
            table, reading, name, f"{name}, row {{}}".format, lambda: index_of(source)
        )
    if isinstance(source, Iterable) and not isinstance(source, bytes | AbstractSet):
        return read_sequence(source if isinstance(source, list) else list(source), reading, name)
    raise InputError(
        f"{name}: {shown(source)} ({type(source).__name__}) does not give queries in order or by "
        "id. Pass a list, a dict, an array, a frame or a path; for one query, use ir.recall and "
        "its like."
    )


def _read_column(source: Any, array: Array, reading: Reading) -> RawRows:
    if array.dtype == object:
        rows = read_sequence(array.tolist(), reading, reading.side)
    else:
        rows = read_one_id_each(array, reading, reading.side)
    rows.index = index_of(source) if rows.queries is None else None
    return rows


def read_sequence(items: Sequence[Any], reading: Reading, name: str) -> RawRows:
    """Records; or, for each position, a collection or one relevant id."""
    if not items:
        return read_containers(name, None, items, reading)
    if is_scores_and_ids(items, 2) and not hasattr(type(items[0]), "columns"):
        raise InputError(f"{name}: {TWO_ARRAYS}")
    if _are_records(items[0], reading):

        def where(position: int) -> str:
            return f"{name}, record {position}"

        return read_table(record_table(items, reading, where), reading, name, where)
    if _is_single(items[0]) and all(map(_is_single, items)):
        return read_one_id_each(items, reading, name)
    if _are_unnamed_rows(items):
        raise InputError(
            f"{name}: {shown(items[0])} looks like a row of a table, not one query's ids. Wrap "
            'the rows in ir.Qrels or ir.Run with columns={"query": 0, "doc": 1, ...}; if they '
            "are ids, make each tuple a list."
        )
    return read_containers(name, None, items, reading)


def read_one_id_each(ids: Array | Sequence[Any], reading: Reading, name: str) -> RawRows:
    """One relevant id for each query."""
    if reading.side == "run" or getattr(ids, "dtype", None) == np.bool_:
        raise InputError(
            f"{name}: this is one flat list (as if of bare strings or numbers), but each query "
            "needs its own collection. For one query, use ir.recall and its like, or wrap it in "
            f"a list. {LOOK_ALIKE_ADVICE}"
        )
    offsets = count_up(len(ids) + 1)

    def where(query: int) -> str:
        return f"{name}, query {query}"

    array, padding = id_array(ids, where)
    check_no_lists(array, where)
    return RawRows(name, None, offsets, ArrayIds(array), padding=padding)


def _is_single(item: Any) -> bool:
    return (
        isinstance(item, str)
        or not (isinstance(item, Iterable) or hasattr(item, "__array__"))
        or getattr(item, "ndim", 1) == 0
    )


def _are_records(first: Any, reading: Reading) -> bool:
    query = chosen_columns(reading).get("query")
    is_chosen = callable(query) or (isinstance(query, str) and "." in query)
    if isinstance(first, Mapping):
        few = len(first) <= _MOST_FIELDS
        roles = named_roles(first, reading) if few else set()
        has_text = few and any(isinstance(x, str) or is_collection(x) for x in first.values())
        return is_chosen or ("doc" in roles and len(roles) > 1) or (bool(roles) and has_text)
    if hasattr(first, "_fields") or hasattr(first, "__dataclass_fields__"):
        return True
    if isinstance(first, tuple | list):
        return callable(query) or isinstance(query, int)
    return field_names(first) is not None and is_record(first, reading)


def _are_unnamed_rows(items: Sequence[Any]) -> bool:
    """Tuples of one length that begin with text and hold a number, like (query, doc, score)."""
    first = items[0]
    return (
        type(first) is tuple
        and len(first) > 1
        and isinstance(first[0], str)
        and any(isinstance(field, Number) and field != -1 for field in first)  # type: ignore[comparison-overlap]
        and all(type(item) is tuple and len(item) == len(first) for item in items)
    )
