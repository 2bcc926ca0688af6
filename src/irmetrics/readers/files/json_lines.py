"""JSON Lines: a record on each line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from irmetrics.errors import InputError
from irmetrics.readers.entries import query_stretches, read_entries, subtopic_names
from irmetrics.readers.files.ahead import worked_ahead
from irmetrics.readers.files.grouping import Parsed, grouped
from irmetrics.readers.files.json_files import decode, parse_json
from irmetrics.readers.files.layout import is_filler
from irmetrics.readers.files.template import Template
from irmetrics.readers.files.text import Block, empty_error, line_error
from irmetrics.readers.frames import Table
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import record_table
from irmetrics.readers.required import assign_roles
from irmetrics.readers.roles import check_not_text, find_roles, noticed_in
from irmetrics.readers.tabular import is_collection, read_table
from irmetrics.segments import Ints


def read_json_lines(
    name: str, blocks: Iterator[Block], reading: Reading, whole: bool
) -> Iterator[RawRows]:
    for block in blocks:
        lines, records = _records(name, block)
        if records:
            break
    else:
        raise empty_error(name)
    table = record_table(records, reading, _where(name, lines))
    roles = find_roles(table.names, reading, f"{name}, line {lines[0]}")
    docs = table.column(roles["doc"]) if "doc" in roles else ()
    if len(docs) and is_collection(docs[0]):  # a record for each query
        lines = list(lines)
        for more in blocks:
            numbers, others = _records(name, more)
            lines += numbers
            records += others
        where = _where(name, lines)
        yield read_table(record_table(records, reading, where), reading, name, where)
        return
    fields = {role: table.names[at] for role, at in roles.items()}
    template = Template.of(block.lines()[lines[0] - block.line], fields)
    first = _parsed(name, lines, table, reading, fields)
    check_not_text(table.names, roles, docs, reading, f"{name}, line {lines[0]}")
    del records, table, docs
    yield from grouped(
        name, chain([first], _batches(name, blocks, reading, fields, template)), whole
    )


def _batches(
    name: str,
    blocks: Iterator[Block],
    reading: Reading,
    fields: dict[str, Any],
    template: Template | None,
) -> Iterator[Parsed]:
    def work(block: Block) -> Parsed | None:
        table = template and template.table(block)
        if table:
            lines = range(block.line, block.line + block.data.count(b"\n"))
            with suppress(InputError):  # the plain path words it
                return _parsed(name, lines, table, reading, fields)
        return None

    for block, outcome in worked_ahead(work, blocks):
        parsed = outcome()
        if parsed is None:
            lines, records = _records(name, block)
            if records:
                table = record_table(records, reading, _where(name, lines))
                parsed = _parsed(name, lines, table, reading, fields)
        if parsed is not None:
            yield parsed


def _where(name: str, lines: Sequence[int]) -> Any:
    return lambda row: f"{name}, line {lines[row]}"


def _parsed(
    name: str, lines: Sequence[int], table: Table, reading: Reading, fields: dict[str, Any]
) -> Parsed:
    where = _where(name, lines)
    roles = assign_roles(table.names, reading, where(0))
    named = {role: table.names[at] for role, at in roles.items()}
    if named != fields:
        raise InputError(
            f"{where(0)}: from here the records use the fields {list(named.values())}, and "
            f"before, {list(fields.values())}. Give every record the same fields."
        )
    entries = read_entries(table, roles, where)
    subtopics = subtopic_names(table.column(roles["subtopic"])) if "subtopic" in roles else None
    numbers: range | Ints = lines if isinstance(lines, range) else np.array(lines)
    stretches = query_stretches(table.column(roles["query"]), where)
    return Parsed(numbers, *stretches, entries, subtopics, noticed_in(table.names, roles, reading))


def _records(name: str, block: Block) -> tuple[Sequence[int], list[Any]]:
    """A block's records, and the line of each."""
    lines = block.lines()
    # With no bracket, no record can run over two lines, and so the block parses as one list.
    if b"[" not in block.data and block.data.count(b"\n{") == len(lines) - 1:
        with suppress(ValueError, RecursionError):
            records = decode("[" + ",\n".join(lines) + "]")
            if len(records) == len(lines) and set(map(type, records)) == {dict}:
                return range(block.line, block.line + len(lines)), records
    numbers, records = [], []
    for number, text in enumerate(lines, block.line):
        if text.startswith("{") or not is_filler(text):
            record = parse_json(name, text, number)
            if type(record) is not dict:
                problem = "this is not one record with each key once. Write one on each line."
                raise line_error(name, number, text, problem)
            numbers.append(number)
            records.append(record)
    return numbers, records
