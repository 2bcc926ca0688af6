"""The separator and columns of a text table with no header, from the shape of its first rows."""

from __future__ import annotations

import re
from typing import Any

from irmetrics.readers.files.layout import BLANKS, SWAPPED, Layout, Line, split
from irmetrics.readers.files.text import line_error
from irmetrics.readers.raw import Noticed, Reading
from irmetrics.readers.required import assign_roles
from irmetrics.readers.roles import chosen_columns

_TREC_RUN = {"query": 0, "doc": 2, "rank": 3, "score": 4}
_TREC_JUDGMENTS = {"query": 0, "subtopic": 1, "doc": 2, "label": 3}
ITERATIONS = ("0", "Q0")  # TREC's second field, as nearly everyone writes it
_FOUR_COLUMN_RUN = {"query": 0, "doc": 1, "rank": 2, "score": 3}


def without_header(name: str, head: list[Line], reading: Reading) -> tuple[Layout, int]:
    """The layout that the first row's shape and the user's `columns` imply."""
    first, chosen = head[0], chosen_columns(reading)
    separator = _separator(head)
    cells = split(first.text, separator)
    rows = [line for line in head if "" in reading.label_words] or [first]  # its label may be blank
    filled = max(_filled(split(line.text, separator)) for line in rows)
    cells = cells[:filled]
    width = len(cells)
    if any(isinstance(column, str) for column in chosen.values()):
        # No header has those names, so this raises and says which is absent.
        assign_roles(cells, reading, f"{name}, line {first.number}")
    seconds = {"".join(split(line.text, separator)[1:2]) for line in head}
    trec = separator is None or seconds.issubset(ITERATIONS)
    has_value = reading.order == "input" or not chosen.keys().isdisjoint(("label", "score", "rank"))
    complete = {"query", "doc"} <= set(chosen) and (
        has_value or reading.side == "ids to drop" or width == 2
    )
    usual = {} if complete else _usual_roles(name, first, cells, trec, reading)
    departs = {chosen.get(role, usual.get(role)) for role in ("query", "doc")} != {
        usual.get(role) for role in ("query", "doc")
    }
    if departs and usual:  # then nothing says where the values are
        usual = {role: usual[role] for role in ("query", "doc")}
    if {"score", "rank"} & set(chosen):
        usual.pop("x", None)
    roles: dict[str, Any] = {
        role: at for role, at in usual.items() if at not in chosen.values()
    } | chosen
    third = {"x": roles.pop("x")} if "x" in roles else {}
    second = (
        {}
        if "subtopic" in chosen
        else {"subtopic": roles.pop("subtopic")}
        if "subtopic" in roles
        else {}
    )
    checked = reading._replace(columns=roles, order="input" if third else reading.order)
    roles = assign_roles(range(width), checked, f"{name}, line {first.number}") | third | second
    if width == 4 and roles | {"subtopic": 1} == _TREC_JUDGMENTS and "subtopic" not in chosen:
        roles = dict(_TREC_JUDGMENTS)
    assumed = ""
    if (
        width == 4
        and usual
        and not departs
        and not reading.trec
        and not {"doc", "subtopic"} & set(chosen)
    ):
        assumed = "TREC" if reading.side != "run" else "ranks" if "rank" in roles else ""
    tagged = not complete and width >= 6
    noticed = Noticed(named_subtopics=chosen.get("subtopic") is not None)
    layout = Layout(
        name,
        separator,
        6 if tagged else width,
        roles,
        reading.label_words,
        tagged,
        assumed=assumed,
        noticed=noticed,
    )
    # Columns given by position may lie under a header of unknown names.
    is_header = complete and not any(character.isdigit() for character in first.text)
    is_header = is_header and not layout.reads_as_row(first.text)
    in_words = reading.label_words - {""} or not any(layout.reads_as_row(x.text) for x in head)
    if "label" in roles and in_words:
        is_header = False  # the labels are words, so this may be a row
    return layout._replace(header=is_header), first.number if is_header else 0


def _filled(cells: list[str]) -> int:
    """How many cells there are before any blank ones at the end."""
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=1)


def _separator(head: list[Line]) -> str | None:
    """Blanks, unless the first lines are plainly cut by something else."""
    texts = [line.text.strip(BLANKS) for line in head]
    words = [split(text, None) for text in texts]
    for separator in (";", ","):
        loose = len(words[0]) < 3 or words[0][0].endswith(separator)
        if loose and separator in texts[0] and "\t" not in texts[0]:
            return separator
    if re.match(r'"[^"]*"\t(0\t)?"[^"]*"(\t|$)', texts[0]):
        return "\t"
    if all(text.count("\t") == 2 and "\t\t" not in text for text in texts):
        # Three cells, unless it is TREC's second field that a space sets off.
        trec = all(len(row) in (4, 6) and row[1] in ITERATIONS for row in words)
        decimal_commas = any("," in row[-1] for row in words)
        if not trec and (decimal_commas or any(len(row) > 3 for row in words)):
            return "\t"
    tabs = {line.text.count("\t") for line in head}
    if (tabs, {len(row) for row in words}) in (({2}, {2, 3}), ({3}, {3, 4})):
        return "\t"  # some labels are blank
    if tabs == {3} and {len(row) for row in words} == {4} and any("," in x[3] for x in words):
        return "\t"  # decimal commas
    return None


def _usual_roles(
    name: str, first: Line, cells: list[str], trec: bool, reading: Reading
) -> dict[str, int]:
    is_run, width = reading.side == "run", len(cells)
    if is_run and width == 4 and re.fullmatch(r"[01]([.,]0*)?", cells[2]) and not reading.trec:
        return dict(_FOUR_COLUMN_RUN)
    if width == 3:
        third = {"run": {"x": 2}, "judgments": {"label": 2}}.get(reading.side, {})
        return {"query": 0, "doc": 1} | third
    problem = ""
    if trec and width == 4:
        if not is_run:
            return {
                role: at
                for role, at in _TREC_JUDGMENTS.items()
                if role != "label" or reading.side == "judgments"
            }
        problem = f"four fields look like judgments, not a run. {SWAPPED} "
    elif trec and width >= 6:
        if is_run:
            return dict(_TREC_RUN)
        problem = f"{width} fields look like a run, not judgments. {SWAPPED} "
    shape = "query Q0 doc rank score tag" if is_run else "query 0 doc label"
    raise line_error(
        name,
        *first,
        f"{problem or 'this is neither a row nor a header with known names. '}A row is "
        f'"{shape}" or has three columns. Remove any other line, or give the layout with '
        f'columns={{"query": 0, "doc": 1, "{reading.value_name}": 2}}, by position or by name.',
    )
