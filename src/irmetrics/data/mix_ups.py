"""Mix-ups: scores that point the wrong way, ranks with gaps, and scores in the place of labels.

Only all of the input can show these, but it may come in parts. So each has a class of evidence,
in which `joined` adds that of a later part and `check` gives the verdict.
"""

from __future__ import annotations

from math import log, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from irmetrics.errors import InputError, counted
from irmetrics.ids.arrays import Id
from irmetrics.ids.rows import Rows
from irmetrics.segments import (
    SPAN,
    Bools,
    Floats,
    Ints,
    are_whole,
    argsort_within,
    count_in,
    count_up,
    lengths_of,
    neighbours,
    owners,
    pair_keys,
    ranges,
    reduced,
    spans,
)

if TYPE_CHECKING:
    from irmetrics.data.checked_judgments import Judgments
    from irmetrics.data.checked_run import Retrieved

_UNLIKELY = log(1e6)
_CLEAR = 3  # standard deviations from chance that show which way is up,
_FAR_BELOW = -5  # and that are worth a warning
_MOST_QUERIES, _MOST_HITS, _MOST_SCORES = 2000, 16, 256  # that are looked at; the last two a query
_MOST_GRADES = 10


class Standing(NamedTuple):
    """How high the relevant documents stand by score, against chance.

    A relevant document outscores the share u of its query's other n - 1 documents, with ties as
    halves. By chance, u has mean ½ and variance (n + 1) / (12 (n - 1)).
    """

    lead: float = 0  # Σ (u - ½)
    variance: float = 0
    queries: int = 0

    @property
    def z(self) -> float:
        return float(self.lead / sqrt(self.variance)) if self.variance else 0.0

    @property
    def is_settled(self) -> bool:
        """A low z settles nothing, since queries often come sorted by class."""
        return self.z > _CLEAR or self.queries >= _MOST_QUERIES

    @property
    def is_far_below_chance(self) -> bool:
        return self.z < _FAR_BELOW

    def after(self, run: Retrieved, hits: Ints) -> Standing:
        """With some more queries, whose relevant documents are at these ascending positions."""
        if run.keys is None or self.is_settled or not len(hits):
            return self
        keys, offsets, lengths = run.keys, run.offsets, run.lengths
        width = lengths.item(0)
        is_small = (
            1 < width <= _MOST_HITS and len(run) <= _MOST_SCORES and run.retrieved_cells is None
        )
        if is_small and not np.count_nonzero(lengths != width):  # a mini-batch needs no sample
            own, others = keys[hits, None], keys.reshape(-1, width)[hits // width]
            balance = np.count_nonzero(own > others) - np.count_nonzero(own < others)
            lead, variance = balance / (2 * width - 2), len(hits) * _variance(width)
            queries = len(set((hits // width).tolist()))
            return Standing(self.lead + lead, self.variance + variance, self.queries + queries)
        if run.retrieved_cells is not None and (2 * lengths < lengths_of(offsets)).any():
            retrieved = (keys > -np.inf).nonzero()[0]  # a sample of all cells would hold few
            keys, offsets = keys[retrieved], retrieved.searchsorted(offsets)
            hits = retrieved.searchsorted(hits)
        hit_offsets = hits.searchsorted(offsets)
        waiting = ((lengths_of(hit_offsets) > 0) & (lengths > 1)).nonzero()[0]
        waiting = waiting[: _MOST_QUERIES - self.queries]
        # Four deep rankings nearly always settle it. Short ones show little each, but cost little.
        standing, count = self, max(4, 1024 * len(run) // len(keys))
        while len(waiting) and not standing.is_settled:
            chosen, waiting = waiting[:count], waiting[count:]
            own, _ = _spaced(hit_offsets, chosen, _MOST_HITS, standing.queries)
            others, share = _spaced(offsets, chosen, _MOST_SCORES, standing.queries)
            is_absent = others < 0
            if run.retrieved_cells is not None:
                is_absent |= keys[others] == -np.inf
            # A comparison with NaN is false, so what fills the rows counts on neither side.
            own_keys = np.where(own < 0, np.nan, keys[hits[own]])[:, :, None]
            other_keys = np.where(is_absent, np.nan, keys[others])[:, None, :]
            balance = (own_keys > other_keys).sum((1, 2)) - (own_keys < other_keys).sum((1, 2))
            n = lengths[chosen]
            standing = Standing(
                lead=standing.lead + float((balance / (share * (2 * n - 2))).sum()),
                variance=standing.variance + float((own >= 0).sum(1) @ _variance(n)),
                queries=standing.queries + len(chosen),
            )
            count = min(4 * count, 256)
        return standing


def _variance(n: Any) -> Any:
    return (n + 1) / (12 * (n - 1))


def _spaced(offsets: Ints, chosen: Ints, most: int, before: int) -> tuple[Ints, Floats]:
    """A row of evenly spaced positions for each chosen segment, and the share of it that they are.

    Rows are filled up with -1. Each starts from another offset, or in sorted rankings the sample
    would always lean the same way.
    """
    starts = offsets[chosen]
    lengths = offsets[chosen + 1] - starts
    longest = lengths.max()
    steps = count_up(min(longest, most))
    taken = np.minimum(lengths, most)
    if longest > most:
        shift = (before + count_up(len(chosen)) + 1) * 0.6180339887 % 1  # spread evenly over 0 to 1
        stride = (lengths / taken)[:, None]
        steps = ((steps + shift[:, None]) * stride).astype(np.int64)
    return np.where(steps < lengths[:, None], starts[:, None] + steps, -1), taken / lengths


class Direction(NamedTuple):
    """How the keys move down the ranks or, if there are none, down the rows as given."""

    falls: bool = False
    surprise: float = 0  # -ln of the chance that a random order would rise so steadily
    conflicts: tuple[Id, ...] = ()  # queries where they rise against stated ranks
    doubt: str = ""  # the message, should they never fall
    predictions: bool = False  # the name of their column says that higher is better

    def joined(self, later: Direction) -> Direction:
        return Direction(
            falls=self.falls or later.falls,
            surprise=self.surprise + later.surprise,
            conflicts=self.conflicts + later.conflicts,
            doubt=self.doubt or later.doubt,
            predictions=self.predictions or later.predictions,
        )

    def check(self, standing: Standing) -> None:
        """Refuse keys that rise and never fall, against ranks or too steadily for chance.

        The latter are cleared if the relevant documents do stand high.
        """
        is_cleared = standing.z > (-_CLEAR if self.predictions else _CLEAR)
        too_steady = self.surprise > _UNLIKELY and not is_cleared
        if not self.falls and (self.conflicts or too_steady):
            raise InputError(self.doubt)


FALLS = Direction(falls=True)


def direction_of(rows: Rows, keys: Floats, ranks: Floats | None, name: str = "") -> Direction:
    """The evidence of some whole queries, whose scores are in a column of this name."""
    head = keys[: min(rows.offsets.item(1), 16)].tolist() if ranks is None and len(keys) else []
    if head != sorted(head):  # nearly all scores show it at once
        return FALLS
    rising: list[Ints] = []
    falls, surprise = False, 0.0
    for span in spans(rows.offsets):
        part = None if ranks is None else ranks[span.entries]
        rise, fall, offsets = _steps(keys[span.entries], part, span.offsets)
        falls = falls or bool(fall.any())
        if falls and ranks is None:
            return FALLS
        if rise.any():
            rising.append(count_in(rise.nonzero()[0], offsets).nonzero()[0] + span.segments.start)
            if ranks is None and surprise <= _UNLIKELY:
                rise[offsets] = True  # now it marks where each tie begins
                surprise += _log_orders(offsets) - _log_orders(rise.nonzero()[0])
    if not rising:
        return Direction(falls)
    queries = np.concatenate(rising).tolist()
    conflicts = () if ranks is None else tuple(rows.query_ids[query] for query in queries)
    seen = "scores rise down the ranking here and fall nowhere, so they look like distances"
    if name == "distance":
        seen = (
            "distances fall down the ranking here and rise nowhere, so they look like similarities"
        )
    doubt = (
        f'{rows.where(rows.offsets[queries[0]])}: {seen}. Pass order="distance" if lower is '
        'better, order="score" if higher is'
    )
    if rows.grid is None:
        doubt += f', or order="{"input" if ranks is None else "rank"}" to ignore them'
    return Direction(falls, surprise, conflicts, doubt + ".", predictions=name == "prediction")


def _log_orders(offsets: Ints) -> float:
    """ln of the number of ways to shuffle every segment."""
    return float(np.log(ranges(1, lengths_of(offsets))).sum())


def _steps(keys: Floats, ranks: Floats | None, offsets: Ints) -> tuple[Bools, Bools, Ints]:
    """Where the key rises, and where it falls, from one rank to the next; with offsets."""
    if ranks is None or not neighbours(np.less_equal, ranks, offsets).any():
        return neighbours(np.greater, keys, offsets), neighbours(np.less, keys, offsets), offsets
    # Rows may share a rank, so each rank stands for the lowest and the highest of its keys.
    order = argsort_within(ranks, offsets)
    keys = keys[order]
    starts = (~neighbours(np.equal, ranks[order], offsets)[:-1]).nonzero()[0]
    low, high = reduced(np.minimum, keys, starts), reduced(np.maximum, keys, starts)
    offsets = starts.searchsorted(offsets)
    steps = np.zeros((2, len(starts) + 1), bool)
    steps[:, 1:-1] = high[1:] > low[:-1], low[1:] < high[:-1]
    steps[:, offsets] = False
    return steps[0], steps[1], offsets


class Gaps(NamedTuple):
    """Ranks that skip places, as a log of clicks does. Closing them up would flatter the run."""

    from_zero: bool = False
    if_from_one: str = ""  # the message about the first gap, should the ranks begin at 1
    if_from_zero: str = ""

    def joined(self, later: Gaps) -> Gaps:
        return Gaps(
            from_zero=self.from_zero or later.from_zero,
            if_from_one=self.if_from_one or later.if_from_one,
            if_from_zero=self.if_from_zero or later.if_from_zero,
        )

    def check(self) -> None:
        if gap := self.if_from_zero if self.from_zero else self.if_from_one:
            raise InputError(gap)


def gaps_in(rows: Rows, ranks: Floats) -> Gaps:
    """The evidence of some whole queries, whose rows of padding hold places too."""
    lengths = lengths_of(rows.offsets)
    filled = lengths.nonzero()[0]
    largest = reduced(np.fmax, ranks, rows.offsets[filled])

    def first_gap(first_rank: int) -> str:
        beyond = (largest - first_rank >= lengths[filled]).nonzero()[0]
        if not len(beyond):
            return ""
        query = filled[beyond[0]]
        return (
            f"{rows.where(rows.offsets[query])}: the ranks go up to {largest[beyond[0]]:g}, "
            f"counting from {first_rank}, but there {'is' if lengths[query] == 1 else 'are'} only "
            f"{counted(lengths[query], 'row', 'rows')}. Either the places between held other "
            "documents, as in a log of clicks: then give a row for each. Or they mean nothing: "
            'then pass order="rank" to close the gaps.'
        )

    return Gaps(bool((ranks == 0).any()), first_gap(1), first_gap(0))


class Swap(NamedTuple):
    """Scores that could be grades: a few whole numbers. Any other scores leave no evidence."""

    grades: frozenset[float] = frozenset()
    tied: bool = False  # within some query
    labels: frozenset[float] = frozenset()  # enough to tell whether they are more than grades
    fractions: bool = False  # among the labels

    def joined(self, later: Swap | None) -> Swap | None:
        if later is None or len(self.grades | later.grades) > _MOST_GRADES:
            return None
        return Swap(
            grades=self.grades | later.grades,
            tied=self.tied or later.tied,
            labels=self.labels if len(self.labels) > _MOST_GRADES else self.labels | later.labels,
            fractions=self.fractions or later.fractions,
        )

    def check(self) -> None:
        like_scores = self.fractions and len(self.labels) > _MOST_GRADES
        if like_scores and (self.tied or len(self.grades) == 1):
            raise InputError(
                "The labels have many values with fractions, and the scores are a few whole "
                "numbers, so they look swapped. Judgments come first, the run second. If it is "
                'meant so, pass order="score" or a rule for ties.'
            )


def swap_of(qrels: Judgments, run: Retrieved, whole: bool) -> Swap | None:
    """The evidence of a part; None if it clears them. `whole`: there are no other judgments."""
    keys = run.keys
    if not run.offsets[-1]:
        return Swap() if whole else _of_labels(qrels)
    if keys is None or run.notes.keys_are != "score" or run.notes.order is not None:
        return None
    if run.retrieved_cells is None and not keys.item(0).is_integer():
        return None
    grades = _few_values(keys, _MOST_GRADES + 1) - {-np.inf}
    if len(grades) > _MOST_GRADES or not all(map(float.is_integer, grades)):
        return None
    of_labels = _of_labels(qrels)
    if whole and not of_labels.fractions:
        return None
    run = run.compact()
    tied = lengths_of(run.offsets).max() > len(grades)
    if not tied and run.keys is not None:
        # One number for each pair of a query and a grade, so that a tie is a repeat.
        code = pair_keys(
            owners(run.offsets), np.searchsorted(sorted(grades), run.keys), len(grades)
        )
        tied = len(np.unique(code)) < len(code)
    return of_labels._replace(grades=grades, tied=bool(tied))


def _of_labels(qrels: Judgments) -> Swap:
    def evidence() -> Swap:
        labels = _few_values(qrels.labels, _MOST_GRADES)
        if qrels.grid is not None and qrels.grid.sizes().sum() > len(qrels.labels):
            labels |= {0.0}
        return Swap(labels=labels, fractions=not are_whole(qrels.labels))

    return qrels.memo.get("swap", evidence)


def _few_values(values: Floats, most: int) -> frozenset[float]:
    """The distinct values, or at least more than `most` of them."""
    found = set(values[:64].tolist())
    for start in range(64, len(values), SPAN):
        if len(found) > most:
            break
        found.update(np.unique(values[start : start + SPAN])[: most + 1].tolist())
    return frozenset(found)


class Padding(NamedTuple):
    """Dense labels that may only fill up short rows: -100, or negative ones beside zeros."""

    negative: str = ""  # where the first is
    hundred: str = ""  # where the first -100 is
    zeros: bool = False

    def joined(self, later: Padding) -> Padding:
        return Padding(
            negative=self.negative or later.negative,
            hundred=self.hundred or later.hundred,
            zeros=self.zeros or later.zeros,
        )

    def check(self) -> None:
        if where := self.hundred or (self.zeros and self.negative):
            raise InputError(
                f"{where}, which may be padding or a judgment. For padding, pass exclude=labels "
                "< 0. For a dislike, clip the labels at 0. For a document that is not judged, "
                "give the judgments as dicts that leave it out."
            )


def padding_in(qrels: Judgments, run: Retrieved) -> Padding:
    """The evidence of some dense labels, whose ids are their columns, and of their scores."""
    zeros = bool(qrels.counts().sum() > len(qrels.labels))
    if run.keys is None or qrels.labels.min(initial=0) >= 0:
        return Padding(zeros=zeros)
    cells = qrels.ids.array() + run.offsets[owners(qrels.offsets)]
    is_retrieved = run.keys[cells] > -np.inf

    def first(chosen: Bools) -> str:
        at = (chosen & is_retrieved).nonzero()[0][:1].tolist()
        return f"{qrels.where_document(*at)}: the label is {qrels.labels[at[0]]:g}" if at else ""

    return Padding(first(qrels.labels < 0), first(qrels.labels == -100), zeros)
