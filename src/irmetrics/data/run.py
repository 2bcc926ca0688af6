"""`Run`: a system's results as users hold them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from irmetrics import checks
from irmetrics.data.checked_run import Retrieved, at_best_places, check_options, check_run
from irmetrics.data.describe import Description, describe_run
from irmetrics.data.export import descending_values, dicts, frame, with_text_ids
from irmetrics.data.inputs import require_order, run_of
from irmetrics.data.order import in_rank_order, tied_documents
from irmetrics.data.prepared import Prepared, mapped_ids, positions_among
from irmetrics.errors import check_choice
from irmetrics.hints import Columns, Duplicates, FilePath, Order, Source, Values
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.raw import Reading
from irmetrics.segments import ranges


class Run(Prepared[Retrieved, list[Any] | set[Any]]):
    """A system's results, read and checked once: a read-only mapping from query id to ranking.

    A ranking is a list of ids, best first and ties by id, or a set if the run has no order.

    source: A dict by query id, a list with a query a position, an array, a frame, records or a
        file. It is copied.
    order: What decides the ranking: "score" (highest first), "distance" (lowest first), "rank",
        or "input" (as given). By default scores do, unless they look like distances.
    duplicates: For a document twice in a ranking: "error", or "best" to keep its best place.
    columns: The column of a role ("query", "doc", "score", "rank"), by header or by position
        from 0. For records it may also be a dotted path, or a function.
    encoding: That of a file.
    progress: Show a bar while a file is read. It needs tqdm.

    >>> import irmetrics as ir
    >>> ir.Run({"q": {"b": 0.7, "a": 0.1}}, order="distance")["q"]
    ['a', 'b']
    """

    __slots__ = ()

    def __init__(
        self,
        source: Source,
        *,
        order: Order | None = None,
        duplicates: Duplicates = "error",
        columns: Columns | None = None,
        encoding: str = "utf-8-sig",
        progress: bool = False,
    ) -> None:
        reading = Reading("run", columns, encoding, order, progress)
        self._keep(source, run_of(source, reading, duplicates).with_order_checked())

    @classmethod
    def from_arrays(
        cls,
        ids: Values,
        scores: Values | None = None,
        query_ids: Values | None = None,
        order: Order | None = None,
        *,
        duplicates: Duplicates = "error",
    ) -> Run:
        """A run from the two matrices that FAISS, bm25s, implicit and torch.topk give.

        ids: A row for each query, best first, padded with -1.
        scores: The same shape. They are needed only where ties or thresholds matter.
        query_ids: One for each row. Without them, queries go by position.
        order: "distance" if lower scores are better. Scores that rise along the rows need it.
        duplicates: For a document twice in a row: "error", or "best" to keep its best place.

        >>> import irmetrics as ir
        >>> ir.Run.from_arrays([[7, 3, -1]], [[0.1, 0.4, 3e38]], ["q"], order="distance")["q"]
        [7, 3]
        """
        from irmetrics.readers.tabular import read_arrays

        check_options(order, duplicates)
        run = check_run(read_arrays(ids, scores, query_ids), order, duplicates)
        return cls._of(run.with_order_checked().owned())

    def __getitem__(self, query: object) -> list[Any] | set[Any]:
        ids = in_rank_order(self._one(query)).ids.python()
        return set(ids) if self._rows.notes.unordered else ids

    def describe(self) -> Description:
        """How the source was read: its format and columns, first row, sizes, order and ties.

        A document is tied if another of its query has the same score.

        >>> import irmetrics as ir
        >>> ir.Run({"q": {"a": 0.5, "b": 0.5, "c": 0.1}}).describe()
        run         as read
        first row   query: 'q', doc: 'a', score: 0.5
        queries     1
        documents   fewest 3, median 3, most 3
        ordered by  score, highest first
        tied        2 of 3 documents, 66.7%
        """
        return describe_run(self._rows, self._cuts)

    def to_dict(self) -> dict[Any, dict[Any, float]]:
        """{query: {doc: value}}, best first. The values sort descending, as other tools expect.

        They are the scores, or else the distances or ranks negated. With no order, all are 1.

        >>> import irmetrics as ir
        >>> ir.Run({"q": ["a", "b"]}).to_dict()
        {'q': {'a': -1.0, 'b': -2.0}}
        """
        run = in_rank_order(self._rows)
        values = descending_values(run).tolist()
        return dict(zip(self, dicts(run.ids.python(), values, run.offsets), strict=True))

    def to_pandas(self) -> Any:
        """A frame with the columns query_id, doc_id, rank (from 1) and any score as it was given.

        >>> import irmetrics as ir
        >>> ir.Run({"q": {"a": 0.5}}).to_pandas().to_dict("records")
        [{'query_id': 'q', 'doc_id': 'a', 'rank': 1, 'score': 0.5}]
        """
        run = in_rank_order(self._rows)
        rank = None if run.notes.unordered else ranges(1, run.lengths)
        score = None if run.scores is None else run.scores.astype(np.float64)
        return frame(self.query_ids, run.offsets, run.ids.array(), rank=rank, score=score)

    def save(self, path: FilePath, *, tag: str | None = None) -> None:
        """Write a TREC run, or JSON if `path` ends in .json; compressed for .gz, .bz2 and .xz.

        It holds the values of `to_dict`, to the last bit. `tag` names the run in TREC's last
        column; by default it is the one that was read, or "run". Positions become ids. In TREC,
        an empty ranking is lost, with a warning, and an id with a blank is an error. A failure
        leaves any old file whole.

        >>> import irmetrics as ir, pathlib
        >>> ir.Run({"q": {"a": 0.5}}).save("run.txt", tag="bm25")
        >>> pathlib.Path("run.txt").read_text()
        'q Q0 a 1 0.5 bm25\\n'
        """
        from irmetrics.data.export import save_run

        save_run(require_order(self._rows, "save"), path, tag)

    def top(self, k: int, *, ties: Literal["id", "input"] = "id") -> Run:
        """The first `k` of each ranking. `ties` at the cut go by "id", or as in the "input".

        >>> import irmetrics as ir
        >>> ir.Run({"q": {"a": 1, "b": 1, "c": 2}}).top(2)["q"]
        ['c', 'b']
        """
        check_choice("rule for ties", ties, ("id", "input"))
        depth, ordered = checks.positive_whole("k", k), require_order(self._rows, "top")
        return self._cut("top", in_rank_order(ordered, ties, depth, as_given=True))

    def map_docs(self, mapping: Mapping[Any, Any] | Callable[[Any], Any]) -> Run:
        """Turn chunks into documents. Each keeps its best place, and the ranks close up.

        A chunk that the `mapping` lacks is an error. A function is called once for each chunk.

        >>> import irmetrics as ir
        >>> ir.Run([["a#1", "a#2", "b#1"]]).map_docs(lambda chunk: chunk.split("#")[0])[0]
        ['a', 'b']
        """
        rows = self._rows.compact()
        docs, padding = mapped_ids(rows, mapping)
        rows = replace(rows, ids=ArrayIds(docs), grid=None)
        rows = rows if padding is None else rows.drop(padding)
        return self._cut("map_docs", at_best_places(rows, rows.ids.repeats(rows.offsets)))

    def without(self, ids: Source) -> Run:
        """Drop some documents from each query's ranking, and close up the ranks.

        `ids` is {query: ids}, or any other form of judgments, whose labels are ignored. In a
        mask or a sparse matrix, a zero drops nothing.

        >>> import irmetrics as ir
        >>> ir.Run({"u": ["seen", "new"]}).without({"u": {"seen"}})["u"]
        ['new']
        """
        rows = self._rows.compact()
        return self._cut("without", rows.drop(positions_among(rows, ids, "without")))

    def without_self(self) -> Run:
        """Drop the document whose id is the query's, as BEIR does, and close up the ranks.

        >>> import irmetrics as ir
        >>> ir.Run({"q": ["q", "a"]}).without_self()["q"]
        ['a']
        """
        return self._cut("without_self", self._rows.without_self())

    def _size(self) -> int:
        return int(self._rows.lengths.sum())

    def _content(self) -> object:
        notes = self._rows.notes
        ties = notes.ties if tied_documents(self._rows) else None
        return with_text_ids(self.to_dict()), notes.unordered, ties
