"""`evaluate_spans`: the set measures on amounts of text, for chunks that have no lasting ids."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import inf
from numbers import Real
from operator import countOf
from typing import Any, NamedTuple

import numpy as np

from irmetrics import checks
from irmetrics.data.checked_judgments import Judgments, Memo
from irmetrics.data.checked_run import Retrieved
from irmetrics.errors import InputError, counted, listed, shown, warn
from irmetrics.evaluation.evaluate import (
    NOTHING_JUDGED,
    NOTHING_LEFT,
    Queries,
    result_of,
    scores_of,
)
from irmetrics.evaluation.pipeline import Scope, score
from irmetrics.evaluation.plan import Options, Plan, plan_for
from irmetrics.ids import matching
from irmetrics.ids.arrays import id_array
from irmetrics.ids.rows import Rows, in_query, pair_queries, query_keys
from irmetrics.ids.stores import ArrayIds
from irmetrics.measures.catalog import Request
from irmetrics.names.parser import Measures
from irmetrics.public import public
from irmetrics.ranking.rankings import Rankings, Totals
from irmetrics.readers.values import pack_numbers
from irmetrics.results.digests import digests_of, id_numbers, pair_numbers
from irmetrics.results.result import Result
from irmetrics.segments import (
    Floats,
    Ints,
    count_up,
    lengths_of,
    offsets_for,
    offsets_of,
    owners_at,
    per_entry,
    ranges,
    sums_of,
)

_OF_TEXT = ("precision", "recall", "loss_ratio", "f1", "f_alpha", "f_beta", "iou")
_OF_CHUNKS = ("success", "reciprocal_rank")
_LARGEST = 2**62


@public
def evaluate_spans(
    gold: Mapping[Any, Any] | Sequence[Any],
    chunks: Mapping[Any, Any] | Sequence[Any],
    measures: Measures = ("recall", "precision", "iou"),
    *,
    budget: int | None = None,
    skip_missing: bool = False,
) -> Result:
    """Score retrieved stretches of text against those that answer each query.

    tp is the gold text that some chunk covers, counted once, and fn the rest of it. tp + fp is the
    chunks' total length, in which overlaps count again. A query with no gold span is left out.

    gold: Each query's spans, by query id or by position. A span is (document, start, end), or
        (start, end) throughout, in any unit. Its end is exclusive.
    chunks: The same, best first.
    measures: precision, recall, loss_ratio, the F measures and iou; and success and RR, for which
        a chunk is a hit if it overlaps the gold text. @k takes the first k chunks.
    budget: Cut each ranking after this much text, in the middle of a chunk if need be.

    >>> import irmetrics as ir
    >>> ir.evaluate_spans([[(10, 30)]], [[(0, 20), (25, 45)]], ["recall", "precision@1"])
    measure        mean  queries
    recall       0.7500        1
    precision@1  0.5000        1
    """
    options, plan = Options(skip_missing=skip_missing).checked(), plan_for(measures)
    for key, request in plan.requests.items():
        _check_measure(key, request)
    budget = None if budget is None else int(checks.positive_whole("budget", budget))
    wanted, found = _read(gold, "gold spans"), _read(chunks, "chunks")
    if not len(wanted.start):
        raise InputError(NOTHING_JUDGED)
    if len(found.start) and wanted.width != found.width:
        raise InputError("Only one side's spans name a document. Give both triples, or both pairs.")

    # The pipeline pairs the queries, and finds the chunks that are in a document with gold text.
    text = _GoldText(wanted)
    queries = Queries.of(text.documents, options)
    run = Retrieved("chunks", found.rows.queries, found.rows.offsets, found.rows.ids)
    scored = score(text.documents, {"": run}, Plan({}), options, Scope(queries.counted))[""]
    if scored.kept is not None and not len(scored.kept):
        raise InputError(NOTHING_LEFT)
    overlaps = _Overlaps(text, found, scored.rankings, budget)
    values = {key: overlaps.value(request) for key, request in plan.requests.items()}

    scored.run.rankings = overlaps.hits
    queries = queries._replace(relevant=lengths_of(text.offsets), label_sum=text.lengths)
    scores = scores_of(text.documents, queries, scored._replace(values=values), plan, options)
    kept = slice(None) if scored.kept is None else scored.kept
    tallies = scores.tallies and scores.tallies._replace(relevant_digest=text.digests()[kept])
    conventions = {**scores.conventions, "budget": budget}
    result = result_of(scores._replace(tallies=tallies).noting(conventions=conventions))
    if budget is not None:
        is_short = (overlaps.retrieved(inf) < budget) & scored.run.in_run
        if short := [result.query_ids[at] for at in is_short[kept].nonzero()[0].tolist()]:
            warn(
                [
                    f"The chunks run out before the budget in {counted(len(short))} "
                    f"({listed(short, 3)}). Retrieve more, or the budgets are not equal."
                ]
            )
    return result


def _check_measure(key: str, request: Request) -> None:
    if request.own or request.measure.name not in _OF_TEXT + _OF_CHUNKS:
        raise InputError(
            f"{key} is not defined on spans, since its ideal would change with the chunks. Use "
            "precision, recall, loss_ratio, an F measure, iou, success or RR."
        )
    if request.judged_only or "rel" in request.arguments:
        raise InputError(f"{key}: spans have no labels. Leave out rel and judged_only.")


class _Spans(NamedTuple):
    """One side's spans, query after query."""

    rows: Rows  # their documents
    start: Ints
    end: Ints
    width: int  # 3, or 2 if they name no document


def _read(source: Any, name: str) -> _Spans:
    if not isinstance(source, Mapping | list | tuple | np.ndarray):
        raise InputError(f"{name}: give a dict by query id, or a list, not {shown(source)}.")
    queries = query_keys(source, name) if isinstance(source, Mapping) else None
    lists = list(source.values() if isinstance(source, Mapping) else source)
    kinds = (list, tuple, np.ndarray) + ((set, frozenset) if name != "chunks" else ())
    if not all(issubclass(kind, kinds) for kind in set(map(type, lists))):
        at = next(at for at, each in enumerate(lists) if not isinstance(each, kinds))
        place = in_query(name, queries, len(lists), at)
        raise InputError(f"{place}: {shown(lists[at])} is no list of spans. {_SHAPE}")
    spans = _end_to_end(lists)
    rows = Rows(name, queries, offsets_for(lists), ArrayIds(np.zeros(len(spans), np.int64)))

    def refuse(is_bad: Callable[[Any], bool], problem: str) -> InputError:
        at = next(at for at, span in enumerate(spans) if is_bad(span))
        return InputError(f"{rows.where(at)}: {shown(spans[at])} {problem}")

    if not all(issubclass(kind, _SPAN_TYPES) for kind in set(map(type, spans))):
        raise refuse(lambda span: not isinstance(span, _SPAN_TYPES), f"is no span. {_SHAPE}")
    width = 3 if spans and len(spans[0]) > 2 else 2
    if countOf(map(len, spans), width) < len(spans):
        raise refuse(lambda span: len(span) != width, f"does not have {width} parts. {_SHAPE}")
    parts = _end_to_end(spans)
    start, end = _offsets(parts[width - 2 :: width]), _offsets(parts[width - 1 :: width])
    if (is_bad := (start < 0) | (end <= start) | (end >= _LARGEST)).any():
        at = int(is_bad.argmax())
        raise InputError(
            f"{rows.where(at)}: {shown(spans[at])} needs whole offsets of 0 or more, with the end "
            "after the start. The end is exclusive, and is no length."
        )
    if width == 3:
        docs, padding = id_array(parts[::3], rows.where)
        if padding is not None:
            raise refuse(lambda span: span[0] == -1, "has -1, which is no id. Leave it out.")
        rows.ids = ArrayIds(docs)
    return _Spans(rows, start, end, width)


_SPAN_TYPES = (tuple, list, np.ndarray)
_SHAPE = "Give each query a list of (document, start, end), or of (start, end) throughout."


def _end_to_end(sequences: list[Any]) -> list[Any]:
    """Twice as fast as chaining them, when they are short."""
    items: list[Any] = []
    for sequence in sequences:
        items.extend(sequence)
    return items


def _offsets(values: list[Any]) -> Ints:
    """As integers, with -1 for what is none."""
    if (packed := pack_numbers([values], len(values), "q")) is not None:
        return packed
    return np.array([int(value) if _is_offset(value) else -1 for value in values], np.int64)


def _is_offset(value: Any) -> bool:
    is_number = isinstance(value, Real)
    return is_number and bool(0 <= value < _LARGEST) and value == int(value)


class _GoldText:
    """The gold spans, merged. Each query's documents are laid end to end on one line."""

    def __init__(self, spans: _Spans) -> None:
        rows, docs = spans.rows, spans.rows.ids.array()
        heads, document = matching.distinct(docs, rows.offsets)
        # A label says which document is meant, so that the join can hand it back.
        offsets, labels = heads.searchsorted(rows.offsets), count_up(len(heads)) + 1.0
        self.documents = Judgments(
            rows.name, rows.queries, offsets, ArrayIds(docs[heads]), labels=labels, has_ids=False
        )

        self._low, self._high = np.full(len(heads), _LARGEST), np.zeros(len(heads), np.int64)
        np.minimum.at(self._low, document, spans.start)
        np.maximum.at(self._high, document, spans.end)
        extents = self._high - self._low + 1  # one more keeps two documents' spans from touching
        if extents.sum(dtype=np.float64) >= _LARGEST:
            raise InputError("The gold spans reach over more than 2^62 units. Use a larger unit.")
        self._shift = offsets_of(extents)[:-1] - self._low
        shift = self._shift[document]
        self._start, self._end, first_span = _merged(spans.start + shift, spans.end + shift)
        self._document = document[first_span]
        self._before = offsets_of(self._end - self._start)  # how much gold text is before each
        self.offsets = self._document.searchsorted(offsets)
        self.lengths = lengths_of(self._before[self.offsets]).astype(np.float64)

    def before(self, document: Ints, offset: Ints) -> Ints:
        """How much gold text lies on the line before each of these places."""
        place = np.clip(offset, self._low[document], self._high[document]) + self._shift[document]
        span = owners_at(self._start, place)
        amount: Ints = self._before[span] + np.minimum(place, self._end[span]) - self._start[span]
        return amount

    def digests(self) -> Ints:
        shift = self._shift[self._document]
        docs = id_numbers(self.documents.ids.array())[self._document]
        numbers = pair_numbers(pair_numbers(docs, self._start - shift), self._end - shift)
        return digests_of(numbers, np.ones(len(numbers)), self.offsets)


def _merged(start: Ints, end: Ints) -> tuple[Ints, Ints, Ints]:
    """The union of some stretches, as ones that do not touch, and the first that is in each."""
    order = start.argsort(kind="stable")
    start, reach = start[order], np.maximum.accumulate(end[order])
    is_edge = np.ones(len(start) + 1, bool)
    is_edge[1:-1] = start[1:] > reach[:-1]
    return start[is_edge[:-1]], reach[is_edge[1:]], order[is_edge[:-1]]


class _Overlaps:
    """What the chunks cover. Every result has a value for each query of the gold spans."""

    def __init__(self, text: _GoldText, chunks: _Spans, in_gold: Rankings, budget: int | None):
        self._text, offsets = text, chunks.rows.offsets
        lengths = chunks.end - chunks.start
        if budget is not None:
            running = offsets_of(lengths)
            lengths = np.clip(
                budget - running[:-1] + per_entry(running[offsets[:-1]], offsets), 0, lengths
            )
        self._lengths, self._offsets = lengths.astype(np.float64), offsets
        ranking = pair_queries(text.documents, chunks.rows)
        self._ranking = count_up(len(text.documents)) if ranking is None else ranking

        chunk = offsets[self._ranking[in_gold.query]] + in_gold.rank - 1
        document, start = in_gold.label.astype(np.int64) - 1, chunks.start[chunk]
        # Counted along the gold text alone, what a chunk covers is one stretch.
        low, high = text.before(document, start), text.before(document, start + lengths[chunk])
        is_hit = high > low
        self._low, self._high, self.hits = low[is_hit], high[is_hit], in_gold.only(is_hit)
        self._totals = Memo()

    def value(self, request: Request) -> Floats:
        arguments = dict(request.arguments)
        given: Any = self.hits
        if request.measure.name in _OF_TEXT:
            k = arguments.pop("k", inf)  # it counts chunks, and the formula counts text
            given = self._totals.get(k, lambda: self._totals_at(k))
        return np.asarray(request.measure.formula(given, **arguments), np.float64)

    def retrieved(self, k: float) -> Floats:
        """The length of each query's first k chunks."""
        lengths = self._lengths
        if k < inf:
            lengths = lengths * (ranges(0, lengths_of(self._offsets)) < k)
        totals: Floats = np.append(sums_of(lengths, self._offsets), 0)[self._ranking]  # -1: none
        return totals

    def _totals_at(self, k: float) -> Totals:
        at = (self.hits.rank <= k).nonzero()[0]
        # Adding the query's number keeps one query's text from touching the next one's.
        query = self.hits.query[at]
        start, end, first = _merged(self._low[at] + query, self._high[at] + query)
        found = np.bincount(query[first], end - start, self.hits.queries)
        return Totals(
            found=found, retrieved=self.retrieved(k), relevant=self._text.lengths, size=None
        )
