"""JSON documents, and JSON Lines with a record on each line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import Fields, Packed, byte_masks
from irmetrics.ids.rows import repeated
from irmetrics.readers.columns import assign_roles, check_not_text, named_roles, noticed_in
from irmetrics.readers.files import parts
from irmetrics.readers.files.decimals import NotANumberError, parse
from irmetrics.readers.files.layout import is_filler
from irmetrics.readers.files.parts import Parsed, grouped
from irmetrics.readers.files.text import Block, Lines, empty_error, line_error, worked_ahead
from irmetrics.readers.raw import RawRows, Reading, StartOverError, Unordered
from irmetrics.readers.records import (
    SourceTable,
    query_stretches,
    read_table_entries,
    record_table,
    subtopic_names,
)
from irmetrics.readers.sources import read_mapping
from irmetrics.readers.tabular import holds_lists, read_sequence, read_table
from irmetrics.saving import suffixes
from irmetrics.segments import Array, Ints

RESULT_FORMAT = "irmetrics-result"
LARGEST_DOCUMENT = 1 << 30  # bytes

_OPENING = re.compile(rb'(?:\s*#(?:[ \t].*)?\n)*\s*(?=\{\s*["}]|\[\s*[\[{\]])')
_MEMBER = re.compile(r'[ \t\n\r]*([{,])[ \t\n\r]*("(?:[^"\\]|\\.)*")[ \t\n\r]*:[ \t\n\r]*')
_TOO_DEEP = (
    "the JSON is nested too deeply. Use {query: {doc: value}}, {query: [doc, ...]} or flat records."
)


class _Repeats(Unordered):
    """The pairs of an object that has a key twice, which a dict would hide."""

    def twice(self) -> object:
        return repeated([key for key, _ in self])


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _Repeats:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else _Repeats(pairs)


_decode_pairs = json.JSONDecoder(object_pairs_hook=_object).decode


def decode(text: str) -> Any:
    """JSON, with `_Repeats` for an object that has a key twice.

    Watching for those doubles the time, so it is left for text with more colons than keys.
    """
    if len(text) < 1000:
        return _decode_pairs(text)
    document = _by_member(text) or json.loads(text)
    colons, keys, level = text.count(":"), 0, [document]
    for _ in range(3):  # queries, their lists, and records
        dicts = [each for each in level if type(each) is dict]
        keys += sum(map(len, dicts))
        if keys == colons:
            return document
        lists = (each for each in level if type(each) is list)
        level = [*chain.from_iterable(map(dict.values, dicts)), *chain.from_iterable(lists)]
        if level and type(level[0]) not in (dict, list):
            break
    # Ids may hold colons, but one that follows a key comes after a quote or a blank.
    if keys == sum(text.count(before + ":") for before in '" \t\n\r'):
        return document
    del document, level, dicts
    return _decode_pairs(text)


def _by_member(text: str) -> dict[str, Any] | None:
    """A whole object, or None. `json` keeps a table of all keys, which is slow once it is large."""
    document, at, parse = {}, 0, json.JSONDecoder().raw_decode
    with suppress(ValueError):
        while (match := _MEMBER.match(text, at)) and (match[1] == "{") == (at == 0):
            key = parse(match[2])[0]
            document[key], at = parse(text, match.end())
        return document if text[at:].strip(" \t\n\r") == "}" else None
    return None


def begins_as_result(head: bytes) -> bool:
    """Whether a file that begins so is a stored result."""
    start = rb'\s*\{\s*("format"\s*:\s*"%s"|"checksum"\s*:\s*\d+\s*,\s*"diagnostics")'  # or sorted
    return re.match(start % RESULT_FORMAT.encode(), head) is not None


def _stored_result(name: str) -> InputError:
    return InputError(
        f"{name} is a stored result, not judgments or a run. Open it with ir.Result.load, or give "
        "its path to irmetrics compare in place of a run."
    )


def json_kind(name: str, head: bytes, reading: Reading) -> str | None:
    """Whether a file that begins so is a JSON "document", JSON "lines", or neither."""
    if begins_as_result(head):
        raise _stored_result(name)
    suffix = suffixes(name)[0][1:]
    opening = _OPENING.match(head)
    if opening is None:
        return {"json": "document", "jsonl": "lines", "ndjson": "lines"}.get(suffix)
    text = head[opening.end() :].decode()
    try:
        with suppress(ValueError):
            _decode_pairs(text)  # only to meet too deep a nesting before the rest is read
        with suppress(ValueError):
            first = decode(text.partition("\n")[0])
            if isinstance(first, dict) and _is_record(first, reading):
                return "lines"
    except RecursionError:
        raise InputError(f"{name}: {_TOO_DEEP}") from None
    return "lines" if suffix in ("jsonl", "ndjson") and text.startswith("{") else "document"


def _is_record(first: dict[str, Any], reading: Reading) -> bool:
    flat = [key for key, value in first.items() if not isinstance(value, dict | list)]
    return bool({"query", "doc"} & named_roles(flat, reading))


def parse_json(name: str, text: str, line: int) -> Any:
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        start = max(error.pos - min(error.colno - 1, 60), 0)
        near = text[start : error.pos + 40].partition("\n")[0]
        problem = f"this is not valid JSON: {error.msg} at column {error.colno}. Mend it there."
        raise line_error(name, line + error.lineno - 1, near, problem) from None
    except (RecursionError, ValueError) as error:
        problem = _TOO_DEEP if isinstance(error, RecursionError) else "a number is too long."
        raise line_error(name, line, text[:60], problem) from None


def read_json(name: str, chunks: Iterator[bytes], reading: Reading) -> RawRows:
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
    document = parse_json(name, text, 1) if text and not text.isspace() else {}
    del text
    if isinstance(document, _Repeats):
        raise InputError(f"{name}: query {shown(document.twice())} is there twice. Merge the two.")
    if not isinstance(document, dict | list):
        raise InputError(f"{name} holds only {shown(document)}. Give an object or a list.")
    if isinstance(document, dict) and document.get("format") == RESULT_FORMAT:
        raise _stored_result(name)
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
    return read_mapping(document, reading, name)


def read_json_lines(name: str, text: Lines, reading: Reading, whole: bool) -> Iterator[RawRows]:
    """A record on each line, for a document or for a query."""
    blocks = iter(text)
    for block in blocks:
        lines, records = _records(name, block)
        if records:
            break
    else:
        raise empty_error(name)
    table, place = record_table(records, reading, _where(name, lines)), f"{name}, line {lines[0]}"
    if holds_lists(table, reading, place):
        yield from _query_records(name, chain([block], blocks), reading, whole)
        return
    roles = assign_roles(table.names, reading, place)
    check_not_text(table.names, roles, partial(table.cells, roles["doc"]), reading, place)
    fields = {role: table.names[at] for role, at in roles.items()}
    template = Template.of(block.lines()[lines[0] - block.line], fields)
    first = _parsed(name, lines, table, reading, fields)
    del records, table

    def spare_cells(numbers: list[int]) -> list[dict[Any, Any]]:
        records = map(json.loads, text.again(numbers))
        return [
            {key: x for key, x in each.items() if key not in fields.values()} for each in records
        ]

    batches = chain([first], _batches(name, blocks, reading, fields, template))
    yield from grouped(name, batches, spare_cells, whole)


def _query_records(
    name: str, blocks: Iterator[Block], reading: Reading, whole: bool
) -> Iterator[RawRows]:
    """Records that each hold a query's list, at once or in parts."""
    lines: list[int] = []
    records: list[Any] = []
    size = 0

    def part() -> RawRows:
        where = _where(name, lines)
        try:
            rows = read_table(record_table(records, reading, where), reading, name, where)
        except InputError:
            if whole:
                raise
            raise StartOverError from None  # the fault may be one only in a part, such as blanks
        if not whole and rows.queries is None:  # queries that go by position pair as a whole
            raise StartOverError
        return rows

    for block in blocks:
        numbers, more = _records(name, block)
        if more and not whole and size > 16 * parts.PART:  # a document takes about 16 bytes
            yield part()
            lines, records, size = [], [], 0
        lines += numbers
        records += more
        size += len(block.data)
    yield part()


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

    with closing(worked_ahead(work, blocks)) as ahead:
        for block, outcome in ahead:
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
    name: str, lines: Sequence[int], table: SourceTable, reading: Reading, fields: dict[str, Any]
) -> Parsed:
    where = _where(name, lines)
    roles = assign_roles(table.names, reading, where(0))
    named = {role: table.names[at] for role, at in roles.items()}
    if named != fields:
        raise InputError(
            f"{where(0)}: from here the records use the fields {list(named.values())}, and "
            f"before, {list(fields.values())}. Give every record the same fields."
        )
    entries = read_table_entries(table, roles, reading, where)
    subtopics = subtopic_names(table.ids(roles["subtopic"])) if "subtopic" in roles else None
    numbers: range | Ints = lines if isinstance(lines, range) else np.array(lines)
    stretches = query_stretches(table.ids(roles["query"]), where)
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


_PLAIN_MEMBER = re.compile(rb'[{,] *"([^"\\]*)" *: *(?:"([^"\\]*)"|(-?[0-9][-+.0-9eE]*)) *')
_LONGEST_PIECE = 256


class Template(NamedTuple):
    names: list[str]
    is_text: list[bool]
    pieces: list[bytes]  # before each value, and after the last

    @classmethod
    def of(cls, line: str, fields: dict[str, Any]) -> Template | None:
        """That of a valid line, if its values are plain text and numbers."""
        data, at, kept = line.encode(), 0, 0
        template = cls([], [], [])
        while match := _PLAIN_MEMBER.match(data, at):
            start, end = match.span(match.lastindex or 0)
            template.names.append(match[1].decode())
            template.is_text.append(match[2] is not None)
            template.pieces.append(data[kept:start])
            at, kept = match.end(), end
        template.pieces.append(data[kept:] + b"\n")
        fits = data[at:] == b"}" and max(map(len, template.pieces)) <= _LONGEST_PIECE
        is_text = dict(zip(template.names, template.is_text, strict=True))
        for role, name in fields.items():
            fits &= name in is_text and (role in ("query", "doc", "subtopic") or not is_text[name])
        return template if fits else None

    def table(self, block: Block) -> SourceTable | None:
        """The block's values, if every line fits."""
        data, text = block.data, np.frombuffer(block.data, np.uint8)
        line_ends = (text < ord(" ")).nonzero()[0] + 1  # any other control character will not fit
        quotes = (text == ord('"')).nonzero()[0]
        each = b"".join(self.pieces).count(b'"')
        if b"\\" in data or len(quotes) != each * len(line_ends):
            return None
        starts, before = [], 0
        for piece in self.pieces[:-1]:  # each holds a key, and so a quote to find it by
            starts.append(quotes[before::each] - piece.index(b'"'))
            before += piece.count(b'"')
        starts.append(line_ends - len(self.pieces[-1]))
        if starts[0][0] or (starts[0][1:] != line_ends[:-1]).any():
            return None
        values = [
            Fields(data, start + len(piece), end)
            for piece, start, end in zip(self.pieces, starts, starts[1:], strict=False)
        ]
        if any((value.starts > value.ends).any() for value in values):
            return None
        if not all(map(_stands_at, self.pieces, [data] * len(starts), starts)):
            return None
        numbers = {at: _numbers(values[at], text) for at, x in enumerate(self.is_text) if not x}
        if any(column is None for column in numbers.values()):
            return None
        return SourceTable(
            self.names,
            lambda at: numbers[at] if at in numbers else values[at].strings(),
            packed=lambda at: None if at in numbers else Packed(values[at].packed()),
        )


def _stands_at(piece: bytes, data: bytes, starts: Ints) -> bool:
    count = (len(piece) + 7) // 8
    words = Fields(data, starts, starts).words(count)
    words &= byte_masks(count)[len(piece)]
    return words.tobytes() == piece.ljust(8 * count, b"\0") * len(starts)


def _numbers(fields: Fields, text: Array) -> Array | None:
    """The values, if JSON would take them all. It is stricter than `float`."""
    first = fields.starts + (text[fields.starts] == ord("-"))
    is_digit = [
        text.take(at, mode="clip") - np.uint8(ord("0")) < 10
        for at in (first, first + 1, fields.ends - 1)
    ]
    if not (is_digit[0] & is_digit[2] & ~(is_digit[1] & (text[first] == ord("0")))).all():
        return None
    try:
        numbers = parse(fields)
    except NotANumberError:
        return None
    written = fields.packed()
    raw = written.tobytes()
    has_bare_point = written.dtype == object or any(
        e in raw and b"." + e in raw for e in (b"e", b"E")
    )
    return None if has_bare_point or not np.isfinite(numbers).all() else numbers
