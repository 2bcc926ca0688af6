"""Keeping a user's text as text, in each format."""

import re
from collections.abc import Callable


def printable(text: str, escape: Callable[[str], str]) -> str:
    """A line break or a control character would break the table, or drive the terminal."""
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text
        )
    return escape(text)


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)


def markdown(text: str) -> str:
    # An underscore inside a word is never emphasis.
    text = re.sub(r"[\\`*\[\]|$~^]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else they extend a \\ before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "α": r"$\alpha$",
        '"': r"\texttt{\char34}",
    }
)


def latex(text: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text.translate(_LATEX))  # no ligatures


def inert(text: str) -> str:
    text = text.replace("\r", "\n")  # which the csv module quotes
    runs = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\n"))
    return "'" + text if runs else text
