"""The one structure that every measure reads.

All queries share flat arrays. An *entry* is a retrieved document that has a judgment, and
`query[i]` says whose entry i is. So `np.bincount(query, values)` is a sum for each query, which is
how a measure does without a loop over queries.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from irmetrics.data.checked_judgments import Judgments, Memo, with_ones
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    count_in,
    count_up,
    lengths_of,
    offsets_of,
    product_before,
    ranges,
    run_offsets,
    spread,
    sums_of,
)


def is_relevant(labels: Floats, rel: float | None) -> Bools:
    """A label above 0, or with `rel`, of at least that."""
    return labels > 0 if rel is None else labels >= rel


def is_nonrelevant(labels: Floats, rel: float | None) -> Bools:
    """Judged, and not relevant. A negative label marks a document as pooled but not judged."""
    return (labels >= 0) & ~is_relevant(labels, rel)


class QueryError(Exception):
    """A measure cannot score a query. The caller knows both their names, and adds them."""

    def __init__(self, query: int, problem: str) -> None:
        super().__init__(problem)
        self.query = query


class Places(NamedTuple):
    """Some ranks, each with a value, in order of query and rank."""

    queries: int  # how many there are in all
    query: Ints
    rank: Ints
    value: Floats | None  # None: 1 at every place

    def total(self, weights: Floats) -> Floats:
        """For each query, Σ value × weight over its places."""
        terms = weights if self.value is None else weights * self.value
        return np.bincount(self.query, terms, self.queries)

    @property
    def values(self) -> Floats:
        return np.ones(len(self.rank)) if self.value is None else self.value

    @property
    def offsets(self) -> Ints:
        """Query q has the places from `offsets[q]` up to `offsets[q + 1]`."""
        return offsets_of(np.bincount(self.query, minlength=self.queries))


@dataclass(eq=False, repr=False, kw_only=True)
class Rankings:
    """Where the judged documents stand in each query's ranking.

    There is an entry for each retrieved document with a positive label, in order of query and
    rank. Other judged documents have entries only if a measure asked for them, and entries below
    the deepest cutoff may be absent.

    In the methods, `k` is a cutoff, and `rel` is as in `is_relevant`. On a first reading, take
    `tie` to be None: only ties="expected" leaves ties *open*. An entry then has the first rank of
    its tie, and is equally likely to stand at any of the tie's ranks.
    """

    # For each entry:
    query: Ints
    rank: Ints  # from 1
    label: Floats
    tie: Ints | None = None  # how many documents share the rank; None if no tie is open
    judgment: Ints | None = None  # which of `qrels` it is, for a measure that asks for subtopics
    # For each query:
    retrieved: Ints  # how many documents it retrieves, judged or not
    judged: "Labels"  # its positive labels or, for a measure with all_judged, all of them
    collection_size: Floats | None = None
    qrels: Judgments | None = None
    memo: Memo = field(init=False, default_factory=Memo)  # work that several measures share

    @property
    def queries(self) -> int:
        return len(self.retrieved)

    # Counts, with one for each query.

    @property
    def size(self) -> Floats:
        """How many documents the collection holds."""
        if self.collection_size is None:
            raise TypeError("this measure must be entered with needs_size=True")
        return self.collection_size

    def length(self, k: float) -> Floats:
        """How many documents are in the top k."""
        length: Floats = np.minimum(self.retrieved, k, dtype=np.float64)
        return length

    def relevant(self, rel: float | None) -> Ints:
        """How many documents are relevant, retrieved or not."""
        return self.judged.only_relevant(rel).counts

    def found(self, rel: float | None, k: float | Floats) -> Floats:
        """How many relevant documents are in the top k."""
        return self.only_relevant(rel).within(k)

    def within(self, k: float | Floats, chosen: Bools | None = None) -> Floats:
        """How many entries, or chosen ones, are in the top k. Each query may have its own k."""
        depth = k[self.query] if isinstance(k, np.ndarray) else _as_integer(k)
        if self.tie is None:
            inside = self.rank <= depth if chosen is None else (self.rank <= depth) & chosen
            return np.bincount(self.query.compress(inside), minlength=self.queries)
        # An entry counts by the share of its tie's ranks that lie inside the cutoff.
        share = np.clip((depth - self.rank + 1) / self.tie, 0, 1)
        return np.bincount(self.query, share if chosen is None else share * chosen, self.queries)

    # Ranks, for a measure that weighs them.

    def places(self, values: Floats, k: float) -> Places:
        """The ranks in the top k that hold a value, from one for each entry. Zeros are left out."""
        if self.tie is not None:
            return self._open_ties(values, k).places(self.queries)
        at = np.logical_and(values, self.rank <= _as_integer(k)).nonzero()[0]
        return Places(self.queries, self.query[at], self.rank[at], values[at])

    def hits(self, rel: float | None, k: float) -> tuple[Places, Floats]:
        """The ranks of the relevant documents in the top k, and for each, which hit it is, from 1.

        With hits at ranks 2 and 5, those are [2, 5] and [1, 2].
        """
        if self.tie is not None:
            return self._hits_in_open_ties(rel, k)
        relevant = self.only_relevant(rel)
        query, rank = relevant.query, relevant.rank
        if k < inf:
            inside = (rank <= _as_integer(k)).nonzero()[0]
            query, rank = query[inside], rank[inside]
        return Places(self.queries, query, rank, None), _earlier(query, self.queries) + 1.0

    def first_hits(self, rel: float | None, k: float) -> Places:
        """The chance that each rank in the top k holds the first hit: with no tie, 1 or 0."""
        if self.tie is not None:
            return self._open_ties(is_relevant(self.label, rel), k).first_hits(self.queries)
        hits, nth = self.hits(rel, k)
        return Places(hits.queries, hits.query, hits.rank, value=nth == 1)

    # Narrower rankings.

    def only_relevant(self, rel: float | None) -> "Rankings":
        """Without the entries and judgments that are not relevant."""
        if rel is None and self.judged.only_positive:
            return self

        def narrowed() -> Rankings:
            kept = self.only(is_relevant(self.label, rel))
            return replace(kept, judged=self.judged.only_relevant(rel))

        return self.memo.get(("relevant", rel), narrowed)

    def top(self, k: float) -> "Rankings":
        """As if only k documents had been retrieved. No tie may be open."""
        return replace(self.only(self.rank <= k), retrieved=self.length(k).astype(np.int64))

    def judged_only(self) -> "Rankings":
        """As if only documents with a label of 0 or more had been retrieved."""
        kept = self.only(self.label >= 0)
        # The ranks close up. Entries that shared one still do, and are now all of their tie.
        ties = run_offsets(kept.query, kept.rank)
        sizes = lengths_of(ties)
        first_ranks = _earlier(kept.query, self.queries)[ties[:-1]] + 1
        return replace(
            kept,
            rank=spread(first_ranks, sizes),
            tie=None if self.tie is None else spread(sizes, sizes),
            retrieved=np.bincount(kept.query, minlength=self.queries),
        )

    def only(self, chosen: Bools) -> "Rankings":
        """With only the chosen entries."""
        at = chosen.nonzero()[0]
        return replace(
            self,
            query=self.query[at],
            rank=self.rank[at],
            label=self.label[at],
            tie=None if self.tie is None else self.tie[at],
            judgment=None if self.judgment is None else self.judgment[at],
        )

    # For a measure that has no formula for its mean over all orders of a tie.

    def without_open_ties(self, matters: Bools, k: float = inf) -> "Rankings":
        """With no tie open. It is an error if one in the top k holds an entry that matters."""
        if self.tie is None:
            return self
        self._refuse(matters & (self.tie > 1) & (self.rank <= k))
        return replace(self, tie=None)

    def certain_hits(self, rel: float | None, k: float = inf) -> tuple[Places, Floats]:
        """`hits`. It is an error if an open tie holds one."""
        return self.without_open_ties(is_relevant(self.label, rel), k).hits(rel, k)

    def refuse_ties_across(self, k: float, matters: Bools) -> None:
        """It is an error if the cutoff splits an open tie that holds an entry that matters."""
        if self.tie is not None:
            last_rank = self.rank + self.tie - 1
            self._refuse(matters & (self.rank <= k) & (last_rank > k))

    def _refuse(self, in_open_tie: Bools) -> None:
        if in_open_tie.any():
            raise QueryError(
                int(self.query[in_open_tie.argmax()]),
                "a tie holds a document that counts, and this measure has no closed form for "
                'ties="expected". Pass ties="id", "input", "best" or "worst".',
            )

    def _hits_in_open_ties(self, rel: float | None, k: float) -> tuple[Places, Floats]:
        """A curve has many cutoffs, so those up to one power of two are cut from the same work."""
        depth = 2 ** (_as_integer(k) - 1).bit_length()
        places, nth = self.memo.get(
            ("hits", rel, depth),
            lambda: self._open_ties(is_relevant(self.label, rel), depth).hits(self.queries),
        )
        at = (places.rank <= _as_integer(k)).nonzero()[0]
        return Places(self.queries, places.query[at], places.rank[at], places.values[at]), nth[at]

    def _open_ties(self, values: Floats, k: float) -> "_OpenTies":
        at = ((values != 0) & (self.rank <= _as_integer(k))).nonzero()[0]
        ties = run_offsets(self.query[at], self.rank[at])  # a tie's entries are neighbours
        first = at[ties[:-1]]
        size = np.ones_like(first) if self.tie is None else self.tie[first]
        return _OpenTies(
            query=self.query[first],
            rank=self.rank[first],
            size=size,
            inside=np.minimum(size, k - self.rank[first] + 1).astype(np.int64),
            total=sums_of(values[at].astype(np.float64), ties),
        )


class _OpenTies(NamedTuple):
    """The ties that hold some value. An untied document is a tie of one.

    Below, `spread(x, self.inside)` goes from a number for each tie to one for each of its ranks.
    """

    query: Ints
    rank: Ints  # its first
    size: Ints
    inside: Ints  # how many of its ranks are inside the cutoff
    total: Floats  # of its values

    def places(self, queries: int) -> Places:
        """Over all orders, each rank of a tie holds the tie's mean value."""
        return Places(
            queries=queries,
            query=spread(self.query, self.inside),
            rank=ranges(self.rank, self.inside),
            value=spread(self.total / self.size, self.inside),
        )

    def hits(self, queries: int) -> tuple[Places, Floats]:
        """Each rank's chance of holding a hit, and which hit that is on average, if it does."""
        in_earlier_ties = offsets_of(self.total.astype(np.int64))[:-1]  # of any query
        first_of_query = count_up(len(self.query)) - _earlier(self.query, queries)
        above = in_earlier_ties - in_earlier_ties[first_of_query]
        # Given a hit at one rank of a tie, each rank before it holds another with this chance.
        chance = (self.total - 1) / np.maximum(self.size - 1, 1)
        nth = spread(above + 1, self.inside) + ranges(0, self.inside) * spread(chance, self.inside)
        return self.places(queries), nth

    def first_hits(self, queries: int) -> Places:
        """Only a query's first tie can hold its first hit."""
        is_first = _earlier(self.query, queries) == 0
        ties = _OpenTies._make(column[is_first] for column in self)
        # If no rank before it had a hit, all the tie's hits lie among the ranks that are left.
        ranks_left = spread(ties.size, ties.inside) - ranges(0, ties.inside)
        chance = np.minimum(spread(ties.total, ties.inside) / ranks_left, 1)
        none_yet = product_before(1 - chance, offsets_of(ties.inside))
        return ties.places(queries)._replace(value=chance * none_yet)


def _earlier(query: Ints, queries: int) -> Ints:
    """For each entry, how many of its query's come before it: its place less that of the first."""
    earlier = count_up(len(query))
    if queries > 1:
        earlier -= offsets_of(np.bincount(query, minlength=queries)).take(query)
    return earlier


def _as_integer(k: float) -> int:
    """A cutoff, which may be infinite. An integer compares with ranks faster than a float does."""
    return int(min(k, 2**62))


class Labels:
    """The labels of each query's judgments, retrieved or not.

    Query q has `values[offsets[q]:offsets[q + 1]]`, but `from_ranked` only counts the labels of 1
    beyond its lists. So a measure that needs every value takes them from `listed()`.

    A `Qrels` keeps this between calls, so what follows from it, such as the ideal DCG, is kept too.
    """

    def __init__(
        self, values: Floats, offsets: Ints, *, only_positive: bool, unlisted: Ints | None = None
    ) -> None:
        self.values, self.offsets, self.only_positive = values, offsets, only_positive
        self._unlisted = unlisted
        self.counts = lengths_of(offsets) if unlisted is None else lengths_of(offsets) + unlisted
        self.memo = Memo()

    def count(self, test: Callable[[Floats], Bools]) -> Ints:
        """How many of each query's labels pass the test."""
        counts = count_in(test(self.values).nonzero()[0], self.offsets)
        return counts + self._unlisted if self._unlisted_pass(test) else counts

    def sums(self) -> Floats:
        """The sum of each query's labels."""
        sums: Floats = sums_of(self.values, self.offsets) + (self.counts - lengths_of(self.offsets))
        return sums

    def only_relevant(self, rel: float | None) -> "Labels":
        if rel is None and self.only_positive:
            return self

        def narrowed() -> Labels:
            test = partial(is_relevant, rel=rel)
            at = test(self.values).nonzero()[0]
            return Labels(
                self.values[at],
                at.searchsorted(self.offsets),
                only_positive=rel != 0,  # under rel=0, a label of 0 is relevant too
                unlisted=self._unlisted if self._unlisted_pass(test) else None,
            )

        return self.memo.get(("relevant", rel), narrowed)

    def listed(self, most: float = inf) -> "Labels":
        """With every label in `values`; of those that were only counted, at most so many each."""
        if self._unlisted is None:
            return self
        ones = np.minimum(self._unlisted, _as_integer(most))
        offsets, values = with_ones(self.values, self.offsets, ones)
        return Labels(values, offsets, only_positive=self.only_positive)

    def _unlisted_pass(self, test: Callable[[Floats], Bools]) -> bool:
        return self._unlisted is not None and bool(test(np.ones(1)).item())


class Totals:
    """Stands in for `Rankings` with a set measure, where only the counts are known.

    They are plain numbers or arrays. The caller has applied any cutoff and `rel` to them.
    """

    __slots__ = ("_found", "_relevant", "collection_size", "retrieved")
    tie = None

    def __init__(self, *, found: Any, retrieved: Any, relevant: Any, size: Any) -> None:
        self._found, self.retrieved, self._relevant = found, retrieved, relevant
        self.collection_size = size

    def found(self, rel: float | None, k: float) -> Any:
        return self._found

    def length(self, k: float) -> Any:
        return self.retrieved if k == inf else min(self.retrieved, k)

    def relevant(self, rel: float | None) -> Any:
        return self._relevant

    def only_relevant(self, rel: float | None) -> "Totals":
        return self
