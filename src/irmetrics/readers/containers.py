"""Sources that hold a Python collection for each query: sets, lists, dicts, pairs and records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, compress, repeat
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed
from irmetrics.ids.queries import query_keys
from irmetrics.ids.rows import in_query
from irmetrics.ids.rule import Id, id_array
from irmetrics.ids.stores import ArrayIds, BorrowedIds, Store
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, read_flat
from irmetrics.readers.raw import BUILT_IN, Noticed, RawRows, Reading
from irmetrics.readers.roles import names_columns
from irmetrics.readers.values import DictValues, label_array, pack_floats, pack_numbers
from irmetrics.segments import Array, Ints, lengths_of, offsets_of

_MOST_COLUMNS = 30  # a mapping with more keys is taken to be one of queries
_SETS = frozenset({set, frozenset})
_UNREAD = ArrayIds(np.empty(0, np.int64))


def read_mapping(source: Mapping[Any, Any], reading: Reading, name: str) -> RawRows:
    """A collection for each query id."""
    if len(source) <= _MOST_COLUMNS and names_columns(source, reading):
        raise InputError(
            f"{name}: the keys {listed(source)} look like columns, not query ids. "
            "Pass a data frame, or a list with a record for each row."
        )
    return read_containers(name, query_keys(source, name), list(source.values()), reading)


def read_containers(
    name: str, queries: Sequence[Id] | None, sources: Sequence[Any], reading: Reading
) -> RawRows:
    """A collection for each query."""
    kinds = set(map(type, sources))
    if tuple in kinds and is_scores_and_ids(sources[0], 1):
        raise InputError(f"{in_query(name, queries, len(sources), 0)}: {TWO_ARRAYS}")
    if not kinds <= BUILT_IN:
        from irmetrics.readers.collections import plain_collections
        from irmetrics.readers.indexes import index_of

        given, sources = sources, plain_collections(name, queries, sources, reading)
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
        name, queries, offsets, ids or _UNREAD, noticed=Noticed(not kinds.isdisjoint(_SETS))
    )
    with_values = kinds == {dict}
    if not with_values and (dict in kinds or not ids):
        from irmetrics.readers.pairs import holds_values, read_with_values

        if dict in kinds or any(map(holds_values, sources, repeat(reading))):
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
    if len(sources) < 100:
        return np.array([0, *accumulate(map(len, sources))], np.int64)
    return offsets_of(np.fromiter(map(len, sources), np.int64, len(sources)))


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
