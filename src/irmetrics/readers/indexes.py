"""What the index of a pandas object says about the queries in its rows."""

from __future__ import annotations

from contextlib import suppress
from itertools import combinations
from typing import Any

from irmetrics.errors import InputError
from irmetrics.ids.queries import Index, check_aligned, query_keys, repeated


def index_of(source: Any) -> Index | None:
    """The index of a Series or frame with a row a query; None for other things."""
    if not hasattr(type(source), "iloc"):
        return None
    return index_with(source.index.tolist(), source.index.name is not None)


def index_with(labels: list[Any], named: bool) -> Index:
    if not named and labels == list(range(len(labels))):
        return Index(range(len(labels)))
    with suppress(InputError):  # dates and the like are no ids
        ids = query_keys(labels, "the index")
        if ids and repeated(ids) is None:
            return Index(labels, ids, named or isinstance(labels[0], str))
    return Index(labels)


def common_index(**sources: Any) -> Index | None:
    """The index that names the rows, once all frames and Series are seen to pair by position."""
    indexes = {name: index for name, x in sources.items() if (index := index_of(x)) is not None}
    for (one, first), (other, second) in combinations(sources.items(), 2):
        both = f"{one} and {other}"
        if one in indexes and other in indexes:
            check_aligned(indexes[one].labels, indexes[other].labels, both)
        if set(columns := _columns(first)) & set(others := _columns(second)):
            check_aligned(columns, others, both, "columns")
        if _holds_series(first) and _holds_series(second):
            for mine, theirs in zip(first, second, strict=False):
                common_index(**{one: mine, other: theirs})
    named = [index for index in indexes.values() if index.ids is not None]
    return next(iter(named or indexes.values()), None)


def _columns(source: Any) -> list[Any]:
    if hasattr(type(source), "column_names"):
        return list(source.column_names)
    return list(source.columns) if hasattr(type(source), "columns") else []


def _holds_series(source: Any) -> bool:
    return isinstance(source, list | tuple) and any(hasattr(type(x), "iloc") for x in source[:1])
