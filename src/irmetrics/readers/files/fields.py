"""From the lines of a text table to its fields, and from those to ids and numbers."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import Fields, as_words, unpack
from irmetrics.ids.matching import distinct
from irmetrics.readers.columns import SWAPPED
from irmetrics.readers.files.decimals import NotANumberError, parse
from irmetrics.readers.files.layout import (
    ITERATIONS,
    NUMBER_ROLES,
    RANK_OR_SCORE,
    Layout,
    Line,
    csv,
)
from irmetrics.readers.files.parts import Parsed
from irmetrics.readers.files.text import Block, line_error, worked_ahead
from irmetrics.readers.raw import RawRows, Reading, StartOverError
from irmetrics.readers.records import Entries, check_no_lists, stretches_of
from irmetrics.readers.values import is_number, to_floats
from irmetrics.segments import (
    Array,
    Bools,
    Floats,
    Ints,
    argsort_within,
    count_up,
    lengths_of,
    neighbours,
    owners,
    pair_keys,
    ranges,
    run_offsets,
)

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
        _check_shapes(
            layout._replace(scored=any(columns.get("score", ()))), numbers, texts, records
        )
        for role in columns.keys() & set(NUMBER_ROLES):  # a blank row is dropped, but must read
            pairs = zip(columns[role], columns["doc"], strict=True)
            columns[role] = [cell if doc else "0" for cell, doc in pairs]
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


# For a role and a way of writing its numbers: the first line that does, and its text.
Ways: TypeAlias = dict[tuple[str, str], tuple[int, str]]

_MOST_TAGS = 10  # in one batch
_THOUSANDS = r"-?[1-9]\d{0,2},\d{3}"


def parsed_batches(layout: Layout, blocks: Iterator[Block], ways: Ways) -> Iterator[Parsed]:
    """The rows of a table. `ways` comes to hold how their numbers are written."""

    def work(block: Block) -> tuple[Parsed | None, Ways] | None:
        split = blank_separated_batch if layout.separator is None else plain_batch
        batch = split(layout, block)
        return None if batch is None else _converted(layout, batch, ways)

    with closing(worked_ahead(work, blocks)) as ahead:
        for block, outcome in ahead:
            # A quoted cell may run on into the next blocks, so those are read in turn.
            parsed, noted = outcome() or _converted(
                layout, quoted_batch(layout, block, (more for more, _ in ahead)), ways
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
        for role in NUMBER_ROLES
        if role in layout.roles
    }
    ranks, _ = read.pop("rank", (None, None))
    values, words = next(iter(read.values()), (None, None))
    docs = batch.columns["doc"].packed()
    if layout.separator is not None or layout.width == 3:  # TREC's ids may hold anything
        check_no_lists(docs, lambda row: f"{layout.name}, line {batch.lines[row]}")
    entries = Entries(
        docs,
        values=values,
        ranks=ranks,
        words=words,
        unscored=_blank_cells(layout, batch, "score"),
        blank=_blank_cells(layout, batch, "doc"),
    )
    subtopics = batch.columns["subtopic"].packed() if "subtopic" in layout.roles else None
    if subtopics is not None and all((word == word[0]).all() for word in as_words(subtopics)):
        subtopics = np.broadcast_to(subtopics[:1].copy(), len(subtopics))  # as it mostly is
    stretches = stretches_of(batch.columns["query"].packed())
    noticed = layout.noticed._replace(tag=batch.tag)
    if "tag" in batch.columns:
        tags = batch.columns["tag"].packed()
        noticed = noticed._replace(tags=tuple(unpack(tags[distinct(tags)[0][:_MOST_TAGS]])))
    return Parsed(batch.lines, *stretches, entries, subtopics, noticed), noted


def _blank_cells(layout: Layout, batch: Batch, role: str) -> Bools | None:
    if layout.separator is None or role not in batch.columns:
        return None
    blank: Bools = batch.columns[role].starts == batch.columns[role].ends
    return blank if blank.any() else None


def _numbers(
    layout: Layout, batch: Batch, role: str, known: Ways, noted: Ways
) -> tuple[Floats, Array | None]:
    """A column's numbers and, for labels, any words."""
    written = fields = batch.columns[role]
    patterns = {"fraction": "[.,eEnN]"} if role == RANK_OR_SCORE else {}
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
        position = error.position
    filled, scores = (fields.ends > fields.starts).nonzero()[0], np.full(len(batch.lines), np.nan)
    if role == "score" and len(filled) < len(scores):  # blank scores may stand for none
        try:
            scores[filled] = parse(fields.take(filled))
            return scores, None
        except NotANumberError as error:
            position = filled[error.position]
    text = written.take(np.array([position])).strings()[0]
    problem = f"the {role} is not a number. Write it like 12 or 0.5, or check the columns."
    raise line_error(layout.name, batch.lines[position], text, problem)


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


_MOST_SUBTOPICS = 100
_EARLIEST_TIME = 1e8  # in seconds since 1970


def settled(
    layout: Layout, parts: Iterator[RawRows], ways: Ways, reading: Reading
) -> Iterator[RawRows]:
    """The parts, with their columns in their roles. A verdict on the file comes with the last."""
    if RANK_OR_SCORE in layout.roles:
        yield from _third_column(parts, ways, reading.order, reading.trec)
    elif layout.assumed and "rank" in layout.roles:
        yield from _four_column_run(parts)
    else:
        for rows in parts:
            if layout.assumed and reading.side != "run":
                _check_second_column(rows)
            yield rows


def _counts_up(values: Floats, offsets: Ints) -> bool:
    """Whether they go up by one from 0 or 1 in every query."""
    offsets = np.unique(offsets)  # without the queries that have no row
    starts = values[offsets[:-1]]
    if not ((starts == 0) | (starts == 1)).all():
        return False
    return bool((values == ranges(starts.astype(np.int64), lengths_of(offsets))).all())


def _four_column_run(parts: Iterator[RawRows]) -> Iterator[RawRows]:
    """ColBERT's: query, doc, rank, score."""
    counts_up, longest, place = True, 0, ""
    for rows in parts:
        ranks: Any = rows.ranks
        place, longest = place or rows.where(0), max(longest, lengths_of(rows.offsets).max())
        counts_up = counts_up and _counts_up(ranks, rows.offsets)
        yield rows
    if not counts_up or longest < 2:
        raise InputError(
            f"{place}: four fields look like judgments, not a run, unless the third counts up as "
            f'a rank does. {SWAPPED} If this is a run, pass columns={{"query": 0, "doc": 1, '
            '"rank": 2, "score": 3} to ir.Run.'
        )


def _third_column(
    parts: Iterator[RawRows], ways: Ways, order: str | None, trec: bool
) -> Iterator[RawRows]:
    """It is a rank if it counts up in every query, and else a score unless it looks like a rank."""
    as_ranks: bool | None = None  # until the first part is seen
    is_ranking, rises, start = True, False, ""
    last = None
    for rows in parts:
        if last is not None:
            yield last
        last = rows
        if rows.values is None or not len(rows.values):
            continue
        values = rows.values
        start = start or f"{rows.where(0)}: the third column ({values[0]:g}, ...)"
        if as_ranks is not False:
            counts_up = order == "rank" or _counts_up(values, rows.offsets)
            if as_ranks and not counts_up:
                raise StartOverError
            as_ranks = counts_up
        if as_ranks:
            rows.values, rows.ranks = None, values
        elif is_ranking := is_ranking and _is_own_ranking(values, np.unique(rows.offsets)):
            rises = rises or bool(neighbours(np.greater, values, rows.offsets).any())
        role = "rank" if as_ranks else "score"
        rows.noting(roles={"query": 0, "doc": 1, role: 2})
    if last is None:
        return
    choose = 'Pass columns={"score": 2} or columns={"rank": 2} to ir.Run.'
    if as_ranks is False and order != "input":
        if (RANK_OR_SCORE, "fraction") not in ways:
            raise InputError(
                f"{start} holds whole numbers that do not count up, so they may be ranks, scores "
                f"or labels. {choose} {SWAPPED}"
            )
        if is_ranking and rises and (order is None or trec):
            last.noting(
                fault=f"{start} numbers each query's rows as ranks would, but out of order, so "
                f"it may hold ranks or scores. {choose}"
            )
    yield last


def _is_own_ranking(values: Floats, offsets: Ints) -> bool:
    """Whether each query's values are their own ranks, from 0 or 1, under some rule for ties."""
    with np.errstate(invalid="ignore"):
        if not all((part * 2 % 1 == 0).all() for part in (values[:64], values)):
            return False
    ascending, query = values[argsort_within(values, offsets)], owners(offsets)
    ties = run_offsets(query, ascending)
    query, level, size = query[ties[:-1]], ascending[ties[:-1]], lengths_of(ties)
    below, levels = ties[:-1] - offsets[query], np.bincount(query)
    rules = [below, below + (size - 1) / 2, below + size - 1]
    # Dense ranks, unless the ties are so many that the values could be grades.
    rules.append(np.where((2 * levels > lengths_of(offsets))[query], ranges(0, levels), np.nan))
    fits = np.zeros(len(levels), bool)
    for ranks in rules:
        for first in (0, 1):
            fits |= np.bincount(query, level != ranks + first) == 0
    return bool(fits.all())


def _check_second_column(rows: RawRows) -> None:
    """TREC's may hold rounds or subtopics. In a file of ratings, it holds the documents."""
    second = rows.subtopics() if rows.subtopics else np.zeros(1)
    is_constant = all((word == word[:1]).all() for word in as_words(second))
    if is_constant or np.isin(second, np.array(ITERATIONS, second.dtype)).all():
        rows.subtopics = None
        return
    heads, code = distinct(second)
    in_query = np.bincount(
        np.unique(pair_keys(owners(rows.offsets), code, len(heads))) // len(heads)
    )
    docs = rows.ids.array()
    third = distinct(docs)[0]
    may_be_ratings = to_floats(unpack(docs[third])) is not None
    has_more = len(third) > len(heads) or (len(third) == len(heads) and not may_be_ratings)
    are_times = rows.values is not None and bool((rows.values > _EARLIEST_TIME).all())
    fits = in_query.max() <= _MOST_SUBTOPICS and has_more and rows.noticed.in_stretches
    if are_times or not fits:
        ratings = 'columns={"query": 0, "doc": 1, "label": 2} for ratings, '
        raise InputError(
            f"{rows.where(0)}: these four columns may be TREC's (query, unused, doc, label), but "
            "the second varies as ids do, as in a file of ratings (user, item, rating, time). "
            "Name them by position from 0, in ir.Qrels: pass "
            f"{ratings if may_be_ratings else ''}"
            'columns={"query": 0, "doc": 2, "label": 3} for TREC, or '
            'columns={"query": 1, "doc": 2, "label": 3} after row numbers.'
        )
