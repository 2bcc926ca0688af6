"""Ids and scores as two arrays, as nearest-neighbour libraries give them."""

from __future__ import annotations

from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.ids.queries import query_keys, repeated
from irmetrics.ids.rule import canonical_ids
from irmetrics.readers.arrays import read_matrix
from irmetrics.readers.containers import read_containers
from irmetrics.readers.indexes import common_index
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.tabular import attach_values, is_collection
from irmetrics.readers.values import as_array


def read_arrays(ids: Any, scores: Any, query_ids: Any) -> RawRows:
    index = common_index(ids=ids, scores=scores, query_ids=query_ids)
    is_flat = getattr(ids, "ndim", 2) == 1 and len(ids) and not is_collection(next(iter(ids)))
    ids = _rows(ids, "ids")
    scores = None if scores is None else _rows(scores, "scores")
    kinds = [getattr(getattr(each, "dtype", None), "kind", "O") for each in (ids, scores)]
    if kinds[0] == "b" or (
        kinds[0] == "f" and scores is not None and (kinds[1] != "f" or (ids % 1 > 0).any())
    ):
        raise InputError(
            f"ids holds {ids.dtype}, which looks like scores. The ids come first, as in "
            "ir.Run.from_arrays(ids, scores); FAISS and torch.topk return them second."
        )
    queries = None
    if query_ids is not None:
        if not is_collection(query_ids) or isinstance(query_ids, set | frozenset):
            raise InputError(f"query_ids is {shown(query_ids)}. Give a list, with an id a row.")
        given = as_array(query_ids, "query_ids") if hasattr(query_ids, "__array__") else query_ids
        if (
            twice := repeated(given := canonical_ids(given, "query_ids, entry {}".format))
        ) is not None:
            raise InputError(f"query_ids: query {shown(twice)} is there twice. Give each one row.")
        queries = query_keys(given, "query_ids")
    for name, each in (("scores", scores), ("query_ids", queries)):
        if each is not None and len(each) != len(ids):
            raise InputError(
                f"ids has {len(ids)} rows and {name} {len(each)}. Give each one a query."
            )
    if kinds[0] == "O":
        rows = read_containers("run", queries, list(ids), Reading("run"))
    else:
        rows = read_matrix(ids, "run", queries)
    rows.index = index if queries is None and not is_flat else None
    attach_values(rows, {} if scores is None else {"score": scores}, "Give each id one {}.")
    return rows


def _rows(source: Any, name: str) -> Any:
    """A matrix, or a list of rows. A flat one is one query's."""
    if not is_collection(source) or isinstance(source, dict | set | frozenset):
        raise InputError(f"{name} is {shown(source)}. Give a matrix, with a row for each query.")
    rows = as_array(source, name) if hasattr(source, "__array__") else list(source)
    if len(rows) and not is_collection(rows[0]):
        return [rows] if isinstance(rows, list) else rows[None]
    return rows
