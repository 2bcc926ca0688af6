"""Checked judgments: each document once in its query, with a finite label."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np

from irmetrics import checks
from irmetrics.errors import InputError, check_choice, listed, shown
from irmetrics.hints import Combine
from irmetrics.ids.arrays import LOOK_ALIKE_ADVICE, Id, as_python
from irmetrics.ids.matching import distinct
from irmetrics.ids.rows import Rows
from irmetrics.ids.stores import GridIds
from irmetrics.readers.columns import PLAIN_NAMES, plain_name
from irmetrics.readers.raw import Noticed, RawRows
from irmetrics.readers.values import label_in_file
from irmetrics.segments import (
    Bools,
    Floats,
    Ints,
    are_whole,
    count_in,
    count_up,
    gathered,
    lengths_of,
    neighbours,
    offsets_of,
    pair_keys,
    per_entry,
    ranges,
    run_offsets,
    spread,
)

_Value = TypeVar("_Value")


class Memo:
    """Values that are worked out once. It forgets them all when it holds too many."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """The value for this key, which is computed if it is not known."""
        try:
            value: _Value = self._values[key]
        except KeyError:
            value = compute()
            if len(self._values) >= 16:
                self._values.clear()
            self._values[key] = value
        return value


class Subtopics(NamedTuple):
    """Judgment i has a label for each of the subtopics from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Ints
    code: Ints  # a place in `names`, which all queries share
    label: Floats
    names: list[Id]

    def take(self, judgments: Ints) -> Subtopics:
        at, offsets = gathered(self.offsets, judgments)
        return Subtopics(offsets, self.code[at], self.label[at], self.names)


@dataclass(eq=False, repr=False, kw_only=True)
class Judgments(Rows):
    """With a grid, every cell that has no entry is judged too, with the label 0."""

    labels: Floats
    subtopics: Subtopics | None = None
    conflict: str | None = None  # why `labels` will not do: they differ between subtopics
    counted: Bools | None = None  # the queries that count as judged; None: those with an entry
    unlisted: Ints | None = None  # how many more documents have the label 1, but no id
    excluded: Ints | None = None  # how many relevant cells `exclude` removed
    has_ids: bool = True  # of what was judged: `from_ranked` has only ranks, and spans documents
    noticed: Noticed = Noticed()  # noqa: RUF009 (it is immutable)

    BY_ENTRY = ("labels", "subtopics")
    BY_QUERY = ("counted", "unlisted", "excluded")

    @cached_property
    def memo(self) -> Memo:
        """What later stages have worked out from these judgments, which never change."""
        return Memo()

    @property
    def sparse(self) -> bool:
        """Whether they came from a sparse matrix, whose empty rows can be made to count."""
        return self.noticed.sparse

    @cached_property
    def is_judged(self) -> Bools:
        """For each query, whether it counts."""
        if self.counted is not None:
            return self.counted
        if self.grid is not None:  # a row of a matrix is judged even if it is all zeros
            return np.ones(len(self), bool)
        return lengths_of(self.offsets) > 0

    def counts(self) -> Ints:
        """For each query, how many documents are judged."""
        counts = lengths_of(self.offsets) if self.grid is None else self.grid.sizes()
        return counts if self.unlisted is None else counts + self.unlisted

    def positive(self) -> Judgments:
        """Only the judgments with a label above 0."""

        def unless_all() -> Judgments | None:  # the memo must not hold its own owner
            at = (self.labels > 0).nonzero()[0]
            return None if len(at) == len(self.labels) else self.select(at)

        positive = self.memo.get("positive", unless_all)
        return self if positive is None else positive

    def with_zeros(self) -> Judgments:
        """With an entry for each zero that a mask or a label matrix only implies."""
        if self.grid is None or not isinstance(self.ids, GridIds):
            return self
        grid, excluded, _ = self.grid
        labels = np.zeros(grid[-1])
        labels[slice(None) if self.ids.cells is None else self.ids.cells] = self.labels
        full = replace(self, offsets=grid, ids=GridIds(grid, None), labels=labels)
        return full if excluded is None else full.drop(excluded)

    def written_out(self) -> Judgments:
        """With an entry for every judgment, and so no need of a grid."""
        rows = replace(self.with_zeros(), grid=None, counted=self.is_judged)
        if rows.unlisted is None:
            return rows
        offsets, labels = with_ones(rows.labels, rows.offsets, rows.unlisted)
        return replace(
            rows, offsets=offsets, ids=GridIds(offsets, None), labels=labels, unlisted=None
        )

    def check_one_label_each(self) -> None:
        """For whatever ignores subtopics."""
        if self.conflict:
            raise InputError(self.conflict)


def with_ones(labels: Floats, offsets: Ints, ones: Ints) -> tuple[Ints, Floats]:
    """The offsets and labels after each query gets some more labels of 1."""
    listed = lengths_of(offsets)
    longer = offsets_of(listed + ones)
    extended = np.ones(longer[-1])
    extended[ranges(longer[:-1], listed)] = labels
    return longer, extended


_QUERY_TEXTS = (*PLAIN_NAMES["query"], "querytext", "question", "questiontext")
_TIMES = ("timestamp", "time", "date", "datetime", "createdat", "updatedat")
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?|\d{9,19}(\.\d*)?")  # a date, or a count from 1970
_COMBINE = 'pass combine="max", "min" or "mean" to ir.Qrels'


def check_judgments(
    raw: RawRows, labels: Mapping[Any, float | None] | None = None, combine: str | None = None
) -> Judgments:
    """Drop padding, put the labels on the user's scale, check them, and merge repeats."""
    if combine is not None:
        check_choice("combine", combine, get_args(Combine))
    raw = raw.without_padding()
    scale, has_labels = {} if labels is None else _scale(labels), raw.values is not None
    if not has_labels:
        raw.values = np.ones(raw.offsets.item(-1))
        if len(raw.values) and scale.keys() - {""} and 1 not in scale:
            raise InputError(
                f"{raw.name}: labels was given, but only ids were read. Name the column that "
                'holds the labels: pass columns={"label": ...} to ir.Qrels.'
            )
    if scale or raw.words is not None:
        raw = _relabelled(raw, scale)
    if has_labels:
        _check_labels(raw)
    if raw.noticed.score_as_label:
        _check_score_is_label(raw)
    rows = Judgments(
        name=raw.name,
        queries=raw.queries,
        offsets=raw.offsets,
        ids=raw.ids,
        grid=raw.grid,
        index=raw.index,
        labels=_labels(raw),
        noticed=raw.noticed,
    )
    repeats = raw.ids.repeats(raw.offsets)
    if repeats is None and not raw.noticed.named_subtopics:
        return rows
    first = count_up(len(rows.labels))  # for each entry, the first of its query and document
    if repeats is not None:
        again = repeats[0]
        first[again] = repeats[1]
        if raw.noticed.plain_lists and combine is None and _may_be_labels(raw, again):
            raise InputError(
                f"{raw.where(again[0])}: the integer {raw.document(again[0])} is there more than "
                f"once. {LOOK_ALIKE_ADVICE} If they are ids, pass a set."
            )
    rows.subtopics = _subtopics(raw, first, combine)
    conflict = None if combine else _conflict(raw, first)
    if conflict and rows.subtopics is None:
        raise InputError(f"{conflict} Keep one judgment, or {_COMBINE}.{raw.advice_on_pairs}")
    if conflict:
        rows.conflict = (
            f"{conflict} They are under different subtopics (or rounds of judging). Only "
            f"measures of diversity can use both; for all else, {_COMBINE}."
        )
    rows.labels = _combined(rows.labels, first, combine)
    return rows.select((first == count_up(len(first))).nonzero()[0])


def _labels(raw: RawRows) -> Floats:
    labels: Any = raw.values
    return labels  # type: ignore[no-any-return]


def _check_labels(raw: RawRows) -> None:
    try:
        raw.check_finite(_labels(raw), "label")
    except InputError as error:
        blank = ' If a blank means not judged, pass labels={"": None} to ir.Qrels.'
        raise InputError(f"{error}{blank * ('NaN' in str(error))}") from None


def _check_score_is_label(raw: RawRows) -> None:
    """A score with fractions may be a model's, and the label stand in another column."""
    labels = _labels(raw)
    if raw.spare is None or are_whole(labels):
        return
    columns = raw.spare(count_up(len(labels)))
    others = [name for name, cells in columns.items() if _may_be_label(name, cells, raw.offsets)]
    if others:
        raise InputError(
            f"{raw.name}: 'score' has fractions, so it may be a model's score, with the label in "
            f'{listed(others)}. Pass columns={{"label": ...}} to ir.Qrels to name the label, '
            'which may be "score", or columns={"label": None} to ir.Qrels if every document is '
            "relevant."
        )


def _may_be_label(name: object, cells: list[Any], offsets: Ints) -> bool:
    """Whether a column is anything but a constant, a timestamp or the query's text."""
    plain, texts = plain_name(name), list(map(str, cells))
    if len(set(texts)) < 2 or plain in _QUERY_TEXTS or plain in _TIMES:
        return False
    if all(map(_TIME.fullmatch, texts)):
        return False
    is_text = all(isinstance(cell, str) and label_in_file(cell) is None for cell in cells)
    varies_in_a_query = neighbours(np.not_equal, np.array(texts, object), offsets).any()
    has_long_query = lengths_of(offsets).max() > 1  # else no column could vary in one
    return not (is_text and has_long_query and not varies_in_a_query)


def _may_be_labels(raw: RawRows, again: Ints) -> bool:
    """Whether a list of integers with repeats may hold labels. Ids are larger, and vary more."""
    ids = raw.ids.array()
    if ids.dtype.kind != "i":
        return False
    has_repeats = count_in(again, raw.offsets) > 0
    smallest = ids[per_entry(has_repeats, raw.offsets)].min()
    return bool(smallest <= 10 or 2 * len(again) >= len(ids))


def _scale(labels: Any) -> dict[str | float, float]:
    """The user's `labels`, with NaN for not judged. Text that spells a number is also that."""
    if not hasattr(labels, "items"):
        raise InputError('labels must map labels to numbers, as in {"E": 1, "S": 0.1, "": None}.')
    scale: dict[str | float, float] = {}
    for label, given in labels.items():
        value = np.nan if given is None else checks.finite(f"labels[{shown(label)}]", given)
        if isinstance(label, str):
            scale[label] = value
            with suppress(ValueError):
                scale.setdefault("" if (number := float(label)) != number else number, value)
        elif label is None or label != label:
            scale[""] = value
        else:
            key = int(label) if isinstance(label, bool | np.bool_) else label
            scale[checks.finite("A key of labels that is not text", key)] = value
    return scale


def label_words(labels: Any) -> frozenset[str]:
    """The keys of the user's `labels` that are text, by which a file's rows can be told."""
    return frozenset(() if labels is None else (x for x in _scale(labels) if isinstance(x, str)))


def _relabelled(raw: RawRows, scale: dict[str | float, float]) -> RawRows:
    """The rows with every label on the user's scale, less those that it says are not judged."""
    given, words = _labels(raw), raw.words
    is_word = np.zeros(len(given), bool) if words is None else np.not_equal(words, None)  # type: ignore[call-overload]
    of_word = {} if words is None else dict.fromkeys(words[is_word].tolist(), np.inf)
    for word in of_word:
        plain = label_in_file(word) if raw.noticed.text_file else None
        of_word[word] = scale.get(word, np.inf if plain is None else scale.get(plain, plain))
    labels, unjudged = given.copy(), np.zeros(len(given), bool)
    for label, value in scale.items():
        if label == "" or not isinstance(label, str):
            chosen = ~is_word & (np.isnan(given) if label == "" else given == label)
            labels[chosen], unjudged[chosen] = value, value != value
    if words is not None:
        at = is_word.nonzero()[0]
        labels[at] = list(map(of_word.__getitem__, words[at].tolist()))
        unjudged[at] = np.isnan(labels[at])
        if len(lacking := at[np.isinf(labels[at])]):
            raise _unknown_words(raw, int(lacking[0]), list(dict.fromkeys(words[lacking])))
    raw.values, raw.words = labels, None
    return raw.drop(unjudged) if unjudged.any() else raw


def _unknown_words(raw: RawRows, at: int, words: list[str]) -> InputError:
    problem = (
        f"{shown(words[0])} is not a number"
        if words[0]
        else "is missing: a blank or None is not a number"
    )
    others = f" The others like it are {listed(words[1:])}." if len(words) > 1 else ""
    entry = ", ".join(f"{shown(word)}: {'...' if word else None}" for word in words[:5])
    return InputError(
        f"{raw.where_document(at)}: the label {problem}.{others} Mend it, or give each a number "
        f"(None for not judged): pass labels={{{entry}}} to ir.Qrels."
    )


def _conflict(raw: RawRows, first: Ints) -> str | None:
    """Where a label differs from that of the first entry of its group, if one does."""
    labels = _labels(raw)
    differs = labels != labels[first]
    if not differs.any():
        return None
    here = int(differs.argmax())
    earlier = "" if raw.origin is None else f" ({raw.origin(int(first[here]))})"
    return (
        f"{raw.where_document(here)}: the label {labels[here]:g} conflicts with the earlier "
        f"{labels[first[here]]:g}{earlier}.{raw.how_rows_differ(first[here], here)}"
    )


def _combined(labels: Floats, first: Ints, combine: str | None) -> Floats:
    """Each group's one label, at the place of its first entry. With no rule, the highest."""
    high, low = labels.copy(), labels.copy()
    np.maximum.at(high, first, labels)
    if combine in (None, "max"):
        return high
    np.minimum.at(low, first, labels)
    if combine == "min":
        return low
    counts = np.maximum(np.bincount(first, minlength=len(first)), 1)
    mean: Floats = np.bincount(first, labels, len(first)) / counts
    return mean.clip(low, high)  # three labels of 0.7 have the mean 0.7, to the last bit


def _subtopics(raw: RawRows, first: Ints, combine: str | None) -> Subtopics | None:
    """The label for each subtopic, at the place of its document's first entry."""
    if raw.subtopics is None:
        return None
    column = raw.subtopics()
    heads, code = distinct(column)
    if not raw.noticed.named_subtopics and (code == code[first]).all():
        return None  # no document is under two values, so they may be rounds of judging
    key = pair_keys(first, code, len(heads))  # of a judgment and a subtopic
    order = key.argsort(kind="stable")
    groups = run_offsets(key[order])
    kept, labels = order[groups[:-1]], _labels(raw)
    if len(kept) < len(key):
        leader = np.empty_like(first)
        leader[order] = spread(kept, np.diff(groups))
        if combine is None and (conflict := _conflict(raw, leader)):
            raise InputError(
                f"{conflict} Both are in one subtopic. Keep one judgment, or {_COMBINE}."
            )
        labels = _combined(labels, leader, combine)
    offsets = offsets_of(np.bincount(first[kept], minlength=len(first)))
    return Subtopics(offsets, code[kept], labels[kept], as_python(column[heads]))
