"""The layout of a text table, and its rules for what is a row."""

from __future__ import annotations

import csv
import re
from typing import NamedTuple

from irmetrics.readers.files.decimals import is_number
from irmetrics.readers.files.text import line_error

BLANKS = " \t\v\f"
_FILLER = re.compile(r'[\s,;"]*$|[ \t]*#(\s|$)')
_FIELD = re.compile(f"[^{BLANKS}]+")


class Line(NamedTuple):
    number: int
    text: str

    @property
    def begins_with_hash(self) -> bool:
        return self.text.lstrip(BLANKS).startswith("#")


class Layout(NamedTuple):
    """How to read the rows of a text table."""

    name: str  # of the file
    separator: str | None
    width: int
    roles: dict[str, int]  # the role "x" is a third column that may be a rank or a score
    tagged: bool = False  # a TREC run, whose last column is a tag that more fields may follow

    def cells(self, text: str) -> list[str]:
        return split(text, self.separator)

    def shape_problem(self, cells: list[str]) -> str | None:
        """Why this many cells are not a row."""
        count = len(cells)
        if self.separator is not None:
            if any(cell.strip() for cell in cells[self.width :]):
                return (
                    f"there are {count} cells, but {self.width} columns. Put quotes around a "
                    f"cell that holds {self.separator!r}."
                )
            empty = (
                role for role, at in self.roles.items() if not "".join(cells[at : at + 1]).strip()
            )
            return next(
                (f"the {role_in_words(role)} is missing. Fill it in." for role in empty), None
            )
        if count < self.width:
            return (
                f"too few fields: {count} where {self.width} belong. Complete or remove the line."
            )
        if count > self.width and (not self.tagged or is_number(cells[self.width - 1])):
            return f"too many fields: {count} where {self.width} belong. Take any space out of ids."
        return None

    def reads_as_row(self, text: str) -> bool:
        cells = self.cells(text)
        return self.shape_problem(cells) is None and all(
            is_number(cells[at].replace(",", "."))
            for role, at in self.roles.items()
            if role not in ("query", "doc")
        )

    def is_skipped(self, line: Line) -> bool:
        """Whether a line is blank, bare separators or a comment. Possible data is refused."""
        if is_filler(line.text):
            return True
        if not line.begins_with_hash:
            return False
        if self.reads_as_row(line.text):
            problem = (
                'this may be a comment or a row. Begin a comment with "# ", and no id with "#".'
            )
            raise line_error(self.name, *line, problem)
        return True


def role_in_words(role: str) -> str:
    return "rank or score" if role == "x" else role


def is_filler(text: str) -> bool:
    return _FILLER.match(text) is not None


def split(text: str, separator: str | None) -> list[str]:
    if separator is None:
        return _FIELD.findall(text)
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]
