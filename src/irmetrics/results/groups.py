"""Groups and weights of queries."""

from __future__ import annotations

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import Id, is_missing
from irmetrics.ids.rows import for_each_query
from irmetrics.readers.values import float_array
from irmetrics.results.scores import GEOMETRIC_FLOOR, Scores
from irmetrics.segments import Floats, Ints, scaled_down


def _for_each(given: Any, queries: Sequence[Id], name: str, what: str) -> list[Any]:
    """A Python value for each query."""
    values, places = for_each_query(given, queries, name, what)
    is_dates = isinstance(values, np.ndarray) and values.dtype.kind in "mM"  # tolist gives integers
    values = values.tolist() if hasattr(values, "tolist") and not is_dates else list(values)
    return [values[place] for place in places.tolist()]


def places_by_group(groups: Any, queries: Sequence[Id]) -> dict[Any, Ints]:
    """The places of each group's queries. Groups come in the order that they first appear."""
    if callable(groups) and not hasattr(groups, "items"):
        each: list[Any] = []
        try:
            each.extend(map(groups, queries))
        except KeyError:
            each.append(None)
    else:
        each = _for_each(groups, queries, "groups", "group")
    try:
        distinct = list(dict.fromkeys(each))
    except TypeError:
        raise InputError("groups: give each query one group, such as a word, not a list.") from None
    for group in distinct:
        if is_missing(group) or group != group:
            query = queries[next(at for at, other in enumerate(each) if other is group)]
            raise InputError(f"groups has no group for query {shown(query)}. Add one.")
    code_of = dict(zip(distinct, range(len(distinct)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, each), np.int64, len(each))
    places = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    plain = (
        group.item() if isinstance(group, np.str_ | np.number | np.bool_) else group
        for group in distinct
    )
    return dict(zip(plain, places, strict=True))


def weighted_summaries(scores: Scores, given: Any) -> dict[str, float]:
    def where(at: int) -> str:
        return f"weights, query {shown(scores.query_ids[at])}"

    weights = float_array(_for_each(given, scores.query_ids, "weights", "weight"), "weight", where)
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        at = int(bad.argmax())
        raise InputError(
            f"{where(at)}: the weight is {weights[at]:g}. Give a finite one, 0 or more."
        )
    if not weights.any():
        raise InputError("All weights are 0. Give some query a weight above 0.")
    weights = scaled_down(weights)
    return {
        key: _weighted(scores.about[key].summary, values, weights)
        for key, values in scores.values.items()
    }


@np.errstate(invalid="ignore")
def _weighted(summary: str, values: Floats, weights: Floats) -> float:
    counts = ~np.isnan(values) & (weights > 0)
    values, weights = values[counts], weights[counts]
    if not len(values):
        return nan
    if summary == "median":
        order = values.argsort()
        running = weights[order].cumsum()
        low, high = (running.searchsorted(running[-1] / 2, side) for side in ("left", "right"))
        return float(values[order[low]] / 2 + values[order[high]] / 2)
    if summary == "geometric mean":
        return float(
            np.exp(_weighted("mean", np.log(np.maximum(values, GEOMETRIC_FLOOR)), weights))
        )
    return float((values * (weights / weights.sum())).sum())
