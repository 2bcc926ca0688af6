"""What `Qrels` and `Run` have in common: a read-only mapping by query id."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Generic, Self, TypeVar

from irmetrics.errors import InputError, counted, listed, shown
from irmetrics.hints import Values
from irmetrics.ids.rows import Rows
from irmetrics.ids.rule import Id, canonical
from irmetrics.readers.sources import is_file

_Checked = TypeVar("_Checked", bound=Rows)
_Query = TypeVar("_Query")


class Prepared(Mapping[Any, _Query], Generic[_Checked, _Query]):
    """Checked rows that no one else holds."""

    __slots__ = ("_rows",)
    _rows: _Checked

    @property
    def query_ids(self) -> tuple[Id, ...]:
        """The queries' ids, or their positions."""
        return tuple(self._rows.query_ids)

    def only(self, queries: Values) -> Self:
        """Only these `queries`, in that order and under their ids. An absent one is an error.

        >>> import irmetrics as ir
        >>> ir.Run([["a"], ["b"], ["c"]]).only([2, 0]).query_ids
        (2, 0)
        """
        return self._of(self._rows.only(self._rows.finder.chosen(queries, "only")))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Id]:
        return iter(self._rows.query_ids)

    def __contains__(self, query: object) -> bool:
        try:
            return bool(self._rows.finder.places([canonical(query)])[0] >= 0)
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return len(self) == len(other) and self._as_text() == other._as_text()

    def __repr__(self) -> str:
        documents = counted(self._size(), "document", "documents")
        return f"<{type(self).__name__}: {counted(len(self))}, {documents}>"

    @classmethod
    def _of(cls, rows: _Checked) -> Self:
        """Take over rows that are already checked."""
        prepared = cls.__new__(cls)
        prepared._rows = rows
        return prepared

    def _keep(self, source: Any, rows: _Checked) -> None:
        self._rows = rows if isinstance(source, Prepared) or is_file(source) else rows.owned()

    def _one(self, query: object) -> _Checked:
        if query not in self:
            raise KeyError(f"There is no query {shown(query)} among {listed(self.query_ids)}.")
        return self._rows.only(self._rows.finder.places([canonical(query)]))

    def _size(self) -> int:
        """How many documents all queries hold."""
        raise NotImplementedError

    def _as_text(self) -> object:
        """The content, with every id as text."""
        raise NotImplementedError
