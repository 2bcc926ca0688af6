"""What the index of a pandas object says about the queries in its rows."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from irmetrics.errors import InputError
from irmetrics.ids.queries import Index, query_keys, repeated


def index_of(source: Any) -> Index | None:
    """The index of a Series or frame with a row a query; None for other things."""
    if not hasattr(type(source), "iloc"):
        return None
    labels, named = source.index.tolist(), source.index.name is not None
    if not named and labels == list(range(len(labels))):
        return Index(range(len(labels)))
    with suppress(InputError):  # dates and the like are no ids
        ids = query_keys(labels, "the index")
        if ids and repeated(ids) is None:
            return Index(labels, ids, named or isinstance(labels[0], str))
    return Index(labels)
