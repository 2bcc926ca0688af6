"""Judgments and runs as plain Python and as frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from irmetrics.data.judgments import Judgments
from irmetrics.data.retrieved import Retrieved
from irmetrics.extras import require
from irmetrics.ids.rule import Id, as_python
from irmetrics.segments import Array, Floats, Ints, lengths_of, owners, ranges


def by_query(values: list[Any], offsets: Ints) -> Iterator[list[Any]]:
    """A list for each query."""
    return (values[start:stop] for start, stop in pairwise(offsets.tolist()))


def dicts(docs: list[Any], values: list[Any], offsets: Ints) -> Iterator[dict[Id, Any]]:
    """{doc: value} for each query."""
    return map(dict, map(zip, by_query(docs, offsets), by_query(values, offsets)))


def whole_if_all_are(labels: Floats) -> Array:
    """The labels as int64, if that changes none."""
    whole = (labels == np.rint(labels)).all() and np.abs(labels).max(initial=0) < 2**63
    return labels.astype(np.int64) if whole else labels


def plain_labels(labels: Floats) -> list[float]:
    """Python's numbers, with the whole ones as int."""
    numbers = whole_if_all_are(labels)
    if numbers.dtype.kind == "i":
        return numbers.tolist()  # type: ignore[no-any-return]
    return [int(label) if label.is_integer() else label for label in numbers.tolist()]


def label_dicts(qrels: Judgments) -> Iterator[dict[Id, float]]:
    """{doc: label} for each query."""
    qrels.check_one_label_each()
    qrels = qrels.written_out()
    return dicts(qrels.ids.python(), plain_labels(qrels.labels), qrels.offsets)


def descending_values(ordered: Retrieved) -> Floats:
    """For a run in rank order, values that sort as it does. With no order, all are equal."""
    if ordered.notes.unordered:
        return np.ones(ordered.offsets[-1])
    if ordered.keys is None:
        return -ranges(1, ordered.lengths).astype(np.float64)
    return ordered.keys.astype(np.float64, copy=False)


def frame(query_ids: Sequence[Id], offsets: Ints, docs: Array, **columns: Any) -> Any:
    """A pandas frame with a row for each entry."""
    pandas = require("pandas", "to_pandas")
    queries = pandas.Series(list(query_ids)).take(owners(offsets)).reset_index(drop=True)
    ids = docs.copy() if docs.dtype.kind == "i" else as_python(docs)
    given = {name: column for name, column in columns.items() if column is not None}
    return pandas.DataFrame({"query_id": queries, "doc_id": ids, **given})


def label_rows(qrels: Judgments) -> tuple[Ints, Array, Floats, Ints | None]:
    """The offsets, ids, labels and any subtopic codes of a row for each label."""
    qrels = qrels.written_out()
    docs, subtopics = qrels.ids.array(), qrels.subtopics
    if subtopics is None:
        return qrels.offsets, docs, qrels.labels, None
    docs = docs.repeat(lengths_of(subtopics.offsets))
    return subtopics.offsets[qrels.offsets], docs, subtopics.label, subtopics.code


def with_text_ids(nested: dict[Any, dict[Any, float]]) -> dict[str, dict[str, float]]:
    """{query: {doc: value}} in the one spelling that every id has."""
    return {
        str(query): dict(zip(map(str, docs), docs.values(), strict=True))
        for query, docs in nested.items()
    }
