"""Data with no ids: labels that are in rank order already."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from irmetrics.data.judgments import Judgments
from irmetrics.data.per_query import count_for_each
from irmetrics.data.qrels import Qrels
from irmetrics.data.retrieved import Retrieved
from irmetrics.data.run import Run
from irmetrics.errors import InputError, check_choice
from irmetrics.hints import Values
from irmetrics.ids.queries import query_keys
from irmetrics.ids.stores import GridIds
from irmetrics.readers.indexes import index_of
from irmetrics.readers.values import as_array, pack_floats
from irmetrics.segments import count_in, offsets_of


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
    lists = _label_lists(labels.values() if isinstance(labels, Mapping) else labels)
    offsets = offsets_of(np.array(list(map(len, lists)), np.int64))
    shape = "labels", queries, offsets, GridIds(offsets, None), None, index_of(labels)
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
    judged = Judgments(*shape, labels=values, counted=np.ones(len(run), bool), unlisted=unlisted)
    return Qrels._of(judged), Run._of(run)


def _label_lists(labels: Any) -> list[Any]:
    if hasattr(labels, "__array__"):
        labels = as_array(labels, "labels")
        labels = labels.tolist() if labels.dtype not in (np.float32, np.float16) else labels
    lists = list(labels) if hasattr(labels, "__iter__") else [labels]
    for query, row in enumerate(lists):
        if isinstance(row, str | Mapping | set | frozenset) or not hasattr(row, "__len__"):
            raise InputError(
                f"labels, query {query}: give each query a list of labels in rank order, as in "
                "[[0, 1, 1], [1, 0]]."
            )
    return lists
