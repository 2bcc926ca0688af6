"""Runs: their checks, the prepared form, and its transformations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from irmetrics.data.ordering import check_padding_is_last, settle_order
from irmetrics.data.prepared import Prepared
from irmetrics.data.qrels import Qrels
from irmetrics.errors import InputError, check_choice, listed, shown
from irmetrics.ids.matching import first_places
from irmetrics.ids.rule import LOOK_ALIKE_ADVICE, Id, as_integer, as_python, id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Columns, Reading, Rows, pair_queries
from irmetrics.readers.sources import read

DUPLICATES = ("error", "best")


class Run(Prepared):
    """A system's results, read and checked once. They are copied, and cannot be changed.

    `source` is anything that `evaluate` takes. `order` names what decides the ranking: "score",
    "distance" (scores, ascending), "rank" or "input" (as given). A document twice in a ranking is
    an error, unless `duplicates="best"`, which keeps its best place. `columns` names the column of
    a role ("query", "doc", "score", "rank") by header or by position from 0. `encoding` is that of
    a file.

    >>> import irmetrics as ir
    >>> run = ir.Run({"q": {"a": 0.1, "b": 0.7}}, order="distance")
    >>> ir.evaluate({"q": {"a"}}, run, ["RR"])["RR"]
    1.0
    """

    __slots__ = ()

    def __init__(
        self,
        source: Any,
        *,
        order: str | None = None,
        duplicates: str = "error",
        columns: Columns | None = None,
        encoding: str = "utf-8-sig",
        progress: bool = False,
    ) -> None:
        reading = Reading("run", columns, encoding, order, progress)
        self._keep(source, run_rows(source, reading, duplicates))

    def map_docs(self, mapping: Mapping[Any, Any] | Callable[[Any], Any]) -> Run:
        """Turn chunks into documents. Each keeps its best place, and the ranks close up.

        A chunk that the mapping lacks is an error. A function is called once for each chunk.

        >>> import irmetrics as ir
        >>> run = ir.Run([["a#1", "a#2", "b#1"]]).map_docs(lambda chunk: chunk.split("#")[0])
        >>> ir.evaluate([{"b"}], run, ["RR"])["RR"]
        0.5
        """
        rows = self._rows
        chunks = rows.ids.array()
        first = first_places(chunks)
        is_first = first == np.arange(len(first))
        distinct = is_first.nonzero()[0]
        lookup = _lookup(mapping)
        found: list[Any] = []
        try:
            found.extend(map(lookup, as_python(chunks[distinct])))
        except KeyError:
            place = rows.where_document(distinct[len(found)])
            raise InputError(f"{place}: map_docs has no document for this chunk. Add it.") from None
        docs, padding = id_array(found, lambda at: f"map_docs, {rows.where_document(distinct[at])}")
        place_of = (is_first.cumsum() - 1)[first]
        mapped = replace(rows, ids=ArrayIds(docs[place_of]), grid=None)
        if padding is not None:
            mapped = mapped.drop(padding[place_of])
        return Run.of_rows(_settle_repeats(mapped, "best"))

    def without(self, ids: Any) -> Run:
        """Drop some documents from each query's ranking, and close up the ranks.

        `ids` is `{query: ids}`, or any other form of judgments, whose labels are ignored.

        >>> import irmetrics as ir
        >>> run = ir.Run({"u": ["seen", "new"]}).without({"u": {"seen"}})
        >>> ir.evaluate({"u": {"new"}}, run, ["RR"])["RR"]
        1.0
        """
        dropped = (
            ids.rows_of(Qrels) if isinstance(ids, Prepared) else read(ids, Reading("ids to drop"))
        )
        if dropped.padding is not None:
            dropped = dropped.drop(dropped.padding)
        if not len(dropped):
            return self
        index = pair_queries(self._rows, dropped)
        if index is not None and len(index) and index.max() < 0:
            raise InputError(
                f"without: the run's queries ({listed(self._rows.query_ids, 3)}) and those given "
                f"({listed(dropped.query_ids, 3)}) have none in common. Spell them alike."
            )
        return self._drop(dropped if index is None else dropped.arranged(index))

    def without_self(self) -> Run:
        """Drop the document whose id is the query's, as BEIR does, and close up the ranks.

        >>> import irmetrics as ir
        >>> ir.evaluate({"q": {"a"}}, ir.Run({"q": ["q", "a"]}).without_self(), ["RR"])["RR"]
        1.0
        """
        rows = self._rows
        own = ArrayIds(id_array(list(rows.query_ids), str)[0])
        return self._drop(Rows(rows.name, None, np.arange(len(rows) + 1), own))

    def _drop(self, dropped: Rows) -> Run:
        rows = self._rows
        unread = np.ones(dropped.offsets[-1])
        positions, _ = rows.ids.find(rows.offsets, dropped.ids, dropped.offsets, unread)
        return Run.of_rows(rows.drop(positions))


def _lookup(mapping: Any) -> Callable[[Id], Any]:
    if not hasattr(mapping, "items"):
        if not callable(mapping):
            raise InputError(
                f"map_docs takes a mapping or a function, not {shown(mapping)}. "
                "For a list by chunk number, pass dict(enumerate(documents))."
            )
        function: Callable[[Id], Any] = mapping
        return function
    known = dict(mapping.items())  # a defaultdict would invent documents, and be changed
    if not set(map(type, known)) <= {str, int}:
        known = dict(
            zip(
                as_python(id_array(list(known), lambda _: "map_docs")[0]),
                known.values(),
                strict=True,
            )
        )

    def lookup(chunk: Id) -> Any:
        if chunk in known:
            return known[chunk]
        return known[as_integer(chunk) if isinstance(chunk, str) else str(chunk)]

    return lookup


def run_rows(source: Any, reading: Reading, duplicates: str) -> Rows:
    """A checked run, which may share memory with the source."""
    if not isinstance(source, Prepared):
        return prepare_run(read(source, reading), reading.order, duplicates)
    rows = source.rows_of(Run)
    check_choice("duplicates", duplicates, DUPLICATES)
    if reading.order not in (None, rows.order):
        raise InputError(
            f"The order of a Run is fixed when it is made. Pass order={reading.order!r} there."
        )
    return rows


def prepare_run(rows: Rows, order: str | None, duplicates: str) -> Rows:
    """Drop padding, settle the order, and deal with repeats."""
    if duplicates != "error":
        check_choice("duplicates", duplicates, DUPLICATES)
    if rows.padding is not None:
        check_padding_is_last(rows, rows.padding)
        rows = rows.drop(rows.padding)
    settle_order(rows, order)
    rows = _settle_repeats(rows, duplicates)
    rows.origin, rows.duplicates = None, duplicates
    return rows


def _settle_repeats(rows: Rows, duplicates: str) -> Rows:
    repeats = rows.ids.repeats(rows.offsets)
    if repeats is None:
        return rows
    again, first = repeats
    if duplicates == "error":
        earlier = "" if rows.origin is None else f" (first at {rows.origin(first[0])})"
        like_labels = rows.plain_lists and rows.ids.array().dtype.kind == "i"
        raise InputError(
            f"{rows.where(again[0])}: document {rows.document(again[0])} is in the ranking twice"
            f'{earlier}. Remove one, or pass duplicates="best" to keep its best place.'
            + (f" {LOOK_ALIKE_ADVICE}" if like_labels else "")
        )
    if rows.values is not None:
        # Of each document's copies, keep the earliest with its best score.
        best = rows.values.copy()
        np.maximum.at(best, first, rows.values[again])
        beats = (rows.values[again] == best[first]) & (best[first] > rows.values[first])
        beaten, earliest = np.unique(first[beats], return_index=True)
        again[beats.nonzero()[0][earliest]] = beaten
    return rows.drop(again)
