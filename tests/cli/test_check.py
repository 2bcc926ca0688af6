"""`irmetrics check`."""

import gzip
import re

import pytest
from support import DATA, needs_data, write

from irmetrics.cli import main

GOOD = "q Q0 a 1 2.5 t\nq Q0 x 2 1.5 t\nr Q0 b 1 0.5 t\n"


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "qrels", "q 0 a 1\nr 0 b 0\n")

    def run(*texts, flags="", qrels="qrels"):
        names = [write(tmp_path, f"run{at}", text).name for at, text in enumerate(texts)]
        status = main(["check", str(qrels), *names, *flags.split()])
        out, errors = capsys.readouterr()
        assert not errors
        return status, re.sub(" +", " ", out)

    return run


def test_a_good_run(check):
    status, report = check(GOOD + "s Q0 a 1 1 t\n", flags="--depth 2")
    assert status == 0 and report.endswith("\n\n1 run. None is bad.\n")
    for line in (
        "judgments qrels",
        "labels 0 (1), 1 (1)",
        "run run0",
        "tags 't'",
        "Judged@10 0.7500",
    ):
        assert f"{line}\n" in report
    assert "missing queries none\nextra queries 1 ('s')\n" in report


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (GOOD + "r Q0 y 2 0.2 t\nr Q0 z 3 0.1 t\n", "longer than 2 in 1 query ('r')"),
        (GOOD.replace("1.5 t", "1.5 u"), "several tags"),
        (GOOD.replace("1.5 t", "1.5 u").replace(" ", ","), "several tags"),
        (GOOD.replace("2 1.5", "1.5 2"), "line 2, query 'q': the rank 1.5 has a fraction"),
        (
            GOOD + "r Q0 b 2 0.2 t\n",
            "twice (first at run0, line 3). Remove one, or pass --duplicates best",
        ),
        ("q Q0 a 1 2.5 t\n", "lacks 1 judged query ('r')"),
        (GOOD.replace("Q0 ", "Q0 D"), "No retrieved document is judged"),
        ("z Q0 a 1 2.5 t\n", "No judged query is in the run"),
        ("", "is empty"),
    ],
)
def test_it_names_a_problem_and_goes_on(check, text, problem):
    status, report = check(text, GOOD, flags="--depth 2")
    _, bad, good, verdict = report.split("\n\n")
    assert (status, verdict) == (1, "2 runs. Bad: 'run0'.\n")
    assert any(line.startswith("problem") and problem in line for line in bad.splitlines())
    assert "Judged@10" in good and "problem" not in good


@pytest.mark.parametrize("flags", ["--order score", "--run-columns query=0,doc=2,rank=3,score=4"])
def test_flags_for_reading_hide_no_problem(check, flags):
    status, report = check(GOOD.replace("2 1.5 t", "1.5 2 u"), flags=flags)
    assert status == 1 and "several tags" in report and "has a fraction" in report


def test_an_empty_ranking_is_named(check):
    assert "empty rankings 1 ('r')\n" in check('{"q": {"a": 1}, "r": {}}')[1]


def test_advice_on_one_file_leaves_the_other_alone(check, tmp_path):
    write(tmp_path, "wide", GOOD, "utf-16")
    assert "--run-encoding" in check(flags="wide")[1]
    assert check(flags="wide --run-encoding utf-16")[0] == 0


def test_a_tag_is_found_anywhere_in_a_large_file(check):
    lines = [f"q Q0 d{n} {n} {-n} {'u' if n == 100_000 else 't'}\n" for n in range(3, 200_000)]
    status, report = check(GOOD + "".join(lines))
    assert status == 1 and "tags 't', 'u'\n" in report


def test_ties_are_only_a_warning_and_no_absent_flag_is_advised(check, tmp_path, capsys):
    write(tmp_path, "deep", "".join(f"q 0 d{n} 1\n" for n in range(10)) + "r 0 b 1\n")
    tied = "".join(f"q Q0 d{n} {n} 1 t\n" for n in range(10))
    status, report = check(tied + "r Q0 b 1 1 t\n", qrels="deep")
    assert status == 0 and "warning 10 of 11 relevant hits sit in ties" in report
    report = check(tied, GOOD * 2, "a,b\n1,2\n", qrels="deep")[1]
    with pytest.raises(SystemExit):
        main(["check", "--help"])
    advised = set(re.findall(r"--[a-z-]+", report))
    assert advised and advised <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert "skip" not in report and "ties=" not in report


def test_it_takes_the_flags_for_reading(check):
    text = "u,i,d\nq,q,0.1\nq,a,0.2\nq,a,0.3\nr,b,0.1\n"
    flags = "--run-columns query=u,doc=i,score=d --order distance --duplicates best --without-self"
    status, report = check(text, flags=flags)
    assert status == 0 and "first row query: 'q', doc: 'a', distance: 0.2\n" in report


def test_labels_may_differ_between_subtopics(check, tmp_path):
    write(tmp_path, "subtopics", "q 1 a 1\nq 2 a 0\nq 1 c 1\nr 1 b 1\n")
    assert check(GOOD, qrels="subtopics")[0] == 0


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (GOOD, "Judgments come first"),
        ("q 0 a 0\n", "map them with --labels"),
        ("q 0 a 1\nq 0 a 2\n", "--combine max, min or mean"),
        ("qid,docno,label\nq,a,good\n", "(or nothing, for not judged): pass --labels good=..."),
    ],
)
def test_bad_judgments_stop_it_at_once(tmp_path, capsys, text, advice):
    assert (
        main(["check", str(write(tmp_path, "qrels", text)), str(write(tmp_path, "run", GOOD))]) == 1
    )
    out, errors = capsys.readouterr()
    assert not out and errors.startswith("irmetrics: error:") and advice in errors


def swapped(row):
    return [*row[:3], row[4], row[3], row[5]]


DAMAGE = {
    "longer than 100": lambda rows: [*rows, [rows[-1][0], "Q0", "new", "101", "-99", rows[0][5]]],
    "several tags": lambda rows: [*rows[:50], [*rows[50][:5], "other"], *rows[51:]],
    "swapped|lower than chance": lambda rows: list(map(swapped, rows)),
    "twice": lambda rows: [*rows[:99], rows[98], *rows[100:]],
    "lacks 1 judged query": lambda rows: rows[100:],
}


@needs_data
def test_real_runs_pass_and_damaged_copies_fail(check):
    qrels, paths = DATA / "dl19" / "qrels.txt", sorted((DATA / "dl19").glob("*.gz"))
    texts = [gzip.decompress(path.read_bytes()).decode() for path in paths]
    assert check(*texts, flags="--depth 100", qrels=qrels)[1].endswith("5 runs. None is bad.\n")
    for text in texts:
        for problem, damage in DAMAGE.items():
            rows = damage(list(map(str.split, text.splitlines())))
            status, report = check("\n".join(map(" ".join, rows)), flags="--depth 100", qrels=qrels)
            assert status == 1 and re.search(f"problem .*({problem})", report), report
