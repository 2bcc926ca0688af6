"""Functions as measures: a user's own, or one of ours, which stands for its name."""

from functools import partial
from math import inf
from typing import Any

from irmetrics.errors import InputError
from irmetrics.measures.catalog import CATALOG, Definition
from irmetrics.measures.own import Measure
from irmetrics.measures.requests import Request, make_request

_OURS = ("irmetrics.single", "irmetrics.batch")


def request_for(measure: Any) -> dict[str, Request]:
    """The request for a function or a `Measure`, under its key."""
    measure = measure if isinstance(measure, Measure) else Measure(measure)
    function, options = measure.function, {} if measure.k is None else {"k": float(measure.k)}
    inner, fixed = (
        (function.func, function.keywords) if type(function) is partial else (function, {})
    )
    name = getattr(inner, "__name__", type(inner).__name__)
    if getattr(inner, "__module__", None) in _OURS and name in CATALOG:
        request = _one_of_ours(name, fixed | options, measure)
        return {request.spelled(): request}
    traits: dict[str, Any] = {"better": measure.better, "summary": measure.summary}
    # What a partial fixes tells its measures apart, in stored results too.
    told = ",".join(f"{key}={x}" for key, x in fixed.items() if isinstance(x, int | float | str))
    own = Definition(name + (told and f"({told})"), function, "", "", (-inf, inf), **traits)
    request = Request(own._replace(reads="set"), options, own=True)
    return {name + (f"@{int(measure.k)}" if measure.k else ""): request}


def _one_of_ours(name: str, options: dict[str, Any], measure: Measure) -> Request:
    for option in options.keys() & {"collection_size", "order", "duplicates", "ties"}:
        raise InputError(f"{option} holds for all measures. Pass it to the call, not to {name}.")
    request = make_request(name, options)
    better = "lower" if measure.better == "lower" else request.measure.better
    return request._replace(
        measure=request.measure._replace(better=better, summary=measure.summary)
    )
