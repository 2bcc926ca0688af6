"""The list of measures. The parser, the commands, the docs and the tests all read it."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from irmetrics.hints import Better, Summary
from irmetrics.segments import Floats

Holds: TypeAlias = Literal["yes", "no", "uncut"]  # "uncut": only with no cutoff
Check: TypeAlias = Callable[[str, Any], Any]
Formula = TypeVar("Formula", bound=Callable[..., Floats])

# A family's module is imported when one of its measures is first asked for.
FAMILIES = {
    "founding": "Founding measures",
    "companions": "Their companions",
    "counts": "Counts",
    "high_recall": "High-recall search",
    "ranks": "Other measures of ranks",
    "sets": "Other measures of sets",
    "gains": "Other measures of gains",
    "incomplete": "Incomplete judgments",
    "diversity": "Diversity",
    "cwl": "C/W/L",
    "preferences": "Preferences",
}


class Definition(NamedTuple):
    """A measure. Its options are its formula's parameters."""

    name: str
    formula: Callable[..., Floats]
    definition: str
    edge_cases: str
    bounds: tuple[float, float] = (0, 1)
    better: Better | None = "higher"
    summary: Summary = "mean"
    reads: Literal["judgments", "set", "ranking"] = "ranking"  # with a cutoff, always a ranking
    all_judged: bool = False  # needs entries for labels of 0 and below
    needs_size: bool = False
    subtopics: bool = False  # needs `Rankings.qrels`, with subtopics
    monotone: Holds = "yes"  # moving a document above one of lower label never makes it worse
    expected: Holds = "yes"  # has a closed form for ties="expected"
    flattered: bool = False  # by retrieving less
    worst_if_barren: bool = False  # a query with nothing relevant looks like a failure
    checks: Mapping[str, Check] = {}  # for each option but k and rel
    # Sees the options together. It may refuse them, or return other values for the fields above.
    given: Callable[..., Mapping[str, Any] | None] | None = None

    @property
    def options(self) -> tuple[str, ...]:
        code = self.formula.__code__
        return code.co_varnames[1 : code.co_argcount]

    @property
    def defaults(self) -> dict[str, Any]:
        """The options that need not be given."""
        values = self.formula.__defaults__ or ()
        return dict(zip(self.options[len(self.options) - len(values) :], values, strict=True))


_ENTERED: dict[str, Definition] = {}  # by name in lower case


def measure(
    definition: str, edge_cases: str, *, name: str = "", **traits: Any
) -> Callable[[Formula], Formula]:
    """Enter a formula in the catalog, under its own name. `traits` are fields of `Definition`."""

    def enter(formula: Formula) -> Formula:
        entry = Definition(name or formula.__name__, formula, definition, edge_cases, **traits)
        _ENTERED[entry.name.lower()] = entry
        return formula

    return enter


def family(module: str) -> list[Definition]:
    """The measures of one family."""
    name = import_module(f"{__package__}.{module}").__name__
    return [entry for entry in list(_ENTERED.values()) if entry.formula.__module__ == name]


class _Catalog(Mapping[str, Definition]):
    """Every measure by its name, in any case."""

    def __getitem__(self, name: str) -> Definition:
        name, modules = name.lower(), iter(FAMILIES)
        while name not in _ENTERED and (module := next(modules, None)):
            family(module)
        return _ENTERED[name]

    def __iter__(self) -> Iterator[str]:
        return (entry.name for module in FAMILIES for entry in family(module))

    def __len__(self) -> int:
        return sum(1 for _ in self)


CATALOG = _Catalog()
