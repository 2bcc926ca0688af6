"""Python's and numpy's numbers as float64 scores and labels."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.ids.rule import Where
from irmetrics.segments import Array, Floats

_CHUNK = 4096


def as_array(source: Any, name: str) -> Array:
    """Anything array-like as an array, without losing what it says."""
    if type(source) is np.ndarray:
        return source
    if type(source).__name__ == "MaskedArray" and source.mask.any():
        raise InputError(f"{name}: masked cells are not read. Fill them, as with .filled(-1).")
    try:
        # A polars column's __array__ pads all its text to the longest.
        plain = hasattr(source, "to_numpy") and hasattr(source, "dtype")
        return np.asarray(source.to_numpy() if plain else source)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name}: cannot be read as an array: {error}") from None


def float_array(values: Array | Sequence[Any], what: str, where: Where) -> Floats:
    """A flat collection of numbers as float64. Text is never read as a number."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                return values.astype(np.float64, copy=False)
        values = list(map(str, values)) if values.dtype.kind in "mM" else values.tolist()
    return pack_floats([values], len(values), what, where)


def pack_numbers(
    rows: Sequence[Collection[Any]] | DictValues, count: int, code: str
) -> Array | None:
    """All rows end to end, as int64 ("q") or float64 ("d"). None if `struct` refuses a value."""
    packed = np.empty(count, np.int64 if code == "q" else np.float64)
    pieces: Iterable[Collection[Any]] = rows
    if not 64 * len(rows) < count < _CHUNK * len(rows):  # rows too short or long to pack one by one
        flat = chain.from_iterable(rows)
        pieces = iter(lambda: tuple(islice(flat, _CHUNK)), ())
    at = 0
    try:
        for piece in pieces:
            struct.Struct(f"{len(piece)}{code}").pack_into(packed.data, 8 * at, *piece)
            at += len(piece)
    except (struct.error, TypeError, OverflowError):
        return None
    return packed


def pack_floats(
    rows: Sequence[Collection[Any]] | DictValues, count: int, what: str, where: Where
) -> Floats:
    """The numbers of all rows, end to end."""
    first = next(chain.from_iterable(rows), None)
    for code in "qd" if type(first) is int else "d":  # integers pack twice as fast as themselves
        if (packed := pack_numbers(rows, count, code)) is not None:
            return packed.astype(np.float64, copy=False)
    position, value = next(
        (position, value)
        for position, value in enumerate(chain.from_iterable(rows))
        if not _is_number(value)
    )
    advice = "Convert text with float()." if isinstance(value, str) else "Give each a number."
    raise InputError(f"{where(position)}: the {what} {shown(value)} is not a number. {advice}")


class DictValues:
    """The values of each dict, viewed one at a time: a million views would slow the collector."""

    def __init__(self, dicts: Sequence[Any]) -> None:
        self.dicts = dicts

    def __len__(self) -> int:
        return len(self.dicts)

    def __iter__(self) -> Iterator[Collection[Any]]:
        return map(dict.values, filter(None, self.dicts))


def _is_number(value: Any) -> bool:
    try:
        struct.pack("d", value)
    except (struct.error, TypeError, OverflowError):
        return False
    return True
