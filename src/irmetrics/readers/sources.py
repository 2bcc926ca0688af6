"""Choosing the reader for a source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from os import PathLike
from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.readers.arrays import is_sparse, read_matrix, read_sparse
from irmetrics.readers.containers import check_not_ours
from irmetrics.readers.frames import Table, frame_table
from irmetrics.readers.indexes import index_of
from irmetrics.readers.nested import read_mapping, read_one_id_each, read_sequence
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.roles import chosen_columns
from irmetrics.readers.tabular import read_table
from irmetrics.readers.values import as_array
from irmetrics.segments import Array


def is_file(source: Any) -> bool:
    kind = type(source)
    return (
        isinstance(source, str | PathLike) or hasattr(kind, "read") or kind.__module__ == "tempfile"
    )


def read(source: Any, reading: Reading) -> RawRows:
    """Many queries, from any form. The rows may share memory with the source."""
    name = reading.side
    if type(source) is dict:
        return read_mapping(source, reading, name)
    if type(source).__module__.startswith("ranx."):
        return read_mapping(source.to_dict(), reading, name)
    if is_sparse(source):  # first, since one kind is also a dict
        return read_sparse(source, reading, name)
    if isinstance(source, Mapping):
        check_not_ours(source)
        return read_mapping(source, reading, name)
    if is_file(source):
        from irmetrics.readers.files import read_file  # start-up should not pay for csv and gzip

        return read_file(source, reading)
    table = frame_table(source, reading, name)
    if table is None and hasattr(source, "__array__"):
        array = as_array(source, name)
        if array.ndim == 1:
            return _read_column(source, array, reading)
        if array.ndim != 2 or not chosen_columns(reading):
            return read_matrix(array, name)
        table = Table(range(array.shape[1]), array.T.__getitem__)
    if table is not None:
        return read_table(
            table, reading, name, f"{name}, row {{}}".format, lambda: index_of(source)
        )
    if isinstance(source, Iterable) and not isinstance(source, bytes | AbstractSet):
        return read_sequence(source if isinstance(source, list) else list(source), reading, name)
    raise InputError(
        f"{name}: {shown(source)} ({type(source).__name__}) does not give queries in order or by "
        "id. Pass a list, a dict, an array, a frame or a path; for one query, use ir.recall and "
        "its like."
    )


def read_parts(source: Any, reading: Reading) -> Iterator[RawRows]:
    """Some whole queries at a time. Raises StartOverError if only `read` will do after all."""
    if isinstance(source, str | PathLike):
        from irmetrics.readers.files import read_file_parts

        return read_file_parts(source, reading)
    return iter([read(source, reading)])


def _read_column(source: Any, array: Array, reading: Reading) -> RawRows:
    if array.dtype == object:
        rows = read_sequence(array.tolist(), reading, reading.side)
    else:
        rows = read_one_id_each(array, reading, reading.side)
    rows.index = index_of(source) if rows.queries is None else None
    return rows
