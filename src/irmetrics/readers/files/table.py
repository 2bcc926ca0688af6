"""From a file's batches of text fields to rows."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np

from irmetrics.errors import InputError
from irmetrics.ids.packing import Fields, concatenate, unpack
from irmetrics.readers.files.decimals import NotANumberError, parse
from irmetrics.readers.files.layout import Layout, role_in_words
from irmetrics.readers.files.splitting import Batch
from irmetrics.readers.files.text import empty_error, line_error
from irmetrics.readers.raw import Reading, Rows
from irmetrics.readers.tabular import Entries, group_entries, stretches_of
from irmetrics.segments import Array, Floats, Ints, lengths_of, neighbours

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Collector:
    """Gathers a file's rows a batch at a time, and remembers their lines."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: dict[str, list[Array]] = {}
        self.starts = [0]
        self.lines: list[range | Ints] = []

    def add(self, lines: range | Ints, queries: Array, entries: Entries) -> None:
        self.starts.append(self.starts[-1] + len(lines))
        self.lines.append(lines)
        heads, counts = stretches_of(queries)
        for key, column in {"heads": heads, "counts": counts, **entries._asdict()}.items():
            if column is not None:
                self.columns.setdefault(key, []).append(column)

    def where(self, row: int) -> str:
        batch = bisect_right(self.starts, row) - 1
        return f"{self.name}, line {self.lines[batch][row - self.starts[batch]]}"

    def rows(self) -> Rows:
        if not self.lines:
            raise empty_error(self.name)
        # One column at a time, so that its parts are freed before the next is joined.
        joined: dict[str, Any] = {
            key: concatenate(self.columns.pop(key)) for key in list(self.columns)
        }
        entries = Entries._make(map(joined.get, Entries._fields))
        return group_entries(self.name, joined["heads"], joined["counts"], entries, self.where)


class _Numbers:
    """Reads one column of numbers, and keeps track of how they are written."""

    def __init__(self, layout: Layout, role: str) -> None:
        self.layout, self.role = layout, role
        self.allows_commas = layout.separator not in (None, ",")
        self.first: dict[str, tuple[int, str]] = {}  # a way of writing, and its first line and text

    def read(self, batch: Batch) -> Floats:
        fields = batch.columns[self.role]
        if self.role == "x" and "fraction" not in self.first:
            self._note("fraction", "[.,eE]", batch)
        if self.allows_commas and "point" not in self.first:
            self._note("point", r"\.", batch)
        if self.allows_commas and b"," in fields.data:
            for way, pattern in (
                ("comma", ","),
                ("no comma", "^[^,\n]+$"),
                ("not thousands", f"^(?!{_THOUSANDS.pattern}$).*,"),
            ):
                if way not in self.first:
                    self._note(way, pattern, batch)
            fields = Fields(fields.data.replace(b",", b"."), fields.starts, fields.ends)
        try:
            return parse(fields)
        except NotANumberError as error:
            text = batch.columns[self.role].take(np.array([error.position])).strings()[0]
            what = role_in_words(self.role)
            problem = f"the {what} is not a number. Write it like 12 or 0.5, or check the columns."
            raise line_error(self.layout.name, batch.lines[error.position], text, problem) from None

    def _note(self, way: str, pattern: str, batch: Batch) -> None:
        packed = batch.columns[self.role].packed()
        is_one_character = way in ("point", "fraction") and packed.dtype.kind == "S"
        if is_one_character and not re.search(pattern.encode(), packed.tobytes()):
            return
        texts = unpack(packed)
        at = next((at for at, text in enumerate(texts) if re.search(pattern, text)), None)
        if at is not None:
            self.first[way] = int(batch.lines[at]), texts[at]

    def check_commas(self) -> None:
        """Refuse a column in which a comma may set off thousands."""
        first = self.first
        if "comma" not in first:
            return
        may_be_thousands = "no comma" in first and "not thousands" not in first
        if "point" in first or (may_be_thousands and self.layout.separator == "\t"):
            line, text = first.get("point") or first["no comma"]
            problem = (
                f"the comma may mark decimals or thousands, given {text!r} on line {line}. "
                "Write all numbers with a decimal point and no thousands separator."
            )
            raise line_error(self.layout.name, *first["comma"], problem)


def read_batches(layout: Layout, batches: Iterator[Batch], reading: Reading) -> Rows:
    """Convert and group the rows of a text table."""
    collector = Collector(layout.name)
    numbers = {
        role: _Numbers(layout, role) for role in layout.roles if role not in ("query", "doc")
    }
    tag = ""
    for batch in batches:
        read = {role: column.read(batch) for role, column in numbers.items()}
        values = read.get("x", read.get(reading.value_name))
        entries = Entries(batch.columns["doc"].packed(), None, values, read.get("rank"))
        collector.add(batch.lines, batch.columns["query"].packed(), entries)
        tag = batch.tag
    for column in numbers.values():
        column.check_commas()
    rows = collector.rows()
    rows.tag = tag
    if "x" in numbers:
        _settle_third_column(rows, "fraction" in numbers["x"].first, reading)
    return rows


def _settle_third_column(rows: Rows, has_fraction: bool, reading: Reading) -> None:
    """It is a rank if it counts up by one from 0 or 1 in every query, or else perhaps a score."""
    values = rows.numbers
    starts = values[rows.offsets[:-1]]
    if ((starts == 0) | (starts == 1)).all() and not neighbours(
        np.less_equal, values, rows.offsets
    ).any():
        counted = starts + lengths_of(rows.offsets) - 1
        if (values[rows.offsets[1:] - 1] == counted).all() and (values == np.rint(values)).all():
            rows.values, rows.ranks = None, values
            return
    rows.check_finite(values, "score", infinite_too=True)
    if not has_fraction and reading.order != "input":
        raise InputError(
            f"{rows.where(0)}: the third column ({values[0]:g}, ...) holds whole numbers that do "
            'not count up, so they may be ranks, scores or labels. Pass columns={"score": 2} or '
            'columns={"rank": 2}. Judgments come first, the run second.'
        )
