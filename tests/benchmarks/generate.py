"""Seeded inputs. Scores have some ties, and float32 keeps the others apart, as the peers need."""

import numpy as np

COLLECTION = 8_841_823  # as many as MS MARCO's passages


def distinct_ids(rng, queries, count):
    """A row of different ids for each query, in no order."""
    stride = COLLECTION // count
    ids = np.arange(count) * stride + rng.integers(stride, size=(queries, count))
    return rng.permuted(ids, axis=1)


def judged_run(seed, queries, depth, judged, relevant):
    """Arrays of judged ids, labels, retrieved ids and scores. Relevant ones lean to the top."""
    rng = np.random.default_rng(seed)
    ids = distinct_ids(rng, queries, depth + judged)
    scores = np.sort(rng.normal(12, 3, (queries, depth)).round(4))[:, ::-1]
    draw = (
        rng.exponential(size=ids.shape) * (np.minimum(np.arange(ids.shape[1]), depth) + 20) ** 0.5
    )
    chosen = draw.argsort(axis=1)[:, :judged]
    grades = rng.integers(1, 4, (queries, judged)) if judged > relevant else 1
    labels = (np.arange(judged) < relevant) * np.ones((queries, 1), int) * grades
    order = rng.permuted(np.tile(np.arange(judged), (queries, 1)), axis=1)
    chosen, labels = (np.take_along_axis(each, order, axis=1) for each in (chosen, labels))
    return np.take_along_axis(ids, chosen, axis=1), labels, ids[:, :depth].copy(), scores


def as_dicts(arrays, spell=str):
    """(qrels, run) as nested dicts."""
    return tuple(
        {
            str(query): dict(zip(map(spell, ids.tolist()), values.tolist(), strict=True))
            for query, (ids, values) in enumerate(zip(*side, strict=True))
        }
        for side in (arrays[:2], arrays[2:])
    )


def as_rows(nested):
    """(query, doc, rank, value) for each entry."""
    for query, docs in nested.items():
        for rank, (doc, value) in enumerate(docs.items(), 1):
            yield query, doc, rank, value


def write_lines(path, template, rows, header=""):
    with open(path, "w") as file:
        file.write(header)
        file.writelines(template.format(*row) + "\n" for row in rows)
    return str(path)


def as_trec_files(folder, qrels, run):
    return (
        write_lines(folder / "qrels.txt", "{0} 0 {1} {3}", as_rows(qrels)),
        write_lines(folder / "run.txt", "{0} Q0 {1} {2} {3} system", as_rows(run)),
    )


def as_frames(frame, qrels, run):
    """(qrels, run) as frames of this class."""
    return tuple(
        frame(
            {
                "query_id": [query for query, docs in nested.items() for _ in docs],
                "doc_id": [doc for docs in nested.values() for doc in docs],
                column: [value for docs in nested.values() for value in docs.values()],
            }
        )
        for nested, column in ((qrels, "relevance"), (run, "score"))
    )
