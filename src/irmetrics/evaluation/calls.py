"""What the functions for one query and for many have in common: one measure, straight from data.

In each function here, `own` is the measure's own options, such as `k`, and None is not given.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import compress
from math import inf
from numbers import Real
from operator import countOf, gt
from typing import Any

import numpy as np

from irmetrics.data.checked_judgments import Judgments, check_judgments
from irmetrics.data.checked_run import Retrieved, check_options, check_run
from irmetrics.data.inputs import judgments_of, run_of
from irmetrics.errors import InputError, warn
from irmetrics.evaluation.pipeline import Scope, Scored, score
from irmetrics.evaluation.plan import Options, Plan
from irmetrics.ids.arrays import PADDING
from irmetrics.ids.rows import no_documents
from irmetrics.measures.catalog import Request, make_request
from irmetrics.measures.contingency import Contingency
from irmetrics.measures.founding import table
from irmetrics.ranking.rankings import Labels, Rankings, Totals
from irmetrics.readers.collections import read_containers
from irmetrics.readers.raw import Reading
from irmetrics.readers.sources import is_file
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.segments import Array, Floats, one_segment

NO_RUN: Any = object()  # for a measure that reads only the judgments

_SETS, _LISTS = (set, frozenset), (list, tuple)
_LARGEST_LABEL = 500  # no gain of these overflows


def score_one(name: str, relevant: Any, retrieved: Any, options: Options, **own: Any) -> float:
    """A measure's value for one query."""
    plan = _plan(name, own)
    value = _plain_value(plan, relevant, retrieved, options)
    if value is None:
        _check_not_shares(name, relevant, retrieved)
        qrels, run = _one_query(relevant, retrieved, options)
        value = _score(qrels, run, plan, options, warns=False).values[name].item()
    return value


def score_many(name: str, relevant: Any, retrieved: Any, options: Options, **own: Any) -> Floats:
    """A measure's value for each query."""
    _check_not_shares(name, relevant, retrieved)
    plan, qrels = _plan(name, own), judgments_of(relevant, Reading("judgments"))
    run = _empty_rankings(qrels) if retrieved is NO_RUN else retrieved
    return _score(qrels, run, plan, options, warns=True).values[name]


def count_one(relevant: Any, retrieved: Any, options: Options, **own: Any) -> Contingency[Array]:
    """The 2×2 table of one query, as arrays of one."""
    return _count(*_one_query(relevant, retrieved, options), options, own, warns=False)


def count_many(relevant: Any, retrieved: Any, options: Options, **own: Any) -> Contingency[Array]:
    """The 2×2 table of each query."""
    qrels = judgments_of(relevant, Reading("judgments"))
    if not is_file(retrieved):  # read it now, since a mask knows the collection's size
        retrieved = run_of(retrieved, Reading("run", order=options.order), options.duplicates)
    return _count(qrels, retrieved, options, own, warns=True)


def _count(
    qrels: Judgments, run: Any, options: Options, own: dict[str, Any], *, warns: bool
) -> Contingency[Array]:
    plan = counting_plan("recall", own, qrels, run, options.collection_size)
    rankings = _score(qrels, run, plan, options, warns=warns).rankings
    cells = vars(table(rankings, **plan.requests["recall"].arguments))
    # An expected count can fall a rounding error outside its margins.
    return Contingency(**{name: np.maximum(x, 0) for name, x in cells.items() if x is not None})


def counting_plan(name: str, own: dict[str, Any], qrels: Judgments, run: Any, size: Any) -> Plan:
    """The plan for one measure, which also finds the collection's size if that can be known."""
    request = make_request(name, own)
    known = any(each is not None for each in (size, qrels.grid, getattr(run, "grid", None)))
    return Plan({name: request._replace(measure=request.measure._replace(needs_size=known))})


def _score(qrels: Judgments, run: Any, plan: Plan, options: Options, *, warns: bool) -> Scored:
    """Many queries get the two warnings that explain a wrong number. One query gets none."""
    scored = score(qrels, {"": run}, plan, options.checked(), Scope(warns=warns))[""]
    if warns:
        mismatches, names = scored.run.mismatches, scored.run.names or range(len(qrels))
        found = Diagnostics(
            below_chance=scored.run.checks.standing.is_far_below_chance,
            **mismatches.respelling(names, commas_separate=not mismatches.comma_matches),
        )
        warn(found.warnings)
    return scored


def _check_not_shares(name: str, *sides: Any) -> None:
    def is_share(side: Any) -> bool:
        is_floats = isinstance(side, np.ndarray) and side.dtype.kind == "f" and side.ndim < 2
        return isinstance(side, Real) or (is_floats and bool((side % 1 > 0).any()))

    if name in ("f1", "f_alpha", "f_beta") and all(map(is_share, sides)):
        raise InputError(
            f"{name} takes the relevant and the retrieved documents. For F from a precision and a "
            "recall, use ir.f_measure(precision, recall)."
        )


def _one_query(relevant: Any, retrieved: Any, options: Options) -> tuple[Judgments, Retrieved]:
    order, duplicates = options.order, options.duplicates
    check_options(order, duplicates)
    try:
        qrels = check_judgments(read_containers("relevant", None, [relevant], Reading("judgments")))
        if retrieved is NO_RUN:
            return qrels, _empty_rankings(qrels)
        raw = read_containers("retrieved", None, [retrieved], Reading("run", order=order))
        return qrels, check_run(raw, order, duplicates)
    except InputError as error:
        if reader := next((x for x in ("ir.Qrels", "ir.Run") if f"to {x}" in str(error)), None):
            error.args = (f"{error} It takes many queries, so for one, write {reader}([...])[0].",)
        raise


def _empty_rankings(qrels: Judgments) -> Retrieved:
    return Retrieved("run", qrels.queries, *no_documents(len(qrels)), index=qrels.index)


def _plan(name: str, own: dict[str, Any]) -> Plan:
    try:
        return _known_plan(name, **own)
    except TypeError:  # an option that cannot be hashed, such as a mapping of gains
        return _known_plan.__wrapped__(name, **own)


@lru_cache(maxsize=256, typed=True)  # checking options would take longer than one query does
def _known_plan(name: str, **own: Any) -> Plan:
    return Plan({name: make_request(name, own)})


# The rest is a short way to the formulas for one query of plain Python ids, where setting up the
# pipeline would take 15 times as long. It only accepts: whatever it doubts gets None, and takes the
# pipeline, which holds the rules and the messages.


def _plain_value(plan: Plan, relevant: Any, retrieved: Any, options: Options) -> float | None:
    has_defaults = options.order is None and options.ties is None
    if plan.all_judged or not has_defaults or str(options.duplicates) != "error":
        return None
    if type(retrieved) is dict and _fall_strictly(list(retrieved.values())):
        retrieved = list(retrieved)
    is_list = type(retrieved) in _LISTS
    if not is_list and (type(retrieved) not in _SETS or plan.needs_order):
        return None
    kind = _plain_kind(retrieved)
    if kind is None or type(relevant) not in (*_SETS, *_LISTS, dict):
        return None
    if _plain_kind(relevant) is not kind:
        return None
    judged = set(relevant) if type(relevant) in _LISTS else relevant
    distinct = set(retrieved) if is_list else retrieved
    if len(judged) < len(relevant) or len(distinct) < len(retrieved):
        return None
    size = options.collection_size
    is_plain_size = type(size) is int and len(judged) + len(distinct) <= size < 2**53
    if (size is not None or plan.needs_size) and not is_plain_size:
        return None
    (request,) = plan.requests.values()
    hits = _only_relevant(judged, request.arguments.get("rel"))
    if hits is None:
        return None
    k = request.arguments.get("k")
    top = retrieved if k is None or k >= len(retrieved) else retrieved[: int(k)]
    if request.measure.reads != "set":
        return _ranked_value(request, hits, top, len(retrieved), size)
    found = len((distinct if top is retrieved else set(top)).intersection(hits))
    totals = Totals(found=found, retrieved=len(retrieved), relevant=len(hits), size=size)
    return float(request.measure.formula(totals, **request.arguments))


def _fall_strictly(scores: list[Any]) -> bool:
    """Whether these are floats that leave no doubt of the order. Next to NaN, none falls."""
    are_floats = countOf(map(type, scores), float) == len(scores) > 1
    return are_floats and all(map(gt, scores, scores[1:])) and scores[-1] > -inf


def _plain_kind(ids: Any) -> type | None:
    """str or int, if there are ids, all are of that type, and none is padding."""
    try:
        return str if "".join(ids) else None  # joining is the fastest check that all are text
    except TypeError:
        is_plain = countOf(map(type, ids), int) == len(ids) and PADDING not in ids
        return int if is_plain else None


def _only_relevant(judged: Any, rel: float | None) -> Any:
    """A set of ids or {id: label}, without what is not relevant."""
    if type(judged) is not dict:
        return judged if rel is None else None
    are_numbers = {int, float}.issuperset(map(type, judged.values()))
    if not are_numbers or not sum(map(abs, judged.values())) < _LARGEST_LABEL:  # or some is NaN
        return None
    return {doc: label for doc, label in judged.items() if label > 0 and label >= (rel or 0)}


def _ranked_value(
    request: Request, relevant: Any, top: Any, retrieved: int, size: int | None
) -> float | None:
    if isinstance(request.arguments.get("gain"), dict):  # an overflow would need a message
        return None
    is_hit = bytes(map(relevant.__contains__, top))
    rank = np.frombuffer(b"\0" + is_hit, bool).nonzero()[0]  # the extra byte makes ranks start at 1
    if type(relevant) is dict:
        labels = np.array(list(relevant.values()), np.float64)
        label = np.array([relevant[doc] for doc in compress(top, is_hit)], np.float64)
    else:
        labels = np.ones(len(relevant))
        label = labels[: len(rank)]
    rankings = Rankings(
        query=np.zeros(len(rank), np.intp),
        rank=rank,
        label=label,
        retrieved=np.array([retrieved], np.int64),
        judged=Labels(labels, one_segment(labels), only_positive=True),
        collection_size=None if size is None else np.array([size], np.float64),
    )
    return float(request.measure.formula(rankings, **request.arguments).item())
