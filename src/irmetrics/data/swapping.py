"""Whether scores and labels stand in each other's place. The evidence of parts adds up."""

from typing import Any, NamedTuple

import numpy as np

from irmetrics.data.judgments import Judgments
from irmetrics.data.retrieved import Retrieved
from irmetrics.errors import InputError
from irmetrics.segments import SPAN, Floats, lengths_of, owners

_MOST_GRADES = 10


class Swap(NamedTuple):
    """Scores that could be grades: a few whole numbers. Any other scores leave no evidence."""

    grades: frozenset[float]
    tied: bool  # within some query
    labels: frozenset[float]  # enough to tell whether they are more than grades would be
    fractions: bool  # among the labels

    def joined(self, later: "Swap | None") -> "Swap | None":
        if later is None or len(self.grades | later.grades) > _MOST_GRADES:
            return None
        labels = self.labels if len(self.labels) > _MOST_GRADES else self.labels | later.labels
        tied, fractions = self.tied or later.tied, self.fractions or later.fractions
        return Swap(self.grades | later.grades, tied, labels, fractions)

    def check(self) -> None:
        like_scores = self.fractions and len(self.labels) > _MOST_GRADES
        if like_scores and (self.tied or len(self.grades) == 1):
            raise InputError(
                "The labels have many values with fractions, and the scores are a few whole "
                "numbers, so they look swapped. Judgments come first, the run second. If it is "
                'meant so, pass order="score" or a rule for ties.'
            )


NO_EVIDENCE = Swap(frozenset(), False, frozenset(), False)


def swap_of(qrels: Judgments, run: Retrieved, whole: bool) -> Swap | None:
    """The evidence of a part; None if it clears them. `whole`: there are no other judgments."""
    keys = run.keys
    if not run.offsets[-1]:
        return NO_EVIDENCE if whole else NO_EVIDENCE._replace(**_of_labels(qrels))
    if keys is None or run.notes.keys_are != "score" or run.notes.order is not None:
        return None
    if run.kept is None and not keys.item(0).is_integer():
        return None
    grades = _few_values(keys, _MOST_GRADES + 1) - {-np.inf}
    if len(grades) > _MOST_GRADES or not all(map(float.is_integer, grades)):
        return None
    labels = _of_labels(qrels)
    if whole and not labels["fractions"]:
        return None
    run = run.compact()
    tied = lengths_of(run.offsets).max() > len(grades)
    if not tied and run.keys is not None:
        code = owners(run.offsets) * len(grades) + np.searchsorted(sorted(grades), run.keys)
        tied = len(np.unique(code)) < len(code)
    return Swap(grades, bool(tied), **labels)


def _of_labels(qrels: Judgments) -> dict[str, Any]:
    if Swap not in qrels.memo:
        labels = _few_values(qrels.labels, _MOST_GRADES)
        if qrels.grid is not None and qrels.grid.sizes().sum() > len(qrels.labels):
            labels |= {0.0}
        fractions = bool(np.count_nonzero(qrels.labels != np.rint(qrels.labels)))
        qrels.memo[Swap] = {"labels": labels, "fractions": fractions}
    return qrels.memo[Swap]  # type: ignore[no-any-return]


def _few_values(values: Floats, most: int) -> frozenset[float]:
    """The distinct values, or at least more than `most` of them."""
    found = set(values[:64].tolist())
    for start in range(64, len(values), SPAN):
        if len(found) > most:
            break
        found.update(np.unique(values[start : start + SPAN])[: most + 1].tolist())
    return frozenset(found)
