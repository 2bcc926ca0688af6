"""Labels and scores that pair by position, some whole queries at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import PADDING, Id, check_exact_ids
from irmetrics.ids.rows import Grid, Index
from irmetrics.ids.stores import GridIds
from irmetrics.readers.arrays import is_sparse
from irmetrics.readers.classes import SameClass
from irmetrics.readers.raw import Noticed, RawRows
from irmetrics.readers.records import group_by_query, query_stretches
from irmetrics.readers.values import (
    as_array,
    common_index,
    float_array,
    is_collection,
    whole_numbers,
)
from irmetrics.segments import (
    Array,
    Bools,
    Ints,
    count_up,
    lengths_of,
    offsets_for,
    offsets_of,
    per_entry,
    reduced,
    run_offsets,
    slices_of,
)


class MatrixBlock(NamedTuple):
    """Some queries. Cells count from 0, row after row."""

    labels: RawRows  # those that are not 0
    scores: Array  # of every cell; it may share memory with the source
    excluded: Ints | None
    has_labels: Bools | None  # for sparse labels, the rows that hold any
    only_query: bool  # the whole source has one


class Labelled:
    """The arguments of `from_labels`, with their shapes checked."""

    def __init__(self, labels: Any, scores: Any, groups: Any, group_sizes: Any, exclude: Any):
        self._index = common_index(labels=labels, scores=scores, groups=groups, exclude=exclude)
        self._frames = {
            name: x
            for name, x in (("labels", labels), ("exclude", exclude))
            if hasattr(type(x), "iloc")
        }
        if is_sparse(scores):
            raise InputError("scores: every cell needs a score, so pass a dense array.")
        flat = groups is not None or group_sizes is not None
        sizes = None if flat else _row_lengths(scores)
        if sizes is not None:  # lists of any lengths are a flat column with a size for each query
            labels = _end_to_end(labels, sizes, "labels")
            scores = _end_to_end(scores, sizes, "scores")
            exclude = None if exclude is None else _end_to_end(exclude, sizes, "exclude")
            group_sizes = sizes
        self._labels = _matrix(labels, "labels", flat)
        self._exclude = None if exclude is None else mask_of(exclude, flat)
        if callable(scores) and not hasattr(scores, "shape"):
            if flat:
                raise InputError("A function of rows takes no groups. Pass the scores as an array.")
            self._scores, shape = scores, self._shape_of(scores)
        else:
            self._scores = _matrix(scores, "scores", flat)
            shape = self._scores.shape
        self.shape: tuple[int, ...] = tuple(shape)
        self._queries, self.offsets, self._grouping = _layout(self.shape, groups, group_sizes)
        self._index = None if flat else self._index
        self._columns = _named_columns(self._labels, self.shape)
        for name, source in (("labels", self._labels), ("exclude", self._exclude)):
            is_named = name == "labels" and self._columns is not None
            if source is not None and not is_named and tuple(source.shape) != self.shape:
                raise InputError(
                    f"{name} has shape {source.shape} and scores {self.shape}. Give them the same "
                    "shape."
                )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def slices(self, cells: int) -> Iterator[slice]:
        """The queries, in slices of about this many cells."""
        if not len(self):
            yield slice(0, 0)
        costs = lengths_of(self.offsets)
        if isinstance(self._labels, SameClass):  # a relevant cell takes more memory than a score
            costs = costs + 8 * self._labels._counts
        yield from slices_of(offsets_of(costs), cells)

    def scores(self, rows: slice) -> Array:
        """The scores of these queries, row after row."""
        if not callable(self._scores):
            return self._flat(self._scores, rows)
        returned = self._scores(rows)
        common_index(scores=returned, **{name: x.iloc[rows] for name, x in self._frames.items()})
        scores = as_array(returned, "scores")
        expected = rows.stop - rows.start, self.shape[1]
        if scores.shape != expected:
            raise InputError(
                f"scores: for the rows {rows.start}:{rows.stop}, the function returned the shape "
                f"{scores.shape}, not {expected}. Return a score for each of those rows' cells."
            )
        return scores.ravel()

    def block(self, rows: slice, scores: Array) -> MatrixBlock:
        grid = self.offsets[rows.start : rows.stop + 1] - self.offsets[rows.start]
        labels, has_labels = None, None
        if self._columns is not None:
            columns = self._columns[rows]
            cells = (grid[:-1] + columns)[columns != PADDING]
        elif isinstance(self._labels, SameClass):
            cells, has_labels = self._labels._cells(rows), self._labels._counts[rows] > 0
        elif is_sparse(self._labels):
            has_labels = lengths_of(self._labels.indptr[rows.start : rows.stop + 1]) > 0
            cells, labels = _stored_cells(self._labels, rows, grid)
        else:
            flat = self._flat(self._labels, rows)
            if flat.dtype.kind not in "biuf":
                start = int(self.offsets[rows.start])
                flat = float_array(flat, "label", lambda cell: f"labels, cell {start + cell}")
            cells = (flat if flat.dtype == bool else flat != 0).nonzero()[0]
            labels = flat.take(cells)
        raw = RawRows(
            name="labels",
            queries=None if self._queries is None else self._queries[rows],
            offsets=cells.searchsorted(grid),
            ids=GridIds(grid, cells),
            grid=Grid(grid),
            index=self._index_of(rows),
            noticed=Noticed(
                sparse=has_labels is not None, classes=isinstance(self._labels, SameClass)
            ),
        )
        raw.values = None if labels is None else float_array(labels, "label", raw.where_document)
        if len(self.shape) == 2:
            excluded = excluded_cells(self._labels, self._exclude, rows, grid)
        else:
            excluded = (
                None if self._exclude is None else self._flat(self._exclude, rows).nonzero()[0]
            )
        if excluded is not None and self._columns is not None:
            excluded = excluded[~np.isin(excluded, cells, assume_unique=True)]
        return MatrixBlock(raw, scores, excluded, has_labels, len(self) == 1)

    def _flat(self, array: Array, rows: slice) -> Array:
        if array.ndim == 2:
            return array[rows].ravel()
        cells = slice(self.offsets[rows.start], self.offsets[rows.stop])
        return array[cells if self._grouping is None else self._grouping[cells]]

    def _index_of(self, rows: slice) -> Index | None:
        index = self._index
        if index is not None and index.ids is not None:
            return Index(index.labels[rows], index.ids[rows], index.is_key)
        if rows.stop - rows.start == len(self) or self._queries is not None:
            return index
        return Index.of_positions(rows.start, rows.stop)

    def _shape_of(self, function: Any) -> tuple[int, ...]:
        for source in (self._labels, self._exclude):
            if source is not None and len(source.shape) == 2 and source.shape[1] > 1:
                return tuple(source.shape)
        first = as_array(function(slice(0, 1)), "scores")
        if first.ndim != 2:
            raise InputError(
                f"scores: for the rows 0:1, the function returned the shape {first.shape}. Return "
                "a matrix, with a row for each row asked for."
            )
        return self._labels.shape[0] if self._labels.shape else 0, first.shape[1]


def _row_lengths(scores: Any) -> Ints | None:
    """The length of each query's scores, if they are lists that make no matrix."""
    is_column = getattr(scores, "ndim", 0) == 1 or hasattr(type(scores), "to_pylist")
    if not is_column and not isinstance(scores, list | tuple):
        return None
    rows = as_array(scores, "scores") if is_column else scores
    if not len(rows) or not is_collection(rows[0]) or not all(map(is_collection, rows)):
        return None
    lengths = lengths_of(offsets_for(rows))
    return lengths if is_column or lengths.min() < lengths.max() else None


def _end_to_end(source: Any, lengths: Ints, name: str) -> Array:
    """Each query's list, in one flat column."""
    rows = as_array(source, name) if hasattr(source, "__array__") else source
    if not is_collection(rows) or len(rows) != len(lengths):
        raise InputError(f"{name} must hold a list for each of the {len(lengths)} lists of scores.")
    arrays = [as_array(row, f"{name}, query {query}") for query, row in enumerate(rows)]
    for query, (array, length) in enumerate(zip(arrays, lengths.tolist(), strict=True)):
        if array.shape != (length,):
            raise InputError(
                f"{name}, query {query}: there are {length} scores, but here is {shown(array)}. "
                "Give a list with one value for each score."
            )
    return np.concatenate([array for array in arrays if len(array)] or [np.empty(0, bool)])


def _matrix(source: Any, name: str, flat: bool) -> Any:
    """An array, or a sparse matrix by rows. With groups, one column is flat."""
    if isinstance(source, SameClass):
        return source
    if is_sparse(source) and (flat or len(source.shape) == 1):
        source = source.toarray()
    if is_sparse(source):
        return source.tocsr()
    array = as_array(source, name)
    return array[:, 0] if flat and array.shape[1:] == (1,) else array


def mask_of(exclude: Any, flat: bool = False) -> Any:
    """An `exclude`, as a boolean array, a sparse matrix by rows, or classes."""
    mask = _matrix(exclude, "exclude", flat)
    if isinstance(mask, SameClass):
        return mask
    if is_sparse(exclude):
        return mask if is_sparse(mask) else mask != 0
    if mask.dtype != bool:
        raise InputError(
            f"exclude must be a boolean or sparse mask, not an array of {mask.dtype}. "
            "Convert 0/1 with .astype(bool); to drop by id, use run.without."
        )
    return mask


def excluded_cells(labels: Any, mask: Any, rows: slice | Ints, grid: Ints) -> Ints | None:
    """The cells to drop from some rows of a matrix, ascending. `grid` is their offsets."""
    cells = None
    if isinstance(mask, SameClass):
        cells = mask._cells(rows)
    elif is_sparse(mask):
        matrix, at = (mask, rows) if isinstance(rows, slice) else (mask[rows], slice(0, len(rows)))
        cells = _stored_cells(matrix, at, grid)[0]
    elif mask is not None:
        cells = np.flatnonzero(mask[rows])
    if any(isinstance(each, SameClass) and each._leaves_self_out for each in (labels, mask)):
        own = diagonal(rows, grid)
        cells = own if cells is None else np.union1d(cells, own)
    return cells


def diagonal(rows: slice | Ints, grid: Ints) -> Ints:
    """The cell of each of some rows that is in the column of its own number."""
    cells: Ints = grid[:-1] + (
        np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
    )
    return cells


def _stored_cells(matrix: Any, rows: slice, grid: Ints) -> tuple[Ints, Array]:
    """The cells of some rows of a sparse matrix that are not 0, ascending, and their values."""
    bounds = matrix.indptr[rows.start : rows.stop + 1]
    cells, values = per_entry(grid[:-1], bounds), matrix.data[bounds[0] : bounds[-1]]
    cells += matrix.indices[bounds[0] : bounds[-1]]
    if np.count_nonzero(cells[1:] <= cells[:-1]):  # unsorted, or with cells to add up
        order = cells.argsort(kind="stable")
        starts = run_offsets(cells[order])[:-1]
        cells = cells[order[starts]]
        values = reduced(np.add, values[order], starts).astype(values.dtype)
    if np.count_nonzero(values != 0) < len(values):
        return cells[values != 0], values[values != 0]
    return cells, values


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
        return None, count_up(shape[0] + 1) * shape[1], None
    if groups is None:
        sizes = whole_numbers(group_sizes, "group_sizes")
        if sizes.sum() != shape[0]:
            raise InputError(
                f"group_sizes sum to {sizes.sum():g}, but there are {shape[0]} scores. "
                "For each row's query id, pass groups instead."
            )
        return None, offsets_of(sizes.astype(np.int64)), None
    column = groups if isinstance(groups, list) else _matrix(groups, "groups", True)
    if isinstance(column, np.ndarray):
        check_exact_ids(groups, column, "groups")
    if getattr(column, "ndim", 1) != 1 or len(column) != shape[0]:
        raise InputError(
            f'groups must give the query id of each of the {shape[0]} rows, as frame["qid"] '
            f"does, but is {shown(groups)}. For the number of rows a query, pass group_sizes."
        )
    return group_by_query(*query_stretches(column, lambda row: f"groups, row {row}"))


def _named_columns(labels: Any, shape: tuple[int, ...]) -> Ints | None:
    """Each row's one relevant column, if that is what the labels are."""
    if len(shape) != 2 or not isinstance(labels, np.ndarray):
        return None
    if labels.ndim != 1 and (labels.shape[1:] != (1,) or shape[1] == 1):
        return None
    if labels.dtype.kind not in "iu" or len(labels) != shape[0]:
        raise InputError(
            f"1-D labels must give the relevant column of each of the {shape[0]} rows of scores as "
            f"an integer, but hold {len(labels)} of type {labels.dtype}."
        )
    columns: Ints = labels.ravel().astype(np.int64)
    outside = (columns < PADDING) | (columns >= shape[1])
    if outside.any():
        raise InputError(
            f"labels, query {outside.argmax()}: there is no column {columns[outside.argmax()]}. "
            f"Columns count from 0 to {shape[1] - 1}."
        )
    return columns
