"""Numbers from text, to the same last bit as `float`."""

from __future__ import annotations

import numpy as np

from irmetrics.ids.arrays import EXACT_POWERS_OF_TEN, POWERS_OF_TEN, Fields, byte_masks, unpack
from irmetrics.readers.values import is_number, to_floats
from irmetrics.segments import Array, Bools, Floats

_U = np.uint64
_EACH_BYTE = 0x0101010101010101
_POINT = ord(".") ^ ord("0")
# With x87's 64-bit significand, a 19-digit integer is exact and its quotient nearly always decides.
_HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant in (63, 112)


class NotANumberError(ValueError):
    """A field is not a number."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position


def parse(fields: Fields) -> Floats:
    """Each field as a float. Raises NotANumberError at the first that is none."""
    values, done = _plain_decimals(fields)
    if not done.all():
        rest = (~done).nonzero()[0]
        texts = unpack(fields.take(rest).packed())
        parsed = to_floats(texts)
        if parsed is None:
            raise NotANumberError(int(rest[list(map(is_number, texts)).index(False)]))
        values[rest] = parsed
    return values


def _plain_decimals(fields: Fields) -> tuple[Floats, Bools]:
    """The values of fields like -12.5, eight digits at a time, and which fields those were."""
    negative = np.frombuffer(fields.data, np.uint8).take(fields.starts) == ord("-")
    lengths = fields.ends - fields.starts - negative
    count = min(max((int(lengths.max(initial=1)) + 7) // 8, 1), 3)
    words = fields.words(count, from_end=True)
    words ^= _U(ord("0") * _EACH_BYTE)
    words &= (~byte_masks(count)[::-1]).take(lengths, axis=0, mode="clip")
    characters = words.view(np.uint8)
    points = characters == _POINT
    strays = ((characters > 9) ^ points).view("<u8")
    done = (lengths <= 8 * count) & (_fold(strays, np.bitwise_or) == 0)
    if not points.any():
        digits = _digits(words, done)
        values, places = digits.astype(np.float64), None  # rounds correctly, as float does
        done &= lengths > 0
    else:
        marks = points.view("<u8")
        words ^= marks * _U(_POINT)  # the point now reads as a 0
        digits = _digits(words, done)
        has_point = _fold(marks, np.add) * _U(_EACH_BYTE) >> _U(56)
        done &= (has_point <= 1) & (lengths > has_point.view(np.int64))
        places = _places_after_point(marks)
        scale = POWERS_OF_TEN.take(places, mode="clip")
        whole = digits // scale // _U(10) * has_point
        digits -= whole * scale * _U(9)  # closes the gap that the point left
        values = _divide(digits, places, done)
    if negative.any():
        np.negative(values, out=values, where=negative)
    return values, done


def _fold(words: Array, operation: np.ufunc) -> Array:
    result = words[:, 0]
    for column in words.T[1:]:
        result = operation(result, column)
    return result


def _places_after_point(marks: Array) -> Array:
    """Multiplying by a word with one byte set moves the matching byte of a table to the top."""
    places = np.zeros(len(marks), np.uint64)
    for words_after, column in enumerate(marks.T[::-1]):
        places += column * _U(0x0706050403020100 + 8 * words_after * _EACH_BYTE) >> _U(56)
    return places.view(np.int64)


def _digits(words: Array, done: Bools) -> Array:
    """The integer that each row's bytes spell. Clears `done` where it has over 19 digits."""
    for shift, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        words *= _U((10 ** (shift // 8) << shift) + 1)  # joins neighbours: 1, 2, then 4 digits
        words >>= _U(shift)
        words &= _U(mask)
    if words.shape[1] == 3:
        done &= words[:, 0] < 1000
    digits = words[:, 0].astype(np.uint64, copy=False)  # in this machine's byte order
    for column in words.T[1:]:
        digits = digits * _U(10**8) + column
    return digits


def _divide(digits: Array, places: Array, done: Bools) -> Floats:
    """digits / 10^places, correctly rounded. Clears `done` where that is not certain."""
    done &= places < len(EXACT_POWERS_OF_TEN)
    divisor = EXACT_POWERS_OF_TEN.take(places, mode="clip")
    values: Floats = digits.view(np.int64) / divisor  # one rounding, if digits is an exact float
    long = (digits > _U(2**53)).nonzero()[0]
    if len(long) and _HAS_LONG_DOUBLE:
        quotient = digits[long].astype(np.longdouble) / divisor[long]
        rounded = quotient.astype(np.float64)
        error = np.abs((quotient - rounded).astype(np.float64)) / np.spacing(rounded)
        values[long] = rounded
        long = long[(error == 0.5) | (error == 0.25)]  # halfway, where rounding twice can go wrong
    done[long] = False
    return values
