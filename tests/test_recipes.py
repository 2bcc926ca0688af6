"""The recipes, as the docs have them. A few rows of its shape stand in for an absent library."""

import doctest
import math
import re
from types import SimpleNamespace as Stub

import numpy as np
import pandas as pd
import pytest
import sklearn
from pytest import approx
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, ndcg_score
from sklearn.model_selection import GroupKFold, cross_val_score
from statsmodels.stats.power import TTestPower
from support import DATA, ROOT, needs_data

import irmetrics as ir

# Each search finds q1's relevant document second, and q2's first.
COLLECTION = {
    "qrels": {"q1": {"a": 2}, "q2": {"c": 1}},
    "query_ids": ["q1", "q2"],
    "queries": ["Who?", "Why?"],
    "query_vectors": [0, 1],
    "doc_ids": ["a", "b", "c"],
    "texts": ["A.", "B.", "C."],
}
RANKINGS = {"q1": ["b", "a"], "q2": ["c", "b"]}
NDCG = (1 / math.log2(3) + 1) / 2


def code_under(heading):
    page = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    return re.search(rf"# {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


def follow(heading, **given):
    names = {"ir": ir, **COLLECTION, **given}
    exec(code_under(heading), names)
    return Stub(**names)


def retrieve(tokens, corpus, k):
    return np.array(corpus)[[[1, 0], [2, 1]]], np.array([[2.5, 1], [3, 0]], np.float32)


def search(vector):
    hits = [
        {"id": doc, "text": "A text.", "vector": [0.5], "_distance": 0.1 + at}
        for at, doc in enumerate(list(RANKINGS.values())[vector])
    ]
    return Stub(limit=lambda k: Stub(to_list=lambda: hits))


CHROMAS = {"ids": list(RANKINGS.values()), "distances": [[0.1, 0.9], [0.2, 0.3]], "uris": None}
TERRIERS = pd.DataFrame(
    [(q, "Who?", 7, doc, 2.5 - at, at) for q in RANKINGS for at, doc in enumerate(RANKINGS[q])],
    columns=["qid", "query", "docid", "docno", "score", "rank"],
)
SEARCHES = {
    "bm25s": {"bm25s": Stub(tokenize=list), "retriever": Stub(retrieve=retrieve)},
    "Chroma": {"collection": Stub(query=lambda query_embeddings, n_results: CHROMAS)},
    "LanceDB": {"table": Stub(search=search)},
    "PyTerrier": {"pipeline": lambda topics: TERRIERS, "topics": None},
}


@pytest.mark.parametrize("library", SEARCHES)
def test_a_search_gives_rankings_of_real_ids(library):
    assert dict(follow(library, **SEARCHES[library]).run) == RANKINGS


def test_sentence_transformers():
    model = Stub(
        encode_query=lambda texts: np.array([[2, 0.5], [0, 1]], np.float32),
        encode_document=lambda texts: np.array([[9, 9], [1, 0], [0, 1]], np.float32),
        similarity_fn_name="cosine",
    )
    library = Stub(base=Stub(evaluation=Stub(BaseEvaluator=object)))
    evaluator = follow("sentence-transformers", sentence_transformers=library).Evaluator()
    assert evaluator(model, output_path=None, epoch=1) == approx(
        {"nDCG@10": NDCG, "mean_rank": 1.5}
    )


def test_spans_from_chunks_and_quotes():
    chunk = Stub(page_content="two three", metadata={"source": "m", "start_index": 4})
    given = {"text_of": {"m": "one two three one"}, "retrieved": {"q": [chunk]}}
    heading = "Spans from LangChain and from quotes"
    result = follow(heading, quotes={"q": [("m", "one two")]}, **given).result
    assert dict(result) == approx({"recall": 3 / 7, "precision": 3 / 9, "iou": 3 / 13})
    with pytest.raises(AssertionError, match="twice"):
        follow(heading, quotes={"q": [("m", "one")]}, **given)


def test_a_scorer_with_groups():
    rng = np.random.default_rng(0)
    features, qid = rng.normal(size=(200, 3)), np.arange(200) // 20
    labels = (features[:, 0] + rng.normal(size=200)).round().clip(0, 3)
    tools = {x.__name__: x for x in (sklearn, make_scorer, cross_val_score, GroupKFold)}
    folds = follow("scikit-learn", model=Ridge(), X=features, y=labels, qid=qid, **tools).folds
    expected = []
    for train, test in GroupKFold().split(features, labels, qid):
        scores = Ridge().fit(features[train], labels[train]).predict(features[test])
        expected.append(ndcg_score(labels[test].reshape(-1, 20), scores.reshape(-1, 20), k=10))
    assert folds == approx(expected)


def test_a_metric_for_boosting():
    labels, sizes = np.array([1, 0, 1, 0, 0], np.float32), np.array([3, 2], np.uint32)
    data, recipe = (
        Stub(get_label=lambda: labels, get_group=lambda: sizes),
        follow("LightGBM and XGBoost"),
    )
    predictions = np.array([0.3, 0.9, 0.2, 0.5, 0.4], np.float32)
    assert recipe.for_lightgbm(predictions, data) == ("AP", approx((1 / 2 + 2 / 3) / 2), True)
    assert recipe.for_xgboost(predictions, data) == ("AP", approx((1 / 2 + 2 / 3) / 2))


def test_mlflow():
    logged = {}
    follow("MLflow", mlflow=Stub(log_metrics=logged.update), run=RANKINGS)
    assert logged == approx({"ndcg_at_10": NDCG, "map": 0.25})


def example_in(page, start):
    examples = doctest.DocTestParser().get_examples((ROOT / "docs" / page).read_text("utf-8"))
    return next(example.source for example in examples if example.source.startswith(start))


def test_the_number_of_queries_is_about_what_a_power_analysis_gives():
    needed = eval(example_in("comparing.md", "round(((1.96"), {"spread": 0.2})
    assert needed == approx(TTestPower().solve_power(0.05 / 0.2, alpha=0.05, power=0.8), abs=3)


@pytest.fixture
def audited_interval():
    names = {"np": np}
    for start in ("from scipy.stats", "def audited_interval"):
        exec(example_in("judging.md", start), names)
    return names["audited_interval"]


def test_an_audit_covers_the_true_mean_despite_a_models_bias(audited_interval):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        people = rng.beta(2, 2, 200)  # whose mean is a half
        model = 0.2 + 0.8 * people + rng.normal(0, 0.1, 200)
        results = (ir.Result.from_values({"m": dict(enumerate(x))}) for x in (model, people[:15]))
        low, high = audited_interval(*results, "m")
        covered += low < 0.5 < high and high - low < 0.25
    assert 0.91 < covered / 300 < 0.99


@needs_data
def test_the_docs_figures_on_llmjudge(audited_interval):
    people, model, ranker = (
        ir.Qrels(DATA / "llmjudge" / f"{name}.gz")
        for name in ("human", "willia-umbrela1", "Olz-gpt4o")
    )
    by_people, by_model = (
        ir.evaluate(x, ranker.to_dict(), "nDCG@10", ties="id") for x in (people, model)
    )
    assert [*by_model.interval("nDCG@10"), by_people["nDCG@10"]] == approx(
        [0.72, 0.85, 0.68], abs=0.005
    )
    low, high = audited_interval(by_model, by_people.only(by_people.query_ids[:8]), "nDCG@10")
    assert low < by_people["nDCG@10"] < high
