"""Scoring one system or several on the same queries, and noting what is doubtful."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from irmetrics.data.per_query import is_one_number
from irmetrics.data.qrels import qrels_rows
from irmetrics.data.run import run_rows
from irmetrics.errors import EvaluationWarning, InputError, listed, shown, unknown
from irmetrics.evaluation.pipeline import (
    Ranked,
    collection_sizes,
    compute,
    no_query_in_common,
    pair,
    rank,
)
from irmetrics.evaluation.respelling import respelled_queries
from irmetrics.ids.rule import Id
from irmetrics.measures.requests import Request, flag
from irmetrics.ranking.join import by_judged_query, judged_retrieved
from irmetrics.readers.raw import Reading, Rows
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.results.result import Result
from irmetrics.results.shards import Scores, count_undefined
from irmetrics.segments import Bools, Ints, lengths_of


class Options(NamedTuple):
    """The options of `evaluate`."""

    collection_size: Any = None
    skip_missing: bool = False
    skip_no_relevant: bool | None = None
    order: str | None = None
    duplicates: str = "error"
    ties: str | None = None
    progress: bool = False


def options_from(given: Mapping[str, Any]) -> Options:
    """The options of `evaluate`, from another call's keyword arguments."""
    for option in given.keys() - Options._fields:
        raise unknown("option", option, Options._fields)
    return Options(**given)


def named_systems(systems: Any) -> dict[str, Any]:
    """A mapping from names to runs, checked."""
    if not isinstance(systems, Mapping) or not systems:
        raise InputError('Give the systems by name, as in {"bm25": run_a, "dense": run_b}.')
    named = {str(name): run for name, run in systems.items()}
    if len(named) < len(systems) or "" in named:
        raise InputError(f"Give each system a name of its own, not {listed(systems)}.")
    return named


def doubts(results: Mapping[str, Scores | Result]) -> list[str]:
    """The warnings of each result, under its system's name."""
    return [
        _of_system(system, warning)
        for system, result in results.items()
        for warning in result.diagnostics.warnings
    ]


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """Warn at the user's line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, EvaluationWarning, stacklevel=2 + depth)


def _of_system(system: str, message: object) -> str:
    return f"System {shown(system)}: {message}" if system else str(message)


@contextmanager
def naming(system: str) -> Iterator[None]:
    """Put the system's name, if it has one, on any InputError."""
    try:
        yield
    except InputError as error:
        error.args = (_of_system(system, error),)
        raise


def evaluate_systems(
    judgments: Any, runs: Mapping[str, Any], requests: Mapping[str, Request], options: Options
) -> dict[str, Scores]:
    """Score every run on the same queries and collection sizes, without warning."""
    flag("skip_missing", options.skip_missing)
    flag("skip_no_relevant", options.skip_no_relevant or False)
    qrels = qrels_rows(judgments, Reading("judgments", progress=options.progress))
    queries = _Queries.of(qrels)
    systems = {}
    for name, source in runs.items():  # one run in memory at a time
        with naming(name):
            systems[name] = _join_system(qrels, queries, source, requests, options)
    kept = _kept(queries, systems.values(), options)
    index = None if kept.all() else kept.nonzero()[0]
    seen = [system.ranked.seen for system in systems.values() if system.ranked.seen is not None]
    judged_size = np.max(seen, axis=0) if seen else None
    query_ids = _ids(qrels, kept)
    results = {}
    for name, system in systems.items():
        rankings = system.ranked.rankings
        with naming(name):
            rankings.collection_size = collection_sizes(
                options.collection_size, qrels, system.ranked, judged_size, index
            )
            values = {
                key: compute(key, request, rankings, qrels) for key, request in requests.items()
            }
        if index is not None:
            values = {key: column[index] for key, column in values.items()}
        diagnostics = _with_hits(system, kept)._replace(undefined=count_undefined(values))
        measures = {key: request.measure.name for key, request in requests.items()}
        positions = len(qrels) if qrels.queries is None else None
        results[name] = Scores(query_ids, values, measures, diagnostics, positions)
    return results


class _Queries(NamedTuple):
    """For each query of the judgments: whether it has a judgment, and a relevant one."""

    judged: Bools
    has_relevant: Bools

    @classmethod
    def of(cls, qrels: Rows) -> _Queries:
        judged = (lengths_of(qrels.offsets) > 0) | (qrels.grid is not None)
        if not judged.any():
            raise InputError(f"The {qrels.name} are empty: no query has a judged document.")
        positive = qrels.numbers > 0
        bounds = (
            qrels.offsets if positive.all() else positive.nonzero()[0].searchsorted(qrels.offsets)
        )
        return cls(judged, lengths_of(bounds) > 0)


class _System(NamedTuple):
    ranked: Ranked
    in_run: Bools
    diagnostics: Diagnostics


def _ids(rows: Rows, chosen: Bools) -> tuple[Id, ...]:
    if chosen.all():
        return tuple(rows.query_ids)
    return tuple(map(rows.query_ids.__getitem__, chosen.nonzero()[0].tolist()))


def _kept(queries: _Queries, systems: Iterable[_System], options: Options) -> Bools:
    kept = queries.judged & queries.has_relevant if options.skip_no_relevant else queries.judged
    for system in systems if options.skip_missing else ():
        kept = kept & system.in_run
    if not kept.any():
        raise InputError(
            "No query is left to score: each has nothing relevant or is missing from a run. "
            "Check the input, or leave out skip_no_relevant and skip_missing."
        )
    return kept


def _join_system(
    qrels: Rows, queries: _Queries, source: Any, requests: Mapping[str, Request], options: Options
) -> _System:
    reading = Reading("run", order=options.order, progress=options.progress)
    run = run_rows(source, reading, options.duplicates)
    pairing = pair(qrels, run)
    in_run = np.ones(len(qrels), bool) if pairing is None else pairing >= 0
    if not (in_run & queries.judged).any():
        raise no_query_in_common(qrels, run)
    ranked = rank(qrels, run, pairing, requests, options.ties)
    unjudged = np.full(len(run) + 1, pairing is not None)
    unjudged[slice(0) if pairing is None else pairing] = False
    retrieved = ranked.rankings.retrieved
    matched = len(ranked.rankings.label) or judged_retrieved(qrels, run, pairing).any()
    size = options.collection_size
    diagnostics = Diagnostics(
        missing_queries=_ids(qrels, queries.judged & ~in_run),
        unjudged_queries=_ids(run, unjudged[:-1]),
        empty_queries=_ids(qrels, ~queries.judged),
        no_relevant_queries=_ids(qrels, queries.judged & ~queries.has_relevant),
        empty_rankings=_ids(qrels, queries.judged & in_run & (retrieved == 0)),
        rank_conflicts=run.rank_conflicts,
        respelled_queries=_ids(qrels, respelled_queries(qrels, run, pairing)),
        relevant_hits=0,
        tied_hits=0,
        excluded_relevant=qrels.excluded_relevant,
        unmatched_ids=None if matched else _sample_ids(qrels, run, pairing, retrieved),
        every_cell_judged=qrels.grid is not None,
        undefined={},
        conventions={
            "ties": ranked.rule,
            "order": run.order,
            "duplicates": run.duplicates,
            "collection_size": size
            if isinstance(size, str) or is_one_number(size)
            else "per query",
            "skip_missing": bool(options.skip_missing),
            "skip_no_relevant": options.skip_no_relevant,
        },
    )
    return _System(ranked, in_run, diagnostics)


def _sample_ids(
    qrels: Rows, run: Rows, pairing: Ints | None, retrieved: Ints
) -> tuple[Id, Id | None]:
    judged = qrels.id_at(0) if qrels.offsets[-1] else 0  # a mask judges every column
    if not retrieved.any():
        return judged, None
    return judged, run.id_at(by_judged_query(run.offsets[:-1], pairing)[(retrieved > 0).argmax()])


def _with_hits(system: _System, kept: Bools) -> Diagnostics:
    rankings, tie = system.ranked.rankings, system.ranked.tie
    hits = rankings.label > 0
    if not kept.all():
        hits &= kept[rankings.query]
    tied = 0 if tie is None else int(np.count_nonzero(hits & (tie > 1)))
    return system.diagnostics._replace(relevant_hits=int(np.count_nonzero(hits)), tied_hits=tied)
