"""Corrections for testing many pairs."""

from __future__ import annotations

import numpy as np

from irmetrics.segments import Floats, inverse

CORRECTIONS = {
    "holm": "Holm correction",
    "bonferroni": "Bonferroni correction",
    "bh": "Benjamini-Hochberg correction",
    None: "no correction",
}


def adjust(p_values: Floats, correction: str | None) -> Floats:
    """The adjusted p-values of one family."""
    count = len(p_values)
    order = p_values.argsort()
    ascending = p_values[order]
    if correction == "bonferroni":
        ascending = ascending * count
    elif correction == "holm":
        ascending = np.maximum.accumulate(ascending * np.arange(count, 0, -1))
    elif correction == "bh":
        ascending = np.minimum.accumulate((ascending * count / np.arange(1, count + 1))[::-1])[::-1]
    adjusted: Floats = np.minimum(ascending, 1)[inverse(order)]
    return adjusted
