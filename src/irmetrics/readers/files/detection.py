"""Working out a text table's separator, header and columns from its first lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from irmetrics.errors import InputError
from irmetrics.readers.files.decimals import is_number
from irmetrics.readers.files.headerless import ITERATIONS, without_header
from irmetrics.readers.files.layout import Layout, Line, is_filler, split
from irmetrics.readers.files.text import Block, empty_error, line_error
from irmetrics.readers.raw import Reading
from irmetrics.readers.required import assign_roles
from irmetrics.readers.roles import check_not_text, chosen_columns, named_roles, noticed_in

_HEAD_LINES = 40  # a header is sought among this many lines of content
_SEPARATORS = ("\t", ",", ";", None)  # None: any run of blanks
_CONTENT = re.compile(rb"^(?![ \t]*#\s)[^\S\n]*[^\s].*", re.MULTILINE)


def find_layout(
    name: str, blocks: Iterator[Block], reading: Reading
) -> tuple[Layout, Iterator[Block]]:
    """The layout, and the blocks from the line after any header."""
    head, seen = _first_lines(blocks)
    if not head:
        raise empty_error(name)
    found = _with_header(name, head, reading)
    rows = [line for line in head if not line.begins_with_hash]
    layout, header = found or without_header(name, rows or head, reading)
    below = [line.text for line in rows if line.number > header]
    layout = layout._replace(wordy=not all(map(layout.reads_as_row, below)))
    for line in head:
        if line.number < header and layout.reads_as_row(line.text):
            problem = 'this may be data, above the header. Move it, or begin it with "# ".'
            raise line_error(name, *line, problem)
    if reading.order == "score" and layout.tagged and "score" in layout.roles:
        layout.roles.pop("rank", None)  # as in trec_eval, it may then hold anything
    return layout, chain(_after(header, seen), blocks)


def _first_lines(blocks: Iterator[Block]) -> tuple[list[Line], list[Block]]:
    """The first lines of content, and the blocks that hold them."""
    head: list[Line] = []
    seen: list[Block] = []
    for block in blocks:
        number, at = block.line, 0
        for match in _CONTENT.finditer(block.data):
            number, at = number + block.data.count(b"\n", at, match.start()), match.start()
            if not is_filler(text := match[0].decode()):
                head.append(Line(number, text))
            if len(head) == _HEAD_LINES:
                return head, [*seen, block]
        if head:
            seen.append(block)
    return head, seen


def _after(line: int, blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        skipped = max(line + 1 - block.line, 0)
        *lines, rest = block.data.split(b"\n", skipped)
        if rest:
            yield Block(block.line + len(lines), rest)


def _with_header(name: str, head: list[Line], reading: Reading) -> tuple[Layout, int] | None:
    """The first line that splits into known names and fits the line below, or else the last."""
    with_words: tuple[Layout, int] | None = None  # it fits, if labels may be words
    found: tuple[Layout, int] | InputError | None = None
    for at, line in enumerate(head):
        below = [other.text for other in head[at + 1 :] if not other.begins_with_hash]
        for separator in _SEPARATORS:
            if separator is not None and separator not in line.text:
                continue
            names = split(line.text, separator)
            if not _is_header(names, reading) or _is_comment(names, separator):
                continue
            again = isinstance(found, tuple) and found[1] == line.number
            try:
                roles = assign_roles(names, reading, f"{name}, line {line.number}")
                row = split(below[0], separator) if below else []
                text = row[roles["doc"] :][:1]
                check_not_text(names, roles, text, reading, f"{name}, line {line.number}")
            except InputError as error:
                found = found or error
                continue
            tagged = separator is None and len(names) == 6 and 5 not in roles.values()
            noticed = noticed_in(names, roles, reading)
            layout = Layout(
                name,
                separator,
                len(names),
                roles,
                reading.label_words,
                tagged,
                True,
                noticed=noticed,
            )
            if below and layout.reads_as_row(below[0]):
                return layout, line.number
            fits = below and layout._replace(wordy=True).reads_as_row(below[0])
            if fits and not any(_is_header(split(below[0], x), reading) for x in _SEPARATORS):
                with_words = with_words or (layout, line.number)
            found = found if again else (layout, line.number)
    if with_words:
        return with_words
    if isinstance(found, InputError):
        raise found
    return found


def _is_comment(names: list[str], separator: str | None) -> bool:
    """A spreadsheet's column of row numbers is often named #, and is no comment."""
    return names[0].startswith("#") and (names[0], separator) not in (("#", ","), ("#", ";"))


def _is_header(names: list[str], reading: Reading) -> bool:
    """Whether these are meant as a header, even one that lacks a column."""
    if len(names) >= 6 and is_number(names[3]) and is_number(names[4]) and names[1] in ITERATIONS:
        return False  # a line of a TREC run whose ids and tag happen to be names of columns
    roles, label = named_roles(names, reading), chosen_columns(reading).get("label")
    has_word = isinstance(label, int) and not reading.label_words.isdisjoint(names[label:][:1])
    if has_word and not {"query", "doc"} <= roles:
        return False  # a row whose label or id happens to be the name of a column, such as "rel"
    by_position = {role for role, at in chosen_columns(reading).items() if not isinstance(at, str)}
    if roles & {"label", "score", "rank"} and roles & {"query", "doc"}:
        return {"query", "doc"} <= roles | by_position or not any(map(is_number, names))
    return (
        bool(roles) and {"query", "doc"} <= roles | by_position and not any(map(is_number, names))
    )
