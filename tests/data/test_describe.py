"""What `describe` says of how a source was read."""

import pickle
import re
from collections import Counter
from statistics import median

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from scipy.sparse import csr_array
from support import F, evaluations, write

import irmetrics as ir

ROWS = {"qid": ["q", "q", "r"], "docno": ["a", "b", "a"], "score": [0.5, 1.5, 0.5]}
BY_NAME = "query: qid, doc: docno, score: score"
RECORD = '{"qid": "q", "docno": "a", "score": 0.5}'


def facts(prepared):
    _, *lines = repr(prepared.describe()).splitlines()
    return dict(re.split(r"  +", line, maxsplit=1) for line in lines)


@pytest.mark.parametrize(
    ("text", "form", "columns"),
    [
        (
            "q Q0 a 1 0.5 t",
            "TREC",
            "query: column 0, doc: column 2, score: column 4, rank: column 3",
        ),
        (
            "q a 0.5",
            "fields between blanks, with no header",
            "query: column 0, doc: column 1, score: column 2",
        ),
        ("q,a,0.5", "CSV, with no header", "query: column 0, doc: column 1, score: column 2"),
        ("qid;docno;score\nq;a;0,5", "CSV with semicolons, with a header", BY_NAME),
        ("score\tdocno\tqid\n0.5\ta\tq", "TSV, with a header", BY_NAME),
        (RECORD, "JSON Lines", BY_NAME),
        (f"[{RECORD}]", "JSON", BY_NAME),
        ('{"q": {"a": 0.5}}', "JSON", None),
    ],
)
def test_a_files_format_and_columns(text, form, columns):
    found = facts(ir.Run(F(text + "\n")))
    assert (found["format"], found.get("columns")) == (form, columns)
    assert found["first row"] == "query: 'q', doc: 'a', score: 0.5"


def test_a_tables_format_and_columns(tmp_path):
    frame = pd.DataFrame(ROWS).assign(title="x")
    frame.to_parquet(tmp_path / "run.parquet")
    for source, form in (
        (frame, "pandas DataFrame"),
        (pl.from_pandas(frame), "polars DataFrame"),
        (frame.to_dict("records"), "records"),
        (tmp_path / "run.parquet", "Parquet"),
    ):
        found = facts(ir.Run(source))
        assert (found["format"], found["columns"], found["not used"]) == (form, BY_NAME, "title")


def test_the_fields_of_hits():
    hits = [{"id": "a", "score": 0.5, "text": "x"}]
    assert facts(ir.Run({"q": hits}))["columns"] == "doc: id, score: score"
    found = facts(ir.Run([{"qid": "q", "ctxs": hits, "answer": "y"}], columns={"doc": "ctxs"}))
    assert found["columns"] == "query: qid, doc: ctxs.id, score: ctxs.score"
    assert found["not used"] == "answer, ctxs.text"


def test_a_third_column_that_counts_up_is_shown_as_the_rank():
    found = facts(ir.Run(F("q a 1\nq b 2\n")))
    assert found["columns"].endswith("rank: column 2") and found["first row"].endswith("rank: 1")
    assert found["ordered by"] == "rank, lowest first"


def test_trecs_second_column_has_a_role_only_if_it_holds_subtopics():
    assert "subtopic" not in facts(ir.Qrels(F("q 0 a 1\n")))["columns"]
    found = facts(ir.Qrels(F("q 1 a 1\nq 2 a 0\nq 1 b 1\nq 1 c 1\n")))
    assert found["columns"].endswith("subtopic: column 1") and found["subtopics"] == "'1', '2'"


def test_labels_are_those_that_measures_read():
    source = {"q": {"price": {"a": 1}, "size": {"a": 3, "b": 3}}}
    found = facts(ir.Qrels.from_subtopics(source, combine="mean"))
    assert found["first row"].endswith("label: 2") and found["labels"] == "2 (1), 3 (1)"
    found = facts(ir.Qrels.from_subtopics(source))
    assert found["first row"].endswith("label: 1")
    assert found["labels"] == "1 (1), 3 (2), counted in each subtopic"


def test_a_cut_says_so_and_shows_what_is_left(tmp_path):
    run = ir.Run(pd.DataFrame(ROWS))
    assert "cut by" not in facts(run)
    found = facts(pickle.loads(pickle.dumps(ir.Run(run.only(["q"]).top(1)))))
    assert found["cut by"] == "only, top" and found["first row"].endswith("'b', score: 1.5")
    assert (
        facts(run.without_self().without({}).map_docs(str))["cut by"]
        == "without_self, without, map_docs"
    )
    qrels = ir.Qrels(write(tmp_path, "qrels", "q 0 a 1\nq 0 b 2\n")).within({"q": ["b"]})
    found = facts(ir.Qrels(qrels, labels={2: 7}))
    assert (found["format"], found["cut by"]) == ("TREC", "within")
    assert found["first row"] == "query: 'q', doc: 'b', label: 7"


@given(evaluations())
def test_the_counts_are_those_of_the_dicts(evaluation):
    qrels, run = evaluation
    for prepared, source in ((ir.Qrels(qrels), qrels), (ir.Run(run, order="score"), run)):
        sizes, found = list(map(len, source.values())), facts(prepared)
        assert found["queries"] == str(len(source))
        assert (
            found["documents"]
            == f"fewest {min(sizes)}, median {median(sizes):g}, most {max(sizes)}"
        )
    labels = Counter(label for docs in qrels.values() for label in docs.values())
    assert facts(ir.Qrels(qrels))["labels"] == ", ".join(
        f"{x:g} ({n})" for x, n in sorted(labels.items())
    )
    tied = sum(n for docs in run.values() for n in Counter(docs.values()).values() if n > 1)
    assert found.get("tied", "none").startswith(f"{tied} of {sum(sizes)} " if tied else "none")


def test_past_ten_labels_their_range():
    assert facts(ir.Qrels([{n: n for n in range(10)}]))["labels"].endswith("9 (1)")
    assert (
        facts(ir.Qrels([{n: n / 4 for n in range(11)}]))["labels"] == "11 distinct, from 0 to 2.5"
    )


def test_labels_with_no_ids():
    scores = np.array([[-np.inf, -np.inf, 0.1, 0.1, 0.7]], np.float32)
    qrels, run = ir.from_labels([[0, 0, 2, 0, 0]], scores)
    assert facts(qrels)["labels"] == "0 (4), 2 (1)"
    assert facts(qrels)["first row"] == "query: 0, doc: 0, label: 0"
    assert facts(run)["first row"] == "query: 0, doc: 2, score: 0.1"
    assert facts(run)["tied"] == "2 of 3 documents, 66.7%"
    assert facts(ir.Qrels(csr_array([[0, 0], [0, 3]])))["first row"] == "query: 1, doc: 1, label: 3"
    qrels, run = ir.from_ranked([[], [0, 1]], n_relevant=[2, 10**9])
    assert facts(qrels)["labels"] == "0 (1), 1 (1,000,000,002)"


@pytest.mark.parametrize(
    ("run", "order"),
    [
        (ir.Run([["a"]]), "the order given"),
        (ir.Run([{"a": 1.0}], order="input"), "the order given"),
        (ir.Run([{"a"}]), "nothing (sets or a mask)"),
        (ir.Run([[{"id": "a", "distance": 0.5}]]), "distance, lowest first"),
    ],
)
def test_what_orders_a_run(run, order):
    assert facts(run)["ordered by"] == order


def test_empty_input():
    assert facts(ir.Qrels({})) == {"queries": "0"}
    assert facts(ir.Run({"q": []}))["documents"] == "fewest 0, median 0, most 0"


def test_a_notebook_shows_it_as_text_and_the_repr_stays():
    run = ir.Run(pd.DataFrame(ROWS).assign(docno=["<b>", "b", "c"], **{"<i>": 0}))
    html = run._repr_html_()
    assert html == run.describe().to_html() and "&lt;b&gt;" in html and "<i>" not in html
    assert repr(run) == "<Run: 2 queries, 3 documents>"
