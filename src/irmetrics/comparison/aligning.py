"""Checking that results which were scored apart can be compared, and lining them up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown, suggestion
from irmetrics.ids.queries import Finder
from irmetrics.results.result import Result
from irmetrics.results.scores import About, Scores


def aligned(results: Mapping[str, Any], measures: Any) -> dict[str, Result]:
    """The results with the same measures and queries, in the order of the first."""
    for name, result in results.items():
        if not isinstance(result, Result):
            raise InputError(
                f"{shown(name)} is {shown(result, 40)}, not a Result. Open a stored one with "
                "ir.Result.load; for runs, use ir.compare."
            )
    keys = _keys(results, measures)
    first = next(iter(results))
    scores = {
        name: _in_order_of(first, results[first], name, result).only_measures(keys)
        for name, result in results.items()
    }
    about = {key: _about(key, scores) for key in keys}
    evaluated = [(name, each) for name, each in scores.items() if each.tallies is not None]
    for other in evaluated[1:]:
        _check_alike(*evaluated[0], *other)
    return {name: Result(each._replace(about=about)) for name, each in scores.items()}


def _keys(results: Mapping[str, Result], measures: Any) -> list[str]:
    if measures is None:
        keys = [
            key for key in next(iter(results.values())) if all(key in x for x in results.values())
        ]
    else:
        is_one = isinstance(measures, str) or not isinstance(measures, Iterable)
        keys = [measures] if is_one else list(measures)
    if not keys or isinstance(measures, Mapping):
        each = "; ".join(f"{shown(name)} has {listed(result)}" for name, result in results.items())
        raise InputError(f"Name some measures that all the results have: {each}.")
    for name, result in results.items():
        for key in keys:
            if not isinstance(key, str) or key not in result:
                raise InputError(
                    f"{shown(name)} has no measure {shown(key)}, but {listed(result, 12)}."
                    f"{suggestion(key, result)} Evaluate it again with that, or leave it out."
                )
    return list(dict.fromkeys(keys))


def _in_order_of(first: str, model: Result, name: str, result: Result) -> Scores:
    at = Finder(result.query_ids).find(model.query_ids)
    if at is None:
        return result._scores
    if at.min() < 0 or len(at) != len(result.query_ids):
        has, lacks, ids = (first, name, model.query_ids)
        if at.min() >= 0:
            has, lacks, ids = (name, first, result.query_ids)
            at = Finder(model.query_ids).places(ids)
        raise InputError(
            f"The results are of different queries: {shown(has)} has {shown(ids[at.argmin()])}, "
            f"and {shown(lacks)} does not. Cut both to the same ones with result.only(queries)."
        )
    return result._scores.reordered(at)._replace(query_ids=model.query_ids)


def _about(key: str, scores: Mapping[str, Scores]) -> About:
    known = {name: each.about[key] for name, each in scores.items() if each.about[key].name}
    if not known:  # "higher" is only the default of values from elsewhere
        return min((each.about[key] for each in scores.values()), key=lambda about: about.sign)
    first, about = next(iter(known.items()))
    for name, other in known.items():
        if other[:3] != about[:3]:
            mine, theirs = (
                each.name
                if other.name != about.name
                else f"{each.summary}, {each.better} is better"
                for each in (about, other)
            )
            raise InputError(
                f"{shown(key)} stands for different measures: {mine} in {shown(first)}, and "
                f"{theirs} in {shown(name)}. Evaluate both with the same measure, or leave it out."
            )
    return about


def _check_alike(first: str, model: Scores, name: str, scores: Scores) -> None:
    both = f"{shown(first)} and {shown(name)}"
    one: Any = model.tallies
    other: Any = scores.tallies
    mine, theirs = (each.diagnostics.conventions["ties"] for each in (model, scores))
    if mine != theirs:
        raise InputError(
            f"{both} were scored with ties={shown(mine)} and ties={shown(theirs)}. Evaluate both "
            "with the same ties."
        )
    if (differs := judged_otherwise(one, other)).any():
        raise InputError(
            f"{both} were scored on different judgments, as for query "
            f"{shown(model.query_ids[differs.argmax()])}. Evaluate both runs on the same ones."
        )
    known = one.collection_size is not None and other.collection_size is not None
    sizes = [each.diagnostics.conventions["collection_size"] for each in (model, scores)]
    if not known and sizes[0] != sizes[1]:
        raise InputError(
            f"{both} were scored with collection_size={shown(sizes[0])} and "
            f"collection_size={shown(sizes[1])}. Give both one collection_size."
        )
    if known and (differs := one.collection_size != other.collection_size).any():
        raise InputError(
            f"{both} have different collection sizes for query "
            f"{shown(model.query_ids[differs.argmax()])}. Give both one collection_size."
        )


def judged_otherwise(one: Any, other: Any) -> Any:
    """For each query, whether the count or the sum of its positive labels differs."""
    return (one.relevant != other.relevant) | ~np.isclose(one.label_sum, other.label_sum, 1e-9, 0)
