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
from typing import TYPE_CHECKING

from irmetrics.errors import EvaluationWarning, InputError

__version__ = "0.3.0"
__all__ = [
    "Accumulator",
    "Agreement",
    "Comparison",
    "Contingency",
    "Description",
    "Diagnostics",
    "Estimate",
    "EvaluationWarning",
    "Explanation",
    "Groups",
    "InputError",
    "Measure",
    "Pair",
    "Point",
    "Qrels",
    "Result",
    "Run",
    "SameClass",
    "Sample",
    "Settings",
    "SideBySide",
    "Thresholds",
    "agreement",
    "average_precision",
    "batch",
    "compare",
    "compare_results",
    "contingency",
    "dcg",
    "estimate",
    "evaluate",
    "evaluate_embeddings",
    "evaluate_scores",
    "evaluate_spans",
    "explain",
    "f1",
    "f_alpha",
    "f_beta",
    "f_measure",
    "fallout",
    "from_labels",
    "from_ranked",
    "generality",
    "loss_ratio",
    "mean_rank",
    "ndcg",
    "pool",
    "precision",
    "r_precision",
    "rank_compactness",
    "rank_correlation",
    "rbo",
    "recall",
    "reciprocal_rank",
    "same_class",
    "side_by_side",
    "success",
    "thresholds",
]

if TYPE_CHECKING:
    from irmetrics import batch
    from irmetrics import curves as curves
    from irmetrics import plot as plot
    from irmetrics.analysis.agreement import Agreement, agreement
    from irmetrics.analysis.estimates import Estimate, Sample, estimate
    from irmetrics.analysis.explanation import Explanation, explain
    from irmetrics.analysis.pools import pool
    from irmetrics.analysis.similarity import rank_correlation, rbo
    from irmetrics.analysis.thresholds import Point, Thresholds, thresholds
    from irmetrics.comparison.compare import compare, compare_results, side_by_side
    from irmetrics.comparison.families import Settings
    from irmetrics.comparison.leaderboard import SideBySide
    from irmetrics.comparison.report import Comparison, Pair
    from irmetrics.data.describe import Description
    from irmetrics.data.labels import from_labels, from_ranked
    from irmetrics.data.qrels import Qrels
    from irmetrics.data.run import Run
    from irmetrics.evaluation.blocks import Accumulator, evaluate_scores
    from irmetrics.evaluation.embeddings import evaluate_embeddings
    from irmetrics.evaluation.evaluate import evaluate
    from irmetrics.evaluation.spans import evaluate_spans
    from irmetrics.measures.catalog import Measure
    from irmetrics.measures.contingency import Contingency, f_measure
    from irmetrics.readers.classes import SameClass, same_class
    from irmetrics.results.diagnostics import Diagnostics
    from irmetrics.results.result import Groups, Result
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
else:
    # Each name is loaded on first use, so that a first result waits only for what it needs.
    _LATE_MODULES = ("batch", "curves", "plot")
    _LATE_NAMES = {  # and the rest are in `single`
        "analysis.agreement": ("Agreement", "agreement"),
        "analysis.estimates": ("Estimate", "Sample", "estimate"),
        "analysis.explanation": ("Explanation", "explain"),
        "analysis.pools": ("pool",),
        "analysis.similarity": ("rank_correlation", "rbo"),
        "analysis.thresholds": ("Point", "Thresholds", "thresholds"),
        "comparison.compare": ("compare", "compare_results", "side_by_side"),
        "comparison.families": ("Settings",),
        "comparison.leaderboard": ("SideBySide",),
        "comparison.report": ("Comparison", "Pair"),
        "data.describe": ("Description",),
        "data.labels": ("from_labels", "from_ranked"),
        "data.qrels": ("Qrels",),
        "data.run": ("Run",),
        "evaluation.blocks": ("Accumulator", "evaluate_scores"),
        "evaluation.embeddings": ("evaluate_embeddings",),
        "evaluation.evaluate": ("evaluate",),
        "evaluation.spans": ("evaluate_spans",),
        "measures.catalog": ("Measure",),
        "measures.contingency": ("Contingency", "f_measure"),
        "readers.classes": ("SameClass", "same_class"),
        "results.diagnostics": ("Diagnostics",),
        "results.result": ("Groups", "Result"),
    }

    def __getattr__(name: str) -> object:
        if name in _LATE_MODULES:
            return _import_module(f"irmetrics.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'irmetrics' has no attribute {name!r}")
        module = next((each for each, names in _LATE_NAMES.items() if name in names), "single")
        value = globals()[name] = getattr(_import_module(f"irmetrics.{module}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*__all__, *_LATE_MODULES, "__version__"})
