"""Functions as measures."""

import math
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, evaluate, evaluations, refusal

import irmetrics as ir

FOUNDING = ["precision", "recall", "loss_ratio", "f1", "mean_rank", "rank_compactness"]


def calling(name):
    return lambda relevant, retrieved: getattr(ir, name)(relevant, retrieved)


@given(evaluations(), st.sampled_from(["id", "input", "best", "worst"]))
def test_a_function_that_calls_a_founding_one_equals_it(evaluation, ties):
    qrels, run = evaluation[0] | {"lost": {"d1": 1}}, evaluation[1] | {"extra": ["d1"]}
    own = {name: calling(name) for name in FOUNDING}
    own["cut"] = ir.Measure(lambda relevant, retrieved, k: ir.ndcg(relevant, retrieved, k=k), k=2)
    found = evaluate(qrels, run, own, ties=ties).per_query
    expected = evaluate(qrels, run, [*FOUNDING, "nDCG@2"], ties=ties).per_query
    assert_close(list(found.values()), list(expected.values()))


def test_expected_ties_are_refused_only_if_there_is_one():
    qrels, run = [{1}], [{1: 3, 2: 2, 3: 1, 4: 1}]
    assert (
        evaluate(qrels, run, {"x": ir.Measure(calling("recall"), k=2)}, ties="expected")["x"] == 1
    )
    for measure in (calling("recall"), ir.Measure(calling("recall"), k=3)):
        assert "tied" in refusal(ir.evaluate, qrels, run, measure, ties="expected")


def test_what_a_function_is_given():
    calls = []

    def spy(relevant, retrieved, query, k=None):
        calls.append((dict(relevant), retrieved.copy(), query, k))
        relevant.clear()
        retrieved.clear()
        return True

    qrels, run = {"q": {"5": 2, "x": 0}, "none": {}}, {"q": [5, 6], "none": [1], "extra": [1]}
    assert dict(ir.evaluate(qrels, run, [spy, ir.Measure(spy, k=1)])) == {"spy": 1, "spy@1": 1}
    assert calls == [({5: 2, "x": 0}, [5, 6], "q", None), ({5: 2, "x": 0}, [5], "q", 1)]
    assert ir.evaluate([{1}], [{1, 2}], {"n": lambda _, ids: isinstance(ids, set)})["n"] == 1


def test_our_functions_stand_for_their_names():
    measures = [ir.loss_ratio, ir.Measure(ir.precision, k=4), partial(ir.f_alpha, alpha=2)]
    c = ir.compare([{1: 1, 2: 0}] * 6, {"good": [[1]] * 6, "poor": [[2]] * 6}, measures)
    assert dict(c.results["good"]) == {"loss_ratio": 0, "precision@4": 0.25, "f_alpha(alpha=2)": 1}
    assert c.pair("loss_ratio", "good", "poor").wins == 6


def test_direction_summary_and_undefined_values(tmp_path):
    def cost(relevant, retrieved):
        return len(retrieved) or math.nan

    measures = {"cost": ir.Measure(cost, better="lower"), "total": ir.Measure(cost, summary="sum")}
    evaluate([{1}] * 3, [[1], [1, 2], []], measures).save(tmp_path / "result")
    result = ir.Result.load(tmp_path / "result")
    assert (dict(result), result.diagnostics.undefined["cost"]) == ({"cost": 1.5, "total": 3}, 1)
    with pytest.warns(ir.EvaluationWarning):
        assert "Lower is better for cost" in repr(ir.compare_results({"a": result}, test=None))


def test_bad_functions():
    sides = {"q": {1}}, {"q": [1]}
    for value in (None, "0.5", [1], 1j):
        assert "query 'q'" in refusal(ir.evaluate, *sides, lambda *_, value=value: value)
    assert "Two measures" in refusal(ir.evaluate, *sides, [calling("f1"), calling("recall")])
    assert "function" in refusal(ir.Measure, "AP")
    assert "'lower'" in refusal(ir.Measure, len, better="lowr")
    with pytest.raises(ZeroDivisionError) as caught:
        ir.evaluate(*sides, {"mine": lambda *_: 1 / 0})
    assert caught.value.__notes__ == ["In the measure 'mine', for query 'q'."]
