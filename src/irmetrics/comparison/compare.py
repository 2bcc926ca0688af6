"""`compare` and `compare_results`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from irmetrics.comparison.aligning import aligned
from irmetrics.comparison.report import Comparison
from irmetrics.comparison.settings import Correction, Settings, Test, settings_among
from irmetrics.comparison.testing import families_of, unreachable
from irmetrics.errors import shown, warn
from irmetrics.evaluation.plan import Options, Plan, plan_for
from irmetrics.evaluation.systems import evaluate_systems, named_systems, warnings_of
from irmetrics.hints import Duplicates, Order, Sizes, Source, Ties
from irmetrics.measures.requests import Request, make_request
from irmetrics.names.listing import DEFAULT_MEASURES, Measures
from irmetrics.public import public
from irmetrics.results.result import Result
from irmetrics.results.scores import Scores

_RECALL_GAP = 0.1


@public
def compare(
    qrels: Source,
    systems: Mapping[str, Source],
    measures: Measures = DEFAULT_MEASURES,
    *,
    baseline: str | None = None,
    test: Test | None = "randomization",
    correction: Correction | None = "holm",
    alpha: float = 0.05,
    resamples: int | None = None,
    seed: int = 0,
    collection_size: Sizes | None = None,
    skip_missing: bool = False,
    skip_no_relevant: bool | None = None,
    order: Order | None = None,
    duplicates: Duplicates = "error",
    ties: Ties | None = None,
    progress: bool = False,
) -> Comparison:
    """Score several runs on the same queries, and test their differences.

    Tests are paired and two-sided. Systems that agree on every query have p = 1. A query where
    either value is NaN leaves that pair's test, and an infinite value is an error. A measure
    whose summary is no mean is shown untested.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}] * 6, {"good": [[1, 2]] * 6, "poor": [[2, 1]] * 6}, ["RR"])
    >>> c.results["poor"]["RR"], c.p_value("RR", "good", "poor")  # 2 of the 64 sign flips
    (0.5, 0.03125)
    """
    arguments, runs = locals().copy(), named_systems(systems)
    settings = settings_among(arguments, list(runs))
    results, doubts = scored_together(qrels, runs, plan_for(measures), Options.among(arguments))
    return tested(results, settings, doubts)


@public
def compare_results(
    results: Mapping[str, Result],
    measures: str | Iterable[str] | None = None,
    *,
    baseline: str | None = None,
    test: Test | None = "randomization",
    correction: Correction | None = "holm",
    alpha: float = 0.05,
    resamples: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Comparison:
    """What `compare` gives, from results that were scored apart or stored. Queries pair by id.

    Results of different queries, measures, judgments, rules for ties or collection sizes are an
    error. Those of `Result.from_values` need only have the same queries.

    results: Each system's `Result`, by name.
    measures: The keys to compare. By default, those that all results have.

    >>> import irmetrics as ir
    >>> good, poor = (ir.evaluate([{1}] * 6, [ids] * 6, ["RR"]) for ids in ([1, 2], [2, 1]))
    >>> ir.compare_results({"good": good, "poor": poor}).p_value("RR", "good", "poor")
    0.03125
    """
    arguments, named = locals().copy(), named_systems(results, "result")
    settings = settings_among(arguments, list(named))
    together = aligned(named, measures)
    return tested(together, settings, warnings_of(together))


def tested(
    results: dict[str, Result], settings: Settings, doubts: list[str], *, lenient: bool = False
) -> Comparison:
    """The comparison of results that have the same queries and measures, in the same order."""
    families = families_of(results, settings, lenient=lenient)
    warn(doubts + unreachable(families, settings))
    return Comparison(results, families, settings)


def scored_together(
    qrels: object, runs: Mapping[str, object], plan: Plan, options: Options
) -> tuple[dict[str, Result], list[str]]:
    """Each run's result on the same queries, with the warnings."""
    recalls = _recalls_to_watch(plan)
    scores = evaluate_systems(
        qrels, runs, Plan({**plan.requests, **recalls}) if recalls else plan, options
    )
    results = {
        name: Result(each.only_measures(list(plan.requests))) for name, each in scores.items()
    }
    return results, warnings_of(results) + _recall_gaps(scores, recalls)


def _recalls_to_watch(plan: Plan) -> dict[str, Request]:
    """The recall behind each measure that retrieving less would flatter, under a private key."""
    return {
        "\0" + key: make_request(
            "recall",
            {name: request.arguments.get(name) for name in ("k", "rel")}
            | {"judged_only": request.judged_only},
        )._replace(measure=_RANKED_RECALL)
        for key, request in plan.requests.items()
        if request.measure.flattered
    }


_RANKED_RECALL = make_request("recall", {}).measure._replace(reads="ranking")


def _recall_gaps(scores: Mapping[str, Scores], keys: Iterable[str]) -> list[str]:
    messages = []
    for key in keys:
        recalls = {system: found.values[key].mean() for system, found in scores.items()}
        if max(recalls.values()) - min(recalls.values()) > _RECALL_GAP + 1e-12:
            each = ", ".join(f"{shown(system)} {recall:.3f}" for system, recall in recalls.items())
            messages.append(
                f"A system that retrieves less looks better on {key[1:]}, and recall differs by "
                f"more than {_RECALL_GAP}: {each}. Read the two together."
            )
    return messages
