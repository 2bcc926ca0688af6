"""What `Qrels` and `Run` have in common."""

from __future__ import annotations

from typing import Any, Self

from irmetrics.errors import InputError, counted
from irmetrics.ids.rule import Id
from irmetrics.readers.raw import Rows
from irmetrics.readers.sources import is_file


class Prepared:
    """Checked rows that no one else holds."""

    __slots__ = ("_rows",)
    _rows: Rows

    @classmethod
    def of_rows(cls, rows: Rows) -> Self:
        """For the library's own use: take over rows that are already checked."""
        prepared = cls.__new__(cls)
        prepared._rows = rows
        return prepared

    def rows_of(self, expected: type[Prepared]) -> Rows:
        """For the library's own use: the rows, if this is the kind of input expected."""
        if not isinstance(self, expected):
            raise InputError(
                f"A {type(self).__name__} was given where a {expected.__name__} belongs. "
                "Judgments come first, the run second."
            )
        return self._rows

    def _keep(self, source: Any, rows: Rows) -> None:
        self._rows = rows if is_file(source) or isinstance(source, Prepared) else rows.owned()

    @property
    def query_ids(self) -> tuple[Id, ...]:
        """The queries' ids, or their positions."""
        return tuple(self._rows.query_ids)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        documents = counted(self._rows.offsets[-1], "document", "documents")
        return f"<{type(self).__name__}: {counted(len(self))}, {documents}>"
