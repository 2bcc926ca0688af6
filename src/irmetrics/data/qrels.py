"""`Qrels`: judgments as users hold them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from irmetrics.data.checked_judgments import Judgments, check_judgments, label_words
from irmetrics.data.describe import Description, describe_judgments
from irmetrics.data.export import dicts, frame, label_dicts, label_rows, whole_if_all_are
from irmetrics.data.inputs import rows_in
from irmetrics.data.prepared import Prepared, mapped_ids, positions_among
from irmetrics.errors import InputError
from irmetrics.hints import Columns, Combine, FilePath, OneQuery, Source
from irmetrics.ids.arrays import Id, id_array, unpack
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Noticed, RawRows, Reading
from irmetrics.readers.sources import read
from irmetrics.segments import Array, Bools, per_entry


class Qrels(Prepared[Judgments, dict[Any, float]]):
    """Judgments, read and checked once: a read-only mapping from query id to {doc: label}.

    source: A dict by query id, a list with a query a position, an array, a frame, records or a
        file. It is copied.
    labels: Replaces the labels that it lists, as in {"E": 1, "S": 0.1, "I": 0}. None means not
        judged, and the key "" is a blank label. Other numbers stay; other words are an error.
    combine: "max", "min" or "mean" of several labels for one document. Without it, equal ones
        merge and different ones are an error.
    columns: The column of a role ("query", "doc", "label", "subtopic"), by header or by position
        from 0. None says that there is no such column.
    encoding: That of a file.
    progress: Show a bar while a file is read. It needs tqdm.

    >>> import irmetrics as ir
    >>> qrels = ir.Qrels({"q1": {"a": 2, "b": 0}, "q2": ["c"]})
    >>> qrels, qrels["q2"]
    (<Qrels: 2 queries, 3 documents>, {'c': 1})
    """

    __slots__ = ()

    def __init__(
        self,
        source: Source,
        *,
        labels: Mapping[Any, float | None] | None = None,
        combine: Combine | None = None,
        columns: Columns | None = None,
        encoding: str = "utf-8-sig",
        progress: bool = False,
    ) -> None:
        reading = Reading(
            "judgments", columns, encoding, progress=progress, label_words=label_words(labels)
        )
        rows = rows_in(source, Judgments)
        if rows is None:
            raw = read(source, reading)
            if labels is None or raw.grid is None:
                self._keep(source, check_judgments(raw, labels, combine))
                return
            rows = check_judgments(raw)  # a mask, whose zeros may be relabelled too
        changed = labels is not None or (combine is not None and rows.subtopics is not None)
        self._keep(source, _again(rows, labels, combine) if changed else rows)

    @classmethod
    def from_subtopics(
        cls, source: Mapping[Any, Mapping[Any, OneQuery]], *, combine: Combine | None = None
    ) -> Qrels:
        """Judgments for diversity measures, from {query: {subtopic: ids or {doc: label}}}.

        Other measures ignore the subtopics of `source`. If a document's labels differ between
        them, those measures need `combine`: "max", "min" or "mean".

        >>> import irmetrics as ir
        >>> ir.Qrels.from_subtopics({"q": {"price": {"a"}, "size": ["a", "b"]}})["q"]
        {'a': 1, 'b': 1}
        """
        from irmetrics.readers.collections import read_subtopics

        return cls._of(check_judgments(read_subtopics(source), None, combine).owned())

    def __getitem__(self, query: object) -> dict[Any, float]:
        return next(label_dicts(self._one(query)))

    def describe(self) -> Description:
        """How the source was read: its format and columns, first row, sizes and labels.

        Each label comes with its count; past ten labels, only their range is given.

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a": 2, "b": 0, "c": 0}}).describe()
        judgments  as read
        first row  query: 'q', doc: 'a', label: 2
        queries    1
        documents  fewest 3, median 3, most 3
        labels     0 (2), 2 (1)
        """
        return describe_judgments(self._rows, self._cuts)

    def to_dict(self) -> dict[Any, dict[Any, float]]:
        """{query: {doc: label}} in plain Python, with whole labels as int.

        >>> import irmetrics as ir
        >>> ir.Qrels([{"a": 2.0, "b": 0.5}]).to_dict()
        {0: {'a': 2, 'b': 0.5}}
        """
        return dict(zip(self, label_dicts(self._rows), strict=True))

    def to_pandas(self) -> Any:
        """A frame with the columns query_id, doc_id, relevance and, if there are any, subtopic.

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a": 2}}).to_pandas().to_dict("records")
        [{'query_id': 'q', 'doc_id': 'a', 'relevance': 2}]
        """
        offsets, docs, labels, code = label_rows(self._rows)
        relevance, subtopics = whole_if_all_are(labels), self._rows.subtopics
        names = subtopics and list(map(subtopics.names.__getitem__, np.asarray(code).tolist()))
        return frame(self.query_ids, offsets, docs, relevance=relevance, subtopic=names)

    def save(self, path: FilePath) -> None:
        """Write a TREC file, or JSON if `path` ends in .json; compressed for .gz, .bz2 and .xz.

        Positions become ids. A query with no judgment is lost, with a warning. An id that TREC
        cannot hold, such as one with a blank, is an error. A failure leaves any old file whole.

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a": 2}}).save("qrels.txt")
        >>> ir.Qrels("qrels.txt")["q"]
        {'a': 2}
        """
        from irmetrics.data.export import save_judgments

        save_judgments(self._rows, path)

    def within(self, ids: Source) -> Qrels:
        """Only the judgments of some documents. `ids` is {query: ids}, or a form of judgments.

        A query that this empties still counts, with nothing relevant.

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a": 2, "b": 1}}).within({"q": ["b", "c"]})["q"]
        {'b': 1}
        """
        rows = self._rows.written_out()
        return self._cut("within", rows.select(positions_among(rows, ids, "within")))

    def without(self, ids: Source) -> Qrels:
        """All but the judgments of some documents. `ids` is {query: ids}, or a form of judgments.

        A query that this empties still counts, with nothing relevant.

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a": 2, "b": 1}}).without({"q": ["b", "c"]})["q"]
        {'a': 2}
        """
        rows = self._rows.written_out()
        return self._cut("without", rows.drop(positions_among(rows, ids, "without")))

    def map_docs(
        self, mapping: Mapping[Any, Any] | Callable[[Any], Any], *, combine: Combine | None = None
    ) -> Qrels:
        """Turn passages into documents, by a `mapping` or function that knows every passage.

        Labels that then differ for one document need `combine`: "max", "min" or "mean".

        >>> import irmetrics as ir
        >>> ir.Qrels({"q": {"a1": 2, "a2": 0}}).map_docs(lambda id: id[0], combine="max")["q"]
        {'a': 2}
        """
        rows = self._rows.written_out()
        try:
            return self._cut("map_docs", _again(rows, None, combine, mapped_ids(rows, mapping)))
        except InputError as error:
            raise InputError(str(error).replace("to ir.Qrels", "to map_docs")) from None

    def _size(self) -> int:
        return int(self._rows.counts().sum())

    def _content(self) -> object:
        rows = self._rows.written_out()
        queries = list(map(str, self.query_ids))
        labels = dicts(unpack(rows.ids.array()), rows.labels.tolist(), rows.offsets)
        by_subtopic = None
        if rows.subtopics is not None:
            offsets, docs, values, code = label_rows(rows)
            names = [str(rows.subtopics.names[at]) for at in np.asarray(code).tolist()]
            pairs = list(zip(unpack(docs), names, strict=True))
            by_subtopic = dict(zip(queries, dicts(pairs, values.tolist(), offsets), strict=True))
        counts = dict(zip(queries, rows.is_judged.tolist(), strict=True))
        return dict(zip(queries, labels, strict=True)), by_subtopic, counts, rows.conflict is None


def _again(
    rows: Judgments,
    labels: Mapping[Any, float | None] | None,
    combine: str | None,
    renamed: tuple[Array, Bools | None] | None = None,
) -> Judgments:
    """Judgments checked anew, with other labels or other ids."""
    rows = rows.written_out()
    docs, padding = renamed or (rows.ids.array(), None)
    offsets, docs, values, code = label_rows(replace(rows, ids=ArrayIds(docs)))
    raw = RawRows(rows.name, rows.queries, offsets, ArrayIds(docs), None, rows.index, values=values)
    raw.padding = padding
    if subtopics := rows.subtopics:
        names: list[Id] = subtopics.names
        raw.subtopics = lambda: id_array(names, str)[0][code]
        raw.noticed = Noticed(named_subtopics=True)
        raw.padding = None if padding is None else per_entry(padding, subtopics.offsets)
    noticed = rows.noticed._replace(integer_pairs=False)
    return replace(
        check_judgments(raw, labels, combine),
        counted=rows.counted,
        has_ids=rows.has_ids,
        noticed=noticed,
    )
