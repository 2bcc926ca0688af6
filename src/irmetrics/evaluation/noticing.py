"""What the parts of a run show that may explain a low score."""

from __future__ import annotations

from irmetrics.data.judgments import Judgments
from irmetrics.evaluation.respelling import Respelled, respelled
from irmetrics.ids.rule import Id
from irmetrics.ranking.join import Part, judged_retrieved


class Noticing:
    def __init__(self, qrels: Judgments) -> None:
        self._qrels = qrels
        self._matched = False
        self._sample: tuple[int, Id] | None = None  # an id of the first judged query to have one
        self.unjudged: list[Id] = []
        self.respelled: list[Respelled] = []

    def add(self, part: Part, has_entries: bool) -> None:
        run, judged_as = part
        if judged_as is not None:
            self.unjudged += map(run.query_ids.__getitem__, (judged_as < 0).nonzero()[0].tolist())
        self.respelled += respelled(self._qrels, part)
        self._matched = (
            self._matched or has_entries or bool(judged_retrieved(self._qrels, part).any())
        )
        if not self._matched:
            judged_as = part.places()
            filled = ((judged_as >= 0) & (run.lengths > 0)).nonzero()[0]
            if len(filled):
                query = filled[judged_as[filled].argmin()]
                sample = int(judged_as[query]), run.only(query[None]).compact().id_at(0)
                self._sample = min(self._sample or sample, sample, key=lambda each: each[0])

    def unmatched(self) -> tuple[Id | None, Id | None] | None:
        """If no retrieved document is judged: a judged id and a retrieved one, if there is any."""
        if self._matched:
            return None
        qrels = self._qrels
        judged = qrels.id_at(0) if len(qrels.labels) else None if qrels.grid is None else 0
        return judged, self._sample and self._sample[1]
