"""Judgments in which relevant means of the same class, as in metric learning."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from irmetrics.errors import InputError, counted, shown
from irmetrics.hints import Values
from irmetrics.ids.arrays import PADDING, concatenate, id_array
from irmetrics.ids.matching import distinct
from irmetrics.readers.values import as_id_array, goes_by_position
from irmetrics.segments import Array, Ints, count_up, gathered, offsets_of, pair_keys, per_entry

ONLY_FOR_MATRICES = (
    "same_class serves only as the labels or the exclude of ir.evaluate_embeddings and "
    "ir.evaluate_scores. For a search's neighbours, use ir.from_ranked(doc_classes[neighbours] == "
    "query_classes[:, None], n_relevant=...)."
)


class SameClass:
    """The sparse matrix with a 1 where a query and a document share a class.

    `ir.same_class` makes one. Only a block of it is ever written out.
    """

    def __init__(self, _queries: Ints, _docs: Ints, _leaves_self_out: bool) -> None:
        self._queries, self.shape = _queries, (len(_queries), len(_docs))  # classes count from 0
        self._leaves_self_out = _leaves_self_out
        self._has_equal_sides = np.array_equal(_queries, _docs)
        classed = (_docs >= 0).nonzero()[0]
        self._members = classed[_docs[classed].argsort(kind="stable")]  # class after class
        sizes = np.bincount(_docs[classed], minlength=_queries.max(initial=0) + 1)
        self._offsets, self._counts = offsets_of(sizes), sizes[_queries] * (_queries >= 0)

    def _cells(self, rows: slice | Ints) -> Ints:
        """Where these rows hold a 1, as if they were all that the matrix has."""
        at, offsets = gathered(self._offsets, self._queries[rows])
        cells = per_entry(count_up(len(offsets) - 1) * self.shape[1], offsets)
        cells += self._members[at]
        return cells

    def _warnings(self, left_out: int) -> list[str]:
        """`left_out` is how many queries had no other of their class."""
        found, unclassed = [], int(np.count_nonzero(self._queries < 0))
        if unclassed:
            found.append(f"The class -1 matches nothing, and is that of {counted(unclassed)}.")
        if 2 * left_out > self.shape[0] and left_out > unclassed:
            found.append(
                f"Of {counted(self.shape[0])}, {left_out:,} have no other of their class, and are "
                "left out. Check that both sides name classes alike."
            )
        return found

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(ONLY_FOR_MATRICES)

    def __repr__(self) -> str:
        return f"<SameClass: {self.shape[0]:,} × {self.shape[1]:,}>"


def same_class(query_classes: Values, doc_classes: Values | None = None) -> SameClass:
    """Labels, or an `exclude`, for `evaluate_embeddings` and `evaluate_scores`.

    A document is relevant if it has the query's class. The class -1 matches nothing. A query with
    no other of its class is left out of the mean.

    query_classes: Each query's class: an id, a bool, or a whole row of a 2-D array.
    doc_classes: Each document's. Without them, each item is a query against all the others.

    >>> import irmetrics as ir
    >>> x, y = [[0.0], [1.0], [3.0], [9.0]], ["cat", "cat", "dog", "dog"]
    >>> ir.evaluate_embeddings(ir.same_class(y), x, x, "success@1", similarity="euclidean")
    measure      mean  queries
    success@1  0.7500        4
    """
    queries = _columns(query_classes, "query_classes")
    docs = queries if doc_classes is None else _columns(doc_classes, "doc_classes")
    if len(queries) != len(docs):
        raise InputError(
            f"A class has {len(queries)} parts in query_classes and {len(docs)} in doc_classes. "
            "Give both the same."
        )
    columns = [concatenate([mine, theirs]) for mine, theirs in zip(queries, docs, strict=True)]
    code = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        heads, part = distinct(column)
        code = distinct(pair_keys(code, part, len(heads)))[1]
    if len(columns) == 1:
        code[_is_minus_one(columns[0])] = -1
    count = len(queries[0])
    return SameClass(code[:count], code[count:], doc_classes is None)


def _columns(classes: Any, name: str) -> list[Array]:
    """An id array for each part of the classes."""
    if not goes_by_position(classes):
        raise InputError(f"{name} is {shown(classes)}. Give a list, with a class for each row.")
    # As objects, so that numpy does not turn the numbers beside a text or a NaN into others.
    table = (
        as_id_array(classes, name) if hasattr(classes, "__array__") else np.array(classes, object)
    )
    if table.ndim > 2 or not table.size:
        raise InputError(f"{name} has shape {table.shape}. Give a class, or a row, for each item.")
    columns = []
    for column in table.reshape(len(table), -1).T:
        is_bool = column.dtype == object and {bool, np.bool_}.issuperset(map(type, column))
        values = column.astype(np.int64) if is_bool or column.dtype == bool else column
        columns.append(id_array(values, lambda row: f"{name}, row {row}")[0])
    return columns


def _is_minus_one(ids: Array) -> Any:
    return ids == {"i": PADDING, "S": b"-1", "O": "-1"}[ids.dtype.kind]
