"""JSON Lines that differ only in their values, which numpy can then find without a parser.

It only accepts. A block with an escape, or any other text between the values, goes to `json`.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from irmetrics.ids.packing import Fields, Packed, byte_masks
from irmetrics.readers.files.decimals import NotANumberError, parse
from irmetrics.readers.files.text import Block
from irmetrics.readers.frames import Table
from irmetrics.segments import Array, Ints

_MEMBER = re.compile(rb'[{,] *"([^"\\]*)" *: *(?:"([^"\\]*)"|(-?[0-9][-+.0-9eE]*)) *')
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
        while match := _MEMBER.match(data, at):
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

    def table(self, block: Block) -> Table | None:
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
        columns: Any = numbers
        return Table(
            self.names, lambda at: columns[at] if at in numbers else Packed(values[at].packed())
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
