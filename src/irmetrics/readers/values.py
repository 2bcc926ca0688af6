"""Other libraries' arrays, numbers and indexes, as ours."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice
from math import isfinite, nan
from typing import Any

import numpy as np

from irmetrics.checks import WHOLE, whole
from irmetrics.errors import InputError, shown
from irmetrics.ids.arrays import Where, check_exact_ids, is_missing
from irmetrics.ids.rows import Index, check_aligned, query_keys, repeated
from irmetrics.segments import Array, Bools, Floats

_CHUNK = 4096
_SHORT_FLOATS = (np.float32, np.float16)


def as_array(source: Any, name: str) -> Array:
    """Anything array-like as an array, without losing what it says."""
    if type(source) is np.ndarray:
        return source
    try:
        array = _converted(source, name)
    except (ValueError, TypeError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name}: cannot be read as an array: {error}") from None
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def as_id_array(source: Any, name: str) -> Array:
    """`as_array` for ids. It widens bfloat16, which would hide that large ids were rounded."""
    array = as_array(source, name)
    check_exact_ids(source, array, name)
    return array


def _converted(source: Any, name: str) -> Array:
    kind = type(source)
    if kind in (list, tuple) and any(map(_loses_something, set(map(type, source)))):
        return np.asarray([as_array(row, name) for row in source])
    if _is_masked(kind) and source.mask.any():
        raise InputError(
            f"{name}: masked (missing) cells are not read. Fill them, as with .filled(-1)."
        )
    if hasattr(kind, "detach"):  # a tensor, which may need gradients or be on another device
        source = source.detach().cpu()
        is_short = any(short in str(source.dtype) for short in ("bfloat16", "float8"))
        return np.asarray(source.float() if is_short else source)
    if (cells := _python_cells(source)) is not None:
        return np.fromiter(cells, object, len(cells))
    # A polars column's __array__ pads all its text to the longest.
    is_column = hasattr(kind, "to_numpy") and hasattr(kind, "dtype")
    return np.asarray(source.to_numpy() if is_column else source)


def _python_cells(column: Any) -> list[Any] | None:
    """The cells of a column that numpy would misread; else None.

    Nulls would turn into other values, UUIDs into bytes, and polars' 128-bit integers crash.
    """
    kind = type(column)
    cells: list[Any] | None = None
    if hasattr(kind, "to_pylist") and hasattr(kind, "null_count"):  # Arrow
        type_name = str(column.type)
        # Python's floats would show a float32 label of 0.7 as 0.699999988.
        has_short_floats = re.fullmatch(r"(\w*list<\w+: )?(half)?float(>.*)?", type_name)
        is_odd = column.null_count or column.type.num_fields or "uuid" in type_name
        if is_odd and (not has_short_floats or column.null_count == len(column)):
            cells = column.to_pylist()
    elif hasattr(kind, "to_list") and hasattr(kind, "dtype"):  # pandas and polars
        is_odd = re.search("Int128|Struct|uuid", str(column.dtype)) or _is_all_null(column)
        cells = column.to_list() if is_odd else None
    return cells


def _is_all_null(column: Any) -> bool:
    if hasattr(type(column), "null_count"):
        return bool(0 < len(column) == column.null_count())
    is_nullable = is_missing(getattr(column.dtype, "na_value", nan))
    return is_nullable and len(column) > 0 and bool(column.isna().all())


def is_collection(cell: Any) -> bool:
    """Whether this holds several things, and is not one id, number or text."""
    if isinstance(cell, str | bytes) or getattr(cell, "ndim", 1) == 0:
        return False
    return isinstance(cell, Collection) or hasattr(cell, "__array__")


def goes_by_position(source: Any) -> bool:
    """Whether this holds several things that go by position, as no set or mapping does."""
    return (
        is_collection(source) and not has_keys(source) and not isinstance(source, set | frozenset)
    )


def is_single(item: Any) -> bool:
    """Whether this is one value, where any iterable would do as a collection."""
    if isinstance(item, str) or getattr(item, "ndim", 1) == 0:
        return True
    return not (isinstance(item, Iterable) or hasattr(item, "__array__") or has_keys(item))


def has_keys(item: Any) -> bool:
    """Whether this is a mapping, or acts as one: sqlite3.Row does, and Elasticsearch's response."""
    kind = type(item)
    if hasattr(kind, "iloc") or hasattr(kind, "tocsr") or hasattr(kind, "_fields"):
        return False  # frames, sparse matrices and named tuples have readings of their own
    return hasattr(kind, "__getitem__") and callable(getattr(item, "keys", None))


def as_dict(item: Any) -> dict[Any, Any]:
    """A copy of what `has_keys`."""
    return dict(item.items() if isinstance(item, Mapping) else item)


def is_blank(cell: Any) -> bool:
    """Whether a cell is None, NaN or empty text, as a left join or a spreadsheet leaves it."""
    if isinstance(cell, str):
        return not cell
    return is_missing(cell) or (isinstance(cell, float | np.floating) and cell != cell)


def _is_masked(kind: type) -> bool:
    return kind.__name__ in ("MaskedArray", "MaskedConstant")


def _loses_something(kind: type) -> bool:
    return _is_masked(kind) or hasattr(kind, "detach")


def float_array(values: Array | Sequence[Any], what: str, where: Where) -> Floats:
    """A flat collection of numbers as float64. Text is never read as a number."""
    if isinstance(values, np.ndarray):
        if what == "label" and values.dtype in _SHORT_FLOATS:
            return _as_typed(values)
        if values.dtype.kind in "biuf" and values.ndim == 1:
            with np.errstate(over="ignore"):
                return values.astype(np.float64, copy=False)
        values = list(map(str, values)) if values.dtype.kind in "mM" else values.tolist()
    return pack_floats([values], len(values), what, where)


def _as_typed(labels: Array) -> Floats:
    """A float32 label of 0.7 is 0.7, and so reaches rel=0.7. Its exact value is a little less."""
    exact = labels.astype(np.float64)
    at = (labels != np.rint(labels)).nonzero()[0]
    distinct, which = np.unique(labels[at], return_inverse=True)
    exact[at] = distinct.astype(str).astype(np.float64)[which]
    return exact


def score_array(
    cells: Array | Sequence[Any], what: str, where: Where, text_numbers: bool
) -> tuple[Floats, Bools | None]:
    """A column of scores or ranks, with NaN for each None; and where those are, if any."""
    with suppress(InputError):
        return float_array(cells, what, where), None
    missing = np.fromiter(map(is_missing, cells), bool, len(cells))
    numbers = [nan if is_missing(cell) else cell for cell in cells]
    if text_numbers:
        numbers = list(map(number_if_spelled, numbers))
    return float_array(numbers, what, where), missing if missing.any() else None


def to_floats(texts: list[str]) -> Floats | None:
    """The one rule for what a number is: what `float` takes, in ASCII and with no underscore."""
    joined = "".join(texts)
    if not joined.isascii() or "_" in joined:
        return None
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None


def is_number(text: str) -> bool:
    return to_floats([text]) is not None


def number_if_spelled(cell: Any) -> Any:
    """The number that a cell's text spells, or else the cell."""
    return float(cell) if isinstance(cell, str) and is_number(cell) else cell


def label_in_file(word: str) -> float | None:
    """The label that a word of a file stands for with no help: true, false or a number."""
    if is_number(word):
        return float(word) if isfinite(float(word)) else None
    return {"true": 1.0, "false": 0.0}.get(word.lower())


def label_array(labels: Any, where: Where, count: int = 0) -> tuple[Floats, Array | None]:
    """A column or `DictValues` of labels as numbers, and as words where they are none."""
    try:
        if isinstance(labels, DictValues):
            return pack_floats(labels, count, "label", where), None
        return float_array(labels, "label", where), None
    except InputError:
        if getattr(labels, "dtype", np.dtype(object)).kind not in "OUT":
            raise
    cells = list(chain.from_iterable(labels) if isinstance(labels, DictValues) else labels)
    words = [str.__str__(x) if isinstance(x, str) else "" if is_missing(x) else None for x in cells]
    numbers = [cell if word is None else nan for cell, word in zip(cells, words, strict=True)]
    return float_array(numbers, "label", where), np.array(words, object)


def pack_numbers(
    rows: Sequence[Collection[Any]] | DictValues, count: int, code: str
) -> Array | None:
    """All rows end to end, as int64 ("q") or float64 ("d"). None if `struct` refuses a value."""
    packed = np.empty(count, np.int64 if code == "q" else np.float64)
    pieces: Iterable[Collection[Any]] = rows
    if count <= _CHUNK:
        pieces = [[*chain.from_iterable(rows)]]
    elif not 64 * len(rows) < count < _CHUNK * len(rows):
        # Rows that are too short or too long to pack one by one go in even chunks.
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
    # Integers pack twice as fast as themselves.
    if type(first) is int and (packed := pack_numbers(rows, count, "q")) is not None:
        return packed.astype(np.float64)
    # struct would take numpy's complex numbers, and its short floats at their exact value.
    looks = what == "label" or not isinstance(first, float | int) or type(first) is np.float64
    kinds = set(map(type, chain.from_iterable(rows))) if looks else set()
    if what == "label" and not kinds.isdisjoint(_SHORT_FLOATS):
        cells = chain.from_iterable(rows)
        rows = [[float(str(x)) if type(x) in _SHORT_FLOATS else x for x in cells]]
    is_real = not any(issubclass(kind, np.complexfloating) for kind in kinds)
    if is_real and (packed := pack_numbers(rows, count, "d")) is not None:
        return packed
    position, value = next(
        (position, value)
        for position, value in enumerate(chain.from_iterable(rows))
        if not _is_real(value)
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


def _is_real(value: Any) -> bool:
    if isinstance(value, np.complexfloating):
        return False
    try:
        struct.pack("d", value)
    except (struct.error, TypeError, OverflowError):
        return False
    return True


def is_one_number(given: Any) -> bool:
    return not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0


def whole_numbers(given: Any, name: str) -> Floats:
    """One count, or a sequence of them."""
    if is_one_number(given):
        value = given.item() if hasattr(given, "item") else given
        return np.array([whole(name, value)])
    array = as_array(given, name)
    if array.ndim != 1:
        raise InputError(f"{name} is {shown(given)}. Give one number, or one for each query.")
    counts = float_array(array, "count", lambda at: f"{name}, entry {at}")
    bad = ~(np.isfinite(counts) & (counts >= 0) & (counts == np.rint(counts)))
    if bad.any():
        at = bad.argmax()
        raise InputError(f"{name}, entry {at}: {counts[at]:g} is not {WHOLE}.")
    return counts


def index_of(source: Any) -> Index | None:
    """The index of a Series or frame with a row a query; None for other things."""
    if not hasattr(type(source), "iloc"):
        return None
    return index_with(source.index.tolist(), source.index.name is not None)


def index_with(labels: list[Any], named: bool) -> Index:
    if not named and labels == list(range(len(labels))):
        return Index(range(len(labels)))
    with suppress(InputError):  # dates and the like are no ids
        ids = query_keys(labels, "the index")
        if ids and repeated(ids) is None:
            return Index(labels, ids, named or isinstance(labels[0], str))
    return Index(labels)


def common_index(**sources: Any) -> Index | None:
    """The index that names the rows, once all frames and Series are seen to pair by position."""
    indexes = {name: index for name, x in sources.items() if (index := index_of(x)) is not None}
    for (one, first), (other, second) in combinations(sources.items(), 2):
        both = f"{one} and {other}"
        if one in indexes and other in indexes:
            check_aligned(indexes[one].labels, indexes[other].labels, both)
        columns, others = _columns(first), _columns(second)
        if set(columns) & set(others):
            check_aligned(columns, others, both, "columns")
        if _holds_series(first) and _holds_series(second):
            for mine, theirs in zip(first, second, strict=False):
                common_index(**{one: mine, other: theirs})
    named = [index for index in indexes.values() if index.ids is not None]
    return next(iter(named or indexes.values()), None)


def _columns(source: Any) -> list[Any]:
    if hasattr(type(source), "column_names"):
        return list(source.column_names)
    return list(source.columns) if hasattr(type(source), "columns") else []


def _holds_series(source: Any) -> bool:
    return isinstance(source, list | tuple) and any(hasattr(type(x), "iloc") for x in source[:1])
