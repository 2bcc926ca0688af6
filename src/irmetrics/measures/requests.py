"""A measure with its options checked: what scoring is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import Any, NamedTuple

from irmetrics import checks
from irmetrics.errors import InputError, check_choice, shown, unknown
from irmetrics.measures.catalog import CATALOG, Measure


class Request(NamedTuple):
    """A measure, the arguments for its formula, and what they need of the rankings."""

    measure: Measure
    arguments: dict[str, Any]
    judged_only: bool
    ranked: bool
    depth: float  # the deepest rank that matters
    all_judged: bool
    needs_size: bool


def _choice(*choices: str) -> Callable[[str, Any], str]:
    def check(name: str, value: Any) -> str:
        value = value.lower() if isinstance(value, str) else value
        check_choice(name, value, choices)
        return str(value)

    return check


def _gain(name: str, value: Any) -> str | dict[float, float]:
    if not isinstance(value, Mapping):
        return _choice("linear", "exponential", "binary")(name, value)
    return {
        checks.not_negative("A label in gain", label): checks.finite("A gain", gain)
        for label, gain in value.items()
    }


def _levels(name: str, value: Any) -> tuple[float, ...]:
    levels = value if isinstance(value, tuple) else (value,)
    return tuple(checks.fraction(f"Each of {name}", level) for level in levels)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {shown(value)}.")
    return bool(value)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "k": lambda _, value: checks.positive_whole("The cutoff k", value),
    "empty": lambda name, value: checks.number(name, value, "0 or 1", lambda x: x in (0, 1)),
    "recall": checks.fraction,
    "p": checks.proper_fraction,
    "levels": _levels,
    "gain": _gain,
    "judged_only": flag,
    "unretrieved": _choice("ignore", "last"),
    "denominator": _choice("relevant", "min"),
    "rounding": _choice("up", "clef"),
    "scale": _choice("max", "none"),
    **dict.fromkeys(("rel", "min_label"), checks.not_negative),
    **dict.fromkeys(("alpha", "beta", "multiple", "max_label"), checks.positive),
    **dict.fromkeys("abcd", checks.finite),
}


def options_of(measure: Measure) -> tuple[str, ...]:
    """The options that a name may give: the formula's, and judged_only where it would matter."""
    return measure.options + (() if measure.reads == "judgments" else ("judged_only",))


def make_request(name: str, given: Mapping[str, Any]) -> Request:
    """Check the options for the measure with this catalog name. None stands for not given."""
    measure = CATALOG[name]
    allowed = options_of(measure)
    options = {}
    for option, value in given.items():
        if value is None:
            continue
        if option not in allowed:
            if option in ("k", "rel"):
                what = "A cutoff" if option == "k" else "rel"
                raise InputError(f"{what} does not apply to {name}. Leave it out.")
            raise unknown(f"option of {name}", option, allowed)
        options[option] = _CHECKS[option](option, value)
    _check_together(measure, options)
    judged_only = options.pop("judged_only", False)
    gain = options.get("gain")
    ranked = measure.reads == "ranking" or "k" in options
    return Request(
        measure,
        {**measure.fixed, **options},
        judged_only,
        ranked,
        inf if judged_only else options.get("k", inf),
        measure.all_judged
        or judged_only
        or options.get("rel") == 0
        or (isinstance(gain, dict) and gain.get(0, 0) != 0),
        measure.needs_size or options.get("unretrieved") == "last" or options.get("d", 0) != 0,
    )


def _check_together(measure: Measure, options: dict[str, Any]) -> None:
    name = measure.name
    for option in measure.options:
        if option not in options and option not in measure.defaults:
            if option == "k":
                raise InputError(f"{name} needs a cutoff, as in {name}@10.")
            raise InputError(f"{name} has no default {option}. Give one: {name}({option}=...).")
    if name in ("dcg", "ndcg") and "rel" in options and options.get("gain") != "binary":
        raise InputError(
            f"rel would change nothing: {name} uses the labels as gains. "
            'Leave it out, or add gain="binary".'
        )
    if "min_label" in options and ("rel" in options or options.get("gain") == "binary"):
        raise InputError("min_label would change nothing for gains of 0 or 1. Use rel.")
    if options.get("denominator") == "min" and "k" not in options:
        raise InputError('denominator="min" would change nothing without a cutoff. Give one.')
    if name == "wss" and options.get("recall") == 0:
        raise InputError("recall must be above 0 for wss.")
