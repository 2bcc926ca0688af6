"""Measures for searches that must find nearly everything."""

from __future__ import annotations

from math import inf

import numpy as np

from irmetrics.measures.ranks import hits_to_reach, rank_of_hit
from irmetrics.ranking.rankings import Rankings
from irmetrics.segments import Floats, offsets_of, owners, ranges, ratio


def wss(
    r: Rankings, recall: float = 0.95, rounding: str = "up", rel: float | None = None
) -> Floats:
    relevant = r.relevant(rel)
    needed = np.rint(recall * relevant) if rounding == "clef" else hits_to_reach(recall, relevant)
    saved = ratio(r.size - rank_of_hit(r, needed, inf, rel), r.size) - (1 - recall)
    return np.where((relevant > 0) & (r.found(rel, inf) >= needed), saved, 0)


def recall_area(r: Rankings, rel: float | None = None) -> Floats:
    hits, _ = r.hits(rel, inf)
    relevant = r.relevant(rel)
    area = hits.total(r.size[hits.query] - hits.rank + 0.5)
    return ratio(area, relevant * (r.size - relevant / 2))


def _normalized_recall(r: Rankings, others: Floats, k: float, rel: float | None) -> Floats:
    """With `others` = N - R. A missed document stands at its worst rank, and so gains nothing."""
    hits, nth = r.hits(rel, k)
    relevant = r.relevant(rel)
    gained = hits.total(1 - ratio(hits.rank - nth, others[hits.query]))
    return np.where((others == 0) & (relevant > 0), 1, ratio(gained, relevant))


def normalized_recall(r: Rankings, rel: float | None = None) -> Floats:
    return _normalized_recall(r, r.size - r.relevant(rel), inf, rel)


def pres(r: Rankings, k: float, rel: float | None = None) -> Floats:
    return _normalized_recall(r, np.full(len(r.retrieved), k), k, rel)


def normalized_precision(r: Rankings, rel: float | None = None) -> Floats:
    hits, _ = r.hits(rel, inf)
    relevant = r.relevant(rel)
    query, nth = owners(offsets_of(relevant)), ranges(1, relevant)
    log_worst = np.log((r.size - relevant)[query] + nth)
    was_found = nth <= r.found(rel, inf)[query]
    gained = np.bincount(query, log_worst * was_found, hits.queries) - hits.total(np.log(hits.rank))
    possible = np.bincount(query, log_worst - np.log(nth), hits.queries)  # ln C(N, R)
    return np.where(relevant > 0, np.clip(ratio(gained, possible, 1), 0, 1), 0)
