"""What decides a run's order, and the checks that scores and ranks tell the same story."""

from __future__ import annotations

import numpy as np

from irmetrics.errors import InputError, check_choice
from irmetrics.readers.raw import Rows
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    argsort_within,
    lengths_of,
    neighbours,
    owner_of,
    ranges,
    spans,
)

ORDERS = (None, "score", "distance", "rank", "input")
_RISING_QUERIES = 10  # with no ranks, this many queries must rise before scores are doubted,
_RISING_LENGTH = 5  # each of this many documents


def settle_order(rows: Rows, order: str | None) -> None:
    """Turn the values into scores to sort descending, or None if the order is as given."""
    scores, ranks = rows.values, rows.ranks
    rows.order = order
    if order is None and scores is None and ranks is None:
        return
    check_choice("order", order, ORDERS)
    if scores is not None:
        rows.check_finite(scores, "score", infinite_too=True)
    if ranks is not None and order in (None, "rank"):
        rows.check_finite(ranks, "rank")
    if order == "input":
        rows.values = None
    elif scores is None:
        if order in ("score", "distance") and rows.offsets[-1]:
            raise InputError(
                f"{rows.name}: order={order!r} needs scores, and there are none. Leave order out "
                'if the ids are best first, or name the scores with columns={"score": ...}.'
            )
        rows.values = None if ranks is None else -ranks
    elif order == "rank":
        rows.values = -(_values_as_ranks(rows, scores) if ranks is None else ranks)
    elif order == "distance":
        rows.values = -scores
    elif order is None:
        _check_direction(rows, scores, ranks)
    if rows.unscored is not None and rows.values is not None:
        rows.values = np.where(rows.unscored, -ranges(0, lengths_of(rows.offsets)), rows.values)
    rows.ranks = rows.unscored = None


def _values_as_ranks(rows: Rows, values: Floats) -> Floats:
    if rows.origin is not None or (values != np.rint(values)).any():
        raise InputError(
            f'{rows.name}: order="rank" needs ranks, and there are only scores. Name the ranks '
            'with columns={"rank": ...}, or pass order="input" to keep the order given.'
        )
    return values


def _check_direction(rows: Rows, scores: Floats, ranks: Floats | None) -> None:
    """Refuse scores that look like distances, and note the queries where they defy the ranks."""
    rising: list[Ints] = []
    falls = False
    for span in spans(rows.offsets):
        part = None if ranks is None else ranks[span.entries]
        rise, fall, offsets = _steps(scores[span.entries], part, span.offsets)
        falls = falls or bool(fall.any())
        if falls and ranks is None:
            return
        if rise.any():
            rises = lengths_of(rise.nonzero()[0].searchsorted(offsets))
            rising.append(rises.nonzero()[0] + span.segments.start)
    if not rising:
        return
    queries = np.concatenate(rising)
    if falls:
        rows.rank_conflicts = tuple(map(rows.query_ids.__getitem__, queries.tolist()))
    elif ranks is not None or (
        np.count_nonzero(lengths_of(rows.offsets)[queries] >= _RISING_LENGTH) >= _RISING_QUERIES
    ):
        raise InputError(
            f"{rows.where(rows.offsets[queries[0]])}: scores rise down the ranking here and fall "
            'nowhere, so they look like distances. Pass order="distance" if lower is better, '
            f'order="score" if higher is, or order="{"input" if ranks is None else "rank"}" to '
            "ignore them."
        )


def _steps(scores: Floats, ranks: Floats | None, offsets: Ints) -> tuple[Bools, Bools, Ints]:
    """Where the score rises, and where it falls, from one rank to the next; with offsets."""
    if ranks is None or not neighbours(np.less_equal, ranks, offsets).any():
        return (
            neighbours(np.greater, scores, offsets),
            neighbours(np.less, scores, offsets),
            offsets,
        )
    order = argsort_within(ranks, offsets)
    scores = scores[order]
    starts = (~neighbours(np.equal, ranks[order], offsets)[:-1]).nonzero()[0]
    low, high = np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts)
    offsets = starts.searchsorted(offsets)
    steps = np.zeros((2, len(starts) + 1), bool)
    steps[:, 1:-1] = high[1:] > low[:-1], low[1:] < high[:-1]
    steps[:, offsets] = False
    return steps[0], steps[1], offsets


def check_padding_is_last(rows: Rows, padding: Bools) -> None:
    """In a ranking with nothing but its order, a gap would silently move what follows up."""
    gaps = neighbours(np.less, padding, rows.offsets)[:-1]
    if rows.unscored is not None:
        gaps &= rows.unscored
    elif rows.values is not None or rows.ranks is not None:
        return
    if gaps.any() and not rows.unordered:
        at = int(gaps.argmax())
        raise InputError(
            f"{rows.where(at)}: -1 is padding, but it comes before document {rows.document(at)} "
            f"at rank {at - rows.offsets[owner_of(rows.offsets, at)] + 1}. Move the padding to "
            'the end, or write the id as the text "-1".'
        )
