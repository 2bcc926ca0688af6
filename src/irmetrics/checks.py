"""Checks on the values that users give as options. Each returns the value to use."""

from collections.abc import Callable
from math import inf, nan
from numbers import Real
from sys import float_info
from typing import Any

import numpy as np

from irmetrics.errors import InputError, check_choice, shown

WHOLE = "a whole number, 0 or more"


def number(name: str, value: object, wanted: str, valid: Callable[[float], bool]) -> float:
    """A finite number that passes `valid`. An integer too large for a float is the largest one."""
    result = nan
    if isinstance(value, int) and not isinstance(value, bool):
        result = float(max(min(value, float_info.max), -float_info.max))
    elif isinstance(value, np.float32 | np.float16):
        result = float(str(value))  # 0.7, as it was typed, and not 0.699999988
    elif isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
    if not (-inf < result < inf and valid(result)):
        raise InputError(f"{name} must be {wanted}, not {shown(value)}.")
    return result


def finite(name: str, value: object) -> float:
    """Any finite number."""
    return number(name, value, "a finite number", lambda _: True)


def positive(name: str, value: object) -> float:
    """Above 0."""
    return number(name, value, "a finite positive number", lambda x: x > 0)


def not_negative(name: str, value: object) -> float:
    """0 or above."""
    return number(name, value, "a finite number, 0 or more", lambda x: x >= 0)


def positive_whole(name: str, value: object) -> float:
    """1, 2, 3 and so on."""
    return number(name, value, "a positive whole number", lambda x: x > 0 and x.is_integer())


def fraction(name: str, value: object) -> float:
    """From 0 to 1."""
    return number(name, value, "a fraction from 0 to 1", lambda x: 0 <= x <= 1)


def proper_fraction(name: str, value: object) -> float:
    """Between 0 and 1, and neither."""
    return number(name, value, "above 0 and below 1", lambda x: 0 < x < 1)


def whole(name: str, value: object) -> float:
    """A whole number, 0 or more."""
    return number(name, value, WHOLE, lambda x: x >= 0 and x.is_integer())


def seed(value: Any) -> int:
    """The seed of a random generator."""
    whole("seed", value)
    return int(value)


def flag(name: str, value: object) -> bool:
    """True or False."""
    if not isinstance(value, int | np.bool_ | np.integer) or int(value) not in (0, 1):
        raise InputError(f"{name} must be True or False, not {shown(value)}.")
    return bool(value)


def one_of(*choices: str) -> Callable[[str, object], str]:
    """The check for one of these words, in any case."""

    def check(name: str, value: object) -> str:
        value = value.lower() if isinstance(value, str) else value
        check_choice(name, value, choices)
        return str(value)

    return check
