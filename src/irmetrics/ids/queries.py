"""Query ids: reading them, finding them, and the pandas indexes that stand in for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.rule import Id, all_of_type, canonical_ids, of_one_kind, spelled_as
from irmetrics.segments import Ints


def query_keys(mapping: Iterable[Any], name: str) -> list[Id]:
    """A mapping's keys as query ids: all text or all integers."""
    keys: list[Any] = list(mapping)
    if all_of_type(keys, str, len(keys)):
        return keys
    if all_of_type(keys, int, len(keys)) and max(map(abs, keys)).bit_length() < 64:
        return keys
    keys = list(of_one_kind(canonical_ids(keys, lambda _: f"{name}, in the query ids")))
    if (twice := repeated(keys)) is not None:
        raise InputError(
            f"{name}: query {shown(twice)} is there twice, as a number and as text. Keep one."
        )
    return keys


def repeated(ids: Sequence[Id]) -> Id | None:
    """An id that is there twice, if any is."""
    return Counter(ids).most_common(1)[0][0] if len(set(ids)) < len(ids) else None


class Finder:
    """Finds ids among some that are all text or all integers."""

    def __init__(self, ids: Sequence[Id]) -> None:
        self.ids = ids
        self.kind = type(ids[0]) if len(ids) else str
        self._places: dict[Id, int] | None = None

    def find(self, wanted: Sequence[Id]) -> Ints | None:
        """The place of each wanted id, or -1. None if they are these ids, in this order."""
        wanted = spelled_as(self.kind, wanted)
        return None if wanted == self.ids else self.places(wanted)

    def places(self, wanted: Sequence[Id]) -> Ints:
        """The place of each wanted id, or -1."""
        if self._places is None:
            self._places = dict(zip(self.ids, range(len(self.ids)), strict=True))
        found = map(self._places.get, spelled_as(self.kind, wanted), repeat(-1))
        return np.fromiter(found, np.int64, len(wanted))

    def chosen(self, queries: Any, name: str) -> Ints:
        """The places of a user's queries, each of which must be here, and be given once."""
        given = queries.tolist() if hasattr(queries, "tolist") else queries
        is_mask = getattr(getattr(queries, "dtype", None), "kind", "") == "b"
        if is_mask or isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(f"{name} takes a list of query ids, not {shown(queries)}.")
        wanted = of_one_kind(canonical_ids(given, lambda at: f"{name}, entry {at}"))
        places = self.places(wanted)
        if places.min(initial=0) < 0:
            raise InputError(
                f"{name}: there is no query {shown(wanted[int(places.argmin())])} among "
                f"{listed(self.ids)}. Leave it out."
            )
        if (twice := repeated(wanted)) is not None:
            raise InputError(f"{name}: query {shown(twice)} is given twice. Give it once.")
        return np.sort(places) if isinstance(queries, set | frozenset) else places


def by_query_id(given: Any, queries: Sequence[Id], name: str) -> tuple[list[Any], Ints]:
    """The values of a mapping or Series by query id, and each query's place among them, or -1."""
    by_query = dict(given.items())
    if len(by_query) < len(given):
        raise InputError(f"{name} has a query twice in its index. Give each once.")
    return list(by_query.values()), Finder(query_keys(by_query, name)).places(queries)


class Index(NamedTuple):
    """The index of a pandas object whose rows are queries."""

    labels: Sequence[Any]  # a range if it is 0..n-1
    ids: Sequence[Id] | None = None  # the labels, if they can name the queries of a result
    is_key: bool = False  # named or text, so that it pairs as a dict's keys do

    @classmethod
    def of_positions(cls, start: int, stop: int) -> "Index":
        """For a part of some queries that go by position. Its ids are a range, as no others are."""
        return cls(range(stop - start), range(start, stop))


def check_aligned(
    first: Sequence[Any] | None, second: Sequence[Any] | None, both: str, axis: str = "index"
) -> None:
    """Refuse pandas labels that would pair rows or columns otherwise than their position does.

    A fresh 0..n-1 says nothing against other labels, unless they are the same in another order.
    """
    if first is None or second is None or len(first) != len(second):
        return
    if first == second or list(map(str, first)) == list(map(str, second)):
        return
    fresh = [labels for labels in (first, second) if list(labels) == list(range(len(labels)))]
    if fresh and set(first) != set(second):
        return
    raise InputError(
        f"{both} would pair by position, but their {'indexes' if axis == 'index' else axis} "
        f"differ ({listed(first, 3)} and {listed(second, 3)}). To pair them by label, use "
        f"second.reindex({axis}=first.{axis}); by position, call .to_numpy() on both."
    )
