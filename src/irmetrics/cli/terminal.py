"""What the commands ask of the terminal."""

import sys
from importlib.util import find_spec
from typing import Any


def file_or_stdin(path: str) -> Any:
    """The path, or standard input for -."""
    return getattr(sys.stdin, "buffer", sys.stdin) if path == "-" else path


def wants_progress() -> bool:
    """Whether someone is watching, and a bar can be drawn."""
    return sys.stderr.isatty() and find_spec("tqdm") is not None
