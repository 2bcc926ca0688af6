"""The data behind a result, and how that of several shards is joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.rule import Id
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.segments import Floats

_QUERY_LISTS = (
    *("missing_queries", "unjudged_queries", "empty_queries", "no_relevant_queries"),
    *("empty_rankings", "rank_conflicts", "respelled_queries"),
)
_COUNTS = ("relevant_hits", "tied_hits", "excluded_relevant")


class Scores(NamedTuple):
    """All that a `Result` holds."""

    query_ids: tuple[Id, ...]
    values: dict[str, Floats]
    measures: dict[str, str]  # the catalog name of each
    diagnostics: Diagnostics
    positions: int | None  # if queries go by position: how many there were, scored or not


def count_undefined(values: dict[str, Floats]) -> dict[str, int]:
    counts = {name: int(np.count_nonzero(np.isnan(column))) for name, column in values.items()}
    return {name: count for name, count in counts.items() if count}


def join_shards(shards: Sequence[Scores]) -> Scores:
    """What one evaluation of all the shards' queries would hold."""
    _check_alike(shards)
    first = shards[0]
    starts = np.cumsum([0, *(shard.positions or 0 for shard in shards)]).tolist()

    def joined(parts: Iterable[tuple[Any, ...]]) -> tuple[Id, ...]:
        if first.positions is not None:
            return tuple(
                at + start for part, start in zip(parts, starts, strict=False) for at in part
            )
        ids = tuple(chain.from_iterable(parts))
        return tuple(map(str, ids)) if len(set(map(type, ids))) > 1 else ids

    query_ids = joined(shard.query_ids for shard in shards)
    if len(set(query_ids)) < len(query_ids):
        raise _in_two_shards(Counter(query_ids).most_common(1)[0][0])
    parts = [shard.diagnostics for shard in shards]
    fields: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in _COUNTS}
    for name in _QUERY_LISTS:
        fields[name] = tuple(dict.fromkeys(joined(getattr(part, name) for part in parts)))
    if first.positions is None:
        fields |= _across_shards(parts, fields, query_ids)
    values = {
        name: np.concatenate([shard.values[name] for shard in shards]) for name in first.values
    }
    diagnostics = first.diagnostics._replace(
        unmatched_ids=_unmatched(parts),
        every_cell_judged=any(part.every_cell_judged for part in parts),
        undefined=count_undefined(values),
        **fields,
    )
    positions = None if first.positions is None else starts[-1]
    return Scores(query_ids, values, first.measures, diagnostics, positions)


def _check_alike(shards: Sequence[Scores]) -> None:
    if not shards or not all(isinstance(shard, Scores) for shard in shards):
        raise InputError("Result.concat takes a list of one or more results of ir.evaluate.")
    first = shards[0]
    for at, shard in enumerate(shards):
        if shard.measures != first.measures:
            raise InputError(
                f"Shard {at} has the measures {listed(shard.measures)}, and shard 0 has "
                f"{listed(first.measures)}. Evaluate every shard with the same measures."
            )
        if (shard.positions is None) != (first.positions is None):
            raise InputError(f"Of shards 0 and {at}, only one has query ids. Key all or none.")
        for option, value in shard.diagnostics.conventions.items():
            if value != (expected := first.diagnostics.conventions[option]):
                raise InputError(
                    f"Shard {at} has {option}={shown(value)}, and shard 0 has {shown(expected)}. "
                    "Evaluate every shard with the same options."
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
        barren = Counter(str(query) for part in parts for query in part.no_relevant_queries)
        found.update(barren - lacking)  # in some shard's run, and skipped for another reason
        missing = tuple(query for query in missing if str(query) not in found)
    found.update(map(str, fields["no_relevant_queries"]))
    for query in sorted(set(map(str, missing)) & set(map(str, unjudged))):
        raise _in_two_shards(query)  # its judgments in one, and its ranking in another
    unjudged = tuple(query for query in unjudged if str(query) not in found)
    return {"missing_queries": missing, "unjudged_queries": unjudged}


def _unmatched(parts: list[Diagnostics]) -> tuple[Id, Id | None] | None:
    samples = [part.unmatched_ids for part in parts if part.unmatched_ids]
    if len(samples) < len(parts):
        return None
    return samples[0][0], next((sample[1] for sample in samples if sample[1] is not None), None)
