"""Data with no ids: labels that are in rank order already."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from irmetrics.data.per_query import whole_numbers
from irmetrics.data.qrels import Qrels
from irmetrics.data.run import Run
from irmetrics.errors import InputError, check_choice
from irmetrics.ids.stores import GridIds
from irmetrics.readers.containers import query_keys
from irmetrics.readers.raw import Rows
from irmetrics.readers.values import as_array, pack_floats
from irmetrics.segments import lengths_of, offsets_of, ranges


def from_ranked(labels: Any, *, n_relevant: Any) -> tuple[Qrels, Run]:
    """Judgments and a run from each query's labels in rank order, as a list or by query id.

    `n_relevant` is how many documents are relevant in all: one count for every query, one for
    each, or "listed" if the lists hold them all. It has no default, since recall would silently be
    1. Relevant documents beyond a list have label 1.

    >>> import irmetrics as ir
    >>> qrels, run = ir.from_ranked([[0, 1, 1], [1, 0]], n_relevant=[4, 1])
    >>> ir.batch.recall(qrels, run).tolist()
    [0.5, 1.0]
    """
    queries = query_keys(labels, "labels") if isinstance(labels, Mapping) else None
    lists = _label_lists(labels.values() if isinstance(labels, Mapping) else labels)
    counts = np.array(list(map(len, lists)), np.int64)
    offsets = offsets_of(counts)
    run = Rows("labels", queries, offsets, GridIds(offsets, None))
    values = pack_floats(lists, offsets[-1], "label", run.where)
    run.check_finite(values, "label")
    listed = lengths_of((values > 0).nonzero()[0].searchsorted(offsets))
    if isinstance(n_relevant, str):
        check_choice("n_relevant", n_relevant, ("listed",))
        n_relevant = listed
    beyond = whole_numbers(n_relevant, "n_relevant", run) - listed
    if beyond.min(initial=0) < 0 or beyond.sum() > 2**31:
        at = int(beyond.argmin() if beyond.min() < 0 else beyond.argmax())
        raise InputError(
            f"n_relevant is {beyond[at] + listed[at]:g} for query {run.query_ids[at]!r}, whose "
            f"list holds {listed[at]} relevant documents. Give the count of all relevant ones."
        )
    grid = offsets_of(counts + beyond.astype(np.int64))
    all_labels = np.ones(grid[-1])
    all_labels[ranges(grid[:-1], counts)] = values
    judged = Rows("labels", queries, grid, GridIds(grid, None), all_labels)
    return Qrels.of_rows(judged), Run.of_rows(run)


def _label_lists(labels: Any) -> list[Any]:
    if hasattr(labels, "__array__"):
        labels = as_array(labels, "labels").tolist()
    lists = list(labels) if hasattr(labels, "__iter__") else [labels]
    for query, row in enumerate(lists):
        if isinstance(row, str | Mapping | set | frozenset) or not hasattr(row, "__len__"):
            raise InputError(
                f"labels, query {query}: give each query a list of labels in rank order, as in "
                "[[0, 1, 1], [1, 0]]."
            )
    return lists
