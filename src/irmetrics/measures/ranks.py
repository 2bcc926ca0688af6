"""Measures of where the relevant documents stand."""

from __future__ import annotations

from math import inf, nan

import numpy as np

from irmetrics.ranking.rankings import Rankings, is_relevant
from irmetrics.segments import Floats, ratio

ELEVEN_LEVELS = tuple(tenth / 10 for tenth in range(11))


def _precision_sum(r: Rankings, k: float, rel: float | None) -> Floats:
    hits, nth = r.hits(rel, k)
    return hits.total(nth / hits.rank)


def _certainly_found(r: Rankings, k: float, rel: float | None) -> Floats:
    """m, for dividing by: it must not depend on the order of a tie."""
    return r.close_ties(is_relevant(r.label, rel), k, only_across_k=True).found(rel, k)


def mean_rank(
    r: Rankings, k: float = inf, rel: float | None = None, unretrieved: str = "ignore"
) -> Floats:
    found = _certainly_found(r, k, rel)
    middle = r.rank if r.tie is None else r.rank + (r.tie - 1) / 2
    counted = is_relevant(r.label, rel) & (r.rank <= k)
    total = np.bincount(r.query, middle * counted, len(found))
    if unretrieved == "ignore":
        return ratio(total, found, nan)
    relevant = r.relevant(rel)
    missed = relevant - found
    return ratio(total + missed * (r.size - (missed - 1) / 2), relevant, nan)


def rank_compactness(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return ratio(_precision_sum(r, k, rel), _certainly_found(r, k, rel))


def average_precision(
    r: Rankings,
    k: float = inf,
    rel: float | None = None,
    denominator: str = "relevant",
    empty: float = 0,
) -> Floats:
    relevant = r.relevant(rel)
    divisor = np.minimum(relevant, k) if denominator == "min" else relevant
    return ratio(_precision_sum(r, k, rel), divisor, empty)


def reciprocal_rank(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    first = r.first_hits(rel, k)
    return first.total(1 / first.rank)


def first_relevant_rank(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    relevant = is_relevant(r.label, rel)
    best = np.full(len(r.retrieved), inf)
    np.minimum.at(best, r.query[relevant], r.rank[relevant].astype(np.float64))
    r.close_ties(relevant & (r.rank == best[r.query]), k, only_across_k=True)
    first = r.first_hits(rel, k)
    return np.where(best <= min(k, r.retrieved.max(initial=0)), first.total(first.rank), nan)


def rank_of_hit(r: Rankings, count: Floats, k: float, rel: float | None) -> Floats:
    """t_c for each query's own c; 0 if there is no such hit."""
    hits, nth = r.closed_hits(rel, k)
    return hits.total(hits.rank * (nth == count[hits.query]))


def last_relevant_rank(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    found = r.found(rel, k)
    return np.where(found > 0, rank_of_hit(r, found, k, rel), nan)


def hits_to_reach(recall: float, relevant: Floats) -> Floats:
    """The least c with c / R ≥ recall. The float product alone can be one off."""
    count = np.ceil(recall * relevant)
    count -= (count > 0) & (ratio(count - 1, relevant) >= recall)
    count += ratio(count, relevant, 1) < recall
    reached: Floats = count
    return reached


def _best_precision_from(r: Rankings, count: Floats, rel: float | None) -> Floats:
    hits, nth = r.closed_hits(rel)
    best = np.zeros(hits.queries)
    np.maximum.at(best, hits.query, nth / hits.rank * (nth >= count[hits.query]))
    return best


def interpolated_precision(r: Rankings, recall: float, rel: float | None = None) -> Floats:
    return _best_precision_from(r, hits_to_reach(recall, r.relevant(rel)), rel)


def iprec_at_recall(r: Rankings, recall: float, rel: float | None = None) -> Floats:
    return _best_precision_from(r, np.floor(recall * r.relevant(rel) + 0.5), rel)


def eleven_point_average(
    r: Rankings, levels: tuple[float, ...] = ELEVEN_LEVELS, rel: float | None = None
) -> Floats:
    return ratio(sum(iprec_at_recall(r, level, rel) for level in levels), len(levels))


def binary_g(r: Rankings, rel: float | None = None) -> Floats:
    hits, nth = r.closed_hits(rel)
    return ratio(hits.total(1 / np.log2(2 + hits.rank - nth)), r.relevant(rel))
