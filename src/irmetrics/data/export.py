"""Judgments and runs as plain Python, as frames, and as TREC or JSON files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import Retrieved
from irmetrics.data.inputs import judgments_of
from irmetrics.data.lines import joined_lines, number_text
from irmetrics.data.order import in_rank_order, tied_documents
from irmetrics.errors import InputError, counted, listed, shown, warn
from irmetrics.extras import require
from irmetrics.hints import FilePath
from irmetrics.ids.arrays import Id, as_python, pack, unpack
from irmetrics.ids.rows import Rows
from irmetrics.readers.raw import Reading
from irmetrics.saving import is_plain_file, path_name, suffixes, write_whole
from irmetrics.segments import (
    Array,
    Bools,
    Floats,
    Ints,
    are_whole,
    lengths_of,
    owners,
    per_entry,
    ranges,
    spans,
)


def by_query(values: list[Any], offsets: Ints) -> Iterator[list[Any]]:
    """A list for each query."""
    return (values[start:stop] for start, stop in pairwise(offsets.tolist()))


def dicts(docs: list[Any], values: list[Any], offsets: Ints) -> Iterator[dict[Id, Any]]:
    """{doc: value} for each query."""
    return map(dict, map(zip, by_query(docs, offsets), by_query(values, offsets)))


def whole_if_all_are(labels: Floats) -> Array:
    """The labels as int64, if that changes none."""
    whole = are_whole(labels) and np.abs(labels).max(initial=0) < 2**63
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
    docs = per_entry(docs, subtopics.offsets)
    return subtopics.offsets[qrels.offsets], docs, subtopics.label, subtopics.code


def with_text_ids(nested: dict[Any, dict[Any, float]]) -> dict[str, dict[str, float]]:
    """{query: {doc: value}} in the one spelling that every id has."""
    return {
        str(query): dict(zip(map(str, docs), docs.values(), strict=True))
        for query, docs in nested.items()
    }


_UNFIT = re.compile("[\0- \ud800-\udfff]|^$")
_UNFIT_FIRST = re.compile(r'^[#\ufeff]|^[\[{](?:[\[\]{}"]|$)|[,;]$')  # a comment, JSON or CSV


def save_run(run: Retrieved, path: FilePath, tag: str | None) -> None:
    tag = run.notes.noticed.tag or "run" if tag is None else tag
    if not isinstance(tag, str) or _UNFIT.search(tag):
        raise InputError(f'The tag {shown(tag)} is not one word. Give one such as "bm25".')
    is_json, run = _is_json(path), in_rank_order(run)
    values, docs = descending_values(run), run.ids.array()
    if run.notes.ties != "id" and tied_documents(run):
        warn(
            [
                f'This run has ties, which go by ties="{run.notes.ties}". Read back, they will go '
                "by id, unless you pass that rule again."
            ]
        )
    if is_json:
        return write_whole(path, _json(run, docs, values, np.ndarray.tolist))

    def fields(entries: slice, offsets: Ints) -> list[Any]:
        rank = ranges(1, lengths_of(offsets))
        return [b"Q0", docs[entries], rank, number_text(values[entries]), tag.encode()]

    _write_trec(path, run, run.offsets, docs, fields)
    return _warn_of_lost(run, run.lengths == 0, "an empty ranking")


def save_judgments(qrels: Judgments, path: FilePath) -> None:
    offsets, docs, labels, code = label_rows(qrels)
    qrels = qrels.written_out()
    lost = lengths_of(offsets) == 0
    if _is_json(path):
        if qrels.subtopics is not None:
            raise InputError(
                f"{path_name(path)}: JSON cannot hold subtopics. Save a TREC file, as in "
                '"qrels.txt", or drop them with ir.Qrels(qrels.to_dict()).'
            )
        write_whole(path, _json(qrels, docs, labels, plain_labels))
        return _warn_of_lost(qrels, lost & qrels.is_judged, "no judgment")
    names = _trec_ids(qrels.subtopics.names if qrels.subtopics else [], "subtopic")

    def fields(entries: slice, _: Ints) -> list[Any]:
        second = b"0" if code is None else names[code[entries]]
        return [second, docs[entries], number_text(whole_if_all_are(labels[entries]))]

    _write_trec(path, qrels, offsets, docs, fields)
    if code is not None and is_plain_file(path) and not _shows_subtopics(path):
        layout = '{"query": 0, "subtopic": 1, "doc": 2, "label": 3}'
        warn([f"The file does not show that it holds subtopics. Read it with columns={layout}."])
    return _warn_of_lost(qrels, lost, "no judgment")


def _shows_subtopics(path: FilePath) -> bool:
    try:
        return judgments_of(path, Reading("judgments")).subtopics is not None
    except InputError:
        return False


def _is_json(path: FilePath) -> bool:
    return suffixes(path_name(path))[0] == ".json"


def _write_trec(path: FilePath, rows: Rows, offsets: Ints, docs: Array, fields: Any) -> None:
    if not offsets[-1]:
        raise InputError(f"There is no document in the {rows.name}, so there is nothing to save.")
    queries = _trec_ids(rows.query_ids, "query")
    for query in rows.query_ids:
        if isinstance(query, str) and _UNFIT_FIRST.search(query):
            raise _unfit("query", query)

    def blocks() -> Iterator[bytes]:
        for span in spans(offsets):
            if span.offsets[-1]:
                _check_fit(docs[span.entries], "document")
                first = per_entry(queries[span.segments], span.offsets)
                yield joined_lines([first, *fields(span.entries, span.offsets)])

    write_whole(path, blocks())


def _trec_ids(ids: Iterable[Id], what: str) -> Array:
    packed = pack(list(map(str, ids)))
    _check_fit(packed, what)
    return packed


def _check_fit(ids: Array, what: str) -> None:
    if ids.dtype.kind == "S":
        text = ids.view(np.uint8)
        # 0 is padding, and 0xED may begin half of a surrogate pair, which is not UTF-8.
        odd = (text - np.uint8(1) < ord(" ")) | (text == 0xED)
        if not odd.any() and text[:: ids.itemsize].all():
            return
    for id_ in unpack(ids) if ids.dtype.kind != "i" else ():
        if _UNFIT.search(id_):
            raise _unfit(what, id_)


def _unfit(what: str, id_: str) -> InputError:
    advice = 'Save as JSON, with a name that ends in ".json".'
    if what == "subtopic":
        advice = "Write to_pandas() with pandas."
    return InputError(
        f"A TREC file cannot hold the {what} id {shown(id_)}: it would be read back as something "
        f"else. {advice}"
    )


def _json(rows: Rows, docs: Array, values: Array, plain: Any) -> Iterator[bytes]:
    def blocks() -> Iterator[bytes]:
        for span in spans(rows.offsets):
            each = dicts(unpack(docs[span.entries]), plain(values[span.entries]), span.offsets)
            nested = dict(zip(map(str, rows.query_ids[span.segments]), each, strict=True))
            members = json.dumps(nested)[1:-1].encode()
            yield b",\n" + members if span.segments.start else members

    return chain([b"{"], blocks(), [b"}\n"])


def _warn_of_lost(rows: Rows, lost: Bools, reason: str) -> None:
    if queries := list(map(rows.query_ids.__getitem__, lost.nonzero()[0].tolist())):
        warn(
            [
                f"The file cannot hold {counted(len(queries))} with {reason} "
                f"({listed(queries, 3)}). Read back, such a query is absent."
            ]
        )
