"""The columns that a table must have to be judgments or a run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed
from irmetrics.readers.raw import Reading
from irmetrics.readers.roles import NAMES, PLAIN_NAMES, Peek, chosen_columns, find_roles, plain_name

_SAVED_INDEX = ("unnamed:", "indexlevel")


def assign_roles(
    names: Sequence[object], reading: Reading, source: str, hits: Peek | None = None
) -> dict[str, int]:
    """`find_roles`, if they are enough for a row of a table."""
    roles = find_roles(names, reading, source, hits)
    require(roles, ("doc",) if hits else ("query", "doc"), names, source)
    check_values(roles, names, reading, source)
    return roles


def require(
    roles: dict[str, int], needed: Iterable[str], names: Sequence[object], source: str
) -> None:
    for role in needed:
        if role not in roles:
            advice = f'Call it {NAMES[role][0]}, or pass columns={{"{role}": ...}}.'
            raise _lacking(source, names, f"none is the {role}. {advice}")


def check_values(
    roles: dict[str, int],
    names: Sequence[object],
    reading: Reading,
    source: str,
    listed_in_order: Peek | None = None,
) -> None:
    """Refuse a table that lacks its side's labels or scores.

    Rows that were `listed_in_order` need none, unless an unnamed number may be the label.
    """
    chosen = chosen_columns(reading)
    others = {
        name: at
        for at, name in enumerate(map(plain_name, names))
        if at not in roles.values() and name and not name.startswith(_SAVED_INDEX)
    }
    if reading.side == "judgments" and "label" not in chosen:
        by_score = "label" not in roles or plain_name(names[roles["label"]]) == "score"
        if by_score and not others.keys().isdisjoint(PLAIN_NAMES["rank"]):
            raise _lacking(
                source,
                names,
                "there is a rank and no label, so this looks like a run. Judgments come first, "
                'the run second. If these are judgments, pass columns={"label": ...}.',
            )
        if listed_in_order is not None and "label" not in roles:
            others = {name: at for name, at in others.items() if _has_number(listed_in_order(at))}
        if "label" not in roles and others:
            raise _lacking(
                source,
                names,
                'none is the label. Pass columns={"label": ...} to name it, or '
                'columns={"label": None} if every row is relevant.',
            )
    if reading.side == "run" and not {"score", "rank"} & set(roles) and reading.order != "input":
        if not others.keys().isdisjoint(PLAIN_NAMES["label"]) and "score" not in chosen:
            raise _lacking(
                source,
                names,
                "there is a label and no score or rank, so these look like judgments. Judgments "
                'come first, the run second. If this is the run, pass columns={"score": ...}, or '
                'order="input" if the rows are in order.',
            )
        if listed_in_order is None and (others or "query" in roles):
            raise _lacking(
                source,
                names,
                'none is a score or a rank. Pass columns={"score": ...} to name one (with '
                'order="distance" if lower is better), or order="input" if the rows are in order.',
            )


def _has_number(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, Real | np.bool_) for cell in cells)


def _lacking(source: str, names: Sequence[object], problem: str) -> InputError:
    return InputError(f"{source}: among the columns {listed(names, 12)}, {problem}")
