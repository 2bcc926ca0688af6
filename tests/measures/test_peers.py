"""Agreement with pytrec_eval, published scores and trec_eval's expected outputs."""

import csv
import gzip
import math

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, evaluate, evaluations, needs_data, queries

import irmetrics as ir
from irmetrics.cli import main

# Its version rounds the recall levels of iprec_at_recall and 11pt_avg in another way.
FAMILIES = pytrec_eval.supported_measures - {"runid", "relstring", "11pt_avg", "iprec_at_recall"}
FAMILIES |= {"iprec_at_recall.0,0.5,1"}  # where the two roundings agree
GRADED = ("ndcg", "G")


def assert_agrees(qrels, run, level=1, sources=None):
    theirs = pytrec_eval.RelevanceEvaluator(qrels, FAMILIES, relevance_level=level).evaluate(run)
    names = {
        name
        if name.startswith(GRADED) or name in ("num_q", "num_ret")
        else f"{name}(rel={level})": name
        for name in next(iter(theirs.values()))
    }
    ours = evaluate(*(sources or (qrels, run)), list(names))
    assert len(names) > 75
    for name, their_name in names.items():
        expected = [theirs[query][their_name] for query in ours.query_ids]
        found = ours.per_query[name]
        if name.startswith("gm_"):
            found = np.log(np.maximum(found, 1e-5))
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9, err_msg=name)


# A query with only negative labels crashes it.
PEER_QUERIES = queries(st.integers(-1, 4), least=1).filter(lambda q: max(q[0].values()) >= 0)


@given(evaluations(PEER_QUERIES), st.sampled_from([1, 2]))
def test_pytrec_eval_on_generated_queries(evaluation, level):
    assert_agrees(*evaluation, level)


def lines_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return file.readlines()


@needs_data
@pytest.mark.parametrize(
    ("qrels", "run", "level"),
    [
        ("dl19/qrels.txt", "dl19/bm25.txt.gz", 1),
        ("dl19/qrels.txt", "dl19/rankvicuna-top20.bm25.txt.gz", 2),
        ("dl19/qrels.txt", "dl19/rankvicuna-top100.bm25.txt.gz", 2),
        ("dl19/qrels.txt", "dl19/rankvicuna-top100.bm25_rm3.txt.gz", 1),
        ("dl19/qrels.txt", "dl19/rankvicuna-top100.splade_p_p_ensemble_distil.txt.gz", 2),
        ("robust03/qrels.txt.gz", "robust03/NLPR03vb10.gz", 1),
        ("robust03/qrels.txt.gz", "robust03/aplrob03a.gz", 1),
        ("robust03/qrels.txt.gz", "robust03/pircRBa1.gz", 1),
        ("robust03/qrels.txt.gz", "robust03/rutcor03100.gz", 1),
        ("trec_eval/qrels.rel_level", "trec_eval/results.test", 2),
    ],
)
def test_pytrec_eval_on_real_runs(qrels, run, level):
    judged, scored = (
        pytrec_eval.parse_qrel(lines_of(DATA / qrels)),
        pytrec_eval.parse_run(lines_of(DATA / run)),
    )
    assert_agrees(judged, scored, level, (DATA / qrels, DATA / run))


def published(name):
    return list(csv.DictReader(lines_of(DATA / name), delimiter="\t"))


@needs_data
def test_published_scores_to_their_printed_digits():
    rows = published("published.tsv")
    assert len(rows) == 33
    for row in rows:
        found = evaluate(DATA / row["qrels"], DATA / row["run"], row["measure"])[row["measure"]]
        assert f"{found:.{len(row['value']) - 2}f}" == row["value"], row


@needs_data
def test_published_screening_scores():
    rows = published("published-screening.tsv")
    assert len(rows) == 10
    for row in rows:
        run = ir.Run(DATA / row["run"], order="input")
        result = ir.evaluate(DATA / row["qrels"], run, row["measure"], collection_size="judged")
        assert math.isclose(result[row["measure"]], float(row["value"]), abs_tol=0.001), row


@needs_data
@pytest.mark.parametrize(
    ("qrels", "run", "measure", "value"),
    [
        ("scifact.qrels.beir.tsv", "scifact.run.tsv.gz", "AP", "0.3643"),
        ("scifact.qrels.mixed-blanks.tsv", "scifact.run.tsv.gz", "AP", "0.3643"),
        ("msmarco.qrels.txt", "msmarco.run.top1.tsv", "P@1", "0.10415"),
    ],
)
def test_files_as_people_keep_them(qrels, run, measure, value):
    found = ir.evaluate(DATA / "formats" / qrels, DATA / "formats" / run, measure)[measure]
    assert f"{found:.{len(value) - 2}f}" == value


@needs_data
@pytest.mark.parametrize(
    ("output", "arguments"),
    [
        ("out.test", "qrels.test results.test"),
        ("out.test", "qrels.test.with-comments results.test"),
        ("out.test.a", "-m all_trec qrels.test results.test"),
        ("out.test.aq", "-m all_trec -q qrels.test results.test"),
        ("out.test.aqc", "-m all_trec -q -c qrels.test results.trunc"),
        ("out.test.aqcM", "-m all_trec -q -c -M100 qrels.test results.trunc"),
        ("out.test.aql", "-m all_trec -mrelstring.20 -q -l2 qrels.rel_level results.test"),
        (
            "out.test.meas_params",
            "-q -miprec_at_recall..10,.20,.25,.75,.50 -m P.5,7,3 -m recall.20,2000 "
            "-m Rprec_mult.5.0,0.2,0.35 -mutility.2,-1,0,0 -m 11pt_avg..25,.5,.75 "
            "-mndcg.1=3,2=9,4=4.5 -mndcg_cut.10,20,23.4 -msuccess.2,5,20 qrels.test results.test",
        ),
    ],
)
def test_trec_evals_expected_outputs(output, arguments, monkeypatch, capsysbinary):
    monkeypatch.chdir(DATA / "trec_eval")
    assert main(["trec_eval", *arguments.split()]) == 0
    assert capsysbinary.readouterr().out == (DATA / "trec_eval" / output).read_bytes()
