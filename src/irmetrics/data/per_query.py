"""Options that give a count for each query."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.ids.queries import by_query_id, check_aligned
from irmetrics.ids.rows import Rows
from irmetrics.readers.values import is_one_number, whole_numbers
from irmetrics.segments import Floats, Ints, count_up


def is_by_id(given: Any, rows: Rows) -> bool:
    """Whether counts go by query id: a mapping, or a Series beside queries that have ids."""
    if not hasattr(given, "iloc"):
        return isinstance(given, Mapping)
    if rows.index is not None and rows.index.is_key:  # unless the Series has no index of its own
        return given.index.name is not None or list(given.index) != list(range(len(given)))
    return rows.queries is not None


def wrong_length(given: Any, name: str, queries: int) -> InputError:
    return InputError(
        f"{name} is {shown(given)}. Give one number, or one for each of the {queries} queries."
    )


def count_for_each(given: Any, name: str, rows: Rows, chosen: Ints | None = None) -> Floats:
    """A count for each (chosen) query, from one number, a sequence or a mapping by query id."""
    at = count_up(len(rows)) if chosen is None else chosen
    if is_one_number(given):
        return whole_numbers(given, name).repeat(len(at))
    if not is_by_id(given, rows):
        counts = whole_numbers(given, name)
        if len(counts) != len(rows):
            raise wrong_length(given, name, len(rows))
        if hasattr(given, "iloc"):
            labels = range(len(rows)) if rows.index is None else rows.index.labels
            check_aligned(labels, given.index.tolist(), f"The {rows.name} and {name}")
        return counts[at]
    values, places = by_query_id(given, rows.query_ids, name)
    places = places[at]
    if places.min(initial=0) < 0:
        lacking = shown(rows.query_ids[at[places.argmin()]])
        raise InputError(f"{name} has no entry for query {lacking}. Add one.")
    return whole_numbers(values, name)[places]
