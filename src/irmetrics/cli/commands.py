"""`irmetrics evaluate`, `compare` and `measures`."""

from __future__ import annotations

import os
import textwrap
from argparse import Namespace
from typing import Any

import irmetrics
from irmetrics.cli import output
from irmetrics.cli.arguments import parser
from irmetrics.cli.terminal import file_or_stdin, wants_progress
from irmetrics.data.qrels import Qrels
from irmetrics.data.run import Run
from irmetrics.errors import InputError, shown
from irmetrics.evaluation.systems import Options, doubts, evaluate_systems, naming, warn
from irmetrics.measures.catalog import CATALOG, FAMILIES
from irmetrics.names import manual
from irmetrics.names.parser import DEFAULT_MEASURES, parse_measure, parse_measures
from irmetrics.names.spellings import find_spelling
from irmetrics.results.result import Result
from irmetrics.tables import Column, Table


def run(arguments: list[str]) -> str:
    """The output for the arguments."""
    args = parser().parse_args(arguments)
    if args.command == "measures":
        return _list_measures() if args.name is None else _explain(args.name)
    args.measures = args.measures or DEFAULT_MEASURES
    args.progress = wants_progress() if args.progress is None else args.progress
    return _evaluate(args) if args.command == "evaluate" else _compare(args)


def _evaluate(args: Namespace) -> str:
    requests, paths, qrels = parse_measures(args.measures), _named(args.runs), _qrels(args)
    results = {}
    for name, path in paths.items():
        system = name if len(paths) > 1 else ""
        scores = evaluate_systems(
            qrels, {system: _run(system, path, args)}, requests, _options(args)
        )
        warn(doubts(scores))
        results[name] = Result(scores[system])
    return output.of_results(results, args.format, args.per_query)


def _compare(args: Namespace) -> str:
    parse_measures(args.measures)  # a slip in a name should not wait for the files
    paths, qrels = _named(args.runs), _qrels(args)
    name_of = {path: name for name, path in paths.items()}
    comparison = irmetrics.compare(
        qrels,
        {name: _run(name, path, args) for name, path in paths.items()},
        args.measures,
        baseline=args.baseline
        if args.baseline in paths
        else name_of.get(args.baseline, args.baseline),
        test=args.test,
        correction=None if args.correction.lower() == "none" else args.correction,
        alpha=args.alpha,
        resamples=args.resamples,
        seed=args.seed,
        **_options(args)._asdict(),
    )
    return output.of_comparison(comparison, args.format, args.pairs)


def _named(runs: list[str]) -> dict[str, str]:
    """Each run's path by its name: the one given, or its file's, or its path if that is shared."""
    files = [os.path.basename(path) for path in runs]
    named: dict[str, str] = {}
    for path, file in zip(runs, files, strict=True):
        name, sign, rest = path.partition("=")
        if not (name and sign) or os.path.exists(path):
            name, rest = file if file and files.count(file) == 1 else path, path
        if name in named:
            raise InputError(f"The run {shown(name)} is given twice. Name each, as in NAME=FILE.")
        named[name] = rest
    return named


def _columns(shared: dict[str, Any], own: dict[str, Any], *others: str) -> dict[str, Any]:
    return {role: column for role, column in shared.items() if role not in others} | own


def _qrels(args: Namespace) -> Qrels:
    return Qrels(
        file_or_stdin(args.qrels),
        columns=_columns(args.columns, args.qrels_columns, "score", "rank"),
        encoding=args.qrels_encoding or args.encoding,
        progress=args.progress,
    )


def _run(system: str, path: str, args: Namespace) -> Run:
    with naming(system):
        prepared = Run(
            file_or_stdin(path),
            order=args.order,
            duplicates=args.duplicates,
            columns=_columns(args.columns, args.run_columns, "label"),
            encoding=args.run_encoding or args.encoding,
            progress=args.progress,
        )
    return prepared.without_self() if args.without_self else prepared


def _options(args: Namespace) -> Options:
    return Options(
        args.collection_size,
        args.skip_missing,
        args.skip_no_relevant or None,
        ties=args.ties,
        progress=args.progress,
    )


def _list_measures() -> str:
    sections = []
    for family, measures in FAMILIES.items():
        names = [", ".join([measure.name, *manual.other_names(measure)]) for measure in measures]
        definitions = [measure.definition for measure in measures]
        sections.append(Table([Column(family.upper(), names), Column("", definitions)]).text())
    closing = f'{manual.NOTATION} "irmetrics measures NAME" explains one.'
    return "\n\n".join([*sections, textwrap.fill(closing, 100)])


def _explain(name: str) -> str:
    # A bare name is explained even where evaluating it would need an option.
    spelling = find_spelling(name)
    names = (
        [spelling.measure] if spelling else [r.measure.name for r in parse_measure(name).values()]
    )
    sections = []
    for measure in dict.fromkeys(names):
        lines = [
            textwrap.fill(f"  {fact:<15}{text}", 100, subsequent_indent=" " * 17)
            for fact, text in manual.facts(CATALOG[measure]).items()
        ]
        sections.append("\n".join([measure, *lines]))
    return "\n\n".join([*sections, textwrap.fill(manual.NOTATION, 100)])
