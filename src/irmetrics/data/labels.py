"""Data with no ids: labels and scores that pair by position."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from irmetrics.data.per_query import whole_numbers
from irmetrics.data.qrels import Qrels, prepare_qrels
from irmetrics.data.run import Run
from irmetrics.errors import InputError, check_choice
from irmetrics.ids.rule import PADDING, Id
from irmetrics.ids.stores import GridIds
from irmetrics.readers.arrays import is_sparse, sparse_parts
from irmetrics.readers.raw import Grid, Rows
from irmetrics.readers.tabular import group_by_query, query_stretches
from irmetrics.readers.values import as_array, float_array
from irmetrics.segments import Array, Ints, offsets_of, owners


def from_labels(
    labels: Any,
    scores: Any,
    *,
    groups: Any = None,
    group_sizes: Any = None,
    exclude: Any = None,
    order: str = "score",
) -> tuple[Qrels, Run]:
    """Judgments and a run from labels and scores that pair by position.

    They come as two matrices with a row a query (`labels` may be scipy.sparse); as a score matrix
    and the one relevant column of each row; or as flat columns with `groups` (each row's query
    id) or `group_sizes` (rows a query, in order).

    Every cell counts as judged. A score of -inf means not retrieved (inf, if order="distance").
    `exclude` is a boolean or sparse mask of cells to drop from both sides; it never drops a column
    that 1-D `labels` names. Ties default to "expected", since position often gives the label away.

    >>> import irmetrics as ir
    >>> qrels, run = ir.from_labels([[0, 1, 0, 0]], [[0.5, 0.5, 0.5, 0.5]])
    >>> ir.evaluate(qrels, run, ["P@1"])["P@1"]
    0.25
    """
    check_choice("order", order, ("score", "distance"))
    scores = _dense_scores(scores)
    queries, offsets, grouping = _layout(scores.shape, groups, group_sizes)
    if not is_sparse(labels):
        labels = as_array(labels, "labels")
    names_columns = scores.ndim == 2 and len(labels.shape) == 1
    if names_columns:
        cells = _named_cells(labels, scores.shape)
        values = np.ones(len(cells))
    else:
        cells, values = _nonzero_cells(labels, "labels", scores.shape, grouping)
    judged = Rows("labels", queries, cells.searchsorted(offsets), GridIds(offsets, cells))
    judged.values = float_array(values, "label", judged.where_document)
    run = Rows("scores", queries, offsets, GridIds(offsets, None), ties="expected")
    flat = scores.ravel() if grouping is None else scores[grouping]
    run.values = float_array(flat, "score", run.where_document)
    if np.may_share_memory(run.values, scores):
        run.values = run.values.copy()

    excluded = None
    if exclude is not None:
        dropped = np.zeros(scores.size, bool)
        dropped[_nonzero_cells(_mask(exclude), "exclude", scores.shape, grouping)[0]] = True
        if names_columns:
            dropped[cells] = False
        lost = int(np.count_nonzero(judged.values[dropped[cells]] > 0))
        judged = replace(judged.drop(dropped[cells]), excluded_relevant=lost)
        run, excluded = run.drop(dropped), dropped.nonzero()[0]
    judged.grid = run.grid = Grid(offsets, excluded)
    return Qrels.of_rows(prepare_qrels(judged)), Run.of_rows(_retrieved(run, order))


def _retrieved(run: Rows, order: str) -> Rows:
    given = run.numbers
    run.predictions = len(given) > 0 and all(
        ((part == 0) | (part == 1)).all() for part in (given[:100], given)
    )
    run.order, run.values = order, given if order == "score" else -given
    if not run.values.min(initial=0) > -np.inf:  # one pass finds both NaN and masking
        run.check_finite(given, "score", infinite_too=True)
        return run.drop(run.values == -np.inf)
    return run


def _dense_scores(scores: Any) -> Array:
    if is_sparse(scores):
        raise InputError("scores: every cell needs a score, so pass a dense array.")
    return as_array(scores, "scores")


def _mask(exclude: Any) -> Any:
    if is_sparse(exclude):
        return exclude
    mask = as_array(exclude, "exclude")
    if mask.dtype != bool:
        raise InputError(
            f"exclude must be a boolean or sparse mask, not an array of {mask.dtype}. "
            "Convert 0/1 with .astype(bool); to drop by id, use run.without."
        )
    return mask


def _layout(
    shape: tuple[int, ...], groups: Any, group_sizes: Any
) -> tuple[list[Id] | None, Ints, Ints | None]:
    """The query ids, the offsets, and the order that brings each query's cells together."""
    if len(shape) + (groups is not None) + (group_sizes is not None) != 2 or not shape:
        raise InputError(
            f"scores has shape {shape}. Give a matrix with a row a query; or a flat column with "
            "one of groups (each row's query id) and group_sizes ([len(scores)] for one query)."
        )
    if len(shape) == 2:
        return None, np.arange(shape[0] + 1) * shape[1], None
    if groups is None:
        sizes = whole_numbers(group_sizes, "group_sizes", None)
        if sizes.sum() != shape[0]:
            raise InputError(
                f"group_sizes sum to {sizes.sum():g}, but there are {shape[0]} scores. "
                "For each row's query id, pass groups instead."
            )
        return None, offsets_of(sizes.astype(np.int64)), None
    column = groups if isinstance(groups, list) else as_array(groups, "groups")
    if len(column) != shape[0] or getattr(column, "ndim", 1) != 1:
        raise InputError(
            f"groups must give the query id of each of the {shape[0]} rows, but has length "
            f"{len(column)}. For the number of rows a query, pass group_sizes instead."
        )
    return group_by_query(*query_stretches(column, lambda row: f"groups, row {row}"))


def _nonzero_cells(
    source: Any, name: str, shape: tuple[int, ...], grouping: Ints | None
) -> tuple[Ints, Array]:
    if tuple(source.shape) != shape:
        raise InputError(
            f"{name} has shape {source.shape} and scores {shape}. Give them the same shape."
        )
    if is_sparse(source):
        offsets, columns, values = sparse_parts(source, name)
        return (owners(offsets) * shape[1] + columns)[values != 0], values[values != 0]
    flat = source.ravel() if grouping is None else source[grouping]
    if flat.dtype.kind not in "biuf":
        flat = float_array(flat, "label", lambda cell: f"{name}, cell {cell}")
    cells = (flat != 0).nonzero()[0]
    return cells, flat[cells]


def _named_cells(columns: Array, shape: tuple[int, ...]) -> Ints:
    if columns.dtype.kind not in "iu" or len(columns) != shape[0]:
        raise InputError(
            f"1-D labels must give the relevant column of each of the {shape[0]} rows of scores as "
            f"an integer, but hold {len(columns)} of type {columns.dtype}."
        )
    columns = columns.astype(np.int64)
    outside = (columns < PADDING) | (columns >= shape[1])
    if outside.any():
        raise InputError(
            f"labels, query {outside.argmax()}: there is no column {columns[outside.argmax()]}. "
            f"Columns count from 0 to {shape[1] - 1}."
        )
    cells: Ints = (np.arange(shape[0]) * shape[1] + columns)[columns != PADDING]
    return cells
