"""The one rule for order: from scores to ranks, under each rule for ties."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, pairwise
from math import inf
from typing import Any, NamedTuple, get_args

import numpy as np

from irmetrics.data.checked_run import Retrieved
from irmetrics.hints import Ties
from irmetrics.ids.arrays import text_order
from irmetrics.ids.stores import ArrayIds, Store
from irmetrics.segments import (
    SPAN,
    Array,
    Floats,
    Ints,
    among_largest,
    argsort_within,
    count_up,
    inverse,
    lengths_of,
    neighbours,
    offsets_of,
    owners,
    owners_at,
    padded,
    per_entry,
    ranges,
    spans,
)

TIES = get_args(Ties)
_FEW = 1000  # scores, up to which one sort of all beats a sort of each ranking

LONG = 2000  # scores in a ranking, from which counting beats sorting,
_SMALL_CUTOFF = 16  # unless there are this many for each rank that is wanted,
_FEW_ENTRIES = 32  # or fewer than this many for each entry
_MOST_SCANS = 5  # for more entries of one ranking, its top is sorted


class Placed(NamedTuple):
    """Where some of a run's entries stand, in order of query and rank."""

    entry: Ints | None  # which of those asked about; None if all, in the same order
    slot: Ints  # the query's offset, plus the rank from 0
    tie: Ints | None  # how many documents share its score; None if it is 1 for all


def in_rank_order(
    run: Retrieved,
    rule: str = "id",
    depth: float = inf,
    labels: Floats | None = None,
    *,
    as_given: bool = False,
) -> Retrieved:
    """The run down to `depth`, with its entries best first or, if asked, in the order given.

    The rules "best" and "worst" need a label for each entry.
    """
    run = run.compact()
    counts = np.minimum(run.lengths, int(min(depth, run.offsets[-1])))
    if run.keys is None:
        return run if depth == inf else run.select(ranges(run.offsets[:-1], counts))
    everything = count_up(len(run.keys))
    labels = np.broadcast_to(0.0, len(everything)) if labels is None else labels
    order, slot, _ = place(run.keys, run.offsets, run.ids, everything, labels, rule, depth)
    order = everything if order is None else order
    if depth < inf:  # a tie across the cutoff was placed whole
        order = order[ranges(slot.searchsorted(run.offsets[:-1]), counts)]
    if as_given:
        return run.select(np.sort(order))
    ids = ArrayIds(run.ids.array()[order])
    return replace(run, offsets=offsets_of(counts), ids=ids, **run.entries_at(order))


def tied_documents(run: Retrieved) -> int:
    """How many documents share their key with another of their query."""
    if run.keys is None:
        return 0
    tied = 0
    for rows in padded(run.keys, run.offsets, np.nan):  # NaN equals nothing, so fill never ties
        ascending = np.sort(rows.matrix, axis=1)
        is_equal = ascending[:, 1:] == ascending[:, :-1]
        if run.retrieved_cells is not None:
            is_equal &= ascending[:, 1:] > -np.inf
        # A document is tied if it equals the one before it or the one after.
        is_equal = np.pad(is_equal, ((0, 0), (1, 1)))
        tied += int(np.count_nonzero(is_equal[:, :-1] | is_equal[:, 1:]))
    return tied


def place(
    scores: Floats,
    offsets: Ints,
    ids: Store,
    positions: Ints,
    labels: Floats,
    rule: str,
    depth: float,
) -> Placed:
    """Rank the entries at these ascending positions. Those below `depth` are left out.

    Under "expected" an entry gets the first rank of its tie. Only ties that hold one of the
    entries are put in order, and only then are ids read.
    """
    if len(scores) <= SPAN and (placed := _without_ties(scores, offsets, positions)):
        return placed if depth == inf else _down_to(depth, placed, offsets)
    rows = len(offsets) - 1
    has_small_cutoff = _SMALL_CUTOFF * depth * rows < len(scores)
    if (
        len(scores) >= LONG * rows
        and len(scores) > _FEW_ENTRIES * len(positions)
        and not has_small_cutoff
    ):
        return _by_counting(scores, offsets, ids, positions, labels, rule, depth)
    return _by_sorting(scores, offsets, ids, positions, labels, rule, depth)


def _by_counting(
    scores: Floats,
    offsets: Ints,
    ids: Store,
    positions: Ints,
    labels: Floats,
    rule: str,
    depth: float,
) -> Placed:
    """`place` for a few entries of long rankings: a rank is 1 + the number of higher scores."""
    bounds = positions.searchsorted(offsets)
    above, size = np.empty((2, len(positions)), np.int64)
    own, members = scores[positions], [np.empty(0, np.int64)]
    # Each ranking is long enough to be an array operation of its own, and stays in cache.
    for (start, stop), (first, last) in zip(
        pairwise(offsets.tolist()), pairwise(bounds.tolist()), strict=True
    ):
        if first < last:
            row, here = scores[start:stop], slice(first, last)
            above[here], size[here] = _above_and_equal(row, own[here])
            if rule != "expected" and len(tied_scores := own[here][size[here] > 1]):
                members.append(start + np.isin(row, tied_scores).nonzero()[0])
                if _FEW_ENTRIES * len(members[-1]) > len(row) + LONG:  # much must be sorted anyway
                    return _by_sorting(scores, offsets, ids, positions, labels, rule, depth)
    slot = per_entry(offsets[:-1], bounds) + above
    if len(members) > 1:
        # Only the ties are sorted. An entry's place in its own is how far the rule moves it.
        at, tied = np.concatenate(members), (size > 1).nonzero()[0]
        ties = (
            scores[at],
            at.searchsorted(offsets),
            ids.select(at),
            at.searchsorted(positions[tied]),
        )
        by_rule, firsts = (
            _by_sorting(*ties, labels[tied], each, inf) for each in (rule, "expected")
        )
        slot[tied[by_rule.entry]] += by_rule.slot
        slot[tied[firsts.entry]] -= firsts.slot
    entry = slot.argsort(kind="stable")
    entry = entry[above[entry] < depth]
    return Placed(entry, slot[entry], size[entry])


def _above_and_equal(row: Floats, own: Floats) -> tuple[Any, Any]:
    """For each of some of a row's scores, how many of the row are higher, and how many equal."""
    if len(own) <= _MOST_SCANS:
        above = [np.count_nonzero(row > score) for score in own]
        return above, [np.count_nonzero(row == score) for score in own]
    top = row.compress(row >= own.min())
    top.sort()
    not_above = top.searchsorted(own, "right")
    return len(top) - not_above, not_above - top.searchsorted(own)


def _by_sorting(
    scores: Floats,
    offsets: Ints,
    ids: Store,
    positions: Ints,
    labels: Floats,
    rule: str,
    depth: float,
) -> Placed:
    parts: list[tuple[Ints, Ints, Ints]] = []
    # A small cutoff leaves little of each ranking, so more of them fit in the cache at once.
    shrinks = len(scores) / (depth * len(offsets))
    for span in spans(offsets, int(min(max(shrinks, 1), 32))):
        start = span.entries.start
        first, stop = positions.searchsorted([start, span.entries.stop])
        if first == stop:
            continue
        top = _sort(scores[span.entries], span.offsets, positions[first:stop] - start, depth)
        begin, size = _ties_at(top.at, top.scores, top.offsets)
        query = owners_at(top.offsets, begin)
        deep_enough = (begin - top.offsets[query] < depth).nonzero()[0]
        entry = top.entry[deep_enough] + first
        at, begin, size, query = (column[deep_enough] for column in (top.at, begin, size, query))
        tied = (size > 1).nonzero()[0]
        if len(tied) and rule != "expected":
            members = _Members(begin[tied], size[tied], at[tied], top.order)
            begin[tied] += members.places(ids, start, labels[entry[tied]], rule)
        slot = begin + (span.offsets - top.offsets + start)[query]
        order = slot.argsort(kind="stable")
        parts.append((entry[order], slot[order], size[order]))
    if len(parts) < 2:
        return Placed(*parts[0]) if parts else Placed(None, positions, None)
    return Placed._make(map(np.concatenate, zip(*parts, strict=True)))


def _without_ties(scores: Floats, offsets: Ints, positions: Ints) -> Placed | None:
    """`place` in a few steps, for small input that has no tie."""
    if not np.count_nonzero(neighbours(np.greater_equal, scores, offsets)):
        return Placed(None, positions, None)
    if len(scores) > _FEW:
        return None
    order = np.lexsort((-scores, owners(offsets)))
    if np.count_nonzero(neighbours(np.equal, scores[order], offsets)):
        return None
    slot = inverse(order)[positions]
    entry = slot.argsort()
    return Placed(entry, slot[entry], None)


def _down_to(depth: float, placed: Placed, offsets: Ints) -> Placed:
    entry, slot, _ = placed
    kept = (slot - offsets[owners_at(offsets, slot)] < depth).nonzero()[0]
    return Placed(kept if entry is None else entry[kept], slot[kept], None)


class _Sorted(NamedTuple):
    """The top of some rankings, best first, with ties in any order."""

    scores: Floats
    offsets: Ints
    order: Ints | None  # where each came from; None if nothing moved
    entry: Ints  # the entries asked about that are here,
    at: Ints  # and where, ascending


def _sort(scores: Floats, offsets: Ints, positions: Ints, depth: float) -> _Sorted:
    head = min(int(offsets[1]), 20)  # most unsorted input shows it at once
    is_sorted = (scores[1:head] <= scores[: max(head - 1, 0)]).all()
    if is_sorted and not neighbours(np.greater, scores, offsets).any():
        return _Sorted(scores, offsets, None, count_up(len(positions)), positions)
    if 4 * depth * (len(offsets) - 1) < len(scores):
        top = among_largest(scores, offsets, int(depth))
        offsets = top.searchsorted(offsets)
        order = top[argsort_within(-scores[top], offsets)]
    else:
        order = argsort_within(-scores, offsets)
    asked = np.zeros(len(scores), bool)
    asked[positions] = True
    at = asked[order].nonzero()[0]
    found = order[at]
    if 16 * len(found) < len(scores):
        return _Sorted(scores[order], offsets, order, positions.searchsorted(found), at)
    entry_of = np.empty(len(scores), np.int64)  # read only where it is written
    entry_of[positions] = count_up(len(positions))
    return _Sorted(scores[order], offsets, order, entry_of[found], at)


def _ties_at(at: Ints, scores: Floats, offsets: Ints) -> tuple[Ints, Ints]:
    """The start and size of the tie at each of these places."""
    continues = neighbours(np.equal, scores, offsets)
    begin, size = at.copy(), np.ones(len(at), np.int64)
    tied = (continues[at] | continues[at + 1]).nonzero()[0]
    if len(tied):
        # `continues` turns on at a tie's first place and off at its last.
        edges = (continues[1:] != continues[:-1]).nonzero()[0]
        firsts, lasts = edges[::2], edges[1::2]
        tie = lasts.searchsorted(at[tied])
        begin[tied], size[tied] = firsts[tie], lasts[tie] - firsts[tie] + 1
    return begin, size


class _Members:
    """All the documents in the ties that hold an entry, in the run's own order."""

    def __init__(self, begin: Ints, size: Ints, at: Ints, order: Ints | None) -> None:
        is_head = np.diff(begin, prepend=-1) > 0
        offsets = offsets_of(size[is_head])
        self.tie_start = offsets[is_head.cumsum() - 1]  # for each entry, among sorted members
        self.entries = self.tie_start + at - begin
        self.positions, self.tie = ranges(begin[is_head], lengths_of(offsets)), owners(offsets)
        if order is not None:
            ascending = order[self.positions].argsort()
            self.positions, self.tie = order[self.positions[ascending]], self.tie[ascending]
            self.entries = inverse(ascending)[self.entries]

    def places(self, ids: Store, start: int, labels: Floats, rule: str) -> Ints:
        """Each entry's place inside its tie, from 0."""
        columns: Iterable[Array] = [-self.positions]
        if rule != "input":
            columns = text_order(ids.select(self.positions + start).array())
        if rule in ("best", "worst"):
            grades = np.unique(np.append(labels, 0), return_inverse=True)[1]
            grade = np.full(len(self.tie), grades[-1])
            grade[self.entries] = grades[:-1]
            columns = chain([grade if rule == "best" else -grade], columns)
        ranked = inverse(_descending(self.tie, columns).argsort())
        places: Ints = ranked[self.entries] - self.tie_start
        return places


def _descending(tie: Ints, columns: Iterable[Array]) -> Ints:
    """One integer key that sorts by tie, and then by each column descending."""
    key, keys = tie.astype(np.int64), int(tie.max()) + 1
    for column in columns:
        high = int(column.max())
        values = high - int(column.min()) + 1
        if values == 1:
            continue
        if keys * values >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            key, keys = key.astype(np.int64), len(distinct)
            if keys == len(key):
                break
        key *= values
        key += high - column.astype(np.int64)
        keys *= values
    return key
