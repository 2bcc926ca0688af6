"""`evaluate`: many measures in one pass."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from irmetrics.evaluation.systems import Options, doubts, evaluate_systems, warn
from irmetrics.names.parser import DEFAULT_MEASURES, parse_measures
from irmetrics.results.result import Result


def evaluate(
    qrels: Any,
    run: Any,
    measures: str | Iterable[str] = DEFAULT_MEASURES,
    *,
    collection_size: Any = None,
    skip_missing: bool = False,
    skip_no_relevant: bool | None = None,
    order: str | None = None,
    duplicates: str = "error",
    ties: str | None = None,
    progress: bool = False,
) -> Result:
    """Score a run on many measures in one pass.

    `qrels` and `run` are mappings by query id, sequences, arrays, frames, records, paths, open
    files, or a `Qrels` and a `Run`. A measure is named as in "nDCG@10" or "AP(rel=2)".

    Every query that has a judgment counts. One that the run lacks is an empty ranking, unless
    `skip_missing`; one with no label above 0 counts too, unless `skip_no_relevant`.
    `collection_size` is a number, one for each query, or "judged". `order` and `duplicates` are as
    for `Run`. `ties` is "id" (descending, as text), "input", "expected", "best" or "worst".
    `progress` shows a bar while files are read. Doubtful input gives an `EvaluationWarning`.

    >>> import irmetrics as ir
    >>> ir.evaluate({"q": {"a", "b"}}, {"q": ["a", "x", "b"]}, ["recall@2", "mean_rank"])
    measure      mean  queries
    recall@2   0.5000        1
    mean_rank  2.0000        1
    """
    options = Options(
        collection_size, skip_missing, skip_no_relevant, order, duplicates, ties, progress
    )
    scores = evaluate_systems(qrels, {"": run}, parse_measures(measures), options)
    warn(doubts(scores))
    return Result(scores[""])
