"""One table model, written as text, Markdown, LaTeX, HTML, CSV or a pandas frame.

Every heading, cell and note is plain text, and stays so in each format.
"""

from collections.abc import Collection, Iterable, Sequence
from math import isfinite
from typing import Any, NamedTuple

from irmetrics import checks
from irmetrics.extras import require

SIGNIFICANT = -1  # in place of a number of decimals: three significant digits


class Column(NamedTuple):
    """A heading and its values: text, or numbers if `digits` is given."""

    name: str
    values: Any
    digits: int | Sequence[int] | None = None  # for the column, or for each row
    bold: Collection[int] = ()  # rows
    marks: Sequence[str] = ()  # a superscript for each row
    block: str = ""  # a heading over this column and its neighbours


class Table(NamedTuple):
    """Columns of equal length, and notes to go below them."""

    columns: Sequence[Column]
    notes: Sequence[str] = ()
    names: Collection[str] = ()  # the user's own, which they may say are LaTeX already

    def written(self, form: str, **options: Any) -> str:
        """As "text", "markdown", "latex", "html" or "csv"."""
        from irmetrics.tables import writers

        text: str = getattr(writers, form)(self, **options)
        return text

    def pandas(self) -> Any:
        """A frame whose index is the first column."""
        pandas = require("pandas", "to_pandas")
        first, *others = self.columns
        index = pandas.Index(list(first.values), name=first.name, tupleize_cols=False)
        frame = pandas.DataFrame({at: c.values for at, c in enumerate(others)}, index=index)
        frame.columns = pandas.Index([(c.block, c.name) if c.block else c.name for c in others])
        return frame


def digits_for(values: Iterable[float], given: int | None = None) -> int:
    """How many decimals to show of one measure's values, unless the user says."""
    if given is not None:
        return int(checks.number("digits", given, "from 0 to 17", lambda x: x in range(18)))
    return SIGNIFICANT if 0 < max(filter(isfinite, map(abs, values)), default=0) < 0.01 else 4


class Shown:
    """What shows as a table: in a terminal, in a notebook and in a paper."""

    __slots__ = ()

    def to_markdown(self, *, digits: int | None = None) -> str:
        """The table in Markdown. `digits` fixes the decimals; by default small values get more."""
        return self._table(digits).written("markdown")

    def to_html(self, *, digits: int | None = None) -> str:
        """The table in HTML, as a notebook shows it. `digits` fixes the decimals."""
        return self._table(digits).written("html")

    def to_latex(
        self,
        *,
        digits: int | None = None,
        caption: str | None = None,
        label: str | None = None,
        escape: bool = True,
    ) -> str:
        """The table in LaTeX, for the booktabs package. `digits` fixes the decimals.

        A `caption` or a `label` moves the notes into a caption. With `escape=False`, the caption
        and your names are taken to be LaTeX already.
        """
        return self._table(digits).written("latex", caption=caption, label=label, escape=escape)

    def __repr__(self) -> str:
        return self._table(None).written("text")

    def _repr_html_(self) -> str:
        return self.to_html()

    def _table(self, digits: int | None) -> Table:
        raise NotImplementedError
