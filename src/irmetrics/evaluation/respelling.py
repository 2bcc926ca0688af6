"""Ids that look alike but differ: 0046 and 46, or é as one character and as e with an accent.

They stay different ids, as in trec_eval. Spreadsheets and some systems rewrite one as the other,
though, and a hit lost that way cannot be seen in the files, so evaluation looks for it.
"""

from typing import Literal, NamedTuple

import numpy as np

from irmetrics.data.judgments import Judgments
from irmetrics.data.retrieved import Retrieved
from irmetrics.ids.packing import pack
from irmetrics.ids.rows import Rows
from irmetrics.ids.rule import Id
from irmetrics.ids.stores import ArrayIds
from irmetrics.ranking.join import Part, find
from irmetrics.segments import Ints, count_up, owners

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


class Respelled(NamedTuple):
    """A query, by its place in the judgments, with an unjudged id that looks like a judged one."""

    query: int
    judged: Id
    retrieved: Id


def respelled(qrels: Judgments, part: Part) -> list[Respelled]:
    """The first such id of each of the part's queries that has one."""
    if Respelled not in qrels.memo:
        qrels.memo[Respelled] = _other_spellings(qrels)
    others: tuple[Judgments, Ints] | None = qrels.memo[Respelled]
    run, found = part.run, []
    if others is not None:
        positions, which = find(others[0], part, count_up(len(others[1])))
        found.append((positions, others[1][which.astype(np.int64)]))
    if zeros := _without_zeros(run):  # then the judgments may lack them, or have fewer
        bare = Retrieved(
            run.name, None, zeros[0].searchsorted(run.offsets), ArrayIds(pack(zeros[1]))
        )
        for judged, source in [(qrels, None), *([others] if others else [])]:
            at, which = find(judged, Part(bare, part.judged_as), count_up(len(judged.labels)))
            which = which.astype(np.int64)
            found.append((zeros[0][at], which if source is None else source[which]))
    if not found or not any(len(positions) for positions, _ in found):
        return []
    positions, judgments = map(np.concatenate, zip(*found, strict=True))
    unjudged = ~np.isin(positions, find(qrels, part)[0])
    order = positions[unjudged].argsort(kind="stable")
    positions, judgments = positions[unjudged][order], judgments[unjudged][order]
    queries, first = np.unique(owners(qrels.offsets)[judgments], return_index=True)
    judged_ids, retrieved_ids = (
        ArrayIds(rows.ids.array()[at[first]]).python()
        for rows, at in ((qrels, judgments), (run, positions))
    )
    return list(map(Respelled, queries.tolist(), judged_ids, retrieved_ids))


def _without_zeros(rows: Rows) -> tuple[Ints, list[str]] | None:
    """The positions of the ids that are numbers with leading zeros, and those without them."""
    at = rows.ids.led_by_zero()
    if at is None or not len(at):
        return None
    ids = rows.ids.select(at).python()
    numbers = [place for place, id_ in enumerate(ids) if id_.isdigit() and id_ != "0"]
    return (at[numbers], [ids[place].lstrip("0") or "0" for place in numbers]) if numbers else None


def _other_spellings(qrels: Judgments) -> tuple[Judgments, Ints] | None:
    """Judgments of the other ways to write the judged ids, and which judgment each stands for."""
    sources, spellings = [np.empty(0, np.int64)], []
    if zeros := _without_zeros(qrels):
        sources.append(zeros[0])
        spellings += zeros[1]
    if not qrels.ids.is_ascii():
        from unicodedata import is_normalized, normalize

        docs = qrels.ids.python()
        joined = "\0".join(docs)
        for form in _FORMS:
            if not is_normalized(form, joined):
                changed = [
                    (at, new) for at, doc in enumerate(docs) if (new := normalize(form, doc)) != doc
                ]
                sources.append(np.array([at for at, _ in changed], np.int64))
                spellings += [new for _, new in changed]
    if not spellings:
        return None
    source = np.concatenate(sources)
    order = source.argsort(kind="stable")
    ids, offsets = ArrayIds(pack(spellings)[order]), source[order].searchsorted(qrels.offsets)
    return Judgments(qrels.name, None, offsets, ids, labels=np.ones(len(order))), source[order]
