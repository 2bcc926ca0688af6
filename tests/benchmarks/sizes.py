"""Every call, from one query to very many: is any slow at some size?"""

from functools import partial

import numpy as np
from corners import command, from_labels, prepared, scoring

import irmetrics as ir

QUERIES = (1, 1_000, 100_000)


def accumulated(d):
    judged, _, ids, _ = d.arrays

    def call():
        accumulator = ir.Accumulator()
        for start in range(0, len(ids), 256):
            accumulator.add(judged[start : start + 256], ids[start : start + 256])
        return accumulator.result()

    return call


def diversity(d):
    subtopics = {q: {"x": list(docs)[::2], "y": list(docs)[:3]} for q, docs in d.dicts[0].items()}
    return scoring((ir.Qrels.from_subtopics(subtopics), prepared(d)[1]), ["alpha_nDCG@20"])


def comparing(test, d):
    judged, _, ids, _ = d.arrays
    systems = {"a": ids, "b": ids[:, ::-1].copy(), "c": np.roll(ids, 5, axis=1)}
    return partial(ir.compare, judged, systems, ["AP"], test=test if len(ids) > 1 else None)


def result(d):
    return scoring(prepared(d))()


def first_query(d):
    return next(iter(d.dicts[0]))


CALLS = {
    "`evaluate`, dicts": lambda d: scoring(d.dicts),
    "`evaluate`, id matrices": lambda d: scoring(d.arrays[::2]),
    "`evaluate`, `Qrels` and `Run`": lambda d: scoring(prepared(d)),
    "`evaluate`, TREC files": lambda d: scoring(d.trec()),
    "`evaluate`, `from_labels`": lambda d: from_labels(d.matrices()[1] > 1, d.arrays[3]),
    "`evaluate_scores`": lambda d: partial(ir.evaluate_scores, d.matrices()[1] > 1, d.arrays[3]),
    "`Accumulator`, 256 queries a part": accumulated,
    "`batch.recall`": lambda d: partial(ir.batch.recall, *d.arrays[::2]),
    "`irmetrics evaluate`": lambda d: command("evaluate", *d.trec()),
    "a function as a measure": lambda d: scoring(prepared(d), {"n": lambda _, ids: len(ids)}),
    "`alpha_nDCG@20`": diversity,
    "`INST` and `Compat`": lambda d: scoring(prepared(d), ["INST(max_rel=3)", "Compat"]),
    "`run[q]`": lambda d: partial(prepared(d)[1].__getitem__, first_query(d)),
    "`run.top(10)`": lambda d: partial(prepared(d)[1].top, 10),
    "`run.to_pandas()`": lambda d: prepared(d)[1].to_pandas,
    "`run.save`": lambda d: partial(prepared(d)[1].save, d.folder / "saved.txt"),
    "`result.save`": lambda d: partial(result(d).save, d.folder / "result.json"),
    "`result.interval`": lambda d: partial(result(d).interval, "AP"),
    "`compare`, three systems": partial(comparing, "randomization"),
    "`compare`, Tukey's test": partial(comparing, "tukey"),
    "`explain`": lambda d: partial(ir.explain, *prepared(d), first_query(d)),
    "`thresholds`": lambda d: partial(ir.thresholds, *prepared(d)),
    "`agreement`": lambda d: partial(ir.agreement, *[prepared(d)[0]] * 2),
    "`rbo`": lambda d: partial(ir.rbo, d.arrays[2], d.arrays[2][:, ::-1], p=0.9),
    "`pool`": lambda d: partial(ir.pool, [prepared(d)[1]] * 2, depth=10),
}
