"""Frames, arrays and sequences of many queries, with a row for each document or each query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from functools import cache
from itertools import chain, filterfalse
from numbers import Number
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.arrays import Id, Where, as_python, canonical_ids, id_array, is_missing
from irmetrics.ids.rows import Index, in_query, query_keys, repeated
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, read_matrix
from irmetrics.readers.collections import read_containers, read_one_id_each
from irmetrics.readers.columns import (
    NAME_THE_LABEL,
    PLAIN_NAMES,
    among_columns,
    assign_roles,
    check_not_text,
    check_side,
    chosen_columns,
    find_roles,
    has_column,
    name_the_roles,
    named_roles,
    noticed_in,
    plain_name,
    spare_columns,
)
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.records import (
    SourceTable,
    field_names,
    frame_table,
    group_entries,
    is_record,
    query_stretches,
    read_table_entries,
    record_table,
    subtopic_names,
)
from irmetrics.readers.values import (
    as_array,
    as_dict,
    as_id_array,
    common_index,
    goes_by_position,
    has_keys,
    index_of,
    is_blank,
    is_collection,
    is_single,
    label_array,
    score_array,
)
from irmetrics.segments import Array, Ints, lengths_of, owners

_MOST_FIELDS = 300  # a mapping with more keys is taken to be one of documents


def read_rows(source: Any, reading: Reading, name: str) -> RawRows:
    """A frame, an array or a sequence."""
    table = frame_table(source, reading, name)
    if table is None and hasattr(source, "__array__"):
        array = as_id_array(source, name)
        if array.ndim == 1:
            return _read_column(source, array, reading)
        if array.ndim != 2 or not chosen_columns(reading):
            return read_matrix(array, name)
        table = SourceTable(range(array.shape[1]), array.T.__getitem__)
    if table is not None:
        rows = read_table(
            table, reading, name, f"{name}, row {{}}".format, lambda: index_of(source)
        )
        library = type(source).__module__.partition(".")[0].lstrip("_")
        return rows.noting(form=f"{library} {type(source).__name__}")
    if isinstance(source, Iterable) and not isinstance(source, bytes | AbstractSet):
        return read_sequence(source if isinstance(source, list) else list(source), reading, name)
    raise InputError(
        f"{name}: {shown(source)} ({type(source).__name__}) does not give queries in order or by "
        "id. Pass a list, a dict, an array, a frame or a path; for one query, use ir.recall and "
        "its like."
    )


def _read_column(source: Any, array: Array, reading: Reading) -> RawRows:
    if array.dtype == object:
        rows = read_sequence(array.tolist(), reading, reading.side)
    else:
        rows = read_one_id_each(array, reading, reading.side)
    rows.index = index_of(source) if rows.queries is None else None
    return rows


def read_sequence(items: Sequence[Any], reading: Reading, name: str) -> RawRows:
    """Records; or, for each position, a collection or one relevant id."""
    if not items:
        return read_containers(name, None, items, reading)
    if is_scores_and_ids(items, 2) and not hasattr(type(items[0]), "columns"):
        raise InputError(f"{name}: {TWO_ARRAYS}")
    if _are_records(items[0], reading):
        return read_records(items, reading, name)
    if is_single(items[0]) and all(map(is_single, items)):
        return read_one_id_each(items, reading, name)
    if _are_unnamed_rows(items):
        raise InputError(
            f"{name}: {shown(items[0])} looks like a row of a table, not one query's ids. "
            f"{name_the_roles(items[0], reading)} If they are ids, make each tuple a list."
        )
    return read_containers(name, None, items, reading)


def read_records(records: Sequence[Any], reading: Reading, name: str) -> RawRows:
    """A table, as a record for each row."""

    def where(position: int) -> str:
        return f"{name}, record {position}"

    table = record_table(records, reading, where)
    return read_table(table, reading, name, where).noting(form="records")


def _are_records(first: Any, reading: Reading) -> bool:
    query = chosen_columns(reading).get("query")
    is_chosen = callable(query) or (isinstance(query, str) and "." in query)
    if hasattr(type(first), "iloc"):  # one query's frame or Series, whose columns pass for fields
        return False
    if has_keys(first):
        first = as_dict(first)
        few = len(first) <= _MOST_FIELDS
        roles = named_roles(first, reading) if few else set()
        has_text = few and any(isinstance(x, str) or is_collection(x) for x in first.values())
        return is_chosen or ("doc" in roles and len(roles) > 1) or (bool(roles) and has_text)
    if hasattr(first, "_fields") or hasattr(first, "__dataclass_fields__"):
        return True
    if isinstance(first, tuple | list):
        return callable(query) or isinstance(query, int)
    return field_names(first) is not None and is_record(first, reading)


def _are_unnamed_rows(items: Sequence[Any]) -> bool:
    """Tuples of one length that begin with text and hold a number, like (query, doc, score)."""
    first = items[0]
    return (
        type(first) is tuple
        and len(first) > 1
        and isinstance(first[0], str)
        and any(isinstance(field, Number) and field != -1 for field in first)  # type: ignore[comparison-overlap]
        and all(type(item) is tuple and len(item) == len(first) for item in items)
    )


def read_table(
    table: SourceTable,
    reading: Reading,
    name: str,
    where: Where,
    index: Callable[[], Index | None] = lambda: None,
) -> RawRows:
    """A table of many queries. `index` names them if it has a row a query and no such column."""
    source = table  # what the rows keep, since the cached columns may be large
    table = table.cached()
    if reading.side == "run":
        table = table.without_null_scores(reading)
    if holds_lists(table, reading, name):
        return _read_cells(table, reading, name, where, index())
    roles = assign_roles(table.names, reading, name)
    check_not_text(table.names, roles, lambda: table.cells(roles["doc"]), reading, name)
    stretches = query_stretches(table.ids(roles["query"]), where)
    entries = read_table_entries(table, roles, reading, where)
    subtopics = None
    if "subtopic" in roles:
        subtopics = cache(lambda: subtopic_names(source.cells(roles["subtopic"])))
    rows = group_entries(name, stretches, entries, where, subtopics, source.spare(roles))
    rows.noticed = noticed_in(source.names, roles, reading)
    return rows


def holds_lists(table: SourceTable, reading: Reading, name: str) -> bool:
    """Whether the column of documents has a collection in each cell, and so a row is a query."""
    roles = find_roles(table.names, _outside_and_inside(table, reading)[0], name)
    docs = table.cells(roles["doc"]) if "doc" in roles and not table.is_text(roles["doc"]) else ()
    return is_collection(next(filterfalse(is_blank, docs), None))


def _outside_and_inside(table: SourceTable, reading: Reading) -> tuple[Reading, Reading]:
    """How to read a table, and the hits in its cells: `columns` may name the fields of either."""
    outside, inside = chosen_columns(reading), dict[str, Any]()
    for role, column in list(outside.items()):
        if column is None:
            inside[role] = None
        elif isinstance(column, str) and role != "query" and not has_column(table.names, column):
            cells, _, field = column.partition(".")
            if role != "doc":
                outside[role], inside[role] = None, column
            elif has_column(table.names, cells):
                outside[role], inside[role] = cells, field
    return reading._replace(columns=outside), reading._replace(columns=inside)


def _read_cells(
    table: SourceTable, reading: Reading, name: str, where: Where, index: Index | None
) -> RawRows:
    """A table with a row for each query."""
    outside, inside = _outside_and_inside(table, reading)
    roles = find_roles(table.names, outside, name, of_lists=True)
    queries: list[Id] | None = None
    if "query" in roles:
        queries = as_python(id_array(table.column(roles["query"]), where)[0])
        if (twice := repeated(queries)) is not None:
            raise InputError(
                f"{where(queries.index(twice))}: query {shown(twice)} has several rows of lists. "
                f'Merge them, or pass columns={{"query": None}} to {reading.reader} to take each '
                "row as a query."
            )
    rows = read_containers(name, queries, _lists_in(table, roles["doc"]), inside)
    rows.index = index if queries is None else None
    if not rows.noticed.header and any(chosen_columns(inside).values()):
        find_roles(table.names, reading, name)  # there are no hits, so it names the absent column
    if rows.values is None and rows.ranks is None:
        _check_other_lists(table, roles, lengths_of(rows.offsets), outside, name)
    lists = {
        role: _lists_in(table, at)
        for role, at in roles.items()
        if role in ("label", "score", "rank")
    }
    if "score" in lists and not any(map(_has_scores, lists["score"])):
        del lists["score"]
    ignore = f'or pass columns={{{{"{{}}": None}}}} to {reading.reader} to ignore the column.'
    attach_values(rows, lists, reading, f"Give a list of the same length, {ignore}")
    if lists or not rows.noticed.header:
        own = noticed_in(table.names, roles, outside, is_table=False)
        rows.noting(
            header=own.header,
            roles=own.roles,
            score_name=own.score_name or rows.noticed.score_name,
            score_as_label=own.score_as_label,
        )
        query_of, spare = owners(rows.offsets), table.spare(roles)
        rows.spare = lambda at: spare(query_of[at])
        return rows
    # The hits have all roles but the query's. Their fields stand beside the table's other columns.
    fields = [f"{table.names[roles['doc']]}.{field}" for field in rows.noticed.header]
    taken = {role: len(table.names) + at for role, at in rows.noticed.roles.items()}
    others = ["" if at == roles["doc"] else name for at, name in enumerate(table.names)]
    return rows.noting(header=(*others, *fields), roles=roles | taken)


def _lists_in(table: SourceTable, at: int) -> list[Any]:
    """A column of lists. A blank cell, as a left join leaves, is an empty one."""
    return [[] if is_blank(cell) else cell for cell in table.column(at)]


def _has_scores(cell: Any) -> bool:
    return not is_collection(cell) or not all(map(is_missing, cell))


def _check_other_lists(
    table: SourceTable, roles: dict[str, int], lengths: Ints, reading: Reading, name: str
) -> None:
    """Refuse to ignore a column whose lists pair with the documents, as labels would."""

    def pairs_with_documents(at: int) -> bool:
        cells = table.cells(at)
        if not is_collection(next(filterfalse(is_blank, cells), None)):
            return False
        own = [len(cell) if is_collection(cell) and not has_keys(cell) else 0 for cell in cells]
        return bool(lengths.any()) and own == lengths.tolist()

    spare = spare_columns(table.names, roles)
    if reading.side == "run":
        labels = {*PLAIN_NAMES["label"], "labels"}
        if any(plain_name(table.names[at]) in labels and pairs_with_documents(at) for at in spare):
            check_side(roles, table.names, reading, name, ())
    elif reading.side == "judgments" and "label" not in chosen_columns(reading):
        check_side(roles, table.names, reading, name, ())
        label = table.names[roles["label"]] if "label" in roles else None
        is_weak = label is None or plain_name(label) == "score"
        if is_weak and (others := [table.names[at] for at in filter(pairs_with_documents, spare)]):
            unnamed = "none is the label" if label is None else "the scores may be labels or not"
            raise InputError(
                f"{among_columns(name, table.names)}, {unnamed}, and {listed(others)} has a value "
                f"for each document. {NAME_THE_LABEL}"
            )


def attach_values(rows: RawRows, lists: dict[str, Any], reading: Reading, advice: str) -> None:
    """Pair each query's ids with its list of labels, scores or ranks."""
    if not lists:
        return
    if rows.values is not None or rows.noticed.unordered:
        role = next(iter(lists))
        raise InputError(
            f"{rows.name}: the ids are sets or have values of their own, so no {role} can pair "
            f"with them by position. Give plain lists of ids, or leave the {role} out."
        )
    lengths, where = lengths_of(rows.offsets).tolist(), rows.where_document
    for role, each in lists.items():
        flat = _flat(rows, role, each, lengths, advice.format(role))
        if role == "label":
            rows.values, rows.words = label_array(flat, where)
        elif role == "score":
            rows.values, rows.unscored = score_array(flat, role, where, reading.text_numbers)
        else:
            rows.ranks, _ = score_array(flat, role, where, reading.text_numbers)
    rows.listed = np.ones(len(rows), bool)
    rows.noting(plain_lists=False)


def _flat(rows: RawRows, role: str, each: Any, lengths: list[int], advice: str) -> Any:
    if isinstance(each, np.ndarray) and each.ndim == 2 and set(lengths) <= {each.shape[1]}:
        return each.ravel()
    cells: list[Sequence[Any]] = []
    for query, (cell, length) in enumerate(zip(each, lengths, strict=True)):
        is_list = is_collection(cell) and not isinstance(cell, AbstractSet | dict)
        if not is_list or len(cell) != length:
            raise InputError(
                f"{in_query(rows.name, rows.names, len(rows), query)}: there are {length} ids, "
                f"but the {role} is {shown(cell)}. {advice}"
            )
        cells.append(cell if type(cell) in (list, tuple) else as_array(cell, role))  # type: ignore[arg-type]
    return list(chain.from_iterable(cells))


def read_arrays(ids: Any, scores: Any, query_ids: Any) -> RawRows:
    """Ids and scores as two arrays, as nearest-neighbour libraries give them."""
    index = common_index(ids=ids, scores=scores, query_ids=query_ids)
    is_flat = getattr(ids, "ndim", 2) == 1 and len(ids) and not is_collection(next(iter(ids)))
    ids = _rows(ids, "ids")
    scores = None if scores is None else _rows(scores, "scores")
    id_kind, score_kind = (getattr(getattr(x, "dtype", None), "kind", "O") for x in (ids, scores))
    has_floats_first = id_kind == "f" and scores is not None
    if id_kind == "b" or (has_floats_first and (score_kind != "f" or (ids % 1 > 0).any())):
        raise InputError(
            f"ids holds {ids.dtype}, which looks like scores. The ids come first, as in "
            "ir.Run.from_arrays(ids, scores); FAISS and torch.topk return them second."
        )
    queries = None if query_ids is None else read_query_ids(query_ids, "query_ids")
    for name, each in (("scores", scores), ("query_ids", queries)):
        if each is not None and len(each) != len(ids):
            raise InputError(
                f"ids has {len(ids)} rows and {name} {len(each)}. Give each one a query."
            )
    if id_kind == "O":
        rows = read_containers("run", queries, list(ids), Reading("run"))
    else:
        rows = read_matrix(ids, "run", queries)
    rows.index = index if queries is None and not is_flat else None
    lists = {} if scores is None else {"score": scores}
    attach_values(rows, lists, Reading("run"), "Give each id one {}.")
    return rows


def read_query_ids(given: Any, name: str) -> list[Id]:
    """The id of each row of a matrix."""
    if not is_collection(given) or isinstance(given, set | frozenset):
        raise InputError(f"{name} is {shown(given)}. Give a list, with an id a row.")
    values = as_id_array(given, name) if hasattr(given, "__array__") else given
    ids = canonical_ids(values, lambda at: f"{name}, entry {at}")
    if (twice := repeated(ids)) is not None:
        raise InputError(f"{name}: query {shown(twice)} is there twice. Give each one row.")
    return query_keys(ids, name)


def _rows(source: Any, name: str) -> Any:
    """A matrix, or a list of rows. A flat one is one query's."""
    if not goes_by_position(source):
        raise InputError(f"{name} is {shown(source)}. Give a matrix, with a row for each query.")
    convert = as_id_array if name == "ids" else as_array
    rows = convert(source, name) if hasattr(source, "__array__") else list(source)
    if len(rows) and not is_collection(rows[0]):
        return [rows] if isinstance(rows, list) else rows[None]
    return rows
