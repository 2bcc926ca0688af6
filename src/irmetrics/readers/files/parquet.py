"""Parquet files, through pyarrow."""

from __future__ import annotations

from contextlib import nullcontext
from os import PathLike
from typing import Any

from irmetrics.errors import InputError
from irmetrics.extras import require
from irmetrics.readers.files.text import empty_error, name_of, open_bytes
from irmetrics.readers.frames import Table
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
            rows = read_table(table, reading, name, lambda row: f"{name}, row {row}")
            if rows.subtopics:
                rows.subtopics()  # while the file is open
        except faults as error:
            raise InputError(
                f"{name} is damaged, or is not Parquet: {error}. Write it again."
            ) from None
    return rows
