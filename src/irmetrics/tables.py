"""One table model, written as text, Markdown, LaTeX, HTML, CSV or a pandas frame.

Every heading, cell and note is plain text, and stays so in each format.
"""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from irmetrics.extras import require


class Column(NamedTuple):
    """A heading and its values: text, or numbers if `digits` is given."""

    name: str
    values: Sequence[Any]
    digits: int | Sequence[int] | None = None  # for the column, or for each row
    bold: Collection[int] = ()  # rows
    marks: Sequence[str] = ()  # a superscript for each row

    def cells(self, escape: Callable[[str], str], bold: str = "{}", mark: str = "{}") -> list[str]:
        """Each cell, through format strings for a bold value and for a mark."""
        if self.digits is None:
            return [_printable(str(value), escape) for value in self.values]
        digits = [self.digits] * len(self.values) if isinstance(self.digits, int) else self.digits
        cells = [_number(*cell) for cell in zip(self.values, digits, strict=True)]
        for row in self.bold:
            cells[row] = bold.format(cells[row])
        for row, marks in enumerate(self.marks):
            cells[row] += mark.format(marks) if marks else ""
        return cells


class Table(NamedTuple):
    """Columns of equal length, and notes to go below them."""

    columns: Sequence[Column]
    notes: Sequence[str] = ()

    def text(self) -> str:
        """Aligned columns for a terminal. A bold value has a * after it."""
        columns = []
        for column in self.columns:
            name = _printable(column.name, str)
            cells = column._replace(bold=(), marks=()).cells(str)
            width = max(map(_width, [name, *cells]))
            if column.digits is None:
                columns.append([cell + " " * (width - _width(cell)) for cell in [name, *cells]])
                continue
            tails = [""] * len(cells)
            if column.bold or column.marks:
                marks = column.marks or tails
                tails = ["* "[row not in column.bold] + marks[row] for row in range(len(cells))]
            room = max(map(len, tails), default=0)
            lines = zip([name, *cells], ["", *tails], strict=True)
            columns.append([cell.rjust(width) + tail.ljust(room) for cell, tail in lines])
        rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([*rows, *([""] if self.notes else []), *self._notes(str)])

    def markdown(self) -> str:
        head, *rows = self._rows(_markdown, "**{}**", "<sup>{}</sup>")
        rule = ["---" if column.digits is None else "--:" for column in self.columns]
        lines = [f"| {' | '.join(row)} |" for row in (head, rule, *rows)]
        return "\n".join(lines + (["", " ".join(self._notes(_markdown))] if self.notes else []))

    def latex(self) -> str:
        """A `table` environment that needs the booktabs package."""
        head, *rows = (
            " & ".join(row) + r" \\" for row in self._rows(_latex, r"\textbf{{{}}}", "$^{{{}}}$")
        )
        # Left-aligned numbers of one length line up whatever marks follow them.
        align = "".join("l" if c.digits is None or c.marks else "r" for c in self.columns)
        lines = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{align}}}", r"\toprule"]
        lines += [head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        if self.notes:
            notes = " ".join(self._notes(_latex))
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {notes}}}")
        return "\n".join([*lines, r"\end{table}"])

    def html(self) -> str:
        """With no colours of its own, so that it suits any theme."""
        from html import escape

        sides = ["left" if c.digits is None or c.marks else "right" for c in self.columns]
        head, *rows = (
            "".join(
                f'<{tag} style="text-align:{side};padding:0.2em 0.6em">{cell}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            for at, row in enumerate(self._rows(escape, "<strong>{}</strong>", "<sup>{}</sup>"))
            for tag in ["td" if at else "th"]
        )
        body = "".join(f"<tr>{row}</tr>\n" for row in rows)
        notes = f"<p><small>{'<br>'.join(self._notes(escape))}</small></p>" if self.notes else ""
        # The classes keep a notebook from typesetting a name that holds dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>\n'
            f"<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table>{notes}</div>"
        )

    def csv(self) -> str:
        """Numbers in full, NaN as an empty cell, and no text that a spreadsheet would run."""
        import csv

        columns = [
            map(_inert, map(str, column.values))
            if column.digits is None
            else (value if value == value else "" for value in column.values)
            for column in self.columns
        ]
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
        writer.writerow(_inert(column.name) for column in self.columns)
        writer.writerows(zip(*columns, strict=True))
        return out.getvalue().removesuffix("\n")

    def pandas(self) -> Any:
        """A frame whose index is the first column."""
        pandas = require("pandas", "to_pandas")
        first, *others = self.columns
        index = pandas.Index(list(first.values), name=first.name)
        return pandas.DataFrame({column.name: column.values for column in others}, index=index)

    def _rows(self, escape: Callable[[str], str], bold: str, mark: str) -> list[Sequence[str]]:
        cells = (column.cells(escape, bold, mark) for column in self.columns)
        head = [_printable(column.name, escape) for column in self.columns]
        return [head, *zip(*cells, strict=True)]

    def _notes(self, escape: Callable[[str], str]) -> list[str]:
        return [_printable(note, escape) for note in self.notes]


def _number(value: float, digits: int) -> str:
    if value != value:
        return "NaN"
    return f"{value:.{digits}f}" if abs(value) < 1e15 else f"{value:.4e}"


def _printable(text: str, escape: Callable[[str], str]) -> str:
    """A line break or a control character would break the table, or drive the terminal."""
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text
        )
    return escape(text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)


def _markdown(text: str) -> str:
    # An underscore inside a word is never emphasis.
    text = re.sub(r"[\\`*\[\]|$~^]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else they extend a \\ before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def _latex(text: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text.translate(_LATEX))  # no ligatures


def _inert(text: str) -> str:
    text = text.replace("\r", "\n")  # which the csv module quotes
    runs = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\n"))
    return "'" + text if runs else text
