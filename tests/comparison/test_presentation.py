"""Tables, curves and plots."""

import re
from html.parser import HTMLParser

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from support import assert_close, refusal

import irmetrics as ir

NAMES = ["a_b&5%", "<script>x|y", "$x^$", "_hidden"]
QRELS = [{1, 2}] * 12
RUNS = {name: [[*range(10, 10 + at), 1, 2]] * 12 for at, name in enumerate(NAMES)}


@pytest.fixture(scope="module")
def comparison():
    return ir.compare(QRELS, RUNS, ["RR", "mean_rank"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_text(comparison):
    rows = [line.split() for line in repr(comparison).splitlines()]
    assert rows[1] == ["a", NAMES[0], "1.0000*bcd", "1.5000*bcd"]
    assert rows[3] == ["c", NAMES[2], "0.3333", "d", "3.5000", "d"]
    assert re.search("randomization.*Holm.*12 queries", repr(comparison))
    assert comparison.to_pandas()["mean_rank"].to_dict() == dict(
        zip(NAMES, [1.5, 2.5, 3.5, 4.5], strict=True)
    )


def test_markdown(comparison):
    rows = [line.split(" | ") for line in comparison.to_markdown().splitlines()[2:6]]
    assert [row[1] for row in rows] == [
        "a_b&amp;5%",
        r"&lt;script&gt;x\|y",
        r"\$x\^\$",
        r"\_hidden",
    ]
    assert rows[0][2] == "**1.0000**<sup>bcd</sup>"


def test_latex(comparison):
    latex = comparison.to_latex()
    assert r"a & a\_b\&5\% & \textbf{1.0000}$^{bcd}$ & \textbf{1.5000}$^{bcd}$ \\" in latex
    assert r"\textless{}script\textgreater{}x\textbar{}y" in latex
    assert r"\$x\textasciicircum{}\$" in latex


def test_html(comparison):
    texts, tags, parser = [], set(), HTMLParser()
    parser.handle_data, parser.handle_starttag = texts.append, lambda tag, _: tags.add(tag)
    parser.feed(
        comparison._repr_html_() + ir.evaluate([{"<script>"}], [["<script>"]])._repr_html_()
    )
    assert set(NAMES) < set(texts)
    assert "script" not in tags


def test_a_line_break_in_a_name_stays_in_its_row():
    c = ir.compare(QRELS, {"two\nlines\x1b": RUNS["_hidden"], "b": RUNS["_hidden"]}, ["RR"])
    for table in (repr(c), c.to_markdown(), c.to_latex(), c.to_html()):
        assert "two lines" in table
        assert "\x1b" not in table


def test_curves():
    qrels, runs = [{1, 2, 3}, {1}], {"s": [[1, 8, 2, 9], [8, 1]]}
    x, y = ir.curves.precision_recall(qrels, runs)["s"]
    assert_close(x, np.arange(11) / 10)
    assert_close(y, (np.array([1] * 4 + [2 / 3] * 3 + [0] * 4) + 0.5) / 2)
    x, y = ir.curves.recall_fallout(qrels, runs, collection_size=[13, 11])["s"]
    assert_close([x, y], [[0.05, 0.1, 0.1, 0.15], [1 / 6, 2 / 3, 5 / 6, 5 / 6]])
    assert_close(
        ir.curves.at_cutoffs(qrels, runs, "hits", cutoffs=[3, 1])["s"], [[1, 3], [0.5, 1.5]]
    )
    assert "no cutoff" in refusal(ir.curves.at_cutoffs, qrels, runs, "P@5")
    assert "does not apply" in refusal(ir.curves.at_cutoffs, qrels, runs, "bpref")


def legend_of(ax):
    ax.figure.canvas.draw()  # fails if $x^$ is typeset
    assert ax.get_xlabel() and ax.get_ylabel()
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("precision_recall", {}),
        ("recall_fallout", {"collection_size": 20}),
        ("at_cutoffs", {"measure": "P"}),
    ],
)
def test_line_plots(name, options):
    style, (_, given) = dict(matplotlib.rcParams), plt.subplots()
    for half in (NAMES[:2], NAMES[2:]):
        ax = getattr(ir.plot, name)(QRELS, {key: RUNS[key] for key in half}, ax=given, **options)
    assert ax is given
    assert legend_of(ax) == NAMES
    assert len({line.get_linestyle() for line in ax.lines}) == len(NAMES)
    expected = getattr(ir.curves, name)(QRELS, RUNS, **options)[NAMES[-1]]
    assert_close(ax.lines[-1].get_data(), expected)
    assert {**matplotlib.rcParams, "backend": None} == {**style, "backend": None}


def test_plots_of_a_comparison(comparison):
    ax = ir.plot.differences(comparison, "RR", "_hidden", "$x^$")
    assert legend_of(ax) == ["_hidden higher (0 of 12)", "$x^$ higher (12 of 12)"]
    ax = ir.plot.intervals(comparison, "mean_rank")
    assert legend_of(ax) == ["Mean", "95% bootstrap interval"]
    assert [label.get_text() for label in ax.get_yticklabels()] == NAMES
    assert_close(ax.lines[0].get_xdata(), [1.5, 2.5, 3.5, 4.5])
