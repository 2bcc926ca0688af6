"""Checked judgments and runs from whatever a user passes. They may share memory with it."""

from typing import Any

from irmetrics.data.judging import check_judgments
from irmetrics.data.judgments import Judgments
from irmetrics.data.retrieved import Retrieved
from irmetrics.data.retrieving import check_options, check_run
from irmetrics.errors import InputError
from irmetrics.readers.raw import RawRows, Reading
from irmetrics.readers.sources import read


def rows_in(source: Any, kind: type) -> Any:
    """The rows of a `Qrels` or `Run`, which must be of this kind; None for any other source."""
    rows = getattr(source, "_rows", None)
    if type(rows) not in (Judgments, Retrieved):
        return None
    if type(rows) is not kind:
        given, wanted = ("Run", "Qrels") if kind is Judgments else ("Qrels", "Run")
        raise InputError(
            f"A {given} was given where a {wanted} belongs. Judgments come first, the run second."
        )
    return rows


def ordered(run: Retrieved, purpose: str) -> Retrieved:
    """The run, if it has an order."""
    if run.notes.unordered:
        raise InputError(
            f"{purpose} needs an order here, as every ranked measure and cutoff does, but a set "
            "or a boolean mask has none. Pass a list, best first, or {id: score}."
        )
    return run


def whole_run(raw: RawRows, order: str | None, duplicates: str) -> Retrieved:
    """A run that has no other parts, and so can be judged as a whole."""
    run = check_run(raw, order, duplicates)
    run.notes.direction.check()
    return run


def prepared_run(source: Any, order: str | None, duplicates: str) -> Retrieved | None:
    """The rows of a source that is a `Run` already, once the options are checked."""
    check_options(order, duplicates)
    run: Retrieved | None = rows_in(source, Retrieved)
    if run is not None and order not in (None, run.notes.order, run.notes.keys_are):
        raise InputError(
            f"The order of a Run is fixed when it is made. Pass order={order!r} there."
        )
    return run


def run_of(source: Any, reading: Reading, duplicates: str = "error") -> Retrieved:
    """A whole run."""
    run = prepared_run(source, reading.order, duplicates)
    return whole_run(read(source, reading), reading.order, duplicates) if run is None else run


def judgments_of(source: Any, reading: Reading) -> Judgments:
    rows: Judgments | None = rows_in(source, Judgments)
    return check_judgments(read(source, reading)) if rows is None else rows
