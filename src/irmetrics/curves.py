"""The numbers behind the line plots, as arrays. None of this needs matplotlib.

Each function takes judgments, runs by name and the options of `evaluate`, and gives a `Curve` for
each name. A point is the measure's summary over the same queries for all systems.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from irmetrics import checks
from irmetrics.data.run import Run, run_rows
from irmetrics.errors import InputError, shown
from irmetrics.evaluation.systems import (
    Options,
    doubts,
    evaluate_systems,
    named_systems,
    naming,
    options_from,
    warn,
)
from irmetrics.measures.ranks import ELEVEN_LEVELS
from irmetrics.measures.requests import Request, make_request
from irmetrics.names.parser import parse_measure
from irmetrics.readers.raw import Reading
from irmetrics.results.result import Result
from irmetrics.segments import Floats, lengths_of

__all__ = ["Curve", "at_cutoffs", "precision_recall", "recall_fallout"]

_DEFAULT_POINTS = 40


class Curve(NamedTuple):
    """The points of one system's line."""

    x: Floats
    y: Floats


def precision_recall(
    qrels: Any, systems: Mapping[str, Any], *, rel: float | None = None, **options: Any
) -> dict[str, Curve]:
    """x is recall 0, 0.1, ..., 1, and y the highest precision at any recall of at least that.

    y is 0 for a query that never reaches the recall.

    >>> import irmetrics as ir
    >>> ir.curves.precision_recall([{1, 2}], {"a": [[1, 8, 9, 2]]})["a"].y[[0, 5, 6]].tolist()
    [1.0, 1.0, 0.5]
    """
    requests = {
        f"IPrec@{level}": make_request("interpolated_precision", {"recall": level, "rel": rel})
        for level in ELEVEN_LEVELS
    }
    points = _summaries(qrels, named_systems(systems), requests, options_from(options))
    return {name: Curve(np.array(ELEVEN_LEVELS), y) for name, y in points.items()}


def recall_fallout(
    qrels: Any,
    systems: Mapping[str, Any],
    *,
    cutoffs: Iterable[int] | None = None,
    rel: float | None = None,
    **options: Any,
) -> dict[str, Curve]:
    """x is fall-out and y recall, at each cutoff. It needs `collection_size`.

    The default cutoffs grow from 1 to the longest ranking.

    >>> import irmetrics as ir
    >>> x, y = ir.curves.recall_fallout([{1, 2}], {"a": [[1, 8, 2]]}, collection_size=12)["a"]
    >>> x.tolist(), y.tolist()
    ([0.0, 0.1, 0.1], [0.5, 0.5, 1.0])
    """
    scoring = options_from(options)
    runs, depths = _with_cutoffs(systems, cutoffs, scoring)
    requests = {
        f"{name}@{k}": make_request(name, {"k": k, "rel": rel})
        for name in ("fallout", "recall")
        for k in depths
    }
    points = _summaries(qrels, runs, requests, scoring)
    return {name: Curve(*both.reshape(2, -1)) for name, both in points.items()}


def at_cutoffs(
    qrels: Any,
    systems: Mapping[str, Any],
    measure: str,
    *,
    cutoffs: Iterable[int] | None = None,
    **options: Any,
) -> dict[str, Curve]:
    """x is the cutoff and y the measure, which is named with no cutoff: "nDCG" or "P(rel=2)".

    The default cutoffs grow from 1 to the longest ranking.

    >>> import irmetrics as ir
    >>> ir.curves.at_cutoffs([{1}], {"a": [[1, 8]]}, "P", cutoffs=[1, 2, 4])["a"].y.tolist()
    [1.0, 0.5, 0.25]
    """
    if not isinstance(measure, str) or "@" in measure:
        raise InputError(f'Name one measure with no cutoff, such as "nDCG", not {shown(measure)}.')
    scoring = options_from(options)
    runs, depths = _with_cutoffs(systems, cutoffs, scoring)
    requests = {
        key: asked for k in depths for key, asked in parse_measure(f"{measure}@{k}").items()
    }
    if not all("k" in request.arguments for request in requests.values()):
        raise InputError(f"A cutoff does not apply to {measure}. Name a measure that takes one.")
    points = _summaries(qrels, runs, requests, scoring)
    return {name: Curve(np.array(depths), y) for name, y in points.items()}


def _with_cutoffs(
    systems: Mapping[str, Any], cutoffs: Iterable[int] | None, options: Options
) -> tuple[dict[str, Any], Sequence[int]]:
    runs = named_systems(systems)
    if cutoffs is not None:
        given = cutoffs if isinstance(cutoffs, Iterable) else ()
        depths = sorted({int(checks.positive_whole("Each cutoff", k)) for k in given})
        if not depths:
            raise InputError("cutoffs must be a list such as [1, 5, 10].")
        return runs, depths
    reading, longest = Reading("run", order=options.order, progress=options.progress), 1
    for name, source in runs.items():
        with naming(name):
            rows = run_rows(source, reading, options.duplicates)
        runs[name] = Run.of_rows(rows)
        longest = max(longest, lengths_of(rows.offsets).max(initial=0))
    return runs, sorted({round(k) for k in np.geomspace(1, longest, _DEFAULT_POINTS).tolist()})


def _summaries(
    qrels: Any, runs: Mapping[str, Any], requests: Mapping[str, Request], options: Options
) -> dict[str, Floats]:
    scores = evaluate_systems(qrels, runs, requests, options)
    for found in scores.values():  # one warning of undefined values is enough for a line
        for name in list(found.diagnostics.undefined)[1:]:
            del found.diagnostics.undefined[name]
    warn(doubts(scores), depth=2)
    return {name: np.array(list(Result(found).values())) for name, found in scores.items()}
