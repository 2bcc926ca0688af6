"""Whether a run's scores point the right way. The evidence of its parts adds up."""

from math import log
from typing import NamedTuple

import numpy as np

from irmetrics.errors import InputError
from irmetrics.ids.rows import Rows
from irmetrics.ids.rule import Id
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    argsort_within,
    count_in,
    lengths_of,
    neighbours,
    ranges,
    spans,
)

_UNLIKELY = log(1e6)


class Direction(NamedTuple):
    """How the keys move down the ranks or, if there are none, down the rows as given."""

    falls: bool = False
    surprise: float = 0  # -ln of the chance that a random order would rise so steadily
    conflicts: tuple[Id, ...] = ()  # queries where they rise against stated ranks
    doubt: str = ""  # the message, should they never fall

    def joined(self, later: "Direction") -> "Direction":
        return Direction(
            self.falls or later.falls,
            self.surprise + later.surprise,
            self.conflicts + later.conflicts,
            self.doubt or later.doubt,
        )

    def check(self) -> None:
        """Refuse keys that rise and never fall, against ranks or too steadily for chance."""
        if not self.falls and (self.conflicts or self.surprise > _UNLIKELY):
            raise InputError(self.doubt)


NO_DOUBT = Direction()
_FALLS = Direction(falls=True)


def direction_of(rows: Rows, keys: Floats, ranks: Floats | None, distances: bool) -> Direction:
    """The evidence of some whole queries."""
    rising: list[Ints] = []
    falls, surprise = False, 0.0
    head = keys[: min(rows.offsets.item(1), 16)].tolist() if ranks is None and len(keys) else []
    if head != sorted(head):  # nearly all scores show it at once
        return _FALLS
    for span in spans(rows.offsets):
        part = None if ranks is None else ranks[span.entries]
        rise, fall, offsets = _steps(keys[span.entries], part, span.offsets)
        falls = falls or bool(fall.any())
        if falls and ranks is None:
            return _FALLS
        if rise.any():
            rising.append(count_in(rise.nonzero()[0], offsets).nonzero()[0] + span.segments.start)
            if ranks is None and surprise <= _UNLIKELY:
                rise[offsets] = True  # now it marks where each tie begins
                surprise += _log_orders(offsets) - _log_orders(rise.nonzero()[0])
    if not rising:
        return Direction(falls)
    queries = np.concatenate(rising).tolist()
    conflicts = () if ranks is None else tuple(map(rows.query_ids.__getitem__, queries))
    seen = (
        "distances fall down the ranking here and rise nowhere, so they look like similarities"
        if distances
        else "scores rise down the ranking here and fall nowhere, so they look like distances"
    )
    doubt = (
        f'{rows.where(rows.offsets[queries[0]])}: {seen}. Pass order="distance" if lower is '
        'better, order="score" if higher is'
    )
    if rows.grid is None:
        doubt += f', or order="{"input" if ranks is None else "rank"}" to ignore them'
    return Direction(falls, surprise, conflicts, doubt + ".")


def _log_orders(offsets: Ints) -> float:
    """ln of the number of ways to shuffle every segment."""
    return float(np.log(ranges(1, lengths_of(offsets))).sum())


def _steps(keys: Floats, ranks: Floats | None, offsets: Ints) -> tuple[Bools, Bools, Ints]:
    """Where the key rises, and where it falls, from one rank to the next; with offsets."""
    if ranks is None or not neighbours(np.less_equal, ranks, offsets).any():
        return neighbours(np.greater, keys, offsets), neighbours(np.less, keys, offsets), offsets
    order = argsort_within(ranks, offsets)
    keys = keys[order]
    starts = (~neighbours(np.equal, ranks[order], offsets)[:-1]).nonzero()[0]
    low, high = np.minimum.reduceat(keys, starts), np.maximum.reduceat(keys, starts)
    offsets = starts.searchsorted(offsets)
    steps = np.zeros((2, len(starts) + 1), bool)
    steps[:, 1:-1] = high[1:] > low[:-1], low[1:] < high[:-1]
    steps[:, offsets] = False
    return steps[0], steps[1], offsets
