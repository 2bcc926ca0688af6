"""A text table's separator, header and columns, worked out from its first lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain
from typing import Any, NamedTuple

from irmetrics.errors import InputError
from irmetrics.readers.columns import (
    ROLES_OF,
    SWAPPED,
    assign_roles,
    check_not_text,
    chosen_columns,
    name_the_roles,
    named_roles,
    noticed_in,
    spare_columns,
)
from irmetrics.readers.files.text import LONGEST_LINE, Block, empty_error, line_error
from irmetrics.readers.raw import Noticed, Reading
from irmetrics.readers.values import is_number, label_in_file

BLANKS = " \t\v\f"
_FILLER = re.compile(r'[\s,;"]*$|[ \t]*#(\s|$)|sep=.$')  # the last is Excel's hint
_FIELD = re.compile(f"[^{BLANKS}]+")
_CONTENT = re.compile(rb"^(?![ \t]*#\s)[^\S\n]*[^\s].*", re.MULTILINE)
_HEAD_LINES = 40  # a header is sought among this many lines of content
_SEPARATORS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", None: "fields between blanks"}
_MAY_BE_BLANK = ("label", "score", "subtopic")
ITERATIONS = ("0", "Q0")  # TREC's second field, as nearly everyone writes it
RANK_OR_SCORE = "rank or score"  # the role of a third column, until its values show which
NUMBER_ROLES = (RANK_OR_SCORE, "label", "score", "rank")

# The layouts that need no header: for each side, the roles of so many columns.
_TREC_JUDGMENTS = {"query": 0, "subtopic": 1, "doc": 2, "label": 3}
_TREC_RUN = {"query": 0, "doc": 2, "rank": 3, "score": 4}
_KNOWN_LAYOUTS: dict[tuple[str, int], dict[str, int]] = {
    ("judgments", 3): {"query": 0, "doc": 1, "label": 2},
    ("judgments", 4): _TREC_JUDGMENTS,
    ("run", 3): {"query": 0, "doc": 1, RANK_OR_SCORE: 2},
    ("run", 4): {"query": 0, "doc": 1, "rank": 2, "score": 3},  # ColBERT's
    ("run", 6): _TREC_RUN,
    ("ids to drop", 3): {"query": 0, "doc": 1},
    ("ids to drop", 4): {"query": 0, "subtopic": 1, "doc": 2},
}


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
    roles: dict[str, int]
    label_words: frozenset[str] = frozenset()  # those that the user gives numbers
    tagged: bool = False  # a TREC run, whose last column is a tag that more fields may follow
    header: bool = False
    scored: bool = False  # some row has a score, so that a blank one cannot stand for none
    wordy: bool = False  # labels that are no numbers
    assumed: bool = False  # four unnamed columns, whose values must bear out their roles
    noticed: Noticed = Noticed()

    @property
    def form(self) -> str:
        """The format, in words."""
        is_trec = self.tagged or self.roles == _TREC_JUDGMENTS
        form = "TREC" if is_trec and self.separator in (None, "\t") else _SEPARATORS[self.separator]
        if self.header:
            return f"{form}, with a header"
        return form if is_trec else f"{form}, with no header"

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
            if self.is_blank_row(cells):
                return None
            may_be_blank = ("label", "subtopic") if self.scored else _MAY_BE_BLANK
            empty = (
                role
                for role, at in self.roles.items()
                if (at >= count and role != "subtopic")
                or (role not in may_be_blank and not cells[at].strip())
            )
            return next((f"the {role} is missing. Fill it in." for role in empty), None)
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

    def is_blank_row(self, cells: list[str]) -> bool:
        """Whether these cells name a query, and no document or value."""
        filled = {role for role, at in self.roles.items() if at < len(cells) and cells[at].strip()}
        return len(cells) > 1 and filled - {"subtopic"} == {"query"}

    def spare_cells(self, text: str) -> dict[Any, str]:
        """The cells of a line that have no role, by the names of their columns."""
        cells, names = self.cells(text), self.noticed.header
        return {names[at]: cells[at] for at in spare_columns(names, self.roles) if at < len(cells)}

    def reads_as_row(self, text: str) -> bool:
        return self.are_a_row(self.cells(text))

    def are_a_row(self, cells: list[str]) -> bool:
        if self.shape_problem(cells) is not None:
            return False
        values = ((role, at) for role, at in self.roles.items() if role in NUMBER_ROLES)
        if self.is_blank_row(cells):
            return self.header  # with none, a title that a spreadsheet padded looks the same
        return all(self._is_value(role, cells[at]) for role, at in values)

    def _is_value(self, role: str, cell: str) -> bool:
        if is_number(cell.replace(",", ".")) or (not cell and role in _MAY_BE_BLANK):
            return True
        is_word = self.wordy or cell in self.label_words or label_in_file(cell) is not None
        return role == "label" and is_word

    def is_skipped(self, line: Line) -> bool:
        """Whether a line is blank, bare separators or a comment. Possible data is refused."""
        if not line.begins_with_hash:
            return is_filler(line.text)
        in_cells = self.header and self.separator is not None
        if self.separator is not None and self.roles["query"] == 0 and not is_filler(line.text):
            cells = self.cells(line.text)  # of a query such as "#10 envelopes", or of a comment
            is_heading = cells[1:] == list(self.noticed.header[1:])
            return is_heading or not (
                self.are_a_row(cells) or (in_cells and len(cells) == self.width)
            )
        if (is_filler(line.text) and not in_cells) or not self.reads_as_row(line.text):
            return True
        if in_cells and 0 not in self.roles.values():
            return False  # its first cell is only text, such as a title
        advice = 'Begin a comment with "# ", and no id with "#".'
        if in_cells:
            advice = "Put quotes around its first cell if it is a row, or else delete the line."
        raise line_error(self.name, *line, f"this may be a comment or a row. {advice}")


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


def find_layout(
    name: str, blocks: Iterator[Block], reading: Reading
) -> tuple[Layout, Iterator[Block]]:
    """The layout, and the blocks from the line after any header."""
    head, seen = _first_lines(blocks)
    if not head:
        raise empty_error(name)
    found = _with_header(name, head, reading)
    rows = [line for line in head if not line.begins_with_hash]
    layout, header = found or _without_header(name, rows or head, reading)
    below = [line.text for line in rows if line.number > header]
    layout = layout._replace(wordy=not all(map(layout.reads_as_row, below)))
    for line in head:
        cells = layout.cells(line.text)
        if line.number < header and layout.are_a_row(cells) and not layout.is_blank_row(cells):
            problem = 'this may be data, above the header. Move it, or begin it with "# ".'
            raise line_error(name, *line, problem)
    is_like_trec = layout.width == 6 and layout.roles["doc"] == 2 and 5 not in layout.roles.values()
    if reading.checking and (layout.tagged or (is_like_trec and not layout.header)):
        layout = layout._replace(roles=layout.roles | {"tag": 5})
    elif reading.order == "score" and layout.tagged and "score" in layout.roles:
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
                check_not_text(names, roles, text.copy, reading, f"{name}, line {line.number}")
            except InputError as error:
                found = found or error
                continue
            tagged = separator is None and len(names) == 6 and 5 not in roles.values()
            layout = Layout(
                name,
                separator,
                len(names),
                roles,
                reading.label_words,
                tagged=tagged,
                header=True,
                noticed=noticed_in(names, roles, reading),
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


def _without_header(name: str, head: list[Line], reading: Reading) -> tuple[Layout, int]:
    """The layout that the first row's shape and the user's `columns` imply."""
    first, chosen = head[0], chosen_columns(reading)
    place = f"{name}, line {first.number}"
    headed = _unknown_header(head, reading)
    separator = headed[0] if headed else _separator(head, chosen)
    cells = _first_row(head, separator)
    says_all = {"query", "doc"} <= chosen.keys() and (
        chosen.keys() & set(NUMBER_ROLES)
        or reading.order == "input"
        or reading.side == "ids to drop"
        or len(cells) == 2
    )
    if (headed and not says_all) or any(isinstance(column, str) for column in chosen.values()):
        assign_roles(cells, reading, place)  # it raises, and says which name or role is absent
    known = {} if says_all else _known_layout(name, head, separator, cells, reading)
    moves_ids = {chosen.get(role, known.get(role)) for role in ("query", "doc")} != {
        known.get(role) for role in ("query", "doc")
    }
    if moves_ids:  # then nothing says where the values are
        known = {role: at for role, at in known.items() if role in ("query", "doc")}
    roles = _with_chosen(known, len(cells), reading, place)
    tagged = not says_all and len(cells) >= 6
    width = 6 if tagged else len(cells)
    assumed = bool(known) and not moves_ids and not chosen.keys() & {"doc", "subtopic"}
    header = ["the tag" if tagged and at == 5 else f"column {at}" for at in range(width)]
    layout = Layout(
        name,
        separator,
        width,
        roles,
        reading.label_words,
        tagged=tagged,
        assumed=width == 4 and assumed and not reading.trec,
        noticed=Noticed(
            header=tuple(cells if headed else header),
            roles=roles,
            is_table=True,
            named_subtopics=chosen.get("subtopic") is not None,
        ),
    )
    has_header = bool(headed or (says_all and _is_heading(layout, head)))
    return layout._replace(header=has_header), first.number if has_header else 0


def _first_row(head: list[Line], separator: str | None) -> list[str]:
    """The first line's cells, without blank ones at the end that no other row fills."""
    rows = [split(line.text, separator) for line in head]
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=1)
    return rows[0][:width]


def _unknown_header(head: list[Line], reading: Reading) -> tuple[str | None] | None:
    """The separator, if the first line is words that stand over a column of numbers."""
    for separator in _SEPARATORS:
        names, *rows = (split(line.text, separator) for line in head)
        words = {name for name in names if label_in_file(name.replace(",", ".")) is None}
        if len(words) < 2 or words != set(names) or not reading.label_words.isdisjoint(words):
            continue
        if not rows or {len(row) for row in rows} != {len(names)}:
            continue
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        recurs = any(name in cells for name, cells in columns.items())  # as a query's id does
        if not recurs and any(name and _are_numbers(cells) for name, cells in columns.items()):
            return (separator,)
    return None


def _are_numbers(cells: Iterable[str]) -> bool:
    filled = [cell.replace(",", ".") for cell in cells if cell]
    return bool(filled) and all(label_in_file(cell) is not None for cell in filled)


def _is_heading(layout: Layout, head: list[Line]) -> bool:
    """Whether the first line, though its names are unknown, is no row of the user's `columns`."""
    first = head[0].text
    if any(map(str.isdigit, first)) or layout.reads_as_row(first):
        return False
    if "label" not in layout.roles:
        return not layout.is_blank_row(layout.cells(first))
    has_numbers = any(layout.reads_as_row(line.text) for line in head)
    is_blank = layout.is_blank_row(layout.cells(first))
    return has_numbers and not is_blank and not layout.label_words - {""}  # else it may be a word


def _separator(head: list[Line], chosen: dict[str, Any]) -> str | None:
    """Blanks, unless the first lines are plainly cut by something else."""
    texts = [line.text.strip(BLANKS) for line in head]
    words = [split(text, None) for text in texts]
    for separator in (";", ","):
        is_loose = len(words[0]) < 3 or words[0][0].endswith(separator)
        if is_loose and separator in texts[0] and "\t" not in head[0].text:
            return separator
    if re.match(r'"[^"]*"\t(0\t)?"[^"]*"(\t|$)', texts[0]):
        return "\t"
    return "\t" if _only_tabs_separate(head, words, chosen) else None


def _only_tabs_separate(head: list[Line], words: list[list[str]], chosen: dict[str, Any]) -> bool:
    """Whether a cell may hold a space or a decimal comma, or be blank."""
    counts = {line.text.count("\t") for line in head}
    tabs = counts.pop()
    if counts or not tabs:
        return False
    widths = {len(row) for row in words}
    has_commas = any("," in row[-1] for row in words)
    if all((len(row) == 4 or len(row) >= 6) and row[1] in ITERATIONS for row in words):
        return tabs == 3 and widths == {4} and has_commas  # TREC's, which may mix its blanks
    positions = [at for at in chosen.values() if isinstance(at, int)]
    if positions and max(positions) <= tabs:
        return True
    if tabs == 1:  # two cells, unless a space sets off a third field
        return widths != {3} or not _are_numbers(row[-1] for row in words)
    if any("\t\t" in line.text.strip(BLANKS) for line in head):  # tabs that only align the fields
        return False
    return tabs <= 3 and (has_commas or len(widths) > 1 or max(widths) > tabs + 1)


def _known_layout(
    name: str, head: list[Line], separator: str | None, cells: list[str], reading: Reading
) -> dict[str, int]:
    """The roles of the layout that the first row has. Any other is an error."""
    width, is_run = min(len(cells), 6), reading.side == "run"
    seconds = {"".join(split(line.text, separator)[1:2]) for line in head}
    may_be_trec = separator is None or seconds.issubset(ITERATIONS)
    fits = width == 3 or may_be_trec
    if is_run and width == 4:  # its third column must begin as a rank does
        fits = not reading.trec and re.fullmatch(r"[01]([.,]0*)?", cells[2]) is not None
    if fits and (reading.side, width) in _KNOWN_LAYOUTS:
        return _KNOWN_LAYOUTS[reading.side, width]
    problem = "this is neither a row of a known layout nor a header with known names."
    if may_be_trec and width == 4:
        problem = f"four fields look like judgments, not a run. {SWAPPED}"
    elif may_be_trec and width == 6:
        problem = f"{len(cells)} fields look like a run, not judgments. {SWAPPED}"
    shape = "query Q0 doc rank score tag" if is_run else "query 0 doc label"
    raise line_error(
        name,
        *head[0],
        f'{problem} A row is "{shape}" or has three columns; remove any other line. '
        f"{name_the_roles(cells, reading)}",
    )


def _with_chosen(known: dict[str, int], width: int, reading: Reading, place: str) -> dict[str, int]:
    """The user's `columns`, checked, with the roles of a known layout that they leave free."""
    chosen = chosen_columns(reading)
    free = {
        role: at for role, at in known.items() if role not in chosen and at not in chosen.values()
    }
    if chosen.keys() & {"score", "rank"}:
        free.pop(RANK_OR_SCORE, None)
    nameable = {role: at for role, at in free.items() if role in ROLES_OF[reading.side]}
    roles = free | assign_roles(range(width), reading._replace(columns=nameable | chosen), place)
    is_trec = width == 4 and roles | {"subtopic": 1} == _TREC_JUDGMENTS
    return dict(_TREC_JUDGMENTS) if is_trec and "subtopic" not in chosen else roles
