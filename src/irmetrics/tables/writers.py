"""A table in each format."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeAlias

from irmetrics import checks
from irmetrics.errors import InputError, shown
from irmetrics.tables import SIGNIFICANT, Column, Table, escaping
from irmetrics.tables.escaping import printable

Escape: TypeAlias = Callable[[str], str]
BEST = "Bold"  # begins the note that says how the best value is marked


def text(table: Table) -> str:
    """Aligned columns for a terminal. A bold value has a * after it."""
    columns = list(map(_aligned, table.columns))
    rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if blocks := _blocks(table):
        widths, line = [escaping.width(column[0]) + 2 for column in columns], ""
        for name, start, _ in blocks:
            line += " " * max(sum(widths[:start]) - escaping.width(line), 2 * bool(line))
            line += printable(name, str)
        rows.insert(0, line)
    notes = [re.sub(f"^{BEST} marks", "* marks", printable(note, str)) for note in table.notes]
    return "\n".join([*rows, *([""] if notes else []), *notes])


def _aligned(column: Column) -> list[str]:
    cells = [printable(column.name, str), *_cells(column._replace(bold=(), marks=()), str)]
    widths = list(map(escaping.width, cells))
    widest = max(widths)
    gaps = [" " * (widest - width) for width in widths]
    if column.digits is None:
        return [cell + gap for cell, gap in zip(cells, gaps, strict=True)]
    tails = [""] * len(cells)
    if column.bold or column.marks:
        marks = column.marks or tails[1:]
        tails[1:] = ["* "[row not in column.bold] + mark for row, mark in enumerate(marks)]
    room = max(map(len, tails))
    return [
        gap + cell + tail.ljust(room) for gap, cell, tail in zip(gaps, cells, tails, strict=True)
    ]


def markdown(table: Table) -> str:
    head, *rows = _rows(_unblocked(table), escaping.markdown, "**{}**", "<sup>{}</sup>")
    rule = ["---" if column.digits is None else "--:" for column in table.columns]
    lines = [f"| {' | '.join(row)} |" for row in (head, rule, *rows)]
    notes = " ".join(printable(note, escaping.markdown) for note in table.notes)
    notes = re.sub(r"^[#+-]|^\d+(?=[.)] )", _not_a_block, notes)
    return "\n".join(lines + (["", notes] if notes else []))


def _not_a_block(start: re.Match[str]) -> str:
    """A name that begins a paragraph must not begin a heading or a list."""
    return f"{start[0]}\\" if start[0].isdigit() else f"\\{start[0]}"


def latex(
    table: Table, caption: str | None = None, label: str | None = None, escape: bool = True
) -> str:
    """A `table` environment that needs the booktabs package."""
    escaped = escaping.latex if checks.flag("escape", escape) else _sparing(table)
    head, *rows = (
        " & ".join(row).replace("↑", r"\uparrow").replace("↓", r"\downarrow") + r" \\"
        for row in _rows(table, escaped, r"\textbf{{{}}}", "$^{{{}}}$")
    )
    notes = " ".join(printable(note, escaped) for note in table.notes)
    lines = [r"\begin{table}", r"\centering"]
    if caption is not None or label is not None:
        title = printable(str(caption or "").strip(), escaping.latex if escape else str)
        title += "." * bool(notes and title and title[-1] not in ".?!:")
        lines.append(rf"\caption{{{f'{title} {notes}'.strip()}}}")
        notes = ""
    if label is not None:
        if not isinstance(label, str) or not re.fullmatch(r"[\w:./+ -]+", label):
            raise InputError(
                f'LaTeX cannot take the label {shown(label)}. Write it like "tab:main".'
            )
        lines.append(rf"\label{{{label}}}")
    # Left-aligned numbers of one length line up whatever marks follow them.
    align = "".join("l" if c.digits is None or c.marks else "r" for c in table.columns)
    lines += [rf"\begin{{tabular}}{{{align}}}", r"\toprule"]
    if blocks := _blocks(table):
        spans = (
            rf"\multicolumn{{{n}}}{{c}}{{{printable(name, escaped)}}}" for name, _, n in blocks
        )
        lines.append(" & ".join(spans) + r" \\")
        lines.append("".join(rf"\cmidrule(lr){{{at + 1}-{at + n}}}" for x, at, n in blocks if x))
    lines += [head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    if notes:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {notes}}}")
    return "\n".join([*lines, r"\end{table}"])


def _sparing(table: Table) -> Escape:
    """Escape all but the user's names. A measure such as mean_rank is ours, and no LaTeX."""
    texts = [x for c in table.columns for x in (c.name, *(c.values if c.digits is None else ()))]
    marked = {name for name in map(str, [*table.names, *texts]) if "\\" in name or "$" in name}
    pattern = "|".join(map(re.escape, sorted(marked, key=len, reverse=True))) or "(?!)"

    def escape(text: str) -> str:
        if text in table.names:
            return text
        pieces = re.split(f"({pattern})", text)
        return "".join(
            piece if at % 2 else escaping.latex(piece) for at, piece in enumerate(pieces)
        )

    return escape


def html(table: Table) -> str:
    """With no colours of its own, so that it suits any theme."""
    from html import escape

    def row(tag: str, cells: Sequence[str], sides: Sequence[str], more: Sequence[str] = ()) -> str:
        written = (
            f'<{tag}{extra} style="text-align:{side};padding:0.2em 0.6em">{cell}</{tag}>'
            for cell, side, extra in zip(cells, sides, more or [""] * len(cells), strict=True)
        )
        return f"<tr>{''.join(written)}</tr>"

    sides = ["left" if c.digits is None or c.marks else "right" for c in table.columns]
    names, *rows = _rows(table, escape, "<strong>{}</strong>", "<sup>{}</sup>")
    head = row("th", names, sides)
    if blocks := _blocks(table):
        titles = [printable(name, escape) for name, _, _ in blocks]
        spans = [f' colspan="{count}"' for _, _, count in blocks]
        head = row("th", titles, ["center"] * len(blocks), spans) + head
    body = "".join(row("td", cells, sides) + "\n" for cells in rows)
    notes = "<br>".join(printable(note, escape) for note in table.notes)
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table>\n<thead>{head}</thead>\n'
        f"<tbody>\n{body}</tbody></table>{notes and f'<p><small>{notes}</small></p>'}</div>"
    )


def csv(table: Table) -> str:
    """Numbers in full, NaN as an empty cell, and no text that a spreadsheet would run."""
    import csv

    columns = [
        map(escaping.inert, map(str, column.values))
        if column.digits is None
        else (value if value == value else "" for value in column.values)
        for column in table.columns
    ]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(escaping.inert(column.name) for column in _unblocked(table).columns)
    writer.writerows(zip(*columns, strict=True))
    return out.getvalue().removesuffix("\n")


def _blocks(table: Table) -> list[tuple[str, int, int]]:
    """Each block's heading, first column and number of columns; nothing if none has a heading."""
    blocks, start = [], 0
    for name, columns in groupby(column.block for column in table.columns):
        blocks.append((name, start, count := len(list(columns))))
        start += count
    return blocks if any(name for name, _, _ in blocks) else []


def _unblocked(table: Table) -> Table:
    """For a format with one row of headings."""
    columns = [c._replace(name=f"{c.block}: {c.name}") if c.block else c for c in table.columns]
    return table._replace(columns=columns)


def _rows(table: Table, escape: Escape, bold: str, mark: str) -> list[Sequence[str]]:
    cells = (_cells(column, escape, bold, mark) for column in table.columns)
    head = [printable(column.name, escape) for column in table.columns]
    return [head, *zip(*cells, strict=True)]


def _cells(column: Column, escape: Escape, bold: str = "{}", mark: str = "{}") -> list[str]:
    """Each cell, through format strings for a bold value and for a mark."""
    values, digits = column.values, column.digits
    if digits is None:
        return [printable(str(value), escape) for value in values]
    cells = list(map(number, values, [digits] * len(values) if isinstance(digits, int) else digits))
    for row in column.bold:
        cells[row] = bold.format(cells[row])
    for row, marks in enumerate(column.marks):
        cells[row] += mark.format(marks) if marks else ""
    return cells


def number(value: float, digits: int) -> str:
    if value != value:
        return "NaN"
    if abs(value) >= 1e15:
        return f"{value:.4e}"
    if digits == SIGNIFICANT:
        short = f"{value:.2e}"
        digits = 2 - int(short.partition("e")[2]) if value else 0
        if digits > 10:
            return short
    return f"{value:.{max(digits, 0)}f}"
