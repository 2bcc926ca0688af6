"""Plots for a paper. Each takes `ax=None`, returns the axes, shows nothing and sets no style."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from irmetrics import curves
from irmetrics.comparison import Comparison
from irmetrics.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["at_cutoffs", "differences", "intervals", "precision_recall", "recall_fallout"]

# Their lengths share no factor, so lines differ in greyscale however many there are.
_DASHES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D", "v", "X", "P", "*", "<")
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def precision_recall(
    qrels: Any, systems: Mapping[str, Any], *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Interpolated precision at eleven recall levels, a line a system.

    The arguments are those of `curves.precision_recall`.

    >>> import irmetrics as ir
    >>> ir.plot.precision_recall([{1, 2}], {"a": [[1, 8, 2]]}).get_xlabel()
    'Recall'
    """
    ax = _lines(ax, curves.precision_recall(qrels, systems, **options))
    ax.set_ylim(-0.02, 1.02)
    return _labelled(ax, "Recall", "Interpolated precision")


def recall_fallout(
    qrels: Any, systems: Mapping[str, Any], *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Recall against fall-out as the cutoff grows, a line a system.

    The arguments are those of `curves.recall_fallout`.

    >>> import irmetrics as ir
    >>> ir.plot.recall_fallout([{1, 2}], {"a": [[1, 8, 2]]}, collection_size=9).get_xlabel()
    'Fall-out'
    """
    return _labelled(
        _lines(ax, curves.recall_fallout(qrels, systems, **options)), "Fall-out", "Recall"
    )


def at_cutoffs(
    qrels: Any, systems: Mapping[str, Any], measure: str, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """A measure against the cutoff k, a line a system.

    The arguments are those of `curves.at_cutoffs`.

    >>> import irmetrics as ir
    >>> ir.plot.at_cutoffs([{1, 2}], {"a": [[1, 8, 2]]}, "nDCG").get_ylabel()
    'nDCG@k'
    """
    lines = curves.at_cutoffs(qrels, systems, measure, **options)
    ax = _lines(ax, lines)
    cutoffs = next(iter(lines.values())).x
    if cutoffs[-1] > 30 * cutoffs[0]:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        ax.locator_params(axis="x", integer=True)
    return _labelled(ax, "Cutoff k", f"{measure}@k")


def differences(
    comparison: Comparison, measure: str, system: str, other: str, *, ax: Axes | None = None
) -> Axes:
    """system - other for each query, sorted. Queries where either is NaN are left out.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}, {2}], {"a": [[1], [9, 2]], "b": [[9, 1], [2]]}, ["RR"])
    >>> ir.plot.differences(c, "RR", "a", "b").get_ylabel()
    'Difference in RR'
    """
    gaps = comparison.differences(measure, system, other)
    gaps = np.sort(gaps[~np.isnan(gaps)])[::-1]
    ax = _axes(ax)
    edges = np.arange(len(gaps) + 1) + 0.5
    entries = []
    for name, part, shade in (
        (system, gaps.clip(min=0), "#1f4e79"),
        (other, gaps.clip(max=0), "#f4b183"),
    ):
        steps = ax.fill_between(edges, np.append(part, 0), step="post", color=shade, linewidth=0)
        entries.append((steps, f"{name} higher ({np.count_nonzero(part):,} of {len(gaps):,})"))
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.locator_params(axis="x", integer=True)
    _legend(ax, entries)
    return _labelled(ax, "Queries, sorted by difference", f"Difference in {measure}")


def intervals(comparison: Comparison, measure: str, *, ax: Axes | None = None) -> Axes:
    """Each system's mean and its bootstrap interval.

    Intervals that overlap do not show that a paired difference is not significant.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}, {2}], {"a": [[1], [9, 2]], "b": [[9, 1], [2]]}, ["RR"])
    >>> ir.plot.intervals(c, "RR").get_xlabel()
    'RR'
    """
    names = list(comparison.results)
    low, high = np.transpose([comparison.interval(measure, name) for name in names])
    ax = _axes(ax)
    rows = np.arange(len(names))
    bars = ax.hlines(rows, low, high, linewidth=2)
    means = [comparison.results[name][measure] for name in names]
    (dots,) = ax.plot(means, rows, "o", color="C0", markerfacecolor="white", markeredgewidth=2)
    ax.set_yticks(rows, names, **_AS_TEXT)
    ax.set_ylim(len(names) - 0.5, -0.6 - 0.15 * len(names))  # the top is left free for the legend
    level = f"{100 * (1 - comparison.settings.alpha):g}% bootstrap interval"
    _legend(ax, [(dots, "Mean"), (bars, level)], loc="upper center", ncols=2)
    return _labelled(ax, measure, "System")


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    fresh: Axes = require("matplotlib.pyplot", "Plotting").subplots(layout="constrained")[1]
    return fresh


def _lines(given: Axes | None, lines: Mapping[str, curves.Curve]) -> Axes:
    ax = _axes(given)
    entries = []
    for at, (name, (x, y)) in enumerate(lines.items(), len(ax.lines)):
        (line,) = ax.plot(
            x,
            y,
            linestyle=_DASHES[at % len(_DASHES)],
            marker=_MARKERS[at % len(_MARKERS)],
            markersize=5,
            markevery=None if len(x) <= 15 else (0.02 * (at % 5), 0.1),
            label=name.replace("$", r"\$"),
        )
        entries.append((line, name))
    _legend(ax, entries, handlelength=3)
    return ax


def _legend(ax: Axes, entries: Iterable[tuple[Any, str]], **style: Any) -> None:
    """Add to the legend. Labels are set afterwards, or matplotlib would hide _x and typeset $x$."""
    if earlier := ax.get_legend():
        texts = [text.get_text() for text in earlier.get_texts()]
        entries = [*zip(earlier.legend_handles, texts, strict=True), *entries]
    handles, labels = zip(*entries, strict=True)
    legend = ax.legend(handles, ["-"] * len(labels), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **_AS_TEXT)


def _labelled(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x, **_AS_TEXT)
    ax.set_ylabel(y, **_AS_TEXT)
    return ax
