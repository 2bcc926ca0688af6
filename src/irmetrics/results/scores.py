"""The data behind a result: summing it up, joining shards of it, and making it of plain values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from math import inf, isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, check_choice, listed, shown
from irmetrics.hints import Better, Summary
from irmetrics.ids.arrays import Id, of_one_kind
from irmetrics.ids.rows import Finder, query_keys, repeated
from irmetrics.readers.values import float_array
from irmetrics.results.diagnostics import QUERY_LISTS, Diagnostics
from irmetrics.segments import Bools, Floats, Ints, end_to_end

GEOMETRIC_FLOOR = 1e-5


class About(NamedTuple):
    """What a result knows of one of its measures."""

    name: str | None  # the one spelling of it, with its options; None for values from elsewhere
    better: Better | None
    summary: Summary
    bounds: tuple[float, float] | None  # None if they are not known

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if neither."""
        return {"higher": 1, "lower": -1, None: 0}[self.better]

    def bounds_for(self, values: Floats) -> tuple[float, float]:
        """Unknown bounds are 0 and 1 if all values lie there."""
        return self.bounds or ((-inf, inf) if ((values < 0) | (values > 1)).any() else (0, 1))


class Tallies(NamedTuple):
    """For each query, what lets results be split, joined and checked against each other."""

    relevant: Ints  # labels above 0
    label_sum: Floats  # of those
    hits: Ints  # relevant documents down to the deepest cutoff asked for
    tied_hits: Ints  # those of them that share their score
    # Each of these is None where it is not known:
    collection_size: Floats | None = None  # if a measure used one that was given for each query
    excluded: Ints | None = None  # relevant cells that `exclude` removed
    relevant_digest: Ints | None = None
    judged_digest: Ints | None = None  # only if a measure reads more than the relevant documents

    def take(self, at: Ints) -> Tallies:
        return Tallies._make(None if column is None else column[at] for column in self)

    def judged_otherwise(self, other: Tallies) -> Bools:
        """For each query, whether the two were scored on different judgments, as far as known."""
        differs: Bools = self.relevant != other.relevant
        differs |= ~np.isclose(self.label_sum, other.label_sum, rtol=1e-9, atol=0)
        for mine, theirs in (
            (self.relevant_digest, other.relevant_digest),
            (self.judged_digest, other.judged_digest),
        ):
            if mine is not None and theirs is not None:
                differs |= mine != theirs
        return differs


class Scores(NamedTuple):
    """All that a `Result` holds."""

    query_ids: tuple[Id, ...]
    values: dict[str, Floats]
    about: dict[str, About]
    diagnostics: Diagnostics  # less what follows from the values and tallies
    positions: int | None  # if queries go by position: how many there were, scored or not
    tallies: Tallies | None  # None for values from elsewhere
    row_numbers: bool = False  # the ids are those of a frame's rows, and no keys

    @property
    def conventions(self) -> Mapping[str, Any]:
        return self.diagnostics.conventions

    def noting(self, **fields: Any) -> Scores:
        """With other values in some fields of the diagnostics."""
        return self._replace(diagnostics=self.diagnostics._replace(**fields))

    def only_measures(self, keys: Sequence[str]) -> Scores:
        counted = {key: ids for key, ids in self.diagnostics.nothing_to_find.items() if key in keys}
        return self._replace(
            values={key: self.values[key] for key in keys},
            about={key: self.about[key] for key in keys},
            diagnostics=self.diagnostics._replace(nothing_to_find=counted),
        )

    def reordered(self, at: Ints) -> Scores:
        """The values of the queries at these places, with the diagnostics of all."""
        return self._replace(
            query_ids=tuple(map(self.query_ids.__getitem__, at.tolist())),
            values={key: values[at] for key, values in self.values.items()},
            positions=None,
            tallies=self.tallies and self.tallies.take(at),
        )

    def subsets(self, places: Iterable[Ints]) -> Iterator[Scores]:
        """For each array of places, those queries alone."""
        found = self.diagnostics
        lists = {name: set(ids) for name in QUERY_LISTS if (ids := getattr(found, name))}
        nothing_to_find = {key: set(ids) for key, ids in found.nothing_to_find.items()}

        def among(queries: Sequence[Id], sets: dict[str, set[Id]]) -> dict[str, tuple[Id, ...]]:
            return {name: tuple(filter(ids.__contains__, queries)) for name, ids in sets.items()}

        for at in places:
            part = self.reordered(at)
            kept: dict[str, Any] = among(part.query_ids, lists)
            if part.tallies is not None and part.tallies.excluded is not None:
                kept["excluded_relevant"] = int(part.tallies.excluded.sum())
            yield part.noting(nothing_to_find=among(part.query_ids, nothing_to_find), **kept)


@np.errstate(over="ignore", invalid="ignore")
def summarise_all(scores: Scores) -> tuple[dict[str, float], dict[str, int]]:
    """Each measure's summary and, if it has any, its number of NaN values."""
    summaries, undefined = {}, {}
    for key, values in scores.values.items():
        summary = scores.about[key].summary
        if summary == "mean" and isfinite(total := float(np.add.reduce(values))):
            summaries[key] = total / len(values)
            continue
        summaries[key] = summarise(summary, values)
        if count := int(np.count_nonzero(np.isnan(values))):
            undefined[key] = count
    return summaries, undefined


@np.errstate(over="ignore", invalid="ignore")
def summarise(summary: str, values: Floats) -> float:
    """One number for all queries, leaving out NaN."""
    values = values[~np.isnan(values)]
    if not len(values):
        return nan
    if summary == "geometric mean":
        value = np.exp(np.log(np.maximum(values, GEOMETRIC_FLOOR)).mean())
    elif summary == "median":
        value = 2 * np.median(values / 2)
    else:
        value = values.sum() / (len(values) if summary == "mean" else 1)
        if summary == "mean" and not isfinite(value):  # perhaps only the sum overflows
            value = (values / len(values)).sum()
    return float(value) if value == value else nan  # the one NaN, so that results compare equal


def join_shards(shards: Sequence[Scores], *, renumber: bool = True) -> Scores:
    """What one evaluation of all the shards' queries would hold.

    Unless `renumber`, the positions of each shard follow those of the one before already.
    """
    if _are_slices_of_a_frame(shards):
        whole = join_shards([shard._replace(positions=None) for shard in shards])
        found = whole.diagnostics
        queries = {*whole.query_ids, *found.empty_queries, *found.no_relevant_queries}
        is_in_order = list(whole.query_ids) == sorted(whole.query_ids)
        is_fresh = is_in_order and queries == set(range(len(queries)))
        return whole._replace(
            positions=len(queries) if is_fresh else None, row_numbers=not is_fresh
        )
    _check_alike(shards)
    first = shards[0]
    starts = [0, *accumulate(shard.positions or 0 for shard in shards)]

    def joined(parts: Iterable[tuple[Any, ...]]) -> tuple[Id, ...]:
        if renumber and first.positions is not None:
            return tuple(
                at + start for part, start in zip(parts, starts, strict=False) for at in part
            )
        return tuple(of_one_kind(list(chain.from_iterable(parts))))

    query_ids = joined(shard.query_ids for shard in shards)
    if (twice := repeated(query_ids)) is not None:
        raise _in_two_shards(twice)
    parts = [shard.diagnostics for shard in shards]
    fields: dict[str, Any] = {
        name: tuple(dict.fromkeys(joined(getattr(part, name) for part in parts)))
        for name in QUERY_LISTS
    }
    if first.positions is None:
        fields |= _across_shards(parts, fields, query_ids)
    if any(shard.conventions.get("without_self", False) is None for shard in shards):
        fields["conventions"] = {**first.conventions, "without_self": None}
    diagnostics = first.diagnostics._replace(
        excluded_relevant=sum(part.excluded_relevant for part in parts),
        unmatched_ids=_unmatched(parts),
        every_cell_judged=any(part.every_cell_judged for part in parts),
        respelled_ids=next(filter(None, (part.respelled_ids for part in parts)), None),
        ties_chosen=all(part.ties_chosen for part in parts),
        below_chance=any(part.below_chance for part in parts),
        tied_lists=all(part.tied_lists for part in parts),
        nothing_to_find={
            key: joined(part.nothing_to_find.get(key, ()) for part in parts)
            for key in first.diagnostics.nothing_to_find
        },
        **fields,
    )
    values = {key: np.concatenate([shard.values[key] for shard in shards]) for key in first.values}
    tallies = None
    if first.tallies is not None:
        columns = zip(*(shard.tallies or () for shard in shards), strict=True)
        tallies = Tallies._make(map(end_to_end, columns))
    positions = None if first.positions is None else starts[-1]
    row_numbers = all(shard.row_numbers for shard in shards)
    return Scores(query_ids, values, first.about, diagnostics, positions, tallies, row_numbers)


def _are_slices_of_a_frame(shards: Sequence[Scores]) -> bool:
    """The slice whose index is 0..n-1 goes by position, and the others by their row numbers."""
    keyed = [shard for shard in shards if shard.positions is None]
    return 0 < len(keyed) < len(shards) and all(shard.row_numbers for shard in keyed)


def _check_alike(shards: Sequence[Scores]) -> None:
    first = shards[0]
    for at, shard in enumerate(shards):
        if shard.about != first.about:
            raise InputError(
                f"Shard {at} has the measures {listed(shard.about)}, and shard 0 has "
                f"{listed(first.about)}. Evaluate every shard with the same measures."
            )
        if (shard.positions is None) != (first.positions is None):
            raise InputError(f"Of shards 0 and {at}, only one has query ids. Key all or none.")
        check_scored_alike({"Shard 0": first, f"shard {at}": shard})


def differing_option(
    mine: Mapping[str, Any], theirs: Mapping[str, Any], options: Iterable[str] | None = None
) -> str | None:
    """The first option, of these or of all, in which two sets of conventions differ."""
    for option in options or mine:
        values = mine.get(option), theirs.get(option)
        is_unknown = option == "without_self" and None in values  # as in version 1 of the format
        if option in mine and option in theirs and values[0] != values[1] and not is_unknown:
            return option
    return None


def check_scored_alike(both: Mapping[str, Scores], options: Iterable[str] | None = None) -> None:
    """Refuse two sets of scores, by name, whose conventions differ."""
    (first, mine), (second, theirs) = ((name, each.conventions) for name, each in both.items())
    if option := differing_option(mine, theirs, options):
        raise InputError(
            f"{first} was scored with {option}={shown(mine[option])}, and {second} with "
            f"{option}={shown(theirs[option])}. Evaluate both with the same."
        )


def _in_two_shards(query: Id) -> InputError:
    return InputError(
        f"Query {shown(query)} is in two shards. Split both the judgments and the run by query, so "
        "that each query is whole in one shard."
    )


def _across_shards(
    parts: list[Diagnostics], fields: dict[str, Any], query_ids: tuple[Id, ...]
) -> dict[str, Any]:
    """A query that one shard's run or judgments lack may be in another's."""
    missing, unjudged = fields["missing_queries"], fields["unjudged_queries"]
    if not missing and not unjudged:
        return {}
    skipped = parts[0].conventions["skip_missing"]
    found = set(map(str, chain(query_ids, fields["empty_queries"])))
    if skipped:
        lacking = Counter(str(query) for part in parts for query in part.missing_queries)
        no_relevant = Counter(str(query) for part in parts for query in part.no_relevant_queries)
        found.update(no_relevant - lacking)  # in some shard's run, and skipped for another reason
        missing = tuple(query for query in missing if str(query) not in found)
    found.update(map(str, fields["no_relevant_queries"]))
    for query in sorted(set(map(str, missing)) & set(map(str, unjudged))):
        raise _in_two_shards(query)  # its judgments in one, and its ranking in another
    unjudged = tuple(query for query in unjudged if str(query) not in found)
    return {"missing_queries": missing, "unjudged_queries": unjudged}


def _unmatched(parts: list[Diagnostics]) -> tuple[Id | None, Id | None] | None:
    samples = [part.unmatched_ids for part in parts if part.unmatched_ids]
    if len(samples) < len(parts):
        return None
    judged, retrieved = (
        next((id_ for id_ in side if id_ is not None), None) for side in zip(*samples, strict=True)
    )
    return judged, retrieved


_SHAPE = 'Give {measure: {query: value}}, as in {"faithfulness": {"q1": 0.9}}.'


def scores_from(given: Any, lower_is_better: Any) -> Scores:
    """The scores of {measure: {query: value}}; a frame with a row a query will do."""
    if not hasattr(given, "items") or not len(given):
        raise InputError(f"from_values has no measure. {_SHAPE}")
    values: dict[str, Any] = {}
    first = Finder([])
    for key, column in given.items():
        if not isinstance(key, str) or not hasattr(column, "items") or not len(column):
            raise InputError(f"from_values: {shown(key)} has {shown(column)}. {_SHAPE}")
        by_query = dict(column.items())
        if len(by_query) < len(column) or key in values:
            raise InputError(f"from_values: {key} or one of its queries is there twice. Keep one.")
        ids = query_keys(by_query, key)
        numbers = float_array(
            list(by_query.values()),
            "value",
            lambda at: f"{key}, query {shown(ids[at])}",  # noqa: B023
        )
        first = first if values else Finder(ids)
        at = Finder(ids).places(first.ids)
        if len(ids) != len(at) or at.min() < 0:
            has, places = (first.ids, at) if at.min() < 0 else (ids, first.places(ids))
            odd = has[int(places.argmin())]
            raise InputError(
                f"from_values: only one of {next(iter(values))} and {key} has query {shown(odd)}. "
                "Give every measure the same queries, with math.nan where one is undefined."
            )
        values[key] = numbers[at]
    is_one = isinstance(lower_is_better, str) or not isinstance(lower_is_better, Iterable)
    lower = [lower_is_better] if is_one else list(lower_is_better)
    for key in lower:
        check_choice("measure in lower_is_better", key, values)
    about = {
        key: About(None, "lower" if key in lower else "higher", "mean", None) for key in values
    }
    return Scores(tuple(first.ids), values, about, Diagnostics(), None, None)
