"""The commands' flags, and the judgments, runs and options that they describe."""

from __future__ import annotations

import argparse
import os
import sys
from argparse import Namespace
from importlib.util import find_spec
from typing import Any, NoReturn, get_args

import irmetrics
from irmetrics.data.checked_run import DUPLICATES, ORDERS
from irmetrics.data.order import TIES
from irmetrics.data.qrels import Qrels
from irmetrics.errors import InputError, shown
from irmetrics.evaluation.pipeline import RunSource
from irmetrics.evaluation.plan import Options
from irmetrics.hints import Combine
from irmetrics.names.parser import DEFAULT_MEASURES
from irmetrics.names.trec import literal
from irmetrics.readers.raw import Reading

_FORMATS = ("text", "json", "csv", "markdown", "latex", "html")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f'{message}. See "{self.prog} --help".')


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="irmetrics", description="Measure how well a search system works.")
    top.add_argument("--version", action="version", version=f"irmetrics {irmetrics.__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text.capitalize() + ".")

    evaluate = command("evaluate", "score one run or several")
    _add_scoring(evaluate)
    evaluate.add_argument(
        "-q", "--per-query", action="store_true", help="print each query's values"
    )
    evaluate.add_argument("--save", metavar="FILE", help="store one run's result, for compare")
    compare = command("compare", "test whether runs differ")
    _add_scoring(compare)
    add = compare.add_argument_group("tests").add_argument
    add("--baseline", metavar="NAME", help="test each run against this one, not every pair")
    add(
        "--test",
        default="randomization",
        help="randomization (default), t, wilcoxon, tukey or none",
    )
    add("--correction", default="holm", help="holm (default), bonferroni, bh or none")
    add("--alpha", type=float, default=0.05, help="the significance level (default 0.05)")
    add("--resamples", type=int, metavar="N", help="default 10,000, and more where in doubt")
    add("--seed", type=int, default=0, metavar="N", help="default 0")
    add("--pairs", action="store_true", help="print a row for each tested pair, with its p-value")
    add = compare.add_argument_group("a gate for builds").add_argument
    add(
        "--fail-if-worse",
        action="store_true",
        help="exit with 3 if a run is significantly worse than the baseline",
    )
    add("--tolerance", type=float, metavar="X", help="instead, if its mean is worse by more than X")
    explain = command("explain", "show why one query scored as it did")
    add = explain.add_argument
    add("qrels", help="the judgments file")
    add("run", help="a run file, or - for standard input")
    add("query", help="the query's id")
    add("-k", type=int, default=10, help="how many documents to show (default 10)")
    add("--rel", type=float, help="the least label that is relevant")
    add("--ties", choices=("id", "input"), default="id", help="how equal scores are ordered")
    add("-f", "--format", choices=_FORMATS, default="text", help="default text")
    _add_reading(explain)
    check = command("check", "show how files are read, and exit with 1 if a run is bad")
    add = check.add_argument
    add("qrels", help="the judgments file")
    add("runs", nargs="+", metavar="run", help="a run file, NAME=FILE, or - for standard input")
    add("--depth", type=int, metavar="N", help="the most documents that a ranking may have")
    _add_reading(check)

    command("measures", "list the measures, or explain one").add_argument("name", nargs="?")
    command("trec_eval", "take trec_eval's flags and print its output")
    return top


def _add_scoring(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("qrels", help="the judgments file")
    add(
        "runs",
        nargs="+",
        metavar="run",
        help="a run file, NAME=FILE, or - for standard input; for compare, also a stored result",
    )
    add(
        "-m",
        "--measures",
        nargs="+",
        action="extend",
        metavar="MEASURE",
        help=f"after the files; default {' '.join(DEFAULT_MEASURES)}",
    )
    add("-f", "--format", choices=_FORMATS, default="text", help="default text")
    add = command.add_argument_group("scoring").add_argument
    add("--collection-size", type=literal, metavar="N", help='a number, or "judged"')
    add("--skip-missing", action="store_true", help="leave out judged queries that a run lacks")
    add("--skip-no-relevant", action="store_true", help="leave out queries with nothing relevant")
    add("--ties", choices=TIES, help="how equal scores are ordered (default id, descending)")
    _add_reading(command)


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading").add_argument
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="default: on a terminal, with tqdm",
    )
    add(
        "--labels",
        type=_labels,
        help="replace labels, as in E=1,S=0.1; nothing after = is not judged",
    )
    add("--combine", choices=get_args(Combine), help="for several labels of one document")
    add("--order", choices=ORDERS[1:], help="what decides the ranking (default score)")
    add(
        "--duplicates",
        choices=DUPLICATES,
        default="error",
        help="for a document twice in a ranking",
    )
    add("--without-self", action="store_true", help="drop the document whose id is the query's")
    example = "columns by header or position from 0, as in query=q,doc=2"
    add("--columns", type=_columns, default={}, metavar="ROLES", help=example)
    add("--encoding", default="utf-8-sig", help="default UTF-8")
    for side, files in (("qrels", "the judgments"), ("run", "the runs")):
        add(
            f"--{side}-columns",
            type=_columns,
            default={},
            metavar="ROLES",
            help=f"for {files} only",
        )
        add(f"--{side}-encoding", metavar="ENCODING", help=f"for {files} only")


def _columns(text: str) -> dict[str, Any]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(sign for _, sign, _ in pairs):
        raise argparse.ArgumentTypeError(f"write it like query=q,doc=2, not {text!r}")
    return {
        role.strip(): int(column) if column.isdecimal() else column or None
        for role, _, column in pairs
    }


def _labels(text: str) -> dict[str, Any]:
    pairs = [part.rpartition("=") for part in text.split(",")]
    if not all(sign for _, sign, _ in pairs):
        raise argparse.ArgumentTypeError(f"write it like E=1,S=0.1,I=0, not {text!r}")
    if len({label.strip() for label, _, _ in pairs}) < len(pairs):
        raise argparse.ArgumentTypeError(f"give each label once, not {text!r}")
    return {label.strip(): literal(value) if value.strip() else None for label, _, value in pairs}


def named_paths(runs: list[str]) -> dict[str, str]:
    """Each run's path by its name: the one given, or its file's, or its path if that is shared."""
    files = [os.path.basename(path) for path in runs]
    named: dict[str, str] = {}
    for path, file in zip(runs, files, strict=True):
        # Both a name and a path may hold "=", as in k1=0.9=runs/k1=0.9.txt.
        splits = [(path[:at], path[at + 1 :]) for at, x in enumerate(path) if at and x == "="]
        found = [split for split in splits if os.path.exists(os.path.expanduser(split[1]))]
        if os.path.exists(path) or not splits:
            name, rest = file if file and files.count(file) == 1 else path, path
        elif found or path.endswith("=-"):
            name, rest = found[0] if found else splits[-1]
        else:
            raise InputError(f"There is no file {shown(path)} or {shown(splits[0][1])}. Check it.")
        if name in named:
            raise InputError(f"The run {shown(name)} is given twice. Name each, as in NAME=FILE.")
        named[name] = rest
    return named


def _for_one_side(shared: dict[str, Any], own: dict[str, Any], *others: str) -> dict[str, Any]:
    return {role: column for role, column in shared.items() if role not in others} | own


def qrels_in(args: Namespace) -> Qrels:
    return Qrels(
        file_or_stdin(args.qrels),
        labels=args.labels,
        combine=args.combine,
        columns=_for_one_side(args.columns, args.qrels_columns, "score", "rank"),
        encoding=args.qrels_encoding or args.encoding,
        progress=args.progress,
    )


def run_at(path: str, args: Namespace) -> RunSource:
    columns = _for_one_side(args.columns, args.run_columns, "label", "subtopic")
    reading = Reading("run", columns, args.run_encoding or args.encoding, args.order, args.progress)
    return RunSource(file_or_stdin(path), reading, args.duplicates, args.without_self)


def options_in(args: Namespace) -> Options:
    return Options(
        collection_size=args.collection_size,
        skip_missing=args.skip_missing,
        skip_no_relevant=args.skip_no_relevant or None,
        order=args.order,
        duplicates=args.duplicates,
        ties=args.ties,
        progress=args.progress,
    )


def file_or_stdin(path: str) -> Any:
    """The path, or standard input for -."""
    return getattr(sys.stdin, "buffer", sys.stdin) if path == "-" else path


def wants_progress() -> bool:
    """Whether someone is watching, and a bar can be drawn."""
    return sys.stderr.isatty() and find_spec("tqdm") is not None
