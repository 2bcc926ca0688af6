"""Whether one system is better than another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import combinations
from math import ceil
from typing import Any

from irmetrics import checks
from irmetrics.comparison.corrections import CORRECTIONS, adjust
from irmetrics.comparison.paired import TESTS, Contrast, Settings, p_values
from irmetrics.comparison.report import Comparison, Pair
from irmetrics.errors import InputError, check_choice, shown
from irmetrics.evaluation.systems import doubts, evaluate_systems, named_systems, options_from, warn
from irmetrics.extras import require
from irmetrics.measures.requests import Request, make_request
from irmetrics.names.parser import DEFAULT_MEASURES, parse_measures
from irmetrics.results.result import Result
from irmetrics.results.shards import Scores

__all__ = ["Comparison", "Pair", "compare"]

USUAL_RESAMPLES = 10_000
_MOST_RESAMPLES = 10**8  # that are chosen unasked
_RECALL_GAP = 0.1


def compare(
    qrels: Any,
    systems: Mapping[str, Any],
    measures: str | Iterable[str] = DEFAULT_MEASURES,
    *,
    baseline: str | None = None,
    test: str = "randomization",
    correction: str | None = "holm",
    alpha: float = 0.05,
    resamples: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Score several runs on the same queries, and test their differences.

    Tests are paired and two-sided: each system against the `baseline`, or every pair. `test` is
    "randomization", "t" or "wilcoxon"; the last two need scipy. `correction` is "holm",
    "bonferroni", "bh" or None, over the pairs of one measure. `resamples` is 10,000 unless more
    are needed to reach `alpha`. Other options are those of `evaluate`.

    Systems that agree on every query have p = 1. A query where either value is NaN leaves that
    pair's test.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}] * 6, {"good": [[1, 2]] * 6, "poor": [[2, 1]] * 6}, ["RR"])
    >>> c.results["poor"]["RR"], c.p_value("RR", "good", "poor")  # 2 of the 64 sign flips
    (0.5, 0.03125)
    """
    runs, requests, scoring = (
        named_systems(systems),
        parse_measures(measures),
        options_from(options),
    )
    baseline = None if baseline is None else str(baseline)
    pairs = _pairs(list(runs), baseline)
    check_choice("test", test, TESTS)
    check_choice("correction", correction, CORRECTIONS)
    alpha = checks.proper_fraction("alpha", alpha)
    checks.number("seed", seed, "a whole number, 0 or more", lambda x: x >= 0 and x.is_integer())
    if resamples is None:
        resamples = _enough_resamples(len(pairs) if correction else 1, alpha, test)
    resamples = int(checks.positive_whole("resamples", resamples))
    settings = Settings(baseline, test, correction, alpha, resamples, int(seed), scoring.progress)
    _check_means(requests)
    if test != "randomization":
        require("scipy.stats", f"test={test!r}")  # before the runs are read, not after

    recalls = _recalls_to_watch(requests)
    scores = evaluate_systems(qrels, runs, requests | recalls, scoring)
    results = {system: Result(_only(found, requests)) for system, found in scores.items()}
    if len(next(iter(scores.values())).query_ids) < 2:
        raise InputError("A test needs two queries or more. For one, use ir.evaluate.")
    values = {
        (name, system): results[system].per_query[name] for name in requests for system in runs
    }
    contrasts = [Contrast(name, *pair) for name in requests for pair in pairs]
    families = p_values(values, contrasts, settings).reshape(len(requests), -1)
    both = [
        pair
        for family in families
        for pair in zip(family.tolist(), adjust(family, correction).tolist(), strict=True)
    ]
    warn(doubts(results) + _recall_gaps(scores, recalls))
    return Comparison(results, dict(zip(contrasts, both, strict=True)), settings)


def _pairs(systems: list[str], baseline: str | None) -> list[tuple[str, str]]:
    if len(systems) < 2:
        raise InputError("A comparison needs two systems or more. For one, use ir.evaluate.")
    if baseline is None:
        return list(combinations(systems, 2))
    check_choice("baseline", baseline, systems)
    return [(system, baseline) for system in systems if system != baseline]


def _enough_resamples(family: int, alpha: float, test: str) -> int:
    if test != "randomization" or family / (USUAL_RESAMPLES + 1) <= alpha:
        return USUAL_RESAMPLES
    if 10 * family / alpha > _MOST_RESAMPLES:
        raise InputError(
            f'alpha={alpha:g} would need over {_MOST_RESAMPLES:,} resamples. Use test="t", '
            "or give resamples."
        )
    return ceil(10 * family / alpha)  # the least p is then a tenth of what it has to reach


def _check_means(requests: Mapping[str, Request]) -> None:
    for name, request in requests.items():
        if request.measure.summary != "mean":
            raise InputError(
                f"{name} is summarised by its {request.measure.summary}, and the tests compare "
                "means. Use a measure that is averaged, such as AP, hits or first_relevant_rank."
            )


def _recalls_to_watch(requests: Mapping[str, Request]) -> dict[str, Request]:
    """The recall behind each measure that retrieving less would flatter, under a private key."""
    recalls = {}
    for name, request in requests.items():
        arguments = request.arguments
        flattered = request.measure.name in ("mean_rank", "rank_compactness")
        if flattered and arguments.get("unretrieved") != "last":
            recall = make_request("recall", {key: arguments.get(key) for key in ("k", "rel")})
            recalls["\0" + name] = recall._replace(ranked=True, judged_only=request.judged_only)
    return recalls


def _only(scores: Scores, names: Iterable[str]) -> Scores:
    values = {name: scores.values[name] for name in names}
    return scores._replace(values=values, measures={name: scores.measures[name] for name in names})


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
