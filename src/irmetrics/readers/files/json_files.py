"""JSON documents, and telling them from JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from irmetrics.errors import InputError, shown
from irmetrics.readers.containers import read_mapping
from irmetrics.readers.files.text import empty_error, line_error
from irmetrics.readers.nested import read_sequence
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.roles import named_roles
from irmetrics.saving import suffixes

RESULT_FORMAT = "irmetrics-result"
LARGEST_DOCUMENT = 1 << 30  # bytes

_OPENING = re.compile(rb'(?:\s*#(?:[ \t].*)?\n)*\s*(?=\{\s*["}]|\[\s*[\[{\]])')
_MEMBER = re.compile(r'[ \t\n\r]*([{,])[ \t\n\r]*("(?:[^"\\]|\\.)*")[ \t\n\r]*:[ \t\n\r]*')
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
    rows = read_mapping(document, reading, name)
    if _Repeats in map(type, document.values()):
        rows.ranks = None  # read as pairs, but the order of an object's keys is no rank
    return rows
