"""How alike two orderings of the same systems are."""

from __future__ import annotations

from collections.abc import Mapping
from math import nan
from typing import Any, Literal

import numpy as np

from irmetrics import checks
from irmetrics.errors import InputError, check_choice, listed, shown
from irmetrics.extras import require
from irmetrics.public import public
from irmetrics.segments import Floats


@public
def rank_correlation(
    x: Mapping[Any, float],
    y: Mapping[Any, float],
    method: Literal["tau", "spearman", "tau_ap"] = "tau",
) -> float:
    """The correlation, from -1 to 1, of two sets of scores for the same systems.

    "tau" is Kendall's tau-b and "spearman" is Spearman's; both need scipy, and are NaN if one side
    ties all systems. "tau_ap" weighs the top more, and takes `x` as the truth: for each system with
    any above it in `y`, take the share of those that are above it in `x` too. It is twice the mean
    share, less 1.

    x: A mapping or Series from each system to its score, where higher is better.
    y: Another, with the same systems.
    method: "tau", "spearman" or "tau_ap".

    >>> import irmetrics as ir
    >>> ir.rank_correlation({"a": 3, "b": 2, "c": 1}, {"a": 3, "b": 1, "c": 2}, "tau_ap")
    0.5
    """
    check_choice("method", method, ("tau", "spearman", "tau_ap"))
    first, second = _scores(x, "x"), _scores(y, "y")
    if first.keys() != second.keys():
        odd = [system for system in first | second if system not in first or system not in second]
        raise InputError(
            f"x and y score different systems: only one has {listed(odd)}. Give both the same."
        )
    if len(first) < 2:
        raise InputError("A correlation needs scores for two systems or more.")
    truth, other = (np.array([side[system] for system in first]) for side in (first, second))
    if method == "tau_ap":
        return _tau_ap(truth, other)
    stats = require("scipy.stats", f"method={method!r}")
    if truth.min() == truth.max() or other.min() == other.max():
        return nan
    return float((stats.kendalltau if method == "tau" else stats.spearmanr)(truth, other)[0])


def _scores(given: Any, side: str) -> dict[Any, float]:
    if not hasattr(given, "items") or len(dict(given.items())) < len(given):
        raise InputError(f'{side} must map each system, once, to its score, as in {{"bm25": 0.3}}.')
    return {name: checks.finite(f"{side}[{shown(name)}]", score) for name, score in given.items()}


def _tau_ap(truth: Floats, other: Floats) -> float:
    shares = [
        np.mean(truth[other > score] > true_score)
        for true_score, score in zip(truth, other, strict=True)
        if score < other.max()
    ]
    return float(2 * np.mean(shares) - 1) if shares else nan
