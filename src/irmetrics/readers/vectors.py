"""The similarities of query vectors to a corpus that is never copied whole."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, get_args

import numpy as np

from irmetrics.errors import InputError, check_choice, shown
from irmetrics.hints import Similarity
from irmetrics.ids.matching import distinct
from irmetrics.readers.arrays import is_sparse
from irmetrics.readers.values import as_array
from irmetrics.segments import Floats, Ints, count_up, even_slices

CHUNK = 1 << 20  # numbers that are converted at a time
_SAMPLE = 1000  # rows, for the middle of the corpus
_UNIT_TOLERANCE = 0.01


def matrix_of(source: Any, name: str) -> Any:
    """A matrix with a row a vector. A tensor stays one, since converting it may copy it."""
    if is_sparse(source):
        raise InputError(
            f"{name} is sparse. Pass ir.evaluate_scores a function that multiplies some rows, as "
            "in lambda rows: (queries[rows] @ corpus.T).toarray()."
        )
    matrix = source if hasattr(type(source), "detach") else as_array(source, name)
    if len(matrix.shape) == 1 and matrix.dtype == object:  # a frame's column of vectors
        matrix = as_array(matrix.tolist(), name)
    if len(matrix.shape) != 2 or not all(matrix.shape):
        raise InputError(
            f"{name} has shape {tuple(matrix.shape)}. Give a matrix with a row a vector, also if "
            "there is only one."
        )
    if (first := as_array(matrix[:1], name)).dtype.kind not in "biuf":
        raise InputError(f"{name} holds {shown(first[0])}. Give vectors of real numbers only.")
    return matrix


class Similarities:
    """Scores that order each query's documents as the similarity does, highest first."""

    def __init__(self, queries: Any, corpus: Any, similarity: str | None, used: Ints) -> None:
        """Only the `used` rows of the queries are ever read."""
        if similarity is not None:
            check_choice("similarity", similarity, get_args(Similarity))
        if queries.shape[1] != corpus.shape[1]:
            raise InputError(
                f"The queries have {queries.shape[1]} dimensions and the corpus {corpus.shape[1]}. "
                "Encode both with one model, with a row a vector."
            )
        self._matrices = {"queries": queries, "corpus": corpus}
        self.dtype: Any = np.dtype(np.float64 if "float64" in str(corpus.dtype) else np.float32)
        self._size, self._step = len(corpus), max(CHUNK // corpus.shape[1], 1)
        self._similarity, self._middle = similarity or "cosine", None
        if similarity == "euclidean":  # far from the origin, |d|² / 2 would swamp the differences
            sample = self._rows("corpus", slice(None, None, self._size // _SAMPLE + 1))
            self._middle = np.nan_to_num(np.median(sample, axis=0))

        chunks = (used[at] for at in even_slices(len(used), self._step))
        lengths = [
            self._lengths("queries", rows, self._squares("queries", rows)) for rows in chunks
        ]
        self._squared = np.concatenate([self._squares("corpus", x) for x in self._chunks()])
        self._length = self._lengths("corpus", count_up(self._size), self._squared)
        if similarity is None:
            _check_unit_lengths(np.concatenate([*lengths, self._length]))
        self._length[self._length == 0] = 1  # so that a zero vector has cosine 0
        self._copies, self._originals = self._equal_rows()

    def write(self, rows: Ints, scores: Floats) -> None:
        """Fill a matrix with the scores of these queries."""
        # A query's own length would change all its scores alike, so it is left as it is.
        queries = self._rows("queries", rows)
        for chunk in self._chunks():
            part = np.matmul(queries, self._rows("corpus", chunk).T, out=scores[:, chunk])
            if self._similarity == "cosine":
                part /= self._length[chunk]
            elif self._similarity == "euclidean":  # -|q - d|² / 2, but for the query's own term
                part -= self._squared[chunk] / 2
        # The product may round equal vectors apart, which would hide their tie.
        for row in scores if len(self._copies) else ():
            row[self._copies] = row[self._originals]

    def _chunks(self) -> Iterator[slice]:
        return even_slices(self._size, self._step)

    @np.errstate(over="ignore", invalid="ignore")
    def _rows(self, side: str, rows: slice | Ints) -> Floats:
        vectors = as_array(self._matrices[side][rows], side).astype(self.dtype, copy=False)
        return vectors if self._middle is None else vectors - self._middle

    def _squares(self, side: str, rows: slice | Ints) -> Floats:
        """The squared length of each of some vectors, which must leave room for their products."""
        vectors = self._rows(side, rows)
        squares: Floats = np.einsum("ij,ij->i", vectors, vectors)
        if (is_bad := ~(squares < np.finfo(self.dtype).max / 4)).any():
            row = count_up(len(self._matrices[side]))[rows][is_bad.argmax()]
            raise InputError(
                f"{side}, row {row}: the vector holds NaN, infinity or numbers too large for "
                f"{self.dtype}. Encode it again, or leave it out."
            )
        return squares

    def _lengths(self, side: str, rows: Ints, squares: Floats) -> Floats:
        lengths: Floats = np.sqrt(squares)
        tiny = (squares < np.finfo(self.dtype).tiny ** 0.5).nonzero()[0]  # their squares underflow
        for at in (tiny[each] for each in even_slices(len(tiny), self._step)):
            lengths[at] = np.hypot.reduce(self._rows(side, rows[at]), axis=1, initial=0)
        return lengths

    def _equal_rows(self) -> tuple[Ints, Ints]:
        """The documents that equal an earlier one, and the first such of each."""
        # Most vectors differ in their first few numbers, so only the others are read whole.
        corpus = self._matrices["corpus"]
        starts = np.zeros((self._size, 4), self.dtype)
        starts[:, : corpus.shape[1]] += as_array(corpus[:, :4], "corpus")  # 0 + -0 is 0
        code = distinct(starts.view(f"S{4 * starts.itemsize}").ravel())[1]
        suspects = (np.bincount(code)[code] > 1).nonzero()[0]
        digests = np.empty(len(suspects), "S16")
        for at in even_slices(len(suspects), self._step):
            vectors = np.add(self._rows("corpus", suspects[at]), 0, order="C")
            digests[at] = [blake2b(vector, digest_size=16).digest() for vector in vectors]
        heads, code = distinct(digests)
        originals = suspects[heads[code]]
        return suspects[originals != suspects], originals[originals != suspects]


def _check_unit_lengths(lengths: Floats) -> None:
    furthest = lengths[np.abs(lengths - 1).argmax()]
    if abs(furthest - 1) > _UNIT_TOLERANCE:
        raise InputError(
            f"A vector has length {furthest:.3g}, not 1, so the similarities would rank "
            'differently. Pass the one that the model was trained for: similarity="cosine", "dot" '
            'or "euclidean".'
        )


def are_equal(first: Any, second: Any) -> bool:
    """Whether two matrices hold the same vectors."""
    if first is second or tuple(first.shape) != tuple(second.shape):
        return first is second
    chunks = even_slices(len(first), max(CHUNK // first.shape[1], 1))
    return all(np.array_equal(as_array(first[x], ""), as_array(second[x], "")) for x in chunks)
