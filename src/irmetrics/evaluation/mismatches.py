"""Where the ids of a run and its judgments miss each other, which may explain a low score.

Ids that only look alike stay different, as in trec_eval: 0046 and 46, "a " and "a", é as one
character and as e with an accent, or "faq1; faq7" and "faq7". But a hit that is lost so cannot
be seen in the files, so evaluation looks for it.
"""

from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved
from irmetrics.ids.arrays import Id, as_python, pack
from irmetrics.ids.rows import Rows
from irmetrics.ids.stores import ArrayIds
from irmetrics.ranking.join import Part, judged_retrieved, match
from irmetrics.segments import Ints, owners

_UNICODE_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
# Blanks and separators are sought among so many ids, and followed up for so many.
_JUDGED_SAMPLE, _RETRIEVED_SAMPLE, _MOST_ODD = 20_000, 200, 200
_BLANKS = " \t\r\n\xa0"


class Respelled(NamedTuple):
    """A query, by its place in the judgments, with an unjudged id that looks like a judged one."""

    query: int
    judged: Id
    retrieved: Id

    @property
    def by_comma(self) -> bool:
        """Whether they are alike only if a comma separates ids."""
        judged, retrieved = str(self.judged), str(self.retrieved)
        return retrieved in _pieces(judged, ",") and retrieved not in _pieces(judged, ";")


class Mismatches:
    """What the parts of one run show."""

    def __init__(self, qrels: Judgments) -> None:
        self._qrels = qrels
        self._any_match = False
        self._sample: tuple[int, Id] | None = None  # an id of the first judged query to have one
        self._respelled: list[Respelled] = []
        self.comma_matches = False  # so commas are part of the ids, as they are of titles
        self.unjudged_queries: list[Id] = []

    def add(self, part: Part, *, any_judged: bool) -> None:
        """Look at some more queries. `any_judged` says that a document is known to match."""
        run, judged_as = part
        if judged_as is not None:
            unjudged = (judged_as < 0).nonzero()[0].tolist()
            self.unjudged_queries += [run.query_ids[query] for query in unjudged]
        spellings = self._qrels.memo.get("spellings", lambda: _spellings_of(self._qrels))
        if spellings.with_commas is not None and not self.comma_matches:
            self.comma_matches = len(match(spellings.with_commas, part).position) > 0
        self._respelled += _respelled(self._qrels, spellings, part)
        if not self._any_match:
            self._any_match = any_judged or bool(judged_retrieved(self._qrels, part).any())
        if not self._any_match:
            self._take_sample(part)

    def unmatched_ids(self) -> tuple[Id | None, Id | None] | None:
        """If no retrieved document is judged: a judged id and a retrieved one, if there is any."""
        if self._any_match:
            return None
        judged: Id | None = None if self._qrels.grid is None else 0
        if len(self._qrels.labels):
            judged = self._qrels.id_at(0)
        return judged, None if self._sample is None else self._sample[1]

    def respelling(self, names: Sequence[Id], *, commas_separate: bool) -> dict[str, Any]:
        """The fields of `Diagnostics` on ids that look alike."""
        found = [each for each in self._respelled if commas_separate or not each.by_comma]
        found.sort(key=attrgetter("query"))
        return {
            "respelled_queries": tuple(dict.fromkeys(names[each.query] for each in found)),
            "respelled_ids": (found[0].judged, found[0].retrieved) if found else None,
        }

    def _take_sample(self, part: Part) -> None:
        judged_as = part.judged_queries()
        filled = ((judged_as >= 0) & (part.run.lengths > 0)).nonzero()[0]
        if len(filled):
            query = filled[judged_as[filled].argmin()]
            if self._sample is None or judged_as[query] < self._sample[0]:
                self._sample = int(judged_as[query]), part.run.only(query[None]).compact().id_at(0)


class _Spellings(NamedTuple):
    """Other ways to write the judged ids."""

    # They stand as judgments, so that the join can find them. A label says which judgment is meant.
    others: Judgments | None
    with_commas: Judgments | None  # some judgments whose ids hold a comma
    any_number: bool  # whether some judged id may be one, so that a run's leading zeros may matter


def _spellings_of(qrels: Judgments) -> _Spellings:
    pairs = _without_zeros(qrels) + _in_other_unicode_forms(qrels)
    sample = qrels.ids.first_texts(_JUDGED_SAMPLE)
    pairs += _without_blanks(sample)
    for separator in ";,":
        holders = _holding(sample, separator)
        pairs += [(at, piece) for at in holders for piece in _pieces(sample[at], separator)]
    with_commas = [(at, sample[at]) for at in _holding(sample, ",")]
    any_number = not 0 < len(sample) == len(qrels.labels) or any(map(str.isdigit, sample))
    return _Spellings(_as_judgments(qrels, pairs), _as_judgments(qrels, with_commas), any_number)


def _as_judgments(qrels: Judgments, spellings: list[tuple[int, str]]) -> Judgments | None:
    if not spellings:
        return None
    positions, texts = zip(*sorted(spellings), strict=True)
    meant = np.array(positions, np.int64)
    offsets, ids = meant.searchsorted(qrels.offsets), ArrayIds(pack(texts))
    return Judgments(qrels.name, None, offsets, ids, labels=meant.astype(np.float64))


def _respelled(qrels: Judgments, spellings: _Spellings, part: Part) -> list[Respelled]:
    """The part's unjudged documents that look like a judged one which it lacks."""
    run = part.run
    found: list[tuple[Ints, Any]] = []  # positions in the run, and the judgments that they are like
    if spellings.others is not None:
        found.append(match(spellings.others, part)[:2])
    plainer = _without_zeros(run) if spellings.any_number else []
    if plainer := plainer + _without_blanks(run.ids.first_texts(_RETRIEVED_SAMPLE)):
        at, texts = zip(*sorted(plainer), strict=True)
        positions = np.array(at, np.int64)
        respelled = Retrieved(
            run.name, None, positions.searchsorted(run.offsets), ArrayIds(pack(texts))
        )
        as_they_are = match(qrels, Part(respelled, part.judged_as), identify=True)
        found.append((positions[as_they_are.position], as_they_are.judgment))
        if spellings.others is not None:  # both sides may have zeros, but not as many
            both = match(spellings.others, Part(respelled, part.judged_as))
            found.append((positions[both.position], both.label))
    if not any(len(positions) for positions, _ in found):
        return []
    positions, meant = map(np.concatenate, zip(*found, strict=True))
    meant = meant.astype(np.int64)
    exact: Any = match(qrels, part, identify=True)
    is_lost = ~np.isin(positions, exact.position) & ~np.isin(meant, exact.judgment)
    order = positions[is_lost].argsort(kind="stable")
    positions, meant = positions[is_lost][order], meant[is_lost][order]
    queries = owners(qrels.offsets)[meant].tolist()
    judged, retrieved = as_python(qrels.ids.array()[meant]), as_python(run.ids.array()[positions])
    # One for each query is enough, but those by a comma may yet turn out not to count.
    first: dict[tuple[int, bool], Respelled] = {}
    for each in map(Respelled, queries, judged, retrieved):
        first.setdefault((each.query, each.by_comma), each)
    return list(first.values())


def _without_zeros(rows: Rows) -> list[tuple[int, str]]:
    """The position of each id that is a number with leading zeros, and the id without them."""
    at = rows.ids.led_by_zero()
    if at is None or not len(at):
        return []
    ids = zip(at.tolist(), rows.ids.select(at).python(), strict=True)
    return [(place, id_.lstrip("0") or "0") for place, id_ in ids if id_.isdigit() and id_ != "0"]


def _in_other_unicode_forms(qrels: Judgments) -> list[tuple[int, str]]:
    if qrels.ids.is_ascii():
        return []
    from unicodedata import is_normalized, normalize

    docs = qrels.ids.python()
    joined = "\0".join(docs)
    return [
        (at, spelling)
        for form in _UNICODE_FORMS
        if not is_normalized(form, joined)
        for at, doc in enumerate(docs)
        if (spelling := normalize(form, doc)) != doc
    ]


def _without_blanks(ids: list[str]) -> list[tuple[int, str]]:
    if not any(map("".join(ids).__contains__, _BLANKS)):
        return []
    padded = ((at, id_.strip()) for at, id_ in enumerate(ids) if id_ != id_.strip())
    return list(islice(padded, _MOST_ODD))


def _holding(ids: list[str], separator: str) -> list[int]:
    if separator not in "".join(ids):
        return []
    return list(islice((at for at, id_ in enumerate(ids) if separator in id_), _MOST_ODD))


def _pieces(id_: str, separator: str) -> list[str]:
    return [piece.strip() for piece in id_.split(separator) if piece.strip()]
