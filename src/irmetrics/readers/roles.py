"""Which column of a table holds what."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from irmetrics.errors import InputError, listed, shown, suggestion, unknown
from irmetrics.readers.raw import Reading

NAMES = {
    "query": ("query_id", "qid", "topic", "topic_id", "user_id", "query", "user"),
    # docno comes first because PyTerrier's docid is an internal number.
    "doc": (
        *("docno", "doc_id", "document_id", "corpus_id", "passage_id", "pid", "item_id"),
        *("doc", "document", "item"),
    ),
    "label": ("relevance", "label", "rel", "grade", "judgment", "rating", "score"),
    "score": ("score", "similarity", "prediction"),
    "rank": ("rank", "position"),
}
_ROLES_OF = {
    "judgments": ("query", "doc", "label"),
    "run": ("query", "doc", "score", "rank"),
    "ids to drop": ("query", "doc"),
}
_IGNORED = str.maketrans("", "", " -_\t\xa0\ufeff")


def _plain(name: object) -> str:
    return str(name).lower().translate(_IGNORED)


_PLAIN_NAMES = {role: tuple(map(_plain, names)) for role, names in NAMES.items()}


def chosen_columns(reading: Reading) -> dict[str, Any]:
    """The user's `columns`, checked."""
    if reading.columns is None:
        return {}
    if not isinstance(reading.columns, Mapping):
        raise InputError('columns must map roles to columns, as in {"query": "q", "doc": 2}.')
    for role, column in reading.columns.items():
        if role not in _ROLES_OF[reading.side]:
            raise unknown(
                f"role in the columns of the {reading.side}", role, _ROLES_OF[reading.side]
            )
        by_position = isinstance(column, Integral) and not isinstance(column, bool)
        if not (column is None or isinstance(column, str) or (by_position and int(column) >= 0)):
            raise InputError(
                f"columns: {role} is {shown(column)}. Give a name or a position from 0."
            )
    return dict(reading.columns)


def named_roles(names: Iterable[object], reading: Reading) -> set[str]:
    """The roles, of either side, that some of these names would have."""
    present = set(map(_plain, names))
    roles = {role for role, known in _PLAIN_NAMES.items() if not present.isdisjoint(known)}
    chosen = chosen_columns(reading).items()
    return roles | {
        role for role, name in chosen if isinstance(name, str) and _plain(name) in present
    }


def assign_roles(
    names: Sequence[object], reading: Reading, source: str, *, one_query: bool = False
) -> dict[str, int]:
    """The position of the column for each role that the table fills."""
    plain = list(map(_plain, names))
    chosen = chosen_columns(reading)
    roles = {
        role: _chosen_position(column, names, source)
        for role, column in chosen.items()
        if column is not None
    }
    for role in _ROLES_OF[reading.side]:
        free = {name for at, name in enumerate(plain) if at not in roles.values()}
        name = next((name for name in _PLAIN_NAMES[role] if name in free), None)
        if role not in chosen and name is not None:
            roles[role] = _only_position(name, plain, names, source)
    problem = _lack(roles, plain, reading, one_query)
    if problem:
        raise InputError(f"{source}: among the columns {listed(names, 12)}, {problem}")
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{source}: columns gives one column two roles. Give each its own.")
    return roles


def _chosen_position(column: Any, names: Sequence[object], source: str) -> int:
    plain = list(map(_plain, names))
    if not isinstance(column, str):
        if column < len(names):
            return int(column)
    elif list(names).count(column) == 1:
        return list(names).index(column)
    elif _plain(column) in plain:
        return _only_position(_plain(column), plain, names, source)
    raise InputError(
        f"{source}: columns names {shown(column)}, but the {len(names)} columns are "
        f"{listed(names, 12)}.{suggestion(column, names)}"
    )


def _only_position(name: str, plain: list[str], names: Sequence[object], source: str) -> int:
    if plain.count(name) > 1:
        twin = shown(names[plain.index(name)])
        raise InputError(f"{source}: two columns are named {twin}. Choose by position in columns.")
    return plain.index(name)


def _lack(roles: dict[str, int], plain: list[str], reading: Reading, one_query: bool) -> str | None:
    """What the table lacks for its side, if anything."""
    chosen = chosen_columns(reading)
    for role in ("doc",) if one_query else ("query", "doc"):
        if role not in roles:
            return (
                f'none is the {role}. Call it {NAMES[role][0]}, or pass columns={{"{role}": ...}}.'
            )
    others = {
        name
        for at, name in enumerate(plain)
        if at not in roles.values() and name and not name.startswith("unnamed:")  # a saved index
    }
    if reading.side == "judgments" and "label" not in chosen:
        by_score = "label" not in roles or plain[roles["label"]] == "score"
        if by_score and not others.isdisjoint(_PLAIN_NAMES["rank"]):
            return (
                "there is a rank and no label, so this looks like a run. Judgments come first, "
                'the run second. If these are judgments, pass columns={"label": ...}.'
            )
        if "label" not in roles and others:
            return (
                'none is the label. Pass columns={"label": ...} to name it, or '
                'columns={"label": None} if every row is relevant.'
            )
    if reading.side == "run" and not {"score", "rank"} & set(roles) and reading.order != "input":
        if not others.isdisjoint(_PLAIN_NAMES["label"]):
            return (
                "there is a label and no score or rank, so these look like judgments. Judgments "
                'come first, the run second. If this is the run, pass columns={"score": ...}.'
            )
        if others or not one_query:
            return (
                'none is a score or a rank. Pass columns={"score": ...} to name one (with '
                'order="distance" if lower is better), or order="input" if the rows are in order.'
            )
    return None
