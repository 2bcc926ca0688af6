"""Several comparisons of the same systems in one table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from irmetrics.comparison import tabulating
from irmetrics.errors import check_choice, listed, shown
from irmetrics.results.scores import summarise
from irmetrics.tables import Column, Table, digits_for

AVERAGE = "average"


class SideBySide(tabulating.ShownSystems, Mapping[Any, Any]):
    """A mapping from each collection or group to its `Comparison`, which shows as one table.

    `ir.side_by_side` and `Comparison.by` make one. Its tables sort by a measure's average over the
    blocks, or by one block's, as in `sort=("DL19", "AP")`.
    """

    __slots__ = ("_average", "_blocks")

    def __init__(self, _blocks: dict[Any, Any], _average: bool) -> None:
        self._blocks, self._average = _blocks, _average

    def __getitem__(self, name: Any) -> Any:
        name = name if name in self._blocks else str(name)
        if name not in self._blocks:
            raise KeyError(f"{shown(name)} is not among {listed(self, 12)}.")
        return self._blocks[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def _table(self, digits: int | None, sort: Any) -> Table:
        first = next(iter(self._blocks.values()))
        names, settings = list(first.results), first.settings
        if sort is not None:
            columns = {(c.block, c.name): c for c in self._columns(names, None, True)}
            key = (str(sort[0]), sort[-1]) if isinstance(sort, tuple) and sort else (None, sort)
            if not isinstance(key[1], str) or key not in columns:
                check_choice("measure to sort by", sort, self._shared())
                key = (AVERAGE, sort)
            names = tabulating.best_first(names, columns[key].values, self._sign(key[1]))
        notes = [tabulating.legend(settings, names)]
        sizes = ", ".join(f"{name} {len(each._first.query_ids):,}" for name, each in self.items())
        if settings.test:
            families = [family for each in self.values() for family in each._families.values()]
            notes.append(f"{tabulating.method(settings, families)}, within each block.")
        notes.append(f"Queries: {sizes}.")
        if self._average and self._shared():
            notes.append("The average is of the blocks' values, and is not tested.")
        notes += tabulating.lower_is_better([each._first for each in self.values()])
        caveats = {
            name: tabulating.caveats(each.results, each._families, each.settings)
            for name, each in self.items()
        }
        for note in dict.fromkeys(note for each in caveats.values() for note in each):
            blocks = [str(name) for name, each in caveats.items() if note in each]
            notes.append(note if len(blocks) == len(self) else f"{', '.join(blocks)}: {note}")
        body = self._columns(names, digits, self._average)
        head = tabulating.name_columns(names, bool(settings.test))
        return Table(head + body, notes, [*names, *map(str, self)])

    def to_pandas(self) -> Any:
        """The table's values, with a row for each system and the columns (name, measure)."""
        frame = super().to_pandas()
        given = {_title(name): name for name in self}
        pairs = [(given.get(block, block), measure) for block, measure in frame.columns]
        return frame.set_axis(type(frame.columns).from_tuples(pairs), axis=1)

    def _columns(self, names: list[str], digits: int | None, average: bool) -> list[Column]:
        columns = [
            column._replace(block=_title(name))
            for name, each in self.items()
            for column in tabulating.measure_columns(
                each.results, each._families, each.settings, names, digits
            )
        ]
        averages = []
        for key in self._shared() if average else ():
            rows = np.transpose([column.values for column in columns if column.name == key])
            values = [np.nan if np.isnan(row).any() else summarise("mean", row) for row in rows]
            best, marks = tabulating.best_rows(values, self._sign(key)), [""] * len(names)
            averages.append(Column(key, values, digits_for(values, digits), best, marks, AVERAGE))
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
