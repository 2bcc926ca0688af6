"""Plots for a paper. Each takes `ax=None`, returns the axes, shows nothing and sets no style."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from irmetrics import checks, curves
from irmetrics.analysis.thresholds import Thresholds
from irmetrics.comparison.report import Comparison
from irmetrics.errors import InputError
from irmetrics.extras import require
from irmetrics.hints import EvaluateOptions, Source
from irmetrics.public import public
from irmetrics.segments import count_up

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any  # so that the hints resolve without matplotlib

__all__ = [
    "at_cutoffs",
    "differences",
    "intervals",
    "precision_recall",
    "recall_fallout",
    "thresholds",
]

# Their lengths share no factor, so lines differ in greyscale however many there are.
_DASHES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D", "v", "X", "P", "*", "<")
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


@public
def precision_recall(
    qrels: Source,
    systems: Mapping[str, Source],
    *,
    rel: float | None = None,
    ax: Axes | None = None,
    escape: bool = True,
    **options: Unpack[EvaluateOptions],
) -> Axes:
    """Interpolated precision at eleven recall levels, a line a system.

    >>> import irmetrics as ir
    >>> ir.plot.precision_recall([{1, 2}], {"a": [[1, 8, 2]]}).get_xlabel()
    'Recall'
    """
    ax = _lines(ax, curves.precision_recall(qrels, systems, rel=rel, **options), escape)
    ax.set_ylim(-0.02, 1.02)
    return _labelled(ax, "Recall", "Interpolated precision")


@public
def recall_fallout(
    qrels: Source,
    systems: Mapping[str, Source],
    *,
    cutoffs: Iterable[int] | None = None,
    rel: float | None = None,
    ax: Axes | None = None,
    escape: bool = True,
    **options: Unpack[EvaluateOptions],
) -> Axes:
    """Recall against fall-out as the cutoff grows, a line a system.

    >>> import irmetrics as ir
    >>> ir.plot.recall_fallout([{1, 2}], {"a": [[1, 8, 2]]}, collection_size=9).get_xlabel()
    'Fall-out'
    """
    lines = curves.recall_fallout(qrels, systems, cutoffs=cutoffs, rel=rel, **options)
    return _labelled(_lines(ax, lines, escape), "Fall-out", "Recall")


@public
def at_cutoffs(
    qrels: Source,
    systems: Mapping[str, Source],
    measure: str,
    *,
    cutoffs: Iterable[int] | None = None,
    ax: Axes | None = None,
    escape: bool = True,
    **options: Unpack[EvaluateOptions],
) -> Axes:
    """A `measure`, named with no cutoff, against the cutoff k, a line a system.

    >>> import irmetrics as ir
    >>> ir.plot.at_cutoffs([{1, 2}], {"a": [[1, 8, 2]]}, "nDCG").get_ylabel()
    'nDCG@k'
    """
    lines = curves.at_cutoffs(qrels, systems, measure, cutoffs=cutoffs, **options)
    ax = _lines(ax, lines, escape)
    depths = next(iter(lines.values())).x
    if depths[-1] > 30 * depths[0]:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        ax.locator_params(axis="x", integer=True)
    return _labelled(ax, "Cutoff k", f"{measure}@k")


@public
def differences(
    comparison: Comparison,
    measure: str,
    system: str,
    other: str,
    *,
    ax: Axes | None = None,
    escape: bool = True,
) -> Axes:
    """`system` - `other` on a `measure` of a `comparison` for each query, sorted.

    Queries where either is NaN are left out.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}, {2}], {"a": [[1], [9, 2]], "b": [[9, 1], [2]]}, ["RR"], test=None)
    >>> ir.plot.differences(c, "RR", "a", "b").get_ylabel()
    'Difference in RR'
    """
    gaps = comparison.differences(measure, system, other)
    gaps = np.sort(gaps[~np.isnan(gaps)])[::-1]
    ax = _axes(ax)
    edges = count_up(len(gaps) + 1) + 0.5
    entries = []
    for name, part, shade in (
        (system, gaps.clip(min=0), "#1f4e79"),
        (other, gaps.clip(max=0), "#f4b183"),
    ):
        steps = ax.fill_between(edges, np.append(part, 0), step="post", color=shade, linewidth=0)
        entries.append((steps, f"{name} higher ({np.count_nonzero(part):,} of {len(gaps):,})"))
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.locator_params(axis="x", integer=True)
    _legend(ax, entries, escape)
    return _labelled(ax, "Queries, sorted by difference", f"Difference in {measure}")


@public
def intervals(
    comparison: Comparison, measure: str, *, ax: Axes | None = None, escape: bool = True
) -> Axes:
    """Each system's mean on a `measure` of a `comparison`, and its bootstrap interval.

    Intervals that overlap do not show that a paired difference is not significant.

    >>> import irmetrics as ir
    >>> c = ir.compare([{1}, {2}], {"a": [[1], [9, 2]], "b": [[9, 1], [2]]}, ["RR"], test=None)
    >>> ir.plot.intervals(c, "RR").get_xlabel()
    'RR'
    """
    names = list(comparison.results)
    low, high = np.transpose([comparison.interval(measure, name) for name in names])
    ax = _axes(ax)
    rows = count_up(len(names))
    bars = ax.hlines(rows, low, high, linewidth=2)
    means = [comparison.results[name][measure] for name in names]
    (dots,) = ax.plot(means, rows, "o", color="C0", markerfacecolor="white", markeredgewidth=2)
    ax.set_yticks(rows, names, **_text_style(escape))
    ax.set_ylim(len(names) - 0.5, -0.5)
    level = f"{100 * (1 - comparison.settings.alpha):g}% interval"
    _legend(ax, [(dots, "Mean"), (bars, level)], escape=True)
    return _labelled(ax, measure, "System")


@public
def thresholds(points: Thresholds, *, alpha: float = 1, ax: Axes | None = None) -> Axes:
    """Precision, recall and F against the threshold, with the best F marked.

    points: What `ir.thresholds` gave.
    alpha: The weight of `f_alpha`; 1 is F1.

    >>> import irmetrics as ir
    >>> ir.plot.thresholds(ir.thresholds([{"a"}], [{"a": 0.9, "b": 0.2}])).get_xlabel()
    'Threshold'
    """
    if not isinstance(points, Thresholds):
        raise InputError("plot.thresholds draws what ir.thresholds(qrels, run) returns.")
    f_values, name = points.table.f_alpha(alpha), "F1" if alpha == 1 else f"F, alpha = {alpha:g}"
    best = points.best(f"f_alpha(alpha={float(alpha)})")
    # Millions of points would draw the same lines, slowly. The strictest change the most.
    count = len(f_values)
    steps = np.append(np.geomspace(1, count, 1000), np.linspace(1, count, 1000))
    at = np.unique(np.append(steps.round().astype(np.int64) - 1, f_values.argmax()))
    at = at[np.isfinite(points.threshold[at])]
    values = {"Precision": points.table.precision, "Recall": points.table.recall, name: f_values}
    ax = _lines(
        ax,
        {key: curves.Curve(points.threshold[at], y[at]) for key, y in values.items()},
        escape=True,
    )
    for line in ax.lines[-len(values) :]:
        line.set_drawstyle("steps-post")  # nothing changes until the next score is reached
    mark = ax.axvline(best.threshold, color="0.4", linewidth=0.8)
    _legend(ax, [(mark, f"Best F, at {best.threshold:.4g}")], escape=True)
    ax.set_ylim(-0.02, 1.02)
    return _labelled(ax, "Threshold", "Value")


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    fresh: Axes = require("matplotlib.pyplot", "Plotting").subplots(layout="constrained")[1]
    return fresh


def _lines(given: Axes | None, lines: Mapping[str, curves.Curve], escape: bool) -> Axes:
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
            label=name.replace("$", r"\$") if escape else name,
        )
        entries.append((line, name))
    _legend(ax, entries, escape)
    return ax


def _text_style(escape: bool) -> dict[str, Any]:
    return _AS_TEXT if checks.flag("escape", escape) else {}


def _legend(ax: Axes, entries: Iterable[tuple[Any, str]], escape: bool) -> None:
    """Add to the legend. It stands below the axes, where it can cover no data at any size."""
    own = [(handle, name, _text_style(escape)) for handle, name in entries]
    kept: list[tuple[Any, str, dict[str, Any]]] = []
    title = None
    if earlier := ax.get_legend():
        title = earlier.get_title().get_text() or None
        for handle, text in zip(earlier.legend_handles, earlier.get_texts(), strict=True):
            style = {"parse_math": text.get_parse_math(), "usetex": text.get_usetex()}
            kept.append((handle, text.get_text(), style))
    else:  # the caller may have labelled lines, and not yet asked for a legend
        ours = [handle for handle, _, _ in own]
        labelled = zip(*ax.get_legend_handles_labels(), strict=True)
        kept = [(handle, label, {}) for handle, label in labelled if handle not in ours]
    handles, names, styles = zip(*kept, *own, strict=True)

    figure: Any = ax.figure
    drop = 2.6 * float(ax.xaxis.label.get_fontsize())  # past the ticks and the axis's label
    transforms = require("matplotlib.transforms", "Plotting")
    under_label = transforms.offset_copy(ax.transAxes, figure, y=-drop, units="points")
    for columns in range(min(len(handles), 4), 0, -1):  # as many as fit
        # The names are set afterwards, or matplotlib would hide _x and typeset $x$.
        legend = ax.legend(
            handles,
            ["-"] * len(handles),
            title=title,
            ncols=columns,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=under_label,
            frameon=False,
            handlelength=3,
            columnspacing=1,
        )
        for text, name, style in zip(legend.get_texts(), names, styles, strict=True):
            text.set(text=name, **style)
        if legend.get_window_extent().width <= ax.bbox.width:
            break
    if figure.get_layout_engine() is None and (cell := ax.get_subplotspec()):
        # Nothing else will make room, so the axes give up as much as the legend takes.
        left, bottom, width, height = cell.get_position(figure).bounds
        taken = min(legend.get_window_extent().height / figure.bbox.height + 0.04, height / 2)
        ax.set_position((left, bottom + taken, width, height - taken))
        ax.set_in_layout(True)


def _labelled(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x, **_AS_TEXT)
    ax.set_ylabel(y, **_AS_TEXT)
    return ax
