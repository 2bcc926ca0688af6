"""A frame's column of text ids, packed from its own bytes, with no Python string for any row.

This only accepts. Nulls and other types get None, and take the plain way, which has the messages.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from irmetrics.ids.arrays import Fields, Packed, concatenate
from irmetrics.segments import Ints, lengths_of, offsets_of, run_offsets

ROWS = 1 << 14  # at a time, so that their bytes stay in cache


def packed_text(column: Any) -> Packed | None:
    """The ids of a pandas, polars or Arrow column, if it holds only text."""
    library = type(column).__module__.partition(".")[0]
    read = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_arrow}.get(library)
    return read(column) if read and len(column) else None


def _of_pandas(column: Any) -> Packed | None:
    values = column.array
    if hasattr(values, "categories"):
        has_nulls = values.codes.min() < 0
        return None if has_nulls else _of_categories(values.categories, values.codes)
    is_arrow = getattr(values.dtype, "storage", "").startswith("pyarrow")
    return _of_arrow(values.__arrow_array__()) if is_arrow else None


def _of_polars(column: Any) -> Packed | None:
    kind = type(column.dtype).__name__
    if kind not in ("String", "Categorical", "Enum") or column.null_count():
        return None
    if kind != "String":  # polars shares its categories among columns, so they are not read
        heads, counts = _stretches(column.to_physical().to_numpy())
        packed = _of_polars(column[heads].cast(str))
        return packed and packed._replace(counts=counts)

    def pieces() -> Iterator[tuple[bytes, Ints]]:
        for start in range(0, len(column), ROWS):
            texts = column.slice(start, ROWS)
            yield texts.str.join("").cast(bytes)[0], offsets_of(texts.str.len_bytes().to_numpy())

    return _packed(pieces())


def _of_arrow(column: Any) -> Packed | None:
    if column.null_count:
        return None
    if hasattr(column.type, "index_type"):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        return _of_categories(whole.dictionary, whole.indices.to_numpy())
    if str(column.type) not in ("string", "large_string", "string_view"):
        return None

    def pieces() -> Iterator[tuple[bytes, Ints]]:
        for chunk in getattr(column, "chunks", [column]):
            for start in range(0, len(chunk), ROWS):
                texts = chunk.slice(start, ROWS).cast("large_string")
                _, offsets, data = texts.buffers()
                offsets = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
                yield data[offsets.item(0) : offsets.item(-1)].to_pybytes(), offsets - offsets[0]

    return _packed(pieces())


def _of_categories(categories: Any, codes: Ints) -> Packed | None:
    heads, counts = _stretches(codes)
    codes = codes[heads]
    if len(categories) > len(codes):  # a cut of a frame keeps all the categories of the whole
        used, codes = np.unique(codes, return_inverse=True)
        categories = categories.take(used)
    packed = packed_text(categories)
    return packed and Packed(packed.ids.take(codes), counts)


def _stretches(codes: Ints) -> tuple[Ints | slice, Ints | None]:
    """The start and length of each stretch of one category, if they are long, as a query's are."""
    offsets = run_offsets(codes)
    is_worth_it = 2 * len(offsets) < len(codes)
    return (offsets[:-1], lengths_of(offsets)) if is_worth_it else (slice(None), None)


def _packed(pieces: Iterator[tuple[bytes, Ints]]) -> Packed | None:
    """From the bytes of some texts end to end, with their offsets."""
    parts = []
    for data, offsets in pieces:
        if b"\0" in data:  # padding would hide it
            return None
        parts.append(Fields(data, offsets[:-1], offsets[1:]).packed())
    return Packed(concatenate(parts))
