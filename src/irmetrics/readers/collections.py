"""One query's collection, from any library, as a built-in one or a flat array."""

from collections.abc import Iterable, KeysView, Mapping, Sequence
from collections.abc import Set as AbstractSet
from itertools import repeat
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.rows import in_query
from irmetrics.ids.rule import Id
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, is_sparse
from irmetrics.readers.frames import frame_table
from irmetrics.readers.indexes import index_of
from irmetrics.readers.raw import BUILT_IN, Reading
from irmetrics.readers.required import assign_roles
from irmetrics.readers.values import as_array


def plain_collections(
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
    if type(source) in BUILT_IN or (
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
