"""`evaluate`: many measures in one pass."""

from __future__ import annotations

from irmetrics.errors import warn
from irmetrics.evaluation.plan import Options, plan_for
from irmetrics.evaluation.systems import evaluate_systems
from irmetrics.hints import Duplicates, Order, Sizes, Source, Ties
from irmetrics.names.listing import DEFAULT_MEASURES, Measures
from irmetrics.public import public
from irmetrics.results.result import Result


@public
def evaluate(
    qrels: Source,
    run: Source,
    measures: Measures = DEFAULT_MEASURES,
    *,
    collection_size: Sizes | None = None,
    skip_missing: bool = False,
    skip_no_relevant: bool | None = None,
    order: Order | None = None,
    duplicates: Duplicates = "error",
    ties: Ties | None = None,
    progress: bool = False,
) -> Result:
    """Score a run on many measures in one pass.

    Every query that has a judgment counts. A run file whose lines are grouped by query is read a
    part at a time, so it may be of any size. Doubtful input gives an `EvaluationWarning`.

    >>> import irmetrics as ir
    >>> ir.evaluate({"q": {"a", "b"}}, {"q": ["a", "x", "b"]}, ["recall@2", "mean_rank"])
    measure      mean  queries
    recall@2   0.5000        1
    mean_rank  2.0000        1
    """
    options = Options.among(locals())
    result = Result(evaluate_systems(qrels, {"": run}, plan_for(measures), options)[""])
    warn(result._warnings())
    return result
