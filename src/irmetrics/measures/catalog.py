"""One row for each measure. The parser, the command, the docs and the tests all read these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

from irmetrics.measures import gains, high_recall, incomplete, ranks, sets
from irmetrics.segments import Floats

Holds: TypeAlias = Literal["yes", "no", "uncut"]  # "uncut": only with no cutoff


class Measure(NamedTuple):
    """A measure. Its options are its formula's parameters, less the fixed ones."""

    name: str
    formula: Callable[..., Floats]
    definition: str
    edge_cases: str
    bounds: tuple[float, float] = (0, 1)
    better: Literal["higher", "lower"] | None = "higher"
    summary: Literal["mean", "sum", "median", "geometric mean"] = "mean"
    reads: Literal["judgments", "set", "ranking"] = "ranking"  # with a cutoff, always a ranking
    all_judged: bool = False  # needs entries for labels of 0 and below
    needs_size: bool = False
    monotone: Holds = "yes"  # moving a document above one of lower label never makes it worse
    expected: Holds = "yes"  # has a closed form for ties="expected"
    fixed: Mapping[str, Any] = {}

    @property
    def options(self) -> tuple[str, ...]:
        code = self.formula.__code__
        return tuple(
            name for name in code.co_varnames[1 : code.co_argcount] if name not in self.fixed
        )

    @property
    def defaults(self) -> dict[str, Any]:
        """The options that need not be given."""
        code, values = self.formula.__code__, self.formula.__defaults__ or ()
        return dict(zip(code.co_varnames[code.co_argcount - len(values) :], values, strict=False))


_NO_RELEVANT = "0 if R = 0."
_F_EDGES = "0 if m = 0. With a cutoff, precision is m / k."
_FLATTERS = "A short list can flatter it: read it beside recall."
_RANK: dict[str, Any] = {"bounds": (1, inf), "better": "lower", "monotone": "uncut"}
_COUNT: dict[str, Any] = {"bounds": (0, inf), "summary": "sum", "reads": "set"}
_TALLY: dict[str, Any] = {**_COUNT, "better": None, "monotone": "no"}
_COVERAGE: dict[str, Any] = {"all_judged": True, "monotone": "no"}
_GEOMETRIC = "Values below 0.00001 count as 0.00001 in the summary."

# fmt: off
FAMILIES = {
    "Founding measures": [
        Measure("precision", sets.precision, "m / n; with a cutoff m / k, even when n < k",
                "0 if nothing is retrieved.", reads="set"),
        Measure("recall", sets.recall, "m / R", _NO_RELEVANT, reads="set"),
        Measure("fallout", sets.fallout, "(n - m) / (N - R)",
                "0 if N = R. With a cutoff, n is what was retrieved, even when n < k.",
                better="lower", reads="set", needs_size=True),
        Measure("generality", sets.generality, "R / N", "Does not depend on the run.",
                better=None, reads="judgments", needs_size=True, monotone="no"),
        Measure("loss_ratio", sets.loss_ratio, "1 - recall", "1 if R = 0, since recall is then 0.",
                better="lower", reads="set"),
        Measure("f1", sets.f_alpha, "2 × precision × recall / (precision + recall)", _F_EDGES,
                reads="set", fixed={"alpha": 1}),
        Measure("f_alpha", sets.f_alpha, "(1 + α) × precision × recall / (α × precision + recall)",
                f"{_F_EDGES} α is not squared; a larger α favours recall.", reads="set"),
        Measure("f_beta", sets.f_beta, "f_alpha with α = β²", _F_EDGES, reads="set"),
        Measure("mean_rank", ranks.mean_rank, "(Σ t_j) / m",
                f'NaN if m = 0. {_FLATTERS} With unretrieved="last", the missed documents take '
                "the last ranks of the collection and the mean is over all R; that needs N, and "
                "is NaN only if R = 0.", expected="uncut", **_RANK),
        Measure("rank_compactness", ranks.rank_compactness, "(Σ j / t_j) / m",
                f"0 if m = 0; 1 if the hits all come first. {_FLATTERS}",
                monotone="uncut", expected="uncut"),
    ],
    "Their companions": [
        Measure("average_precision", ranks.average_precision, "(Σ j / t_j) / R",
                '0 if R = 0, or 1 with empty=1. A cutoff still divides by R; with '
                'denominator="min", by min(k, R).'),
        Measure("reciprocal_rank", ranks.reciprocal_rank, "1 / t_1", "0 if m = 0."),
        Measure("dcg", gains.dcg, "Σ g_i / log2(i + 1)",
                "Unjudged documents and negative labels have gain 0.", bounds=(0, inf)),
        Measure("ndcg", gains.ndcg, "dcg / dcg of the best ranking of the judgments",
                "0 if no gain is positive, or 1 with empty=1. Only a cutoff shortens the ideal."),
        Measure("r_precision", sets.r_precision, "h(R) / R", _NO_RELEVANT, fixed={"multiple": 1}),
        Measure("success", sets.success, "1 if m > 0, else 0", _NO_RELEVANT, reads="set"),
    ],
    "Counts": [
        Measure("num_q", sets.num_q, "1", "Its sum is the number of queries.",
                **{**_TALLY, "reads": "judgments"}),
        Measure("num_ret", sets.num_ret, "n", "Padding is not counted.", **_TALLY),
        Measure("num_rel", sets.num_rel, "R", "Does not depend on the run.",
                **{**_TALLY, "reads": "judgments"}),
        Measure("num_rel_ret", sets.hits, "m", "0 if nothing is retrieved.", **_COUNT),
        Measure("num_nonrel_judged_ret", incomplete.nonrelevant_retrieved,
                "retrieved documents that are judged non-relevant",
                "Negative labels do not count.", all_judged=True, **_TALLY),
        Measure("hits", sets.hits, "m", "As num_rel_ret, but averaged.",
                bounds=(0, inf), reads="set"),
    ],
    "High-recall search": [
        Measure("last_relevant_rank", ranks.last_relevant_rank, "t_m", "NaN if m = 0.",
                expected="no", **_RANK),
        Measure("wss", high_recall.wss,
                "(N - t_c) / N - (1 - recall), where c is the least count that reaches that recall",
                '0 if m < c or R = 0. With rounding="clef", c is recall × R rounded half to even, '
                "as in CLEF TAR.", bounds=(-1, 1), needs_size=True, expected="no"),
        Measure("recall_area", high_recall.recall_area, "Σ (N - t_j + 0.5) / (R N - R² / 2)",
                f"{_NO_RELEVANT} CLEF TAR calls it norm_area.", needs_size=True),
        Measure("normalized_recall", high_recall.normalized_recall,
                "1 - (Σ t_j - Σ j) / (R (N - R)) over all R, the missed ones ranked last",
                "0 if R = 0; 1 if R = N.", needs_size=True),
        Measure("normalized_precision", high_recall.normalized_precision,
                "1 - (Σ ln t_j - Σ ln j) / ln C(N, R) over all R, the missed ones ranked last",
                "0 if R = 0; 1 if R = N.", needs_size=True),
        Measure("pres", high_recall.pres, "normalized_recall of the top k, with N = k + R",
                _NO_RELEVANT),
    ],
    "Other measures of ranks": [
        Measure("first_relevant_rank", ranks.first_relevant_rank, "t_1",
                "NaN if m = 0. MeanR in cross-modal papers.", expected="uncut", **_RANK),
        Measure("median_first_rank", ranks.first_relevant_rank, "t_1",
                "NaN if m = 0. MedR in cross-modal papers.",
                summary="median", expected="uncut", **_RANK),
        Measure("interpolated_precision", ranks.interpolated_precision,
                "the highest precision at any recall of at least the one given",
                "0 if that recall is not reached.", expected="no"),
        Measure("iprec_at_recall", ranks.iprec_at_recall,
                "the highest j / t_j over j ≥ c, where c is recall × R rounded half up",
                "0 if there is no such j.", expected="no"),
        Measure("11pt_avg", ranks.eleven_point_average,
                "the mean of iprec_at_recall over the levels", "0 if m = 0.", expected="no"),
        Measure("gm_map", ranks.average_precision, "average_precision", _GEOMETRIC,
                summary="geometric mean", fixed={"denominator": "relevant", "empty": 0}),
        Measure("Rprec_mult", sets.r_precision, "h(c) / c, where c = trunc(multiple × R + 0.9)",
                "0 if c = 0."),
        Measure("binG", ranks.binary_g, "(Σ 1 / log2(2 + t_j - j)) / R", _NO_RELEVANT,
                expected="no"),
    ],
    "Other measures of sets": [
        Measure("relative_precision", sets.relative_precision,
                "m / min(n, R); with a cutoff m / min(k, R)", "0 if n = 0 or R = 0.", reads="set"),
        Measure("set_map", sets.set_map, "m² / (n R)", "0 if n = 0 or R = 0.", reads="set"),
        Measure("utility", sets.utility, "a × tp + b × fp + c × fn + d × tn",
                "Needs N only if d is not 0.", bounds=(-inf, inf), reads="set"),
    ],
    "Other measures of gains": [
        Measure("err", gains.err,
                "Σ (p_i / i) Π_{s<i} (1 - p_s), where p = (2^label - 1) / 2^max_label",
                "A label above max_label is an error.", expected="no"),
        Measure("rbp", gains.rbp, "(1 - p) Σ g_i p^(i - 1) / max(1, the query's largest label)",
                'Tools differ on p, so it must be given. With rel, gains are 0 or 1. With '
                'scale="none", there is no division, and the value can pass 1.'),
        Measure("ndcg_rel", gains.ndcg_rel,
                "the mean, over documents with a gain, of ndcg at the document's rank",
                "A missed document counts ndcg of the whole ranking. 0 if no gain is positive.",
                monotone="no", expected="no"),
        Measure("Rndcg", gains.r_ndcg,
                "the mean of ndcg at each rank where the ideal ranking's gain drops",
                "If n passes the ideal's length by 2 or more, ndcg of the whole ranking is one "
                "more term. 0 if R = 0 or no gain is positive."),
        Measure("G", gains.graded_g,
                "(Σ g_i / log2(2 + Σ_{s≤i} (max(I_s, 1) - g_s))) / Σ I, where I is the ideal gains",
                "0 if no gain is positive.", monotone="no", expected="no"),
    ],
    "Incomplete judgments": [
        Measure("bpref", incomplete.bpref, "(Σ (1 - min(z_j, R) / min(Z, R))) / R",
                f"{_NO_RELEVANT} A term is 1 if z_j = 0.", expected="no", **_COVERAGE),
        Measure("gm_bpref", incomplete.bpref, "bpref", _GEOMETRIC,
                summary="geometric mean", expected="no", **_COVERAGE),
        Measure("infAP", incomplete.inferred_ap,
                "(Σ (1 + (j - 1 + z_j + u_j) (j - 1 + ε) / (j - 1 + z_j + 2ε)) / t_j) / R",
                f"{_NO_RELEVANT} ε = 0.00001.", expected="no", **_COVERAGE),
        Measure("judged", incomplete.judged, "retrieved documents with any label / n",
                "0 if nothing is retrieved.", reads="set", **_COVERAGE),
        Measure("unj", incomplete.unjudged, "documents in the top k that are not judged / k",
                "A negative label counts as not judged.", better="lower", **_COVERAGE),
        Measure("rbp_resid", incomplete.rbp_residual,
                "p^n + (1 - p) Σ p^(i - 1) over the ranks that are not judged",
                "0 if all are judged. A negative label counts as not judged.",
                better="lower", **_COVERAGE),
    ],
}
# fmt: on

CATALOG = {measure.name: measure for family in FAMILIES.values() for measure in family}
