"""Ids that look alike but differ in Unicode form: é as one character, or as e and an accent.

They stay different ids, as in trec_eval. Some systems rewrite one form as the other, though, and a
hit lost that way cannot be seen in the files, so evaluation looks for it.
"""

from __future__ import annotations

from typing import Literal
from unicodedata import is_normalized, normalize

import numpy as np

from irmetrics.ids.packing import pack
from irmetrics.ids.stores import ArrayIds
from irmetrics.ranking.join import judged_retrieved
from irmetrics.readers.raw import Rows
from irmetrics.segments import Bools, Ints, owners

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


def respelled_queries(qrels: Rows, run: Rows, pairing: Ints | None) -> Bools:
    """The judged queries that retrieve an unjudged id which is a judged one in another form."""
    docs = [] if qrels.ids.is_ascii() else qrels.ids.python()
    if all(is_normalized(form, "\0".join(docs)) for form in _FORMS):
        return np.zeros(len(qrels), bool)
    judged = zip(owners(qrels.offsets).tolist(), docs, strict=True)
    accented = {(query, doc) for query, doc in judged if not doc.isascii()}
    forms = {(query, normalize(form, doc)) for query, doc in accented for form in _FORMS}
    others = sorted(forms - accented)
    offsets = np.array([query for query, _ in others]).searchsorted(np.arange(len(qrels) + 1))
    ids = ArrayIds(pack([doc for _, doc in others]))
    sought = Rows(qrels.name, qrels.queries, offsets, ids, np.ones(len(others)))
    return judged_retrieved(sought, run, pairing) > 0
