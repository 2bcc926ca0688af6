"""The path that every public call shares: inputs and measures in, per-query values out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from irmetrics.data.per_query import whole_numbers
from irmetrics.data.placing import TIES
from irmetrics.errors import InputError, check_choice, listed
from irmetrics.measures.requests import Request
from irmetrics.ranking.join import documents_seen, join
from irmetrics.ranking.rankings import QueryError, Rankings
from irmetrics.readers.raw import Rows, in_query, pair_queries
from irmetrics.segments import Floats, Ints


class Ranked(NamedTuple):
    """A run joined to the judgments, for each of their queries."""

    rankings: Rankings
    tie: Ints | None  # for each entry, how many documents have its score
    rule: str  # for ties
    seen: Ints | None  # documents judged or retrieved, if a measure needs the collection's size
    own_size: Ints | None  # the collection's size, if the inputs show it


def pair(qrels: Rows, run: Rows) -> Ints | None:
    """Each judged query's index in the run, or -1. None if the two line up."""
    pairing = pair_queries(qrels, run)
    if pairing is not None and pairing.max(initial=-1) < 0:
        raise no_query_in_common(qrels, run)
    return pairing


def no_query_in_common(qrels: Rows, run: Rows) -> InputError:
    for rows in (qrels, run):
        if not len(rows):
            return InputError(f"The input is empty: there is no query in the {rows.name}.")
    return InputError(
        f"No judged query is in the run: the judgments have {listed(qrels.query_ids, 3)}, and the "
        f"run has {listed(run.query_ids, 3)}. Check that they belong together and spell ids alike."
    )


def rank(
    qrels: Rows, run: Rows, pairing: Ints | None, requests: Mapping[str, Request], ties: str | None
) -> Ranked:
    """Join the run to the judgments, as far as these requests need."""
    if ties is not None:
        check_choice("rule for ties", ties, TIES)
    depth, ranked, all_judged, needs_size = 0.0, False, False, False
    for name, request in requests.items():
        if run.unordered or run.predictions:
            _check_fits(name, request, run)
        depth = max(depth, request.depth)
        ranked |= request.ranked
        all_judged |= request.all_judged
        needs_size |= request.needs_size
    if qrels.grid and run.grid and pairing is None:
        _check_same_shape(qrels.grid.offsets, run.grid.offsets)
    rule = ties or run.ties
    rankings, tie = join(qrels, run, pairing, rule, all_judged, depth if ranked else None)
    if not needs_size:
        return Ranked(rankings, tie, rule, None, None)
    seen = documents_seen(qrels, run, pairing)
    own_size = qrels.grid.sizes() if qrels.grid else None
    if own_size is None and run.grid and (pairing is None or pairing.min() >= 0):
        own_size = run.grid.sizes()[slice(None) if pairing is None else pairing]
    return Ranked(rankings, tie, rule, seen, own_size)


def _check_fits(name: str, request: Request, run: Rows) -> None:
    if run.unordered and request.ranked:
        raise InputError(
            f"{name} needs an order here, as every ranked measure and cutoff does, but a set or a "
            "boolean mask has none. Pass a list, best first, or {id: score}."
        )
    if run.predictions and not request.ranked and request.measure.reads == "set":
        raise InputError(
            f"{name}: all scores are 0 or 1, and from_labels counts every cell as retrieved, even "
            "at 0. For 0/1 predictions, pass boolean masks instead: labels > 0 and scores > 0."
        )


def _check_same_shape(judged: Ints, retrieved: Ints) -> None:
    if not np.array_equal(judged, retrieved):
        query = int((judged != retrieved).argmax()) - 1
        mine, theirs = (np.diff(offsets)[query] for offsets in (judged, retrieved))
        raise InputError(
            f"The lengths differ for query {query}: the judgments have {mine} columns and the run "
            f"{theirs}. Give both masks the same shape, with a column for each document."
        )


def collection_sizes(
    given: Any, qrels: Rows, ranked: Ranked, judged_size: Ints | None, kept: Ints | None = None
) -> Floats | None:
    """N for each query, if a measure needs it. Only the `kept` queries have to be given one."""
    if isinstance(given, str):
        check_choice("collection_size", given, ("judged",))
        return None if judged_size is None else judged_size.astype(np.float64)
    if given is not None:
        stated = whole_numbers(given, "collection_size", qrels, kept)
    if ranked.seen is None:
        return None
    if given is None and ranked.own_size is None:
        raise InputError(
            "A measure here needs the size of the collection. Pass collection_size: a number, one "
            'for each query, or "judged" for each query\'s judged and retrieved documents.'
        )
    sizes = (ranked.seen if ranked.own_size is None else ranked.own_size).astype(np.float64)
    if given is not None:
        sizes[slice(None) if kept is None else kept] = stated
    if (sizes < ranked.seen).any():
        query = int((sizes < ranked.seen).argmax())
        raise InputError(
            f"{in_query('collection_size', qrels.queries, len(qrels), query)}: {sizes[query]:.0f} "
            f"is too small, since {ranked.seen[query]} documents are judged or retrieved. Pass "
            "the size of the whole collection."
        )
    return sizes


@np.errstate(all="ignore")  # formulas check for the overflows that matter
def compute(name: str, request: Request, rankings: Rankings, qrels: Rows) -> Floats:
    """One measure's value for each query."""
    if request.judged_only:
        rankings = rankings.judged_only()
    try:
        values = request.measure.formula(rankings, **request.arguments)
    except QueryError as error:
        place = in_query(name, qrels.queries, len(qrels), error.query)
        raise InputError(f"{place}: {error}") from None
    return values.astype(np.float64, copy=False)
