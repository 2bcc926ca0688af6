"""The outcome of a comparison."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from irmetrics import checks
from irmetrics.comparison.families import Family, Settings, families_of, unreachable
from irmetrics.comparison.leaderboard import (
    Leaderboard,
    SideBySide,
    best_first,
    caveats,
    legend,
    lower_is_better,
    measure_columns,
    method,
    name_columns,
)
from irmetrics.comparison.statistics import differences, effect_sizes, tidy_differences
from irmetrics.errors import InputError, check_choice, counted, shown, warn
from irmetrics.hints import Values
from irmetrics.ids.arrays import Id
from irmetrics.results.groups import places_by_group
from irmetrics.results.intervals import checked_values, interval_of_difference
from irmetrics.results.result import Result, shared_summaries
from irmetrics.results.scores import summarise
from irmetrics.segments import Floats
from irmetrics.tables import Column, Table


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


class Comparison(Leaderboard):
    """Several systems' results on the same queries, with paired tests.

    `ir.compare` and `ir.compare_results` make one. In its methods, `measure` is one of `measures`,
    and `system` and `other` are names of systems.
    """

    __slots__ = ("_families", "_results", "_settings")

    def __init__(
        self, _results: dict[str, Result], _families: dict[str, Family | str], _settings: Settings
    ) -> None:
        self._results, self._families, self._settings = _results, _families, _settings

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
        """The p-value of `system` against `other` on a `measure`; raw if not `adjusted`."""
        for name in (system, other):
            self._values(measure, name)
        family = self._families.get(measure, "the comparison was made with test=None")
        if isinstance(family, str):
            raise InputError(f"{measure} was not tested, since {family}.")
        p_values = family.adjusted if checks.flag("adjusted", adjusted) else family.p_values
        for pair in ((str(system), str(other)), (str(other), str(system))):
            if pair in family.pairs:
                return float(p_values[family.pairs[pair]])
        raise InputError(
            f"{shown(system)} was not tested against {shown(other)}. Name two different systems, "
            "one of them the baseline if there is one."
        )

    def differences(self, measure: str, system: str, other: str) -> Floats:
        """`system` - `other` on a `measure` for each query; 0 if they differ only by rounding."""
        return differences(self._values(measure, system), self._values(measure, other))

    def interval(self, measure: str, system: str, other: str | None = None) -> tuple[float, float]:
        """The interval, at level 1 - alpha, of a `system`'s mean on a `measure`.

        With an `other` system, it is that of the mean of system - other. It is not corrected.
        The method is that of `Result.interval`.
        """
        values = self._values(measure, system)
        level, seed = 1 - self._settings.alpha, self._settings.seed
        if other is None:
            return self._results[str(system)].interval(measure, level, seed=seed)
        both = np.append(values, self._values(measure, other))
        both = checked_values(measure, self._first._scores.about[measure], both, "an interval")
        gaps, largest = self.differences(measure, system, other), np.abs(both).max(initial=0)
        return interval_of_difference(measure, gaps, float(largest), level, seed)

    def per_query(self, measure: str) -> Any:
        """A frame of one `measure`, with a row for each query and a column for each system."""
        columns = [Column(name, self._values(measure, name)) for name in self._results]
        return Table([Column("query_id", self._first.query_ids), *columns]).pandas()

    def by(self, groups: Values | Callable[[Any], Hashable]) -> SideBySide:
        """The systems tested within each group of queries, side by side.

        `groups` is as for `Result.by`. A group too small to test is shown untested.

        >>> import irmetrics as ir
        >>> c = ir.compare([{1}, {2}], {"a": [[1], [2]], "b": [[1], [9, 2]]}, ["RR"], test=None)
        >>> c.by(["easy", "hard"])["hard"].results["b"]["RR"]
        0.5
        """
        places = places_by_group(groups, self._first.query_ids)
        if len(set(map(str, places))) < len(places):
            raise InputError(
                "groups: two groups are written alike, as 5 and '5' are. Use one type."
            )
        parts = [result._scores.subsets(places.values()) for result in self._results.values()]
        blocks = {}
        for group, *scores in zip(places, *parts, strict=True):
            results = dict(zip(self._results, map(Result, scores), strict=True))
            families = families_of(results, self._settings, lenient=True)
            warn(f"Group {shown(group)}: {text}" for text in unreachable(families, self._settings))
            blocks[group] = Comparison(results, families, self._settings)
        return SideBySide(blocks, False)

    def pair(self, measure: str, system: str, other: str, *, most: int = 5) -> Pair:
        """All about `system` against `other` on a `measure`, with up to `most` extreme queries."""
        checks.whole("most", most)
        adjusted = self.p_value(measure, system, other)
        gaps = self.differences(measure, system, other)
        ahead = gaps * (self._first._scores.about[measure].sign or 1)
        halves = (self._values(measure, name)[None] / 2 for name in (system, other))  # no overflow
        tidy = tidy_differences(*halves)
        return Pair(
            measure,
            system,
            other,
            difference=summarise("mean", gaps),
            effect_size=effect_sizes(tidy).item(),
            p_value=self.p_value(measure, system, other, adjusted=False),
            adjusted_p_value=adjusted,
            significant=adjusted <= self._settings.alpha,
            wins=int(np.count_nonzero(ahead > 0)),
            ties=int(np.count_nonzero(ahead == 0)),
            losses=int(np.count_nonzero(ahead < 0)),
            left_out=int(np.count_nonzero(np.isnan(gaps))),
            gained=self._extremes(gaps, ahead, int(most)),
            lost=self._extremes(gaps, -ahead, int(most)),
        )

    def pairs(self, *, most: int = 5) -> list[Pair]:
        """Every tested pair, for every measure, each with up to `most` extreme queries."""
        tested = {key: x for key, x in self._families.items() if isinstance(x, Family)}
        return [self.pair(key, *pair, most=most) for key, x in tested.items() for pair in x.pairs]

    @property
    def _first(self) -> Result:
        return next(iter(self._results.values()))

    def _extremes(self, gaps: Floats, lead: Floats, most: int) -> tuple[tuple[Id, float], ...]:
        """The queries with the largest positive `lead`, and their differences."""
        top = (-lead).argsort(kind="stable")[:most].tolist()
        return tuple((self._first.query_ids[at], float(gaps[at])) for at in top if lead[at] > 0)

    def _values(self, measure: str, system: str) -> Floats:
        check_choice("measure", measure, self.measures)
        check_choice("system", str(system), self._results)
        return self._results[str(system)].per_query[measure]

    def _sorted_table(self, digits: int | None, sort: Any) -> Table:
        results, families, settings = self._results, self._families, self._settings
        names, queries = list(results), counted(len(self._first.query_ids))
        if sort is not None:
            check_choice("measure to sort by", sort, self.measures)
            values = shared_summaries(results.values(), sort)[0]
            names = best_first(names, values, self._first._scores.about[sort].sign)
        test = method(settings, list(families.values()))
        notes = [
            legend(settings, names),
            f"{test}, {queries}." if settings.test else f"{queries}.",
        ]
        notes += lower_is_better([self._first])
        notes += caveats(results, families, settings)
        columns = measure_columns(results, families, settings, names, digits)
        return Table(name_columns(names, bool(settings.test)) + columns, notes, names)
