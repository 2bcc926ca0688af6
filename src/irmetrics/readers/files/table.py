"""From the blocks of a text table to converted batches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from irmetrics.ids.matching import distinct
from irmetrics.ids.packing import Fields, as_words, unpack
from irmetrics.readers.entries import Entries, check_no_lists, stretches_of
from irmetrics.readers.files import delimited
from irmetrics.readers.files.ahead import worked_ahead
from irmetrics.readers.files.decimals import NotANumberError, is_number, parse
from irmetrics.readers.files.grouping import Parsed
from irmetrics.readers.files.layout import Layout, role_in_words
from irmetrics.readers.files.splitting import Batch, blank_separated_batch
from irmetrics.readers.files.text import Block, line_error
from irmetrics.segments import Array, Floats

# For a role and a way of writing its numbers: the first line that does, and its text.
Ways: TypeAlias = dict[tuple[str, str], tuple[int, str]]

_THOUSANDS = r"-?[1-9]\d{0,2},\d{3}"
_NUMBERS = ("x", "label", "score", "rank")


def parsed_batches(layout: Layout, blocks: Iterator[Block], ways: Ways) -> Iterator[Parsed]:
    """The rows of a table. `ways` comes to hold how their numbers are written."""

    def work(block: Block) -> tuple[Parsed | None, Ways] | None:
        split = blank_separated_batch if layout.separator is None else delimited.plain_batch
        batch = split(layout, block)
        return None if batch is None else _converted(layout, batch, ways)

    ahead = worked_ahead(work, blocks)
    for block, outcome in ahead:
        # A quoted cell may run on into the next blocks, so those are read in turn.
        parsed, noted = outcome() or _converted(
            layout, delimited.quoted_batch(layout, block, (more for more, _ in ahead)), ways
        )
        ways.update({way: first for way, first in noted.items() if way not in ways})
        if parsed is not None:
            yield parsed
    for role in layout.roles:
        _check_commas(layout, {way: first for (of, way), first in ways.items() if of == role})


def _converted(layout: Layout, batch: Batch, known: Ways) -> tuple[Parsed | None, Ways]:
    if not len(batch.lines):
        return None, {}
    noted: Ways = {}
    read = {
        role: _numbers(layout, batch, role, known, noted)
        for role in _NUMBERS
        if role in layout.roles
    }
    values, words = next((read[role] for role in _NUMBERS[:3] if role in read), (None, None))
    docs = batch.columns["doc"].packed()
    if layout.separator is not None or layout.width == 3:  # TREC's ids may hold anything
        check_no_lists(docs, lambda row: f"{layout.name}, line {batch.lines[row]}")
    entries = Entries(docs, None, values, read["rank"][0] if "rank" in read else None, words)
    subtopics = batch.columns["subtopic"].packed() if "subtopic" in layout.roles else None
    if subtopics is not None and all((word == word[0]).all() for word in as_words(subtopics)):
        subtopics = np.broadcast_to(subtopics[:1].copy(), len(subtopics))  # as it mostly is
    stretches = stretches_of(batch.columns["query"].packed())
    noticed = layout.noticed._replace(tag=batch.tag)
    return Parsed(batch.lines, *stretches, entries, subtopics, noticed), noted


def _numbers(
    layout: Layout, batch: Batch, role: str, known: Ways, noted: Ways
) -> tuple[Floats, Array | None]:
    """A column's numbers and, for labels, any words."""
    written = fields = batch.columns[role]
    patterns = {"fraction": "[.,eEnN]"} if role == "x" else {}
    if layout.separator not in (None, ","):  # then a comma may mark decimals
        patterns["point"] = r"\d\.|\.\d"
        if b"," in fields.data:
            patterns |= {"comma": r"\d,|,\d", "not thousands": rf"^(?!{_THOUSANDS}$).*,\d"}
            fields = Fields(fields.data.replace(b",", b"."), fields.starts, fields.ends)
        patterns["no comma"] = r"^[^,\n]*\d$"
    for way, pattern in patterns.items():
        if (role, way) not in known and (first := _first(pattern, way, written, batch)):
            noted[role, way] = first
    try:
        return parse(fields), None
    except NotANumberError as error:
        if role == "label":
            return _with_words(fields, written)
        text = written.take(np.array([error.position])).strings()[0]
        what = role_in_words(role)
        problem = f"the {what} is not a number. Write it like 12 or 0.5, or check the columns."
        raise line_error(layout.name, batch.lines[error.position], text, problem) from None


def _first(pattern: str, way: str, fields: Fields, batch: Batch) -> tuple[int, str] | None:
    if re.search(pattern, text := fields.take(slice(1)).strings()[0]):
        return int(batch.lines[0]), text
    packed = fields.packed()
    needed = {"fraction": b".,eEnN", "point": b".", "comma": b",", "not thousands": b","}.get(way)
    if needed and packed.dtype.kind == "S" and not any(map(packed.tobytes().__contains__, needed)):
        return None
    texts = unpack(packed)
    at = next((at for at, text in enumerate(texts) if re.search(pattern, text)), None)
    return None if at is None else (int(batch.lines[at]), texts[at])


def _with_words(fields: Fields, written: Fields) -> tuple[Floats, Array]:
    first, code = distinct(written.packed())
    texts, spellings = (each.take(first).strings() for each in (fields, written))
    numbers = [float(text) if is_number(text) else np.nan for text in texts]
    words = [None if is_number(text) else word for text, word in zip(texts, spellings, strict=True)]
    return np.array(numbers)[code], np.array(words, object)[code]


def _check_commas(layout: Layout, first: dict[str, tuple[int, str]]) -> None:
    """Refuse a column in which a comma may set off thousands."""
    if "comma" not in first:
        return
    may_be_thousands = "no comma" in first and "not thousands" not in first
    if "point" in first or (may_be_thousands and layout.separator == "\t"):
        line, text = first.get("point") or first["no comma"]
        problem = (
            f"the comma may mark decimals or thousands, given {text!r} on line {line}. "
            "Write all numbers with a decimal point and no thousands separator."
        )
        raise line_error(layout.name, *first["comma"], problem)
