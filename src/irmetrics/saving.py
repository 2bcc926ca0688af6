"""Writing a file so that a failure loses nothing."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import IO

from irmetrics.errors import InputError, shown
from irmetrics.hints import FilePath

COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}  # the module for each suffix


def path_name(path: FilePath) -> str:
    """A path as text."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f'{shown(path)} is not a path. Name a file, as in "run.txt".')
    return os.fsdecode(path)


def suffixes(name: str) -> tuple[str, str]:
    """A name's suffixes of format and of compression, in lower case: (".json", ".gz")."""
    stem, last = os.path.splitext(name.lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSORS else (last, "")


def write_whole(path: FilePath, pieces: Iterable[bytes]) -> None:
    """Write beside the file, compressed if its suffix says so, and then take its place."""
    name = path_name(path)
    target = os.path.expanduser(name)
    try:
        if os.path.exists(target) and not os.path.isfile(target):  # a pipe or device stays one
            with open(target, "wb") as stream:
                return _write(stream, name, pieces)
        target = os.path.realpath(target)  # and so does a link
        draft = os.path.join(os.path.dirname(target), f".irmetrics-{os.urandom(8).hex()}")
        try:
            with open(draft, "xb") as file:
                _write(file, name, pieces)
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            with suppress(OSError):
                os.remove(draft)
    except OSError as error:
        raise UnwritableError(
            f"Cannot write {shown(name, 300)}: {error.strerror or error}. Check the folder and "
            "its free space. Any file of that name is unchanged."
        ) from None


class UnwritableError(InputError, OSError):
    """A path that cannot be written."""


def _write(file: IO[bytes], name: str, pieces: Iterable[bytes]) -> None:
    with ExitStack() as stack:
        suffix = suffixes(name)[1]
        if suffix == ".gz":  # with no name or time inside, equal data gives equal bytes
            file = stack.enter_context(import_module("gzip").GzipFile("", "wb", 4, file, 0))
        elif suffix:
            file = stack.enter_context(import_module(COMPRESSORS[suffix]).open(file, "wb"))
        for piece in pieces:
            file.write(piece)
