"""Working on the next blocks of a file while the last ones are used."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from irmetrics.errors import InputError
from irmetrics.readers.files.text import Block
from irmetrics.threads import in_threads, in_turn

_Outcome = TypeVar("_Outcome")

ALONE = 8  # a file of so few blocks is not worth starting threads for
_TOGETHER = 4  # blocks in one task; on smaller ones, the threads mostly wait for each other


def worked_ahead(
    work: Callable[[Block], _Outcome], blocks: Iterator[Block]
) -> Iterator[tuple[Block, Callable[[], _Outcome]]]:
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
