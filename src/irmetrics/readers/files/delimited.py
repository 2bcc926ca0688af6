"""The rows of CSV and TSV files."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from irmetrics.errors import shown
from irmetrics.ids.packing import Fields
from irmetrics.readers.files.layout import Layout, Line, csv
from irmetrics.readers.files.splitting import Batch
from irmetrics.readers.files.text import Block, line_error

# Bytes that may belong to a blank, or to a line of bare separators.
_MAY_PAD = np.array([byte <= ord(" ") or byte in b",;" or byte > 127 for byte in range(256)])


def plain_batch(layout: Layout, block: Block) -> Batch | None:
    """The rows of a block in which every separator separates and no cell is padded; else None."""
    text, width = np.frombuffer(block.data, np.uint8), layout.width
    newline = text == ord("\n")
    fields = Fields.cut(block.data, (newline | (text == ord(layout.separator or ""))).nonzero()[0])
    count = int(np.count_nonzero(newline))
    if len(fields.ends) != count * width or not newline[fields.ends[width - 1 :: width]].all():
        return None
    if b"#" in block.data and any(line.lstrip().startswith("#") for line in block.lines()):
        return None
    if b'"' in block.data:  # every quote must be one of a pair around a whole cell
        quote = text == ord('"')
        quoted = quote[fields.starts] & quote[fields.ends - 1] & (fields.ends - fields.starts > 1)
        if 2 * np.count_nonzero(quoted) != np.count_nonzero(quote):
            return None
        fields = Fields(block.data, fields.starts + quoted, fields.ends - quoted)
    columns = {role: fields.take(slice(at, None, width)) for role, at in layout.roles.items()}
    for _, starts, ends in columns.values():
        if (starts == ends).any() or (_MAY_PAD[text[starts]] | _MAY_PAD[text[ends - 1]]).any():
            return None
    return Batch(range(block.line, block.line + count), columns)


def quoted_batch(layout: Layout, block: Block, more: Iterator[Block]) -> Batch:
    """The rows of a block, and of those after it if a quoted cell runs on."""
    waiting = deque(enumerate(block.lines(), block.line))
    numbers: list[int] = []  # the first line of each record begun
    texts: list[str] = []
    records: list[list[str]] = []
    swallowed: list[tuple[int, str]] = []  # the later lines of records, and which record

    def lines() -> Iterator[str]:
        while waiting or (len(numbers) > len(records) and _refill(waiting, more)):
            number, text = waiting.popleft()
            if len(numbers) == len(records):
                if not text[:1].isalnum() and layout.is_skipped(Line(number, text)):
                    continue
                numbers.append(number)
                texts.append(text)
            else:
                swallowed.append((len(records), text))
            yield text + "\n"

    try:
        for record in csv.reader(
            lines(), delimiter=layout.separator or "", skipinitialspace=True, strict=True
        ):
            records.append(record)  # noqa: PERF402 (lines() must see each as it ends)
    except csv.Error as error:
        problem = f'the quoting is broken ({error}). Close each quote, and write " as "" inside.'
        raise line_error(layout.name, numbers[-1], texts[-1], problem) from None
    if layout.separator == "\t" and swallowed:
        _check_no_row_is_swallowed(layout, numbers, texts, records, swallowed)
    if set(map(len, records)) != {layout.width}:
        _check_shapes(layout, numbers, texts, records)
        records = [record + [""] * (layout.width - len(record)) for record in records]
    columns = {
        role: list(map(str.strip, map(itemgetter(at), records)))
        for role, at in layout.roles.items()
    }
    if not all(map(all, columns.values())):
        _check_shapes(layout, numbers, texts, records)
    return Batch(np.array(numbers), {role: Fields.of(cells) for role, cells in columns.items()})


def _check_no_row_is_swallowed(
    layout: Layout,
    numbers: list[int],
    texts: list[str],
    records: list[list[str]],
    swallowed: list[tuple[int, str]],
) -> None:
    """Many TSV files quote nothing, so a quote that begins a cell may be only text."""
    for at, text in swallowed:
        cells = [cell.strip() for cell in text.split("\t")]
        holds_a_row = any(cell.count("\t") >= layout.width - 1 for cell in records[at])
        if holds_a_row and len(cells) >= layout.width and layout.are_a_row(cells):
            problem = (
                f"a quote opens here and swallows the row {shown(text)}. If it is only text, "
                'put quotes around its cell and double it, as in """It"; or take it out.'
            )
            raise line_error(layout.name, numbers[at], texts[at], problem)


def _refill(waiting: deque[tuple[int, str]], more: Iterator[Block]) -> bool:
    if block := next(more, None):
        waiting.extend(enumerate(block.lines(), block.line))
    return bool(waiting)


def _check_shapes(
    layout: Layout, numbers: list[int], texts: list[str], records: list[list[str]]
) -> None:
    for number, text, record in zip(numbers, texts, records, strict=True):
        if problem := layout.shape_problem(record):
            raise line_error(layout.name, number, text, problem)
