"""What all public functions share: an account of the common arguments, and advice on a slip."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import CO_VARKEYWORDS
from typing import ParamSpec, TypeVar

from irmetrics.errors import unknown
from irmetrics.hints import EvaluateOptions

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

_FORMS = "\n    a dict by query id, a list, an array, a frame, records or a file."
_GLOSSARY = {
    "relevant": "A query's relevant ids, or {id: label}. In `ir.batch`, one of those a query.",
    "retrieved": "A query's ids, best first, or {id: score}. In `ir.batch`, one a query.",
    "qrels": f"The judgments, as an `ir.Qrels` or anything that it reads:{_FORMS}",
    "run": f"A system's results, as an `ir.Run` or anything that it reads:{_FORMS}",
    "systems": 'Runs by name, as in {"bm25": run_a, "dense": run_b}.',
    "measures": 'Names such as "nDCG@10" or "AP(rel=2)", functions of (relevant, retrieved)\n'
    "    or `ir.Measure` objects. A mapping gives each the key that it has in the result.",
    "k": "A cutoff: only the first k documents of a ranking count.",
    "rel": "The least label that is relevant. By default, any label above 0 is.",
    "gain": '"linear" (the label), "exponential" (2^label - 1), "binary" (1 if relevant; the\n'
    "    one that takes `rel`), or {label: gain}, in which other labels keep their value.",
    "empty": "The value, 0 or 1, of a query with nothing relevant.",
    "collection_size": "How many documents could be retrieved: a number, one for each query,\n"
    '    or "judged" for those that are judged or retrieved. Masks and matrices know theirs.',
    "skip_missing": "Leave out judged queries that the run lacks. By default they count as\n"
    "    empty rankings.",
    "skip_no_relevant": "Leave out queries with no label above 0. By default they count;\n"
    "    False also counts the empty rows of sparse labels.",
    "order": 'What decides the ranking: "score" (highest first), "distance" (lowest first),\n'
    '    "rank", or "input" (as given). By default scores do, unless they look like distances.',
    "duplicates": 'For a document twice in a ranking: "error", or "best" to keep its best place.',
    "ties": 'How equal scores are ordered: by "id" (descending, as text; the default), as in\n'
    '    the "input", at their "best" or "worst", or "expected" for the mean over all orders.',
    "baseline": "The system to test each other one against. By default every pair is tested.",
    "test": '"randomization", "t" (needs scipy), "wilcoxon", "tukey" (for many systems, with no\n'
    "    correction), or None for a table with no tests.",
    "correction": 'For the pairs of one measure: "holm", "bonferroni", "bh" or None.',
    "alpha": "A pair is significant if its adjusted p-value is at most this.",
    "resamples": "By default 10,000, and more wherever a p-value is too close to alpha to call.",
    "seed": "Fixes the random draws.",
    "cutoffs": "The depths to measure at. By default they grow from 1 to the longest ranking.",
    "ax": "The matplotlib axes to draw on. By default a new figure is made.",
    "escape": "False lets names hold mathematics between dollar signs.",
    "progress": "Show a progress bar. It needs tqdm.",
}


def public(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Explain the common arguments in a function's docstring, and answer a misspelled one.

    An argument that the docstring explains itself, on a line that begins "name:", is left alone.
    """
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    options_of_evaluate = bool(code.co_flags & CO_VARKEYWORDS)  # what ** stands for everywhere
    names += tuple(EvaluateOptions.__annotations__) * options_of_evaluate

    def refuse_slips(options: Mapping[str, object]) -> None:
        for option in options.keys() - names:
            raise unknown("option", option, names[code.co_argcount :]) from None

    @wraps(function)
    def checked(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Returned:
        if options_of_evaluate:
            refuse_slips(options)
        try:
            return function(*arguments, **options)
        except TypeError:
            refuse_slips(options)
            raise

    text, prompt, example = (function.__doc__ or "").partition(">>>")
    indent = text[text.rfind("\n") + 1 :] if prompt else ""
    entries = [
        f"{name}: {_GLOSSARY[name]}\n".replace("\n", f"\n{indent}")
        for name in names
        if name in _GLOSSARY and f"\n{indent}{name}:" not in text
    ]
    if entries and prompt:
        checked.__doc__ = f"{text}{''.join(entries)}\n{indent}{prompt}{example}"
    return checked
