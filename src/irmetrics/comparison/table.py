"""A comparison's table: a row for each system, with best values and significant leads marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from math import isclose
from string import ascii_lowercase

import numpy as np

from irmetrics.comparison.corrections import CORRECTIONS
from irmetrics.comparison.paired import ROUNDING, TESTS, Contrast, Settings, differences
from irmetrics.comparison.resampling import is_exact
from irmetrics.errors import counted
from irmetrics.results.result import Result
from irmetrics.tables import Column, Table


def direction(result: Result, measure: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if neither."""
    return {"higher": 1, "lower": -1, None: 0}[result.measure(measure).better]


def systems_table(
    results: Mapping[str, Result],
    adjusted: Mapping[Contrast, float],
    settings: Settings,
    best_is: str,
) -> Table:
    names, first = list(results), next(iter(results.values()))
    few = len(names) <= len(ascii_lowercase)
    labels = [ascii_lowercase[row] if few else str(row + 1) for row in range(len(names))]
    beaten = defaultdict(list)
    left_out = dict.fromkeys(first, 0)
    for (measure, *pair), p_value in adjusted.items():
        gaps = differences(*(results[name].per_query[measure] for name in pair))
        left_out[measure] = max(left_out[measure], int(np.isnan(gaps).sum()))
        lead = np.nanmean(gaps) * direction(first, measure)
        if p_value <= settings.alpha and lead:
            winner, loser = pair if lead > 0 else reversed(pair)
            beaten[measure, winner].append(names.index(loser))
    columns = [Column("", labels), Column("system", names)]
    for measure in first:
        means, sign = [result[measure] for result in results.values()], direction(first, measure)
        best = max(means) if sign > 0 else min(means)
        bold = [
            at for at, mean in enumerate(means) if sign and isclose(mean, best, rel_tol=ROUNDING)
        ]
        rows = (sorted(beaten[measure, name]) for name in names)
        marks = [("" if few else ",").join(labels[row] for row in each) for each in rows]
        columns.append(Column(measure, means, 4, bold, marks))
    return Table(columns, _notes(first, settings, best_is, left_out))


def _notes(result: Result, settings: Settings, best_is: str, left_out: dict[str, int]) -> list[str]:
    queries, test = len(result.query_ids), TESTS[settings.test]
    if settings.test == "randomization":
        exact = is_exact(queries, settings.resamples)
        test += " (exact)" if exact else f" ({settings.resamples:,} resamples)"
    notes = [
        f"{best_is} marks the best value. "
        "Marks after a value name the rows that it significantly beats.",
        f"Two-sided {test}, {CORRECTIONS[settings.correction]}, alpha = {settings.alpha:g}, "
        f"{counted(queries)}.",
    ]
    if settings.baseline is not None:
        notes.append(f"Only pairs with {settings.baseline} are tested.")
    if lower := [measure for measure in result if direction(result, measure) < 0]:
        notes.append(f"Lower is better for {', '.join(lower)}.")
    return notes + [
        f"{measure} is undefined for some queries: a test leaves out up to {counted(count)}."
        for measure, count in left_out.items()
        if count
    ]
