"""A measure with its options checked: what scoring is asked for."""

from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

from irmetrics import checks
from irmetrics.errors import InputError, unknown
from irmetrics.measures.catalog import CATALOG, Check, Definition

_COMMON: dict[str, Check] = {
    "k": lambda _, value: checks.positive_whole("The cutoff k", value),
    "rel": checks.not_negative,
    "judged_only": checks.flag,
}


class Request(NamedTuple):
    """A measure, as these arguments make it, and what it needs of the rankings."""

    measure: Definition
    arguments: dict[str, Any]
    judged_only: bool = False
    own: bool = False  # the formula is a user's function of one query

    @property
    def ranked(self) -> bool:
        return self.measure.reads == "ranking" or "k" in self.arguments

    @property
    def depth(self) -> float:
        """The deepest rank that matters."""
        return inf if self.judged_only else self.arguments.get("k", inf)

    @property
    def all_judged(self) -> bool:
        return self.measure.all_judged or self.judged_only or self.arguments.get("rel") == 0

    def spelled(self) -> str:
        """The one name that every spelling of this request has."""
        defaults = {} if self.own else self.measure.defaults
        given = self.arguments | ({"judged_only": True} if self.judged_only else {})
        options = [
            f"{option}={_spelled(value)}"
            for option, value in sorted(given.items())
            if option != "k" and value != defaults.get(option)
        ]
        cutoff = f"@{_spelled(given['k'])}" if "k" in given else ""
        return self.measure.name + (f"({','.join(options)})" if options else "") + cutoff


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(":".join(map(_spelled, pair)) for pair in sorted(value.items())) + "}"
    if isinstance(value, tuple):
        return f"[{','.join(map(_spelled, value))}]"
    return str(value).removesuffix(".0")


def make_request(name: str, given: Mapping[str, Any]) -> Request:
    """Check the options for the measure with this catalog name. None stands for not given."""
    measure = CATALOG[name]
    name = measure.name
    allowed = measure.options + (() if measure.reads == "judgments" else ("judged_only",))
    options = {}
    for option, value in given.items():
        if value is None:
            continue
        option = next((each for each in allowed if each.lower() == option), option)
        if option not in allowed:
            if option in ("k", "rel"):
                what = "A cutoff" if option == "k" else "rel"
                raise InputError(f"{what} does not apply to {name}. Leave it out.")
            raise unknown(f"option of {name}", option, allowed)
        options[option] = (measure.checks.get(option) or _COMMON[option])(option, value)
    for option in measure.options:
        if option not in options and option not in measure.defaults:
            if option == "k":
                raise InputError(f"{name} needs a cutoff, as in {name}@10.")
            raise InputError(f"{name} has no default {option}. Give one: {name}({option}=...).")
    judged_only = options.pop("judged_only", False)
    if measure.given and (traits := measure.given(**(measure.defaults | options))):
        measure = measure._replace(**traits)
    return Request(measure, options, judged_only)
