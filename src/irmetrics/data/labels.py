"""Data with no ids: labels that pair with scores by position, or are in rank order already."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any, Literal

import numpy as np

from irmetrics.data.checked_judgments import Judgments, check_judgments
from irmetrics.data.checked_run import OrderDoubts, Retrieved, RunNotes
from irmetrics.data.inputs import count_for_each
from irmetrics.data.mix_ups import FALLS, Direction, Padding, direction_of, padding_in
from irmetrics.data.qrels import Qrels
from irmetrics.data.run import Run
from irmetrics.errors import InputError, check_choice
from irmetrics.hints import Values
from irmetrics.ids.rows import Grid, query_keys
from irmetrics.ids.stores import GridIds
from irmetrics.readers.classes import ONLY_FOR_MATRICES, SameClass
from irmetrics.readers.labelled import Labelled, MatrixBlock
from irmetrics.readers.values import as_array, float_array, has_keys, index_of, pack_floats
from irmetrics.segments import Ints, count_in, lengths_of, offsets_for, spans


def from_labels(
    labels: Values,
    scores: Values,
    *,
    groups: Values | None = None,
    group_sizes: Values | None = None,
    exclude: Values | None = None,
    order: Literal["score", "distance"] | None = None,
) -> tuple[Qrels, Run]:
    """Judgments and a run from labels and scores that pair by position.

    Every cell counts as judged. Ties default to "expected", since position often gives the label
    away. For a matrix too large to copy, use `ir.evaluate_scores`.

    labels: A matrix with a row a query, dense or scipy.sparse; the one relevant column of each
        row; or a flat column. An empty row of a sparse matrix is left out of the mean.
    scores: A dense matrix, or a flat column. -inf means not retrieved (for distances, inf).
    groups: For flat columns, each row's query id.
    group_sizes: Or the number of rows of each query, in order.
    exclude: A boolean or sparse mask of cells to drop from both sides. It never drops a column
        that 1-D `labels` names.
    order: "distance" if lower is better. "score" says that higher is, however the scores look.

    >>> import irmetrics as ir
    >>> qrels, run = ir.from_labels([[0, 1, 0, 0]], [[0.5, 0.5, 0.5, 0.5]])
    >>> ir.evaluate(qrels, run, ["P@1"])["P@1"]
    0.25
    """
    check_order(order)
    if isinstance(labels, SameClass) or isinstance(exclude, SameClass):
        raise InputError(ONLY_FOR_MATRICES)
    source = Labelled(labels, scores, groups, group_sizes, exclude)
    rows = slice(0, len(source))
    block = source.block(rows, source.scores(rows))
    qrels, run = judgments_in(block), run_in(block, order)
    padding_of(block, qrels, run).check()
    return Qrels._of(qrels), Run._of(run)


def check_order(order: str | None) -> None:
    check_choice("order", order, (None, "score", "distance"))


def judgments_in(block: MatrixBlock) -> Judgments:
    raw, excluded = block.labels, block.excluded
    cells, grid = _cells_and_grid(block)
    qrels = check_judgments(raw)
    qrels.grid, qrels.counted = grid, block.has_labels
    return without_cells(qrels, cells, excluded)


def without_cells(qrels: Judgments, cells: Ints, excluded: Ints | None) -> Judgments:
    """Without the judgments whose `cells` are among the excluded ones, which ascend."""
    if excluded is None or not len(excluded):
        return qrels
    dropped = (excluded.take(excluded.searchsorted(cells), mode="clip") == cells).nonzero()[0]
    if not len(dropped):
        return qrels
    if qrels.noticed.classes:  # excluding some of a class is usual, and may leave a query none
        kept = qrels.drop(dropped)
        return replace(kept, counted=lengths_of(kept.positive().offsets) > 0)
    lost = count_in(dropped[qrels.labels[dropped] > 0], qrels.offsets)
    return replace(qrels.drop(dropped), excluded=lost)


def padding_of(block: MatrixBlock, qrels: Judgments, run: Retrieved) -> Padding:
    """A sparse matrix needs no padding, so its negative labels are judgments."""
    return padding_in(qrels, run) if block.has_labels is None else Padding()


def _cells_and_grid(block: MatrixBlock) -> tuple[Ints, Grid]:
    ids: Any = block.labels.ids
    return ids.cells, Grid(ids.grid, block.excluded)


def run_in(block: MatrixBlock, order: str | None) -> Retrieved:
    """The block's run, with -inf in the cells that are not retrieved."""
    raw, scores, excluded = block.labels, block.scores, block.excluded
    grid = _cells_and_grid(block)[1]
    run = Retrieved(
        "scores", raw.queries, grid.offsets, GridIds(grid.offsets, None), grid, raw.index
    )
    if scores.dtype not in (np.float32, np.float64):  # those keep their size, which halves the work
        scores = float_array(scores, "score", run.where_document)
    keys = np.empty(len(scores), scores.dtype)
    ordinary = True  # so far, no score is NaN or -inf
    for span in spans(grid.offsets, 4):  # while it is in cache
        part = keys[span.entries]
        if order == "distance":
            np.negative(scores[span.entries], out=part)
        else:
            part[:] = scores[span.entries]
        ordinary = ordinary and part.min(initial=0) > -np.inf
    if excluded is not None:
        keys[excluded] = -np.inf
        run.retrieved_cells = grid.sizes()
    if not ordinary:
        run.check_finite(keys, "score", infinite_too=True)
        absent = [
            count_in((keys[span.entries] == -np.inf).nonzero()[0], span.offsets)
            for span in spans(grid.offsets)
        ]
        run.retrieved_cells = lengths_of(grid.offsets) - np.concatenate(absent)
    run.keys = keys
    run.notes = RunNotes(
        order,
        keys_are=order or "score",
        doubts=OrderDoubts(direction=Direction() if order else _direction(run, block.only_query)),
        by_scores=order is None,
        ties="expected",
        predictions=_are_predictions(run, -1 if order == "distance" else 1),
    )
    return run


def _direction(run: Retrieved, only_query: bool) -> Direction:
    """Rows that all rise are a search's distances. One sorted column, or a masked row, is not."""
    keys: Any = run.keys
    if only_query or run.retrieved_cells is not None:
        return FALLS
    return direction_of(run, keys, None)


def _are_predictions(run: Retrieved, sign: int) -> bool:
    keys: Any = run.keys
    parts = chain([keys[:64]], (keys[span.entries] for span in spans(run.offsets)))
    return all(((part == 0) | (part == sign) | (part == -np.inf)).all() for part in parts)


def from_ranked(
    labels: Values, *, n_relevant: int | Values | Literal["listed"]
) -> tuple[Qrels, Run]:
    """Judgments and a run from each query's `labels` in rank order, as a list or by query id.

    `n_relevant` is how many documents are relevant in all: one count for every query, one for
    each, or "listed" if the lists hold them all. It has no default, since recall would silently be
    1. Relevant documents beyond a list have label 1. An empty list retrieved nothing, and counts.

    >>> import irmetrics as ir
    >>> qrels, run = ir.from_ranked([[0, 1, 1], [1, 0]], n_relevant=[4, 1])
    >>> ir.batch.recall(qrels, run).tolist()
    [0.5, 1.0]
    """
    queries = query_keys(labels, "labels") if isinstance(labels, Mapping) else None
    lists = _label_lists(labels.values()) if isinstance(labels, Mapping) else _one_or_many(labels)
    offsets = offsets_for(lists)
    index = index_of(labels)
    index = index if index and len(index.labels) == len(lists) else None  # else it is one query's
    shape = "labels", queries, offsets, GridIds(offsets, None), None, index
    run = Retrieved(*shape)
    values = pack_floats(lists, offsets[-1], "label", run.where)
    run.check_finite(values, "label")
    listed = count_in((values > 0).nonzero()[0], offsets)
    if isinstance(n_relevant, str):
        check_choice("n_relevant", n_relevant, ("listed",))
        n_relevant = listed
    beyond = count_for_each(n_relevant, "n_relevant", run) - listed
    if beyond.min(initial=0) < 0 or beyond.max(initial=0) > 2**31:
        at = int(beyond.argmin() if beyond.min() < 0 else beyond.argmax())
        raise InputError(
            f"n_relevant is {beyond[at] + listed[at]:g} for query {run.query_ids[at]!r}, whose "
            f"list holds {listed[at]} relevant documents. Give the count of all relevant ones."
        )
    unlisted = beyond.astype(np.int64) if beyond.any() else None
    judged = Judgments(
        *shape, labels=values, counted=np.ones(len(run), bool), unlisted=unlisted, has_ids=False
    )
    return Qrels._of(judged), Run._of(run)


def _one_or_many(labels: Any) -> list[Any]:
    """A flat list is one query's labels, unless it could be ranks or ids."""
    if hasattr(labels, "__array__"):
        labels = as_array(labels, "labels")
        labels = labels.tolist() if labels.dtype not in (np.float32, np.float16) else labels
    rows = list(labels) if hasattr(labels, "__iter__") else []
    is_flat = len(rows) > 0 and all(isinstance(row, Real | np.bool_) for row in rows)
    if is_flat and not isinstance(labels, AbstractSet) and (0 in rows or set(rows) == {1}):
        return [rows]
    return _label_lists(rows if hasattr(labels, "__iter__") else [labels])


def _label_lists(rows: Iterable[Any]) -> list[Any]:
    lists = list(rows)
    for query, row in enumerate(lists):
        if isinstance(row, str | AbstractSet) or has_keys(row) or not hasattr(row, "__len__"):
            raise InputError(
                f"labels, query {query}: give each query a list of labels in rank order, as in "
                "[[0, 1, 1], [1, 0]]. A flat list with no 0 may as well hold ranks or ids: if it "
                "is one query's labels, wrap it in a list."
            )
    return lists
