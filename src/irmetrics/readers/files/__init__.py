"""Reading files: choosing the format, and naming the file in errors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from irmetrics.readers.columns import spare_columns
from irmetrics.readers.files.fields import Ways, parsed_batches, settled
from irmetrics.readers.files.json import json_kind, read_json, read_json_lines
from irmetrics.readers.files.layout import find_layout
from irmetrics.readers.files.parts import each_query_once, grouped
from irmetrics.readers.files.text import Lines, is_on_disk, line_blocks, name_of, open_chunks
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.saving import suffixes


def read_file(source: Any, reading: Reading) -> RawRows:
    """A path or an open file, in any format."""
    (rows,) = _parts(source, reading, whole=True)
    return rows


def read_file_parts(path: Any, reading: Reading) -> Iterator[RawRows]:
    """A file some whole queries at a time. A pipe comes whole, since it could not be read again."""
    return each_query_once(_parts(path, reading, whole=not is_on_disk(path)))


def _parts(source: Any, reading: Reading, *, whole: bool) -> Iterator[RawRows]:
    if suffixes(name_of(source, reading)) == (".parquet", ""):
        from irmetrics.readers.files.parquet import read_parquet

        yield read_parquet(source, reading).noting(form="Parquet")
        return
    for rows in _text_parts(source, reading, whole):
        yield rows.noting(text_file=True)


def _text_parts(source: Any, reading: Reading, whole: bool) -> Iterator[RawRows]:
    with open_chunks(source, reading) as (name, chunks):
        head = next(chunks, b"")
        kind = json_kind(name, head, reading)
        chunks = chain([head], chunks)
        lines = Lines(source, reading, line_blocks(name, chunks))
        if kind == "document":
            yield read_json(name, chunks, reading._replace(text_numbers=True)).noting(form="JSON")
        elif kind == "lines":
            parts = read_json_lines(name, lines, reading._replace(text_numbers=True), whole)
            yield from (rows.noting(form="JSON Lines") for rows in parts)
        else:
            yield from _table_parts(name, lines, reading, whole)


def _table_parts(name: str, lines: Lines, reading: Reading, whole: bool) -> Iterator[RawRows]:
    layout, blocks = find_layout(name, iter(lines), reading)

    def spare_cells(numbers: list[int]) -> list[dict[Any, Any]]:
        if not spare_columns(layout.noticed.header, layout.roles):
            return []
        return list(map(layout.spare_cells, lines.again(numbers)))

    ways: Ways = {}
    parts = grouped(name, parsed_batches(layout, blocks, ways), spare_cells, whole)
    return (rows.noting(form=layout.form) for rows in settled(layout, parts, ways, reading))
