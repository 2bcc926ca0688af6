"""A set measure of a 2×2 table, by its name."""

from __future__ import annotations

from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.measures.contingency import Contingency
from irmetrics.measures.requests import Request
from irmetrics.names.listing import parse_measures
from irmetrics.ranking.totals import Totals
from irmetrics.segments import Floats


def set_measure(name: Any) -> Request:
    """The request for one measure that a table of counts can give."""
    request, *others = parse_measures(name).values()
    needs_more = request.ranked or request.all_judged or request.own or "rel" in request.arguments
    if others or needs_more or not request.measure.options:
        raise InputError(
            f'{shown(name)} is not a measure of the 2×2 table. Name one such as "recall", '
            '"fallout" or "f_alpha(alpha=2)", with no cutoff and no rel.'
        )
    return request


def value_of(request: Request, table: Contingency[Any]) -> Floats:
    retrieved, relevant = table.tp + table.fp, table.tp + table.fn
    if table.tn is None and request.measure.needs_size:
        raise InputError(f"{request.measure.name} needs tn. Pass collection_size.")
    size = None if table.tn is None else retrieved + table.fn + table.tn
    totals = Totals(table.tp, retrieved, relevant, size)
    return np.asarray(request.measure.formula(totals, **request.arguments), np.float64)
