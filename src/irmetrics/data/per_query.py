"""Options that give a count for each query."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from irmetrics.checks import number
from irmetrics.errors import InputError, shown
from irmetrics.readers.containers import query_keys
from irmetrics.readers.raw import Rows, index_among
from irmetrics.readers.values import as_array, float_array
from irmetrics.segments import Floats, Ints

_WANTED = "a whole number, 0 or more"


def is_one_number(given: Any) -> bool:
    return not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0


def whole_numbers(given: Any, name: str, rows: Rows | None, chosen: Ints | None = None) -> Floats:
    """A count for each (chosen) query, from one number, a sequence or a mapping by query id."""
    if rows is not None and chosen is None:
        chosen = np.arange(len(rows))
    if is_one_number(given):
        value = given.item() if hasattr(given, "item") else given
        count = number(name, value, _WANTED, lambda x: x >= 0 and x.is_integer())
        return np.full(1 if chosen is None else len(chosen), count)
    index = None
    by_id = hasattr(given, "items") and rows is not None and rows.queries is not None
    if rows is not None and (by_id or isinstance(given, Mapping)):
        by_query = dict(given.items())
        index = index_among(rows.query_ids, query_keys(by_query, name))
        given = list(by_query.values())
    array = as_array(given, name)
    if array.ndim != 1 or (index is None and rows is not None and len(array) != len(rows)):
        expected = "" if rows is None else f" of the {len(rows)} queries"
        raise InputError(f"{name} is {shown(given)}. Give one number, or one for each{expected}.")
    counts = float_array(array, "count", lambda at: f"{name}, entry {at}")
    bad = ~(np.isfinite(counts) & (counts >= 0) & (counts == np.rint(counts)))
    if bad.any():
        raise InputError(
            f"{name}, entry {bad.argmax()}: {counts[bad.argmax()]:g} is not {_WANTED}."
        )
    if rows is None or chosen is None:
        return counts
    at = chosen if index is None else index[chosen]
    if at.min(initial=0) < 0:
        lacking = shown(rows.query_ids[chosen[at.argmin()]])
        raise InputError(f"{name} has no entry for query {lacking}. Add one.")
    return counts[at]
