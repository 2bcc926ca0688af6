"""A digest of each query's judgments, by which results show that they were scored on the same.

Digests are stored, so they must never change: docs/results.md defines them. They are the same for
5 and "5", in any order and on any machine. All arithmetic here wraps around at 2^64.
"""

import numpy as np

from irmetrics.data.checked_judgments import Judgments
from irmetrics.ids.arrays import id_array, spelled_integers
from irmetrics.segments import (
    Array,
    Floats,
    Ints,
    count_up,
    lengths_of,
    offsets_for,
    per_entry,
    ranges,
    reduced,
    spans,
)

_G = np.uint64(0x9E3779B97F4A7C15)


def relevant_digests(qrels: Judgments) -> Ints | None:
    """Of the relevant documents and their labels. None if what was judged has no ids."""

    def digests() -> Ints:
        positive = qrels.positive()
        return digests_of(positive.ids.array(), positive.labels, positive.offsets)

    return qrels.memo.get("relevant digests", digests) if qrels.has_ids else None


def judged_digests(qrels: Judgments) -> Ints | None:
    """Of all judgments, with their subtopics. None if what was judged has no ids."""

    def digests() -> Ints:
        if qrels.grid is None:
            return _of_all(qrels)
        # The zeros of a matrix are written out for only a few rows at a time.
        rows = count_up(len(qrels))
        parts = (qrels.only(rows[span.segments]) for span in spans(qrels.grid.offsets, 4))
        return np.concatenate(
            [np.empty(0, np.int64), *(_of_all(part.with_zeros()) for part in parts)]
        )

    return qrels.memo.get("judged digests", digests) if qrels.has_ids else None


def _of_all(qrels: Judgments) -> Ints:
    docs = qrels.ids.array()
    digests = digests_of(docs, qrels.labels, qrels.offsets)
    if qrels.subtopics is None:
        return digests
    offsets, code, labels, names = qrels.subtopics
    doc_numbers = per_entry(id_numbers(docs), offsets)
    pairs = pair_numbers(doc_numbers, id_numbers(id_array(names, str)[0])[code])
    digests += digests_of(pairs, labels, offsets[qrels.offsets])
    digests %= 2**32
    return digests


def digests_of(ids: Array, labels: Floats, offsets: Ints) -> Ints:
    """For each query, the low 32 bits of Σ mix(mix(id + G) + the label's float32 bits)."""
    digests = np.empty(len(offsets) - 1, np.int64)
    for span in spans(offsets):
        with np.errstate(over="ignore"):
            bits = (labels[span.entries] + 0.0).astype(np.float32).view(np.uint32)  # -0 as 0
        terms = _mix(id_numbers(ids[span.entries]).view(np.uint64) + _G)
        terms += bits
        running = np.zeros(len(terms) + 1, np.uint32)
        np.add.accumulate(_mix(terms).astype(np.uint32), out=running[1:])
        digests[span.segments] = lengths_of(running[span.offsets])
    return digests


def id_numbers(ids: Array) -> Ints:
    """An integer or its plain text is that number. Any other id is a sum over its 8-byte words."""
    if ids.dtype.kind == "i":
        return ids
    if ids.dtype == object:  # of very different lengths, so they are not padded to one
        texts = [text.encode("utf-8", "surrogatepass") for text in ids.tolist()]
        padded = [text + bytes(8 - len(text) % 8) for text in texts]
        offsets = offsets_for(padded) // 8
        words = np.frombuffer(b"".join(padded), "<u8")
        places = ranges(0, lengths_of(offsets)).astype(np.uint64)
        sums = reduced(np.add, _word_terms(words, places), offsets[:-1])
    else:
        words = np.ascontiguousarray(ids).view("<u8").reshape(len(ids), ids.itemsize // 8)
        sums = _word_terms(words, np.arange(words.shape[1], dtype=np.uint64)).sum(axis=1)
    numbers: Ints = sums.view(np.int64)
    at, integers = spelled_integers(ids)
    numbers[at] = integers
    return numbers


def pair_numbers(first: Ints, second: Ints) -> Ints:
    """One number for each pair of numbers: mix(first + G) + second."""
    return (_mix(first.view(np.uint64) + _G) + second.view(np.uint64)).view(np.int64)


def _word_terms(words: Array, places: Array) -> Array:
    """mix(word × (2j + 1) × G) for word j. A word of zeros adds nothing, so padding is harmless."""
    return _mix(words * ((places + places + np.uint64(1)) * _G))


def _mix(numbers: Array) -> Array:
    """splitmix64's finaliser, in place."""
    numbers ^= numbers >> np.uint64(30)
    numbers *= np.uint64(0xBF58476D1CE4E5B9)
    numbers ^= numbers >> np.uint64(27)
    numbers *= np.uint64(0x94D049BB133111EB)
    numbers ^= numbers >> np.uint64(31)
    return numbers
