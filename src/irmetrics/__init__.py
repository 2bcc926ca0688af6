"""Measures of how well a search system works.

Judgments come first everywhere, results second, and options are keyword-only.

>>> import irmetrics as ir
>>> ir.recall({"a", "b"}, ["a", "x"])
0.5
>>> ir.batch.recall([{1, 2}, {7}], [[2, 9, 1], [3, 4]]).tolist()
[1.0, 0.0]
>>> ir.evaluate({"q": {"a": 1}}, {"q": {"a": 0.2, "x": 0.9}}, ["RR"])["RR"]
0.5
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from irmetrics import batch
from irmetrics.data.labels import from_labels
from irmetrics.data.qrels import Qrels
from irmetrics.data.ranked import from_ranked
from irmetrics.data.run import Run
from irmetrics.errors import EvaluationWarning, InputError
from irmetrics.evaluation.evaluate import evaluate
from irmetrics.measures.contingency import Contingency
from irmetrics.results.result import Result
from irmetrics.single import (
    average_precision,
    contingency,
    dcg,
    f1,
    f_alpha,
    f_beta,
    fallout,
    generality,
    loss_ratio,
    mean_rank,
    ndcg,
    precision,
    r_precision,
    rank_compactness,
    recall,
    reciprocal_rank,
    success,
)

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Contingency",
    "EvaluationWarning",
    "InputError",
    "Qrels",
    "Result",
    "Run",
    "average_precision",
    "batch",
    "compare",
    "contingency",
    "dcg",
    "evaluate",
    "f1",
    "f_alpha",
    "f_beta",
    "fallout",
    "from_labels",
    "from_ranked",
    "generality",
    "loss_ratio",
    "mean_rank",
    "ndcg",
    "precision",
    "r_precision",
    "rank_compactness",
    "recall",
    "reciprocal_rank",
    "success",
]

if _TYPE_CHECKING:
    from irmetrics import curves as curves
    from irmetrics import plot as plot
    from irmetrics.comparison import Comparison, compare
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that a first result does not wait for them.
        if name in ("compare", "Comparison"):
            return getattr(_import_module("irmetrics.comparison"), name)
        if name in ("curves", "plot"):
            return _import_module(f"irmetrics.{name}")
        raise AttributeError(f"module 'irmetrics' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "curves", "plot"})
