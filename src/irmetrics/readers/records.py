"""Records as named columns: dicts, named tuples, and other libraries' hit objects."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.ids.rule import Where
from irmetrics.readers.frames import Table
from irmetrics.readers.raw import Reading
from irmetrics.readers.roles import chosen_columns, named_roles, plain_name

_OF_A_HIT = (("id", "_id", "id_"), ("score", "_score"))  # which may be properties
_ABSENT = (LookupError, AttributeError, TypeError)


def field_names(record: Any) -> list[Any] | None:
    """The fields of a dict, named tuple, dataclass or plain object; None for other things."""
    if isinstance(record, Mapping):
        return list(record)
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


def record_table(records: Sequence[Any], reading: Reading, where: Where) -> Table:
    """The table of records with named fields, or of plain tuples, whose fields go by position."""
    first = records[0]
    names = field_names(first)
    by_key = isinstance(first, Mapping) or (names is None and isinstance(first, tuple | list))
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

    return Table(names, cells_of)


def _follow(path: list[str], record: Any) -> Any:
    for step in path:
        record = record[step] if isinstance(record, Mapping) else getattr(record, step)
    return record


def _leads_somewhere(path: str, record: Any) -> bool:
    with suppress(*_ABSENT):
        return not callable(_follow(path.split("."), record))
    return False
