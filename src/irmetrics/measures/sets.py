"""Further measures that only count documents."""

from __future__ import annotations

from math import inf

import numpy as np

from irmetrics import checks
from irmetrics.measures.catalog import measure
from irmetrics.measures.founding import NO_RELEVANT, table
from irmetrics.ranking.rankings import Rankings
from irmetrics.segments import Floats, lengths_of, ranges, ratio, run_offsets


@measure("m / min(n, R); with a cutoff m / min(k, R)", "0 if n = 0 or R = 0.", reads="set")
def relative_precision(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    return ratio(r.found(rel, k), np.minimum(r.retrieved if k == inf else k, r.relevant(rel)))


@measure("1 if m = R, else 0", NO_RELEVANT, reads="set")
def recall_all(r: Rankings, k: float = inf, rel: float | None = None) -> Floats:
    r = r.only_relevant(rel)
    relevant = r.relevant(rel)
    if r.tie is None or k == inf:
        return np.where(relevant > 0, r.found(rel, k) == relevant, 0)
    # In a tie that the cutoff splits, each hit in turn must take one of the ranks left above it.
    before = ranges(0, lengths_of(run_offsets(r.query, r.rank)))
    chance = np.ones(len(relevant))
    np.multiply.at(chance, r.query, ((k - r.rank + 1 - before) / (r.tie - before)).clip(0, 1))
    return chance * (r.found(rel, inf) == relevant) * (relevant > 0)  # type: ignore[no-any-return]


@measure("m² / (n R)", "0 if n = 0 or R = 0.", reads="set")
def set_map(r: Rankings, rel: float | None = None) -> Floats:
    counts = table(r, inf, rel)
    product: Floats = counts.precision * counts.recall
    return product


@measure(
    "a × tp + b × fp + c × fn + d × tn",
    "Needs N only if d is not 0.",
    bounds=(-inf, inf),
    reads="set",
    checks=dict.fromkeys("abcd", checks.finite),
    given=lambda d, **_: {"needs_size": d != 0},
)
def utility(
    r: Rankings, a: float = 1, b: float = -1, c: float = 0, d: float = 0, rel: float | None = None
) -> Floats:
    counts = table(r, inf, rel)
    value: Floats = a * counts.tp + b * counts.fp + c * counts.fn
    return value if counts.tn is None else value + d * counts.tn
