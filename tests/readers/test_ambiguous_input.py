"""Input that could be read in two ways gives the right number, or a refusal that leads to it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from support import F, refusal

import irmetrics as ir

BY_POSITION = {"query": 0, "doc": 1, "label": 2}


def refused(match):
    return pytest.raises(ir.InputError, match=match)


def written(folder, text, name="file.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_a_run_of_lists_with_labels_needs_its_score_named():
    table = pd.DataFrame(
        {"qid": ["q"], "doc_id": [list("abc")], "label": [[0, 1, 0]], "pred": [[0.1, 0.9, 0.3]]}
    )
    with refused("a label and no score"):
        ir.evaluate(table, table, ["AP"])
    run = ir.Run(table, columns={"score": "pred"}, order="score")
    assert ir.evaluate(table, run, ["AP"])["AP"] == 1


def test_labels_are_never_ignored():
    table = pd.DataFrame({"qid": ["q"], "doc_id": [["a", "b"]], "esci": [["I", "E"]]})
    with refused('columns={"label"'):
        ir.Qrels(table, labels={"E": 1, "I": 0})
    assert ir.Qrels(table, labels={"E": 1, "I": 0}, columns={"label": "esci"})["q"] == {
        "a": 0,
        "b": 1,
    }
    assert ir.Qrels({"q": {"a"}}, labels={1: 3})["q"] == {"a": 3}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("q,a,E\nq,b,I\nq,c,\n", BY_POSITION),
        ("q,c,\nq,a,E\nq,b,I\n", BY_POSITION),
        ("q,a,E\nq,b,0\n", BY_POSITION),
        ("q,a,rel\nq,b,I\n", BY_POSITION),
        ("q,b,I\nq,a,rel\n", BY_POSITION),
        ("qid,doc,rel\nq,b,I\nq,a,rel\n", BY_POSITION),
        ("q\t0\tc\t\nq\t0\ta\tE\nq\t0\tb\t0\n", None),
        ("q\ta\tE\nq\tc\t\nq\tb\t0\n", None),
        ("title,qid,doc,label\n# t,q,a,E\nx,q,b,0\n", None),
        ("qid,doc,label\nq,a,E\nq,b,0\nq,c,nan\n", None),
    ],
)
def test_no_row_is_lost_for_its_label(tmp_path, text, columns):
    labels = {"E": 1, "rel": 1, "I": 0, "nan" if "nan" in text else "": None}
    assert ir.Qrels(written(tmp_path, text), labels=labels, columns=columns)["q"] == {
        "a": 1,
        "b": 0,
    }


@pytest.mark.parametrize("rows", ["1.0\t2.5\nq\ta\t2.0\t1.5\n", "1\t2,5\nq\ta\t2\t1,5\n"])
def test_four_column_runs_as_spreadsheets_save_them(tmp_path, rows):
    assert ir.Run(written(tmp_path, "q\tb\t" + rows, "run.tsv"))["q"] == ["b", "a"]


def test_parquet_keeps_the_index_that_pairs_its_rows(tmp_path):
    pd.DataFrame({"doc": [["a", "b"], ["a", "c"]]}, index=["q", "r"]).to_parquet(
        tmp_path / "a.parquet"
    )
    pd.DataFrame({"doc": [["c", "a"], ["b", "a"]]}, index=["r", "q"]).to_parquet(
        tmp_path / "b.parquet"
    )
    assert ir.evaluate(tmp_path / "a.parquet", tmp_path / "b.parquet", ["AP"])["AP"] == 1


def test_arrows_short_floats_reach_their_level():
    flat = {"qid": ["q", "q"], "doc": ["a", "b"], "label": pa.array([0.7, None], pa.float32())}
    lists = {"qid": ["q"], "doc": [["a"]], "label": pa.array([[0.7]], pa.list_(pa.float32()))}
    for table in (flat, lists):
        assert ir.Qrels(pa.table(table), labels={"": None})["q"] == {"a": 0.7}


def test_labelled_objects_never_pair_against_their_labels():
    labels, scores = pd.Series([1, 0], ["a", "b"]), pd.Series([0.1, 0.9], ["b", "a"])
    frame = pd.DataFrame(np.eye(3), list("uvw"), list("abc"))
    for call in (
        lambda: ir.from_labels([labels], [scores]),
        lambda: ir.Run.from_arrays(labels, scores),
        lambda: ir.from_labels(
            pl.DataFrame({"a": [1], "b": [0]}), pl.DataFrame({"b": [0.1], "a": [0.9]})
        ),
        lambda: ir.evaluate_scores(frame, lambda rows: frame.iloc[rows, ::-1] / 2, ["AP"]),
    ):
        with refused("would pair by position"):
            call()
    assert ir.evaluate_scores(frame, lambda rows: frame.iloc[rows] / 2, ["AP"])["AP"] == 1
    assert ir.Run.from_arrays(pd.Series([["a"], ["b"]], ["q", "r"]))["r"] == ["b"]


def test_a_column_named_distance_is_never_ranked_backwards():
    table = pd.DataFrame({"qid": "q", "doc": list("abc"), "distance": [0.1, 0.2, 0.3]})
    assert ir.Run(table, columns={"score": "distance"})["q"] == list("abc")
    falling = pd.DataFrame({"qid": "q", "doc": range(10), "distance": np.linspace(1, 0, 10)})
    with refused("look like similarities"):
        ir.Run(falling)
    assert ir.Run(falling, order="score")["q"] == list(range(10))


def test_a_stored_zero_drops_nothing_through_qrels():
    matrix = scipy.sparse.csr_matrix(([0.0, 1.0], [1, 2], [0, 2]), shape=(1, 3))
    assert ir.Run([[1, 2]]).without(ir.Qrels(matrix))[0] == [1]


def test_text_beside_an_id_is_not_the_id(tmp_path):
    assert ir.recall([7], [{"id": 7, "item": "red shoe", "score": 0.8}]) == 1
    path = written(tmp_path, "qid,id,document,score\nq,7,its text,0.8\n")
    lines = written(tmp_path, pd.read_csv(path).to_json(orient="records", lines=True), "run.jsonl")
    for source in (path, pd.read_csv(path), lines):
        with refused("two columns could be the doc"):
            ir.Run(source)
        assert ir.recall([7], ir.Run(source, columns={"doc": "id"})["q"]) == 1


def test_columns_is_not_ignored_for_pairs():
    with refused("does not reorder pairs"):
        ir.Run({"q": [(90, 2), (80, 1)]}, columns={"doc": 1, "score": 0})


@pytest.mark.parametrize("cell", [("a", "b"), ['it\'s "x"', "b"]])
def test_an_id_that_spells_a_list(cell):
    with refused("spells a list"):
        ir.Qrels(pd.DataFrame({"qid": ["q"], "doc": [str(cell)]}))


def test_frames_of_other_libraries():
    pair = ir.from_labels(pa.table({"a": [1], "b": [0]}), pa.table({"a": [0.1], "b": [0.9]}))
    assert ir.evaluate(*pair, ["AP"])["AP"] == 0.5
    twice = pa.table([["q"], ["a"], [1], [2]], names=["qid", "doc", "label", "label"])
    assert ir.Qrels(twice, columns={"label": 3})["q"] == {"a": 2}
    hits = [[{"id": "a", "score": 0.9}, {"id": "b", "score": 0.8}]]
    assert ir.Run(pl.DataFrame({"qid": ["q"], "doc": hits}))["q"] == ["a", "b"]


def test_saved_subtopics_say_how_to_read_them(tmp_path):
    qrels = ir.Qrels.from_subtopics({"q": {"price": {"a"}, "size": {"a", "b"}, "hue": {"b"}}})
    with pytest.warns(UserWarning, match="does not show that it holds subtopics"):
        qrels.save(tmp_path / "q.txt")
    again = ir.Qrels(tmp_path / "q.txt", columns={"query": 0, "subtopic": 1, "doc": 2, "label": 3})
    assert ir.evaluate(again, {"q": ["a"]}, ["StRecall@1"])["StRecall@1"] == 2 / 3


def test_two_lists_of_labels_are_no_judgments():
    with refused("dict\\(enumerate"):
        ir.agreement([0, 1, 1], [0, 1, 0])
    assert ir.agreement([dict(enumerate([0, 1, 1]))], [dict(enumerate([0, 1, 0]))]).pairs == 3


def test_fine_ratings_with_times_are_not_trecs(tmp_path):
    path = written(tmp_path, "1 7 3.2 881250949\n1 8 4.1 881250950\n2 7 2.5 881250951\n", "ratings")
    with refused("file of ratings"):
        ir.Qrels(path)
    assert ir.Qrels(path, columns=BY_POSITION)[1] == {"7": 3.2, "8": 4.1}


def test_a_list_of_one_id_in_three_columns(tmp_path):
    with refused("spells a list"):
        ir.Qrels(written(tmp_path, "q\t['a']\t1\n", "qrels.tsv"))


def test_a_retrievers_scores_are_not_the_labels():
    table = pd.DataFrame({"qid": ["q"], "gold": [["a"]], "found": [["x"]], "score": [[0.9]]})
    with refused("the scores may be labels"):
        ir.Qrels(table, columns={"doc": "gold"})
    assert ir.Qrels(table, columns={"doc": "gold", "label": None})["q"] == {"a": 1}


def test_parquet_keeps_a_range_that_numbers_the_queries(tmp_path):
    frame = pd.DataFrame({"docno": ["a", "b"], "label": [1, 2]}, pd.RangeIndex(5, 7, name="qid"))
    frame.to_parquet(tmp_path / "q.parquet")
    assert ir.Qrels(tmp_path / "q.parquet").to_dict() == {5: {"a": 1}, 6: {"b": 2}}


def test_a_hit_with_no_text():
    assert ir.recall([7], [{"id": 7, "document": None}]) == 1


def test_a_rank_with_a_fraction_may_be_a_score():
    qrels, run = (
        {"q": {"a"}},
        pd.DataFrame({"qid": "q", "doc": list("abc"), "rank": [0.9, 0.5, 0.1]}),
    )
    for source in (run, run.to_dict("records"), F(run.to_csv())):
        assert "the rank 0.9 has a fraction" in refusal(ir.evaluate, qrels, source, "RR")
    assert "has a fraction" in refusal(ir.reciprocal_rank, {"a"}, run[["doc", "rank"]])
    assert ir.evaluate(qrels, ir.Run(run, columns={"score": "rank"}), "RR")["RR"] == 1
    assert ir.evaluate(qrels, run, "RR", order="rank")["RR"] == 1 / 3
    assert ir.evaluate(qrels, run, "recall")["recall"] == 1
    assert ir.evaluate(qrels, run.assign(rank=[3, 1.5, 1.5]), "RR")["RR"] == 1 / 3


@pytest.mark.parametrize("levels", [["clicked"], ["qid", "doc", "clicked"]])
def test_a_level_of_the_index_may_be_the_label(levels):
    log = pd.DataFrame({"qid": "q", "doc": ["a", "b"], "clicked": [0, 1]}).set_index(levels)
    assert "none is the label" in refusal(ir.Qrels, log)
    assert ir.Qrels(log, columns={"label": "clicked"})["q"] == {"a": 0, "b": 1}


def test_order_by_distance_takes_that_column_beside_a_rank():
    run = pd.DataFrame({"qid": "q", "doc": ["a", "b"], "rank": [1, 2], "distance": [0.9, 0.1]})
    assert ir.Run(run)["q"] == ["a", "b"] and ir.Run(run, order="distance")["q"] == ["b", "a"]
