"""The measures for one query.

`relevant` is ids, or {id: label}. `retrieved` is ids best first, or {id: score}. `k` is a cutoff.
A label above 0 is relevant; with `rel`, a label of at least that.
"""

from __future__ import annotations

from typing import Any, TypeAlias, Unpack, cast

from irmetrics.evaluation.calls import NO_RUN, RankingOptions, count, score_one
from irmetrics.measures.contingency import Contingency
from irmetrics.measures.gains import Gain

One: TypeAlias = Any  # a set, list, dict or flat array; pairs or records


def precision(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The share of the retrieved documents that are relevant: tp / (tp + fp).

    With a cutoff it is tp / k, even if fewer than k were retrieved. 0 if nothing is retrieved.

    >>> import irmetrics as ir
    >>> ir.precision({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    0.6
    """
    return score_one("precision", relevant, retrieved, ranking, k=k, rel=rel)


def recall(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The share of the relevant documents that were retrieved: tp / (tp + fn).

    0 if nothing is relevant.

    >>> import irmetrics as ir
    >>> ir.recall({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    0.75
    """
    return score_one("recall", relevant, retrieved, ranking, k=k, rel=rel)


def fallout(
    relevant: One,
    retrieved: One,
    *,
    collection_size: float | str | None = None,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The share of the non-relevant documents that were retrieved: fp / (fp + tn).

    Lower is better. 0 if every document is relevant. Only masks need no `collection_size`.

    >>> import irmetrics as ir
    >>> round(ir.fallout({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"], collection_size=10), 4)
    0.3333
    """
    return score_one(
        "fallout", relevant, retrieved, ranking, collection_size=collection_size, k=k, rel=rel
    )


def generality(
    relevant: One, *, collection_size: float | str | None = None, rel: float | None = None
) -> float:
    """The share of the collection that is relevant: R / N.

    0 if the collection is empty. Only a mask needs no `collection_size`.

    >>> import irmetrics as ir
    >>> ir.generality({"a", "b", "c", "d"}, collection_size=10)
    0.4
    """
    return score_one("generality", relevant, NO_RUN, {}, collection_size=collection_size, rel=rel)


def loss_ratio(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The share of the relevant documents that were missed: 1 - recall.

    Lower is better. 1 if nothing is relevant, since recall is then 0.

    >>> import irmetrics as ir
    >>> ir.loss_ratio({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    0.25
    """
    return score_one("loss_ratio", relevant, retrieved, ranking, k=k, rel=rel)


def f1(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The harmonic mean of precision P and recall R: 2 P R / (P + R).

    0 if no relevant document is retrieved. With a cutoff, P is tp / k.

    >>> import irmetrics as ir
    >>> round(ir.f1({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    0.6667
    """
    return score_one("f1", relevant, retrieved, ranking, k=k, rel=rel)


def f_alpha(
    relevant: One,
    retrieved: One,
    *,
    alpha: float,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """(1 + α) P R / (α P + R), of precision P and recall R, for finite α > 0.

    α is not squared; a larger one favours recall. 0 if no relevant document is retrieved.

    >>> import irmetrics as ir
    >>> round(ir.f_alpha({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"], alpha=2), 4)
    0.6923
    """
    return score_one("f_alpha", relevant, retrieved, ranking, alpha=alpha, k=k, rel=rel)


def f_beta(
    relevant: One,
    retrieved: One,
    *,
    beta: float,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """(1 + β²) P R / (β² P + R), of precision P and recall R: `f_alpha` with α = β².

    0 if no relevant document is retrieved.

    >>> import irmetrics as ir
    >>> round(ir.f_beta({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"], beta=2), 4)
    0.7143
    """
    return score_one("f_beta", relevant, retrieved, ranking, beta=beta, k=k, rel=rel)


def mean_rank(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    unretrieved: str | None = None,
    collection_size: float | str | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """The mean rank, from 1, of the m relevant documents retrieved: (Σ t_j) / m.

    Lower is better. NaN if m = 0. A short list can flatter it, so read it beside recall. With
    `unretrieved="last"`, missed documents take the last ranks of `collection_size` and count too.

    >>> import irmetrics as ir
    >>> round(ir.mean_rank({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    3.3333
    """
    return score_one(
        "mean_rank",
        relevant,
        retrieved,
        ranking,
        k=k,
        rel=rel,
        unretrieved=unretrieved,
        collection_size=collection_size,
    )


def rank_compactness(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """How tightly the m relevant documents retrieved sit at the top: (Σ j / t_j) / m.

    t_j is the rank of the j-th. 1 if they all come first, and 0 if m = 0. A short list can
    flatter it, so read it beside recall.

    >>> import irmetrics as ir
    >>> round(ir.rank_compactness({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    0.5889
    """
    return score_one("rank_compactness", relevant, retrieved, ranking, k=k, rel=rel)


def average_precision(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    denominator: str | None = None,
    empty: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """(Σ j / t_j) / R, where t_j is the rank of the j-th hit and R documents are relevant.

    A cutoff still divides by R; with `denominator="min"`, by min(k, R). 0 if R = 0, or 1 with
    `empty=1`.

    >>> import irmetrics as ir
    >>> round(ir.average_precision({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    0.4417
    """
    return score_one(
        "average_precision",
        relevant,
        retrieved,
        ranking,
        k=k,
        rel=rel,
        denominator=denominator,
        empty=empty,
    )


def reciprocal_rank(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """1 / the rank of the first relevant document.

    0 if none is retrieved.

    >>> import irmetrics as ir
    >>> ir.reciprocal_rank({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    0.5
    """
    return score_one("reciprocal_rank", relevant, retrieved, ranking, k=k, rel=rel)


def dcg(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    gain: Gain | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """Discounted cumulative gain: Σ gain / log2(rank + 1).

    `gain` is "linear" (the label; the default), "exponential" (2^label - 1), "binary" (1 if
    relevant; the one that takes `rel`) or a mapping from label to gain, in which unlisted labels
    keep their value. Unjudged documents and negative labels have gain 0.

    >>> import irmetrics as ir
    >>> round(ir.dcg({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    1.5178
    """
    return score_one("dcg", relevant, retrieved, ranking, k=k, gain=gain, rel=rel)


def ndcg(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    gain: Gain | None = None,
    rel: float | None = None,
    empty: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """`dcg` over that of the best ranking of the judgments, with the same `k` and `gain`.

    0 if no gain is positive, or 1 with `empty=1`.

    >>> import irmetrics as ir
    >>> round(ir.ndcg({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"]), 4)
    0.5925
    """
    return score_one("ndcg", relevant, retrieved, ranking, k=k, gain=gain, rel=rel, empty=empty)


def r_precision(
    relevant: One, retrieved: One, *, rel: float | None = None, **ranking: Unpack[RankingOptions]
) -> float:
    """The share of the top R that is relevant, where R documents are relevant.

    0 if R = 0.

    >>> import irmetrics as ir
    >>> ir.r_precision({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    0.5
    """
    return score_one("r_precision", relevant, retrieved, ranking, rel=rel)


def success(
    relevant: One,
    retrieved: One,
    *,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> float:
    """1 if a relevant document is retrieved, else 0.

    0 if nothing is relevant.

    >>> import irmetrics as ir
    >>> ir.success({"a", "b", "c", "d"}, ["x", "a", "b", "y", "c"])
    1.0
    """
    return score_one("success", relevant, retrieved, ranking, k=k, rel=rel)


def contingency(
    relevant: One,
    retrieved: One,
    *,
    collection_size: float | str | None = None,
    k: int | None = None,
    rel: float | None = None,
    **ranking: Unpack[RankingOptions],
) -> Contingency[float]:
    """The 2×2 table: tp, fp, fn and, if the collection's size is known, tn.

    It counts what was retrieved, so with a cutoff tp + fp can be less than k.

    >>> import irmetrics as ir
    >>> ir.contingency({"a", "b"}, ["a", "x", "y"], collection_size=10)
    Contingency(tp=1, fp=2, fn=1, tn=6)
    """
    table = count(False, relevant, retrieved, ranking, collection_size, k=k, rel=rel)
    return cast("Contingency[float]", table)
