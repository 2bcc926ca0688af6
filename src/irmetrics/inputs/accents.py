"""Ids that look alike but differ in Unicode form: é as one character, or as e and an accent.

They stay different ids, as in trec_eval. Some systems rewrite one form as the other, though, and a
hit lost that way cannot be seen in the files, so evaluation looks for it.
"""

from __future__ import annotations

from unicodedata import normalize

import numpy as np

from irmetrics.inputs.fields import pack
from irmetrics.inputs.join import judged_retrieved
from irmetrics.inputs.rows import Rows
from irmetrics.inputs.stores import ArrayIds
from irmetrics.segments import Bools, Ints, owners


def respelled_queries(qrels: Rows, run: Rows, pairing: Ints | None) -> Bools:
    """The judged queries that retrieve an unjudged id which is a judged one in another form."""
    if qrels.ids.is_ascii():
        return np.zeros(len(qrels), bool)
    judged = list(zip(owners(qrels.offsets).tolist(), qrels.ids.python(), strict=True))
    accented = [(query, doc) for query, doc in judged if not doc.isascii()]
    forms = {(query, normalize(form, doc)) for query, doc in accented for form in ("NFC", "NFD")}
    others = sorted(forms.difference(judged))
    offsets = np.array([query for query, _ in others]).searchsorted(np.arange(len(qrels) + 1))
    ids = ArrayIds(pack([doc for _, doc in others]))
    sought = Rows(qrels.name, qrels.queries, offsets, ids, np.ones(len(others)))
    return judged_retrieved(sought, run, pairing) > 0
