"""Joining judgments and a run into `Rankings`.

`pairing` is each judged query's index in the run, -1 if the run lacks it; None if the two line up.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irmetrics.data.placing import place
from irmetrics.ids.stores import GridIds
from irmetrics.ranking.rankings import Rankings
from irmetrics.readers.raw import Rows
from irmetrics.segments import Floats, Ints, lengths_of, owners, ranges


class Joined(NamedTuple):
    """The rankings, and what the join saw on the way."""

    rankings: Rankings
    tie: Ints | None  # for each entry, how many documents have its score


def _every_judgment(qrels: Rows) -> Rows:
    """The judgments, with the zeros that a mask or a label matrix only implies written out."""
    if qrels.grid is None or not isinstance(qrels.ids, GridIds):
        return qrels
    grid, excluded = qrels.grid
    labels = np.zeros(grid[-1])
    labels[qrels.ids.cells] = qrels.values
    full = replace(qrels, offsets=grid, ids=GridIds(grid, None), values=labels)
    return full if excluded is None else full.drop(excluded)


def _positive(qrels: Rows) -> Rows:
    if qrels.plain_lists or qrels.numbers.min(initial=1) > 0:
        return qrels
    return qrels.select((qrels.numbers > 0).nonzero()[0])


def _find(qrels: Rows, run: Rows, pairing: Ints | None) -> tuple[Ints, Floats]:
    """The run's positions that hold a judged id, and their labels."""
    if pairing is not None:
        judged = np.full(len(run) + 1, -1)  # the spare last slot takes the queries that it lacks
        judged[pairing] = np.arange(len(qrels))
        qrels = qrels.arranged(judged[:-1])
    return run.ids.find(run.offsets, qrels.ids, qrels.offsets, qrels.numbers)


def by_judged_query(counts: Ints, pairing: Ints | None) -> Ints:
    """Counts for the run's queries, in the order of the judgments."""
    return counts if pairing is None else np.append(counts, 0)[pairing]


def judged_retrieved(qrels: Rows, run: Rows, pairing: Ints | None) -> Ints:
    """For each judged query, how many retrieved documents have any judgment."""
    if qrels.grid and run.grid and qrels.grid.equals(run.grid) and qrels.queries == run.queries:
        return by_judged_query(lengths_of(run.offsets), pairing)
    positions = _find(_every_judgment(qrels), run, pairing)[0]
    return by_judged_query(lengths_of(positions.searchsorted(run.offsets)), pairing)


def documents_seen(qrels: Rows, run: Rows, pairing: Ints | None) -> Ints:
    """For each judged query, how many documents are judged or retrieved."""
    judged = lengths_of(qrels.offsets) if qrels.grid is None else qrels.grid.sizes()
    either = judged + by_judged_query(lengths_of(run.offsets), pairing)
    seen: Ints = either - judged_retrieved(qrels, run, pairing)
    return seen


def join(
    qrels: Rows, run: Rows, pairing: Ints | None, ties: str, all_judged: bool, depth: float | None
) -> Joined:
    """Rank the retrieved documents with a positive label, or with any, down to `depth`.

    With no depth, the measures only count, and the order given will do.
    """
    qrels = _every_judgment(qrels) if all_judged else _positive(qrels)
    slot, label = _find(qrels, run, pairing)
    tie = None
    if run.values is not None and depth is not None:
        entry, slot, tie = place(run.values, run.offsets, run.ids, slot, label, ties, depth)
        label = label[entry]
    if len(run.offsets) == 2 and pairing is None:  # one query
        query, rank = np.zeros(len(slot), np.int64), slot + 1
    else:
        entries = slot.searchsorted(run.offsets)
        query = owners(entries)
        rank = (1 - run.offsets).take(query)
        rank += slot
        if pairing is not None:
            counts = by_judged_query(lengths_of(entries), pairing)
            order = ranges(entries[pairing], counts)
            query, rank, label = np.arange(len(counts)).repeat(counts), rank[order], label[order]
            tie = None if tie is None else tie[order]
    open_tie = tie if ties == "expected" and tie is not None and tie.max(initial=0) > 1 else None
    retrieved = by_judged_query(lengths_of(run.offsets), pairing)
    rankings = Rankings(
        query, rank, label, open_tie, retrieved, qrels.numbers, qrels.offsets, not all_judged
    )
    return Joined(rankings, tie)
