"""Parquet files, through pyarrow."""

from __future__ import annotations

from contextlib import nullcontext
from os import PathLike
from typing import Any

from irmetrics.errors import InputError
from irmetrics.extras import require
from irmetrics.ids.queries import Index
from irmetrics.readers.files.text import empty_error, name_of, open_bytes
from irmetrics.readers.frames import Table
from irmetrics.readers.indexes import index_with
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.tabular import read_table
from irmetrics.readers.values import as_array


def read_parquet(source: Any, reading: Reading) -> RawRows:
    """Only the columns that have a role are read."""
    name, parquet = name_of(source, reading), require("pyarrow.parquet", "A Parquet file")
    faults = (require("pyarrow", "A Parquet file").ArrowException, OSError, UnicodeError)
    is_path = isinstance(source, str | PathLike)
    with open_bytes(name, reading) if is_path else nullcontext(source) as file:
        try:
            stored = parquet.ParquetFile(file)
            if not stored.metadata.num_rows:
                raise empty_error(name)
            names = stored.schema_arrow.names
            table = Table(names, lambda at: as_array(stored.read([names[at]]).column(0), name))
            rows = read_table(
                table, reading, name, lambda row: f"{name}, row {row}", lambda: _index(stored)
            )
            if rows.subtopics:
                rows.subtopics()  # while the file is open
        except faults as error:
            raise InputError(
                f"{name} is damaged, or is not Parquet: {error}. Write it again."
            ) from None
    return rows


def _index(stored: Any) -> Index | None:
    """The index that pandas saved with the rows."""
    levels = (stored.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    if len(levels) != 1:
        return None
    if isinstance(level := levels[0], dict):  # a range, which is not stored as a column
        labels = list(range(level["start"], level["stop"], level["step"]))
        is_whole = len(labels) == stored.metadata.num_rows
        return index_with(labels, level["name"] is not None) if is_whole else None
    return index_with(stored.read([level]).column(0).to_pylist(), level != "__index_level_0__")
