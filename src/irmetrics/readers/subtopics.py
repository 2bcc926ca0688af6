"""Judgments by query and subtopic, as nested mappings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.queries import query_keys
from irmetrics.ids.rule import id_array
from irmetrics.ids.stores import ArrayIds
from irmetrics.readers.containers import read_containers
from irmetrics.readers.raw import Noticed, RawRows, Reading
from irmetrics.segments import lengths_of, offsets_of, owner_of, owners

_SHAPE = "{query: {subtopic: ids or {doc: label}}}"


def read_subtopics(source: Any) -> RawRows:
    """{query: {subtopic: any form of one query's judgments}}."""
    if not isinstance(source, Mapping):
        raise InputError(f"from_subtopics takes {_SHAPE}. ir.Qrels reads tables and files.")
    queries = query_keys(source, "judgments")
    for query, subtopics in source.items():
        if not isinstance(subtopics, Mapping):
            raise InputError(f"judgments, query {shown(query)}: no subtopics. Give {_SHAPE}.")
    groups = offsets_of(np.array(list(map(len, source.values())), np.int64))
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
        subtopics=lambda: names.repeat(lengths_of(rows.offsets)),
        noticed=Noticed(named_subtopics=True),
    )
