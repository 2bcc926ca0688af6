"""JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.rule import id_array
from irmetrics.readers.files.layout import is_filler
from irmetrics.readers.files.table import Collector
from irmetrics.readers.files.text import Block, empty_error, line_error
from irmetrics.readers.nested import read_mapping, read_sequence
from irmetrics.readers.raw import Reading, Rows
from irmetrics.readers.roles import assign_roles, named_roles
from irmetrics.readers.tabular import read_entries, record_table

LARGEST_DOCUMENT = 1 << 30  # bytes

_OPENING = re.compile(rb'(?:\s*#(?:[ \t].*)?\n)*\s*(?=\{\s*["}]|\[\s*[\[{\]])')
_TOO_DEEP = (
    "the JSON is nested too deeply. Use {query: {doc: value}}, {query: [doc, ...]} or flat records."
)


class _Repeats(list[tuple[str, Any]]):
    """The pairs of an object that has a key twice, which a dict would hide."""

    def twice(self) -> str:
        seen: set[str] = set()
        return next(key for key, _ in self if key in seen or seen.add(key))  # type: ignore[func-returns-value]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _Repeats:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else _Repeats(pairs)


_decode = json.JSONDecoder(object_pairs_hook=_object).decode


def json_kind(name: str, head: bytes, reading: Reading) -> str | None:
    """Whether a file that begins so is a JSON "document", JSON "lines", or neither."""
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    opening = _OPENING.match(head)
    if opening is None:
        return {"json": "document", "jsonl": "lines", "ndjson": "lines"}.get(suffix)
    text = head[opening.end() :].decode()
    try:
        with suppress(ValueError):
            _decode(text)  # only to meet too deep a nesting before the rest is read
        with suppress(ValueError):
            first = _decode(text.partition("\n")[0])
            if isinstance(first, dict) and _is_record(first, reading):
                return "lines"
    except RecursionError:
        raise InputError(f"{name}: {_TOO_DEEP}") from None
    return "lines" if suffix in ("jsonl", "ndjson") and text.startswith("{") else "document"


def _is_record(first: dict[str, Any], reading: Reading) -> bool:
    flat = [key for key, value in first.items() if not isinstance(value, dict | list)]
    return bool({"query", "doc"} & named_roles(flat, reading))


def _parse(name: str, text: str, line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        start = max(error.pos - min(error.colno - 1, 60), 0)
        near = text[start : error.pos + 40].partition("\n")[0]
        problem = f"this is not valid JSON: {error.msg} at column {error.colno}. Mend it there."
        raise line_error(name, line + error.lineno - 1, near, problem) from None
    except (RecursionError, ValueError) as error:
        problem = _TOO_DEEP if isinstance(error, RecursionError) else "a number is too long."
        raise line_error(name, line, text[:60], problem) from None


def read_json(name: str, chunks: Iterator[bytes], reading: Reading) -> Rows:
    """One document: an object by query, or a list."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > LARGEST_DOCUMENT:
            raise InputError(
                f"{name} is over the limit of 1 GiB for a JSON document. Write it as JSON Lines."
            )
    text = data.decode()
    del data
    document = _parse(name, text, 1) if text and not text.isspace() else {}
    del text
    if isinstance(document, _Repeats):
        raise InputError(f"{name}: query {shown(document.twice())} is there twice. Merge the two.")
    if not isinstance(document, dict | list):
        raise InputError(f"{name} holds only {shown(document)}. Give an object or a list.")
    if not document:
        raise empty_error(name)
    if isinstance(document, list):
        for at, item in enumerate(document):
            if type(item) is _Repeats:
                raise InputError(f"{name}, record {at}: {shown(item.twice())} is there twice.")
        return read_sequence(document, reading, name)
    for query, row in document.items():
        if type(row) is list and _Repeats in map(type, row):
            raise InputError(f"{name}, query {shown(query)}: a record has a key twice. Keep one.")
    rows = read_mapping(document, reading, name)
    if _Repeats in map(type, document.values()):
        rows.ranks = None  # read as pairs, but the order of an object's keys is no rank
    return rows


def read_json_lines(name: str, blocks: Iterator[Block], reading: Reading) -> Rows:
    """A record on each line."""
    collector = Collector(name)
    fields: dict[str, object] | None = None
    for block in blocks:
        lines, records = _records(name, block)
        if not records:
            continue

        def where(row: int, lines: Sequence[int] = lines) -> str:
            return f"{name}, line {lines[row]}"

        table = record_table(records, where)
        roles = assign_roles(table.names, reading, where(0))
        named = {role: table.names[at] for role, at in roles.items()}
        if named != (fields := fields or named):
            raise InputError(
                f"{where(0)}: from here the records use the fields {list(named.values())}, and "
                f"before, {list(fields.values())}. Give every record the same fields."
            )
        entries = read_entries(table, roles, reading, where)
        if entries.padding is None:
            entries = entries._replace(padding=np.zeros(len(records), bool))
        collector.add(
            lines if isinstance(lines, range) else np.array(lines),
            id_array(table.column(roles["query"]), where)[0],
            entries,
        )
    rows = collector.rows()
    if rows.padding is not None and not rows.padding.any():
        rows.padding = None
    return rows


def _records(name: str, block: Block) -> tuple[Sequence[int], list[Any]]:
    """A block's records, and the line of each."""
    lines = block.lines()
    # With no bracket, no record can run over two lines, and so the block parses as one list.
    if b"[" not in block.data and block.data.count(b"\n{") == len(lines) - 1:
        with suppress(ValueError, RecursionError):
            records = _decode("[" + ",\n".join(lines) + "]")
            if len(records) == len(lines) and set(map(type, records)) == {dict}:
                return range(block.line, block.line + len(lines)), records
    numbers, records = [], []
    for number, text in enumerate(lines, block.line):
        if text.startswith("{") or not is_filler(text):
            record = _parse(name, text, number)
            if type(record) is not dict:
                problem = "this is not one record with each key once. Write one on each line."
                raise line_error(name, number, text, problem)
            numbers.append(number)
            records.append(record)
    return numbers, records
