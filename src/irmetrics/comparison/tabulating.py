"""A comparison's table: a row for each system, with best values and significant leads marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isclose
from string import ascii_lowercase
from typing import Any

import numpy as np

from irmetrics.comparison.corrections import CORRECTIONS
from irmetrics.comparison.paired import differences, signed_ranks, tidy_differences
from irmetrics.comparison.resampling import ROUNDING
from irmetrics.comparison.settings import RESAMPLED, TESTS, Settings
from irmetrics.comparison.testing import Family, unreachable
from irmetrics.errors import counted
from irmetrics.results.result import Result, decimals
from irmetrics.results.scores import summarise
from irmetrics.results.together import shared_notes, shared_summaries
from irmetrics.tables import Column, Table

BETTER, WORSE = "↑", "↓"


class ShownSystems:
    """What shows as a table with a row for each system."""

    __slots__ = ()

    def to_markdown(self, *, digits: int | None = None, sort: Any = None) -> str:
        """The table in Markdown. `digits` fixes the decimals; `sort` is a measure, best first."""
        return self._table(digits, sort).written("markdown")

    def to_html(self, *, digits: int | None = None, sort: Any = None) -> str:
        """The table in HTML. `digits` fixes the decimals; `sort` is a measure, best first."""
        return self._table(digits, sort).written("html")

    def to_latex(
        self,
        *,
        digits: int | None = None,
        sort: Any = None,
        caption: str | None = None,
        label: str | None = None,
        escape: bool = True,
    ) -> str:
        """The table for LaTeX's booktabs. `digits` fixes the decimals; `sort` is a measure.

        A `caption` or a `label` moves the notes into a caption. With `escape=False`, the caption
        and your names are taken to be LaTeX already.
        """
        return self._table(digits, sort).written(
            "latex", caption=caption, label=label, escape=escape
        )

    def to_pandas(self) -> Any:
        """The table's values, with a row for each system."""
        columns = self._table(None, None).columns
        return Table(
            [column for column in columns if column.name or column.digits is not None]
        ).pandas()

    def __repr__(self) -> str:
        return self._table(None, None).written("text")

    def _repr_html_(self) -> str:
        return self.to_html()

    def _table(self, digits: int | None, sort: Any) -> Table:
        raise NotImplementedError


def best_first(names: Sequence[str], values: Sequence[float], sign: int) -> list[str]:
    keys = -(sign or 1) * np.array(values)
    return [names[at] for at in keys.argsort(kind="stable")]


def row_labels(count: int) -> list[str]:
    few = count <= len(ascii_lowercase)
    return [ascii_lowercase[row] if few else str(row + 1) for row in range(count)]


def name_columns(names: Sequence[str], tested: bool) -> list[Column]:
    return [Column("", row_labels(len(names)))] * tested + [Column("system", list(names))]


def best_rows(values: Sequence[float], sign: int) -> list[int]:
    defined = [sign * value for value in values if value == value]
    if not sign or len(values) < 2 or not defined:
        return []
    return [at for at, x in enumerate(values) if isclose(sign * x, max(defined), rel_tol=ROUNDING)]


def leads(
    results: Mapping[str, Result], key: str, family: Any, settings: Settings
) -> list[tuple[str, str]]:
    """The significant pairs of a measure, with the better system first."""
    found = []
    pairs = zip(family.pairs, family.adjusted, strict=True) if isinstance(family, Family) else ()
    for (one, other), p_value in pairs:
        if p_value <= settings.alpha:
            halves = [results[name].per_query[key] / 2 for name in (one, other)]
            if settings.test == "wilcoxon":  # it speaks of ranks, which may point against the mean
                lead = signed_ranks(tidy_differences(*halves)).sum()
            else:
                lead = summarise("mean", differences(*halves))
            if lead := lead * results[one]._scores.about[key].sign:
                found.append((one, other) if lead > 0 else (other, one))
    return found


def letters(names: Sequence[str], pairs: list[tuple[str, str]]) -> list[str]:
    """For each system, the labels of the rows that it beats."""
    labels, beaten = row_labels(len(names)), defaultdict(list)
    for winner, loser in pairs:
        beaten[winner].append(names.index(loser))
    comma = "," * (len(names) > len(ascii_lowercase))
    return [comma.join(labels[row] for row in sorted(beaten[name])) for name in names]


def measure_columns(
    results: Mapping[str, Result],
    families: Mapping[str, Family | str],
    settings: Settings,
    names: Sequence[str],
    digits: int | None,
) -> list[Column]:
    """A column for each measure, with the systems in the order of `names`."""
    rows, columns = [results[name] for name in names], []
    for key, about in rows[0]._scores.about.items():
        values, pairs = (
            shared_summaries(rows, key)[0],
            leads(results, key, families.get(key), settings),
        )
        marks = letters(names, pairs)
        if (baseline := settings.baseline) is not None:
            marks = [
                BETTER * ((x, baseline) in pairs) + WORSE * ((baseline, x) in pairs) for x in names
            ]
        places = decimals(rows, key, values, digits)
        columns.append(Column(key, values, places, best_rows(values, about.sign), marks))
    return columns


def legend(settings: Settings, names: Sequence[str]) -> str:
    text = "Bold marks the best value."
    if settings.test is None:
        return f"{text} Nothing is tested." if len(names) > 1 else "Nothing is tested."
    if settings.baseline is None:
        return f"{text} Marks after a value name the rows that it significantly beats."
    return (
        f"{text} {BETTER} is significantly better than the baseline, {settings.baseline}, and "
        f"{WORSE} significantly worse; no other pair is tested."
    )


def method(settings: Settings, families: Sequence[Family | str]) -> str:
    """The test and its settings, as the start of a sentence."""
    test = TESTS[settings.test]
    counts = sorted({family.resamples for family in families if isinstance(family, Family)})
    if settings.test in RESAMPLED and counts:
        sampled = [f"{count:,}" for count in counts if count]
        drawn = " to ".join(dict.fromkeys(sampled[:1] + sampled[-1:])) + " resamples"
        test += f" ({' or '.join(['exact'] * (not counts[0]) + [drawn] * bool(sampled))})"
    correction = CORRECTIONS[settings.correction]
    if settings.test == "tukey":
        correction = "which needs no correction"
    return f"Two-sided {test}, {correction}, alpha = {settings.alpha:g}"


def lower_is_better(results: Sequence[Result]) -> list[str]:
    lower = {key: 0 for x in results for key, about in x._scores.about.items() if about.sign < 0}
    return [f"Lower is better for {', '.join(lower)}."] if lower else []


def caveats(
    results: Mapping[str, Result], families: Mapping[str, Family | str], settings: Settings
) -> list[str]:
    """What was not tested, and which queries were left out."""
    queries, notes = len(next(iter(results.values())).query_ids), []
    untested = defaultdict(list)
    for key, family in families.items():
        if isinstance(family, str):
            untested[family].append(key)
        elif left_out := queries - min(family.queries):
            notes.append(
                f"{key} is undefined for some queries: a test leaves out up to {counted(left_out)}."
            )
    notes += [f"Not tested: {', '.join(keys)}, since {why}." for why, keys in untested.items()]
    return shared_notes(results.values()) + notes + unreachable(families, settings)
