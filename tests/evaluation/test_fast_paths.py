"""Each fast path gives what the plain one does, and refuses what it refuses."""

import io
import tracemalloc
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from support import assert_close, evaluate, evaluations, outcome, quietly, refusal

import irmetrics as ir
from irmetrics import segments
from irmetrics.data import order
from irmetrics.ids import matching, stores
from irmetrics.ids.arrays import Fields
from irmetrics.readers import records, text_columns
from irmetrics.readers.files import decimals, fields, text

TEXTS = st.one_of(
    st.text(st.characters(exclude_categories=["Z", "C"]), min_size=1, max_size=12),
    st.text("ab", max_size=3).map(lambda end: "a-long-shared-prefix/" * 2 + end),
    st.text("ab", max_size=2).map(lambda end: "z" * 600 + end),
)
INTEGERS = st.one_of(
    st.integers(-20, 120),
    st.integers(-(2**63), 2**63 - 1),
    st.integers(0, 9).map(lambda n: n << 32),
).filter(lambda number: number != -1)
POOLS = st.one_of(
    st.lists(ids, min_size=1, max_size=12, unique_by=str)
    for ids in (TEXTS, INTEGERS, TEXTS | INTEGERS | st.integers(2**63, 2**70))
)


@st.composite
def awkward_evaluations(draw):
    ids = st.sampled_from(draw(POOLS))
    count = draw(st.integers(1, 4))
    judged = st.dictionaries(ids, st.integers(0, 3), min_size=1)
    scored = st.dictionaries(ids, st.sampled_from([0.0, 1.0, 1.0, 2.5, -np.inf]), min_size=1)
    return tuple({f"q{n}": draw(side) for n in range(count)} for side in (judged, scored))


@contextmanager
def tuned(
    span=segments.SPAN,
    few=stores.FEW,
    chunk=text.CHUNK,
    collide=False,
    long=order.LONG,
    few_entries=32,
    long_id=stores.LONG,
):
    """Shrink the thresholds, so that small inputs take the paths of large ones."""
    with ExitStack() as stack:
        stack.enter_context(patch.object(segments, "SPAN", span))
        stack.enter_context(patch.object(stores, "FEW", few))
        stack.enter_context(patch.object(text, "CHUNK", chunk))
        stack.enter_context(patch.object(order, "LONG", long))
        stack.enter_context(patch.object(order, "_FEW_ENTRIES", few_entries))
        stack.enter_context(patch.object(stores, "LONG", long_id))
        if collide:
            stack.enter_context(
                patch.object(matching, "fingerprints", lambda ids: np.zeros(len(ids), np.uint32))
            )
        yield


TUNINGS = st.fixed_dictionaries(
    {
        "span": st.sampled_from([3, 1000]),
        "few": st.sampled_from([0, 1000]),
        "chunk": st.integers(5, 90),
        "collide": st.booleans(),
        "long_id": st.sampled_from([0, 1000]),
    }
)


def assert_equals_reference(sources, qrels, run, ties="id", **options):
    for name, k in (("average_precision", None), ("ndcg", 2), ("bpref", None)):
        spelled = f"{name}@{k}" if k else name
        found = evaluate(*sources, spelled, ties=ties, **options).per_query[spelled]
        expected = [
            reference.score(name, qrels[q], reference.ranking(run[q], qrels[q], ties), k=k)
            for q in qrels
        ]
        assert_close(found, expected, name)


def trec_text(nested, line):
    return "".join(line.format(q, doc, x) for q, docs in nested.items() for doc, x in docs.items())


@settings(max_examples=150)
@given(awkward_evaluations(), TUNINGS, st.sampled_from(["id", "input", "best", "worst"]))
def test_every_store_and_block_size_gives_the_reference(evaluation, tuning, ties):
    qrels, run = evaluation
    judged, scored = trec_text(qrels, "{} 0 {} {}\r\n"), trec_text(run, "{} Q0 {} 1 {} t\n")
    with tuned(**tuning):
        files = ir.Qrels(io.StringIO(judged, newline="")), ir.Run(io.StringIO(scored))
        for sources in (
            evaluation,
            (ir.Qrels(qrels), ir.Run(run)),
            (files[0], run),
            (qrels, files[1]),
        ):
            assert_equals_reference(sources, qrels, run, ties)


@given(POOLS, st.data(), TUNINGS)
def test_a_repeat_is_named_alike_on_every_path(pool, data, tuning):
    ranking = [*pool, data.draw(st.sampled_from(pool))]
    plain = refusal(ir.batch.recall, [{1}, {1}], [pool, ranking])
    assert (
        plain.startswith("run, query 1")
        and str(ranking[-1])[:8].replace("\\", "\\\\").split("'")[0] in plain
    )
    with tuned(**tuning):
        assert refusal(ir.batch.recall, [{1}, {1}], [pool, ranking]) == plain


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("count", "width", "judged"), [(80, 40, 5), (40, 400, 1), (9, 900, 90)])
def test_large_inputs_give_the_reference(seed, count, width, judged):
    rng = np.random.default_rng(seed)
    ids = np.array([rng.permutation(2 * width) for _ in range(count)], np.int64)
    ids *= [1, 2**33, -3][seed % 3]
    scores = rng.normal(size=(count, width)).round(seed % 3 + 1)
    gold = rng.permuted(ids, axis=1)[:, :judged]
    spell = str if seed % 2 else int
    qrels = {q: dict.fromkeys(map(spell, row.tolist()), 1) for q, row in enumerate(gold)}
    run = {q: dict(zip(map(spell, ids[q, :width].tolist()), scores[q], strict=True)) for q in qrels}
    assert_equals_reference((qrels, run), qrels, run)
    matrix = np.array([list(map(int, reference.ranking(run[q], {}))) for q in run])
    assert_equals_reference((gold, matrix), qrels, run)
    uneven = {q: dict(list(docs.items())[: 1 + q % judged]) for q, docs in qrels.items()}
    assert_equals_reference((list(map(set, uneven.values())), matrix), uneven, run)
    labels = rng.integers(3, size=scores.shape)
    by_column = [
        dict(enumerate(map(dict, map(enumerate, side.tolist())))) for side in (labels, scores)
    ]
    assert_equals_reference(ir.from_labels(labels, scores), *by_column)


def test_integers_that_share_their_low_half_are_not_repeats():
    assert ir.batch.mean_rank([[2**32 + 1]], np.array([[1, 2**32 + 1, 2**33 + 1]]))[0] == 2


def near_halfway(value, digits):
    """A decimal close to the midpoint of two floats, where rounding twice goes wrong."""
    middle = (Fraction(value) + Fraction(np.nextafter(value, np.inf))) / 2
    whole, fraction = divmod(round(middle * 10**digits), 10**digits)
    return f"{whole}.{fraction:0{digits}}"


SPELLINGS = st.one_of(
    st.floats(allow_nan=False).map(repr),
    st.builds("{:.{}f}".format, st.floats(-1e6, 1e6), st.integers(0, 25)),
    st.builds(near_halfway, st.floats(1, 9), st.integers(16, 17)),
    st.from_regex(r"[-+]?[0-9]{0,22}\.?[0-9]{0,24}", fullmatch=True),
    st.text("0123456789.-+eE_ xinf/:é", max_size=6),
)


@settings(max_examples=400)
@given(st.lists(SPELLINGS, min_size=1, max_size=8), st.booleans())
@example(["9007199254740993", "9007199254740993.0", "-0", "0.1", "18446744073709551616"], True)
def test_numbers_are_read_to_the_last_bit(texts, long_double):
    def plainly(spelling):
        try:
            return float(spelling) if "_" not in spelling and spelling.isascii() else None
        except ValueError:
            return None

    expected = list(map(plainly, texts))
    with patch.object(decimals, "_HAS_LONG_DOUBLE", long_double and decimals._HAS_LONG_DOUBLE):
        if None in expected:
            with pytest.raises(decimals.NotANumberError) as caught:
                decimals.parse(Fields.of(texts))
            assert caught.value.position == expected.index(None)
        else:
            assert decimals.parse(Fields.of(texts)).tobytes() == np.array(expected).tobytes()


def test_many_long_numbers_near_a_rounding_boundary():
    values = np.random.default_rng(0).uniform(0.1, 9, 20_000).tolist()
    texts = [near_halfway(value, 17) for value in values]
    assert decimals.parse(Fields.of(texts)).tolist() == list(map(float, texts))


CELLS = st.sampled_from(
    [
        "q",
        "q",
        "a",
        "b",
        "c",
        "é",
        "1",
        "2.5",
        "",
        " a",
        "a ",
        "#",
        "# x",
        "x",
        ";",
        '"a"',
        '"',
        '""',
        '"1"',
        '"a,b"',
        '" a"',
        '"a""b"',
        '"#"',
        '"x\ny"',
    ]
)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.just("q"), TEXTS, st.just("1.5")) | st.lists(CELLS, max_size=4), max_size=6
    ),
    st.integers(5, 60),
)
def test_plain_csv_is_read_as_the_csv_module_reads_it(rows, chunk):
    content = "qid,docno,score\nq,first,9\n" + "".join(",".join(row) + "\n" for row in rows)

    def outcome():
        try:
            read = ir.Run(io.StringIO(content), order="score")._rows
        except ir.InputError as error:
            return str(error)
        return read.queries, read.offsets.tolist(), read.ids.python(), read.keys.tolist()

    with tuned(chunk=chunk):
        fast = outcome()
        with patch.object(fields, "plain_batch", lambda *_: None):
            assert outcome() == fast


@pytest.mark.parametrize("chunk", [7, 33, 1000])
@pytest.mark.parametrize("bad", ["q Q0 x 1 1", "q Q0 x 1 one t", "q Q0 d3 1 1 t", "q Q0 x 1 nan t"])
def test_the_line_of_an_error_does_not_depend_on_the_blocks(chunk, bad):
    content = "# c\r\n" + "".join(f"q Q0 d{n} 1 1 t\r\n\r\n" for n in range(50)) + bad
    with tuned(chunk=chunk):
        assert "line 102" in refusal(ir.Run, io.StringIO(content, newline=""))


@pytest.mark.parametrize("form", ["lists", "dicts", "file"])
def test_one_long_ranking_or_id_does_not_pad_the_rest(form):
    run = {q: {"a": 1.0, "b": 2.0} for q in range(5000)}
    run[0] = {str(doc): doc % 100 for doc in range(20_000)} | {"x" * 50_000: 0}
    source = {"lists": {q: list(docs) for q, docs in run.items()}, "dicts": run}.get(form)
    source = source or io.StringIO(trec_text(run, "{} Q0 {} 1 {} t\n"))
    tracemalloc.start()
    try:
        result = evaluate({q: {"a", "7"} for q in run}, source, ["recall", "AP"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result["recall"] == 0.5
    assert peak < 20 * 2**20  # padding would take 800 MiB or more


def test_many_cutoffs_over_open_ties_equal_each_alone():
    rng = np.random.default_rng(0)
    sides = ir.from_labels(rng.integers(1, 4, (5, 30)) // 2, rng.integers(6, size=(5, 30)) / 7)
    names = ["AP@2", "AP@3", "AP@5", "AP@20", "AP@4", "AP", "AP@7"]
    together = ir.evaluate(*sides, names, ties="expected").per_query
    for name in names:
        assert (
            together[name].tolist()
            == ir.evaluate(*sides, [name], ties="expected").per_query[name].tolist()
        )


def test_the_byte_order_marks_of_joined_files_are_dropped_wherever_a_block_ends():
    content = "\ufeffq Q0 a 1 2 t\n\ufeffq Q0 b 2 1 t\n"
    for chunk in range(5, len(content)):
        with tuned(chunk=chunk):
            assert dict(ir.Run(io.StringIO(content))) == {"q": ["a", "b"]}


@pytest.mark.parametrize("span", [3, 1000])
def test_repeats_merge_within_their_own_query_in_any_block(span):
    pairs = [[("a", 1.0), ("b", 0.0), ("c", 2.0)], [("x", 1.0), ("y", 0.0), ("x", 3.0)]]
    with tuned(span=span):
        qrels = ir.Qrels(pairs, combine="max")
    assert qrels.to_dict() == {0: {"a": 1, "b": 0, "c": 2}, 1: {"x": 3, "y": 0}}


@pytest.mark.parametrize("ties", order.TIES)
@pytest.mark.parametrize("seed", range(8))
def test_counting_ranks_gives_what_sorting_does(ties, seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, [3, 30, 300, 10**6][seed % 4], (9, 120)).astype(np.float32)
    labels = rng.integers(1, 4, scores.shape) * (
        rng.random(scores.shape) < np.arange(9)[:, None] / 70
    )
    exclude = rng.random(scores.shape) < seed // 4 * 0.2
    for names in (["AP", "nDCG", "mean_rank"], ["nDCG@20", "RR@9"], ["MAP@R", "Rprec"]):
        call = partial(ir.evaluate_scores, labels, scores, names, ties=ties, exclude=exclude)
        with (
            tuned(long=1, few_entries=seed % 3),
            patch.object(order, "_by_counting", wraps=order._by_counting) as spy,
        ):
            counted = outcome(call)
        assert spy.called and counted == outcome(call)


@given(awkward_evaluations(), st.sampled_from([dict, list]), st.sampled_from([str, np.str_]))
def test_long_ids_are_matched_and_warned_of_as_short_ones_are(evaluation, form, kind):
    qrels, run = evaluation
    qrels["zeros"], run["zeros"] = (
        {"007": 1, 8: 1, "é": 1},
        {"7": 3.0, "08": 2.0, kind("e\u0301"): 1.0},
    )
    run = {query: form({str(doc): x for doc, x in docs.items()}) for query, docs in run.items()}
    run["zeros"] = form({kind(doc): 1.0 for doc in run["zeros"]})
    outcomes = []
    for long_id in (0, 10**6):
        with tuned(few=0, long_id=long_id):
            outcomes.append(outcome(lambda: ir.evaluate(qrels, run, ["AP", "judged@2"])))
    assert outcomes[0] == outcomes[1]


def in_arrow(columns, kind):
    """In two chunks, of which the first is a slice."""

    def column(cells):
        chunks = pa.array([cells[0], *cells[:2]], pa.string())[1:], pa.array(cells[2:], pa.string())
        return pa.chunked_array(
            [x.dictionary_encode() if kind is None else x.cast(kind) for x in chunks]
        )

    return pa.table({name: x if name == "score" else column(x) for name, x in columns.items()})


def with_unused_categories(columns):
    frame = pd.DataFrame(columns).astype({"qid": "category", "docno": "category"})
    return frame.assign(docno=frame["docno"].cat.add_categories([f"unused {n}" for n in range(99)]))


FRAMES = {
    "pandas": lambda x: pd.DataFrame(x).astype(
        {"qid": "string[pyarrow]", "docno": "string[pyarrow]"}
    ),
    "pandas categories": lambda x: pd.DataFrame(x).astype({"qid": "category", "docno": "category"}),
    "pandas, cut": with_unused_categories,
    "pandas index": lambda x: pd.DataFrame(x).set_index(["qid", "docno"]),
    "polars": lambda x: pl.concat([pl.DataFrame(x)] * 2, rechunk=False)[: len(x["qid"])],
    "polars categories": lambda x: pl.DataFrame(x).with_columns(
        pl.col(pl.String).cast(pl.Categorical)
    ),
    "Arrow": partial(in_arrow, kind=pa.string()),
    "Arrow views": partial(in_arrow, kind=pa.string_view()),
    "Arrow categories": partial(in_arrow, kind=None),
}
CELLS = TEXTS | st.sampled_from(["7", "07", "-1", "a", "a\0", "a\0b", "", None, "['a']"])


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@given(st.lists(st.tuples(st.sampled_from("ppppq"), CELLS), min_size=3), st.sampled_from([2, 1000]))
def test_a_frames_bytes_give_what_its_strings_do(frame, rows, step):
    queries, docs = map(list, zip(*rows, strict=True))
    run = frame({"qid": queries, "docno": docs, "score": [1.5 + at % 3 for at in range(len(rows))]})
    qrels = {"p": {7: 1, docs[0] or "a": 2}, "q": {docs[-1] or "a": 1}}
    for duplicates in ("error", "best"):
        call = partial(ir.evaluate, qrels, run, ["AP", "num_ret"], duplicates=duplicates)
        with patch.object(records, "packed_text", lambda _: None):
            plain = outcome(call)
        with patch.object(text_columns, "ROWS", step):
            assert outcome(call) == plain


@pytest.mark.parametrize("name", [name for name in FRAMES if name != "pandas index"])
def test_those_frames_are_read_from_their_bytes(name):
    run = FRAMES[name]({"qid": ["q"] * 9, "docno": list("abcdefghi"), "score": [1.5] * 9})
    if isinstance(run, pd.DataFrame) and run["qid"].dtype == "category":
        run["qid"] = run["qid"].astype("string[pyarrow]").astype("category")
    assert text_columns.packed_text(run["qid"]) is not None


@given(st.dictionaries(st.sampled_from("abcde"), st.floats() | st.integers(0, 2)), st.booleans())
def test_one_querys_dict_of_scores_gives_what_many_do(scores, in_order):
    scores = dict(sorted(scores.items(), key=lambda pair: -pair[1])) if in_order else scores

    def value(function, *sides):
        try:
            return float(np.squeeze(function(*sides, k=3)))
        except ir.InputError as error:
            return "NaN" in str(error)

    labels = {"a": 2, "c": 1, "e": 0}
    with quietly():
        assert value(ir.ndcg, labels, scores) == approx(value(ir.batch.ndcg, [labels], [scores]))


def test_map_docs_takes_keys_of_either_kind():
    for mapping in ({1: "a", 2: "b"}, {"1": "a", "2": "b"}, {1: "a", "2": "b"}):
        assert ir.Run([[2, 1]]).map_docs(mapping)[0] == ["b", "a"]


@given(evaluations())
def test_many_cutoffs_in_open_ties_give_what_each_does_alone(evaluation):
    names = [f"AP{options}@{k}" for options in ("", "(rel=2)") for k in (3, 4, 1, 8, 2, 5)]
    score = partial(evaluate, *evaluation, order="score", ties="expected")
    together = score(names)
    for name in names:
        assert together.per_query[name] == approx(score(name).per_query[name])
