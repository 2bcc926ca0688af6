"""Many short texts in one buffer, so that numpy can work on them without Python objects."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from irmetrics.segments import SPAN, Array, Ints, offsets_of

_ALWAYS_PACKED = 32  # bytes
_WIDEST_PACKED = 512
_END_AS_NUL = bytes.maketrans(b"\xff", b"\0")


class Fields(NamedTuple):
    """Field i is the UTF-8 text `data[starts[i]:ends[i]]`."""

    data: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Fields":
        """Raises TypeError unless all are text."""
        fields = cls.between_nuls("\0".join(texts))
        if len(fields.ends) == len(texts):
            return fields
        sizes = [
            len(text.encode("utf-8", "surrogatepass")) + 1 for text in texts
        ]  # or a NUL is text
        offsets = offsets_of(np.array(sizes, np.int64))
        return cls(fields.data, offsets[:-1], offsets[1:] - 1)

    @classmethod
    def between_nuls(cls, joined: str) -> "Fields":
        data = (joined + "\0").encode("utf-8", "surrogatepass")
        return cls.cut(data, (np.frombuffer(data, np.uint8) == 0).nonzero()[0])

    @classmethod
    def cut(cls, data: bytes, ends: Ints) -> "Fields":
        """The fields that end at these separators."""
        starts = np.zeros(len(ends), np.int64)
        np.add(ends[:-1], 1, out=starts[1:])
        return cls(data, starts, ends)

    def take(self, positions: Ints | slice) -> "Fields":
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


def fits(longest: int, total: int, count: int) -> bool:
    """Whether padding texts to the longest wastes little."""
    return longest <= _ALWAYS_PACKED or (longest <= _WIDEST_PACKED and longest * count <= 4 * total)


@cache
def byte_masks(count: int) -> Array:
    """Row n keeps the first n bytes of `count` words."""
    return (np.tri(8 * count + 1, 8 * count, -1, np.uint8) * np.uint8(255)).view("<u8")


def pack(texts: Sequence[str]) -> Array:
    """Texts as `Fields.packed` holds them. Raises TypeError unless all are text."""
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
        return ids.astype("U1").view(np.uint32)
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


def concatenate(parts: list[Array]) -> Array:
    """Id arrays end to end, in a form that holds them all."""
    if len(parts) == 1:
        return parts[0]
    if len({part.dtype.kind for part in parts}) > 1:
        parts = [pack(unpack(part)) if part.dtype.kind == "i" else part for part in parts]
    total, count = sum(part.nbytes for part in parts), sum(map(len, parts))
    widest = max(part.itemsize for part in parts)
    if any(part.dtype == object for part in parts) or not fits(widest, total, count):
        parts = [np.array(unpack(part), object) for part in parts]
    return np.concatenate(parts)
