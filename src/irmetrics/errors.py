"""What the library raises and warns with, and the helpers that word it."""

from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """The input cannot be scored. The message says where the fault is and how to mend it."""


class EvaluationWarning(UserWarning):
    """The input can be scored, but the result may not mean what it seems to."""


def shown(value: object, width: int = 80) -> str:
    """A user's value, short enough for a one-line message."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int) and value.bit_length() > 1024:
        return "a huge integer"  # repr refuses these
    text = " ".join(repr(value).splitlines())
    return text if len(text) <= width else text[: width - 3] + "..."


def listed(values: Collection[object], most: int = 5) -> str:
    """The first few of a user's values."""
    return ", ".join(map(shown, islice(values, most))) + (", ..." if len(values) > most else "")


def counted(count: int, one: str = "query", many: str = "queries") -> str:
    """A count with its noun."""
    return f"{count:,} {one if count == 1 else many}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    spelled = {str(choice).lower(): choice for choice in known}
    nearest = get_close_matches(str(name).lower(), spelled, n=1, cutoff=0.5)
    return f" Did you mean {spelled[nearest[0]]!r}?" if nearest else ""


def unknown(what: str, name: object, known: Collection[object]) -> InputError:
    """The error for a name that is not among the known ones."""
    choices = f"The choices are {listed(known, 12)}." if known else "There are none."
    return InputError(f"Unknown {what} {shown(name)}.{suggestion(name, known)} {choices}")


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if not (value is None or isinstance(value, str | bool)) or value not in choices:
        raise unknown(what, value, choices)
