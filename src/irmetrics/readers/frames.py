"""Data frames of any library as named columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError
from irmetrics.readers.raw import Reading
from irmetrics.readers.roles import named_roles
from irmetrics.readers.values import as_array
from irmetrics.segments import Array


class Table(NamedTuple):
    """Named columns, each fetched only if it has a role."""

    names: Sequence[object]
    column: Callable[[int], Array | Sequence[Any]]


def frame_table(source: Any, reading: Reading, name: str) -> Table | None:
    """The table of a pandas, polars, Arrow or DuckDB frame or a structured array; else None."""
    kind = type(source)  # a pandas object also answers to the names of its columns
    if hasattr(kind, "iloc"):
        return _pandas_table(source, reading, name)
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
            return Table(names, lambda at: _with_nulls(columns[at]))
        if hasattr(kind, "column_names") and hasattr(kind, "column"):  # Arrow's names may repeat
            return Table(names, lambda at: as_array(source.column(at), name))
    return None if names is None else Table(names, lambda at: as_array(source[names[at]], name))


def _with_nulls(column: Any) -> Array:
    """DuckDB masks its nulls."""
    if not np.ma.is_masked(column):
        return np.asarray(column)
    filled: Array = (
        column.filled(np.nan) if column.dtype.kind == "f" else np.array(column.tolist(), object)
    )
    return filled


def _lazy(name: str) -> InputError:
    return InputError(f"{name}: this frame is lazy. Call its collect() or compute() first.")


def _pandas_table(source: Any, reading: Reading, name: str) -> Table | None:
    """Index levels with the names of roles are columns too."""
    if hasattr(type(source), "compute"):
        raise _lazy(name)
    index = source.index
    levels = [at for at, level in enumerate(index.names) if named_roles([level], reading)]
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

    def column(at: int) -> Array:
        if at < len(names):
            return as_array(source.iloc[:, at], name)
        return as_array(index.get_level_values(levels[at - len(names)]), name)

    return Table(names + [index.names[at] for at in levels], column)
