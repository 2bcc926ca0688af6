"""Many lines of text at once, as matrices of bytes in which 0 is padding."""

from __future__ import annotations

from typing import Any

import numpy as np

from irmetrics.ids.packing import Fields, unpack
from irmetrics.segments import Array

_MOST_PLACES = 9


def number_text(numbers: Array) -> Array:
    """Each number as text that reads back to the last bit: a row of bytes, or int64 as it is."""
    if numbers.dtype.kind == "i":
        return numbers
    size = np.abs(numbers)
    for places in (
        range(1, _MOST_PLACES + 1) if size.max(initial=0) < 1e15 / 10**_MOST_PLACES else ()
    ):
        scale = 10.0**places
        # Both are exact floats, so the quotient is what reading the decimal gives.
        if all((np.rint(part * scale) / scale == part).all() for part in (size[:64], size)):
            digits = _digits(np.rint(size * scale).astype(np.uint64), places + 1)
            point = np.full((len(size), 1), ord("."), np.uint8)
            return np.hstack([_signs(numbers), digits[:, :-places], point, digits[:, -places:]])
    return _matrix(Fields.between_nuls("\0".join(map(repr, numbers.tolist()))).packed())


def _signs(numbers: Array) -> Array:
    signs: Array = (np.signbit(numbers) * np.uint8(ord("-")))[:, None]
    return signs


def _digits(numbers: Array, least: int = 1) -> Array:
    """The decimal digits of unsigned integers, at least so many, aligned to the right."""
    largest = int(numbers.max(initial=0))
    numbers = numbers.astype(np.uint32) if largest < 2**32 else numbers
    digits, ten = np.empty((max(len(str(largest)), least), len(numbers)), np.uint8), np.uint8(10)
    for place, row in enumerate(digits[::-1]):
        rest = numbers // ten
        row[:] = numbers - rest * ten + np.uint8(ord("0"))
        if place >= least:
            row *= numbers > 0
        numbers = rest
    return digits.T


def _matrix(field: Array) -> Array:
    if field.dtype.kind == "i":
        return np.hstack([_signs(field), _digits(np.abs(field).view(np.uint64))])
    return field if field.ndim == 2 else field.view(np.uint8).reshape(len(field), -1)


def joined_lines(fields: list[Any]) -> bytes:
    """A line for each row of the fields, which are id arrays, rows of bytes or constant bytes."""
    count, columns = len(fields[0]), []
    if any(getattr(field, "dtype", None) == np.object_ for field in fields):
        # One very long id would widen every row, so such ids stay Python's strings.
        texts = [
            unpack(field) if getattr(field, "dtype", None) == np.object_ else _texts(field, count)
            for field in fields
        ]
        return ("\n".join(map(" ".join, zip(*texts, strict=True))) + "\n").encode()
    for at, field in enumerate(fields, 1):
        end = b"\n" if at == len(fields) else b" "
        if not isinstance(field, bytes):
            columns.append(_matrix(field))
        constant = np.frombuffer(field + end if isinstance(field, bytes) else end, np.uint8)
        columns.append(np.broadcast_to(constant, (count, len(constant))))
    return np.hstack(columns).tobytes().translate(None, b"\0")


def _texts(field: Any, count: int) -> list[str]:
    if isinstance(field, bytes):
        return [field.decode()] * count
    return joined_lines([field]).decode().split("\n")[:-1]
