"""`irmetrics measures`."""

import textwrap

from irmetrics.measures.catalog import CATALOG, FAMILIES, family
from irmetrics.names import manual
from irmetrics.names.parser import parse_measure
from irmetrics.names.spellings import find_spelling
from irmetrics.tables import Column, Table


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


def describe(name: str) -> str:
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
