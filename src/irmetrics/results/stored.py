"""The stored form of a result. It is a promise: docs/results.md describes each version."""

from __future__ import annotations

import json
import re
import zlib
from math import inf, nan
from typing import Any, get_args

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.hints import Better, FilePath, Summary, Ties
from irmetrics.ids.rows import repeated
from irmetrics.readers.files.json import RESULT_FORMAT
from irmetrics.readers.files.text import open_chunks
from irmetrics.readers.raw import Reading
from irmetrics.results.diagnostics import QUERY_LISTS, Diagnostics
from irmetrics.results.scores import About, Scores, Tallies
from irmetrics.saving import path_name, write_whole
from irmetrics.segments import Array, Floats, are_whole

VERSION = 2
_WORDS = {"NaN": nan, "Infinity": inf, "-Infinity": -inf}
_NONE = type(None)
_CONVENTIONS = {
    "ties": (str,),
    "order": (str, _NONE),
    "duplicates": (str,),
    "collection_size": (int, str, _NONE),
    "skip_missing": (bool,),
    "skip_no_relevant": (bool, _NONE),
    "without_self": (bool, _NONE),
    "budget": (int, _NONE),
}
_PLAIN = {
    "excluded_relevant": int,
    "every_cell_judged": bool,
    "ties_chosen": bool,
    "below_chance": bool,
    "tied_lists": bool,
}
_PAIRS = ("unmatched_ids", "respelled_ids")


def save(scores: Scores, path: FilePath) -> None:
    tallies = scores.tallies
    document = {
        "format": RESULT_FORMAT,
        "version": VERSION,
        "query_ids": scores.query_ids,
        "positions": scores.positions,
        "row_numbers": scores.row_numbers,
        "measures": [
            {
                "key": key,
                "name": about.name,
                "better": about.better,
                "summary": about.summary,
                "range": about.bounds and _listed(np.array(about.bounds, np.float64)),
                "values": _listed(scores.values[key]),
            }
            for key, about in scores.about.items()
        ],
        "checksum": _checksum(scores, VERSION),
        "tallies": tallies and {name: _listed(x) for name, x in tallies._asdict().items()},
        "diagnostics": _stored_diagnostics(scores),
    }
    lines = (f'"{name}": {json.dumps(x, allow_nan=False)}' for name, x in document.items())
    write_whole(path, [("{" + ",\n ".join(lines) + "}\n").encode()])


def _stored_diagnostics(scores: Scores) -> dict[str, Any]:
    """All but what follows from the values and the tallies."""
    names = (*QUERY_LISTS, *_PLAIN, *_PAIRS, "conventions", "nothing_to_find")
    return {name: getattr(scores.diagnostics, name) for name in names}


def _listed(numbers: Array | None) -> list[Any] | None:
    """Strict JSON has no NaN or infinity, so those are words."""
    if numbers is None:
        return None
    values: list[Any] = numbers.tolist()
    for at in (~np.isfinite(numbers)).nonzero()[0].tolist():
        values[at] = json.dumps(values[at])
    return values


def _checksum(scores: Scores, version: int) -> int:
    """Of the parsed content, so that it survives reformatting. Adding 0.0 makes -0.0 into 0.0."""
    names = [[key, about.name, about.better, about.summary] for key, about in scores.about.items()]
    texts: list[Any] = [scores.query_ids, names]
    tallies = {} if scores.tallies is None else scores.tallies._asdict()
    tallies = {name: column for name, column in tallies.items() if column is not None}
    if version > 1:
        has_range = [about.bounds is not None for about in scores.about.values()]
        texts += [scores.positions, scores.row_numbers, has_range, list(tallies)]
        texts.append(_stored_diagnostics(scores))
    checksum = zlib.crc32(json.dumps(texts, separators=(",", ":"), sort_keys=True).encode())
    ranges = [np.array(about.bounds or ()) for about in scores.about.values()]
    for values in (*ranges, *(scores.values[key] for key in scores.about), *tallies.values()):
        data = np.where(np.isnan(values), nan, values + 0.0).astype("<f8").tobytes()
        checksum = zlib.crc32(data, checksum)
    return checksum


def load(path: FilePath) -> Scores:
    name = path_name(path)
    with open_chunks(path, Reading("stored result")) as (_, chunks):
        text = b"".join(chunks)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(name, f"it is not whole JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != RESULT_FORMAT:
        raise InputError(f"{name} is not a stored result. Give a file that Result.save wrote.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{name} has format version {version}, and this irmetrics reads up to {VERSION}. "
            "Upgrade irmetrics to open it."
        )
    try:
        _require(type(version) is int and version > 0, "version")
        return _from_version_1(document) if version == 1 else _scores(document, VERSION)
    except KeyError as error:
        raise _damaged(name, f"{shown(error.args[0])} is missing") from None
    except (ValueError, TypeError, OverflowError, AttributeError) as error:
        raise _damaged(name, str(error)) from None


def _damaged(name: str, problem: str) -> InputError:
    return InputError(f"{name} is damaged: {problem}. Restore it, or evaluate and save again.")


def _require(holds: object, field: str) -> None:
    if not holds:
        raise ValueError(f"its field {field!r} is not as it was written")


def _from_version_1(document: dict[str, Any]) -> Scores:
    """It has no digests, and does not say whether a query's own document was dropped."""
    found, tallies = document["diagnostics"], document["tallies"]
    document["row_numbers"] = False
    found |= {"below_chance": False, "tied_lists": False}
    if tallies is not None:
        tallies |= {"excluded": None, "relevant_digest": None, "judged_digest": None}
        found["conventions"] |= {"without_self": None, "budget": None}
    scores = _scores(document, 1)
    if scores.tallies is not None and not scores.diagnostics.excluded_relevant:
        none_excluded = np.zeros(len(scores.query_ids), np.int64)
        scores = scores._replace(tallies=scores.tallies._replace(excluded=none_excluded))
    return scores._replace(about={key: _renamed(about) for key, about in scores.about.items()})


def _scores(document: dict[str, Any], version: int) -> Scores:
    queries, positions = _ids(document["query_ids"], "query_ids"), document["positions"]
    kinds = set(map(type, queries))
    _require(len(kinds) == 1 and repeated(queries) is None, "query_ids")
    if positions is not None:
        _require(type(positions) is int and kinds == {int}, "positions")
        _require(0 <= min(queries) <= max(queries) < positions, "positions")
    values, about = {}, {}
    for entry in document["measures"]:
        key, name, better, summary = map(entry.__getitem__, ("key", "name", "better", "summary"))
        _require(type(key) is str and key not in values and type(name) in (str, _NONE), "measures")
        _require(better in (None, *get_args(Better)) and summary in get_args(Summary), "measures")
        bounds = (
            None if entry["range"] is None else tuple(_array(entry["range"], 2, "range").tolist())
        )
        _require(bounds is None or bounds[0] <= bounds[1], "range")
        about[key] = About(name, better, summary, bounds)
        values[key] = _array(entry["values"], len(queries), "values")
    _require(values, "measures")
    tallies = None if document["tallies"] is None else _tallies(document["tallies"], len(queries))
    found = _diagnostics(document["diagnostics"], tallies is not None)
    _require(found.nothing_to_find.keys() <= values.keys(), "nothing_to_find")
    _require(type(document["row_numbers"]) is bool, "row_numbers")
    scores = Scores(queries, values, about, found, positions, tallies, document["row_numbers"])
    if document["checksum"] != _checksum(scores, version):
        raise ValueError("its content does not match its checksum")
    return scores


def _renamed(about: About) -> About:
    """A measure of the catalog under the name that it has today. Only those have bounds."""
    if about.name is None or about.bounds is None:
        return about
    return about._replace(name=re.sub(r"^Accuracy\b", "pairwise_accuracy", about.name))


def _ids(ids: Any, field: str) -> tuple[Any, ...]:
    _require(type(ids) is list and {int, str}.issuperset(map(type, ids)), field)
    return tuple(ids)


def _array(values: Any, count: int, field: str) -> Floats:
    _require(type(values) is list and len(values) == count, field)
    if not {int, float}.issuperset(map(type, values)):
        values = [_WORDS.get(value) if type(value) is str else value for value in values]
        _require({int, float}.issuperset(map(type, values)), field)
    return np.array(values, np.float64)


def _tallies(given: dict[str, Any], count: int) -> Tallies:
    columns: dict[str, Any] = {}
    for name in Tallies._fields:
        if name in Tallies._field_defaults and given[name] is None:
            columns[name] = None
            continue
        column = columns[name] = _array(given[name], count, name)
        _require((column >= 0).all(), name)
        if name not in ("label_sum", "collection_size"):
            _require((column < 2**53).all() and are_whole(column), name)
            columns[name] = column.astype(np.int64)
    return Tallies(**columns)


def _diagnostics(given: dict[str, Any], evaluated: bool) -> Diagnostics:
    fields: dict[str, Any] = {name: _ids(given[name], name) for name in QUERY_LISTS}
    for name, kind in _PLAIN.items():
        _require(type(given[name]) is kind, name)
        fields[name] = given[name]
    for name in _PAIRS:
        pair = given[name]
        fields[name] = None if pair is None else tuple(pair)
        is_pair = type(pair) is list and len(pair) == 2
        _require(pair is None or (is_pair and {int, str, _NONE}.issuperset(map(type, pair))), name)
    fields["nothing_to_find"] = {key: _ids(x, key) for key, x in given["nothing_to_find"].items()}
    # Values from elsewhere have no conventions, and those of `rbo` have only one.
    names = _CONVENTIONS if evaluated else given["conventions"]
    conventions = {name: given["conventions"][name] for name in names}
    for name, value in conventions.items():
        _require(type(value) in _CONVENTIONS[name], "conventions")
    _require(conventions.get("ties", "id") in get_args(Ties), "ties")
    _require(conventions or not any(fields.values()), "diagnostics")
    return Diagnostics(conventions=conventions, **fields)
