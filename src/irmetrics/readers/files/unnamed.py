"""Files with no header, whose rows must bear out what their columns were taken for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from irmetrics.errors import InputError
from irmetrics.ids.matching import distinct
from irmetrics.ids.packing import as_words, unpack
from irmetrics.readers.files.decimals import to_floats
from irmetrics.readers.files.layout import SWAPPED, Layout
from irmetrics.readers.files.table import Ways
from irmetrics.readers.raw import RawRows, Reading, StartOverError
from irmetrics.segments import (
    Floats,
    Ints,
    argsort_within,
    lengths_of,
    neighbours,
    owners,
    ranges,
    run_offsets,
)

_MOST_SUBTOPICS = 100
_EARLIEST_TIME = 1e8  # in seconds since 1970


def settled(
    layout: Layout, parts: Iterator[RawRows], ways: Ways, reading: Reading
) -> Iterator[RawRows]:
    """The parts, with their columns in their roles. A verdict on the file comes after the last."""
    if "x" in layout.roles:
        yield from _third_column(parts, ways, reading.order, reading.trec)
    elif layout.assumed == "ranks":
        yield from _four_column_run(parts)
    else:
        for rows in parts:
            if layout.assumed == "TREC":
                _check_second_column(rows, reading)
            yield rows


def _counts_up(values: Floats, offsets: Ints) -> bool:
    """Whether they go up by one from 0 or 1 in every query."""
    starts = values[offsets[:-1]]
    if not ((starts == 0) | (starts == 1)).all():
        return False
    return bool((values == ranges(starts.astype(np.int64), lengths_of(offsets))).all())


def _four_column_run(parts: Iterator[RawRows]) -> Iterator[RawRows]:
    """ColBERT's: query, doc, rank, score."""
    counts_up, longest, place = True, 0, ""
    for rows in parts:
        ranks: Any = rows.ranks
        place, longest = place or rows.where(0), max(longest, lengths_of(rows.offsets).max())
        counts_up = counts_up and _counts_up(ranks, rows.offsets)
        yield rows
    if not counts_up or longest < 2:
        raise InputError(
            f"{place}: four fields look like judgments, not a run, unless the third counts up as "
            f'a rank does. {SWAPPED} If this is a run, pass columns={{"query": 0, "doc": 1, '
            '"rank": 2, "score": 3}.'
        )


def _third_column(
    parts: Iterator[RawRows], ways: Ways, order: str | None, trec: bool
) -> Iterator[RawRows]:
    """It is a rank if it counts up in every query, and else a score unless it looks like a rank."""
    as_ranks, is_ranking, rises, start = None, True, False, ""
    for rows in parts:
        values: Any = rows.values
        start = start or f"{rows.where(0)}: the third column ({values[0]:g}, ...)"
        if as_ranks is not False:
            counts_up = order == "rank" or _counts_up(values, rows.offsets)
            if as_ranks and not counts_up:
                raise StartOverError
            as_ranks = counts_up
        if as_ranks:
            rows.values, rows.ranks = None, values
        elif is_ranking := is_ranking and _is_own_ranking(values, rows.offsets):
            rises = rises or bool(neighbours(np.greater, values, rows.offsets).any())
        yield rows
    choose = 'Pass columns={"score": 2} or columns={"rank": 2}.'
    if as_ranks or order == "input":
        return
    if ("x", "fraction") not in ways:
        raise InputError(
            f"{start} holds whole numbers that do not count up, so they may be ranks, scores or "
            f"labels. {choose} {SWAPPED}"
        )
    if is_ranking and rises and (order is None or trec):
        raise InputError(
            f"{start} numbers each query's rows as ranks would, but out of order, so it may hold "
            f"ranks or scores. {choose}"
        )


def _is_own_ranking(values: Floats, offsets: Ints) -> bool:
    """Whether each query's values are their own ranks, from 0 or 1, under some rule for ties."""
    with np.errstate(invalid="ignore"):
        if not all((part * 2 % 1 == 0).all() for part in (values[:64], values)):
            return False
    ascending, query = values[argsort_within(values, offsets)], owners(offsets)
    ties = run_offsets(query, ascending)
    query, level, size = query[ties[:-1]], ascending[ties[:-1]], lengths_of(ties)
    below, levels = ties[:-1] - offsets[query], np.bincount(query)
    rules = [below, below + (size - 1) / 2, below + size - 1]
    # Dense ranks, unless the ties are so many that the values could be grades.
    rules.append(np.where((2 * levels > lengths_of(offsets))[query], ranges(0, levels), np.nan))
    fits = np.zeros(len(levels), bool)
    for ranks in rules:
        for first in (0, 1):
            fits |= np.bincount(query, level != ranks + first) == 0
    return bool(fits.all())


def _check_second_column(rows: RawRows, reading: Reading) -> None:
    """TREC's may hold rounds or subtopics. In a file of ratings, it holds the documents."""
    second = rows.subtopics() if rows.subtopics else np.zeros(1)
    if all((word == word[0]).all() for word in as_words(second)):
        rows.subtopics = None
        return
    heads, code = distinct(second)
    in_query = np.bincount(np.unique(owners(rows.offsets) * len(heads) + code) // len(heads))
    docs = rows.ids.array()
    third = distinct(docs)[0]
    if len(third) == len(heads):
        has_more = to_floats(unpack(docs[third])) is None
    else:
        has_more = len(third) > len(heads)
    are_times = rows.values is not None and bool((rows.values > _EARLIEST_TIME).all())
    fits = in_query.max() <= _MOST_SUBTOPICS and has_more and rows.noticed.in_stretches
    if are_times or not fits:
        wrap = ", in ir.Qrels" * (reading.side != "judgments")
        raise InputError(
            f"{rows.where(0)}: these four columns may be TREC's (query, unused, doc, label), but "
            "the second varies as documents do, as in a file of ratings (user, item, rating, "
            'time). Name them by position from 0: pass columns={"query": 0, "doc": 1, "label": 2} '
            'for ratings, columns={"query": 0, "doc": 2, "label": 3} for TREC, or '
            f'columns={{"query": 1, "doc": 2, "label": 3}} after row numbers{wrap}.'
        )
