"""Each workload beside its peer. A workload checks that the two agree before it is timed."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pytrec_eval
from generate import as_dicts, as_frames, as_trec_files, distinct_ids, judged_run
from timing import Process

import irmetrics as ir

MEASURES = {
    "AP": "map",
    "nDCG@10": "ndcg_cut_10",
    "RR": "recip_rank",
    "P@10": "P_10",
    "R@100": "recall_100",
}
TREC_EVAL = os.environ.get("TREC_EVAL") or shutil.which("trec_eval")
SPARSE = {"queries": 6980, "depth": 1000, "judged": 1, "relevant": 1}
JUDGED = {"queries": 250, "depth": 1000, "judged": 1250, "relevant": 70}


class Race(NamedTuple):
    peer: str
    ours: Callable
    theirs: Callable
    repeats: int = 7
    our_scale: float = 1  # from the time of a call to that of the workload
    their_scale: float = 1


class SkippedError(Exception):
    pass


def assert_close(ours, theirs, tolerance=1e-9):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def against_pytrec_eval(our_input, their_input, measures=MEASURES, families=None):
    def ours():
        return ir.evaluate(*our_input, measures)

    def theirs():
        qrels, run = their_input
        return pytrec_eval.RelevanceEvaluator(qrels, families or measures.values()).evaluate(run)

    result, expected = ours(), theirs()
    for name, their_name in measures.items():
        if not name.startswith(("gm_", "iprec", "11pt")):  # its version defines these otherwise
            column = [expected[str(query)][their_name] for query in result.query_ids]
            assert_close(result.per_query[name], column)
    return Race("pytrec_eval", ours, theirs)


def top_k(seed, folder):
    judged, labels, ids, _ = judged_run(seed, 100_000, 100, 10, 10)
    scores = np.broadcast_to(np.arange(100.0, 0, -1), ids.shape)
    return against_pytrec_eval((judged, ids), as_dicts((judged, labels, ids, scores)))


def dicts(shape, seed, folder, *, spell=str, rounded=False):
    *arrays, scores = judged_run(seed, **shape)
    arrays.append(scores.round() if rounded else scores)
    theirs = as_dicts(arrays)
    return against_pytrec_eval(theirs if spell is str else as_dicts(arrays, spell), theirs)


def all_trec(seed, folder):
    qrels, run = as_dicts(judged_run(seed, **JUDGED))
    families = pytrec_eval.supported_measures - {"runid", "relstring"}
    names = pytrec_eval.RelevanceEvaluator(qrels, families).evaluate({"0": run["0"]})["0"]
    return against_pytrec_eval((qrels, run), (qrels, run), {name: name for name in names}, families)


def files(shape, seed, folder):
    if TREC_EVAL is None:
        raise SkippedError(
            "no trec_eval. Run: micromamba create -y -p ~/trec_eval -c conda-forge trec_eval, "
            "and set TREC_EVAL=~/trec_eval/bin/trec_eval"
        )
    paths = as_trec_files(folder, *as_dicts(judged_run(seed, **shape)))
    flags = ["-mmap", "-mndcg_cut.10", "-mrecip_rank", "-mP.10", "-mrecall.100"]
    ours = Process(sys.executable, "-m", "irmetrics", "evaluate", *paths, "--no-progress")
    theirs = Process(TREC_EVAL, *flags, *paths)
    expected = {line.split()[0]: line.split()[2] for line in theirs().splitlines()}
    found = {MEASURES[line.split()[0]]: line.split()[1] for line in ours().splitlines()[1:]}
    assert found == expected, (found, expected)
    return Race("trec_eval", ours, theirs, 5)


def frames(seed, folder):
    import ir_measures
    import pandas

    qrels, run = as_frames(pandas.DataFrame, *as_dicts(judged_run(seed, **SPARSE)))
    parsed = {name: ir_measures.parse_measure(name) for name in MEASURES}
    ours = partial(ir.evaluate, qrels, run, MEASURES)
    theirs = partial(ir_measures.calc_aggregate, list(parsed.values()), qrels, run)
    expected = theirs()
    assert_close(list(ours().values()), [expected[measure] for measure in parsed.values()])
    return Race("ir_measures", ours, theirs, 3)


def scores(seed, folder, *, graded=False):
    from sklearn.metrics import ndcg_score

    rng, shape = np.random.default_rng(seed), (10_000, 500)
    labels = rng.integers(5, size=shape) if graded else (rng.random(shape) < 0.02).astype(int)
    values = (rng.normal(size=shape) + 0.5 * labels).round(4)

    def ours():
        return ir.evaluate(*ir.from_labels(labels, values), ["nDCG@10"])["nDCG@10"]

    theirs = partial(ndcg_score, labels, values, k=10)
    assert_close(ours(), theirs())
    return Race("scikit-learn", ours, theirs)


def one_query(seed, folder, calls=5000):
    qrels, run = as_dicts(judged_run(seed, 1, 100, 10, 10))
    run = {"0": {doc: 100.0 - at for at, doc in enumerate(run["0"])}}
    relevant, retrieved = set(qrels["0"]), list(run["0"])

    def ours():
        for _ in range(calls):
            value = ir.average_precision(relevant, retrieved)
        return value

    def theirs():
        for _ in range(calls):
            value = pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(run)["0"]["map"]
        return value

    assert_close(ours(), theirs())
    return Race("pytrec_eval", ours, theirs, 15, 1 / calls, 1 / calls)


def compare(seed, folder):
    from ranx.statistical_tests import fisher_randomization_test

    rng = np.random.default_rng(seed)
    ids = distinct_ids(rng, 6980, 100)
    systems = {f"system {n}": rng.permuted(ids, axis=1) for n in range(10)}
    ours = partial(ir.compare, ids[:, :10], systems, ["nDCG@10"], resamples=10_000)
    found, pair = ours(), ("system 0", "system 1")
    first, second = (found.results[name].per_query["nDCG@10"].copy() for name in pair)
    theirs = partial(fisher_randomization_test, first, second, 10_000)
    assert_close(found.p_value("nDCG@10", *pair, adjusted=False), theirs()[0], 0.03)
    return Race("ranx, one pair timed × 45", ours, theirs, 3, 1, 45)


def start(seed, folder):
    code = "import irmetrics as ir; print(ir.evaluate({1: {1}, 2: {2}}, {1: [1], 2: [1, 2]})['RR'])"
    ours, theirs = (
        Process(sys.executable, "-c", code),
        Process(sys.executable, "-c", "import numpy"),
    )
    assert float(ours()) == 0.75
    return Race("importing numpy", ours, theirs, 41)


# name: (input, the ratio aimed for, how to set it up)
WORKLOADS = {
    "top-k": ("100,000 × 100 integer ids, 10 relevant a query", 20, top_k),
    "dicts, sparse": ("6,980 × 1,000 scored text ids, 1 judged a query", 5, partial(dicts, SPARSE)),
    "dicts, judged": ("250 × 1,000; 1,250 judged and 70 relevant", 3, partial(dicts, JUDGED)),
    "dicts, tied": (
        "the same, scores rounded to whole numbers",
        2,
        partial(dicts, JUDGED, rounded=True),
    ),
    "dicts, integer ids": ("the same, `int` keys", 3, partial(dicts, JUDGED, spell=int)),
    "all_trec": ("the same, every measure that the peer has", 2, all_trec),
    "files, sparse": ("the sparse dicts as TREC files; whole process", 3, partial(files, SPARSE)),
    "files, judged": (
        "1,000 deeply judged queries; whole process",
        2,
        partial(files, {**JUDGED, "queries": 1000}),
    ),
    "frames": ("the sparse dicts as pandas frames", 5, frames),
    "scores": ("10,000 × 500 labels and scores, 2% relevant; nDCG@10", 20, scores),
    "scores, graded": ("the same, labels 0 to 4", 4, partial(scores, graded=True)),
    "one query": ("AP of a list of 100 ids, 10 relevant", 0.8, one_query),
    "compare": ("10 systems, 6,980 × 100, 45 pairs, 10,000 resamples; nDCG@10", 100, compare),
    "start": ("a new process imports and scores two queries", 1 / 1.3, start),
}
