"""How well two sets of judgments agree."""

from __future__ import annotations

from dataclasses import replace
from math import nan
from typing import Any, Literal

import numpy as np

from irmetrics import checks
from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved
from irmetrics.data.export import plain_labels
from irmetrics.data.inputs import judgments_of
from irmetrics.errors import InputError, check_choice, listed
from irmetrics.hints import Source
from irmetrics.ids.rows import pair_queries
from irmetrics.public import public
from irmetrics.ranking.join import Part, match
from irmetrics.ranking.rankings import is_relevant
from irmetrics.readers.raw import Reading
from irmetrics.segments import Floats, Ints, scaled_down
from irmetrics.tables import Column, Shown, Table, digits_for, number

_MOST_SHOWN = 12  # labels


class Agreement(Shown):
    """The labels that two sets of judgments give the same pairs. `ir.agreement` makes one."""

    __slots__ = ("_codes", "_judged", "_labels")

    def __init__(self, _first: Floats, _second: Floats, _judged: tuple[int, int]) -> None:
        self._labels, codes = np.unique(np.append(_first, _second), return_inverse=True)
        self._codes, self._judged = codes.astype(np.int64).reshape(2, -1), _judged

    @property
    def pairs(self) -> int:
        """How many pairs of query and document both judge."""
        return int(self._codes.shape[1])

    @property
    def only_first(self) -> int:
        """How many pairs only the first judges."""
        return self._judged[0] - self.pairs

    @property
    def only_second(self) -> int:
        """How many pairs only the second judges."""
        return self._judged[1] - self.pairs

    @property
    def labels(self) -> tuple[float, ...]:
        """The labels that either gives those pairs, ascending."""
        return tuple(plain_labels(self._labels))

    @property
    def confusion(self) -> Ints:
        """How many pairs have each two labels: a row for the first's, a column for the second's."""
        self._require_categories("confusion")
        count, (first, second) = len(self._labels), self._codes
        return np.bincount(first * count + second, minlength=count**2).reshape(count, count)

    def kappa(self, weights: Literal["linear", "quadratic"] | None = None) -> float:
        """Cohen's kappa: 1 - the disagreement over what chance would give. NaN if that is 0.

        Two labels a and b disagree by 1 if they differ or, with `weights`, by |a - b| ("linear")
        or (a - b)² ("quadratic").

        >>> import irmetrics as ir
        >>> ir.agreement([{"a": 0, "b": 1, "c": 1}], [{"a": 0, "b": 0, "c": 1}]).kappa()
        0.4
        """
        check_choice("weights", weights, (None, "linear", "quadratic"))
        if weights is None:
            self._require_categories("Plain kappa")
        power = {None: 0, "linear": 1, "quadratic": 2}[weights]
        first, second = map(self._counts, self._codes)
        return self._corrected(self._labels, power, first, second, self.pairs)

    def alpha(self, level: Literal["nominal", "ordinal", "interval"] = "ordinal") -> float:
        """Krippendorff's alpha: as kappa, with chance taken from both sides' labels together.

        At the `level` "nominal", labels disagree by 1 if they differ; at "interval", by (a - b)²;
        and at "ordinal", by that of their mean ranks. NaN if all labels are equal.

        >>> import irmetrics as ir
        >>> round(ir.agreement([{"a": 0, "b": 1, "c": 1}], [{"a": 0, "b": 0, "c": 1}]).alpha(), 4)
        0.4444
        """
        check_choice("level", level, ("nominal", "ordinal", "interval"))
        if level == "nominal":
            self._require_categories("Nominal alpha")
        both = self._counts(self._codes.ravel())
        values = both.cumsum() - both / 2 if level == "ordinal" else self._labels
        power = 0 if level == "nominal" else 2
        return self._corrected(values, power, both, both, 2 * (2 * self.pairs - 1))

    @property
    def _is_continuous(self) -> bool:
        """Whether the labels are scores, which two judges would hardly ever give exactly alike."""
        count = len(self._labels)
        once = int(np.count_nonzero(self._counts(self._codes.ravel()) == 1))
        return count > 100 or (count > 10 and 2 * once > count)

    def _require_categories(self, what: str) -> None:
        if self._is_continuous:
            raise InputError(
                f"{what} is for a few categories, and these {len(self._labels):,} labels look "
                'continuous. Pass rel to ir.agreement to make them 0 or 1, or use kappa("linear"), '
                'kappa("quadratic") or alpha("interval").'
            )

    def _counts(self, codes: Ints) -> Floats:
        return np.bincount(codes, minlength=len(self._labels)).astype(np.float64)

    def _corrected(self, values: Floats, power: int, n: Floats, m: Floats, divisor: int) -> float:
        """1 - Σ δ(x, y) / (Σ n_a m_b δ(a, b) / divisor), where δ is |a - b|^power, or a ≠ b."""
        if len(values) < 2:
            return nan
        values = scaled_down(values)
        first, second = self._codes
        gaps = np.abs(values[first] - values[second])
        observed = (gaps**power).sum() if power else np.count_nonzero(first != second)
        # Closed forms, since scores from a model can have as many labels as pairs.
        if power == 0:
            chance = n.sum() * m.sum() - n @ m
        elif power == 1:  # each step between two labels, times the pairs that it separates
            below_n, below_m = n.cumsum()[:-1], m.cumsum()[:-1]
            chance = np.diff(values) @ (
                below_n * (m.sum() - below_m) + below_m * (n.sum() - below_n)
            )
        else:
            values = values - n @ values / n.sum()
            chance = m.sum() * (n @ values**2) + n.sum() * (m @ values**2)
        return float((chance - observed * divisor) / chance) if chance else nan

    def _table(self, digits: int | None) -> Table:
        values = {} if self._is_continuous else {"kappa": self.kappa()}
        values |= {
            "linear kappa": self.kappa("linear"),
            "quadratic kappa": self.kappa("quadratic"),
            "ordinal alpha": self.alpha(),
        }
        places = 4 if digits is None else digits_for((), digits)
        note = (
            f"{self.pairs:,} pairs are judged by both, {self.only_first:,} only by the first and "
            f"{self.only_second:,} only by the second."
        )
        if len(self._labels) > _MOST_SHOWN or self._is_continuous:
            columns = [
                Column("measure", list(values)),
                Column("value", list(values.values()), places),
            ]
            return Table(columns, [note])
        names = [f"{label:g}" for label in self.labels]
        counts: Any = zip(names, self.confusion.T.tolist(), strict=True)
        columns = [Column("first", names), *(Column(x, n, 0, block="second") for x, n in counts)]
        each = ", ".join(f"{name} {number(value, places)}" for name, value in values.items())
        return Table(columns, [note, f"{each.capitalize().replace('nan', 'NaN')}."])


@public
def agreement(first: Source, second: Source, rel: float | None = None) -> Agreement:
    """How two sets of judgments agree on the pairs of query and document that both judge.

    No pair in common is an error.

    first: Judgments in any form, such as people's.
    second: Others, such as a model's.
    rel: Make the labels 1 if they are at least this, and else 0.

    >>> import irmetrics as ir
    >>> found = ir.agreement({"q": {"a": 2, "b": 0, "c": 1}}, {"q": {"a": 1, "b": 0}}, rel=1)
    >>> found.pairs, found.only_first, found.kappa()
    (2, 1, 1.0)
    """
    rel = None if rel is None else checks.not_negative("rel", rel)
    mine, theirs = _read(first, "first"), _read(second, "second")
    if all(rows.names is None and (rows.labels == 1).all() for rows in (mine, theirs)):
        raise InputError(
            "Both judgments were read as ids with no labels. Give {query: {doc: label}}; for two "
            "lists of labels, pass [dict(enumerate(labels))] for each."
        )
    as_run = Retrieved(theirs.name, theirs.queries, theirs.offsets, theirs.ids, None, theirs.index)
    positions, labels, _ = match(mine, Part(as_run, pair_queries(theirs, mine)))
    if not len(positions):
        samples = [
            f"{listed(rows.query_ids, 2)} with documents like {rows.document(0)}"
            if len(rows.labels)
            else "nothing"
            for rows in (mine, theirs)
        ]
        raise InputError(
            f"The judgments have no pair of query and document in common: the first has "
            f"{samples[0]}, and the second {samples[1]}. Check that they spell ids alike."
        )
    sides = [labels, theirs.labels[positions]]
    if rel is not None:
        sides = [is_relevant(side, rel).astype(np.float64) for side in sides]
    return Agreement(sides[0], sides[1], (len(mine.labels), len(theirs.labels)))


def _read(source: Any, side: str) -> Judgments:
    qrels = judgments_of(source, Reading("judgments"))
    qrels.check_one_label_each()
    return replace(qrels.written_out(), name=f"{side} judgments")
