"""Frames and records as named columns, and from those columns to rows grouped by query."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import (
    PADDING,
    Packed,
    Where,
    as_python,
    as_words,
    id_array,
    initials,
    is_missing,
    pack,
    unpack,
)
from irmetrics.ids.matching import distinct
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.columns import Peek, chosen_columns, named_roles, plain_name, spare_columns
from irmetrics.readers.raw import RawRows, Reading, Spare
from irmetrics.readers.text_columns import packed_text
from irmetrics.readers.values import as_array, has_keys, is_blank, label_array, score_array
from irmetrics.segments import (
    Array,
    Bools,
    Floats,
    Ints,
    lengths_of,
    offsets_of,
    owners_at,
    run_offsets,
    spread,
)


class SourceTable(NamedTuple):
    """Named columns, each fetched only if it is needed."""

    names: Sequence[object]
    column: Peek
    with_gaps: Peek | None = None  # of records: `column`, with None where one lacks the field
    packed: Callable[[int], Packed | None] | None = None  # of a frame: a column that is all text

    @classmethod
    def of_frame(cls, names: Sequence[object], own: Peek, name: str) -> SourceTable:
        """`own` gives a column as its library holds it."""
        return cls(
            names, lambda at: as_array(own(at), name), packed=lambda at: packed_text(own(at))
        )

    def cached(self) -> SourceTable:
        """A table that fetches each column once."""
        return self._replace(column=cache(self.column), packed=self.packed and cache(self.packed))

    def is_text(self, at: int) -> bool:
        """Whether a column is known to hold nothing but text."""
        return self.packed is not None and self.packed(at) is not None

    def ids(self, at: int) -> Any:
        """A column, for `id_array`."""
        return (self.packed and self.packed(at)) or self.column(at)

    def cells(self, at: int) -> Any:
        """A column in which a record may lack the field."""
        try:
            return self.column(at)
        except InputError:
            if self.with_gaps is None or callable(self.names[at]):  # the user's own function failed
                raise
            return self.with_gaps(at)

    def spare(self, roles: dict[str, int]) -> Spare:
        """The cells of the columns with no role, for some rows."""

        def cells_in(rows: Ints) -> dict[Any, list[Any]]:
            columns = {self.names[at]: self.cells(at) for at in spare_columns(self.names, roles)}
            return {name: [cells[row] for row in rows.tolist()] for name, cells in columns.items()}

        return cells_in

    def without_null_scores(self, reading: Reading) -> SourceTable:
        """With no name on a column of scores that is None throughout, so that it has no role."""
        if "score" in chosen_columns(reading):
            return self
        names = list(self.names)
        for at, name in enumerate(names):
            if plain_name(name) == "score" and len(cells := self.cells(at)):
                names[at] = "" if all(map(is_missing, cells)) else name
        return self._replace(names=names)


def frame_table(source: Any, reading: Reading, name: str) -> SourceTable | None:
    """The table of a pandas, polars, Arrow or DuckDB frame or a structured array; else None."""
    kind = type(source)  # a pandas object also answers to the names of its columns
    if hasattr(kind, "iloc"):
        return _pandas_table(source, reading, name)
    if hasattr(kind, "with_format") and hasattr(kind, "__len__"):  # a Hugging Face Dataset
        return frame_table(source.with_format("arrow")[:], reading, name)
    if isinstance(source, np.ndarray):
        names = source.dtype.names
    elif not hasattr(kind, "columns"):
        return None
    elif hasattr(kind, "collect") or hasattr(kind, "compute"):
        raise _lazy(name)
    else:
        names = source.column_names if hasattr(kind, "column_names") else list(source.columns)
        if hasattr(kind, "fetchnumpy"):  # all at once, since a query need not repeat its order
            columns = list(source.fetchnumpy().values())
            return SourceTable(names, lambda at: _with_nulls(columns[at]))
        if hasattr(kind, "column_names") and hasattr(kind, "column"):  # Arrow's names may repeat
            return SourceTable.of_frame(names, source.column, name)
    return (
        None if names is None else SourceTable.of_frame(names, lambda at: source[names[at]], name)
    )


def _with_nulls(column: Any) -> Array:
    """DuckDB masks its nulls."""
    if not np.ma.is_masked(column):
        return np.asarray(column)
    if column.dtype.kind == "f" and not column.mask.all():
        return np.asarray(column.filled(np.nan))
    return np.array(column.tolist(), object)


def _lazy(name: str) -> InputError:
    return InputError(f"{name}: this frame is lazy. Call its collect() or compute() first.")


def _pandas_table(source: Any, reading: Reading, name: str) -> SourceTable | None:
    """Index levels with the names of roles are columns too. In judgments, any may be the label."""
    if hasattr(type(source), "compute"):
        raise _lazy(name)
    index = source.index
    levels = [
        at
        for at, level in enumerate(index.names)
        if named_roles([level], reading) or (level is not None and reading.side == "judgments")
    ]
    if source.ndim == 1:
        roles = named_roles(index.names, reading)
        is_pairs = {"query", "doc"} <= roles
        if not is_pairs and (
            "query" not in roles or index.is_unique or not named_roles([source.name], reading)
        ):
            return None
        source = source.to_frame(reading.value_name if source.name is None else source.name)
    names = list(source.columns)
    levels = [at for at in levels if index.names[at] not in names]

    def column(at: int) -> Any:
        if at < len(names):
            return source.iloc[:, at]
        return index.get_level_values(levels[at - len(names)])

    return SourceTable.of_frame(names + [index.names[at] for at in levels], column, name)


_OF_A_HIT = (("id", "_id", "id_"), ("score", "_score"))  # which may be properties
_ABSENT = (LookupError, AttributeError, TypeError)


def field_names(record: Any) -> list[Any] | None:
    """The fields of a dict, named tuple, dataclass or plain object; None for other things."""
    if has_keys(record):
        return list(record.keys())
    names: list[Any] = []
    for listing in ("_fields", "__dataclass_fields__", "__slots__", "__dict__"):
        if names := [name for name in getattr(record, listing, ()) if not name.startswith("_")]:
            break
    for spellings in _OF_A_HIT:
        if not any(name in names for name in spellings):
            names += [name for name in spellings if hasattr(record, name)][:1]
    return names or None


def is_record(item: Any, reading: Reading) -> bool:
    """Whether this has a field that names a document."""
    names = field_names(item) or ()
    if "doc" in named_roles(names, reading) or "id" in map(plain_name, names):
        return True
    column = chosen_columns(reading).get("doc")
    if callable(column):
        return not isinstance(item, tuple | list) or bool(names)
    return isinstance(column, str) and _leads_somewhere(column, item)


def record_table(records: Sequence[Any], reading: Reading, where: Where) -> SourceTable:
    """The table of records with named fields, or of plain tuples, whose fields go by position."""
    first = records[0]
    names = field_names(first)
    by_key = has_keys(first) or (names is None and isinstance(first, tuple | list))
    if names is None:
        names = list(range(len(first))) if by_key else []
    elif by_key and all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        names = list(dict.fromkeys(chain.from_iterable(records)))  # the first may lack one
    getters: list[Callable[[Any], Any]] = list(map(itemgetter if by_key else attrgetter, names))
    for column in chosen_columns(reading).values():
        is_path = (
            isinstance(column, str) and column not in names and _leads_somewhere(column, first)
        )
        if is_path or callable(column):
            names.append(column)
            getters.append(partial(_follow, column.split(".")) if is_path else column)

    def cells_of(at: int) -> list[Any]:
        cells: list[Any] = []
        try:
            cells.extend(map(getters[at], records))
        except _ABSENT as error:
            record = shown(records[len(cells)])
            if callable(names[at]):
                problem = f"the function in columns raised {error!r} on {record}. Mend it."
                raise InputError(f"{where(len(cells))}: {problem}") from error
            raise InputError(
                f"{where(len(cells))}: the field {shown(names[at])} is missing from {record}. "
                "Give every record the same fields."
            ) from None
        return cells

    def with_gaps(at: int) -> list[Any]:
        return [_or_none(getters[at], record) for record in records]

    return SourceTable(names, cells_of, with_gaps)


def _or_none(getter: Callable[[Any], Any], record: Any) -> Any:
    with suppress(*_ABSENT):
        return getter(record)
    return None


def _follow(path: list[str], record: Any) -> Any:
    for step in path:
        record = record[step] if has_keys(record) else getattr(record, step)
    return record


def _leads_somewhere(path: str, record: Any) -> bool:
    with suppress(*_ABSENT):
        return not callable(_follow(path.split("."), record))
    return False


IF_ONE_ID = "If it is one id, pass the rows as a dict by query."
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
    unscored: Bools | None = None
    blank: Bools | None = None  # rows with a query and nothing else


def read_entries(
    table: SourceTable, roles: dict[str, int], reading: Reading, where: Where
) -> Entries:
    """The ids, values and ranks of a table."""
    ids, padding = id_array(table.ids(roles["doc"]), where)
    check_no_lists(ids, where)
    values = ranks = words = unscored = None
    if "label" in roles:
        values, words = label_array(table.column(roles["label"]), where)
    if "score" in roles:
        scores = table.cells(roles["score"])
        values, unscored = score_array(scores, "score", where, reading.text_numbers)
    if "rank" in roles:
        ranks, _ = score_array(table.column(roles["rank"]), "rank", where, reading.text_numbers)
    return Entries(ids, padding, values, ranks, words, unscored)


def read_table_entries(
    table: SourceTable, roles: dict[str, int], reading: Reading, where: Where
) -> Entries:
    """`read_entries` for a table of many queries, in which a row may have only its query."""
    with suppress(InputError):
        entries = _with_all_scores_or_none(table, roles, reading, where)
        if entries.ids.dtype.kind == "i" or initials(entries.ids).all():  # no id is empty
            return entries
    columns = {
        at: list(table.cells(at)) for role, at in roles.items() if role not in ("query", "subtopic")
    }
    blank = np.array([all(map(is_blank, row)) for row in zip(*columns.values(), strict=True)])
    if not blank.any():
        return _with_all_scores_or_none(table, roles, reading, where)
    for cells in columns.values():
        for row in blank.nonzero()[0].tolist():
            cells[row] = PADDING  # it reads as an id and as a number, and the row is dropped later
    filled = SourceTable(table.names, columns.__getitem__)
    return _with_all_scores_or_none(filled, roles, reading, where)._replace(blank=blank)


def _with_all_scores_or_none(
    table: SourceTable, roles: dict[str, int], reading: Reading, where: Where
) -> Entries:
    entries = read_entries(table, roles, reading, where)
    if entries.unscored is not None:
        scored = (
            ~entries.unscored if entries.padding is None else ~entries.unscored & ~entries.padding
        )
        if scored.any():
            table.column(roles["score"])  # which names a record that lacks the field
            row = int(entries.unscored.argmax())
            raise InputError(f"{where(row)}: the score None is not a number. Give each a number.")
    return entries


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
                f"as JSON Lines or Parquet. {IF_ONE_ID}"
            )


def subtopic_names(column: Array | Sequence[Any]) -> Array:
    """An id array of any column, since rounds such as 0.5, and blanks, must not stop a reading."""
    with suppress(InputError):
        return id_array(column, str)[0]
    return pack(list(map(str, column)))


def query_stretches(column: Any, where: Where) -> tuple[Array, Ints]:
    """The query of each stretch of rows that share one, and the stretch's length."""
    if isinstance(column, Packed) and column.counts is not None:
        return column.ids, column.counts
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
    code = spread(code, counts)
    return queries, offsets_of(np.bincount(code)), code.argsort(kind="stable")


def group_entries(
    name: str,
    stretches: tuple[Array, Ints],
    entries: Entries,
    where: Where,
    subtopics: Callable[[], Array] | None,
    spare: Spare | None,
) -> RawRows:
    """Bring each query's rows together, keeping their order."""
    queries, offsets, order = group_by_query(*stretches)
    rows = RawRows(
        name,
        queries,
        offsets,
        ArrayIds(entries.ids),
        padding=entries.padding,
        values=entries.values,
        ranks=entries.ranks,
        words=entries.words,
        unscored=entries.unscored,
        subtopics=subtopics,
        spare=spare,
        origin=where,
    )
    blank = entries.blank
    if order is not None:
        rows = replace(rows, ids=ArrayIds(entries.ids[order]), **rows.entries_at(order))
        blank = None if blank is None else blank[order]
    return rows if blank is None else _without_blank_rows(rows, blank.nonzero()[0])


def _without_blank_rows(rows: RawRows, blank: Ints) -> RawRows:
    """A row with no document stands for a query with none. Beside other rows, it is a gap."""
    kept = rows.drop(blank)
    query = owners_at(rows.offsets, blank)
    if len(gaps := blank[lengths_of(kept.offsets)[query] > 0]):
        place = rows.origin(gaps[0]) if rows.origin else rows.name
        raise InputError(
            f"{place}: an id is missing, though its query has other rows. Fill it in, or drop the "
            "row."
        )
    return kept
