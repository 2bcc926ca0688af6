"""Workloads with the ids that RAG systems have, and small calls. polars gets one thread."""

import os
import uuid
from functools import partial

import numpy as np
import pytrec_eval
from generate import as_dicts, as_frames, judged_run
from jobs import on_one_thread, optional
from peers import Race, against_pytrec_eval, assert_close

import irmetrics as ir

os.environ["POLARS_MAX_THREADS"] = "1"  # it is read when polars is imported
WORDS = [
    "the",
    "of",
    "history",
    "river",
    "national",
    "list",
    "football",
    "election",
    "station",
    "album",
    "church",
    "county",
]


def as_uuid(number):
    return str(uuid.UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


def as_url(number):
    folder = f"{WORDS[number % 12]}/{WORDS[number % 7]}"
    return f"https://docs.example.org/{folder}/v2/page-{number}.html#part-{number % 9}"


def as_title(number):
    words = " ".join(WORDS[number // 3**place % 12] for place in range(16))
    return f"{words[: 70 + number % 40]} ({number})".capitalize()


SPELLINGS = {"UUIDs": as_uuid, "URLs": as_url, "titles": as_title}


def long_ids(spell, judged, seed, folder):
    dicts = as_dicts(judged_run(seed, 300, 1000, judged, min(judged, 20)), spell)
    return against_pytrec_eval(dicts, dicts)


def polars_query(qrels, run):
    import polars as pl

    query, rank, gain = "query_id", pl.col("rank"), pl.col("relevance")
    place = pl.int_range(1, pl.len() + 1)
    relevant = qrels.lazy().filter(gain > 0)
    ideal = relevant.group_by(query).agg(
        total=pl.len(), best=(gain.sort(descending=True) / (place + 1).log(2)).head(10).sum()
    )
    ranked = run.lazy().with_columns(
        rank=pl.col("score").rank("ordinal", descending=True).over(query)
    )
    hits = (
        ranked.join(relevant, on=[query, "doc_id"])
        .group_by(query)
        .agg(
            precisions=(rank.rank() / rank).sum(),
            dcg=(gain / (rank + 1).log(2)).filter(rank <= 10).sum(),
            first=1 / rank.min(),
            top=(rank <= 10).sum() / 10,
            found=(rank <= 100).sum(),
        )
    )
    values = ideal.join(hits, on=query, how="left").fill_null(0)
    total = pl.col("total")
    measures = pl.col("precisions") / total, pl.col("dcg") / pl.col("best"), "first", "top"
    return values.select(*measures, pl.col("found") / total).mean().collect().row(0)


def frames(library, as_categories, seed, folder):
    import pandas as pd
    import polars as pl

    *arrays, scores = judged_run(seed, 5000, 100, 5, 5)
    scores = scores - np.arange(100) * 1e-7  # the query has no rule for ties
    dicts = as_dicts((*arrays, scores), as_uuid)
    dicts = [{as_uuid(-int(query) - 1): docs for query, docs in side.items()} for side in dicts]
    in_polars = as_frames(pl.DataFrame, *dicts)
    kinds = dict.fromkeys(("query_id", "doc_id"), "category")
    if as_categories:
        in_polars = [frame.cast(dict.fromkeys(kinds, pl.Categorical)) for frame in in_polars]
    sides = in_polars
    if library != "polars":
        sides = [x.astype(kinds) if as_categories else x for x in as_frames(pd.DataFrame, *dicts)]
    if library == "Arrow":
        import pyarrow

        sides = list(map(pyarrow.Table.from_pandas, sides))
    ours, theirs = (
        partial(ir.evaluate, *sides, ["AP", "nDCG@10", "RR", "P@10", "R@100"]),
        partial(polars_query, *in_polars),
    )
    assert_close(list(ours().values()), theirs())
    return Race("a polars query", ours, theirs)


def one_graded_query(form, seed, folder):
    *arrays, _ = judged_run(seed, 1, 100, 20, 10)
    qrels, run = as_dicts((*arrays, np.arange(100.0, 0, -1)[None]))
    relevant, retrieved = qrels["0"], form(run["0"])

    def ours():
        return [ir.ndcg(relevant, retrieved) for _ in range(1000)][-1]

    def theirs():
        evaluator = partial(pytrec_eval.RelevanceEvaluator, qrels, ["ndcg"])
        return [evaluator().evaluate(run) for _ in range(1000)][-1]["0"]["ndcg"]

    assert_close(ours(), theirs())
    return Race("pytrec_eval", ours, theirs, 7, 1e-3, 1e-3)


def lightgbm_metric(groups, size, seed, folder):
    lightgbm, rng = optional("lightgbm", "lightgbm"), np.random.default_rng(seed)
    sizes = rng.integers(size // 2, size * 3 // 2, groups)
    labels = rng.choice(5, sizes.sum(), p=[0.5, 0.3, 0.14, 0.04, 0.02])
    scores = rng.normal(labels, 2)
    settings = {"objective": "lambdarank", "metric": "ndcg", "eval_at": 10, "verbose": -1}
    data = lightgbm.Dataset(scores[:, None], labels, group=sizes, init_score=scores)
    theirs = lightgbm.Booster(settings | {"num_threads": 1}, data).eval_train
    name, options = (
        "nDCG(gain=exponential, empty=1)@10",
        {"ties": "input", "skip_no_relevant": False},
    )
    ours = partial(ir.evaluate_scores, labels, scores, name, group_sizes=sizes, **options)
    assert_close(ours()[name], theirs()[0][2])
    return Race("LightGBM's own, prepared", ours, theirs)


def accumulator(seed, folder):
    rng = np.random.default_rng(seed)
    scores, targets = (
        rng.standard_normal((20, 256, 20_000), np.float32),
        rng.integers(99, size=(20, 256)),
    )
    np.put_along_axis(scores, targets[..., None], rng.normal(3, 1, (20, 256, 1)), axis=2)

    def ours():
        total = ir.Accumulator(["RR", "success@10"])
        for batch in zip(targets, scores, strict=True):
            total.add(*ir.from_labels(*batch))
        return list(total.result().values())

    def theirs():
        own = np.take_along_axis(scores, targets[..., None], axis=2)
        ranks = 1 + np.array([(x > y).sum(1) for x, y in zip(scores, own, strict=True)])
        return (1 / ranks).mean(), (ranks <= 10).mean()

    assert_close(ours(), theirs(), 1e-6)
    return on_one_thread(Race("`(scores > own).sum(1)`", ours, theirs))


WORKLOADS = {
    **{
        f"dicts, {name}, {judged} judged": ("300 × 1,000", 2, partial(long_ids, spell, judged))
        for name, spell in SPELLINGS.items()
        for judged in (5, 50)
    },
    **{
        f"{library}, {'categories' if as_categories else 'strings'}": (
            "5,000 × 100 rows of UUIDs",
            0.6,
            partial(frames, library, as_categories),
        )
        for library in ("pandas", "polars", "Arrow")
        for as_categories in (False, True)
    },
    "one graded query, a list": ("100 ids, 20 judged; nDCG", None, partial(one_graded_query, list)),
    "one graded query, a dict": ("the same", None, partial(one_graded_query, dict)),
    "LightGBM, large groups": ("6,000 × 120; nDCG@10", None, partial(lightgbm_metric, 6000, 120)),
    "LightGBM, small groups": ("50,000 × 10", None, partial(lightgbm_metric, 50_000, 10)),
    "Accumulator": (
        "20 batches of 256 × 20,000, one target a row; RR, success@10",
        None,
        accumulator,
    ),
}
