"""What an id is, and the arrays that hold many ids without a Python object for each.

An *id array* is int64; or UTF-8 text, padded with zeros to one width; or, where that would waste
memory, Python's strings. An integer and its decimal text are one id, whichever array holds it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from numbers import Integral, Number
from operator import countOf
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.segments import SPAN, Array, Bools, Ints, offsets_of, spread

Id: TypeAlias = str | int
Where: TypeAlias = Callable[[int], str]  # a position, in words for a message

PADDING = -1
LOOK_ALIKE_ADVICE = (
    "If these are labels or scores, not ids: pass 0/1 predictions as boolean masks "
    "(numpy arrays of dtype bool), and scores through ir.from_labels."
)
POWERS_OF_TEN = np.array([10**exponent for exponent in range(20)], np.uint64)
EXACT_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])
_LONGEST_INTEGER = len(str(-(2**63)))  # of those that are an int64
_LARGEST_INTEGER = 10**4000  # Python will not write out much longer ones


def canonical(value: Any) -> Id:
    """The id that a value stands for. Raises InputError, without a place, if it is none."""
    if isinstance(value, str):
        return str.__str__(value)  # the text itself, also of an enum
    if isinstance(value, bool | np.bool_):
        raise InputError(f"{shown(value)} is a bool, not an id. {LOOK_ALIKE_ADVICE}")
    is_number = isinstance(value, Number) and not isinstance(value, np.timedelta64)
    if is_number and isinstance(value, Integral) and abs(int(value)) < _LARGEST_INTEGER:
        return int(value)
    if is_number and not isinstance(value, Integral | complex | np.complexfloating):
        return _whole_number(value)
    if is_uuid(value):
        return str(value)
    if is_missing(value):
        raise InputError("an id is missing. Fill it in, or drop the row.")
    if getattr(value, "ndim", None) == 0:  # what iterating over a tensor gives
        if "bfloat16" in str(getattr(value, "dtype", "")):
            check_exact_ids(value, np.array(float(value)), "the tensor")
            return canonical(float(value))
        number = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        if number.dtype.kind in "iuf":
            return canonical(number[()])
    if isinstance(value, int):
        raise InputError("an integer of over 4,000 digits is not an id. Write it as text.")
    raise InputError(
        f"{shown(value)} ({type(value).__name__}) is not an id. Use text, an integer or a UUID."
    )


def is_uuid(value: Any) -> bool:
    """There can be none unless someone has imported its module, which would slow our start."""
    return isinstance(value, getattr(sys.modules.get("uuid"), "UUID", ()))


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _whole_number(value: Any) -> int:
    if value != value:
        raise InputError(
            "an id is missing (NaN). Fill it in, or drop the row. Pad rankings with -1."
        )
    size = abs(value)
    if isinstance(value, float | np.floating) and size >= _exact_below(type(value)):
        raise InputError(_too_large(value, type(value).__name__))
    if float(size) == float("inf") or value != int(value):
        raise InputError(f"{shown(value)} has a fraction, so it is not an id. {LOOK_ALIKE_ADVICE}")
    return int(value)


def _too_large(value: Any, kind: str) -> str:
    return (
        f"the id {shown(value)} is too large for a {kind} to hold exactly. "
        "Keep ids as integers or text from the start."
    )


def check_exact_ids(source: Any, widened: Array, name: str) -> None:
    """Refuse ids that were held as bfloat16, whose eight bits count only up to 256."""
    if widened.dtype.kind == "f" and "bfloat16" in str(getattr(source, "dtype", "")):
        largest = np.abs(widened).max(initial=0)
        if largest >= 256:
            raise InputError(f"{name}: {_too_large(largest, 'bfloat16')}")


def _exact_below(kind: Any) -> float:
    return float(2 ** min(np.finfo(kind).nmant + 1, 63))


def canonical_ids(values: Iterable[Any], where: Where) -> list[Id]:
    """`canonical` of each value, with its place in any error."""
    ids: list[Id] = []
    try:
        ids.extend(map(canonical, values))
    except InputError as error:
        raise InputError(f"{where(len(ids))}: {error}") from None
    return ids


def id_array(values: Array | Sequence[Any], where: Where) -> tuple[Array, Bools | None]:
    """The id array of a flat collection, and which of its entries are padding, if any."""
    if isinstance(values, Packed):
        return values.ids if values.counts is None else spread(values.ids, values.counts), None
    if isinstance(values, np.ndarray):
        if _all_integers(values):
            ids = values.astype(np.int64, copy=False)
            padding = ids == PADDING if ids.min(initial=0) < 0 else None
            return ids, padding if padding is not None and padding.any() else None
        if values.dtype.kind == "S":
            values = np.char.decode(values, "utf-8", "surrogateescape")
        # tolist would turn a float32 or a date into something that passes for an id.
        values = list(values) if values.dtype.kind in "fmM" else values.tolist()
    try:
        return pack(values), None
    except TypeError:
        pass
    if not all_of_type(values, int, len(values)) or max(map(abs, values)) >= _LARGEST_INTEGER:
        values = canonical_ids(values, where)
    if all_of_type(values, int, len(values)):
        try:
            return id_array(np.array(values, np.int64), where)
        except OverflowError:
            pass
    padding = np.array([value == PADDING for value in values], bool)
    return pack(list(map(str, values))), padding if padding.any() else None


def _all_integers(values: Array) -> bool:
    """Whether `canonical` would make an int64 of every value."""
    if values.dtype.kind == "f":
        exact = (np.abs(values) < _exact_below(values.dtype)).all()
        return bool(exact and (values == np.trunc(values)).all())
    if values.dtype.kind == "u":
        return int(values.max(initial=0)) < 2**63
    return values.dtype.kind == "i"


def all_of_type(values: Iterable[Any], kind: type, count: int) -> bool:
    """Whether all `count` values are of exactly this type."""
    return countOf(map(type, values), kind) == count


def as_python(ids: Array) -> list[Any]:
    """An id array as integers or as text, whichever it holds."""
    return ids.tolist() if ids.dtype.kind == "i" else unpack(ids)


def as_integer(text: str) -> Id:
    """The integer that this text is the plain spelling of, or else the text."""
    try:
        number = int(text)
    except ValueError:
        return text
    return number if str(number) == text else text


def spelled_as(kind: type, ids: Sequence[Id]) -> Sequence[Id]:
    """Ids of one kind as those of another would spell them: the rule that 5 is "5"."""
    if not len(ids) or isinstance(ids[0], kind):
        return ids
    return list(map(str if kind is str else as_integer, ids))  # type: ignore[arg-type]


def of_one_kind(ids: Sequence[Id]) -> Sequence[Id]:
    """All text, unless all are integers."""
    return list(map(str, ids)) if len(set(map(type, ids))) > 1 else ids


def integer_ids(ids: Array) -> Array:
    """An id array as int64, with padding in place of the ids that are no int64."""
    if ids.dtype.kind == "i":
        return ids
    at, numbers = spelled_integers(ids)
    integers = np.full(len(ids), PADDING, np.int64)
    integers[at] = numbers
    return integers


def spelled_integers(ids: Array) -> tuple[Ints, Ints]:
    """The positions of the text ids that plainly spell an int64, and those numbers."""
    first = initials(ids)
    at = ((first - np.uint8(ord("0")) < 10) | (first == ord("-"))).nonzero()[0]
    if ids.dtype == object:
        at = at[np.fromiter(map(len, ids[at]), np.int64, len(at)) <= _LONGEST_INTEGER]
    elif ids.itemsize > _LONGEST_INTEGER:
        at = at[np.ascontiguousarray(ids).view(np.uint8)[_LONGEST_INTEGER :: ids.itemsize][at] == 0]
    if ids.dtype == object or len(at) < 100:
        numbers = zip(at.tolist(), map(as_integer, unpack(ids[at])), strict=True)
        found = [(x, n) for x, n in numbers if isinstance(n, int) and -(2**63) <= n < 2**63]
        at, integers = np.array(found, np.int64).reshape(-1, 2).T
        return at, integers
    text = ids[at].view(np.uint8).reshape(len(at), -1)
    is_negative = text[:, 0] == ord("-")
    size, digits = np.zeros(len(at), np.uint64), np.zeros(len(at), np.int64)
    for column in text[:, :_LONGEST_INTEGER].T.copy():  # a digit at a time, for all ids at once
        digit = column - np.uint8(ord("0"))
        size = np.where(digit < 10, size * np.uint64(10) + digit, size)
        digits += digit < 10
    has_only_digits = digits + is_negative == np.count_nonzero(text, axis=1)
    has_no_leading_zero = size >= POWERS_OF_TEN.take(digits - 1, mode="clip")
    is_plain = has_only_digits & (has_no_leading_zero | ((digits == 1) & ~is_negative))
    is_plain &= (digits < 20) & (size < np.uint64(2**63) + is_negative)
    integers = size.view(np.int64)
    return at[is_plain], np.where(is_negative, -integers, integers)[is_plain]


def text_order(ids: Array) -> Iterable[Array]:
    """Columns of small integers that sort, the first foremost, as the ids do as text."""
    if ids.dtype.kind == "i":
        # As text, 9 follows 10. So fill all up to as many digits, and put the shorter first.
        size = np.abs(ids).view(np.uint64)
        digits = POWERS_OF_TEN.searchsorted(size, "right")
        aligned = size * POWERS_OF_TEN[digits.max() - digits]
        return [ids >= 0, *np.divmod(aligned, np.uint64(10**10)), digits]
    if ids.dtype == object:
        ids = pack(ids.tolist())
    if ids.dtype == object:
        return [np.unique(ids, return_inverse=True)[1]]
    return np.ascontiguousarray(ids.view(np.uint8).reshape(len(ids), -1).T)


_ALWAYS_PACKED = 32  # bytes
_WIDEST_PACKED = 512
_PASSAGE = 200  # characters; such texts stay as they are, with their hashes
_END_AS_NUL = bytes.maketrans(b"\xff", b"\0")


class Fields(NamedTuple):
    """Field i is the UTF-8 text `data[starts[i]:ends[i]]`."""

    data: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Fields:
        """Raises TypeError unless all are text."""
        fields = cls.between_nuls("\0".join(texts))
        if len(fields.ends) == len(texts):
            return fields
        # Some text holds a NUL, so each must be measured.
        sizes = [len(text.encode("utf-8", "surrogatepass")) + 1 for text in texts]
        offsets = offsets_of(np.array(sizes, np.int64))
        return cls(fields.data, offsets[:-1], offsets[1:] - 1)

    @classmethod
    def between_nuls(cls, joined: str) -> Fields:
        data = (joined + "\0").encode("utf-8", "surrogatepass")
        return cls.cut(data, (np.frombuffer(data, np.uint8) == 0).nonzero()[0])

    @classmethod
    def cut(cls, data: bytes, ends: Ints) -> Fields:
        """The fields that end at these separators."""
        starts = np.zeros(len(ends), np.int64)
        np.add(ends[:-1], 1, out=starts[1:])
        return cls(data, starts, ends)

    def take(self, positions: Ints | slice) -> Fields:
        return Fields(self.data, self.starts[positions], self.ends[positions])

    def strings(self) -> list[str]:
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        if self.data.isascii():
            text = self.data.decode()
            return [text[start:end] for start, end in bounds]
        return [self.data[start:end].decode("utf-8", "surrogatepass") for start, end in bounds]

    def words(self, count: int, *, from_end: bool = False) -> Array:
        """A matrix of `count` 8-byte words from each field's start, or up to its end."""
        width = 8 * count
        data = bytes(width) + self.data if from_end else self.data + bytes(width)
        # A view with an item of that width at every byte, so that indexing copies whole fields.
        windows: Array = np.ndarray(len(self.data) + 1, f"V{width}", data, strides=(1,))
        return windows[self.ends if from_end else self.starts].view("<u8").reshape(-1, count)

    def packed(self) -> Array:
        """Zero-padded bytes of one width; Python strings if one long field would widen all."""
        lengths = self.ends - self.starts
        longest = int(lengths.max(initial=1))
        if longest > _ALWAYS_PACKED and not fits(longest, int(lengths.sum()), len(lengths)):
            return np.array(self.strings(), object)
        count = (longest + 7) // 8
        words = self.words(count)
        words &= byte_masks(count).take(lengths, axis=0)
        return words.view(f"S{8 * count}").ravel()


class Packed(NamedTuple):
    """A column of text that is an id array already."""

    ids: Array
    counts: Ints | None = None  # how many neighbouring rows each id stands for, if not one


def fits(longest: int, total: int, count: int) -> bool:
    """Whether padding texts to the longest wastes little."""
    return longest <= _ALWAYS_PACKED or (longest <= _WIDEST_PACKED and longest * count <= 4 * total)


@cache
def byte_masks(count: int) -> Array:
    """Row n keeps the first n bytes of `count` words."""
    return (np.tri(8 * count + 1, 8 * count, -1, np.uint8) * np.uint8(255)).view("<u8")


def pack(texts: Sequence[str]) -> Array:
    """Texts as `Fields.packed` holds them. Raises TypeError unless all are text."""
    is_passage = len(texts) and len(texts[0]) > _PASSAGE
    if is_passage and all_of_type(texts, str, len(texts)):
        return np.array(texts, object)
    pieces = ("\0".join(texts[start : start + SPAN]) for start in range(0, len(texts), SPAN))
    packed = pack_joined(pieces, len(texts))
    return np.array(texts, object) if packed is None else packed


def pack_joined(pieces: Iterable[str], count: int) -> Array | None:
    """Pack `count` texts that are joined by NULs. None if one holds a NUL, which padding hides."""
    parts = [Fields.between_nuls(piece).packed() for piece in pieces]
    return concatenate(parts or [np.empty(0, "S8")]) if sum(map(len, parts)) == count else None


def as_words(ids: Array) -> Sequence[Array]:
    """An id array as columns that compare quickly."""
    if ids.dtype.kind != "S":
        return [ids]
    return list(np.ascontiguousarray(ids).view("<u8").reshape(len(ids), ids.itemsize // 8).T)


def initials(ids: Array) -> Array:
    """The code of each text id's first character, if that is ASCII."""
    if ids.dtype == object:
        return np.array([text[:1] for text in ids.tolist()], "U1").view(np.uint32)
    return np.ascontiguousarray(ids).view(np.uint8)[:: ids.itemsize]


def unpack(ids: Array) -> list[str]:
    """The ids of any id array, as text."""
    if ids.dtype.kind == "S" and len(ids):
        # No UTF-8 has the byte 0xFF, so it can end each id while the padding is taken out.
        ended = np.full((len(ids), ids.itemsize + 1), 0xFF, np.uint8)
        ended[:, :-1] = np.ascontiguousarray(ids).view(np.uint8).reshape(len(ids), -1)
        text = ended.tobytes()[:-1].translate(_END_AS_NUL, b"\0")
        return text.decode("utf-8", "surrogatepass").split("\0")
    return ids.tolist() if ids.dtype == object else list(map(str, ids.tolist()))


def as_strings(ids: Array) -> Array:
    """Any id array, as one of Python's strings."""
    return ids if ids.dtype == object else np.array(unpack(ids), object)


def concatenate(parts: list[Array]) -> Array:
    """Id arrays end to end, in a form that holds them all."""
    if len(parts) == 1:
        return parts[0]
    if len({part.dtype.kind for part in parts}) > 1:
        parts = [pack(unpack(part)) if part.dtype.kind == "i" else part for part in parts]
    total, count = sum(part.nbytes for part in parts), sum(map(len, parts))
    widest = max(part.itemsize for part in parts)
    if any(part.dtype == object for part in parts) or not fits(widest, total, count):
        parts = list(map(as_strings, parts))
    return np.concatenate(parts)
