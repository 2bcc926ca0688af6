"""Working ahead in threads. numpy lets go of the interpreter meanwhile."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TypeVar

from irmetrics.errors import InputError

_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")

_WORKERS = 2  # more would cost memory, and wait for the thread that hands out the tasks


def in_turn(
    work: Callable[[_Task], _Outcome], tasks: Iterator[_Task]
) -> Iterator[tuple[_Task, Callable[[], _Outcome]]]:
    """Each task in order, with a call that gives `work(task)` or raises what that does."""
    return ((task, partial(work, task)) for task in tasks)


def in_threads(
    work: Callable[[_Task], _Outcome], tasks: Iterator[_Task]
) -> Iterator[tuple[_Task, Callable[[], _Outcome]]]:
    """`in_turn`, with the next tasks already begun."""
    if (os.cpu_count() or 1) < 2:
        yield from in_turn(work, tasks)
    if (first := next(tasks, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_WORKERS, "irmetrics")
    ahead: deque[tuple[_Task, Callable[[], _Outcome]]] = deque()
    try:
        try:
            for task in chain([first], tasks):
                ahead.append((task, pool.submit(work, task).result))
                if len(ahead) > _WORKERS:
                    yield ahead.popleft()
        except InputError:
            yield from ahead  # a fault in an earlier task comes first
            raise
        yield from ahead
    finally:
        pool.shutdown(cancel_futures=True)
