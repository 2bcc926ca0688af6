"""Measures of one's own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import get_args

from irmetrics import checks
from irmetrics.errors import InputError, check_choice, shown
from irmetrics.hints import Better, Summary


@dataclass(frozen=True)
class Measure:
    """A function of one query as a measure, with a cutoff, a direction and a summary.

    function: Takes `qrels[q]` and `run[q]`, and returns a number; NaN means undefined. If it has
        a parameter named `query`, that gets the query's id.
    k: Shortens the ranking, and is also passed to a parameter named `k`.
    better: Whether "higher" or "lower" values are better, for tables and gates.
    summary: "mean", "sum", "median" or "geometric mean" over the queries.

    One of the library's own functions keeps its direction and its meaning of a cutoff.

    >>> import irmetrics as ir
    >>> def unjudged(relevant, retrieved):
    ...     return sum(doc not in relevant for doc in retrieved)
    >>> dict(ir.evaluate([{"a"}], [["x", "a", "y"]], [ir.Measure(unjudged, k=2, better="lower")]))
    {'unjudged@2': 1.0}
    """

    function: Callable[..., float]
    _: KW_ONLY
    k: int | None = None
    better: Better = "higher"
    summary: Summary = "mean"

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                f"A Measure takes a function of (relevant, retrieved), not {shown(self.function)}."
            )
        if self.k is not None:
            checks.positive_whole("The cutoff k", self.k)
        check_choice("better", self.better, get_args(Better))
        check_choice("summary", self.summary, get_args(Summary))
