"""Results and comparisons in each of the commands' formats."""

from __future__ import annotations

import json
from math import isfinite
from typing import TYPE_CHECKING, Any

from irmetrics.results.result import Result
from irmetrics.tables import Column, Table

if TYPE_CHECKING:
    from irmetrics.comparison import Comparison

_PAIR_DIGITS = {
    **dict.fromkeys(("measure", "system", "other")),
    **dict.fromkeys(("difference", "effect_size", "p_value", "adjusted_p_value"), 4),
    **dict.fromkeys(("wins", "ties", "losses", "left_out"), 0),
}


def of_results(results: dict[str, Result], form: str, per_query: bool) -> str:
    """A row for each run or, with `per_query`, for each run and query."""
    if form == "json":
        return _json({name: _as_data(result, per_query) for name, result in results.items()})
    first = next(iter(results.values()))
    if len(results) == 1 and not per_query and form != "csv":
        return _written(first.table()._replace(notes=()), form)  # its notes went out as warnings
    runs, queries = [], []
    values: dict[str, list[float]] = {measure: [] for measure in first}
    for name, result in results.items():
        ids = [*(result.query_ids if per_query else ()), "all"]
        runs += [name] * len(ids)
        queries += ids
        for measure, column in values.items():
            column += [*(result.per_query[measure].tolist() if per_query else ()), result[measure]]
    columns = [Column("run", runs)] if len(results) > 1 or form == "csv" else []
    columns += [Column("query", queries)] if per_query else []
    for measure, column in values.items():
        columns.append(Column(measure, column, max(r.digits(measure) for r in results.values())))
    if not per_query:
        columns.append(Column("queries", [len(r.query_ids) for r in results.values()], 0))
    return _written(Table(columns), form)


def of_comparison(comparison: Comparison, form: str, pairs: bool) -> str:
    """The table of systems or, with `pairs`, a row for each tested pair."""
    if form == "json":
        settings = comparison.settings._asdict()
        del settings["progress"]
        results = {name: _as_data(result, False) for name, result in comparison.results.items()}
        tested = [pair._asdict() for pair in comparison.pairs()]
        return _json({"settings": settings, "results": results, "pairs": tested})
    if pairs:
        found = comparison.pairs(most=0)
        columns = [
            Column(field, [getattr(pair, field) for pair in found], digits)
            for field, digits in _PAIR_DIGITS.items()
        ]
        return _written(Table(columns), form)
    table = comparison.table("*" if form == "text" else "Bold")
    if form == "csv":  # which has no superscripts
        beats = [Column(f"{column.name} beats", column.marks) for column in table.columns[2:]]
        table = Table([table.columns[0]._replace(name="row"), *table.columns[1:], *beats])
    return _written(table, form)


def _written(table: Table, form: str) -> str:
    text: str = getattr(table, form)()
    return text


def _as_data(result: Result, per_query: bool) -> dict[str, Any]:
    data = {"measures": result.to_dict(), "queries": len(result.query_ids)}
    if per_query:
        data["per_query"] = result.to_dict(per_query=True)
    return data | {"diagnostics": result.diagnostics.to_dict()}


def _json(data: Any) -> str:
    return json.dumps(_nulls_for_nan(data), indent=2, allow_nan=False)


def _nulls_for_nan(data: Any) -> Any:
    if isinstance(data, float):
        return data if isfinite(data) else None
    if isinstance(data, dict):
        return {key: _nulls_for_nan(value) for key, value in data.items()}
    return list(map(_nulls_for_nan, data)) if isinstance(data, list | tuple) else data
