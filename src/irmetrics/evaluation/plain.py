"""A short way to the formulas for one query of plain Python ids, where setting up would dominate.

It only accepts. Whatever it doubts takes the whole pipeline, which holds the rules and messages.
"""

from __future__ import annotations

from itertools import compress
from operator import countOf
from typing import Any

import numpy as np

from irmetrics.evaluation.plan import Plan
from irmetrics.ids.rule import PADDING
from irmetrics.ranking.labels import Labels
from irmetrics.ranking.rankings import QueryError, Rankings
from irmetrics.ranking.totals import Totals

_SETS = (set, frozenset)
_LISTS = (list, tuple)
_LARGEST_LABEL = 500  # no gain of these overflows
_FIRST = np.zeros(1, np.int64)


def plain_value(plan: Plan, arguments: dict[str, Any]) -> float | None:
    """The value, if `relevant` is ids or {id: label} and `retrieved` ids of the same type."""
    relevant, retrieved = arguments["relevant"], arguments.get("retrieved", 0)
    (request,) = plan.requests.values()
    is_list = type(retrieved) in _LISTS
    if not (is_list or (type(retrieved) in _SETS and plan.depth is None)) or plan.all_judged:
        return None
    if not (
        arguments["order"] is arguments["ties"] is None and type(arguments["duplicates"]) is str
    ):
        return None
    judged = set(relevant) if type(relevant) in _LISTS and _plain_ids(relevant) else relevant
    if not (type(judged) in _SETS or type(judged) is dict) or len(judged) != len(relevant):
        return None
    kind = _plain_ids(retrieved)
    if not kind or kind is not _plain_ids(judged) or arguments["duplicates"] != "error":
        return None
    distinct = set(retrieved) if is_list else retrieved
    if len(distinct) < len(retrieved):
        return None
    size = arguments.get("collection_size")
    if (size is not None or plan.needs_size) and not (
        type(size) is int and len(judged) + len(distinct) <= size < 2**53
    ):
        return None
    return _value(request, judged, retrieved, distinct, size)


def _plain_ids(ids: Any) -> type | None:
    """str or int, if there are ids, all are of that type, and none is padding."""
    try:
        return str if "".join(ids) else None
    except TypeError:
        is_plain = countOf(map(type, ids), int) == len(ids) and PADDING not in ids
        return int if is_plain else None


def _value(request: Any, judged: Any, retrieved: Any, distinct: Any, size: Any) -> float | None:
    options, labels = request.arguments, None
    k, rel = options.get("k"), options.get("rel")
    if type(judged) is dict:
        values = judged.values()
        if (
            not {int, float}.issuperset(map(type, values))
            or not sum(map(abs, values)) < _LARGEST_LABEL
        ):
            return None
        judged = labels = {doc: x for doc, x in judged.items() if x > 0 and x >= (rel or 0)}
    elif rel is not None:
        return None
    top = retrieved if k is None or k >= len(retrieved) else retrieved[: int(k)]
    if request.measure.reads == "set":
        found = len((distinct if top is retrieved else set(top)).intersection(judged))
        counts = Totals(found, len(retrieved), len(judged), size)
        return float(request.measure.formula(counts, **options))
    marks = b"\0" + bytes(map(judged.__contains__, top))
    rank = np.frombuffer(marks, bool).nonzero()[0]
    if labels is None:
        label, all_labels = _ones(len(rank)), _ones(len(judged))
    else:
        label = np.array([labels[doc] for doc in compress(top, marks[1:])], np.float64)
        all_labels = np.array(list(labels.values()), np.float64)
    sizes = np.array((0, len(judged), len(retrieved)), np.int64)
    judgments = Labels(all_labels, sizes[:2], True)
    rankings = Rankings(_FIRST.repeat(len(rank)), rank, label, None, sizes[2:], judgments)
    if size is not None:
        rankings.collection_size = np.array([size], np.float64)
    if isinstance(options.get("gain"), dict):  # its sums may overflow, which needs a message
        return None
    try:
        return float(request.measure.formula(rankings, **options).item())
    except QueryError:
        return None


def _ones(count: int, one: Any = np.ones(1)) -> Any:  # noqa: B008
    return one.repeat(count)
