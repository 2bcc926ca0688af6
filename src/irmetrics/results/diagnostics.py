"""What an evaluation noticed about its input, and the warnings that follow from it."""

from __future__ import annotations

from typing import Any, NamedTuple

from irmetrics.errors import counted, listed, shown
from irmetrics.ids.rule import Id

_FEWEST_TIED_HITS = 10


class Diagnostics(NamedTuple):
    """Why a score may be lower, or higher, than expected. Queries are given by id."""

    missing_queries: tuple[Id, ...]
    """Judged, but not in the run: scored as empty rankings, unless `skip_missing`."""
    unjudged_queries: tuple[Id, ...]
    """Only in the run: ignored."""
    empty_queries: tuple[Id, ...]
    """In the judgments with no judgment at all: left out."""
    no_relevant_queries: tuple[Id, ...]
    """With no label above 0: scored, unless `skip_no_relevant`."""
    empty_rankings: tuple[Id, ...]
    """In the run with nothing retrieved."""
    rank_conflicts: tuple[Id, ...]
    """Where a score rises down the ranks. The score decided."""
    respelled_queries: tuple[Id, ...]
    """Where a retrieved id is a judged one in another Unicode form, and so did not match."""
    relevant_hits: int
    """Retrieved documents with a label above 0, down to the deepest cutoff asked for."""
    tied_hits: int
    """Those of them that share their score with another document."""
    excluded_relevant: int
    """Relevant cells that `exclude` removed."""
    unmatched_ids: tuple[Id, Id | None] | None
    """If no retrieved document is judged: a judged id, and a retrieved one if there is any."""
    every_cell_judged: bool
    """Whether the judgments came from a mask or `from_labels`."""
    undefined: dict[str, int]
    """For each measure that has any, the number of NaN values left out of its summary."""
    conventions: dict[str, Any]
    """The options in force."""

    @property
    def warnings(self) -> list[str]:
        """The doubts that `evaluate` warns of."""
        conventions, found = self.conventions, []
        if missing := self.missing_queries:
            fate = (
                "left out, which can flatter the run"
                if conventions["skip_missing"]
                else "scored as empty rankings; skip_missing=True leaves them out"
            )
            found.append(
                f"The run lacks {counted(len(missing), 'judged query', 'judged queries')} "
                f"({listed(missing, 3)}). Missing queries are {fate}."
            )
        if self.unmatched_ids:
            judged, retrieved = self.unmatched_ids
            run = "nothing is retrieved" if retrieved is None else f"the run has {shown(retrieved)}"
            found.append(
                f"No retrieved document is judged: the judgments have ids like {shown(judged)}, "
                f"and {run}. Check that both name documents alike; for chunks, use run.map_docs."
            )
        if respelled := self.respelled_queries:
            found.append(
                f"In {counted(len(respelled))} ({listed(respelled, 3)}), a retrieved id looks like "
                "a judged one but has its accents in another Unicode form, so it does not match. "
                'If they are one, write both sides with unicodedata.normalize("NFC", id).'
            )
        if self.relevant_hits >= _FEWEST_TIED_HITS and 2 * self.tied_hits > self.relevant_hits:
            found.append(
                f"{self.tied_hits:,} of {self.relevant_hits:,} relevant hits sit in ties, so the "
                f'rule for ties ("{conventions["ties"]}") matters. ties="best" and ties="worst" '
                "show how much."
            )
        found += [
            f"{name} is undefined (NaN) for {counted(count)} with no relevant document retrieved. "
            "Its summary leaves them out, so read it beside recall."
            for name, count in self.undefined.items()
        ]
        if conflicts := self.rank_conflicts:
            found.append(
                f"Rank and score disagree in {counted(len(conflicts))} ({listed(conflicts, 3)}). "
                'The score decides; pass order="score" to confirm that, or order="rank".'
            )
        barren = self.no_relevant_queries
        if barren and self.every_cell_judged and conventions["skip_no_relevant"] is None:
            found.append(
                f"Nothing is relevant in {counted(len(barren), 'row', 'rows')} "
                f"({listed(barren, 3)}). Such rows count, mostly as 0. Pass skip_no_relevant=True "
                "to leave them out, or False to keep them."
            )
        if self.excluded_relevant:
            cells = counted(self.excluded_relevant, "relevant cell", "relevant cells")
            found.append(
                f"exclude removed {cells}. "
                "Check that it holds only padding or items seen in training."
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        """The fields, and the warnings."""
        return {**self._asdict(), "warnings": self.warnings}

    def __repr__(self) -> str:
        fields = (
            f"{name}=({listed(value)})" if isinstance(value, tuple) else f"{name}={value!r}"
            for name, value in self._asdict().items()
        )
        return "Diagnostics(\n" + "".join(f"    {field},\n" for field in fields) + ")"
