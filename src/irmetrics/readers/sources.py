"""Choosing the reader for a source."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from os import PathLike
from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.readers.arrays import is_sparse, read_matrix, read_sparse
from irmetrics.readers.nested import read_mapping, read_one_id_each, read_sequence
from irmetrics.readers.raw import Reading, Rows
from irmetrics.readers.roles import chosen_columns
from irmetrics.readers.tabular import Table, frame_table, read_table
from irmetrics.readers.values import as_array
from irmetrics.segments import Array


def is_file(source: Any) -> bool:
    return (
        isinstance(source, str | PathLike)
        or hasattr(type(source), "read")
        or (
            hasattr(source, "file") and hasattr(source, "closed")  # tempfile's wrapper
        )
    )


def read(source: Any, reading: Reading) -> Rows:
    """Many queries, from any form. The rows may share memory with the source."""
    name = reading.side
    if is_sparse(source):  # first, since one kind is also a dict
        return read_sparse(source, reading, name)
    if isinstance(source, Mapping):
        return read_mapping(source, reading, name)
    if is_file(source):
        from irmetrics.readers.files import read_file  # start-up should not pay for csv and gzip

        return read_file(source, reading)
    table = frame_table(source, name)
    if table is None and hasattr(source, "__array__"):
        array = as_array(source, name)
        if array.ndim == 1:
            return _read_column(source, array, reading)
        if array.ndim != 2 or not chosen_columns(reading):
            return read_matrix(array, name)
        table = Table(range(array.shape[1]), array.T.__getitem__)
    if table is not None:
        return read_table(table, reading, name, lambda position: f"{name}, row {position}")
    if isinstance(source, Iterable) and not isinstance(source, bytes | AbstractSet):
        return read_sequence(source if isinstance(source, list) else list(source), reading, name)
    raise InputError(
        f"{name}: {shown(source)} ({type(source).__name__}) does not give queries in order or by "
        "id. Pass a list, a dict, an array, a frame or a path; for one query, use ir.recall and "
        "its like."
    )


def _read_column(source: Any, array: Array, reading: Reading) -> Rows:
    if array.dtype == object:
        rows = read_sequence(array.tolist(), reading, reading.side)
    else:
        rows = read_one_id_each(array, reading, reading.side)
    if hasattr(source, "iloc") and (index := source.index.tolist()) != list(range(len(array))):
        rows.series_index = index
    return rows
