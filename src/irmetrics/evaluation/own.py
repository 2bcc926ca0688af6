"""Calling a user's own measures, query by query."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved, RunNotes
from irmetrics.data.export import dicts, plain_labels
from irmetrics.data.order import in_rank_order
from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import Id, spelled_as
from irmetrics.ids.rows import no_documents
from irmetrics.ids.stores import ArrayIds, BorrowedIds
from irmetrics.measures.catalog import Request
from irmetrics.ranking.join import Part, match
from irmetrics.segments import Bools, Floats, Ints, neighbours, ranges, spans


def absent(qrels: Judgments, missing: Bools, notes: RunNotes) -> Part:
    """Empty rankings for the queries that a run lacks."""
    judged_as = missing.nonzero()[0]
    queries = list(map(qrels.query_ids.__getitem__, judged_as.tolist()))
    return Part(Retrieved("run", queries, *no_documents(len(queries)), notes=notes), judged_as)


def call_own(
    requests: Mapping[str, Request],
    qrels: Judgments,
    part: Part,
    counted: Bools | None,
    rule: str,
    values: Mapping[str, Floats],
) -> None:
    """Fill in each measure's value for the part's queries that count."""
    run = part.run
    judged_as = part.judged_queries()
    counts = judged_as >= 0 if counted is None else part.among(counted)
    depth = max(request.depth for request in requests.values())
    names = (
        qrels.query_ids
        if run.names is None or part.judged_as is not None or qrels.queries
        else run.names
    )
    if isinstance(run.ids, BorrowedIds):
        run = replace(run, ids=ArrayIds(run.ids.array()))
    for span in spans(run.offsets):  # Python's lists and dicts are made for a few at a time
        chosen = counts[span.segments].nonzero()[0] + span.segments.start
        at = judged_as[chosen]
        judged, ranked = qrels.only(at).written_out(), run.only(chosen).compact()
        ranked = _in_order(judged, ranked, rule, depth)
        queries = list(map(names.__getitem__, at.tolist()))
        docs, labels = ranked.ids.python(), plain_labels(judged.labels)
        judged_docs = judged.ids.python()
        if docs:  # so that `doc in relevant` holds where 5 is judged and "5" retrieved
            judged_docs = list(spelled_as(type(docs[0]), judged_docs))
        for key, request in requests.items():
            if rule == "expected":
                _refuse_ties(key, ranked, request.depth)
            relevant = dicts(judged_docs, labels, judged.offsets)
            retrieved = _rankings(docs, ranked, request.depth)
            values[key][at] = _call(key, request, queries, relevant, retrieved)


def _in_order(judged: Judgments, run: Retrieved, rule: str, depth: float) -> Retrieved:
    if rule == "expected":  # one more shows a tie across the cutoff
        return in_rank_order(run, "input", depth + 1)
    labels = None
    if rule in ("best", "worst"):
        labels = np.zeros(run.offsets[-1])
        matches = match(judged, Part(run, None))
        labels[matches.position] = matches.label
    return in_rank_order(run, rule, depth, labels)


def _refuse_ties(key: str, run: Retrieved, depth: float) -> None:
    if run.keys is not None:
        tied = neighbours(np.equal, run.keys, run.offsets)[:-1] & (ranges(0, run.lengths) <= depth)
        if tied.any():
            raise InputError(
                f"{key}, {run.where(int(tied.argmax())).partition(', ')[2]}: some scores are tied, "
                'and a function has no closed form for ties="expected". Pass ties="id", "input", '
                '"best" or "worst".'
            )


def _rankings(docs: list[Id], run: Retrieved, depth: float) -> Iterator[Any]:
    starts: Ints = run.offsets[:-1]
    stops = run.offsets[1:] if depth == inf else starts + np.minimum(run.lengths, depth)
    lists = map(docs.__getitem__, map(slice, starts.tolist(), stops.astype(np.int64).tolist()))
    return map(set, lists) if run.notes.unordered else lists


def _call(
    key: str, request: Request, queries: list[Id], relevant: Iterator[Any], retrieved: Iterator[Any]
) -> list[float]:
    function: Any = request.measure.formula
    parameters: Any = ()
    with suppress(ValueError, TypeError):  # a built-in may have no signature
        parameters = list(inspect.signature(function).parameters)[2:]
    extras: dict[str, Any] = {}
    if "k" in parameters and "k" in request.arguments:
        extras["k"] = int(request.arguments["k"])
    takes_query, values = "query" in parameters, []
    for query, labels, ranking in zip(queries, relevant, retrieved, strict=True):
        if takes_query:
            extras["query"] = query
        try:
            value = function(labels, ranking, **extras)
        except Exception as error:
            error.add_note(f"In the measure {shown(key)}, for query {shown(query)}.")
            raise
        values.append(value if type(value) in (float, int, bool) else _number(key, query, value))
    return values


def _number(key: str, query: Id, value: Any) -> float:
    is_one = getattr(value, "ndim", 0) == 0 and not isinstance(value, str | bytes | complex)
    with suppress(TypeError, ValueError, OverflowError):
        if is_one:
            return float(value)
    raise InputError(
        f"{key}, query {shown(query)}: the function returned {shown(value)}, which is not a "
        "number. Return one number, or math.nan where the measure is undefined."
    )
