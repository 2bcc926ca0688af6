"""Scores from elsewhere."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from irmetrics.errors import InputError, check_choice, shown
from irmetrics.ids.queries import Finder, query_keys
from irmetrics.readers.values import float_array
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.results.scores import About, Scores

_SHAPE = 'Give {measure: {query: value}}, as in {"faithfulness": {"q1": 0.9}}.'


def scores_from(given: Any, lower_is_better: Any) -> Scores:
    """The scores of {measure: {query: value}}; a frame with a row a query will do."""
    if not hasattr(given, "items") or not len(given):
        raise InputError(f"from_values has no measure. {_SHAPE}")
    values: dict[str, Any] = {}
    first = Finder([])
    for key, column in given.items():
        if not isinstance(key, str) or not hasattr(column, "items") or not len(column):
            raise InputError(f"from_values: {shown(key)} has {shown(column)}. {_SHAPE}")
        by_query = dict(column.items())
        if len(by_query) < len(column) or key in values:
            raise InputError(f"from_values: {key} or one of its queries is there twice. Keep one.")
        ids = query_keys(by_query, key)
        numbers = float_array(
            list(by_query.values()),
            "value",
            lambda at: f"{key}, query {shown(ids[at])}",  # noqa: B023
        )
        first = first if values else Finder(ids)
        at = Finder(ids).places(first.ids)
        if len(ids) != len(at) or at.min() < 0:
            has, places = (first.ids, at) if at.min() < 0 else (ids, first.places(ids))
            odd = has[int(places.argmin())]
            raise InputError(
                f"from_values: only one of {next(iter(values))} and {key} has query {shown(odd)}. "
                "Give every measure the same queries, with math.nan where one is undefined."
            )
        values[key] = numbers[at]
    is_one = isinstance(lower_is_better, str) or not isinstance(lower_is_better, Iterable)
    lower = [lower_is_better] if is_one else list(lower_is_better)
    for key in lower:
        check_choice("measure in lower_is_better", key, values)
    about = {
        key: About(None, "lower" if key in lower else "higher", "mean", None) for key in values
    }
    return Scores(tuple(first.ids), values, about, Diagnostics(), None, None)
