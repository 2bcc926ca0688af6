"""Reading files: choosing the format, and naming the file in errors."""

from __future__ import annotations

from itertools import chain
from typing import Any

from irmetrics.readers.files.delimited import delimited_batches
from irmetrics.readers.files.detection import find_layout
from irmetrics.readers.files.json_files import json_kind, read_json, read_json_lines
from irmetrics.readers.files.splitting import blank_separated_batches
from irmetrics.readers.files.table import read_batches
from irmetrics.readers.files.text import line_blocks, open_chunks
from irmetrics.readers.raw import Reading, Rows


def read_file(source: Any, reading: Reading) -> Rows:
    """A path or an open file, in any format."""
    with open_chunks(source, reading) as (name, chunks):
        head = next(chunks, b"")
        kind = json_kind(name, head, reading)
        chunks = chain([head], chunks)
        if kind == "document":
            return read_json(name, chunks, reading)
        blocks = line_blocks(name, chunks)
        if kind == "lines":
            return read_json_lines(name, blocks, reading)
        layout, blocks = find_layout(name, blocks, reading)
        batches = blank_separated_batches if layout.separator is None else delimited_batches
        return read_batches(layout, batches(layout, blocks), reading)
