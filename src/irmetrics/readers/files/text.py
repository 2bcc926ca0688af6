"""From a path or an open file to blocks of whole lines, as UTF-8 with \\n line ends."""

from __future__ import annotations

import io
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import islice
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np

from irmetrics.errors import InputError, shown
from irmetrics.extras import progress_bar
from irmetrics.readers.raw import Reading
from irmetrics.saving import COMPRESSORS, suffixes
from irmetrics.threads import in_threads, in_turn

LONGEST_LINE = 1 << 20  # bytes
CHUNK = 1 << 18  # characters, so at most LONGEST_LINE bytes; larger chunks fall out of cache

_UNPACK = "Unpack it, or compress the one file as .gz, .bz2 or .xz."
_SHEET = "Save the sheet as CSV, or pass the frame from pandas.read_excel(path, dtype=...)."
_NOT_TEXT = {
    **dict.fromkeys((".zip", ".zst", ".7z", ".tar", ".tgz"), _UNPACK),
    **dict.fromkeys((".xlsx", ".ods"), _SHEET),
    ".parquet": "Unpack it: Parquet has a compression of its own.",
}


class MissingFileError(InputError, FileNotFoundError):
    """A path that names no file."""


class Block(NamedTuple):
    """Whole lines, each with its line end."""

    line: int  # the number of the first, from 1
    data: bytes

    def lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]


def line_error(name: str, line: int, text: str, problem: str) -> InputError:
    return InputError(f"{name}, line {line}: {shown(text.strip(), 120)}: {problem}")


def empty_error(name: str) -> InputError:
    return InputError(f"{name} is empty: it holds no rows. Check the step that wrote it.")


@contextmanager
def open_chunks(source: Any, reading: Reading) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield a file's name and its text in pieces. A file that the caller opened stays open."""
    name = name_of(source, reading)
    with ExitStack() as stack:
        size = raw = None
        faults: tuple[type[Exception], ...] = (OSError, EOFError, ValueError, zlib.error)
        kind, compression = suffixes(name)
        if isinstance(source, str | os.PathLike):
            source = raw = stack.enter_context(open_bytes(name, reading))
            size = os.fstat(raw.fileno()).st_size or None
            if kind in _NOT_TEXT:
                raise InputError(f"{name}: {kind} files are not read. {_NOT_TEXT[kind]}")
            if compression:
                module = import_module(COMPRESSORS[compression])
                source = stack.enter_context(module.open(raw))
                faults += (getattr(module, "LZMAError", OSError),)
        if isinstance(source, io.BufferedIOBase | io.RawIOBase):
            source = _decoded(source, reading.encoding)
            stack.callback(source.detach)
        advance = stack.enter_context(progress_bar(reading.progress, name, size, "B"))
        yield name, _chunks(name, source, advance, raw if size else None, faults)


def name_of(source: Any, reading: Reading) -> str:
    """What messages call a path or an open file."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    given = getattr(source, "name", None)
    return given if isinstance(given, str) and given else f"{reading.side} file"


def open_bytes(name: str, reading: Reading) -> IO[bytes]:
    path = os.path.expanduser(name)
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise MissingFileError(
            f"{reading.side}: there is no file {shown(name, 300)}. A bare string is read as a "
            "path: check it, or put ids in a list."
        ) from None
    except (OSError, ValueError) as error:
        problem = f"{getattr(error, 'strerror', error)}."
        if os.path.isdir(path):
            problem = (
                "it is a folder. Name a file in it or, for a folder of Parquet files, pass "
                "pyarrow.parquet.read_table(folder)."
            )
        raise InputError(f"{reading.side}: cannot open {shown(name, 300)}: {problem}") from None


def _decoded(binary: Any, encoding: str) -> io.TextIOWrapper:
    try:
        # Bytes that do not decode are let through as surrogates, so that their line can be named.
        return io.TextIOWrapper(binary, encoding, "surrogateescape", newline="")
    except (LookupError, TypeError):
        raise InputError(f'Unknown encoding {shown(encoding)}. Try "cp1252" or "utf-16".') from None


def _chunks(
    name: str, file: Any, advance: Callable[[int], object], raw: IO[bytes] | None, faults: Any
) -> Iterator[bytes]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, position, at_line_start = 1, 0, True
    while True:
        given = _read(name, file, line, faults)
        text = newlines.decode(given, final=not given)
        if not text.isascii():  # a byte-order mark: of an open file, or of each of joined files
            text = text.removeprefix("\ufeff") if at_line_start else text
            text = text.replace("\n\ufeff", "\n")
        if text:
            data = _encoded(name, text, line)
            yield data
            line += _line_ends(data)
            at_line_start = text.endswith("\n")
        if not given:
            return
        reached = raw.tell() if raw else position + len(given)  # in the bytes as they are stored
        advance(reached - position)
        position = reached


def _line_ends(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))  # faster than bytes.count


def _read(name: str, file: Any, line: int, faults: Any) -> str:
    try:
        text = file.read(CHUNK)
    except UnicodeError as error:
        start = bytes(getattr(error, "object", b"")[:4]).decode("latin-1") if line == 1 else ""
        raise _not_text(name, start, f"line {line} or later: {error}") from None
    except faults as error:
        raise InputError(f"{name} is damaged or unreadable from line {line} on: {error}") from None
    if not isinstance(text, str):
        raise InputError(f"{name} is open for bytes. Open it as text, or pass its path.")
    return text


def _encoded(name: str, text: str, line: int) -> bytes:
    bad = text.find("\0")
    if bad < 0:
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            bad = error.start
    start = text if line == 1 else ""
    line += text.count("\n", 0, bad)
    offending = text[text.rfind("\n", 0, bad) + 1 : bad + 20].partition("\n")[0]
    raise _not_text(name, start, f"line {line}: {shown(offending[-60:])} does not decode as text")


def _not_text(name: str, start: str, problem: str) -> InputError:
    if start.startswith("PAR1"):
        return InputError(
            f"{name} holds Parquet. Give it a name that ends in .parquet, or pass "
            "pyarrow.parquet.read_table(file)."
        )
    return InputError(
        f'{name}, {problem}. Name the file\'s encoding, as in ir.Run(path, encoding="cp1252") or '
        'ir.Qrels(path, encoding="utf-16"). A compressed file\'s name must end in .gz, '
        ".bz2 or .xz."
    )


def line_blocks(name: str, chunks: Iterator[bytes]) -> Iterator[Block]:
    """Cut the text at line ends."""
    line, rest = 1, b""
    for chunk in chunks:
        first_end = chunk.find(b"\n")
        if len(rest) + (len(chunk) if first_end < 0 else first_end) > LONGEST_LINE:
            start = (rest + chunk)[:200].decode(errors="ignore")
            problem = "the line is over the limit of 1 MiB. Write one row on each line."
            raise line_error(name, line, start, problem)
        if first_end < 0:
            rest += chunk
            continue
        end = chunk.rfind(b"\n") + 1
        data, rest = rest + memoryview(chunk)[:end], chunk[end:]
        yield Block(line, data)
        line += _line_ends(data)
    if rest:
        yield Block(line, rest + b"\n")


_Outcome = TypeVar("_Outcome")

ALONE = 8  # a file of so few blocks is not worth starting threads for
_TOGETHER = 4  # blocks in one task; on smaller ones, the threads mostly wait for each other


def is_on_disk(source: Any) -> bool:
    """Whether a source can be read again, as a pipe or an open file cannot."""
    return isinstance(source, str | os.PathLike) and os.path.isfile(os.path.expanduser(source))


class Lines:
    """A file's blocks, whose lines a check may later ask for again by number."""

    def __init__(self, source: Any, reading: Reading, blocks: Iterator[Block]) -> None:
        self._source, self._reading, self._blocks = source, reading, blocks
        self._kept: list[Block] | None = None if is_on_disk(source) else []

    def __iter__(self) -> Iterator[Block]:
        for block in self._blocks:
            if self._kept is not None:
                self._kept.append(block)
            yield block

    def again(self, numbers: list[int]) -> list[str]:
        wanted, found = set(numbers), dict[int, str]()
        for block in self._reread() if self._kept is None else self._kept:
            lines = enumerate(block.lines(), block.line)
            found.update((number, text) for number, text in lines if number in wanted)
            if len(found) == len(wanted):
                break
        return [found.get(number, "") for number in numbers]

    def _reread(self) -> Iterator[Block]:
        with open_chunks(self._source, self._reading._replace(progress=False)) as (name, chunks):
            yield from line_blocks(name, chunks)


def worked_ahead(
    work: Callable[[Block], _Outcome], blocks: Iterator[Block]
) -> Generator[tuple[Block, Callable[[], _Outcome]], None, None]:
    """Each block in order, with a call that gives `work(block)` or raises what that did."""
    yield from in_turn(work, islice(blocks, ALONE))
    yield from in_threads(work, _merged(blocks))


def _merged(blocks: Iterator[Block]) -> Iterator[Block]:
    for first in blocks:
        texts, fault = [first.data], None
        try:
            texts.extend(block.data for block in islice(blocks, _TOGETHER - 1))
        except InputError as error:
            fault = error
        yield Block(first.line, b"".join(texts))
        if fault:
            raise fault
