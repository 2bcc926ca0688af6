"""The `irmetrics` command: arguments in, text out."""

from __future__ import annotations

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from irmetrics.errors import EvaluationWarning, InputError

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals

# Messages name the library's options. Here they are given as flags.
_AS_FLAGS = (
    (r'\b(order|ties|duplicates|test)=["\'](\w+)["\']', r"--\1 \2"),
    (r"\bskip_missing(=True)?", "--skip-missing"),
    (r"\bskip_no_relevant(=True)?", "--skip-no-relevant"),
    (r"\bcollection_size\b", "--collection-size"),
    (r'ir\.(?:Run|Qrels)\(path, encoding="([\w-]+)"\)', r"--encoding \1"),
    (r" A bare string is read as a path.*", ""),
    (r"use ir\.evaluate", "use irmetrics evaluate"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. Nothing is printed until all is computed."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    is_trec = arguments[:1] == ["trec_eval"]
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", EvaluationWarning)
            if is_trec:
                from irmetrics.cli.trec_eval import run
            else:
                from irmetrics.cli.commands import run
            output = run(arguments[is_trec:])
        for warning in caught:
            _report("warning", warning.message, is_trec)
        _write(output)
    except BrokenPipeError:
        # Python would complain again as it flushes standard output on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (InputError, ImportError, OSError) as error:
        _report("error", error, is_trec)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _write(output: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.stdout.write(output and output + "\n")
    sys.stdout.flush()


def _report(kind: str, message: object, is_trec: bool) -> None:
    given = " ".join(str(message).splitlines())
    text = re.sub(r"columns=\{([^{}]*)\}", _columns_flag, given)
    for option, flag in _AS_FLAGS:
        text = re.sub(option, flag, text)
    if is_trec and text.count("--") > given.count("--"):
        text += " (Those flags belong to irmetrics evaluate.)"
    print(f"irmetrics: {kind}: {text}", file=sys.stderr)


def _columns_flag(match: re.Match[str]) -> str:
    roles = match[1].replace('"', "").replace(": ", "=").replace(" ", "").replace("None", "")
    return f"--columns {roles}"
