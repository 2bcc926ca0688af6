"""Sources that hold a Python collection for each query: sets, lists, dicts, pairs and records."""

from __future__ import annotations

from collections.abc import Iterable, KeysView, Mapping, Sequence
from collections.abc import Set as AbstractSet
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.rows import in_query
from irmetrics.ids.rule import Id, id_array
from irmetrics.ids.stores import ArrayIds, BorrowedIds, Store
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, is_sparse, read_flat
from irmetrics.readers.frames import frame_table
from irmetrics.readers.indexes import index_of
from irmetrics.readers.pairs import SETS, holds_values, read_with_values
from irmetrics.readers.raw import Noticed, RawRows, Reading
from irmetrics.readers.roles import assign_roles
from irmetrics.readers.values import DictValues, as_array, label_array, pack_floats, pack_numbers
from irmetrics.segments import Array, Ints, lengths_of, offsets_of

_BUILT_IN = frozenset({list, tuple, set, frozenset, dict})
_UNREAD = ArrayIds(np.empty(0, np.int64))


def read_containers(
    name: str, queries: Sequence[Id] | None, sources: Sequence[Any], reading: Reading
) -> RawRows:
    """A collection for each query."""
    kinds = set(map(type, sources))
    if tuple in kinds and is_scores_and_ids(sources[0], 1):
        raise InputError(f"{in_query(name, queries, len(sources), 0)}: {TWO_ARRAYS}")
    if not kinds <= _BUILT_IN:
        given, sources = sources, _collections(name, queries, sources, reading)
        filled = list(filter(len, sources))
        dtypes = {getattr(source, "dtype", "none") for source in filled}
        if len(dtypes) == 1 and isinstance(filled[0], np.ndarray):
            rows = read_flat(name, queries, np.concatenate(filled), _offsets(sources))
            if rows.grid and any(hasattr(kind, "iloc") for kind in kinds):
                rows.grid = rows.grid._replace(indexes=list(map(index_of, given)))
            return rows
        sources = [list(row) if isinstance(row, np.ndarray) else row for row in sources]
        kinds = set(map(type, sources))
    if len(kinds) > 1 or not sources or not sources[0]:
        kinds = set(map(type, filter(None, sources)))  # an empty one fits any form
    offsets = _offsets(sources)
    ids: Store | None = BorrowedIds.of(sources, offsets)
    if ids is None and (integers := _integers(sources, offsets)) is not None:
        ids = ArrayIds(integers)
    rows = RawRows(
        name, queries, offsets, ids or _UNREAD, noticed=Noticed(not kinds.isdisjoint(SETS))
    )
    with_values = dict in kinds or (not ids and any(map(holds_values, sources, repeat(reading))))
    if with_values and kinds != {dict}:
        read_with_values(rows, sources, reading)
        return rows
    if not isinstance(ids, BorrowedIds):
        flat = ids.array() if ids else list(chain.from_iterable(sources))
        array, rows.padding = id_array(flat, rows.where)
        rows.ids = ArrayIds(array)
    if not with_values:
        rows.noticed = Noticed(rows.noticed.unordered, plain_lists=True)
    elif reading.side == "run":
        rows.values = pack_floats(DictValues(sources), offsets[-1], "score", rows.where_document)
    elif reading.side == "judgments":
        rows.values, rows.words = label_array(DictValues(sources), rows.where_document, offsets[-1])
    return rows


def _offsets(sources: Sequence[Any]) -> Ints:
    if len(sources) == 1:
        return np.array((0, len(sources[0])), np.int64)
    return offsets_of(np.fromiter(map(len, sources), np.int64, len(sources)))


def _collections(
    name: str, queries: Sequence[Id] | None, sources: Sequence[Any], reading: Reading
) -> list[Any]:
    collections: list[Any] = []
    try:
        collections.extend(map(_collection, sources, repeat(reading)))
    except InputError as error:
        place = in_query(name, queries, len(sources), len(collections))
        raise InputError(f"{place}: {error}") from None
    return collections


def _collection(source: Any, reading: Reading) -> Any:
    """One query's collection as a built-in one, or as a flat array."""
    if type(source) in _BUILT_IN or (
        type(source) is np.ndarray and source.ndim == 1 and source.dtype.kind in "biu"
    ):
        return source
    check_not_ours(source)
    if is_scores_and_ids(source, 1):
        raise InputError(TWO_ARRAYS)
    if isinstance(getattr(source, "points", None), list):  # Qdrant's response to one query
        return source.points
    if isinstance(source, Mapping) and not is_sparse(source):
        return dict(source.items())
    if isinstance(source, AbstractSet) and not isinstance(source, KeysView | Sequence):
        return list(source) if isinstance(source, type({}.items())) else set(source)
    if table := frame_table(source, reading, "the frame"):
        roles = assign_roles(table.names, reading, "the frame", table.column)
        names = [table.names[at] for at in roles.values()]
        records = zip(*map(table.column, roles.values()), strict=True)
        return [dict(zip(names, record, strict=True)) for record in records]
    if hasattr(type(source), "iloc") and source.dtype.kind in "iuf" and len(source) > 1:
        _check_index_holds_no_ids(source)
    if is_sparse(source) or hasattr(source, "__array__"):
        array = source if is_sparse(source) else as_array(source, "the array")
        if array.ndim > 1 or is_sparse(source):
            raise InputError(
                f"the array has shape {array.shape}, but one query takes a flat, dense one. "
                "For many queries, use ir.batch or ir.evaluate."
            )
        if array.ndim == 1:
            return array.tolist() if array.dtype == object else array
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes | bytearray):
        return list(source)
    raise InputError(
        f"{shown(source)} is a bare {'string' if isinstance(source, str) else 'value'} where a "
        f"collection of ids belongs. Put it in a list, even if it is the only one. "
        "(ir.recall and its like take one query; ir.batch and ir.evaluate take many.)"
    )


def _check_index_holds_no_ids(series: Any) -> None:
    if (index := index_of(series)) and index.is_key:
        raise InputError(
            f"this Series has numbers under the index {listed(index.labels, 3)}, and either could "
            "be the ids. Pass .to_dict() for ids with their labels or scores, or .tolist() if the "
            "numbers are the ids."
        )


def check_not_ours(source: Any) -> None:
    """`Qrels`, `Run` and `Result` are mappings too, but none is what one query holds."""
    if isinstance(source, Mapping) and hasattr(type(source), "query_ids"):
        advice = (
            "It holds scores, not documents. To test results, use ir.compare_results."
            if hasattr(source, "per_query")
            else "It holds many queries. Pass it whole to ir.batch or ir.evaluate, several runs "
            "to ir.compare, or take one query from it with [query]."
        )
        raise InputError(f"A {type(source).__name__} does not belong here. {advice}")


def _integers(sources: Sequence[Any], offsets: Ints) -> Array | None:
    """All the ids as int64, if they are integers that fit."""
    if not isinstance(next(chain.from_iterable(sources)), int | np.integer):
        return None
    integers = pack_numbers(sources, offsets[-1], "q")
    if integers is None:
        return None
    might_be_bool = (integers.view(np.uint64) <= 1).nonzero()[0]
    rows = compress(sources, lengths_of(might_be_bool.searchsorted(offsets)).tolist())
    return integers if {bool, np.bool_}.isdisjoint(map(type, chain.from_iterable(rows))) else None
