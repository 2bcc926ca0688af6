"""A checked run: each document once in its query, with a key that orders it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from irmetrics.data.mix_ups import Direction, Gaps, Standing, direction_of, gaps_in
from irmetrics.errors import InputError, check_choice
from irmetrics.hints import Duplicates, Order
from irmetrics.ids.arrays import LOOK_ALIKE_ADVICE, id_array
from irmetrics.ids.rows import Rows
from irmetrics.ids.stores import ArrayIds, Repeats
from irmetrics.readers.columns import among_columns
from irmetrics.readers.raw import Noticed, RawRows
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    are_whole,
    count_in,
    count_up,
    lengths_of,
    neighbours,
    owner_of,
    owners_at,
    ranges,
    spread,
)

ORDERS = (None, *get_args(Order))
DUPLICATES = get_args(Duplicates)


class OrderDoubts(NamedTuple):
    """What speaks against a run's order. It is an error only where the order matters."""

    fault: str = ""  # that one query is enough to show
    direction: Direction = Direction()
    gaps: Gaps = Gaps()

    def joined(self, later: "OrderDoubts") -> "OrderDoubts":
        return OrderDoubts(
            fault=self.fault or later.fault,
            direction=self.direction.joined(later.direction),
            gaps=self.gaps.joined(later.gaps),
        )

    def check(self, standing: Standing = Standing()) -> None:  # noqa: B008 (it is immutable)
        """Raise the fault that they show. `standing` is what any judgments say of the scores."""
        if self.fault:
            raise InputError(self.fault)
        self.gaps.check()
        self.direction.check(standing)


class RunNotes(NamedTuple):
    """How a run was read, and what that has to say to scoring."""

    order: str | None = None  # as the user gave it
    duplicates: str = "error"
    keys_are: str = "rank"  # "score", or the negative of a "distance" or a "rank"
    ties: str = "id"  # the default rule
    doubts: OrderDoubts = OrderDoubts()
    by_scores: bool = False  # only the scores give the order, and nobody said which way is up
    # Of lists with scores: whether each is one tie. None if no list has two documents.
    tied_lists: bool | None = None
    predictions: bool = False  # scores from from_labels that are all 0 or 1
    without_self: bool = False
    noticed: Noticed = Noticed()

    @property
    def unordered(self) -> bool:
        """Whether the run is of sets or masks."""
        return self.noticed.unordered


@dataclass(eq=False, repr=False, kw_only=True)
class Retrieved(Rows):
    """The ranking is the entries by descending key or, with no keys, as they stand."""

    keys: Floats | None = None
    other_scores: Floats | None = None  # scores that were given but are not the keys
    retrieved_cells: Ints | None = None  # in a score matrix: how many of each row are above -inf
    notes: RunNotes = RunNotes()  # noqa: RUF009 (it is immutable)

    BY_ENTRY = ("keys", "other_scores")
    BY_QUERY = ("retrieved_cells",)

    @property
    def lengths(self) -> Ints:
        """How many documents each query retrieves."""
        return lengths_of(self.offsets) if self.retrieved_cells is None else self.retrieved_cells

    @property
    def scores(self) -> Floats | None:
        """The scores or distances as they were given."""
        if self.keys is None or self.notes.keys_are == "rank":
            return self.other_scores
        scores = self.keys if self.notes.keys_are == "score" else -self.keys
        return scores if self.other_scores is None else self.other_scores

    def compact(self) -> "Retrieved":
        """Without the cells of a score matrix that are not retrieved."""
        if self.retrieved_cells is None or self.keys is None:
            return self
        return replace(self.select((self.keys > -np.inf).nonzero()[0]), retrieved_cells=None)

    def without_self(self) -> "Retrieved":
        """Without the document whose id is its query's."""
        run = self.compact()
        return replace(run.drop(run.own_documents()), notes=run.notes._replace(without_self=True))

    def own_documents(self) -> Ints:
        """The positions of the documents whose id is their query's."""
        own = ArrayIds(id_array(list(self.query_ids), str)[0])
        return self.positions_of(own, count_up(len(self) + 1))

    def with_order_checked(self) -> "Retrieved":
        """For a use that has no judgments: the run with no doubts left, or else an error."""
        self.notes.doubts.check()
        conflicts = self.notes.doubts.direction.conflicts  # which are still worth a warning
        doubts = OrderDoubts(direction=Direction(falls=True, conflicts=conflicts))
        return replace(self, notes=self.notes._replace(doubts=doubts))


def check_options(order: str | None, duplicates: str) -> None:
    if order is not None:
        check_choice("order", order, ORDERS)
    check_choice("duplicates", duplicates, DUPLICATES)


def check_run(raw: RawRows, order: str | None, duplicates: str) -> Retrieved:
    """Drop padding, choose what orders the documents, and settle repeats.

    Doubts about the order are only noted, since the verdict needs the measures and the judgments.
    """
    with_padding, raw = raw, raw.without_padding()
    if raw.unscored is not None and raw.unscored.all():
        raw.values = raw.unscored = None
    _check_numbers(raw, order)
    _check_not_kaggle(raw)
    keys, keys_are = _keys(raw, order)
    scores = raw.values if keys is None or keys_are == "rank" else None
    if order == "rank" and raw.ranks is None and keys is not None:  # the values are the ranks
        scores = None
    fault = raw.noticed.fault or _padding_fault(with_padding) or _order_fault(raw, keys, order)
    doubts = OrderDoubts(fault and fault + raw.advice_on_pairs)
    is_listed = raw.listed is not None and bool(raw.listed.all())
    by_scores = order is None and keys_are != "rank" and not is_listed
    if raw.unscored is not None and keys is not None and keys_are != "rank":
        keys, scores = np.where(raw.unscored, -ranges(1, lengths_of(raw.offsets)), keys), raw.values
    if by_scores and keys is not None:
        direction = direction_of(raw, keys, raw.ranks, raw.noticed.score_name)
        doubts = doubts._replace(direction=direction)
    elif order is None and keys_are == "rank" and with_padding.ranks is not None:
        doubts = doubts._replace(gaps=gaps_in(with_padding, with_padding.ranks))
    run = Retrieved(
        raw.name,
        raw.queries,
        raw.offsets,
        raw.ids,
        raw.grid,
        raw.index,
        keys=keys,
        other_scores=scores,
        notes=RunNotes(
            order,
            duplicates,
            keys_are,
            doubts=doubts,
            by_scores=by_scores,
            tied_lists=_are_tied(keys, raw.offsets) if is_listed and order is None else None,
            noticed=raw.noticed,
        ),
    )
    repeats = raw.ids.repeats(raw.offsets)
    if repeats is not None and duplicates == "error":
        raise _repeat_error(raw, int(repeats[0][0]), int(repeats[1][0]))
    return at_best_places(run, repeats)


def _check_numbers(raw: RawRows, order: str | None) -> None:
    """Refuse NaN, unless it stands for a missing score that is not needed."""
    is_unused = order == "input" and raw.listed is not None
    if raw.values is not None and not is_unused:
        given = raw.values if raw.unscored is None else np.where(raw.unscored, 0, raw.values)
        raw.check_finite(given, "score", infinite_too=True)
    if raw.ranks is not None and order in (None, "rank"):
        raw.check_finite(raw.ranks, "rank")


def _check_not_kaggle(raw: RawRows) -> None:
    """Kaggle's submissions have a row for each query, with its whole ranking in one cell."""
    has_only_ids = raw.origin is not None and raw.values is None and raw.ranks is None
    if not has_only_ids or lengths_of(raw.offsets).max(initial=0) != 1:
        return
    if all(len(str(cell).split()) > 1 for cell in raw.ids.python()):
        raise InputError(
            f"{raw.where(0)}: each query has one row, and every id has blanks in it, as "
            f"{raw.document(0)} does, so they may be lists. Split the cells, as a frame's "
            ".str.split() does. If each is one id, pass the rows as a dict by query."
        )


def _keys(raw: RawRows, order: str | None) -> tuple[Floats | None, str]:
    """What to sort descending, and what it was made from."""
    scores, ranks = raw.values, raw.ranks
    if order == "input":
        return None, "rank"
    if scores is None:
        if order in ("score", "distance") and raw.offsets[-1]:
            advice = ', or pass columns={"score": ...} to ir.Run' if raw.noticed.header else ""
            raise InputError(
                f"{raw.name}: order={order!r} needs scores, and there are none. Pass "
                f'order="input" if the ids are best first{advice}.'
            )
        return None if ranks is None else -ranks, "rank"
    if order == "rank":
        if ranks is not None:
            return -ranks, "rank"
        if raw.listed is not None and raw.listed.all():  # a place in a list is a rank
            return None, "rank"
        if raw.noticed.header or not are_whole(scores):
            advice = ', or columns={"rank": ...} to ir.Run' if raw.noticed.header else ""
            raise InputError(
                f'{raw.name}: order="rank" needs ranks, and there are only scores. Pass '
                f'order="input" to keep the order given{advice}.'
            )
        return -scores, "rank"
    if order == "distance" or (order is None and raw.noticed.score_name == "distance"):
        return -scores, "distance"
    return scores, "score"


def _padding_fault(raw: RawRows) -> str:
    """In a ranking with nothing but its order, a gap would silently move what follows up."""
    if raw.padding is None or raw.ranks is not None or raw.noticed.unordered:
        return ""
    gaps = neighbours(np.less, raw.padding, raw.offsets)[:-1]
    if raw.values is not None:
        gaps &= False if raw.unscored is None else raw.unscored
    if not gaps.any():
        return ""
    at = int(gaps.argmax())
    return (
        f"{raw.where(at)}: -1 is padding, but it comes before document {raw.document(at)} "
        f"at rank {at - raw.offsets[owner_of(raw.offsets, at)] + 1}. Move the padding to "
        'the end, or write the id as the text "-1".'
    )


def _order_fault(raw: RawRows, keys: Floats | None, order: str | None) -> str:
    """Why the order has two readings, or none."""
    if order == "input" or not raw.offsets[-1]:
        return ""
    if keys is None and raw.noticed.is_table:
        return (
            f"{among_columns(raw.name, raw.noticed.header)}, none is a score or a rank. Pass "
            'columns={"score": ...} to ir.Run to name one (with order="distance" if lower is '
            'better), or order="input" if the rows are in order.'
        )
    if keys is None or (order == "rank" and raw.ranks is not None):
        return ""
    # A tie's mean rank ends in a half at most. A database may call its score the rank.
    has_only_ranks = raw.values is None and raw.noticed.is_table
    if has_only_ranks and not are_whole(keys) and (is_odd := keys % 0.5 > 0).any():
        at = int(is_odd.argmax())
        return (
            f"{raw.where_document(at)}: the rank {-keys[at]:g} has a fraction, so the column may "
            'hold scores. If higher is better, pass columns={"score": ...} to ir.Run; if lower '
            'is, order="rank".'
        )
    if raw.unscored is not None and (fault := _missing_score(raw, raw.unscored, order)):
        return fault
    return "" if order is not None or raw.listed is None else _list_fault(raw, raw.listed, keys)


def _missing_score(raw: RawRows, unscored: Bools, order: str | None) -> str:
    """Where a score is missing. A list with none at all is a plain one, and in order."""
    lengths = lengths_of(raw.offsets)
    if raw.listed is not None:
        is_plain = raw.listed & (count_in(unscored.nonzero()[0], raw.offsets) == lengths)
        unscored = unscored & ~spread(is_plain, lengths)
    if not unscored.any():
        return ""
    by_rank = "" if raw.ranks is None else ', or order="rank" to go by the ranks'
    return (
        f"{raw.where_document(int(unscored.argmax()))}: the score is missing: a blank or None is "
        f'not a number. Give it one, or pass order="input" to keep the order given{by_rank}.'
    )


def _list_fault(raw: RawRows, listed: Bools, keys: Floats) -> str:
    """Where the scores or ranks of a list disagree with its order."""
    is_distance = raw.noticed.score_name == "distance"
    choices = ['order="input" to keep the order of the list']
    against: dict[str, Bools] = {}
    if raw.values is not None:
        against["distance" if is_distance else "score"] = neighbours(np.greater, keys, raw.offsets)
        choices.append('order="score" to put the highest first')
        choices.append('order="distance" to put the lowest first')
    if raw.ranks is not None:
        against["rank"] = neighbours(np.less, raw.ranks, raw.offsets)
        choices.append('order="rank" to go by the ranks')
    for what, disagrees in against.items():
        positions = disagrees.nonzero()[0]
        positions = positions[listed[owners_at(raw.offsets, positions)]]
        if not len(positions):
            continue
        why = "The list may have been reranked, or never sorted."
        if what != "rank" and not neighbours(np.less, keys, raw.offsets).any():
            why = f"All run that way, so they look like {'scores' if is_distance else 'distances'}."
        return (
            f"{raw.where_document(positions[0])}: its {what} would put it above the document "
            f"before it. {why} Pass {', '.join(choices[:-1])}, or {choices[-1]}."
        )
    return ""


def _are_tied(keys: Floats | None, offsets: Ints) -> bool | None:
    """Whether no list has two different keys. None if no list has two keys."""
    if keys is None or lengths_of(offsets).max(initial=0) < 2:
        return None
    return not neighbours(np.not_equal, keys, offsets).any()


def _repeat_error(raw: RawRows, again: int, first: int) -> InputError:
    earlier = "" if raw.origin is None else f" (first at {raw.origin(first)})"
    like_labels = raw.noticed.plain_lists and raw.ids.array().dtype.kind == "i"
    return InputError(
        f"{raw.where(again)}: document {raw.document(again)} is in the ranking twice{earlier}."
        f'{raw.how_rows_differ(first, again)} Remove one, or pass duplicates="best" to keep its '
        f"best place.{raw.advice_on_pairs}" + (f" {LOOK_ALIKE_ADVICE}" if like_labels else "")
    )


def at_best_places(run: Retrieved, repeats: Repeats) -> Retrieved:
    """Of each document's copies, keep the earliest with its best key."""
    if repeats is None:
        return run
    again, first = repeats
    if run.keys is not None:
        best = run.keys.copy()
        np.maximum.at(best, first, run.keys[again])
        beats = (run.keys[again] == best[first]) & (best[first] > run.keys[first])
        # Where a later copy beats the first, the first is dropped in its place.
        beaten, earliest = np.unique(first[beats], return_index=True)
        again[beats.nonzero()[0][earliest]] = beaten
    return run.drop(again)
