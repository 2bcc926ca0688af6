"""Measures that tell judged documents from unjudged ones.

A negative label marks a document that was pooled but not judged, as in trec_eval.
"""

from __future__ import annotations

from math import inf

import numpy as np

from irmetrics.ranking.rankings import Rankings, is_relevant
from irmetrics.segments import Bools, Floats, Ints, offsets_of, ratio

_EPSILON = 1e-5  # infAP's smoothing


def _is_nonrelevant(labels: Floats, rel: float | None) -> Bools:
    return (labels >= 0) & ~is_relevant(labels, rel)


def _above_each_hit(r: Rankings, chosen: Bools, rel: float | None) -> Ints:
    """How many chosen entries of its query stand above each relevant one."""
    before = offsets_of(chosen.astype(np.int64))
    at = is_relevant(r.label, rel).nonzero()[0]
    above: Ints = before[at] - before[r.query.searchsorted(r.query[at])]
    return above


def bpref(r: Rankings, rel: float | None = None) -> Floats:
    hits, _ = r.closed_hits(rel)
    relevant = r.relevant(rel)
    most = np.minimum(r.count(_is_nonrelevant(r.labels, rel)), relevant)[hits.query]
    above = _above_each_hit(r, _is_nonrelevant(r.label, rel), rel)
    return ratio(hits.total(1 - ratio(np.minimum(above, most), most)), relevant)


def inferred_ap(r: Rankings, rel: float | None = None) -> Floats:
    hits, nth = r.closed_hits(rel)
    judged_above = _above_each_hit(r, r.label >= 0, rel)
    pooled_above = judged_above + _above_each_hit(r, r.label < 0, rel)
    relevant_share = (nth - 1 + _EPSILON) / (judged_above + 2 * _EPSILON)
    return ratio(hits.total((1 + pooled_above * relevant_share) / hits.rank), r.relevant(rel))


def nonrelevant_retrieved(r: Rankings, rel: float | None = None) -> Floats:
    return r.within(_is_nonrelevant(r.label, rel), inf)


def judged(r: Rankings, k: float = inf) -> Floats:
    return ratio(r.within(None, k), r.length(k))


def unjudged(r: Rankings, k: float) -> Floats:
    return ratio(np.maximum(r.length(k) - r.within(r.label >= 0, k), 0), k)


def rbp_residual(r: Rankings, p: float = 0.9) -> Floats:
    # The weights of all ranks sum to 1, so the unknown share is 1 less that of the judged ranks.
    known = r.places((r.label >= 0).astype(np.float64), inf)
    residual = np.maximum(1 - (1 - p) * known.total(p ** (known.rank - 1.0)), 0)
    return np.where(r.within(r.label >= 0, inf) < r.retrieved, residual, 0)
