"""Tables with a row for each system, and with best values and significant leads marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import isclose, isnan
from operator import itemgetter
from string import ascii_lowercase
from typing import Any, cast

import numpy as np

from irmetrics.comparison.families import RESAMPLED, TESTS, Family, Settings, unreachable
from irmetrics.comparison.statistics import CORRECTIONS, ROUNDING
from irmetrics.errors import check_choice, counted, listed, shown
from irmetrics.results.result import Result, decimals, shared_notes, shared_summaries
from irmetrics.results.scores import summarise
from irmetrics.tables import DASH, Column, Shown, Table, digits_for

BETTER, WORSE = "↑", "↓"


class Leaderboard(Shown):
    """What shows as a table with a row for each system, and so can be sorted by a measure."""

    __slots__ = ()

    def to_pandas(self) -> Any:
        """The table's values, with a row for each system."""
        columns = self._table(None).columns
        return Table([each for each in columns if each.name or each.digits is not None]).pandas()

    def _table(self, digits: int | None) -> Table:
        return self._sorted_table(digits, None)


def best_first(names: Sequence[str], values: Sequence[float], sign: int) -> list[str]:
    keys = -(sign or 1) * np.array(values, np.float64)  # None and NaN come last
    return [names[at] for at in keys.argsort(kind="stable")]


def row_labels(count: int) -> list[str]:
    few = count <= len(ascii_lowercase)
    return [ascii_lowercase[row] if few else str(row + 1) for row in range(count)]


def name_columns(names: Sequence[str], tested: bool) -> list[Column]:
    systems = Column("system", list(names))
    return [Column("", row_labels(len(names))), systems] if tested else [systems]


def best_rows(values: Sequence[float | None], sign: int) -> list[int]:
    signed = {at: sign * x for at, x in enumerate(values) if x is not None and not isnan(x)}
    if not sign or len(values) < 2:
        return []
    return [at for at, x in signed.items() if isclose(x, max(signed.values()), rel_tol=ROUNDING)]


def leads(family: Family | str | None, settings: Settings) -> set[tuple[str, str]]:
    """The significant pairs of a measure, with the better system first."""
    if not isinstance(family, Family):
        return set()
    verdicts = np.where(family.adjusted <= settings.alpha, family.leads, 0).tolist()
    return {
        (one, other) if lead > 0 else (other, one)
        for (one, other), lead in zip(family.pairs, verdicts, strict=True)
        if lead
    }


def letters(names: Sequence[str], pairs: set[tuple[str, str]]) -> list[str]:
    """For each system, the labels of the rows that it beats. Four or more in a row are a range."""
    labels, separator = row_labels(len(names)), "," if len(names) > len(ascii_lowercase) else ""
    marks = []
    for winner in names:
        pieces = []
        beats = (
            (label, (winner, name) in pairs) for label, name in zip(labels, names, strict=True)
        )
        for is_beaten, stretch in groupby(beats, itemgetter(1)):
            beaten = [label for label, _ in stretch] if is_beaten else []
            pieces += [f"{beaten[0]}{DASH}{beaten[-1]}"] if len(beaten) >= 4 else beaten
        marks.append(separator.join(pieces))
    return marks


def measure_columns(
    results: Mapping[str, Result],
    families: Mapping[str, Family | str],
    settings: Settings,
    names: Sequence[str],
    digits: int | None,
) -> list[Column]:
    """A column for each measure, in the order of `names`. One that has no result gets None."""
    columns = []
    for key, about in next(iter(results.values()))._scores.about.items():
        summaries, _ = shared_summaries(results.values(), key)
        values = list(map(dict(zip(results, summaries, strict=True)).get, names))
        pairs = leads(families.get(key), settings)
        if (baseline := settings.baseline) is None:
            marks = letters(names, pairs)
        else:
            marks = [
                BETTER if (x, baseline) in pairs else WORSE if (baseline, x) in pairs else ""
                for x in names
            ]
        places = decimals(results.values(), key, summaries, digits)
        columns.append(Column(key, values, places, best_rows(values, about.sign), marks))
    return columns


def legend(settings: Settings, names: Sequence[str], lines: str = "rows") -> str:
    text = "Bold marks the best value."
    if settings.test is None:
        return f"{text} Nothing is tested." if len(names) > 1 else "Nothing is tested."
    if settings.baseline is None:
        return f"{text} Marks after a value name the {lines} that it significantly beats."
    return (
        f"{text} {BETTER} is significantly better than the baseline, {settings.baseline}, and "
        f"{WORSE} significantly worse; no other pair is tested."
    )


def method(settings: Settings, families: Sequence[Family | str]) -> str:
    """The test and its settings, as the start of a sentence."""
    test = TESTS[settings.test]
    counts = sorted({family.resamples for family in families if isinstance(family, Family)})
    if settings.test in RESAMPLED and counts:
        ways = ["exact"] if 0 in counts else []
        if sampled := [f"{count:,}" for count in counts if count]:
            drawn = sampled[0] if len(sampled) == 1 else f"{sampled[0]} to {sampled[-1]}"
            ways.append(f"{drawn} resamples")
        test += f" ({' or '.join(ways)})"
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
        elif left_out := queries - int(family.queries.min()):
            notes.append(
                f"{key} is undefined for some queries: a test leaves out up to {counted(left_out)}."
            )
    notes += [f"Not tested: {', '.join(keys)}, since {why}." for why, keys in untested.items()]
    return shared_notes(results.values()) + notes + unreachable(families, settings)


AVERAGE = "average"


class SideBySide(Leaderboard, Mapping[Any, Any]):
    """A mapping from each collection or group to its `Comparison`, which shows as one table.

    `ir.side_by_side` and `Comparison.by` make one. Its tables sort by a measure's average over the
    blocks, or by one block's, as in `sort=("DL19", "AP")`.
    """

    __slots__ = ("_average", "_blocks", "_transposed")

    def __init__(self, _blocks: dict[Any, Any], _average: bool, _transposed: bool = False) -> None:
        self._blocks, self._average, self._transposed = _blocks, _average, _transposed

    def __getitem__(self, name: Any) -> Any:
        name = name if name in self._blocks else str(name)
        if name not in self._blocks:
            raise KeyError(f"{shown(name)} is not among {listed(self, 12)}.")
        return self._blocks[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def _sorted_table(self, digits: int | None, sort: Any) -> Table:
        names = list(dict.fromkeys(name for each in self.values() for name in each.results))
        if sort is not None:
            columns = {(c.block, c.name): c for c in self._columns(names, None, average=True)}
            key = (str(sort[0]), sort[-1]) if isinstance(sort, tuple) and sort else (None, sort)
            if not isinstance(key[1], str) or key not in columns:
                check_choice("measure to sort by", sort, self._shared())
                key = (AVERAGE, sort)
            names = best_first(names, columns[key].values, self._sign(key[1]))
        is_tested = next(iter(self.values())).settings.test is not None
        body = self._columns(names, digits, average=self._average)
        if self._transposed:
            columns_shown = _transposed(body, names, is_tested)
        else:
            columns_shown = name_columns(names, is_tested) + body
        return Table(columns_shown, self._notes(names), [*names, *map(str, self)])

    def _notes(self, names: list[str]) -> list[str]:
        settings = next(iter(self.values())).settings
        notes = [legend(settings, names, "columns" if self._transposed else "rows")]
        if settings.test:
            families = [family for each in self.values() for family in each._families.values()]
            notes.append(f"{method(settings, families)}, within each block.")
        sizes = (f"{name} ({counted(len(each._first.query_ids))})" for name, each in self.items())
        notes.append(f"{', '.join(sizes)}.")
        if self._average and self._shared():
            notes.append("The average is of the blocks' values, and is not tested.")
        notes += lower_is_better([each._first for each in self.values()])
        by_block = {
            name: caveats(each.results, each._families, each.settings)
            for name, each in self.items()
        }
        for note in dict.fromkeys(note for each in by_block.values() for note in each):
            blocks = [str(name) for name, each in by_block.items() if note in each]
            notes.append(note if len(blocks) == len(self) else f"{', '.join(blocks)}: {note}")
        return notes

    def to_pandas(self) -> Any:
        """The table's values, with a row for each system and the columns (name, measure).

        If the table is transposed, so is the frame.
        """
        frame = Leaderboard.to_pandas(SideBySide(self._blocks, self._average))
        given = {_title(name): name for name in self}
        pairs = [(given.get(block, block), measure) for block, measure in frame.columns]
        frame = frame.astype(float).set_axis(type(frame.columns).from_tuples(pairs), axis=1)
        return frame.T if self._transposed else frame

    def _columns(self, names: list[str], digits: int | None, *, average: bool) -> list[Column]:
        columns = [
            column._replace(block=_title(name))
            for name, each in self.items()
            for column in measure_columns(
                each.results, each._families, each.settings, names, digits
            )
        ]
        averages = []
        for key in self._shared() if average else ():
            rows = zip(*(column.values for column in columns if column.name == key), strict=True)
            values = list(map(_average, rows))
            places = digits_for((x for x in values if x is not None), digits)
            best, marks = best_rows(values, self._sign(key)), [""] * len(names)
            averages.append(Column(key, values, places, best, marks, AVERAGE))
        return columns + averages

    def _shared(self) -> list[str]:
        first, *others = self.values()
        return [key for key in first.measures if all(key in each.measures for each in others)]

    def _sign(self, key: str) -> int:
        signs = (
            each._first._scores.about[key].sign for each in self.values() if key in each.measures
        )
        return int(next(signs))


def _title(name: Any) -> str:
    return str(name) or " "


def _average(values: Sequence[float | None]) -> float | None:
    """A mean over fewer collections would not compare with the others."""
    if None in values:
        return None
    numbers = np.array(values)
    return np.nan if np.isnan(numbers).any() else summarise("mean", numbers)


def _transposed(body: list[Column], names: list[str], is_tested: bool) -> list[Column]:
    """A row for each collection and measure, and a column for each system."""
    columns = [
        Column("collection", [each.block for each in body]),
        Column("measure", [each.name for each in body]),
    ]
    for at, (name, label) in enumerate(zip(names, row_labels(len(names)), strict=True)):
        columns.append(
            Column(
                name=f"({label}) {name}" if is_tested else name,
                values=[each.values[at] for each in body],
                digits=[cast(int, each.digits) for each in body],
                bold=[row for row, each in enumerate(body) if at in each.bold],
                marks=[each.marks[at] for each in body],
            )
        )
    return columns
