"""One evaluation, written in every form that can hold it, gives one result."""

import copy
import csv
import gzip
import io
import json
import pickle
import random
import tempfile
from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas
import polars
import reference
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SIZE, assert_close, assert_same, evaluate, evaluations, queries, write

import irmetrics as ir

MEASURES = ["AP", "nDCG@3", "P@2", "RR", "bpref", "fallout", "mean_rank", "num_ret"]
BINARY = ["AP", "P@2", "RR", "fallout", "mean_rank", "num_ret"]
Judgment = namedtuple("Judgment", "query_id doc_id relevance iteration")


@dataclass
class Scored:
    query_id: str
    doc_id: str
    score: float


class Tensor:
    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


def rows_of(nested):
    rows = [(query, doc, value) for query, docs in nested.items() for doc, value in docs.items()]
    random.Random(len(rows)).shuffle(rows)
    return rows


def delimited(names, rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([names, *rows])
    return out.getvalue()


def keyed_forms(nested, value, folder, trec_line, record):
    """The forms that judgments and scored runs have in common."""
    rows, names = rows_of(nested), ["query_id", "doc_id", value]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    frame = pandas.DataFrame(records)
    trec = "".join(trec_line.format(*row) for row in rows)
    commas = [(query, doc, str(x).replace(".", ",")) for query, doc, x in rows]
    (folder / f"{value}.GZ").write_bytes(gzip.compress(trec.encode()))
    return {
        "other mappings": MappingProxyType({q: OrderedDict(docs) for q, docs in nested.items()}),
        "reversed": dict(reversed(nested.items())),
        "pairs": {query: list(docs.items()) for query, docs in nested.items()},
        "dicts and pairs": {q: d if q == "q0" else list(d.items()) for q, d in nested.items()},
        "records by query": {
            query: [{"corpus_id": doc, value: x} for doc, x in docs.items()]
            for query, docs in nested.items()
        },
        "frames by query": dict(list(frame.groupby("query_id"))),
        "records": records,
        "objects": (record(*row) for row in rows),
        "pandas": frame,
        "categories": frame.astype({"query_id": "category", "doc_id": "category"}),
        "polars": polars.DataFrame(frame.to_dict("list"), strict=False),
        "structured array": frame.to_records(index=False),
        "TREC": write(folder, f"{value}.txt", trec),
        "gzip": str(folder / f"{value}.GZ"),
        "open text": io.StringIO(trec),
        "open bytes": io.BytesIO(trec.encode()),
        "three columns": io.StringIO("".join(f"{q}\t{d}\t{x:f}\n" for q, d, x in rows)),
        "CSV": write(folder, f"{value}.csv", delimited(names, rows)),
        "quoted TSV": io.StringIO(delimited(names, rows, delimiter="\t", quoting=csv.QUOTE_ALL)),
        "decimal commas": io.StringIO(delimited(names, commas, delimiter=";")),
        "saved frame": io.StringIO(frame.to_csv()),
        "JSON": write(folder, f"{value}.json", json.dumps(nested)),
        "JSON list": io.StringIO(json.dumps(records, indent=1)),
        "JSON Lines": write(folder, f"{value}.jsonl", "\n".join(map(json.dumps, records))),
    }


@settings(max_examples=25)
@given(evaluations(queries(least=1)))
def test_keyed_forms(evaluation):
    qrels, run = evaluation
    before = copy.deepcopy(evaluation)

    def score(*sides, **options):
        return evaluate(*sides, MEASURES, collection_size=SIZE, **options)

    expected = score(qrels, run, order="score")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        forms = keyed_forms(qrels, "label", folder, "{} 0 {} {}\n", lambda *row: Judgment(*row, 0))
        for form, source in forms.items():
            assert_same(score(source, run, order="score"), expected, form)
        forms = keyed_forms(run, "score", folder, "{} Q0 {} 1 {} tag\n", Scored)
        columns = {"three columns": {"score": 2}}  # whole scores could pass for ranks
        for form, source in forms.items():
            prepared = ir.Run(source, order="score", columns=columns.get(form))
            assert_same(score(qrels, prepared), expected, form)
    ranked = {query: reference.ranking(docs, {}) for query, docs in run.items()}
    places = [(q, doc, at) for q, docs in ranked.items() for at, doc in enumerate(docs, 1)]
    distances = {query: {doc: -x for doc, x in docs.items()} for query, docs in run.items()}
    for form, source in {
        "lists": ranked,
        "arrays": {query: np.array(docs) for query, docs in ranked.items()},
        "lists and dicts": {q: ranked[q] if q == "q1" else run[q] for q in run},
        "distances": ir.Run(distances, order="distance"),
        "ranks in a frame": pandas.DataFrame(places[::-1], columns=["qid", "docno", "rank"]),
        "ranks in a file": io.StringIO("".join(f"{q} {doc} {at}\n" for q, doc, at in places)),
        "JSON lists": io.StringIO(json.dumps(ranked)),
        "pickled": pickle.loads(pickle.dumps(ir.Run(run))),
    }.items():
        assert_same(score(ir.Qrels(qrels), source), expected, form)
    assert evaluation == before


def padded(rows):
    matrix = np.full((len(rows), max(map(len, rows)) + 1), -1)
    for at, row in enumerate(rows):
        matrix[at, : len(row)] = row
    matrix.flags.writeable = False
    return matrix


def mask(rows):
    return np.array([[doc in row for doc in range(SIZE)] for row in rows])


IDS = st.lists(st.integers(0, SIZE - 1), unique=True, max_size=8)


@given(st.lists(st.tuples(IDS.filter(len), IDS), min_size=1, max_size=5))
def test_positional_forms(rows):
    relevant, ranked = map(list, zip(*rows, strict=True))
    expected = evaluate(list(map(set, relevant)), ranked, BINARY, collection_size=SIZE)

    def spellings(lists):
        matrix = padded(lists)
        return {
            "matrix": matrix,
            "int16, by column": np.asfortranarray(matrix, np.int16),
            "floats": matrix.astype(float),
            "tolist": matrix.tolist(),
            "rows": list(matrix),
            "tensor": Tensor(matrix),
            "text": [list(map(str, row)) for row in lists],
            "text and padding": np.where(matrix < 0, -1, matrix.astype(str).astype(object)),
            "numpy scalars": tuple(tuple(map(np.int32, row)) for row in lists),
            "series": pandas.Series(lists),
        }

    judged = spellings(relevant) | {
        "mask": mask(relevant),
        "sparse": scipy.sparse.dok_array(mask(relevant)),
    }
    for form, source in judged.items():
        assert_same(evaluate(source, ranked, BINARY, collection_size=SIZE), expected, form)
    for form, source in spellings(ranked).items():
        assert_same(evaluate(relevant, source, BINARY, collection_size=SIZE), expected, form)

    for sides in (
        (mask(relevant), mask(ranked)),
        (relevant, mask(ranked)),
        (list(mask(relevant)), ranked),
    ):
        assert_close(ir.batch.fallout(*sides), expected.per_query["fallout"])
    assert_close(ir.fallout(mask(relevant)[0], mask(ranked)[0]), expected.per_query["fallout"][0])

    scores = np.full((len(rows), SIZE), -np.inf)
    for at, row in enumerate(ranked):
        scores[at, row] = 20 - np.arange(len(row))
    labels, groups = mask(relevant).astype(int), np.arange(len(rows)).repeat(SIZE)
    mixed = np.random.default_rng(0).permutation(labels.size)
    for form, sides in {
        "matrices": ir.from_labels(labels, scores),
        "sparse": ir.from_labels(scipy.sparse.csr_matrix(labels), Tensor(scores)),
        "distances": ir.from_labels(labels.tolist(), -scores, order="distance"),
        "sizes": ir.from_labels(labels.ravel(), scores.ravel(), group_sizes=[SIZE] * len(rows)),
        "groups": ir.from_labels(
            labels.ravel()[mixed], scores.ravel()[mixed], groups=groups[mixed]
        ),
    }.items():
        assert_same(evaluate(*sides, BINARY), expected, form)
    in_order = [[int(doc in gold) for doc in docs] for gold, docs in rows]
    sides = ir.from_ranked(in_order, n_relevant=list(map(len, relevant)))
    assert_same(evaluate(*sides, BINARY, collection_size=SIZE), expected, "from_ranked")
