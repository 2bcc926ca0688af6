"""The commands `evaluate`, `explain` and `measures`, and the wording of all their messages."""

from __future__ import annotations

import os
import re
import textwrap
from argparse import Namespace
from collections.abc import Callable, Sequence

from irmetrics.cli import output
from irmetrics.cli.arguments import (
    named_paths,
    options_in,
    parser,
    qrels_in,
    run_at,
    wants_progress,
)
from irmetrics.data.run import Run
from irmetrics.errors import InputError, shown, warn
from irmetrics.evaluation.evaluate import evaluate_systems, warnings_of
from irmetrics.evaluation.plan import plan_for
from irmetrics.measures.catalog import CATALOG, FAMILIES, family
from irmetrics.names import manual
from irmetrics.names.parser import DEFAULT_MEASURES, parse_measure
from irmetrics.names.spellings import find_spelling
from irmetrics.results.result import Result
from irmetrics.tables import Column, Table


def run(arguments: list[str]) -> tuple[str, int]:
    """The output for the arguments, and the exit status."""
    args = parser().parse_args(arguments)
    if args.command == "measures":
        return list_measures() if args.name is None else explain_measure(args.name), 0
    args.progress = wants_progress() if args.progress is None else args.progress
    if args.command == "compare":
        from irmetrics.cli.compare import compare

        return compare(args)
    if args.command == "check":
        from irmetrics.cli.check import check

        return check(args)
    return _evaluate(args) if args.command == "evaluate" else _explain(args), 0


def _evaluate(args: Namespace) -> str:
    plan, paths = plan_for(args.measures or DEFAULT_MEASURES), named_paths(args.runs)
    if args.save is not None:
        _check_save(args.save, args.qrels, list(paths.values()))
    qrels, results = qrels_in(args), {}
    for name, path in paths.items():
        system = name if len(paths) > 1 else ""
        scores = evaluate_systems(qrels, {system: run_at(path, args)}, plan, options_in(args))
        results[name] = Result(scores[system])
        warn(warnings_of({system: results[name]}))
    text = output.of_results(results, args.format, args.per_query)
    if args.save is not None:
        next(iter(results.values())).save(args.save)
    return text


def _check_save(target: str, qrels: str, runs: list[str]) -> None:
    if len(runs) > 1:
        raise InputError("--save stores one run's result. Evaluate each run on its own.")
    if target == "-":
        raise InputError("--save writes a file. Name one; for standard output, use -f json.")
    for path in (qrels, *runs) if os.path.exists(target) else ():
        source: str | int = 0 if path == "-" else path  # standard input may be that file
        if os.path.exists(source) and os.path.samefile(source, target):
            raise InputError(f"--save would write over the input {shown(path)}. Name another file.")


def _explain(args: Namespace) -> str:
    from irmetrics.analysis.explanation import explain

    qrels, run = qrels_in(args), Run._of(run_at(args.run, args).whole())
    found = explain(qrels, run, args.query, args.k, args.rel, ties=args.ties)
    return output.of_explanation(found, args.format)


def list_measures() -> str:
    sections = []
    for module, title in FAMILIES.items():
        measures = family(module)
        names = [", ".join([measure.name, *manual.other_names(measure)]) for measure in measures]
        definitions = [measure.definition for measure in measures]
        sections.append(
            Table([Column(title.upper(), names), Column("", definitions)]).written("text")
        )
    closing = f'{manual.NOTATION} "irmetrics measures NAME" explains one.'
    return "\n\n".join([*sections, textwrap.fill(closing, 100)])


def explain_measure(name: str) -> str:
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


# Messages name the library's options. Each of these patterns becomes a flag, or is dropped.
_AS_FLAGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"ir\.Qrels\(\.\.\., labels=\{\.\.\.\}\)": "--labels",
    r"labels=\{([^{}]*)\}": lambda found: f"--labels {_pairs(found[1])}",
    # Advice on one file must not change how the other is read.
    r'columns=\{([^{}]*)\} to ir\.Run|columns=\{([^{}]*"(?:score|rank)"[^{}]*)\}(?! to)': (
        lambda found: f"--run-columns {_pairs(found[1] or found[2])}"
    ),
    r"columns=\{([^{}]*)\}": lambda found: f"--qrels-columns {_pairs(found[1])}",
    r" to ir\.(?:Qrels|Run)\b|, in ir\.Qrels\b| A bare string is read as a path.*": "",
    r"\(None for not judged\)": "(or nothing, for not judged)",
    r'combine="max", "min" or "mean"': "--combine max, min or mean",
    r"\btest=None": "--test none",
    r"""\b(order|ties|duplicates|test|combine)=["'](\w+)["']""": r"--\1 \2",
    r"\bskip_missing(?:=True)?": "--skip-missing",
    r"\bskip_no_relevant(?:=True)?": "--skip-no-relevant",
    r"\bcollection_size\b": "--collection-size",
    r'ir\.Run\(path, encoding="([\w-]+)"\)': r"--run-encoding \1",
    r'ir\.Qrels\(path, encoding="([\w-]+)"\)': r"--qrels-encoding \1",
    r"use ir\.evaluate": "use irmetrics evaluate",
}
_QUOTED = r"""(?<![\w=])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def as_flags(message: str, arguments: Sequence[str]) -> str:
    """A message with flags for options. Quoted values and the user's paths stay as they are."""
    paths = {piece for each in arguments for piece in (each, each.partition("=")[2]) if piece}
    kept = [rf"(?<!\S){re.escape(path)}(?![\w=])" for path in sorted(paths, key=len, reverse=True)]
    rules = {**dict.fromkeys([_QUOTED, *kept], r"\g<0>"), **_AS_FLAGS}

    def replaced(found: re.Match[str]) -> str:
        for pattern, flag in rules.items():
            if own := re.compile(pattern).match(message, found.start()):
                return own.expand(flag) if isinstance(flag, str) else flag(own)
        return found[0]

    # In one pass from the left, so that no rule sees inside what another has taken.
    return re.sub("|".join(f"(?:{pattern})" for pattern in rules), replaced, message)


def _pairs(entries: str) -> str:
    """The inside of a dict, as a flag takes it: a=1,b=."""
    return re.sub(r"""["']|(?<=,) |(?<==)None""", "", entries.replace(": ", "="))
