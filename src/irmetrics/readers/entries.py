"""From a table's columns to rows grouped by query."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.matching import distinct
from irmetrics.ids.packing import as_words, initials, pack, unpack
from irmetrics.ids.rule import Where, as_python, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.frames import Table
from irmetrics.readers.raw import RawRows
from irmetrics.readers.values import float_array, label_array
from irmetrics.segments import Array, Bools, Floats, Ints, lengths_of, offsets_of, run_offsets

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_ITEM = rf"(?:{_QUOTED}|-?[\d.]+|np\.\w+\([^()]*\))"
_ITEMS = rf"\s*{_ITEM}(?:[,\s]+{_ITEM})*\s*"
_TUPLE = rf"\({_ITEM},\)|\({_QUOTED}(?:, {_QUOTED})+\)"  # (3, 4) may well be one id
_SPELLS_A_LIST = rf"\[\]|\[{_ITEMS}\]|\{{{_ITEMS}\}}|\[\{{.*\}}\]|\{{{_ITEM}:.*\}}|{_TUPLE}"


class Entries(NamedTuple):
    """A table's columns, checked and converted."""

    ids: Array
    padding: Bools | None = None
    values: Floats | None = None
    ranks: Floats | None = None
    words: Array | None = None


def read_entries(table: Table, roles: dict[str, int], where: Where) -> Entries:
    """The ids, values and ranks of a table."""
    ids, padding = id_array(table.column(roles["doc"]), where)
    check_no_lists(ids, where)
    if "label" in roles:
        values, words = label_array(table.column(roles["label"]), where)
        return Entries(ids, padding, values, None, words)
    scores, ranks = (
        float_array(table.column(roles[role]), role, where) if role in roles else None
        for role in ("score", "rank")
    )
    return Entries(ids, padding, scores, ranks)


def check_no_lists(ids: Array, where: Where) -> None:
    """A frame with lists in its cells, saved to CSV, leaves each list as one piece of text."""
    if ids.dtype.kind == "i":
        return
    first = initials(ids)
    at = ((first | 32 == ord("{")) | (first == ord("("))).nonzero()[0]  # | 32 makes [ into {
    for position, text in zip(at.tolist(), unpack(ids[at]), strict=True):
        if re.fullmatch(_SPELLS_A_LIST, text, re.DOTALL):
            raise InputError(
                f"{where(position)}: the id {shown(text)} spells a list, as a cell does after a "
                "trip through CSV. Make it a list again with ast.literal_eval, or save the table "
                "as JSON Lines or Parquet. If it is one id, pass the rows as a dict by query."
            )


def subtopic_names(column: Array | Sequence[Any]) -> Array:
    """An id array of any column, since rounds such as 0.5, and blanks, must not stop a reading."""
    with suppress(InputError):
        return id_array(column, str)[0]
    return pack(list(map(str, column)))


def query_stretches(column: Array | Sequence[Any], where: Where) -> tuple[Array, Ints]:
    """The query of each stretch of rows that share one, and the stretch's length."""
    return stretches_of(id_array(column, where)[0])


def stretches_of(ids: Array) -> tuple[Array, Ints]:
    """The id of each stretch of equal ids, and the stretch's length."""
    offsets = run_offsets(*as_words(ids))
    return ids[offsets[:-1]], lengths_of(offsets)


def group_by_query(heads: Array, counts: Ints) -> tuple[list[Any], Ints, Ints | None]:
    """The queries as they first appear, their offsets, and the order that groups their rows."""
    first, code = distinct(heads)
    queries = as_python(heads[first])
    # numpy sorts 16-bit keys by radix, which is several times faster.
    code = code.astype(np.min_scalar_type(len(queries)))
    if (code[1:] >= code[:-1]).all():
        return queries, offsets_of(counts)[run_offsets(code)], None
    code = code.repeat(counts)
    return queries, offsets_of(np.bincount(code)), code.argsort(kind="stable")


def group_entries(
    name: str,
    stretches: tuple[Array, Ints],
    entries: Entries,
    where: Where,
    subtopics: Callable[[], Array] | None = None,
) -> RawRows:
    """Bring each query's rows together, keeping their order."""
    queries, offsets, order = group_by_query(*stretches)
    columns = entries._asdict()
    ids = columns.pop("ids")
    rows = RawRows(
        name, queries, offsets, ArrayIds(ids), **columns, subtopics=subtopics, origin=where
    )
    return (
        rows if order is None else replace(rows, ids=ArrayIds(ids[order]), **rows.entries_at(order))
    )
