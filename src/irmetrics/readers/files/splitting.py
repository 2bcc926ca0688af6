"""Finding the fields of many lines at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from irmetrics.ids.packing import Fields
from irmetrics.readers.files.layout import Layout, Line
from irmetrics.readers.files.text import Block, line_error
from irmetrics.segments import Array, Bools, Ints, count_up

_NEWLINE, _SPACE = ord("\n"), ord(" ")


def _among(characters: bytes) -> Bools:
    return np.isin(count_up(256), list(characters))


_IS_BLANK = _among(b" \t\n\v\f")
_MAY_BEGIN_NUMBER = _among(b"0123456789+-.iInN")
_MAY_BEGIN_FILLER = _among(b'#,;"')


class Batch(NamedTuple):
    """Some rows of a file, a column for each role."""

    lines: range | Ints  # each row's line number
    columns: dict[str, Fields]
    tag: str = ""


def blank_separated_batch(layout: Layout, block: Block) -> Batch:
    """The rows of a block whose fields are set off by blanks, as TREC's are."""
    width, text = layout.width, np.frombuffer(block.data, np.uint8)
    fields, line_ends = _words(block.data, text)
    counts = np.diff(line_ends, prepend=0)
    firsts = line_ends - counts
    is_row = _rows(layout, block, text, fields, firsts, counts)
    lines: range | Ints
    if len(fields.ends) == width * len(counts) and is_row.all():
        lines = range(block.line, block.line + len(counts))
        columns = {role: fields.take(slice(at, None, width)) for role, at in layout.roles.items()}
    else:
        lines, firsts = is_row.nonzero()[0] + block.line, firsts[is_row]
        columns = {role: fields.take(firsts + at) for role, at in layout.roles.items()}
    if not layout.tagged or not len(lines):
        return Batch(lines, columns)
    last = firsts[-1] + width - 1
    return Batch(lines, columns, block.data[fields.starts[last] : fields.ends[last]].decode())


def _words(data: bytes, text: Array) -> tuple[Fields, Ints]:
    """The words of a block, and how many have ended by the end of each line."""
    ends = (text <= _SPACE).nonzero()[0]
    separators = text.take(ends)
    if ((separators != _SPACE) & (separators - np.uint8(9) > 3)).any():  # a control character
        ends = ends[_IS_BLANK[separators]]
        separators = text.take(ends)
    fields = Fields.cut(data, ends)
    line_ends = (separators == _NEWLINE).nonzero()[0] + 1
    filled = fields.starts != ends
    if filled.all():
        return fields, line_ends
    words = filled.nonzero()[0]
    return fields.take(words), words.searchsorted(line_ends)


def _rows(
    layout: Layout, block: Block, text: Array, fields: Fields, firsts: Ints, counts: Ints
) -> Bools:
    """Which lines are rows. Any that is not plainly one goes before the layout's own rules."""
    is_row: Bools = counts == layout.width
    if not len(fields.starts):
        return is_row
    if layout.tagged and not is_row.all():
        tags = text[fields.starts.take(firsts + layout.width - 1, mode="clip")]
        is_row |= (
            (counts > layout.width) & (counts < 2 * layout.width - 1) & ~_MAY_BEGIN_NUMBER[tags]
        )
    is_row &= ~_MAY_BEGIN_FILLER.take(text.take(fields.starts.take(firsts, mode="clip")))
    for at in (~is_row & (counts > 0)).nonzero()[0].tolist():
        first = firsts[at]
        content = block.data[fields.starts[first] : fields.ends[first + counts[at] - 1]]
        line = Line(block.line + at, content.decode())
        if not layout.is_skipped(line):
            if problem := layout.shape_problem(layout.cells(line.text)):
                raise line_error(layout.name, *line, problem)
            is_row[at] = True
    return is_row
