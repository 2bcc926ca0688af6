"""Several results side by side."""

from __future__ import annotations

from collections.abc import Collection
from itertools import compress

import numpy as np

from irmetrics.errors import counted
from irmetrics.results.diagnostics import barren_notes
from irmetrics.results.result import Result
from irmetrics.results.scores import summarise


def shared_summaries(results: Collection[Result], key: str) -> tuple[list[float], int | None]:
    """Each result's summary, without the queries for which any has no value.

    Otherwise a system would gain by failing on its hard queries. The second value is how many
    queries remain, if some were left out.
    """
    if not any(key in result._found.undefined for result in results):
        return [result[key] for result in results], None
    undefined = {
        str(query)
        for result in results
        for query in compress(result.query_ids, np.isnan(result.per_query[key]).tolist())
    }
    summaries, remaining = [], []
    for result in results:
        kept = np.array([str(query) not in undefined for query in result.query_ids])
        summaries.append(summarise(result._scores.about[key].summary, result.per_query[key][kept]))
        remaining.append(int(np.count_nonzero(kept)))
    return summaries, min(remaining)


def shared_notes(results: Collection[Result]) -> list[str]:
    """What a table of these results must say of the queries behind its values."""
    first = next(iter(results))
    remaining = {key: shared_summaries(results, key)[1] for key in first}
    return [
        f"{key} is over the {counted(count)} of {len(first.query_ids):,} on which it is defined "
        "for every system."
        for key, count in remaining.items()
        if count is not None
    ] + barren_notes(first._found)
