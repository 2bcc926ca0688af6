"""Writing judgments and runs as TREC or JSON files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from irmetrics.data import views
from irmetrics.data.judgments import Judgments
from irmetrics.data.lines import joined_lines, number_text
from irmetrics.data.placing import in_rank_order
from irmetrics.data.retrieved import Retrieved
from irmetrics.data.sources import judgments_of
from irmetrics.errors import InputError, counted, listed, shown, warn
from irmetrics.hints import FilePath
from irmetrics.ids.packing import pack, unpack
from irmetrics.ids.rows import Rows
from irmetrics.ids.rule import Id
from irmetrics.readers.raw import Reading
from irmetrics.saving import path_name, suffixes, write_whole
from irmetrics.segments import Array, Bools, Ints, lengths_of, ranges, spans

_UNFIT = re.compile("[\0- \ud800-\udfff]|^$")
_UNFIT_FIRST = re.compile(r'^[#\ufeff]|^[\[{](?:[\[\]{}"]|$)|[,;]$')  # a comment, JSON or CSV
_OTHER_FORMATS = (".jsonl", ".ndjson", ".parquet", ".xlsx", ".zip", ".zst")


def save_run(run: Retrieved, path: FilePath, tag: str | None) -> None:
    tag = run.notes.tag or "run" if tag is None else tag
    if not isinstance(tag, str) or _UNFIT.search(tag):
        raise InputError(f'The tag {shown(tag)} is not one word. Give one such as "bm25".')
    is_json, run = _is_json(path), in_rank_order(run)
    values, docs = views.descending_values(run), run.ids.array()
    if is_json:
        return write_whole(path, _json(run, docs, values, np.ndarray.tolist))

    def fields(entries: slice, offsets: Ints) -> list[Any]:
        rank = ranges(1, lengths_of(offsets))
        return [b"Q0", docs[entries], rank, number_text(values[entries]), tag.encode()]

    _write_trec(path, run, run.offsets, docs, fields)
    return _warn_of_lost(run, run.lengths == 0, "an empty ranking")


def save_judgments(qrels: Judgments, path: FilePath) -> None:
    offsets, docs, labels, code = views.label_rows(qrels)
    qrels = qrels.written_out()
    lost = lengths_of(offsets) == 0
    if _is_json(path):
        if qrels.subtopics is not None:
            raise InputError(
                f"{path_name(path)}: JSON cannot hold subtopics. Save a TREC file, as in "
                '"qrels.txt", or drop them with ir.Qrels(qrels.to_dict()).'
            )
        write_whole(path, _json(qrels, docs, labels, views.plain_labels))
        return _warn_of_lost(qrels, lost & qrels.is_judged, "no judgment")
    names = _trec_ids(qrels.subtopics.names if qrels.subtopics else [], "subtopic")

    def fields(entries: slice, _: Ints) -> list[Any]:
        second = b"0" if code is None else names[code[entries]]
        return [second, docs[entries], number_text(views.whole_if_all_are(labels[entries]))]

    _write_trec(path, qrels, offsets, docs, fields)
    if code is not None and not _shows_subtopics(path):
        layout = '{"query": 0, "subtopic": 1, "doc": 2, "label": 3}'
        warn([f"The file does not show that it holds subtopics. Read it with columns={layout}."])
    return _warn_of_lost(qrels, lost, "no judgment")


def _shows_subtopics(path: FilePath) -> bool:
    try:
        return judgments_of(path, Reading("judgments")).subtopics is not None
    except InputError:
        return False


def _is_json(path: FilePath) -> bool:
    suffix = suffixes(name := path_name(path))[0]
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{name}: save writes TREC files, and JSON for .json, but not {suffix}. Rename it, or "
            "write to_pandas() with pandas."
        )
    return suffix == ".json"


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
                first = queries[span.segments].repeat(lengths_of(span.offsets))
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
            each = views.dicts(
                unpack(docs[span.entries]), plain(values[span.entries]), span.offsets
            )
            nested = dict(zip(map(str, rows.query_ids[span.segments]), each, strict=True))
            yield (",\n" * bool(span.segments.start) + json.dumps(nested)[1:-1]).encode()

    return chain([b"{"], blocks(), [b"}\n"])


def _warn_of_lost(rows: Rows, lost: Bools, reason: str) -> None:
    if queries := list(map(rows.query_ids.__getitem__, lost.nonzero()[0].tolist())):
        warn(
            [
                f"The file cannot hold {counted(len(queries))} with {reason} "
                f"({listed(queries, 3)}). Read back, such a query is absent."
            ]
        )
