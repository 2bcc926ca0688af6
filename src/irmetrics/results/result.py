"""The result of an evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from math import nan
from types import MappingProxyType
from typing import Any

import numpy as np

from irmetrics.errors import listed, shown, suggestion
from irmetrics.ids.rule import Id
from irmetrics.measures.catalog import CATALOG, Measure
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.results.shards import Scores, join_shards
from irmetrics.segments import Floats
from irmetrics.tables import Column, Table

GEOMETRIC_FLOOR = 1e-5


def summarise(summary: str, values: Floats) -> float:
    """One number for all queries, leaving out NaN."""
    undefined = np.isnan(values)
    values = values[~undefined] if undefined.any() else values
    if not len(values):
        return nan
    if summary == "geometric mean":
        return float(np.exp(np.log(np.maximum(values, GEOMETRIC_FLOOR)).mean()))
    with np.errstate(over="ignore"):
        return float({"mean": np.mean, "sum": np.sum, "median": np.median}[summary](values))  # type: ignore[operator]


class Result(Mapping[str, float]):
    """A read-only mapping from each measure's name, as given, to its summary over the queries.

    The summary is the mean, but counts are summed and a few measures have their own. NaN values
    are left out of it.

    >>> import irmetrics as ir
    >>> result = ir.evaluate({"q1": {"a"}, "q2": {"b"}}, {"q1": ["a"], "q2": ["x", "b"]}, ["RR"])
    >>> result["RR"], result.query_ids, result.per_query["RR"].tolist()
    (0.75, ('q1', 'q2'), [1.0, 0.5])
    """

    __slots__ = ("_scores", "_summaries")

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        self._summaries = {}
        for name, values in scores.values.items():
            values.flags.writeable = False
            self._summaries[name] = summarise(self.measure(name).summary, values)

    @property
    def query_ids(self) -> tuple[Id, ...]:
        """The queries scored, in the order of the judgments. Positional ones count from 0."""
        return self._scores.query_ids

    @property
    def per_query(self) -> Mapping[str, Floats]:
        """For each measure, a read-only array aligned with `query_ids`."""
        return MappingProxyType(self._scores.values)

    @property
    def diagnostics(self) -> Diagnostics:
        """Missing, unjudged and empty queries, ties, undefined values and the conventions used."""
        found = self._scores.diagnostics
        return found._replace(undefined=dict(found.undefined), conventions=dict(found.conventions))

    def measure(self, name: str) -> Measure:
        """The catalog's row for one of the measures: its formula, range and direction."""
        return CATALOG[self._scores.measures[name]]

    @classmethod
    def concat(cls, shards: Iterable[Result]) -> Result:
        """Join results for different queries into what one call would have given.

        Positional queries are numbered in sequence. A query id in two shards, or shards with
        different measures or options, is an error.

        >>> import irmetrics as ir
        >>> shards = [ir.evaluate([{1}], [ranking], ["RR"]) for ranking in ([1, 2], [2, 1])]
        >>> ir.Result.concat(shards)["RR"]
        0.75
        """
        return cls(join_shards([getattr(shard, "_scores", shard) for shard in shards]))

    def to_dict(self, *, per_query: bool = False) -> dict[Any, Any]:
        """{measure: summary} or, with `per_query`, {query: {measure: value}}, in plain floats."""
        if not per_query:
            return dict(self._summaries)
        rows = zip(*(values.tolist() for values in self.per_query.values()), strict=True)
        named = (dict(zip(self, row, strict=True)) for row in rows)
        return dict(zip(self.query_ids, named, strict=True))

    def to_pandas(self) -> Any:
        """A frame with a row for each query and a column for each measure."""
        columns = [Column(name, values) for name, values in self.per_query.items()]  # type: ignore[arg-type]
        return Table([Column("query_id", self.query_ids), *columns]).pandas()

    def to_markdown(self) -> str:
        """The summaries as a Markdown table."""
        return self.table().markdown()

    def to_latex(self) -> str:
        """The summaries as a LaTeX table, for the booktabs package."""
        return self.table().latex()

    def digits(self, name: str) -> int:
        """How many decimals a table shows of this measure."""
        is_count = self.measure(name).summary == "sum" and not (self.per_query[name] % 1).any()
        return 0 if is_count else 4

    def table(self) -> Table:
        """For the library's own use: the table behind every printed form."""
        undefined = self._scores.diagnostics.undefined
        summaries = [self.measure(name).summary for name in self]
        columns = [
            Column("measure", list(self)),
            Column("value", list(self.values()), list(map(self.digits, self))),
            Column("queries", [len(self.query_ids) - undefined.get(name, 0) for name in self], 0),
        ]
        if set(summaries) == {"mean"}:
            columns[1] = columns[1]._replace(name="mean")
        else:
            columns.insert(2, Column("summary", summaries))
        return Table(columns, self._scores.diagnostics.warnings)

    def __getitem__(self, name: str) -> float:
        if name not in self._summaries:
            raise KeyError(
                f"{shown(name)} is not among {listed(self, 12)}.{suggestion(name, self)}"
            )
        return self._summaries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._summaries

    def __iter__(self) -> Iterator[str]:
        return iter(self._summaries)

    def __len__(self) -> int:
        return len(self._summaries)

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()

    def __reduce__(self) -> tuple[type[Result], tuple[Scores]]:
        return Result, (self._scores,)
