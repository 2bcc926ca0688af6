"""Parquet files, through pyarrow."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from os import PathLike
from typing import Any

import numpy as np

from irmetrics.errors import InputError
from irmetrics.extras import require
from irmetrics.ids.rows import Index
from irmetrics.readers.columns import named_roles
from irmetrics.readers.files.text import empty_error, name_of, open_bytes
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import SourceTable
from irmetrics.readers.tabular import read_table
from irmetrics.readers.values import index_with


def read_parquet(source: Any, reading: Reading) -> RawRows:
    """A column is read only when it is needed."""
    name = name_of(source, reading)
    opened = partial(_opened, source, reading)
    with opened() as stored:
        count, schema = stored.metadata.num_rows, stored.schema_arrow
    if not count:
        raise empty_error(name)

    @lru_cache(maxsize=1)  # a column of ids is first tried as text
    def stored_column(column: str) -> Any:
        with opened() as stored:
            return stored.read([column]).column(0)

    table, index = _table(schema, count, stored_column, name)
    return read_table(table, reading, name, lambda row: f"{name}, row {row}", index)


@contextmanager
def _opened(source: Any, reading: Reading) -> Iterator[Any]:
    name, parquet = name_of(source, reading), require("pyarrow.parquet", "A Parquet file")
    faults = (require("pyarrow", "A Parquet file").ArrowException, OSError, UnicodeError)
    is_path = isinstance(source, str | PathLike)
    with open_bytes(name, reading) if is_path else nullcontext(source) as file:
        try:
            yield parquet.ParquetFile(file)
        except faults as error:
            raise InputError(
                f"{name} is damaged, or is not Parquet: {error}. Write it again."
            ) from None


def _table(
    schema: Any, count: int, stored_column: Callable[[str], Any], name: str
) -> tuple[SourceTable, Callable[[], Index | None]]:
    """The columns, and the index that pandas saved with them."""
    names = list(schema.names)
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    level = levels[0] if len(levels) == 1 else None
    counted = None
    if isinstance(level, dict):  # a range, which is not stored as a column
        counted = np.arange(level["start"], level["stop"], level["step"], dtype=np.int64)
        level = level["name"] if len(counted) == count else None
        if level is not None and level not in names and named_roles([level], Reading("run")):
            names.append(level)

    def column(at: int) -> Any:
        if at == len(schema):
            return counted
        return stored_column(names[at])

    table = SourceTable.of_frame(names, column, name)

    def index() -> Index | None:
        if counted is not None:
            is_whole = len(counted) == count
            return index_with(counted.tolist(), level is not None) if is_whole else None
        if level is None:
            return None
        return index_with(table.column(names.index(level)).tolist(), level != "__index_level_0__")

    return table, index
