"""Measures that use graded labels."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import TypeAlias

import numpy as np

from irmetrics.ranking.rankings import Places, QueryError, Rankings, is_relevant
from irmetrics.segments import (
    Floats,
    Ints,
    accumulate,
    largest,
    lengths_of,
    offsets_of,
    owner_of,
    owners,
    product_before,
    ranges,
    ratio,
    run_offsets,
)

Gain: TypeAlias = str | Mapping[float, float]


def _gains(labels: Floats, gain: Gain, rel: float | None = None, min_label: float = 0) -> Floats:
    if gain == "binary":
        return is_relevant(labels, rel).astype(np.float64)
    gains = labels if labels.min(initial=inf) >= min_label else labels * (labels >= min_label)
    if gain == "exponential":
        gains = np.exp2(gains) - 1
    elif not isinstance(gain, str):
        for label, value in gain.items():
            gains = np.where(labels == label, value, gains)
    return gains


def _gaining(r: Rankings, gain: Gain, rel: float | None = None) -> Rankings:
    """Without the documents that cannot have a gain, which deep judging makes the most."""
    return r.only_relevant(rel) if isinstance(gain, str) else r


def _finite(totals: Floats) -> Floats:
    if not np.isfinite(totals).all():
        problem = 'a gain overflows float64. Use smaller labels, or gain="linear".'
        raise QueryError(int(np.isfinite(totals).argmin()), problem)
    return totals


def _discount(ranks: Ints) -> Floats:
    deepest = ranks.max(initial=0)
    if deepest < len(ranks) - 1:  # one logarithm for each rank, not for each document
        return _discount(np.arange(1, deepest + 1)).take(ranks - 1)
    discount: Floats = 1 / np.log2(ranks + 1.0)
    return discount


def _dcg(places: Places) -> Floats:
    return _finite(places.total(_discount(places.rank)))


def _ideal(r: Rankings, gains: Floats, k: float = inf) -> Places:
    """The best ranking of the judgments with these gains."""
    offsets = r.label_offsets
    if gains.min(initial=1) <= 0:
        positive = (gains > 0).nonzero()[0]
        gains, offsets = gains[positive], positive.searchsorted(offsets)
    top, offsets = largest(gains, offsets, k)
    return Places(len(r.retrieved), owners(offsets), ranges(1, lengths_of(offsets)), top)


def _ideal_dcg(r: Rankings, gains: Floats, k: float) -> Floats:
    if gains.max(initial=1) > 1 or gains.min(initial=1) < 1:
        return _dcg(_ideal(r, gains, k))
    counts = np.minimum(lengths_of(r.label_offsets), int(min(k, len(gains))))  # of gains of 1
    return np.append(0, _discount(np.arange(1, counts.max(initial=0) + 1)).cumsum())[counts]


def _values(places: Places) -> Floats:
    return np.ones(len(places.rank)) if places.value is None else places.value


def _offsets(places: Places) -> Ints:
    return offsets_of(np.bincount(places.query, minlength=places.queries))


def _run_and_ideal(r: Rankings, gain: Gain, *, open_ties: bool = False) -> tuple[Places, Places]:
    r = _gaining(r, gain)
    gains = _gains(r.label, gain)
    run = r if open_ties else r.close_ties(gains != 0)
    return run.places(gains, inf), _ideal(r, _gains(r.labels, gain))


def _sum_down_to(places: Places, terms: Floats, query: Ints, rank: Ints) -> Floats:
    """For each query and rank given, the sum of the terms at that query's places down to it."""
    offsets = _offsets(places)
    stride = max(places.rank.max(initial=0), rank.max(initial=0)) + 1
    stop = (places.query * stride + places.rank).searchsorted(query * stride + rank, "right")
    running = np.concatenate([[0.0], accumulate(np.add, terms, offsets)])
    return np.where(stop > offsets[query], running[stop], 0)


def _ndcg_at(run: Places, ideal: Places, query: Ints, rank: Ints) -> Floats:
    run_dcg, ideal_dcg = (
        _sum_down_to(places, _values(places) * _discount(places.rank), query, rank)
        for places in (run, ideal)
    )
    return ratio(run_dcg, ideal_dcg)


def dcg(
    r: Rankings,
    k: float = inf,
    gain: Gain = "linear",
    rel: float | None = None,
    min_label: float = 0,
) -> Floats:
    r = _gaining(r, gain, rel)
    return _dcg(r.places(_gains(r.label, gain, rel, min_label), k))


def ndcg(
    r: Rankings,
    k: float = inf,
    gain: Gain = "linear",
    rel: float | None = None,
    min_label: float = 0,
    empty: float = 0,
) -> Floats:
    r = _gaining(r, gain, rel)
    ideal = _ideal_dcg(r, _gains(r.labels, gain, rel, min_label), k)
    return ratio(dcg(r, k, gain, rel, min_label), ideal, empty)


def ndcg_rel(r: Rankings, gain: Gain = "linear") -> Floats:
    run, ideal = _run_and_ideal(r, gain)
    gaining = _values(run) > 0
    query, rank = run.query[gaining], run.rank[gaining]
    ideal_count = lengths_of(_offsets(ideal))
    missed = ideal_count - np.bincount(query, minlength=run.queries)
    total = np.bincount(query, _ndcg_at(run, ideal, query, rank), run.queries)
    return ratio(np.maximum(total + missed * ratio(_dcg(run), _dcg(ideal)), 0), ideal_count)


def r_ndcg(r: Rankings, gain: Gain = "linear", rel: float | None = None) -> Floats:
    run, ideal = _run_and_ideal(r, gain, open_ties=True)
    ends = run_offsets(ideal.query, _values(ideal))[1:] - 1
    query, rank = ideal.query[ends], ideal.rank[ends]
    longer = r.retrieved >= lengths_of(_offsets(ideal)) + 2
    total = np.bincount(query, _ndcg_at(run, ideal, query, rank), run.queries)
    terms = np.bincount(query, minlength=run.queries) + longer
    mean = ratio(total + longer * ratio(_dcg(run), _dcg(ideal)), terms)
    return np.where(r.relevant(rel) > 0, mean, 0)


def graded_g(r: Rankings, gain: Gain = "linear") -> Floats:
    run, ideal = _run_and_ideal(r, gain)
    # Every rank costs at least 1, and an ideal gain above 1 costs the excess too.
    excess = _sum_down_to(ideal, np.maximum(_values(ideal) - 1, 0), run.query, run.rank)
    shortfall = run.rank + excess - accumulate(np.add, _values(run), _offsets(run))
    total = run.total(1 / np.log2(2 + np.maximum(shortfall, 0)))
    return ratio(total, _finite(ideal.total(np.ones(len(ideal.rank)))))


def rbp(
    r: Rankings,
    p: float,
    k: float = inf,
    rel: float | None = None,
    min_label: float = 0,
    scale: str = "max",
) -> Floats:
    r = r.only_relevant(rel)
    run = r.places(_gains(r.label, "linear" if rel is None else "binary", rel, min_label), k)
    top = np.ones(run.queries)
    if scale == "max" and rel is None:
        np.maximum.at(top, owners(r.label_offsets), r.labels)
    return ratio(_finite(run.total((1 - p) * p ** (run.rank - 1.0))), top)


def err(r: Rankings, k: float = inf, max_label: float = 4) -> Floats:
    if r.labels.max(initial=0) > max_label:
        at = int(r.labels.argmax())
        problem = f"label {r.labels[at]:g} is above max_label={max_label:g}. Raise max_label."
        raise QueryError(owner_of(r.label_offsets, at), problem)
    stops = np.exp2(np.maximum(r.label, 0) - max_label) - np.exp2(-max_label)
    run = r.close_ties(r.label > 0, k).places(stops, k)
    return run.total(product_before(1 - _values(run), _offsets(run)) / run.rank)
