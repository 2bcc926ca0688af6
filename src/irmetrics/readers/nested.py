"""Mappings and sequences of many queries, as Python or JSON holds them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.queries import query_keys
from irmetrics.ids.rule import LOOK_ALIKE_ADVICE, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids
from irmetrics.readers.containers import read_containers
from irmetrics.readers.entries import check_no_lists
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import field_names, is_record, record_table
from irmetrics.readers.roles import chosen_columns, named_roles
from irmetrics.readers.tabular import is_collection, read_table
from irmetrics.segments import Array, count_up

_MOST_COLUMNS = 30  # a mapping with more keys is taken to be one of queries or documents


def read_mapping(source: Mapping[Any, Any], reading: Reading, name: str) -> RawRows:
    """A collection for each query id."""
    if len(source) <= _MOST_COLUMNS and {"query", "doc"} <= named_roles(source, reading):
        raise InputError(
            f"{name}: the keys {listed(source)} look like columns, not query ids. "
            "Pass a data frame, or a list with a record for each row."
        )
    return read_containers(name, query_keys(source, name), list(source.values()), reading)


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
        few = len(first) <= 10 * _MOST_COLUMNS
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
