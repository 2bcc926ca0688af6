"""What the library raises and warns with, and the helpers that word it."""

import sys
import warnings
from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """The input cannot be scored. The message says where the fault is and how to mend it."""


class EvaluationWarning(UserWarning):
    """The input can be scored, but the result may not mean what it seems to."""


def warn(messages: Iterable[str]) -> None:
    """Warn at the line that called the library."""
    for message in messages:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, EvaluationWarning, stacklevel=level)


def of_system(system: str, message: object) -> str:
    """A message under its system's name, if that has one."""
    return f"System {shown(system)}: {message}" if system else str(message)


def name_system(system: str, error: InputError) -> None:
    """Put a system's name on an error."""
    error.args = (of_system(system, error),)


def shown(value: object, width: int = 80) -> str:
    """A user's value, short enough for a one-line message."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int) and value.bit_length() > 1024:
        return "a huge integer"  # repr refuses these
    try:
        text = " ".join(repr(value).splitlines())
    except (ValueError, RecursionError):  # it holds such an integer, or is nested as deeply
        text = f"a {type(value).__name__}"
    return text if len(text) <= width else text[: width - 3] + "..."


def listed(values: Collection[object], most: int = 5) -> str:
    """The first few of a user's values."""
    return ", ".join(map(shown, islice(values, most))) + (", ..." if len(values) > most else "")


def counted(count: int, one: str = "query", many: str = "queries") -> str:
    """A count with its noun."""
    return f"{count:,} {one if count == 1 else many}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name of which this is a slip of typing, or nothing."""
    typed = (name if isinstance(name, str) else shown(name)).lower()
    spelled = {str(choice).lower(): choice for choice in known}
    allowed = 0 if len(typed) < 3 else 1 if len(typed) < 6 else 2
    slips = {text: _slips(typed, text) for text in spelled if abs(len(text) - len(typed)) < 3}
    nearest = min(slips, key=slips.__getitem__, default=None)
    if nearest is None or slips[nearest] > allowed:
        return ""
    return f" Did you mean {spelled[nearest]!r}?"


def _slips(typed: str, meant: str) -> int:
    """How many letters are added, dropped, changed or swapped with a neighbour."""
    rows = [list(range(len(meant) + 1))]
    for i, letter in enumerate(typed):
        row = [i + 1]
        for j, other in enumerate(meant):
            row.append(min(row[j] + 1, rows[i][j + 1] + 1, rows[i][j] + (letter != other)))
            if i and j and (letter, other) == (meant[j - 1], typed[i - 1]):
                row[-1] = min(row[-1], rows[i - 1][j - 1] + 1)
        rows.append(row)
    return rows[-1][-1]


def unknown(what: str, name: object, known: Collection[object]) -> InputError:
    """The error for a name that is not among the known ones."""
    choices = f"The choices are {listed(known, 12)}." if known else "There are none."
    return InputError(f"Unknown {what} {shown(name)}.{suggestion(name, known)} {choices}")


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if not (value is None or isinstance(value, str | bool)) or value not in choices:
        raise unknown(what, value, choices)
