"""`evaluate_embeddings`: every query against a whole corpus, a block of queries at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from irmetrics import checks
from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved, RunNotes
from irmetrics.data.inputs import judgments_of
from irmetrics.data.labels import without_cells
from irmetrics.data.mix_ups import Standing
from irmetrics.errors import InputError, counted, listed, shown, warn
from irmetrics.evaluation.blocks import (
    BLOCK,
    ScoredPart,
    class_warnings,
    joined_parts,
    keeps_diagonal,
    plan_with_defaults,
    score_part,
)
from irmetrics.evaluation.evaluate import NOTHING_JUDGED, result_of
from irmetrics.evaluation.pipeline import nothing_in_common
from irmetrics.evaluation.plan import Options, Plan
from irmetrics.extras import progress_bar
from irmetrics.hints import Similarity, Source, Ties, Values
from irmetrics.ids import matching
from irmetrics.ids.arrays import Id, as_python, id_array, integer_ids
from irmetrics.ids.rows import Grid, Rows, check_aligned, is_keyed, no_documents, pair_queries
from irmetrics.ids.stores import ArrayIds, GridIds, NamedColumns
from irmetrics.names.parser import Measures
from irmetrics.public import public
from irmetrics.readers.arrays import is_sparse
from irmetrics.readers.classes import SameClass
from irmetrics.readers.labelled import excluded_cells, mask_of
from irmetrics.readers.raw import Noticed, Reading
from irmetrics.readers.tabular import read_query_ids
from irmetrics.readers.values import as_id_array, goes_by_position, index_of
from irmetrics.readers.vectors import Similarities, are_equal, matrix_of
from irmetrics.results.result import Result
from irmetrics.results.scores import Scores
from irmetrics.segments import (
    Array,
    Floats,
    Ints,
    count_in,
    count_up,
    lengths_of,
    offsets_of,
    one_segment,
    per_entry,
    slices_of,
)

MEMORY = 1 << 27  # bytes for one block
_ENOUGH_ROWS = 256  # for the product to run at full speed
_JUDGMENT, _EXCLUDED = 200, 40  # bytes that each takes while its block is scored


@public
def evaluate_embeddings(
    qrels: Source,
    queries: Values,
    corpus: Values,
    measures: Measures | None = None,
    *,
    query_ids: Values | None = None,
    doc_ids: Values | None = None,
    similarity: Similarity | None = None,
    exclude: Values | None = None,
    without_self: bool = False,
    skip_missing: bool = False,
    skip_no_relevant: bool | None = None,
    ties: Ties | None = None,
    progress: bool = False,
) -> Result:
    """What `evaluate` gives for each query's similarity to every document, and so exact ranks.

    A judged document that the corpus lacks is never retrieved. The collection is the corpus with
    those, less what is excluded. Equal vectors get equal scores.

    qrels: Judgments in any form, or `ir.same_class`, which has default measures of its own.
    queries: A matrix with a row a vector: an array, nested lists, a memory map or a tensor.
    corpus: The same. Both are multiplied as float64 if the corpus is that, and else as float32.
    query_ids: Each row's id. Judgments by query id need them; `range(n)` means row numbers.
    doc_ids: The same. Judgments by position need none if their documents are row numbers.
    similarity: "cosine", "dot" or "euclidean". Only unit vectors need none.
    exclude: A boolean or sparse mask by row and column, or `ir.same_class`, of what to drop from
        both the judgments and the ranking.
    without_self: Drop the document whose id is the query's from the ranking, as BEIR does.
    ties: How equal scores are ordered. The default is "id" with `doc_ids`, and else "expected".

    >>> import irmetrics as ir
    >>> ir.evaluate_embeddings({"q": {"b"}}, [[1, 0]], [[1, 0], [0, 1], [-1, 0]], ["mean_rank"],
    ...                        query_ids=["q"], doc_ids=["a", "b", "c"])
    measure      mean  queries
    mean_rank  2.0000        1
    """
    options = Options(
        skip_missing=skip_missing, skip_no_relevant=skip_no_relevant, ties=ties, progress=progress
    ).checked()
    plan = plan_with_defaults(measures, qrels)
    search = _Search(qrels, queries, corpus, query_ids, doc_ids, exclude, without_self, options)
    doubts = search.check_corpus()
    similarities = Similarities(search.queries, search.corpus, similarity, search.rows_to_score())
    blocks = list(search.blocks(plan, similarities.dtype.itemsize))
    most_rows = max(block.stop - block.start for block in blocks)
    buffer = np.empty((most_rows, search.size), similarities.dtype)  # fresh memory is slow to touch
    parts = []
    with progress_bar(progress, "queries", len(search.row_of), "") as advance:
        for block in blocks:
            parts.append(search.scored(block, plan, similarities, buffer))
            advance(block.stop - block.start)
    result = result_of(search.as_a_whole(joined_parts(parts, plan, options)))
    warn(doubts + class_warnings(qrels, plan, result, search.finds_itself))
    return result


class _Search:
    """Judgments, paired with the rows of two matrices. A *column* is a row of the corpus."""

    def __init__(
        self,
        qrels: Any,
        queries: Any,
        corpus: Any,
        query_ids: Any,
        doc_ids: Any,
        exclude: Any,
        without_self: bool,
        options: Options,
    ) -> None:
        self.queries, self.corpus = matrix_of(queries, "queries"), matrix_of(corpus, "corpus")
        self.size, self.options = len(self.corpus), options
        self.query_ids = None if query_ids is None else read_query_ids(query_ids, "query_ids")
        self.doc_ids = None if doc_ids is None else _read_doc_ids(doc_ids)
        self.exclude = None if exclude is None else mask_of(exclude)
        self.without_self = checks.flag("without_self", without_self)
        self.classes = qrels if isinstance(qrels, SameClass) else None
        self._check_shapes()
        if self.classes is None:
            self.qrels = judgments_of(qrels, Reading("judgments", progress=options.progress))
            self._check_ids(corpus)
        else:  # these stand for the queries; each block gets its documents as it comes
            none = no_documents(len(self.queries))
            has_any = self.classes._counts > 0
            self.qrels = Judgments("judgments", None, *none, labels=np.empty(0), counted=has_any)
        self.finds_itself = self._has_one_set_of_items()
        self._pair_queries(queries)

    def _check_shapes(self) -> None:
        shape = len(self.queries), self.size
        for name, ids, count in zip(
            ("query_ids", "doc_ids"), (self.query_ids, self.doc_ids), shape, strict=True
        ):
            if ids is not None and len(ids) != count:
                raise InputError(f"{name} has {len(ids):,} ids for {count:,} rows. Give one a row.")
            if ids is None and self.without_self:
                raise InputError(f"without_self goes by id. Pass {name}.")
        for name, matrix in (("same_class", self.classes), ("exclude", self.exclude)):
            if matrix is not None and tuple(matrix.shape) != shape:
                raise InputError(
                    f"{name} has shape {tuple(matrix.shape)}, but there are {shape[0]:,} queries "
                    f"and {shape[1]:,} documents. Give it a row and a column for each."
                )

    def _check_ids(self, corpus: Any) -> None:
        """Row numbers never pass for ids."""
        qrels, index = self.qrels, index_of(corpus)
        if not qrels.is_judged.any():
            raise InputError(NOTHING_JUDGED)
        if not qrels.has_ids:
            raise InputError("The judgments of from_ranked name no documents. Give ones that do.")
        if qrels.grid is not None and (lengths_of(qrels.grid.offsets) != self.size).any():
            raise InputError(
                f"The judgments need a column for each of the {self.size:,} documents."
            )
        is_matrix = qrels.grid is not None or qrels.sparse
        if (
            is_matrix
            and self.doc_ids is not None
            and not np.array_equal(integer_ids(self.doc_ids), count_up(self.size))
        ):
            raise InputError(
                "A matrix of labels names documents by column. If those are the corpus's rows, "
                "leave out doc_ids; if not, give the judgments as a list of sets of ids."
            )
        names_documents = qrels.ids.array().dtype.kind != "i" and len(qrels.labels) > 0
        has_index = index is not None and not isinstance(index.labels, range)
        needed = {
            "query_ids": is_keyed(qrels) and self.query_ids is None,
            "doc_ids": (is_keyed(qrels) or names_documents or has_index) and self.doc_ids is None,
        }
        if lacking := " and ".join(name for name in needed if needed[name]):
            raise InputError(
                f"The judgments go by id, and the vectors by row. Pass {lacking}, with an id for "
                "each row; range(n) says that the ids are the row numbers."
            )

    def _has_one_set_of_items(self) -> bool:
        given = [each for each in (self.classes, self.exclude) if isinstance(each, SameClass)]
        if any(each._leaves_self_out for each in given):
            if not are_equal(self.queries, self.corpus):
                raise InputError(
                    "same_class with one argument sets each item against the others, but the "
                    "queries and the corpus differ. Give it the classes of both."
                )
            return False
        has_equal_sides = self.classes is not None and self.classes._has_equal_sides
        return has_equal_sides and are_equal(self.queries, self.corpus)

    def _pair_queries(self, queries: Any) -> None:
        """Find the row of each judged query, or -1, and the rows that have no judgments."""
        qrels, count, names = self.qrels, len(self.queries), self.query_ids
        if is_keyed(qrels):
            asked = Rows("queries", names, *no_documents(count))
        else:
            asked = Rows("queries", None, *no_documents(count), index=index_of(queries))
            check_aligned(qrels.index and qrels.index.labels, names, "The judgments and query_ids")
        judged_as = pair_queries(asked, qrels)
        judged_as = count_up(count) if judged_as is None else judged_as
        self.row_of = np.full(len(qrels), -1, np.int64)
        self.row_of[judged_as[judged_as >= 0]] = (judged_as >= 0).nonzero()[0]
        self.unjudged = tuple(asked.query_ids[row] for row in (judged_as < 0).nonzero()[0].tolist())
        if len(self.unjudged) == count:
            raise nothing_in_common(qrels.query_ids, asked.query_ids)
        if self.options.skip_no_relevant is not False or not (self.classes or qrels.sparse):
            self.row_of[~qrels.is_judged] = -1
        self.names = qrels.names if is_keyed(qrels) else names or qrels.names or asked.names

    def rows_to_score(self) -> Ints:
        rows: Ints = self.row_of[self.row_of >= 0]
        if not len(rows):
            raise InputError("No query has a relevant document. Check the classes or judgments.")
        return rows

    def _columns(self, qrels: Judgments) -> Ints:
        """The column of each judgment's document, or -1."""
        if isinstance(qrels.ids, GridIds):
            return qrels.ids.array()
        if self.doc_ids is not None:
            return matching.places(self.doc_ids, qrels.ids.array())
        columns = integer_ids(qrels.ids.array())
        return np.where((columns >= 0) & (columns < self.size), columns, -1)

    def check_corpus(self) -> list[str]:
        """A warning of the relevant documents that the corpus lacks. It must have some."""
        relevant = self.qrels.positive()
        is_asked = per_entry(self.row_of >= 0, relevant.offsets)
        is_absent = (self._columns(relevant) < 0) & is_asked
        absent = list(dict.fromkeys(as_python(relevant.ids.array()[is_absent])))
        if absent and np.array_equal(is_absent, is_asked):
            own = range(self.size) if self.doc_ids is None else as_python(self.doc_ids[:4])
            raise InputError(
                f"The corpus holds no relevant document: the judgments have {listed(absent, 3)}, "
                f"and it has {listed(own, 3)}. Pass doc_ids that name documents as they do."
            )
        if not absent:
            return []
        lacks = counted(len(absent), "relevant document", "relevant documents")
        return [
            f"The corpus lacks {lacks} ({listed(absent, 3)}). Such a document is never retrieved, "
            "so recall counts it as missed, and mean rank leaves it out."
        ]

    def blocks(self, plan: Plan, itemsize: int) -> Iterator[slice]:
        """The judgments' queries, in slices that fit the memory."""
        judged = lengths_of(self.qrels.offsets) if self.classes is None else self.classes._counts
        if (plan.all_judged or plan.own) and (self.classes or self.qrels.grid):
            judged = np.full(len(judged), self.size)
        costs = self.size * itemsize + _JUDGMENT * judged
        if self.exclude is not None:
            costs += _EXCLUDED * _counts_in(self.exclude)[self.row_of]
        # More rows than the product needs would only fall out of cache.
        least_cost = MEMORY // max(_ENOUGH_ROWS, BLOCK // self.size)
        return slices_of(offsets_of(np.maximum(costs, least_cost)), MEMORY)

    def scored(
        self, block: slice, plan: Plan, similarities: Similarities, buffer: Floats
    ) -> ScoredPart:
        """Score some of the judgments' queries."""
        present = (self.row_of[block] >= 0).nonzero()[0]
        rows, grid = self.row_of[block][present], count_up(len(present) + 1) * self.size
        excluded = excluded_cells(self.classes, self.exclude, rows, grid)
        self.finds_itself = self.finds_itself and (
            not len(rows) or keeps_diagonal(rows, grid, excluded)
        )
        qrels = self._judgments(block, with_zeros=plan.all_judged or bool(plan.own))
        sizes = np.full(len(qrels), self.size)
        if plan.needs_size or excluded is not None:
            columns = self._columns(qrels)
            sizes += count_in((columns < 0).nonzero()[0], qrels.offsets)
        if excluded is not None:
            sizes[present] -= count_in(excluded, grid)
            first_cell = np.full(len(qrels), -1 - self.size)  # no cell is negative
            first_cell[present] = grid[:-1]
            cells = np.where(columns < 0, -1, per_entry(first_cell, qrels.offsets) + columns)
            qrels = without_cells(qrels, cells, excluded)
        if self.doc_ids is not None and isinstance(qrels.ids, GridIds):
            qrels = replace(qrels, ids=ArrayIds(self.doc_ids[qrels.ids.array()]))

        scores = buffer[: len(rows)]
        similarities.write(rows, scores)
        run = self._run([qrels.query_ids[at] for at in present.tolist()], scores, grid, excluded)
        options = self.options._replace(collection_size=sizes if plan.needs_size else None)
        return score_part(qrels, run, plan, options, Standing())

    def _judgments(self, block: slice, *, with_zeros: bool) -> Judgments:
        """They are keyed, if only by position, and have an entry for each that matters."""
        qrels = self.qrels.only(np.arange(block.start, block.stop))
        if self.classes is not None:
            grid, cells = count_up(len(qrels) + 1) * self.size, self.classes._cells(block)
            qrels = replace(
                qrels,
                offsets=cells.searchsorted(grid),
                ids=GridIds(grid, cells),
                grid=Grid(grid),
                labels=np.ones(len(cells)),
                noticed=Noticed(sparse=True, classes=True),
            )
        names = qrels.queries if self.names is None else self.names[block]
        qrels = qrels.with_zeros() if with_zeros else qrels
        return replace(qrels, queries=names, grid=None, counted=qrels.is_judged)

    def _run(
        self, queries: list[Id], scores: Floats, grid: Ints, dropped: Ints | None
    ) -> Retrieved:
        has_ids = self.doc_ids is not None
        notes = RunNotes(
            order="score",
            keys_are="score",
            ties="id" if has_ids else "expected",
            without_self=self.without_self,
        )
        ids = (
            GridIds(grid, None) if self.doc_ids is None else NamedColumns(grid, None, self.doc_ids)
        )
        run = Retrieved("corpus", queries, grid, ids, keys=scores.ravel(), notes=notes)
        if self.without_self:
            dropped = np.union1d(grid[:0] if dropped is None else dropped, run.own_documents())
        if dropped is not None:
            scores.ravel()[dropped] = -np.inf
            run.retrieved_cells = self.size - count_in(dropped, grid)
        return run

    def as_a_whole(self, scores: Scores) -> Scores:
        """Without the keys and the sizes that only the blocks needed."""
        return scores._replace(
            positions=len(self.qrels) if self.names is None else None,
            tallies=scores.tallies and scores.tallies._replace(collection_size=None),
        ).noting(
            unjudged_queries=self.unjudged,
            conventions={**scores.conventions, "collection_size": None},
        )


def _read_doc_ids(given: Any) -> Array:
    if not goes_by_position(given):
        raise InputError(f"doc_ids is {shown(given)}. Give a list, with an id a row.")
    values: Any = as_id_array(given, "doc_ids") if hasattr(given, "__array__") else given
    values = values if isinstance(values, list | np.ndarray) else list(values)
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"doc_ids has shape {values.shape}. Give a flat list, with an id a row.")
    ids, padding = id_array(values, lambda row: f"doc_ids, row {row}")
    if padding is not None:
        raise InputError(f"doc_ids, row {padding.argmax()}: -1 is padding. Leave the row out.")
    if repeats := matching.repeats(ids, one_segment(ids)):
        twice = shown(as_python(ids[repeats[0][:1]])[0])
        raise InputError(f"doc_ids: document {twice} is there twice. Give each one row.")
    return ids


def _counts_in(mask: Any) -> Ints:
    """How many cells each row of an `exclude` drops, at most."""
    if isinstance(mask, SameClass):
        return mask._counts
    counts: Ints = lengths_of(mask.indptr) if is_sparse(mask) else mask.sum(axis=1)
    return counts.astype(np.int64)
