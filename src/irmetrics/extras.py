"""Optional libraries, imported only when a call needs them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_EXTRA_OF = {"scipy": "stats", "matplotlib": "plot", "tqdm": "progress", "pyarrow": "parquet"}


def require(module: str, purpose: str) -> Any:
    """Import an optional module, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        message = f"{purpose} needs {package}. Run: pip install {package}"
        if package in _EXTRA_OF:
            message += f' (or, in a clone of irmetrics: pip install ".[{_EXTRA_OF[package]}]")'
        raise ImportError(message, name=package) from error


@contextmanager
def progress_bar(
    wanted: bool, title: str, total: int | None, unit: str
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a tqdm bar, or does nothing if no bar is wanted."""
    if not wanted:
        yield lambda _: None
        return
    tqdm = require("tqdm", "progress=True").tqdm
    with tqdm(desc=title, total=total, unit=unit, unit_scale=True, leave=False) as bar:
        yield bar.update
