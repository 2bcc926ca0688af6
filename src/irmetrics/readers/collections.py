"""Sources with a collection for each query: sets, lists and dicts of ids, pairs or hits."""

from __future__ import annotations

from collections.abc import Collection, ItemsView, Iterable, KeysView, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from itertools import chain, compress, repeat
from numbers import Number, Real
from operator import itemgetter
from typing import Any

import numpy as np

from irmetrics.errors import InputError, listed, shown
from irmetrics.ids.arrays import (
    LOOK_ALIKE_ADVICE,
    Id,
    id_array,
    initials,
    is_missing,
    is_uuid,
    unpack,
)
from irmetrics.ids.rows import in_query, query_keys
from irmetrics.ids.stores import ArrayIds, BorrowedIds, Store
from irmetrics.readers.arrays import TWO_ARRAYS, is_scores_and_ids, is_sparse, read_flat
from irmetrics.readers.columns import (
    assign_roles,
    check_side,
    chosen_columns,
    find_roles,
    noticed_in,
    require,
    spare_columns,
)
from irmetrics.readers.raw import BUILT_IN, Noticed, RawRows, Reading, Unordered
from irmetrics.readers.records import (
    SourceTable,
    check_no_lists,
    field_names,
    frame_table,
    is_record,
    query_stretches,
    read_entries,
    record_table,
    subtopic_names,
)
from irmetrics.readers.values import (
    DictValues,
    as_dict,
    as_id_array,
    float_array,
    has_keys,
    index_of,
    label_array,
    number_if_spelled,
    pack_floats,
    pack_numbers,
)
from irmetrics.segments import (
    Array,
    Ints,
    count_up,
    lengths_of,
    offsets_for,
    offsets_of,
    owner_of,
    owners,
    per_entry,
)

# The key that holds the hits, some keys that stand beside it, and how to take the hits out.
_RESPONSES = (
    ("hits", ("took", "timed_out", "_shards"), 'response["hits"]["hits"]'),  # Elasticsearch
    ("hits", ("max_score", "total"), 'response["hits"]'),
    ("matches", ("namespace", "usage"), 'response["matches"]'),  # Pinecone
    ("ids", ("distances", "documents", "metadatas"), 'the rows of response["ids"]'),  # Chroma
)
_SETS = frozenset({set, frozenset})
_UNREAD = ArrayIds(np.empty(0, np.int64))


def read_containers(
    name: str, queries: Sequence[Id] | None, sources: Sequence[Any], reading: Reading
) -> RawRows:
    """A collection for each query."""
    kinds = set(map(type, sources))
    if tuple in kinds and is_scores_and_ids(sources[0], 1):
        raise InputError(f"{in_query(name, queries, len(sources), 0)}: {TWO_ARRAYS}")
    if not kinds <= BUILT_IN:
        given, sources = sources, _plain_collections(name, queries, sources, reading)
        filled = list(filter(len, sources))
        dtypes = {getattr(source, "dtype", "none") for source in filled}
        if len(dtypes) == 1 and isinstance(filled[0], np.ndarray):
            rows = read_flat(name, queries, np.concatenate(filled), offsets_for(sources))
            if rows.grid and any(hasattr(kind, "iloc") for kind in kinds):
                rows.grid = rows.grid._replace(indexes=list(map(index_of, given)))
            return rows
        sources = [list(row) if isinstance(row, np.ndarray) else row for row in sources]
        kinds = set(map(type, sources))
    if len(kinds) > 1 or not sources or not sources[0]:
        kinds = set(map(type, filter(None, sources)))  # an empty one fits any form
    offsets = offsets_for(sources)
    ids: Store | None = BorrowedIds.of(sources, offsets)
    if ids is None and (integers := _integers(sources, offsets)) is not None:
        ids = ArrayIds(integers)
    rows = RawRows(name, queries, offsets, ids or _UNREAD)
    all_dicts = kinds == {dict}
    if not all_dicts and (dict in kinds or (not ids and _any_holds_values(sources, reading))):
        _read_with_values(rows, sources, reading)
        return rows
    if not isinstance(ids, BorrowedIds):
        flat = ids.array() if ids else list(chain.from_iterable(sources))
        array, rows.padding = id_array(flat, rows.where)
        rows.ids = ArrayIds(array)
    if all_dicts:
        _read_dict_values(rows, sources, reading)
    else:
        rows.noticed = Noticed(unordered=not kinds.isdisjoint(_SETS), plain_lists=True)
    return rows


def _read_dict_values(rows: RawRows, dicts: Sequence[Any], reading: Reading) -> None:
    values, count = DictValues(dicts), rows.offsets.item(-1)
    try:
        if reading.side == "judgments":
            rows.values, rows.words = label_array(values, rows.where_document, count)
        elif reading.side == "run":
            rows.values = pack_floats(values, count, "score", rows.where_document)
    except InputError:
        for query, source in enumerate(dicts):
            check_not_a_response(source, in_query(rows.name, rows.names, len(rows), query))
        if reading.side != "run" or not reading.text_numbers:
            raise
        numbers = list(map(number_if_spelled, chain.from_iterable(values)))
        rows.values = float_array(numbers, "score", rows.where_document)


def check_not_a_response(source: Collection[Any], place: str) -> None:
    """Refuse all that a search engine answered, whose keys would pass for ids."""
    for key, companions, hits in _RESPONSES:
        if key in source and any(companion in source for companion in companions):
            raise InputError(
                f"{place}: the keys {listed(source)} look like a search engine's whole response. "
                f"Pass its hits for each query, as in {hits}."
            )


def _integers(sources: Sequence[Any], offsets: Ints) -> Array | None:
    """All the ids as int64, if they are integers that fit."""
    if not isinstance(next(chain.from_iterable(sources)), int | np.integer):
        return None
    integers = pack_numbers(sources, offsets[-1], "q")
    if integers is None:
        return None
    might_be_bool = (integers.view(np.uint64) <= 1).nonzero()[0]
    rows = compress(sources, lengths_of(might_be_bool.searchsorted(offsets)).tolist())
    return integers if {bool, np.bool_}.isdisjoint(map(type, chain.from_iterable(rows))) else None


def _plain_collections(
    name: str, queries: Sequence[Id] | None, sources: Sequence[Any], reading: Reading
) -> list[Any]:
    collections: list[Any] = []
    try:
        collections.extend(map(_collection, sources, repeat(reading)))
    except InputError as error:
        place = in_query(name, queries, len(sources), len(collections))
        raise InputError(f"{place}: {error}") from None
    return collections


def _collection(source: Any, reading: Reading) -> Any:
    """One query's collection as a built-in one, or as a flat array."""
    is_flat = type(source) is np.ndarray and source.ndim == 1 and source.dtype.kind in "biu"
    if is_flat or type(source) in BUILT_IN or isinstance(source, Unordered):
        return source
    check_not_ours(source)
    if is_scores_and_ids(source, 1):
        raise InputError(TWO_ARRAYS)
    if isinstance(getattr(source, "points", None), list):  # Qdrant's response to one query
        return source.points
    if isinstance(getattr(source, "matches", None), list):  # Pinecone's, which may have no keys()
        check_not_a_response(("matches", "namespace"), "the response")
    if has_keys(source):
        return as_dict(source)
    if isinstance(source, AbstractSet) and not isinstance(source, KeysView | Sequence):
        return list(source) if isinstance(source, ItemsView) else set(source)
    if table := frame_table(source, reading, "the frame"):
        return _rows_of_frame(table, reading)
    if hasattr(type(source), "iloc") and source.dtype.kind in "iuf" and len(source) > 1:
        _check_index_holds_no_ids(source)
    if is_sparse(source) or hasattr(source, "__array__"):
        array = source if is_sparse(source) else as_id_array(source, "the array")
        if array.ndim > 1 or is_sparse(source):
            raise InputError(
                f"the array has shape {array.shape}, but one query takes a flat, dense one. "
                "For many queries, use ir.batch or ir.evaluate."
            )
        if array.ndim == 1:
            return array.tolist() if array.dtype == object else array
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes | bytearray):
        return list(source)
    is_text = isinstance(source, str)
    split = "Split it if it holds several. Put" if is_text and len(source.split()) > 1 else "Put"
    raise InputError(
        f"{shown(source)} is a bare {'string' if is_text else 'value'} where a collection of ids "
        f"belongs. {split} it in a list, even if it is the only one. "
        "(ir.recall and its like take one query; ir.batch and ir.evaluate take many.)"
    )


def _rows_of_frame(table: SourceTable, reading: Reading) -> Unordered:
    """One query's table, as records."""
    columns = list(map(table.column, range(len(table.names))))
    rows = Unordered(dict(zip(table.names, row, strict=True)) for row in zip(*columns, strict=True))
    if rows:  # records would hide two columns of one name, and need no label
        assign_roles(table.names, reading, "the frame", columns.__getitem__)
    return rows


def _check_index_holds_no_ids(series: Any) -> None:
    if (index := index_of(series)) and index.is_key:
        raise InputError(
            f"this Series has numbers under the index {listed(index.labels, 3)}, and either could "
            "be the ids. Pass .to_dict() for ids with their labels or scores, or .tolist() if the "
            "numbers are the ids."
        )


def check_not_ours(source: Any) -> None:
    """`Qrels`, `Run` and `Result` are mappings too, but none is what one query holds."""
    if isinstance(source, Mapping) and hasattr(type(source), "query_ids"):
        advice = (
            "It holds scores, not documents. To test results, use ir.compare_results."
            if hasattr(source, "per_query")
            else "It holds many queries. Pass it whole to ir.batch or ir.evaluate, several runs "
            "to ir.compare, or take one query from it with [query]."
        )
        raise InputError(f"A {type(source).__name__} does not belong here. {advice}")


def _any_holds_values(sources: Sequence[Any], reading: Reading) -> bool:
    return any(map(_holds_values, sources, repeat(reading)))


def _holds_values(row: Collection[Any], reading: Reading) -> bool:
    """Whether a query holds pairs or hits, and not bare ids."""
    first = next(iter(row), 0)
    if isinstance(first, str | int | float | np.generic):
        return False
    return isinstance(first, tuple | list) or is_hit(first, reading)


def _read_with_values(rows: RawRows, sources: Sequence[Any], reading: Reading) -> None:
    """Pairs or hits, perhaps among queries that are dicts or plain lists."""
    is_plain = [type(row) is not dict and not _holds_values(row, reading) for row in sources]
    no_value = 1 if reading.side == "judgments" else None
    flat: list[Any] = []
    for row, plain in zip(sources, is_plain, strict=True):
        if plain:
            flat += zip(row, repeat(no_value))
        else:
            flat += row.items() if type(row) is dict else row
    if is_hit(flat[0], reading):
        table, roles = _hits(rows, flat, reading)
        has_frames = any(isinstance(row, Unordered) for row in sources)
        is_table = has_frames and len(table.names) > 1
        rows.noticed = noticed_in(table.names, roles, reading, is_table=is_table)
        rows.spare = table.spare(roles)
    else:
        for query, source in enumerate(sources):
            if type(source) is dict:
                check_not_a_response(source, in_query(rows.name, rows.names, len(rows), query))
        table, roles = _pairs(rows, flat, reading)
        of_pairs = (row for row, plain in zip(sources, is_plain, strict=True) if not plain)
        rows.noticed = Noticed(integer_pairs=_are_integer_pairs(of_pairs, reading))
    entries = read_entries(table, roles, reading, rows.where)
    rows.ids, rows.padding = ArrayIds(entries.ids), entries.padding
    rows.values, rows.words, rows.unscored = entries.values, entries.words, entries.unscored
    rows.ranks = entries.ranks
    rows.listed = np.array([type(row) in (list, tuple) or not row for row in sources])
    if "subtopic" in roles:
        rows.subtopics = lambda: subtopic_names(table.column(roles["subtopic"]))
    # A set of pairs has an order, that of its scores.
    without_order = compress(sources, is_plain) if roles.keys() & {"score", "rank"} else sources
    if any(type(row) in _SETS and row for row in without_order):
        rows.noting(unordered=True)


def _pairs(rows: RawRows, pairs: list[Any], reading: Reading) -> tuple[SourceTable, dict[str, int]]:
    """The table of all queries' (id, value) or (hit, value) pairs."""
    if isinstance(doc := chosen_columns(reading).get("doc"), int) and doc:
        raise InputError(
            f"{rows.where(0)}: columns does not reorder pairs, which are (id, "
            f"{reading.value_name}). Put the id first, or give rows with the query in each."
        )
    _check_pairs(rows, pairs, reading)
    docs, values = list(map(itemgetter(0), pairs)), list(map(itemgetter(1), pairs))
    if is_hit(docs[0], reading):  # its score stands beside it, so its own fields give only the id
        hits = record_table(docs, reading, rows.where)
        docs = list(hits.column(_roles_of_hits(rows, hits, reading)["doc"]))
    roles = {"doc": 0} if reading.side == "ids to drop" else {"doc": 0, reading.value_name: 1}
    return SourceTable(range(2), [docs, values].__getitem__), roles


def _are_integer_pairs(sources: Iterable[Any], reading: Reading) -> bool:
    """Whether there are pairs of an id and an integer, and no others. Dicts hold no pairs."""
    pairs = chain.from_iterable(row for row in sources if not isinstance(row, dict | Unordered))
    first = next(pairs, None)
    if first is None or is_hit(first[0], reading):
        return False
    return all(
        isinstance(value, int | np.integer) and not isinstance(value, bool)
        for _, value in chain([first], pairs)
    )


def is_hit(item: Any, reading: Reading) -> bool:
    """Whether this has fields, one of which should name a document."""
    if isinstance(item, str | bytes | Number) or type(item) in (tuple, list):
        return False
    if has_keys(item) or is_record(item, reading):
        return True
    # With no known field, it is still a hit unless it may be a pair or an id.
    is_pair = isinstance(item, tuple) and len(item) == 2
    is_id = getattr(item, "ndim", None) == 0 or is_uuid(item) or is_missing(item)
    return field_names(item) is not None and not is_pair and not is_id


def _roles_of_hits(rows: RawRows, table: SourceTable, reading: Reading) -> dict[str, int]:
    roles = find_roles(table.names, reading, rows.where(0), table.cells)
    require(roles, ["doc"], table.names, reading, rows.where(0))
    return roles


def _hits(rows: RawRows, hits: list[Any], reading: Reading) -> tuple[SourceTable, dict[str, int]]:
    """The table of all queries' hits. In judgments they need no label, unless a number may be."""
    table = record_table(hits, reading, rows.where).cached().without_null_scores(reading)
    roles = _roles_of_hits(rows, table, reading)
    may_be_labels = []
    if reading.side == "judgments" and "label" not in roles:
        may_be_labels = [
            at
            for at in spare_columns(table.names, roles)
            if any(isinstance(cell, Real | np.bool_) for cell in table.cells(at)[:1])
        ]
    check_side(roles, table.names, reading, rows.where(0), may_be_labels)
    if "query" in roles:
        _check_one_query_each(rows, table.column(roles["query"]), reading)
    return table, roles


def _check_pairs(rows: RawRows, flat: list[Any], reading: Reading) -> None:
    if set(map(type, flat)) <= {tuple, list} and set(map(len, flat)) == {2}:
        return
    for position, item in enumerate(flat):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(
                f"{rows.where(position)}: {shown(item)} is not an (id, {reading.value_name}) pair. "
                "Give ids, pairs or records, and not a mix. For many queries, use ir.batch."
            )


def _check_one_query_each(rows: RawRows, column: Any, reading: Reading) -> None:
    changes = np.setdiff1d(offsets_of(query_stretches(column, rows.where)[1]), rows.offsets)
    if len(changes):
        raise InputError(
            f"{rows.where(changes[0])}: the records name several queries. "
            "Pass them all as one list to ir.batch or ir.evaluate; if that field is no query, pass "
            f'columns={{"query": None}} to {reading.reader}.'
        )


_SHAPE = "{query: {subtopic: ids or {doc: label}}}"


def read_subtopics(source: Any) -> RawRows:
    """{query: {subtopic: any form of one query's judgments}}."""
    if not isinstance(source, Mapping):
        raise InputError(f"from_subtopics takes {_SHAPE}. ir.Qrels reads tables and files.")
    queries = query_keys(source, "judgments")
    for query, subtopics in source.items():
        if not isinstance(subtopics, Mapping):
            raise InputError(f"judgments, query {shown(query)}: no subtopics. Give {_SHAPE}.")
    groups = offsets_for(source.values())
    owner = list(map(queries.__getitem__, owners(groups).tolist()))
    names = id_array(
        list(chain.from_iterable(source.values())),
        lambda at: f"judgments, the subtopics of query {shown(queries[owner_of(groups, at)])}",
    )[0]
    each = [docs for subtopics in source.values() for docs in subtopics.values()]
    rows = read_containers("judgments", owner, each, Reading("judgments"))
    return replace(
        rows,
        queries=queries,
        offsets=rows.offsets[groups],
        ids=ArrayIds(rows.ids.array()),
        grid=None,
        subtopics=lambda: per_entry(names, rows.offsets),
        noticed=Noticed(named_subtopics=True),
    )


def read_one_id_each(
    ids: Array | Sequence[Any], reading: Reading, name: str, queries: Sequence[Id] | None = None
) -> RawRows:
    """One relevant id for each query."""
    if reading.side == "run" or getattr(ids, "dtype", None) == np.bool_:
        raise InputError(
            f"{name}: this is one flat list (as if of bare strings or numbers), but each query "
            "needs its own collection. For one query, use ir.recall and its like, or wrap it in "
            f"a list. {LOOK_ALIKE_ADVICE}"
        )

    def where(query: int) -> str:
        return f"{name}, query {query if queries is None else shown(queries[query])}"

    array, padding = id_array(ids, where)
    check_no_lists(array, where)
    if array.dtype.kind != "i" and "" in (texts := unpack(array[initials(array) == 0])):
        raise InputError(
            f"{where(unpack(array).index(texts[0]))}: the id is empty text. Give each query its "
            "relevant id, or leave out a query that has none."
        )
    return RawRows(name, queries, count_up(len(ids) + 1), ArrayIds(array), padding=padding)
