"""`irmetrics check`: how each file was read, and whether each run is fit to be scored."""

from __future__ import annotations

import re
from argparse import Namespace
from dataclasses import replace

import numpy as np

from irmetrics import checks
from irmetrics.cli.arguments import named_paths, qrels_in, run_at
from irmetrics.cli.commands import as_flags
from irmetrics.data.checked_judgments import Judgments
from irmetrics.data.checked_run import check_run
from irmetrics.data.qrels import Qrels
from irmetrics.data.run import Run
from irmetrics.errors import InputError, counted, listed, shown
from irmetrics.evaluation.evaluate import evaluate_systems, judged_queries
from irmetrics.evaluation.plan import Options, plan_for
from irmetrics.readers.raw import RawRows
from irmetrics.readers.sources import read
from irmetrics.results.diagnostics import Diagnostics
from irmetrics.results.result import Result
from irmetrics.tables import Column, Table, number

_MEASURE = "Judged@10"
_FLAG_OF_SCORING = re.compile(r"--(ties|skip-missing|skip-no-relevant|collection-size)\b")

Facts = list[tuple[str, str]]


def check(args: Namespace) -> tuple[str, int]:
    """The report, and 1 if some run is bad."""
    if args.depth is not None:
        checks.positive_whole("--depth", args.depth)
    paths, qrels = named_paths(args.runs), qrels_in(args)
    # Labels may differ between subtopics, which is nothing to whether a document is judged.
    judged = replace(judged_queries(qrels, Options())[0], conflict=None)
    if not len(judged.positive().labels):  # scoring would warn of it for each run
        raise InputError(*Diagnostics(nothing_relevant=True).warnings)
    tables = [_table("judgments", args.qrels, list(qrels.describe()._facts.items()))]
    bad = []
    for name, path in paths.items():
        facts: Facts = []
        try:
            _examine(judged, path, args, facts)
        except InputError as error:
            facts.append(("problem", _worded(str(error), args)))
        if any(fact == "problem" for fact, _ in facts):
            bad.append(name)
        tables.append(_table("run", name, facts))
    verdict = f"Bad: {listed(bad, len(bad))}." if bad else "None is bad."
    report = "\n\n".join([*tables, f"{counted(len(paths), 'run', 'runs')}. {verdict}"])
    return report, 1 if bad else 0


def _examine(qrels: Judgments, path: str, args: Namespace, facts: Facts) -> None:
    """Add what is found as it is found, since a run that cannot be scored still has its facts."""
    source = run_at(path, args)
    raw = read(source.source, source.reading._replace(checking=True))
    problems, tags = _problems_of_rows(raw), raw.noticed.tags
    run = Run._of(check_run(raw, args.order, args.duplicates))
    del raw
    lengths = run._rows.lengths
    if args.depth is not None and (too_deep := (lengths > args.depth).nonzero()[0].tolist()):
        problems.append(
            f"The ranking is longer than {args.depth:,} in {counted(len(too_deep))} "
            f"({listed([run._rows.query_ids[at] for at in too_deep], 3)}). Cut it there."
        )
    run = run.without_self() if args.without_self else run
    facts += run.describe()._facts.items()
    if tags:
        facts.append(("tags", listed(tags)))
    facts += [("problem", text) for text in problems]
    _score(qrels, run, args, facts)


def _problems_of_rows(raw: RawRows) -> list[str]:
    problems = []
    if len(raw.noticed.tags) > 1:
        problems.append(
            "It has several tags, as when files are joined. Give a run one tag and one file."
        )
    if raw.ranks is not None and (has_fraction := raw.ranks > np.floor(raw.ranks)).any():
        at = int(has_fraction.argmax())
        problems.append(
            f"{raw.where(at)}: the rank {shown(raw.ranks[at])} has a fraction. Check that rank "
            "and score are not swapped."
        )
    return problems


def _score(qrels: Judgments, run: Run, args: Namespace, facts: Facts) -> None:
    options = Options(order=args.order, duplicates=args.duplicates)
    result = Result(evaluate_systems(Qrels._of(qrels), {"": run}, plan_for(_MEASURE), options)[""])
    found = result.diagnostics
    for fact, queries in (("missing", found.missing_queries), ("extra", found.unjudged_queries)):
        text = f"{len(queries):,} ({listed(queries)})" if queries else "none"
        facts.append((f"{fact} queries", text))
    if empty := found.empty_rankings:
        facts.append(("empty rankings", f"{len(empty):,} ({listed(empty)})"))
    facts.append((_MEASURE, number(result[_MEASURE], 4)))
    apart_from_ties = found._replace(ties_chosen=True).warnings
    for text in found.warnings:
        facts.append(("problem" if text in apart_from_ties else "warning", _worded(text, args)))


def _worded(message: str, args: Namespace) -> str:
    """With flags for options, less the advice on flags that only the other commands have."""
    first, *later = re.split(r"(?<=\.) ", as_flags(message, [args.qrels, *args.runs]))
    return " ".join([first, *(text for text in later if not _FLAG_OF_SCORING.search(text))])


def _table(side: str, name: str, facts: Facts) -> str:
    names, texts = zip(*sorted(facts, key=lambda fact: fact[0] == "problem"), strict=True)
    return Table([Column(side, names), Column(name, texts)]).written("text")
