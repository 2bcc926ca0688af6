"""Finding the documents to drop or keep, and renaming them, in judgments and runs alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from irmetrics.data.judgments import Judgments
from irmetrics.data.prepared import Prepared
from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.matching import distinct
from irmetrics.ids.queries import Finder
from irmetrics.ids.rows import Rows, pair_queries
from irmetrics.ids.rule import Id, as_python, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Reading
from irmetrics.readers.sources import read
from irmetrics.segments import Array, Bools, Ints, count_up, gathered


def positions_among(rows: Rows, ids: Any, method: str) -> Ints:
    """The positions of the entries that a user's `ids` name for their query."""
    given: Rows
    if isinstance(ids, Prepared):
        held = ids._rows
        if isinstance(held, Judgments):
            given = held.positive() if held.sparse else held
        else:
            given = held.compact()
    else:
        given = read(ids, Reading("ids to drop")).without_padding()
    if not len(given):
        return count_up(0)
    # Keys from 0 name positions, as they do in `run[q]` and in what `to_dict` gives.
    by_position = rows.names is None and given.queries is not None
    index = given.finder.find(rows.query_ids) if by_position else pair_queries(rows, given)
    if index is None:
        return _found(rows, given.ids, given.offsets)
    if len(index) and index.max() < 0:
        raise InputError(
            f"{method}: the queries of the {rows.name} ({listed(rows.query_ids, 3)}) and those "
            f"given ({listed(given.query_ids, 3)}) have none in common. Spell them alike."
        )
    positions, offsets = gathered(given.offsets, index)
    return _found(rows, ArrayIds(given.ids.array()[positions]), offsets)


def positions_of_self(rows: Rows) -> Ints:
    """The positions of the documents whose id is their query's."""
    own = ArrayIds(id_array(list(rows.query_ids), str)[0])
    return _found(rows, own, count_up(len(rows) + 1))


def _found(rows: Rows, wanted: Any, offsets: Ints) -> Ints:
    return rows.ids.find(rows.offsets, wanted, offsets, np.ones(offsets[-1]))[0]


def mapped_ids(rows: Rows, mapping: Any) -> tuple[Array, Bools | None]:
    """Each entry's id under a mapping or function, and which of those are padding."""
    chunks = rows.ids.array()
    first, code = distinct(chunks)

    def where(at: int) -> str:
        return rows.where_document(first[at])

    found = _looked_up(as_python(chunks[first]), mapping, where)
    docs, padding = id_array(found, lambda at: f"map_docs, {where(at)}")
    return docs[code], None if padding is None else padding[code]


def _looked_up(chunks: list[Id], mapping: Any, where: Callable[[int], str]) -> list[Any]:
    found: list[Any] = []
    if hasattr(mapping, "items"):
        known = dict(mapping.items())  # a defaultdict would invent documents, and be changed
        keys = as_python(id_array(list(known), lambda _: "map_docs")[0])
        places = Finder(keys).places(chunks)
        if places.min(initial=0) >= 0:
            return list(map(list(known.values()).__getitem__, places.tolist()))
        lacking = int(places.argmin())
    elif callable(mapping):
        try:
            found.extend(map(mapping, chunks))
            return found
        except KeyError:
            lacking = len(found)
    else:
        raise InputError(
            f"map_docs takes a mapping or a function, not {shown(mapping)}. "
            "For a list by chunk number, pass dict(enumerate(documents))."
        )
    raise InputError(f"{where(lacking)}: map_docs has no document for this chunk. Add it.")
