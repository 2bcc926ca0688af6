"""Every form, shape, tie rule and interface, at two sizes: where is the library slowest?"""

import contextlib
import gzip
import io
import json
import random
from collections import namedtuple
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas
import polars
import scipy.sparse
from generate import as_dicts, as_frames, as_rows, as_trec_files, judged_run, write_lines

import irmetrics as ir
from irmetrics.cli import main

ScoredDoc = namedtuple("ScoredDoc", "query_id doc_id score")


class Inputs:
    """One evaluation with this many retrieved documents, in whichever form is asked for."""

    def __init__(self, seed, folder, size, depth=200, judged=20, relevant=10):
        self.seed, self.folder, self.size = seed, folder, size
        self.arrays = judged_run(seed, size // depth, depth, judged, relevant)

    @cached_property
    def dicts(self):
        return as_dicts(self.arrays)

    def reshaped(self, *shape):
        return Inputs(self.seed, self.folder, self.size, *shape)

    def rescored(self, change):
        return as_dicts((*self.arrays[:3], change(self.arrays[3])))

    def file(self, name, template, header="", rows=None):
        rows = as_rows(self.dicts[1]) if rows is None else rows
        return self.dicts[0], write_lines(self.folder / name, template, rows, header)

    def trec(self, dicts=None):
        return as_trec_files(self.folder, *(dicts or self.dicts))

    def matrices(self):
        rng = np.random.default_rng(self.seed)
        shape = self.arrays[3].shape
        return rng.random(shape) < 0.05, rng.normal(size=shape).round(3)


def scoring(sides, measures=("AP", "nDCG@10", "RR", "P@10", "R@100"), **options):
    return partial(ir.evaluate, *sides, measures, **options)


def from_labels(labels, scores, **options):
    return lambda: scoring(ir.from_labels(labels, scores, **options))()


def each_ranking(d, convert):
    return scoring((d.dicts[0], {query: convert(docs) for query, docs in d.dicts[1].items()}))


def shuffled(items):
    items = list(items)
    random.Random(0).shuffle(items)
    return items


def gzipped(d):
    qrels, run = d.trec()
    Path(run + ".gz").write_bytes(gzip.compress(Path(run).read_bytes(), 1))
    return scoring((qrels, run + ".gz"))


def json_document(d):
    (d.folder / "run.json").write_text(json.dumps(d.dicts[1]))
    return scoring((d.dicts[0], d.folder / "run.json"))


def from_ranked(d):
    labels = d.matrices()[0].astype(int).tolist()
    return lambda: scoring(ir.from_ranked(labels, n_relevant="listed"))()


def grouped(d):
    labels, scores = d.matrices()
    groups = np.random.default_rng(d.seed).integers(len(labels), size=labels.size)
    return from_labels(labels.ravel(), scores.ravel(), groups=groups)


def one_long_among_short(d):
    judged, _, ids, scores = d.reshaped(10, 2, 2).arrays
    half = len(ids) // 2
    run = [
        dict(zip(*row, strict=True))
        for row in zip(ids[:half].tolist(), scores[:half, ::-1].tolist(), strict=True)
    ]
    run.append(dict(enumerate(scores[half:].ravel().tolist())))
    return scoring((judged[: half + 1], run), order="score")


def one_by_one(d):
    pairs = [(set(d.dicts[0][query]), list(docs)) for query, docs in d.dicts[1].items()]
    return lambda: [ir.recall(*pair, k=10) for pair in pairs]


def command(*arguments):
    def call():
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            assert main(arguments) == 0

    return call


def tied(ties, d):
    return scoring(d.rescored(np.zeros_like), ties=ties)


def prepared(d):
    return ir.Qrels(d.dicts[0]), ir.Run(d.dicts[1])


def comparing(test, d):
    judged, _, ids, _ = d.reshaped(100, 10, 10).arrays
    half = len(ids) // 2
    systems = {"a": ids[:half], "b": ids[:half, ::-1].copy()}
    return partial(ir.compare, judged[:half], systems, test=test)


def result_of(d):
    """A result with a query for each retrieved document."""
    return scoring(d.reshaped(1, 1, 1).arrays[::2])()


def stored(d):
    result_of(d).save(d.folder / "result.json")
    return partial(ir.Result.load, d.folder / "result.json")


def many_cutoffs(d):
    labels, scores = d.reshaped(1000).matrices()
    return scoring(
        ir.from_labels(labels | (scores > 0), scores), [f"AP@{k}" for k in range(1, 1000, 2)]
    )


TREC_LINE = "{0} Q0 {1} {2} {3} system"
URL = "https://example.org/collection/segment-{0}/documents/{0}.html".format
JSON_LINE = '{{"query_id": "{0}", "doc_id": "{1}", "score": {3}}}'
CORNERS = {
    "id matrices": lambda d: scoring(d.arrays[::2]),
    "id matrices of text": lambda d: scoring([ids.astype(str) for ids in d.arrays[::2]]),
    "lists of integers": lambda d: scoring([ids.tolist() for ids in d.arrays[::2]]),
    "lists of arrays": lambda d: scoring([list(ids) for ids in d.arrays[::2]]),
    "lists of text": lambda d: each_ranking(d, list),
    "dicts": lambda d: scoring(d.dicts),
    "dicts in no order": lambda d: each_ranking(d, lambda docs: dict(shuffled(docs.items()))),
    "dicts, numpy keys": lambda d: scoring(as_dicts(d.arrays, np.int64)),
    "dicts, accented ids": lambda d: scoring(as_dicts(d.arrays, "café-{}".format)),
    "dicts, passages as ids": lambda d: scoring(as_dicts(d.arrays, ("Passage {0}. " * 30).format)),
    "pairs": lambda d: each_ranking(d, lambda docs: list(docs.items())),
    "records in lists": lambda d: each_ranking(
        d, lambda docs: [{"corpus_id": doc, "score": score} for doc, score in docs.items()]
    ),
    "named tuples": lambda d: scoring(
        (d.dicts[0], [ScoredDoc(query, doc, x) for query, doc, _, x in as_rows(d.dicts[1])])
    ),
    "pandas": lambda d: scoring(as_frames(pandas.DataFrame, *d.dicts)),
    "polars": lambda d: scoring(as_frames(polars.DataFrame, *d.dicts)),
    "Qrels and Run, made before": lambda d: scoring(prepared(d)),
    "masks": lambda d: scoring((d.matrices()[0], d.matrices()[1] > 1), ["f1", "fallout"]),
    "from_labels": lambda d: from_labels(*d.matrices()),
    "from_labels, sparse": lambda d: from_labels(
        scipy.sparse.csr_array(d.matrices()[0]), d.matrices()[1]
    ),
    "from_labels, exclude": lambda d: from_labels(*d.matrices(), exclude=d.matrices()[0][::-1]),
    "from_labels, mixed groups": grouped,
    "from_ranked": from_ranked,
    "TREC files": lambda d: scoring(d.trec()),
    "TREC, .gz": gzipped,
    "TREC, 60-byte ids": lambda d: scoring(d.trec(as_dicts(d.arrays, URL))),
    "TREC, 17-digit scores": lambda d: scoring(d.trec(d.rescored(lambda scores: scores / 7))),
    "TREC, exponents": lambda d: scoring(d.file("run.txt", "{0} Q0 {1} {2} {3:e} system")),
    "TREC, lines shuffled": lambda d: scoring(
        d.file("run.txt", TREC_LINE, rows=shuffled(as_rows(d.dicts[1])))
    ),
    "three columns": lambda d: scoring(d.file("run.tsv", "{0}\t{1}\t{2}")),
    "CSV": lambda d: scoring(d.file("run.csv", "{0},{1},{3}", "qid,docno,score\n")),
    "CSV, quoted": lambda d: scoring(d.file("run.csv", '"{0}","{1}",{3}', "qid,docno,score\n")),
    "JSON": json_document,
    "JSON Lines": lambda d: scoring(d.file("run.jsonl", JSON_LINE)),
    "queries of one document, matrices": lambda d: scoring(d.reshaped(1, 1, 1).arrays[::2]),
    "queries of five documents, dicts": lambda d: scoring(d.reshaped(5, 1, 1).dicts),
    "queries of five documents, TREC": lambda d: scoring(d.reshaped(5, 1, 1).trec()),
    "one ranking, dicts": lambda d: scoring(d.reshaped(d.size, 1000, 500).dicts),
    "one long ranking among short": one_long_among_short,
    **{
        f"all scores equal, {t}": partial(tied, t)
        for t in ("id", "input", "expected", "best", "worst")
    },
    "all_trec": lambda d: scoring(d.dicts, "all_trec"),
    "founding and high-recall measures": lambda d: scoring(
        d.dicts,
        ["fallout", "f1", "mean_rank", "rank_compactness", "wss", "normalized_precision"],
        collection_size="judged",
    ),
    "AP at 500 cutoffs, half of all cells relevant": many_cutoffs,
    "a million queries, saved": lambda d: partial(result_of(d).save, d.folder / "result.json"),
    "a million queries, loaded": stored,
    "a million queries, in ten groups": lambda d: partial(result_of(d).by, np.arange(d.size) % 10),
    "map_docs": lambda d: partial(prepared(d)[1].map_docs, lambda chunk: chunk[:-1]),
    "without": lambda d: partial(prepared(d)[1].without, d.dicts[0]),
    "ir.recall, query by query": one_by_one,
    "ir.batch.recall": lambda d: partial(ir.batch.recall, *d.arrays[::2], k=10),
    **{f"compare, {test}": partial(comparing, test) for test in ("randomization", "t", "wilcoxon")},
    "describe": lambda d: prepared(d)[1].describe,
    "irmetrics check": lambda d: command("check", *d.trec()),
    "irmetrics evaluate": lambda d: command("evaluate", *d.trec()),
    "irmetrics trec_eval": lambda d: command("trec_eval", "-mmap", "-mndcg_cut.10", *d.trec()),
    "irmetrics trec_eval -q -m all_trec": lambda d: command(
        "trec_eval", "-q", "-mall_trec", *d.trec()
    ),
}
