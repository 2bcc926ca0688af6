"""The one structure that every measure reads."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

import numpy as np

from irmetrics.segments import (
    Array,
    Bools,
    Floats,
    Ints,
    lengths_of,
    offsets_of,
    product_before,
    ranges,
    run_offsets,
)


class QueryError(Exception):
    """A measure cannot score a query. The caller knows both their names, and adds them."""

    def __init__(self, query: int, problem: str) -> None:
        super().__init__(problem)
        self.query = query


class Places(NamedTuple):
    """Ranks that hold a value, in order. Inside an open tie, each holds the tie's mean value."""

    queries: int
    query: Ints
    rank: Ints
    value: Floats | None  # None: 1 at every place

    def total(self, weights: Floats) -> Floats:
        """Σ value × weight for each query."""
        terms = weights if self.value is None else weights * self.value
        return np.bincount(self.query, terms, self.queries)


@dataclass(eq=False, repr=False)
class Rankings:
    """Where the judged documents stand in each query's ranking.

    There is an entry for each retrieved document with a positive label, in order of query and
    rank. Other judged documents have entries only if a measure asked for them, and entries below
    the deepest cutoff may be absent. Under ties="expected" ties stay *open*: an entry has the
    first rank of its tie, and is equally likely to stand at any of the tie's ranks.
    """

    query: Ints
    rank: Ints  # from 1
    label: Floats
    tie: Ints | None  # how many documents share the rank; None if no tie is open
    retrieved: Ints  # for each query
    labels: Floats  # of the judgments, retrieved or not; as selective as the entries
    label_offsets: Ints
    only_positive: bool
    collection_size: Floats | None = None
    # Many measures share these.
    _hits: dict[tuple[float | None, float], tuple[Places, Floats]] = field(
        default_factory=dict, init=False
    )
    _relevant: dict[float | None, Rankings] = field(default_factory=dict, init=False)

    @property
    def size(self) -> Floats:
        """N, for the measures that the catalog marks as needing it."""
        if self.collection_size is None:
            raise TypeError("this measure's catalog row must say that it needs a collection size")
        return self.collection_size

    def count(self, chosen: Bools) -> Ints:
        """How many of each query's judgments are chosen."""
        return lengths_of(chosen.nonzero()[0].searchsorted(self.label_offsets))

    def relevant(self, rel: float | None) -> Ints:
        """R."""
        return lengths_of(self.only_relevant(rel).label_offsets)

    def only_relevant(self, rel: float | None) -> Rankings:
        """Without the entries and judgments that are not relevant."""
        if rel is None and self.only_positive:
            return self
        if rel not in self._relevant:
            at = is_relevant(self.labels, rel).nonzero()[0]
            self._relevant[rel] = replace(
                self._only(is_relevant(self.label, rel)),
                labels=self.labels[at],
                label_offsets=at.searchsorted(self.label_offsets),
                only_positive=rel != 0,
            )
        return self._relevant[rel]

    def length(self, k: float) -> Floats:
        """n, after the cutoff."""
        length: Floats = np.minimum(self.retrieved, k, dtype=np.float64)
        return length

    def within(self, chosen: Bools | None, k: float | Floats) -> Floats:
        """How many entries, or chosen ones, are in each query's top k. k may differ by query."""
        depth = k[self.query] if isinstance(k, np.ndarray) else _whole(k)
        if self.tie is not None:
            share = np.clip((depth - self.rank + 1) / self.tie, 0, 1)
            weights = share if chosen is None else share * chosen
            return np.bincount(self.query, weights, len(self.retrieved))
        inside = self.rank <= depth if chosen is None else (self.rank <= depth) & chosen
        query = self.query if inside.all() else self.query.compress(inside)
        return np.bincount(query, minlength=len(self.retrieved)).astype(np.float64)

    def found(self, rel: float | None, k: float | Floats) -> Floats:
        """m."""
        return self.only_relevant(rel).within(None, k)

    def places(self, values: Floats, k: float) -> Places:
        """The ranks in the top k at which the entries' values stand."""
        if self.tie is None:
            at = ((values != 0) & (self.rank <= _whole(k))).nonzero()[0]
            return Places(len(self.retrieved), self.query[at], self.rank[at], values[at])
        return self._ties(values, k).places(len(self.retrieved))

    def hits(self, rel: float | None, k: float) -> tuple[Places, Floats]:
        """The places of the relevant documents, and j for each: which hit of its query it is.

        In an open tie, j is its expectation given that the place holds a relevant document.
        """
        if (rel, k) in self._hits:
            return self._hits[rel, k]
        queries = len(self.retrieved)
        if self.tie is None:
            relevant = self.only_relevant(rel)
            query, rank = relevant.query, relevant.rank
            if k < inf:
                at = (rank <= _whole(k)).nonzero()[0]
                query, rank = query[at], rank[at]
            hits = Places(queries, query, rank, None), _above(query, queries, 1.0)
        else:
            ties = self._ties(is_relevant(self.label, rel), k)
            places = ties.places(queries)
            before = offsets_of(ties.total.astype(np.int64))[:-1]
            before -= before[np.arange(len(before)) - _above(ties.query, queries)]
            others = (ties.total - 1) / np.maximum(ties.size - 1, 1)
            step = places.rank - ties.rank.repeat(ties.shown)
            hits = places, (before + 1).repeat(ties.shown) + step * others.repeat(ties.shown)
        self._hits[rel, k] = hits
        return hits

    def closed_hits(self, rel: float | None, k: float = inf) -> tuple[Places, Floats]:
        """`hits`, for measures with no mean over orders."""
        closed = self if self.tie is None else self.close_ties(is_relevant(self.label, rel), k)
        return closed.hits(rel, k)

    def first_hits(self, rel: float | None, k: float) -> Places:
        """The place of each query's first hit; in an open tie, each place with its chance."""
        if self.tie is None:
            hits, nth = self.hits(rel, k)
            at = (nth == 1).nonzero()[0]
            return Places(hits.queries, hits.query[at], hits.rank[at], None)
        ties = self._ties(is_relevant(self.label, rel), k)
        first = _above(ties.query, len(self.retrieved)) == 0
        ties = _Ties(*(column[first] for column in ties))
        left = ties.size.repeat(ties.shown) - ranges(0, ties.shown)
        chance = np.minimum(ties.total.repeat(ties.shown) / left, 1)
        none_yet = product_before(1 - chance, offsets_of(ties.shown))
        return ties.places(len(self.retrieved))._replace(value=chance * none_yet)

    def close_ties(self, counts: Bools, k: float = inf, *, only_across_k: bool = False) -> Rankings:
        """For measures with no mean over orders: refuse if an open tie holds an entry that counts.

        With `only_across_k`, only a tie that the cutoff splits is refused, and others stay open.
        """
        if self.tie is None:
            return self
        open_tie = counts & (self.tie > 1) & (self.rank <= k)
        if only_across_k:
            open_tie &= self.rank + self.tie - 1 > k
        if open_tie.any():
            raise QueryError(
                int(self.query[open_tie.argmax()]),
                "a tie holds a document that counts, and this measure has no closed form for "
                'ties="expected". Pass ties="id", "input", "best" or "worst".',
            )
        return self if only_across_k else replace(self, tie=None)

    def top(self, k: float) -> Rankings:
        """As if only k documents had been retrieved. Ties must be closed."""
        return replace(self._only(self.rank <= k), retrieved=self.length(k).astype(np.int64))

    def judged_only(self) -> Rankings:
        """As if only documents with a label of 0 or more had been retrieved."""
        kept = self._only(self.label >= 0)
        queries = len(self.retrieved)
        ties = run_offsets(kept.query, kept.rank)
        sizes = lengths_of(ties)
        return replace(
            kept,
            rank=(_above(kept.query, queries)[ties[:-1]] + 1).repeat(sizes),
            tie=None if self.tie is None else sizes.repeat(sizes),
            retrieved=np.bincount(kept.query, minlength=queries),
        )

    def _only(self, chosen: Bools) -> Rankings:
        at = chosen.nonzero()[0]
        tie = None if self.tie is None else self.tie[at]
        return replace(
            self, query=self.query[at], rank=self.rank[at], label=self.label[at], tie=tie
        )

    def _ties(self, values: Floats, k: float) -> _Ties:
        at = ((values != 0) & (self.rank <= _whole(k))).nonzero()[0]
        starts = run_offsets(self.query[at], self.rank[at])[:-1]
        heads = at[starts]
        size = np.ones_like(heads) if self.tie is None else self.tie[heads]
        shown = np.minimum(size, k - self.rank[heads] + 1).astype(np.int64)
        total = np.add.reduceat(values[at].astype(np.float64), starts)
        return _Ties(self.query[heads], self.rank[heads], size, shown, total)


class _Ties(NamedTuple):
    """The open ties that hold a value. An untied document is a tie of one."""

    query: Ints
    rank: Ints
    size: Ints
    shown: Ints  # its ranks inside the cutoff
    total: Floats

    def places(self, queries: int) -> Places:
        mean = (self.total / self.size).repeat(self.shown)
        return Places(queries, self.query.repeat(self.shown), ranges(self.rank, self.shown), mean)


def is_relevant(labels: Floats, rel: float | None) -> Bools:
    """A label above 0, or with `rel`, of at least that."""
    return labels > 0 if rel is None else labels >= rel


def _whole(k: float) -> int:
    """A cutoff as an integer, which compares with ranks faster than a float does."""
    return int(min(k, 2**62))


def _above(query: Ints, queries: int, start: float = 0) -> Array:
    """How many entries of the same query come before each, plus `start` and of its type."""
    counts: Array = np.arange(start, len(query) + start)
    if queries > 1:
        counts -= offsets_of(np.bincount(query, minlength=queries)).take(query)
    return counts
