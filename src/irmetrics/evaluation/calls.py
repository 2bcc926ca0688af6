"""What the functions for one query and for many have in common: one measure, straight from data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypedDict

import numpy as np

from irmetrics.data.prepared import Prepared
from irmetrics.data.qrels import prepare_qrels, qrels_rows
from irmetrics.data.run import prepare_run, run_rows
from irmetrics.errors import InputError, unknown
from irmetrics.evaluation.pipeline import collection_sizes, compute, pair, rank
from irmetrics.measures import sets
from irmetrics.measures.contingency import Contingency
from irmetrics.measures.requests import Request, make_request
from irmetrics.readers.containers import read_containers
from irmetrics.readers.raw import Reading, Rows
from irmetrics.segments import Array, Floats

NO_RUN: frozenset[str] = frozenset()  # for generality, which reads only the judgments
_JUDGMENTS, _RUN = Reading("judgments"), Reading("run")


class RankingOptions(TypedDict, total=False):
    """The options of whatever takes a ranking."""

    order: str | None
    """What decides the ranking: "score", "distance", "rank" or "input"."""
    duplicates: str
    """A document twice in a ranking: "error", or "best" to keep its best place."""
    ties: str | None
    """How equal scores are ordered: "id", "input", "expected", "best" or "worst"."""


def score_one(
    name: str, relevant: Any, retrieved: Any, ranking: RankingOptions, **options: Any
) -> float:
    """A measure's value for one query."""
    value: float = _score(name, False, relevant, retrieved, ranking, options).item()
    return value


def score_many(
    name: str, relevant: Any, retrieved: Any, ranking: RankingOptions, **options: Any
) -> Floats:
    """A measure's value for each query."""
    return _score(name, True, relevant, retrieved, ranking, options)


def count(
    many: bool, relevant: Any, retrieved: Any, ranking: RankingOptions, size: Any, **options: Any
) -> Contingency[Array]:
    """The 2×2 table of each query."""
    _check_names(ranking, ["collection_size", *options])
    qrels, run = _read(many, relevant, retrieved, ranking)
    knows_size = size is not None or qrels.grid is not None or run.grid is not None
    request = make_request("recall", options)._replace(needs_size=knows_size)
    ranked = rank(qrels, run, pair(qrels, run), {"contingency": request}, ranking.get("ties"))
    ranked.rankings.collection_size = collection_sizes(size, qrels, ranked, ranked.seen)
    table = sets.table(ranked.rankings, **request.arguments)
    # An expected count can fall a rounding error outside its margins.
    cells = (cell for cell in (table.tp, table.fp, table.fn, table.tn) if cell is not None)
    return Contingency(*(np.maximum(cell, 0)[slice(None) if many else 0] for cell in cells))


def _read(many: bool, relevant: Any, retrieved: Any, ranking: RankingOptions) -> tuple[Rows, Rows]:
    order, duplicates = ranking.get("order"), ranking.get("duplicates", "error")
    reading = _RUN if order is None else _RUN._replace(order=order)
    if many:
        qrels = qrels_rows(relevant, _JUDGMENTS)
        if retrieved is NO_RUN:
            return qrels, replace(qrels.select(np.empty(0, np.int64)), values=None)
        return qrels, run_rows(retrieved, reading, duplicates)
    if isinstance(relevant, Prepared) or isinstance(retrieved, Prepared):
        raise InputError("Qrels and Run hold many queries. Use ir.batch or ir.evaluate.")
    return (
        prepare_qrels(read_containers("relevant", None, [relevant], _JUDGMENTS)),
        prepare_run(read_containers("retrieved", None, [retrieved], reading), order, duplicates),
    )


def _check_names(ranking: RankingOptions, others: Iterable[str]) -> None:
    for option in ranking.keys() - RankingOptions.__annotations__:
        raise unknown("option", option, [*others, *RankingOptions.__annotations__])


@lru_cache(maxsize=256, typed=True)  # checking options would take a tenth of a call for one query
def _request(name: str, **options: Any) -> Request:
    return make_request(name, options)


def _score(
    name: str,
    many: bool,
    relevant: Any,
    retrieved: Any,
    ranking: RankingOptions,
    options: dict[str, Any],
) -> Floats:
    if ranking:
        _check_names(ranking, options)
    size = options.pop("collection_size", None)
    try:
        request = _request(name, **options)
    except TypeError:  # an option that cannot be hashed, such as a mapping of gains
        request = make_request(name, options)
    qrels, run = _read(many, relevant, retrieved, ranking)
    ranked = rank(
        qrels, run, pair(qrels, run) if many else None, {name: request}, ranking.get("ties")
    )
    if request.needs_size or size is not None:
        ranked.rankings.collection_size = collection_sizes(size, qrels, ranked, ranked.seen)
    return compute(name, request, ranked.rankings, qrels)
