"""What a set measure reads of `Rankings`, where only the totals are known."""

from __future__ import annotations

from math import inf
from typing import Any


class Totals:
    """Plain numbers or arrays. The caller has applied any cutoff and `rel` to the hits."""

    __slots__ = ("_found", "_relevant", "collection_size", "retrieved")
    tie = None

    def __init__(self, found: Any, retrieved: Any, relevant: Any, size: Any) -> None:
        self._found, self.retrieved, self._relevant = found, retrieved, relevant
        self.collection_size = size

    def found(self, rel: float | None, k: float) -> Any:
        return self._found

    def length(self, k: float) -> Any:
        return self.retrieved if k == inf else min(self.retrieved, k)

    def relevant(self, rel: float | None) -> Any:
        return self._relevant

    def only_relevant(self, rel: float | None) -> Totals:
        return self
