"""The five rules for reading: calls that give the right number or name their fault."""

import json
import sqlite3
import uuid
from contextlib import closing
from types import SimpleNamespace as Hit

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import F, Refused, Warned, assert_outcome, score

import irmetrics as ir

RERANKED = [{"id": "b", "score": 0.5}, {"id": "a", "score": 0.9}, {"id": "c", "score": 0.1}]
HYBRID = [{"id": "a", "_score": 16.8}, {"id": "b", "_score": None}]
RISING = {f"d{i}": i / 10 for i in range(10)}
ONE_FALL = [{"d0": 0.1, "d1": 0.3, "d2": 0.2, "d3": 0.4}] + [
    {f"d{i}": (i + 1) / 10 for i in range(4)}
] * 39
DIAGONAL = 1 + np.random.default_rng(0).random((40, 40)) - np.eye(40)
CLICKS = pd.DataFrame({"qid": ["a", "b"], "item": [1, 2], "position": [4, 10], "label": 1})
LOG = pd.DataFrame({"user_id": 1, "item_id": [1, 2], "clicked": [1, 0], "score": [0.1, 0.5]})
PADDED = (
    np.array([[1, 0, -1, -1], [0, 1, 0, 0]]),
    np.array([[-0.2, -0.9, 0, 0], [0.1, 0.9, 0.3, 0.2]]),
)
CONTEXTS = [
    {
        "question": "who",
        "ctxs": [
            {"id": "1", "score": "81.5", "has_answer": False},
            {"id": "2", "score": "80.25", "has_answer": True},
        ],
    }
]
SYSTEMS = "engine,qid,docno,score\nA,1,a,0.9\nA,1,b,0.5\nB,1,b,9.0\nB,1,a,0.2\n"
SLICED = pd.DataFrame({"gold": [["a"]] * 8, "found": [["x", "a"]] * 8})


def J(value):
    return F(json.dumps(value))


def wrapped(*documents):
    return J(
        {"questions": [{"id": f"k{at}", "documents": each} for at, each in enumerate(documents)]}
    )


def rows(columns):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        database.execute("create table t as select 'q' qid, 'a' docno, 0 label, 1 rank")
        database.execute("insert into t values ('q', 'b', 2, 2)")
        return database.execute(f"select {columns} from t").fetchall()


class Response:
    """Like Elasticsearch's: no Mapping, but it has keys, and iterates over them."""

    body = {"took": 1, "timed_out": False, "hits": {"hits": [{"_id": "a", "_score": 2.0}]}}  # noqa: RUF012
    keys, __iter__, __getitem__, __len__ = body.keys, body.__iter__, body.__getitem__, body.__len__


CASES = {
    # 1. A list is in order
    "reranked hits": (lambda: ir.reciprocal_rank({"b"}, RERANKED), Refused('order="input"')),
    "reranked hits, as given": (lambda: ir.reciprocal_rank({"b"}, RERANKED, order="input"), 1),
    "unsorted pairs": (
        lambda: score([{"a"}], [[("b", 0.5), ("a", 0.9), ("c", 0.1)]]),
        Refused('order="score"'),
    ),
    "tied hits": (
        lambda: score([{1}], [[Hit(id=i, score=1.0) for i in range(1, 5)]]),
        Warned(0.25, 'order="input"'),
    ),
    "tied hits, as given": (
        lambda: score([{1}], [[Hit(id=i, score=1.0) for i in range(1, 5)]], order="input"),
        1,
    ),
    "a document's own position": (
        lambda: score(
            [{"a"}], [[{"id": d, "position": p} for d, p in zip("abc", (2, 3, 1), strict=True)]]
        ),
        Refused("order"),
    ),
    "a score is missing": (lambda: score([{"b"}], [HYBRID], order="input"), 0.5),
    "order cannot matter": (lambda: ir.precision({"a"}, [("a", 0.1), ("b", 0.5)]), 0.5),
    "nor in a dict": (lambda: ir.recall({"d0"}, RISING), 1),
    # 2. The judgments say which way is up
    "a perfect model on pairs": (
        lambda: ir.evaluate_scores([0, 1] * 50, [0.1, 0.9] * 50, ["RR"], group_sizes=[2] * 50)[
            "RR"
        ],
        1,
    ),
    "a dict from argsort": (lambda: score([{"d9"}] * 20, [RISING] * 20), 1),
    "sorted distances": (lambda: score([{"d0"}] * 20, [RISING] * 20), Refused("distance")),
    "sorted predictions": (
        lambda: score(
            {"q": {9}},
            pd.DataFrame({"qid": "q", "item": range(10), "prediction": np.arange(10) / 10}),
        ),
        1,
    ),
    "distances with one fall": (lambda: score([{"d0"}] * 40, ONE_FALL), Warned(0.25, "distance")),
    "a matrix of distances": (
        lambda: ir.evaluate_scores(np.arange(40), DIAGONAL, ["RR"])["RR"],
        Warned(1 / 40, "distance"),
    ),
    "the same in batch": (
        lambda: ir.batch.success(*ir.from_labels(np.arange(40), DIAGONAL), k=1).mean(),
        Warned(0, "distance"),
    ),
    "a bad model, as meant": (
        lambda: ir.evaluate_scores(np.arange(40), DIAGONAL, ["RR"], order="score")["RR"],
        1 / 40,
    ),
    "clicks alone": (lambda: score(CLICKS, CLICKS), Refused('order="rank"')),
    "gaps closed up": (lambda: score(CLICKS, CLICKS, order="rank"), 1),
    "gaps beside scores": (lambda: score({1: {"b"}}, F("1 Q0 a 4 2.5 t\n1 Q0 b 9 1.5 t\n")), 0.5),
    # 3. Nothing that could matter is ignored
    "a model's score as the label": (lambda: score(LOG, LOG), Refused("clicked")),
    "the label named": (lambda: score(ir.Qrels(LOG, columns={"label": "clicked"}), LOG), 0.5),
    "a score beside a time": (
        lambda: score(
            F("query-id,corpus-id,score,timestamp\nq,b,1,1700000000\n"), {"q": ["a", "b"]}
        ),
        0.5,
    ),
    "a list with no role": (
        lambda: score([{"qid": "q", "doc": ["a", "b"], "verdicts": ["yes", "no"]}], {"q": ["b"]}),
        Refused("verdicts"),
    ),
    "labels in the plural": (
        lambda: score([{"qid": "q", "doc": ["a", "b"], "labels": [0, 1]}], {"q": ["a", "b"]}),
        0.5,
    ),
    "a label inside hits": (
        lambda: score(
            ir.Qrels(
                J(CONTEXTS), columns={"query": "question", "doc": "ctxs", "label": "has_answer"}
            ),
            {"who": ["1", "2"]},
        ),
        0.5,
    ),
    "padded labels": (lambda: score(*ir.from_labels(*PADDED)), Refused("exclude")),
    "padding excluded": (lambda: score(*ir.from_labels(*PADDED, exclude=PADDED[0] < 0)), 1),
    "labels of -1 and 1": (lambda: score(*ir.from_labels([[-1, 1]], [[0.9, 0.1]])), 0.5),
    "file and page": (
        lambda: score([{("a.pdf", 3)}], [[("a.pdf", 9), ("b.pdf", 1)]]),
        Refused("join"),
    ),
    "counts as scores": (lambda: score([{"a": 2, "b": 0}], [[("b", 9), ("a", 1)]]), 0.5),
    "records under one key": (
        lambda: score(wrapped(["p1"], ["p3"]), wrapped(["p9", "p1"], ["p8"])),
        Refused("columns"),
    ),
    "the inner list named": (
        lambda: score(
            ir.Qrels(wrapped(["p1"], ["p3"]), columns={"query": "id", "doc": "documents"}),
            {"k0": ["p9", "p1"], "k1": ["p8"]},
        ),
        0.25,
    ),
    "one query's hits stay hits": (
        lambda: score(
            {"q": {2}}, {"q": [{"id": i, "score": 1 / i, "tags": ["x"]} for i in (1, 2)]}
        ),
        0.5,
    ),
    "ids in one cell": (
        lambda: score(F("qid,doc_id\n1,faq3\n2,faq1; faq7\n"), {1: ["faq3"], 2: ["faq7"]}),
        Warned(0.5, "faq1; faq7"),
    ),
    "a blank after an id": (lambda: score([{"a "}, {"b"}], [["a"], ["b"]]), Warned(0.5, "'a '")),
    "titles stay ids": (
        lambda: score(
            [{"Alien 3"}, {"Paris, Texas"}, {"Oh, Boy"}], [["Alien"], ["Paris"], ["Oh, Boy"]]
        ),
        1 / 3,
    ),
    "Kaggle's cells": (
        lambda: ir.Run(F("qid,docs\n1,n1 n2\n2,n3 n9\n"), columns={"doc": "docs"}, order="input"),
        Refused("split"),
    ),
    # 4. Only the listed shapes are read
    "rows of sqlite": (lambda: score(rows("qid, docno, label"), rows("qid, docno, rank")), 0.5),
    "a whole response": (lambda: ir.recall({"a"}, Response()), Refused("hits")),
    "a frame for each query": (
        lambda: score([{"b"}], [pd.DataFrame({"id": ["a", "b"], "_distance": [0.1, 0.2]})]),
        0.5,
    ),
    "tabs and blanks": (
        lambda: score(
            ir.Qrels(
                F("oak desk\td1\nred lamp\td3\n"), columns={"query": 0, "doc": 1, "label": None}
            ),
            {"oak desk": ["d1"], "red lamp": ["x"]},
        ),
        0.5,
    ),
    "four cells with blanks": (
        lambda: score(
            ir.Qrels(
                F("a desk\tLarge oak desk\t3\t4\na desk\tShelf\t0\t4\n"),
                columns={"query": 0, "doc": 1, "label": 2},
            ),
            {"a desk": ["Shelf", "Large oak desk"]},
        ),
        0.5,
    ),
    "TREC with tabs and blanks": (
        lambda: score(F("1\t 0 a\t0\n1\t 0 b\t1\n"), {1: ["a", "b"]}),
        0.5,
    ),
    # 5. Advice fits the input
    "five columns": (
        lambda: ir.Run(F("A.1\t501\t1\t0.9\tr1\nA.1\t77\t2\t0.5\tr1\n")),
        Refused("columns", never='"score": 2'),
    ),
    "two columns": (lambda: ir.Qrels(F("q1 d1\nq2 d5\n")), Refused("columns", never='"label": 2')),
    "an unknown header": (
        lambda: ir.Qrels(F("search_term,product_id,relevance\ntv,a,1\n")),
        Refused("search_term", never="labels="),
    ),
    "words for labels": (
        lambda: ir.Qrels(F("qid,docno,label\n1,a,Irrelevant\n1,b,Exact\n")),
        Refused("labels", never="'Irrelevant': 1"),
    ),
    "several systems": (lambda: ir.Run(F(SYSTEMS)), Refused("engine")),
    "columns in evaluate": (
        lambda: score(pd.DataFrame({"user_id": [1], "film": [5]}), {1: [5]}),
        Refused("ir.Qrels"),
    ),
    # Plain input that is refused
    "an unrated query": (
        lambda: score(F("query,docid,rating\ntv,a,3\nsofa,,\n"), {"tv": ["x", "a"], "sofa": ["y"]}),
        0.5,
    ),
    "no results": (
        lambda: score({"tv": {"a"}, "sofa": {"b"}}, F("query,docid,rank\ntv,a,1\nsofa,,\n")),
        0.5,
    ),
    "another separator stays an error": (
        lambda: ir.Run(F("query,docid,rank\ntv,a,1\nsofa;b;1\n")),
        Refused("line 3"),
    ),
    "an unrated sheet stays an error": (
        lambda: ir.Qrels(pd.DataFrame({"qid": [1], "doc": ["a"], "label": [np.nan]})),
        Refused("missing"),
    ),
    "true and false": (
        lambda: score(F("qid,item,label\n1,a,false\n1,b,true\n"), {1: ["a", "b"]}),
        0.5,
    ),
    "numbers as text": (
        lambda: score(
            {"who": {"2"}}, ir.Run(J(CONTEXTS), columns={"query": "question", "doc": "ctxs"})
        ),
        0.5,
    ),
    "a query with a hash": (
        lambda: score(F("query,docid,rating\n#10 envelopes,b,1\n"), {"#10 envelopes": ["a", "b"]}),
        0.5,
    ),
    "gold with no scores": (lambda: score([[Hit(id="a", score=None)]], [["x", "a"]]), 0.5),
    "one id a query": (lambda: score({"q": "d1"}, {"q": ["x", "d1"]}), 0.5),
    "bought twice": (lambda: ir.recall([512, 77, 512], [512, 1]), 0.5),
    "0 and Q0": (lambda: score(F("1 0 a 1\n2 Q0 b 1\n"), {1: ["a"], 2: ["x"]}), 0.5),
    "one ranked query": (
        lambda: score(*ir.from_ranked([0, 1, 0, 1], n_relevant=2), "mean_rank"),
        3,
    ),
    "lists of unequal length": (
        lambda: score(*ir.from_labels([[0, 1, 0], [1, 0]], [[0.1, 0.5, 0.9], [0.3, 0.2]])),
        0.75,
    ),
    "slices of a frame": (
        lambda: ir.Result.concat(
            [ir.evaluate(SLICED.gold[i : i + 4], SLICED.found[i : i + 4], ["RR"]) for i in (0, 4)]
        )["RR"],
        0.5,
    ),
    "Arrow's UUIDs": (
        lambda: score(
            {"q": {uuid.UUID(int=5)}},
            pa.table(
                {
                    "qid": ["q"],
                    "docno": pa.array([uuid.UUID(int=5).bytes], pa.uuid()),
                    "score": [1.0],
                }
            ),
        ),
        1,
    ),
    # Names of measures
    "accuracy": (lambda: score([{"a"}], [["x", "a", "y"]], "Accuracy@3"), Refused("success")),
    "its new name": (lambda: score([{"a"}], [["x", "a", "y"]], "pairwise_accuracy@3"), 0.5),
    "MTEB's spelling": (lambda: score([{1, 2}], [[1, 9, 2]], "recall_at_2"), 0.5),
    "hit": (lambda: score([{1, 2}], [[1, 2]], "hit@10"), 1),
    "stratified": (
        lambda: score([{1}], [[1]], "xinfAP"),
        Refused("stratified", never="did you mean"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert_outcome(*CASES[name])
