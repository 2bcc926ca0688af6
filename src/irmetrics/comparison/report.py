"""The outcome of a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from irmetrics.comparison.paired import (
    Contrast,
    Settings,
    differences,
    effect_size,
    tidy_differences,
)
from irmetrics.comparison.resampling import bootstrap_interval
from irmetrics.comparison.table import direction, systems_table
from irmetrics.errors import InputError, check_choice, shown
from irmetrics.ids.rule import Id
from irmetrics.results.result import Result
from irmetrics.segments import Floats
from irmetrics.tables import Table


class Pair(NamedTuple):
    """One system against another on one measure. A win is a better value, which may be lower."""

    measure: str
    system: str
    other: str
    difference: float
    """The mean of system - other."""
    effect_size: float
    """That, over the standard deviation of the differences."""
    p_value: float
    adjusted_p_value: float
    significant: bool
    wins: int
    ties: int
    losses: int
    left_out: int
    """Queries where either value is NaN."""
    gained: tuple[tuple[Id, float], ...]
    """The queries where the system is furthest ahead, with their differences."""
    lost: tuple[tuple[Id, float], ...]


class Comparison:
    """Several systems' results on the same queries, with paired tests. `ir.compare` makes one."""

    __slots__ = ("_results", "_settings", "_tested")

    def __init__(
        self,
        results: dict[str, Result],
        tested: dict[Contrast, tuple[float, float]],
        settings: Settings,
    ) -> None:
        self._results, self._tested, self._settings = results, tested, settings

    @property
    def results(self) -> Mapping[str, Result]:
        """Each system's `Result`."""
        return MappingProxyType(self._results)

    @property
    def measures(self) -> tuple[str, ...]:
        """The measures' names."""
        return tuple(self._first)

    @property
    def settings(self) -> Settings:
        """The baseline, test, correction, alpha, resamples and seed that were used."""
        return self._settings

    def p_value(self, measure: str, system: str, other: str, *, adjusted: bool = True) -> float:
        """The two-sided p-value of a tested pair, after the correction unless `adjusted=False`."""
        for name in (system, other):
            self._values(measure, name)
        names = str(system), str(other)
        for contrast in (Contrast(measure, *names), Contrast(measure, *reversed(names))):
            if contrast in self._tested:
                return self._tested[contrast][bool(adjusted)]
        raise InputError(
            f"{shown(system)} was not tested against {shown(other)}. Name two different systems, "
            "one of them the baseline if there is one."
        )

    def differences(self, measure: str, system: str, other: str) -> Floats:
        """system - other for each query; 0 where they differ only by rounding."""
        return differences(self._values(measure, system), self._values(measure, other))

    def interval(self, measure: str, system: str, other: str | None = None) -> tuple[float, float]:
        """The percentile bootstrap interval, at level 1 - alpha, of a system's mean.

        With a second system, it is that of the mean of system - other. It is not corrected.
        """
        values = (
            self._values(measure, system)
            if other is None
            else self.differences(measure, system, other)
        )
        values, settings = values[~np.isnan(values)], self._settings
        if not len(values):
            raise InputError(f"{measure} is defined on no query for both. Use another measure.")
        return bootstrap_interval(
            values, settings.alpha, settings.resamples, settings.seed, settings.progress
        )

    def pair(self, measure: str, system: str, other: str, *, most: int = 5) -> Pair:
        """All about a tested pair, with up to `most` of the queries that gained and lost most."""
        adjusted = self.p_value(measure, system, other)
        gaps = self.differences(measure, system, other)
        ahead = gaps * (direction(self._first, measure) or 1)

        def extremes(lead: Floats) -> tuple[tuple[Id, float], ...]:
            top = [at for at in (-lead).argsort(kind="stable")[:most].tolist() if lead[at] > 0]
            return tuple((self._first.query_ids[at], float(gaps[at])) for at in top)

        tidy = tidy_differences(self._values(measure, system), self._values(measure, other))
        return Pair(
            measure,
            system,
            other,
            difference=float(np.nanmean(gaps)),
            effect_size=effect_size(tidy),
            p_value=self.p_value(measure, system, other, adjusted=False),
            adjusted_p_value=adjusted,
            significant=adjusted <= self._settings.alpha,
            wins=int(np.count_nonzero(ahead > 0)),
            ties=int(np.count_nonzero(ahead == 0)),
            losses=int(np.count_nonzero(ahead < 0)),
            left_out=len(gaps) - len(tidy),
            gained=extremes(ahead),
            lost=extremes(-ahead),
        )

    def pairs(self, *, most: int = 5) -> list[Pair]:
        """Every tested pair, for every measure."""
        return [self.pair(*contrast, most=most) for contrast in self._tested]

    def to_markdown(self) -> str:
        """The table in Markdown."""
        return self.table().markdown()

    def to_latex(self) -> str:
        """The table in LaTeX, for the booktabs package."""
        return self.table().latex()

    def to_html(self) -> str:
        """The table in HTML, as a notebook shows it."""
        return self.table().html()

    def to_pandas(self) -> Any:
        """The means, with a row for each system and a column for each measure."""
        return Table(self.table().columns[1:]).pandas()

    def __repr__(self) -> str:
        return self.table("*").text()

    _repr_html_ = to_html

    @property
    def _first(self) -> Result:
        return next(iter(self._results.values()))

    def _values(self, measure: str, system: str) -> Floats:
        check_choice("measure", measure, self.measures)
        check_choice("system", str(system), self._results)
        return self._results[str(system)].per_query[measure]

    def table(self, best_is: str = "Bold") -> Table:
        """For the library's own use: the table behind every printed form."""
        adjusted = {contrast: both[1] for contrast, both in self._tested.items()}
        return systems_table(self._results, adjusted, self._settings, best_is)
