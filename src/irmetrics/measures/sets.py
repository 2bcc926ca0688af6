"""Measures that only count documents."""

from __future__ import annotations

from math import inf

import numpy as np

from irmetrics.measures.contingency import Contingency
from irmetrics.ranking.rankings import Rankings
from irmetrics.segments import Array, Floats, ratio


def table(r: Rankings, k: float = inf, rel: float | None = None) -> Contingency[Array]:
    return Contingency.of_totals(r.found(rel, k), r.length(k), r.relevant(rel), r.collection_size)


def _filled_table(r: Rankings, k: float, rel: float | None) -> Contingency[Array]:
    """The table in which a ranking shorter than k is filled up with non-relevant documents."""
    length = r.retrieved if k == inf else np.full(len(r.retrieved), k)
    return Contingency.of_totals(r.found(rel, k), length, r.relevant(rel), None)


def precision(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return _filled_table(r, k, rel).precision


def recall(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return table(r, k, rel).recall


def loss_ratio(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return table(r, k, rel).loss_ratio


def fallout(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return table(r, k, rel).fallout


def generality(r: Rankings, rel: float | None = None) -> Floats:
    return table(r, inf, rel).generality


def f_alpha(r: Rankings, alpha: float, k: float = inf, rel: float | None = None) -> Floats:
    return _filled_table(r, k, rel).f_alpha(alpha)


def f_beta(r: Rankings, beta: float, k: float = inf, rel: float | None = None) -> Floats:
    return _filled_table(r, k, rel).f_beta(beta)


def num_q(r: Rankings) -> Floats:
    return np.ones(len(r.retrieved))


def num_ret(r: Rankings, k: float = inf) -> Floats:
    return r.length(k)


def num_rel(r: Rankings, rel: float | None = None) -> Floats:
    return r.relevant(rel)


def hits(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return r.found(rel, k)


def success(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    if r.tie is None or k == inf:
        return r.found(rel, k) > 0
    first = r.first_hits(rel, k)
    return np.minimum(first.total(np.ones(len(first.rank))), 1)


def r_precision(r: Rankings, multiple: float, rel: float | None = None) -> Floats:
    depth = np.trunc(multiple * r.relevant(rel) + 0.9)
    return ratio(r.found(rel, depth), depth)


def relative_precision(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return ratio(r.found(rel, k), np.minimum(r.retrieved if k == inf else k, r.relevant(rel)))


def set_map(r: Rankings, rel: float | None = None) -> Floats:
    counts = table(r, inf, rel)
    product: Floats = counts.precision * counts.recall
    return product


def utility(
    r: Rankings, a: float = 1, b: float = -1, c: float = 0, d: float = 0, rel: float | None = None
) -> Floats:
    counts = table(r, inf, rel)
    value: Floats = a * counts.tp + b * counts.fp + c * counts.fn
    return value if counts.tn is None else value + d * counts.tn
