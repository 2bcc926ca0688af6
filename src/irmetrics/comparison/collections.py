"""`side_by_side`: a paper's main table, over several collections."""

from __future__ import annotations

from collections.abc import Mapping

from irmetrics import checks
from irmetrics.comparison.blocks import AVERAGE, SideBySide
from irmetrics.comparison.report import Comparison
from irmetrics.errors import InputError, listed, shown
from irmetrics.evaluation.systems import named_systems
from irmetrics.public import public


@public
def side_by_side(comparisons: Mapping[str, Comparison], average: bool = True) -> SideBySide:
    """One table of the same systems, with a block of columns for each collection and its marks.

    comparisons: What `compare` gave for each collection, by name, with the same test and baseline.
    average: Add a block with the untested macro average of each measure that all of them have.

    >>> import irmetrics as ir
    >>> runs = {"a": [[1, 2]], "b": [[2, 1]]}
    >>> x, y = (ir.compare([ids], runs, ["RR"], test=None) for ids in ({1}, {1, 2}))
    >>> ir.side_by_side({"X": x, "Y": y}).to_pandas()["average"]["RR"].to_dict()
    {'a': 1.0, 'b': 0.75}
    """
    blocks = named_systems(comparisons, "comparison")
    if checks.flag("average", average) and AVERAGE in blocks:
        raise InputError(f'A collection is named "{AVERAGE}". Rename it, or pass average=False.')
    first = next(iter(blocks))
    for name, block in blocks.items():
        if not isinstance(block, Comparison):
            raise InputError(f"{shown(name)} is not a Comparison. Give what ir.compare returns.")
        model, both = blocks[first], f"{shown(first)} and {shown(name)}"
        if block.results.keys() != model.results.keys():
            raise InputError(
                f"{both} have different systems: {listed(model.results)} and "
                f"{listed(block.results)}. Compare the same ones, under the same names."
            )
        for setting in ("baseline", "test", "correction", "alpha"):
            if getattr(block.settings, setting) != getattr(model.settings, setting):
                raise InputError(
                    f"{both} differ in {setting}, so their marks would not mean the same. "
                    f"Compare both with one {setting}."
                )
        for key in set(block.measures) & set(model.measures) if average else ():
            mine, theirs = (each._first._scores.about[key] for each in (model, block))
            if (mine.better, mine.summary) != (theirs.better, theirs.summary):
                raise InputError(
                    f"{shown(key)} stands for unlike measures in {both}. Give each its own key, "
                    "or pass average=False."
                )
    return SideBySide(blocks, bool(average))
