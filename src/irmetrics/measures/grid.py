"""How a 2×2 table shows in a notebook."""

from __future__ import annotations

from irmetrics.measures.contingency import Contingency
from irmetrics.tables import Column, Table, digits_for


def set_measures(table: Contingency[float]) -> list[str]:
    """The names of the set measures that this table can give."""
    with_size = [] if table.tn is None else ["fallout", "generality"]
    return ["precision", "recall", *with_size, "loss_ratio", "f1"]


def as_html(table: Contingency[float]) -> str:
    def cell(name: str) -> str:
        count = getattr(table, name)
        return f"{name} = {'unknown' if count is None else f'{round(count, 2):,}'}"

    grid = [
        Column("", ["Relevant", "Not relevant"]),
        Column("Retrieved", [cell("tp"), cell("fp")]),
        Column("Not retrieved", [cell("fn"), cell("tn")]),
    ]
    values = {name: getattr(table, name) for name in set_measures(table)}
    measures = [Column(name, [value], digits_for([value])) for name, value in values.items()]
    return Table(grid).written("html") + Table(measures).written("html")
