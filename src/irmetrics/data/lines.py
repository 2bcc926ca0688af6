"""Many lines of text at once, as matrices of bytes in which 0 is padding."""

from __future__ import annotations

from typing import Any

import numpy as np

from irmetrics.ids.arrays import EXACT_POWERS_OF_TEN, POWERS_OF_TEN, pack, unpack
from irmetrics.segments import Array, Floats, Ints

_TENS = np.array([float(f"1e{exponent}") for exponent in range(-5, 14)])


def number_text(numbers: Array) -> Array:
    """Each number as text that reads back to the last bit: a row of bytes, or int64 as it is."""
    if numbers.dtype.kind == "i":
        return numbers
    size = np.abs(numbers)
    ordinary = ((size >= 1e-5) & (size < 1e13)) | (size == 0)
    digits, places = _decimal(np.where(ordinary, size, 0))
    whole, fraction = np.divmod(digits, POWERS_OF_TEN.take(places, mode="clip"))
    point = np.full((len(size), 1), ord("."), np.uint8)
    text = np.hstack([_signs(numbers), _digits(whole), point, _digits(fraction, places)])
    if not ordinary.all():
        others = _matrix(pack(list(map(repr, numbers[~ordinary].tolist()))))
        text = np.pad(text * ordinary[:, None], ((0, 0), (0, others.shape[1])))
        text[~ordinary, -others.shape[1] :] = others
    return text


def _decimal(size: Floats) -> tuple[Array, Ints]:
    """Integers and their decimal places: 15 digits where those read back, and else 17."""
    places = 16 - (_TENS.searchsorted(size, "right") - 6)
    short = EXACT_POWERS_OF_TEN[places - 2]
    rounded = np.rint(size * short)
    is_short = rounded / short == size  # both are exact, so this is what reading it gives
    if is_short.all():
        return rounded.astype(np.uint64), places - 2
    # Dekker's product: the float product, and exactly what it lacks.
    scale = EXACT_POWERS_OF_TEN[places]
    (a, b), (c, d), product = _halves(size), _halves(scale), size * scale
    error = ((a * c - product) + a * d + b * c) + b * d
    digits = product.astype(np.int64) + np.rint(error).astype(np.int64)
    return np.where(is_short, rounded.astype(np.int64) * 100, digits).view(np.uint64), places


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def _signs(numbers: Array) -> Array:
    signs: Array = (np.signbit(numbers) * np.uint8(ord("-")))[:, None]
    return signs


def _digits(numbers: Array, places: Ints | None = None) -> Array:
    """The digits of unsigned integers; or of fractions of so many `places`, less trailing zeros."""
    width = len(str(numbers.max(initial=0))) if places is None else int(places.max(initial=1))
    digits, ten = np.empty((width, len(numbers)), np.uint8), np.uint8(10)
    begun, first = (
        np.zeros(len(numbers), bool),
        None if places is None else (places - 1).astype(np.uint8),
    )
    for place, row in enumerate(digits[::-1]):
        if place % 4 == 0 and numbers.itemsize > 4 and numbers.max(initial=0) < 2**32:
            numbers = numbers.astype(np.uint32)
        rest = numbers // ten
        row[:] = numbers - rest * ten
        if first is None:
            shown = (numbers > 0) | (place == 0)
        else:
            begun |= row > 0
            shown = (begun & (place < first)) | (place == first)
        row += np.uint8(ord("0"))
        row *= shown
        numbers = rest
    return digits[digits.any(axis=1)].T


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
