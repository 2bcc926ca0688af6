"""Choosing a threshold on the scores, by a measure of the 2×2 table."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from irmetrics import checks
from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved
from irmetrics.data.inputs import run_of
from irmetrics.errors import InputError, counted, shown, warn
from irmetrics.evaluation.calls import counting_plan
from irmetrics.evaluation.evaluate import judged_queries, scores_of
from irmetrics.evaluation.pipeline import Scope, score
from irmetrics.evaluation.plan import Options
from irmetrics.hints import Duplicates, Sizes, Source
from irmetrics.ids.rows import pair_queries
from irmetrics.measures.catalog import Request
from irmetrics.measures.contingency import Contingency, from_totals
from irmetrics.names.parser import parse_measures
from irmetrics.public import public
from irmetrics.ranking.join import Part, match
from irmetrics.ranking.rankings import Totals, is_relevant
from irmetrics.readers.raw import Reading
from irmetrics.results.result import Result
from irmetrics.segments import Array, Bools, Floats, count_up, per_entry, run_offsets
from irmetrics.tables import Column, Shown, Table, digits_for

_MOST_ROWS = 11


class Point(NamedTuple):
    """One threshold, and the 2×2 table at it."""

    threshold: float
    table: Contingency[float]


class Thresholds(Shown):
    """The 2×2 table, summed over the queries, at every distinct score. `ir.thresholds` makes it."""

    __slots__ = ("_counts", "_threshold")

    def __init__(self, _threshold: Floats, _table: Contingency[Array]) -> None:
        self._threshold, self._counts = _threshold, _table
        for array in (_threshold, *vars(_table).values()):
            if array is not None:
                array.flags.writeable = False

    @property
    def threshold(self) -> Floats:
        """The distinct scores, strictest first."""
        return self._threshold

    @property
    def table(self) -> Contingency[Array]:
        """A table of arrays, aligned with `threshold`."""
        return self._counts

    def best(self, measure: str = "f1") -> Point:
        """The point where a set `measure` is best; of equals, the strictest.

        >>> import irmetrics as ir
        >>> ir.thresholds([{"a", "c"}], [{"a": 0.9, "b": 0.8, "c": 0.1}]).best("f1").threshold
        0.1
        """
        request = set_measure(measure)
        if request.measure.better is None:
            raise InputError(f'{measure} has no best value. Name one such as "f_alpha(alpha=2)".')
        values = value_of(request, self.table) * (-1 if request.measure.better == "lower" else 1)
        top = values.max()
        return self[int((values >= top - 1e-15 * abs(top)).argmax())]

    def at_recall(self, recall: float) -> Point:
        """The strictest point that reaches this `recall`. If none does, that is an error.

        >>> import irmetrics as ir
        >>> ir.thresholds([{"a", "c"}], [{"a": 0.9, "b": 0.8, "c": 0.1}]).at_recall(0.5).threshold
        0.9
        """
        reached = self.table.recall
        at = int(reached.searchsorted(checks.fraction("recall", recall)))
        if at == len(reached):
            raise InputError(
                f"No threshold reaches a recall of {recall:g}. The highest is {reached[-1]:.6g}, "
                "since the run lacks the other relevant documents. Ask for less, or retrieve more."
            )
        return self[at]

    def to_pandas(self) -> Any:
        """A frame by threshold, with the counts and the set measures."""
        return Table(self._columns(slice(None), None)).pandas()

    def __getitem__(self, at: int) -> Point:
        if not isinstance(at, int | np.integer):
            raise InputError("Give one point's number. For several, index .threshold and .table.")
        return Point(float(self._threshold[at]), self.table[at])

    def __len__(self) -> int:
        return len(self._threshold)

    def _columns(self, at: Any, digits: int | None) -> list[Column]:
        table = self.table[at]
        cells = [Column(name, x, 0) for name, x in table._known().items()]
        values = {name: x for name, x in table._measures().items() if name != "generality"}
        shown = [Column(name, x, digits_for([x.max()], digits)) for name, x in values.items()]
        return [Column("threshold", self._threshold[at]), *cells, *shown]

    def _table(self, digits: int | None) -> Table:
        at = count_up(len(self))
        if len(self) > _MOST_ROWS:  # about a row for each tenth of the recall that is reached
            levels = np.linspace(0, self.table.tp[-1], _MOST_ROWS)
            at = np.unique(np.append(self.table.tp.searchsorted(levels), at[-1]))
        first, *others = self._columns(at, digits)
        notes = [f"{len(at)} of {counted(len(self), 'threshold', 'thresholds')}."]
        first = first._replace(values=[f"{value:.7g}" for value in first.values])
        return Table([first, *others], notes * (len(at) < len(self)))


@public
def thresholds(
    qrels: Source,
    run: Source,
    rel: float | None = None,
    collection_size: Sizes | None = None,
    *,
    order: Literal["score", "distance"] | None = None,
    duplicates: Duplicates = "error",
) -> Thresholds:
    """The 2×2 table, summed over the judged queries, at every distinct score.

    A document is retrieved if its score is at least the threshold, or its distance at most.
    Relevant documents that the run lacks are always missed. A run with no scores is an error.

    order: "distance" if lower is better. "score" says that higher is, however the scores look.

    >>> import irmetrics as ir
    >>> points = ir.thresholds([{"a", "c", "z"}], [{"a": 0.9, "b": 0.8, "c": 0.8, "d": 0.1}])
    >>> points.threshold.tolist(), points.table.f1.round(3).tolist()
    ([0.9, 0.8, 0.1], [0.5, 0.667, 0.571])
    """
    options = Options(collection_size=collection_size, order=order, duplicates=duplicates)
    judged, queries = judged_queries(qrels, options)
    ranked = run_of(run, Reading("run", order=order), duplicates)
    if ranked.keys is None or ranked.notes.keys_are == "rank" or ranked.other_scores is not None:
        raise InputError(
            "thresholds needs a score for every document, and this run goes by ranks or by its "
            'order. Pass {id: score}, or read it with order="score" or order="distance".'
        )
    plan = counting_plan("num_rel", {"rel": rel}, judged, ranked, collection_size)
    plan.needs_order = True  # for which way is up
    scored = score(judged, {"": ranked}, plan, options, Scope(queries.counted))[""]
    # A row with nothing relevant is no doubt here.
    chosen = options._replace(skip_no_relevant=False)
    warn(Result(scores_of(judged, queries, scored, plan, chosen))._warnings())
    rankings, rel = scored.rankings, plan.requests["num_rel"].arguments.get("rel")
    relevant, sizes = rankings.relevant(rel)[queries.counted].sum(), rankings.collection_size
    keys, hits = _keys_and_hits(judged, queries.counted, ranked, rel)
    if not len(keys):
        raise InputError("Nothing is retrieved for any judged query, so there is no threshold.")
    starts = run_offsets(keys)[:-1]
    levels = keys[starts]
    hits_at = np.bincount(levels.searchsorted(hits), minlength=len(levels))
    found = hits_at[::-1].cumsum(dtype=np.int64)
    size = None if sizes is None else sizes[queries.counted].sum()
    size = int(size) if size is not None and size < 2**53 else size
    retrieved = len(keys) - starts[::-1].astype(np.int64)
    table = from_totals(found=found, retrieved=retrieved, relevant=relevant, size=size)
    sign = -1.0 if ranked.notes.keys_are == "distance" else 1.0
    return Thresholds(levels[::-1].astype(np.float64) * sign, table)


def _keys_and_hits(
    qrels: Judgments, counted: Bools, run: Retrieved, rel: float | None
) -> tuple[Floats, Floats]:
    """The keys of the queries that count, and those of their relevant documents, ascending."""
    part = Part(run, pair_queries(run, qrels))
    keys: Any = run.keys
    positions, labels, _ = match(qrels.with_zeros() if rel == 0 else qrels.positive(), part)
    counts = part.among(counted)
    relevant = is_relevant(labels, rel)
    if not counts.all():
        chosen = per_entry(counts, run.offsets)
        relevant &= chosen[positions]
    hits, keys = np.sort(keys[positions[relevant]]), np.sort(keys if counts.all() else keys[chosen])
    not_retrieved = 0 if run.retrieved_cells is None else keys.searchsorted(-np.inf, "right")
    return keys[not_retrieved:], hits


def set_measure(name: Any) -> Request:
    """The request for one measure that a table of counts can give."""
    request, *others = parse_measures(name).values()
    needs_more = request.ranked or request.all_judged or request.own or "rel" in request.arguments
    if others or needs_more or not request.measure.options:
        raise InputError(
            f'{shown(name)} is not a measure of the 2×2 table. Name one such as "recall", '
            '"fallout" or "f_alpha(alpha=2)", with no cutoff and no rel.'
        )
    return request


def value_of(request: Request, table: Contingency[Any]) -> Floats:
    retrieved, relevant = table.tp + table.fp, table.tp + table.fn
    if table.tn is None and request.measure.needs_size:
        raise InputError(f"{request.measure.name} needs tn. Pass collection_size.")
    size = None if table.tn is None else retrieved + table.fn + table.tn
    totals = Totals(found=table.tp, retrieved=retrieved, relevant=relevant, size=size)
    return np.asarray(request.measure.formula(totals, **request.arguments), np.float64)
