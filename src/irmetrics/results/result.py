"""The result of an evaluation, and several results side by side."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import compress
from math import isinf
from types import MappingProxyType
from typing import Any

import numpy as np

from irmetrics.errors import InputError, check_choice, counted, listed, shown, suggestion
from irmetrics.hints import FilePath, Values
from irmetrics.ids.arrays import Id
from irmetrics.ids.rows import Finder
from irmetrics.results.diagnostics import Diagnostics, no_relevant_notes
from irmetrics.results.scores import Scores, summarise, summarise_all
from irmetrics.segments import Floats, are_whole
from irmetrics.tables import Column, Shown, Table, digits_for


class Result(Shown, Mapping[str, float]):
    """A read-only mapping from each measure's name, as given, to its summary over the queries.

    The summary is the mean, but counts are summed and a few measures have their own. NaN values
    are left out of it. `ir.evaluate`, `Result.load` and `Result.from_values` make one.

    >>> import irmetrics as ir
    >>> result = ir.evaluate({"q1": {"a"}, "q2": {"b"}}, {"q1": ["a"], "q2": ["x", "b"]}, ["RR"])
    >>> result["RR"], result.query_ids, result.per_query["RR"].tolist()
    (0.75, ('q1', 'q2'), [1.0, 0.5])
    """

    __slots__ = ("_found", "_scores", "_summaries")

    def __init__(self, _scores: Scores) -> None:
        self._scores = _scores
        self._summaries, undefined = summarise_all(_scores)
        infinite = {
            key: int(np.count_nonzero(np.isinf(_scores.values[key])))
            for key, summary in self._summaries.items()
            if isinf(summary)
        }
        found, tallies = _scores.diagnostics, _scores.tallies
        self._found = found._replace(
            relevant_hits=int(tallies.hits.sum()) if tallies else 0,
            tied_hits=int(tallies.tied_hits.sum()) if tallies else 0,
            nothing_relevant=tallies is not None and not np.count_nonzero(tallies.relevant),
            undefined=undefined,
            infinite=infinite,
        )

    @property
    def query_ids(self) -> tuple[Id, ...]:
        """The queries scored, in the order of the judgments. Positional ones count from 0."""
        return self._scores.query_ids

    @property
    def per_query(self) -> Mapping[str, Floats]:
        """For each measure, a read-only array aligned with `query_ids`."""
        for values in self._scores.values.values():
            values.flags.writeable = False
        return MappingProxyType(_ByMeasure(self._scores.values))

    @property
    def diagnostics(self) -> Diagnostics:
        """Missing, unjudged and empty queries, ties, undefined values and the conventions used."""
        return Diagnostics._make(dict(x) if isinstance(x, dict) else x for x in self._found)

    @classmethod
    def from_values(cls, values: Mapping[str, Any], lower_is_better: Iterable[str] = ()) -> Result:
        """A result of scores from elsewhere, to group, store and compare like any other.

        `values` is {measure: {query: value}}, with the same queries for each measure; NaN means
        undefined. `lower_is_better` names the measures for which it is.

        >>> import irmetrics as ir
        >>> ir.Result.from_values({"faithfulness": {"q1": 1.0, "q2": 0.5}})["faithfulness"]
        0.75
        """
        from irmetrics.results.scores import scores_from

        return cls(scores_from(values, lower_is_better))

    @classmethod
    def concat(cls, shards: Iterable[Result]) -> Result:
        """Join `shards`, the results for different queries, into what one call would have given.

        Positional queries are numbered in sequence. A query id in two shards, or shards with
        different measures or options, is an error.

        >>> import irmetrics as ir
        >>> shards = [ir.evaluate([{1}], [ranking], ["RR"]) for ranking in ([1, 2], [2, 1])]
        >>> ir.Result.concat(shards)["RR"]
        0.75
        """
        from irmetrics.results.scores import join_shards

        results = list(shards) if isinstance(shards, Iterable) else []
        if not results or not all(isinstance(result, Result) for result in results):
            raise InputError("Result.concat takes a list of one or more results of ir.evaluate.")
        return cls(join_shards([result._scores for result in results]))

    @classmethod
    def load(cls, path: FilePath) -> Result:
        """The result that `save` wrote to `path`. A damaged or newer file is an error.

        >>> import irmetrics as ir
        >>> ir.evaluate([{1}], [[2, 1]], ["RR"]).save("base.json")
        >>> ir.Result.load("base.json")["RR"]
        0.5
        """
        from irmetrics.results.stored import load

        return cls(load(path))

    def save(self, path: FilePath) -> None:
        """Write all of the result to `path` as JSON, which every later version will open.

        A name that ends in .gz, .bz2 or .xz is compressed. A failure leaves any old file whole.

        >>> import irmetrics as ir
        >>> result = ir.evaluate([{1}], [[2, 1]], ["RR"])
        >>> result.save("base.json")
        >>> ir.Result.load("base.json") == result
        True
        """
        from irmetrics.results.stored import save

        save(self._scores, path)

    def only(self, queries: Values) -> Result:
        """The result for these `queries` alone. One that was not scored is an error.

        >>> import irmetrics as ir
        >>> ir.evaluate([{1}, {1}], [[1], [2, 1]], ["RR"]).only([1])["RR"]
        0.5
        """
        places = Finder(self.query_ids).chosen(queries, "only")
        if not len(places):
            raise InputError("only: no query is given. Name one or more.")
        return Result(next(self._scores.subsets([places])))

    def by(self, groups: Values | Callable[[Any], Hashable]) -> Groups:
        """A result for each group of queries. Together they show as one table.

        `groups` is a mapping or Series by query id, a sequence aligned with `query_ids`, or a
        function of the id. A query with no group is an error.

        >>> import irmetrics as ir
        >>> ir.evaluate([{1}] * 3, [[1], [2, 1], [1]], ["RR"]).by(["long", "long", "short"])
        group  queries      RR
        long         2  0.7500
        short        1  1.0000
        """
        from irmetrics.results.groups import places_by_group

        places = places_by_group(groups, self.query_ids)
        parts = map(Result, self._scores.subsets(places.values()))
        return Groups(dict(zip(places, parts, strict=True)))

    def weighted(self, weights: Values) -> dict[str, float]:
        """{measure: Σ weight × value / Σ weight}, over the queries where the value is defined.

        `weights` is a mapping or Series by query id, or a sequence aligned with `query_ids`. They
        are finite, not negative and not all 0. A median or a geometric mean stays one.

        >>> import irmetrics as ir
        >>> ir.evaluate([{1}, {1}], [[1], [2, 1]], ["RR"]).weighted([3, 1])
        {'RR': 0.875}
        """
        from irmetrics.results.groups import weighted_summaries

        return weighted_summaries(self._scores, weights)

    def interval(self, measure: str, level: float = 0.95, *, seed: int = 0) -> tuple[float, float]:
        """An interval that holds the true mean of a `measure` about as often as `level` says.

        It is a Bayesian bootstrap, with two added values that keep it honest for few queries.
        `seed` fixes its draws. NaN values are left out, and infinite ones are an error.

        >>> import irmetrics as ir
        >>> low, high = ir.evaluate([{1}] * 5, [[1]] * 5, ["success@1"]).interval("success@1")
        >>> round(low, 1), high
        (0.6, 1.0)
        """
        from irmetrics.results.intervals import interval_of_mean

        measure = key_of(measure)
        check_choice("measure", measure, self)
        scores = self._scores
        return interval_of_mean(measure, scores.about[measure], scores.values[measure], level, seed)

    def to_dict(self, *, per_query: bool = False) -> dict[Any, Any]:
        """{measure: summary} or, with `per_query`, {query: {measure: value}}, in plain floats."""
        if not per_query:
            return dict(self._summaries)
        rows = zip(*(values.tolist() for values in self.per_query.values()), strict=True)
        named = (dict(zip(self, row, strict=True)) for row in rows)
        return dict(zip(self.query_ids, named, strict=True))

    def to_pandas(self) -> Any:
        """A frame with a row for each query and a column for each measure."""
        columns = [Column(name, values) for name, values in self.per_query.items()]
        return Table([Column("query_id", self.query_ids), *columns]).pandas()

    def __getitem__(self, name: str) -> float:
        name = key_of(name)
        if name not in self._summaries:
            raise KeyError(
                f"{shown(name)} is not among {listed(self, 12)}.{suggestion(name, self)}"
            )
        return self._summaries[name]

    def __contains__(self, name: object) -> bool:
        return key_of(name) in self._summaries

    def __iter__(self) -> Iterator[str]:
        return iter(self._summaries)

    def __len__(self) -> int:
        return len(self._summaries)

    def __reduce__(self) -> tuple[type[Result], tuple[Scores]]:
        return Result, (self._scores,)

    def _warnings(self) -> list[str]:
        return self._found.warnings

    def _table(self, digits: int | None) -> Table:
        summaries = [about.summary for about in self._scores.about.values()]
        counts = [len(self.query_ids) - self._found.undefined.get(key, 0) for key in self]
        places = [decimals([self], key, [value], digits) for key, value in self.items()]
        values = [Column("mean", list(self.values()), places)]
        if set(summaries) != {"mean"}:
            values = [Column("value", list(self.values()), places), Column("summary", summaries)]
        columns = [Column("measure", list(self)), *values, Column("queries", counts, 0)]
        return Table(columns, self._warnings() + no_relevant_notes(self._found))


def key_of(measure: Any) -> Any:
    """The key of a measure in a result. An object of ir_measures has its name for one."""
    return str(measure) if type(measure).__module__.startswith("ir_measures.") else measure


class _ByMeasure(dict[str, Floats]):
    def __missing__(self, measure: Any) -> Floats:
        if key_of(measure) is measure:
            raise KeyError(measure)
        return self[key_of(measure)]


def decimals(
    results: Iterable[Result], key: str, values: Iterable[float], given: int | None
) -> int:
    """How many decimals a table shows of these values of a measure. Whole counts have none."""
    places = digits_for(values, given)
    is_count = all(
        result._scores.about[key].summary == "sum" and are_whole(result.per_query[key])
        for result in results
    )
    return 0 if is_count else places


class Groups(Shown, Mapping[Any, Result]):
    """A mapping from each group of queries to its `Result`. `Result.by` makes one."""

    __slots__ = ("_results",)

    def __init__(self, _results: dict[Any, Result]) -> None:
        self._results = _results

    def to_pandas(self) -> Any:
        """A frame with a row for each group: its number of queries, and each measure."""
        return self._table(None).pandas()

    def __getitem__(self, group: Any) -> Result:
        if group not in self._results:
            raise KeyError(f"There is no group {shown(group)} among {listed(self, 12)}.")
        return self._results[group]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def _table(self, digits: int | None) -> Table:
        results = list(self._results.values())
        sizes = [len(result.query_ids) for result in results]
        columns, notes = [Column("group", list(self)), Column("queries", sizes, 0)], []
        for key in results[0]:
            values = [result[key] for result in results]
            columns.append(Column(key, values, decimals(results, key, values, digits)))
            if undefined := sum(result._found.undefined.get(key, 0) for result in results):
                notes.append(f"{key} leaves out {counted(undefined)} for which it is undefined.")
        no_relevant = {
            key: tuple(query for result in results for query in result._found.nothing_to_find[key])
            for key in results[0]._found.nothing_to_find
        }
        notes += no_relevant_notes(Diagnostics(nothing_to_find=no_relevant))
        return Table(columns, notes, list(map(str, self)))


def shared_summaries(results: Collection[Result], key: str) -> tuple[list[float], int | None]:
    """Each result's summary, without the queries for which any has no value.

    Otherwise a system would gain by failing on its hard queries. The second value is how many
    queries remain, if some were left out.
    """
    if not any(key in result._found.undefined for result in results):
        return [result[key] for result in results], None
    undefined = {
        str(query)
        for result in results
        for query in compress(result.query_ids, np.isnan(result.per_query[key]).tolist())
    }
    summaries, remaining = [], []
    for result in results:
        kept = np.array([str(query) not in undefined for query in result.query_ids])
        summaries.append(summarise(result._scores.about[key].summary, result.per_query[key][kept]))
        remaining.append(int(np.count_nonzero(kept)))
    return summaries, min(remaining)


def shared_notes(results: Collection[Result]) -> list[str]:
    """What a table of these results must say of the queries behind its values."""
    first = next(iter(results))
    remaining = {key: shared_summaries(results, key)[1] for key in first}
    return [
        f"{key} is over the {counted(count)} of {len(first.query_ids):,} on which it is defined "
        "for every system."
        for key, count in remaining.items()
        if count is not None
    ] + no_relevant_notes(first._found)
