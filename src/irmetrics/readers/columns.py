"""Which column of a table holds what, and which columns judgments and runs must have."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

from irmetrics.errors import InputError, listed, shown, suggestion, unknown
from irmetrics.readers.raw import Noticed, Reading

Peek: TypeAlias = Callable[[int], Any]  # the cells of a column

SWAPPED = "Judgments come first, the run second."
NAME_THE_LABEL = (
    'Pass columns={"label": ...} to ir.Qrels to name it, or columns={"label": None} to ir.Qrels '
    "if every document is relevant."
)

NAMES = {
    "query": ("query_id", "qid", "topic", "topic_id", "user_id", "query", "user"),
    "doc": (
        "docno",
        "doc_id",
        "document_id",
        "corpus_id",
        "passage_id",
        "pid",
        "item_id",
        "doc",
        "document",
        "item",
    ),
    "label": ("relevance", "label", "rel", "grade", "judgment", "rating", "score"),
    "subtopic": ("subtopic", "subtopic_id", "nugget", "nugget_id", "iteration"),
    "score": ("score", "similarity", "prediction"),
    "rank": ("rank", "position"),
}
ROLES_OF = {
    "judgments": ("query", "doc", "label", "subtopic"),
    "run": ("query", "doc", "score", "rank"),
    "ids to drop": ("query", "doc"),
}
# Among several names for one role, these beat all others. PyTerrier's docid is an internal number.
_STRONG = ({"queryid", "qid"}, {"docno"}, {"docid"})
_WEAK = {"label": "score", "subtopic": "iteration"}
_OF_LISTS = {"labels": "label"}  # names that fit a column of lists
_OF_A_RUNS_LISTS = _OF_LISTS | {"scores": "score", "distances": "distance"}
_SAVED_INDEX = ("unnamed:", "indexlevel")
_IN_DOC_NAMES = ("doc", "id", "item")
_IGNORED = str.maketrans("", "", " -_\t\xa0\ufeff")


def plain_name(name: object) -> str:
    return str(name).lower().translate(_IGNORED)


PLAIN_NAMES = {role: tuple(map(plain_name, names)) for role, names in NAMES.items()}


def chosen_columns(reading: Reading) -> dict[str, Any]:
    """The user's `columns`, checked."""
    if reading.columns is None:
        return {}
    if not isinstance(reading.columns, Mapping):
        raise InputError('columns must be a dict from roles, such as "query", to columns.')
    for role, column in reading.columns.items():
        if role not in ROLES_OF[reading.side]:
            raise unknown(
                f"role in the columns of the {reading.side}", role, ROLES_OF[reading.side]
            )
        by_position = isinstance(column, Integral) and not isinstance(column, bool)
        is_name = column is None or isinstance(column, str) or callable(column)
        if not (is_name or (by_position and int(column) >= 0)):  # type: ignore[arg-type]
            raise InputError(
                f"columns: {role} is {shown(column)}. Give a name or a position from 0."
            )
    return dict(reading.columns)


def named_roles(names: Iterable[object], reading: Reading) -> set[str]:
    """The roles, of either side, that some of these names would have."""
    present = set(map(plain_name, names))
    roles = {role for role, known in PLAIN_NAMES.items() if not present.isdisjoint(known)}
    chosen = chosen_columns(reading).items()
    return (roles - {"subtopic"}) | {
        role for role, name in chosen if isinstance(name, str) and plain_name(name) in present
    }


def names_columns(keys: Iterable[object], reading: Reading) -> bool:
    """Whether a mapping's keys name a column of queries and one of documents."""
    text = "".join([key for key in keys if isinstance(key, str)]).lower()
    if reading.columns is None and not any(map(text.__contains__, _IN_DOC_NAMES)):
        return False  # as for most query ids, and much sooner
    return {"query", "doc"} <= named_roles(keys, reading)


def find_roles(
    names: Sequence[object],
    reading: Reading,
    source: str,
    hits: Peek | None = None,
    *,
    of_lists: bool = False,
) -> dict[str, int]:
    """The position of the column for each role that the table fills.

    If the rows are one query's `hits`, a column named id may be the document.
    """
    plain, chosen = list(map(plain_name, names)), chosen_columns(reading)
    if of_lists:
        singular = _OF_A_RUNS_LISTS if reading.side == "run" else _OF_LISTS
        plain = [singular.get(name, name) for name in plain]
    roles = {
        role: _chosen_position(column, names, source)
        for role, column in chosen.items()
        if column is not None
    }
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{source}: columns gives one column two roles. Give each its own.")
    for role in ROLES_OF[reading.side]:
        if role in chosen:
            continue
        free = [at for at in range(len(names)) if at not in roles.values()]
        rivals = _rivals(role, [at for at in free if plain[at] in PLAIN_NAMES[role]], plain)
        if role == "doc" and hits is not None:
            rivals = _among_hits(rivals, [at for at in free if plain[at] == "id"], plain, hits)
        is_needed = role != "subtopic" and (role != "query" or hits is None)
        if len(rivals) == 1:
            roles[role] = rivals[0]
        elif rivals and is_needed:
            raise _two_columns(source, role, names, rivals, reading)
    goes_by_rank = "rank" in roles and reading.order != "distance"
    has_order = "score" in chosen or "score" in roles or goes_by_rank
    if reading.side == "run" and not has_order:
        distances = [at for at, name in enumerate(plain) if name == "distance"]
        if len(distances) > 1:
            raise _two_columns(source, "score", names, distances, reading)
        if distances and distances[0] not in roles.values():
            roles["score"] = distances[0]
    return roles


def noticed_in(
    names: Sequence[object], roles: dict[str, int], reading: Reading, *, is_table: bool = True
) -> Noticed:
    """What the names of the columns say beyond their roles."""
    chosen = chosen_columns(reading)
    named = {role: plain_name(names[at]) for role, at in roles.items()}
    has_subtopics = "subtopic" in roles
    return Noticed(
        header=tuple(names),
        roles=roles,
        is_table=is_table,
        score_name=named.get("score", "").removesuffix("s"),
        score_as_label=named.get("label") == "score" and "label" not in chosen,
        named_subtopics=has_subtopics
        and ("subtopic" in chosen or named["subtopic"] != "iteration"),
    )


def spare_columns(names: Sequence[object], roles: Mapping[str, int]) -> list[int]:
    """The columns with no role, but for those with no name and an index that pandas saved."""
    return [
        at
        for at, name in enumerate(map(plain_name, names))
        if at not in roles.values() and name and not name.startswith(_SAVED_INDEX)
    ]


def _rivals(role: str, found: list[int], plain: list[str]) -> list[int]:
    """Of the columns whose names fit a role, those that no other beats."""
    for strong in _STRONG:
        if winners := [at for at in found if plain[at] in strong]:
            return winners
    ids = {plain[at].replace("document", "doc") for at in found}
    found = [at for at in found if plain[at].replace("document", "doc") + "id" not in ids]
    return [at for at in found if plain[at] != _WEAK.get(role)] or found


def _among_hits(rivals: list[int], ids: list[int], plain: list[str], cells: Peek) -> list[int]:
    """A hit's document may be its text, which a blank gives away."""
    if not ids or any(plain[at] not in ("doc", "document", "item") for at in rivals):
        return rivals
    filled = [at for at in rivals if any(cell is not None for cell in cells(at))]
    return ids + [at for at in filled if not _has_blank(cells(at))]


def _has_blank(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, str) and len(cell.split()) > 1 for cell in cells)


def check_not_text(
    names: Sequence[object],
    roles: dict[str, int],
    docs: Callable[[], Any],
    reading: Reading,
    source: str,
) -> None:
    """Refuse a table of many queries whose documents may be texts, with their ids beside them."""
    plain = list(map(plain_name, names))
    ids = [at for at, name in enumerate(plain) if name == "id" and at not in roles.values()]
    is_weak = plain[roles["doc"]] in ("doc", "document") and "doc" not in chosen_columns(reading)
    if ids and is_weak and _has_blank(docs()[:20]):
        raise _two_columns(source, "doc", names, [ids[0], roles["doc"]], reading)


def _two_columns(
    source: str, role: str, names: Sequence[object], rivals: list[int], reading: Reading
) -> InputError:
    first, second = (names[at] for at in rivals[:2])
    choice = rivals[0] if first == second else f'"{first}"'
    return InputError(
        f"{source}: two columns could be the {role}, {shown(first)} and {shown(second)}. Choose "
        f'one: pass columns={{"{role}": {choice}}} to {reading.reader}, or the other.'
    )


def has_column(names: Sequence[object], column: str) -> bool:
    return plain_name(column) in map(plain_name, names)


def _chosen_position(column: Any, names: Sequence[object], source: str) -> int:
    if isinstance(column, Integral):
        if int(column) < len(names):
            return int(column)
    else:
        alike = [at for at, name in enumerate(names) if plain_name(name) == plain_name(column)]
        found = [at for at in alike if names[at] == column] or alike
        if len(found) > 1:
            raise InputError(
                f"{source}: two columns are named {shown(column)}. Choose by position in columns."
            )
        if found:
            return found[0]
    if callable(column):
        raise InputError(f"{source}: a function in columns is for records. Name the column.")
    raise InputError(
        f"{source}: columns names {shown(column)}, but the {len(names)} columns are "
        f"{listed(names, 12)}.{suggestion(column, names)}"
    )


def assign_roles(
    names: Sequence[object], reading: Reading, source: str, hits: Peek | None = None
) -> dict[str, int]:
    """`find_roles`, if they are enough for a row of a table."""
    roles = find_roles(names, reading, source, hits)
    require(roles, ("doc",) if hits else ("query", "doc"), names, reading, source)
    check_side(roles, names, reading, source, spare_columns(names, roles))
    return roles


def require(
    roles: dict[str, int],
    needed: Iterable[str],
    names: Sequence[object],
    reading: Reading,
    source: str,
) -> None:
    """Refuse a table that has no column for a role that it needs."""
    if lacking := [role for role in needed if role not in roles]:
        choice = ", ".join(f'"{role}": ...' for role in lacking)
        raise InputError(
            f"{among_columns(source, names)}, none is the {' and none is the '.join(lacking)}. "
            f"Pass columns={{{choice}}} to {reading.reader}, or use the name "
            f"{' and the name '.join(NAMES[role][0] for role in lacking)}."
        )


def check_side(
    roles: dict[str, int],
    names: Sequence[object],
    reading: Reading,
    source: str,
    may_be_labels: Sequence[int],
) -> None:
    """Refuse columns that fit the other side, and judgments whose label may have no role."""
    chosen, among = chosen_columns(reading), among_columns(source, names)
    spare = {plain_name(names[at]) for at in spare_columns(names, roles)}
    if reading.side == "judgments" and "label" not in chosen:
        has_label = "label" in roles and plain_name(names[roles["label"]]) != "score"
        if not has_label and not spare.isdisjoint(PLAIN_NAMES["rank"]):
            raise InputError(
                f"{among}, there is a rank and no label, so this looks like a run. {SWAPPED} "
                'If these are judgments, pass columns={"label": ...} to ir.Qrels.'
            )
        if "label" not in roles and may_be_labels:
            raise InputError(f"{among}, none is the label. {NAME_THE_LABEL}")
    has_order = "score" in roles or "rank" in roles or "score" in chosen or reading.order == "input"
    if reading.side == "run" and not has_order and not spare.isdisjoint(PLAIN_NAMES["label"]):
        raise InputError(
            f"{among}, there is a label and no score or rank, so these look like judgments. "
            f'{SWAPPED} If this is the run, pass columns={{"score": ...}} to ir.Run, or '
            'order="input" if the rows are in order.'
        )


def among_columns(source: str, names: Sequence[object]) -> str:
    """The start of a message about a table's columns."""
    return f"{source}: among the columns {listed(names, 12)}"


def name_the_roles(fields: Sequence[Any], reading: Reading) -> str:
    """Advice for a row whose layout is not known. Only the user can say what each field is."""
    numbered = ", ".join(f"{at}: {shown(field, 30)}" for at, field in enumerate(fields[:12]))
    roles = {
        "judgments": "query, doc, label (None if every row is relevant) and any subtopic",
        "run": "query, doc, and score or rank",
    }.get(reading.side, "query, doc and label (None if there is none)")
    return (
        f"Its fields are {numbered}. Give the positions of {roles}: pass "
        f'columns={{"query": ..., "doc": ..., "{reading.value_name}": ...}} to {reading.reader}.'
    )
