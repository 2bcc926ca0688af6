"""What `Qrels` and `Run` have in common: a read-only mapping by query id that can be cut."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.describe import Description
from irmetrics.errors import InputError, counted, listed, shown
from irmetrics.hints import Values
from irmetrics.ids.arrays import Id, as_python, canonical, id_array
from irmetrics.ids.matching import distinct
from irmetrics.ids.rows import Finder, Rows, pair_queries
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Reading
from irmetrics.readers.sources import is_file, read
from irmetrics.segments import Array, Bools, Ints, count_up, gathered

_Checked = TypeVar("_Checked", bound=Rows)
_Query = TypeVar("_Query")


class Prepared(Mapping[Any, _Query], Generic[_Checked, _Query]):
    """Checked rows that no one else holds."""

    __slots__ = ("_cuts", "_rows")
    _rows: _Checked
    _cuts: tuple[str, ...]  # the methods that made it of its source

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
        return self._cut("only", self._rows.only(self._rows.finder.chosen(queries, "only")))

    def describe(self) -> Description:
        """How the source was read."""
        raise NotImplementedError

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
        return len(self) == len(other) and self._content() == other._content()

    def __repr__(self) -> str:
        documents = counted(self._size(), "document", "documents")
        return f"<{type(self).__name__}: {counted(len(self))}, {documents}>"

    def _repr_html_(self) -> str:
        return self.describe().to_html()

    @classmethod
    def _of(cls, rows: _Checked, cuts: tuple[str, ...] = ()) -> Self:
        """Take over rows that are already checked."""
        prepared = cls.__new__(cls)
        prepared._rows, prepared._cuts = rows, cuts
        return prepared

    def _cut(self, method: str, rows: _Checked) -> Self:
        return self._of(rows, (*self._cuts, method))

    def _keep(self, source: Any, rows: _Checked) -> None:
        self._rows = rows if isinstance(source, Prepared) or is_file(source) else rows.owned()
        self._cuts = source._cuts if isinstance(source, Prepared) else ()

    def _one(self, query: object) -> _Checked:
        if query not in self:
            raise KeyError(f"There is no query {shown(query)} among {listed(self.query_ids)}.")
        return self._rows.only(self._rows.finder.places([canonical(query)]))

    def _size(self) -> int:
        """How many documents all queries hold."""
        raise NotImplementedError

    def _content(self) -> object:
        """All that decides how it scores under default options, with every id as text."""
        raise NotImplementedError


def positions_among(rows: Rows, ids: Any, method: str) -> Ints:
    """The positions of the entries that a user's `ids` name for their query."""
    given: Rows
    if isinstance(ids, Prepared):
        held = ids._rows
        if isinstance(held, Judgments):
            given = held.positive() if held.sparse else held
        else:
            given = held.compact()
    else:
        given = read(ids, Reading("ids to drop")).without_padding()
    if not len(given):
        return count_up(0)
    # Keys from 0 name positions, as they do in `run[q]` and in what `to_dict` gives.
    by_position = rows.names is None and given.queries is not None
    index = given.finder.find(rows.query_ids) if by_position else pair_queries(rows, given)
    if index is None:
        return rows.positions_of(given.ids, given.offsets)
    if len(index) and index.max() < 0:
        raise InputError(
            f"{method}: the queries of the {rows.name} ({listed(rows.query_ids, 3)}) and those "
            f"given ({listed(given.query_ids, 3)}) have none in common. Spell them alike."
        )
    positions, offsets = gathered(given.offsets, index)
    return rows.positions_of(ArrayIds(given.ids.array()[positions]), offsets)


def mapped_ids(rows: Rows, mapping: Any) -> tuple[Array, Bools | None]:
    """Each entry's id under a mapping or function, and which of those are padding."""
    chunks = rows.ids.array()
    first, code = distinct(chunks)

    def where(at: int) -> str:
        return rows.where_document(first[at])

    found = _looked_up(as_python(chunks[first]), mapping, where)
    docs, padding = id_array(found, lambda at: f"map_docs, {where(at)}")
    return docs[code], None if padding is None else padding[code]


def _looked_up(chunks: list[Id], mapping: Any, where: Callable[[int], str]) -> list[Any]:
    found: list[Any] = []
    if type(mapping) is dict:  # it may be of a whole corpus, and mostly spells its keys alike
        with suppress(KeyError):
            return list(map(mapping.__getitem__, chunks))
    if hasattr(mapping, "items"):
        known = dict(mapping.items())  # a defaultdict would invent documents, and be changed
        keys = as_python(id_array(list(known), lambda _: "map_docs")[0])
        places = Finder(keys).places(chunks)
        if places.min(initial=0) >= 0:
            return list(map(list(known.values()).__getitem__, places.tolist()))
        lacking = int(places.argmin())
    elif callable(mapping):
        try:
            found.extend(map(mapping, chunks))
            return found
        except KeyError:
            lacking = len(found)
    else:
        raise InputError(
            f"map_docs takes a mapping or a function, not {shown(mapping)}. "
            "For a list by chunk number, pass dict(enumerate(documents))."
        )
    raise InputError(f"{where(lacking)}: map_docs has no document for this chunk. Add it.")
