"""Working on the next blocks of a file in threads. numpy lets go of the interpreter meanwhile."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from irmetrics.errors import InputError
from irmetrics.readers.files.text import Block

_Outcome = TypeVar("_Outcome")

ALONE = 8  # a file of so few blocks is not worth starting threads for
_TOGETHER = 4  # blocks in one task; on smaller ones, the threads mostly wait for each other
_WORKERS = 2  # more would cost memory, and wait for the one that reads


def worked_ahead(
    work: Callable[[Block], _Outcome], blocks: Iterator[Block]
) -> Iterator[tuple[Block, Callable[[], _Outcome]]]:
    """Each block in order, with a call that gives `work(block)` or raises what that did."""
    for block in islice(blocks, ALONE if (os.cpu_count() or 1) > 1 else None):
        yield block, partial(work, block)
    tasks = _merged(blocks)
    if (first := next(tasks, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_WORKERS, "irmetrics")
    try:
        ahead = deque([(first, pool.submit(work, first).result)])
        try:
            for block in tasks:
                ahead.append((block, pool.submit(work, block).result))
                if len(ahead) > _WORKERS:
                    yield ahead.popleft()
        except InputError:
            yield from ahead  # a fault on an earlier line comes first
            raise
        yield from ahead
    finally:
        pool.shutdown(cancel_futures=True)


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
