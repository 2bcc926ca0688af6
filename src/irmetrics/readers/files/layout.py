"""The layout of a text table, and its rules for what is a row."""

from __future__ import annotations

import re
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

from irmetrics.readers.files.decimals import is_number
from irmetrics.readers.files.text import LONGEST_LINE, line_error
from irmetrics.readers.raw import Noticed

BLANKS = " \t\v\f"
_FILLER = re.compile(r'[\s,;"]*$|[ \t]*#(\s|$)')
_FIELD = re.compile(f"[^{BLANKS}]+")
SWAPPED = "Judgments come first, the run second."
_MAY_BE_BLANK = ("label", "subtopic")


def _own_csv() -> Any:
    """A second instance of csv's parser. Its limit on a cell is then not the whole program's."""
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _own_csv()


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
    label_words: frozenset[str] = frozenset()  # those that the user gives numbers
    tagged: bool = False  # a TREC run, whose last column is a tag that more fields may follow
    header: bool = False
    wordy: bool = False  # labels that are no numbers
    assumed: str = ""  # of four unnamed columns: that they are "TREC" judgments, or hold "ranks"
    noticed: Noticed = Noticed()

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
                role
                for role, at in self.roles.items()
                if (at >= count and role != "subtopic")
                or (role not in _MAY_BE_BLANK and not cells[at].strip())
            )
            return next(
                (f"the {role_in_words(role)} is missing. Fill it in." for role in empty), None
            )
        if count < self.width:
            return (
                f"too few fields: {count} where {self.width} belong. Complete or remove the line."
            )
        if (
            self.tagged
            and count >= 2 * self.width - 1
            and cells[1] in cells[self.width : self.width + 2]
        ):
            return "two rows run together, as when files are joined. Put a line break between them."
        if count > self.width and (not self.tagged or is_number(cells[self.width - 1])):
            return f"too many fields: {count} where {self.width} belong. Take any space out of ids."
        return None

    def reads_as_row(self, text: str) -> bool:
        return self.are_a_row(self.cells(text))

    def are_a_row(self, cells: list[str]) -> bool:
        return self.shape_problem(cells) is None and all(
            is_number(cells[at].replace(",", "."))
            or (role == "label" and (self.wordy or cells[at] in {"", *self.label_words}))
            for role, at in self.roles.items()
            if role not in ("query", "doc", "subtopic")
        )

    def is_skipped(self, line: Line) -> bool:
        """Whether a line is blank, bare separators or a comment. Possible data is refused."""
        if not line.begins_with_hash:
            return is_filler(line.text)
        in_cells = self.header and self.separator is not None
        if (is_filler(line.text) and not in_cells) or not self.reads_as_row(line.text):
            return True
        if (
            in_cells and 0 not in self.roles.values()
        ):  # its first cell is only text, such as a title
            return False
        advice = 'Begin a comment with "# ", and no id with "#".'
        if in_cells:
            advice = "Put quotes around its first cell if it is a row, or else delete the line."
        raise line_error(self.name, *line, f"this may be a comment or a row. {advice}")


def role_in_words(role: str) -> str:
    return "rank or score" if role == "x" else role


def is_filler(text: str) -> bool:
    return _FILLER.match(text) is not None


def split(text: str, separator: str | None) -> list[str]:
    if separator is None:
        return _FIELD.findall(text)
    try:
        cells: list[str] = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]
