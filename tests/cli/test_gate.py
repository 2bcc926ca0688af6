"""Stored results in the commands, and the gate for builds."""

from pathlib import Path

import pytest

import irmetrics as ir
from irmetrics.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, count in (("qrels", 8), ("few", 3)):
        ir.Qrels([{"a"}] * count).save(name)
    for name, ranking in {"good": ["a", "x"], "poor": ["x", "a"], "junk": ["x"]}.items():
        ir.Run([ranking] * 8).save(name)
        assert main(f"evaluate qrels {name} -m RR mean_rank --save {name}.json".split()) == 0
    capsys.readouterr()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("qrels base=good.json poor", 3, "'poor' is significantly worse than 'base' on mean_rank"),
        ("qrels base=poor.json good", 0, ""),
        ("base=good.json poor.json", 3, "on RR"),
        ("qrels base=good.json poor.json -m RR --tolerance 0.5", 0, ""),
        ("qrels base=good.json poor -m RR --tolerance 0.49", 3, "by 0.5"),
        ("qrels base=good.json poor --tolerance 0.9", 3, "on mean_rank by 1"),
        ("few base=good poor --tolerance 0", 3, "on AP"),
        ("few base=good poor", 1, "cannot fail"),
        ("qrels base=good poor --test none", 1, "cannot fail"),
        ("qrels base=good poor -m gm_map", 1, "cannot fail"),
        ("qrels base=junk.json good -m RR --tolerance 0", 1, "nothing judged"),
        ("few base=good.json poor", 1, "different queries"),
        ("few base=good.json poor.json", 1, "other judgments"),
        ("qrels base=good.json poor -m AP", 1, "no measure 'AP'"),
        ("qrels base=good.json poor --ties best", 1, "--ties"),
        ("qrels base=good poor --tolerance -1", 1, "0 or more"),
    ],
)
def test_the_gate(line, status, words, capsys):
    assert main(f"compare {line} --baseline base --fail-if-worse".split()) == status
    out, errors = capsys.readouterr()
    assert words in errors and bool(words) == bool(errors)
    assert ("system" in out) == (status != 1)


@pytest.mark.parametrize(
    "line",
    [
        "evaluate qrels good poor --save good.json",
        "evaluate qrels absent --save good.json",
        "evaluate qrels good --save good",
        "evaluate qrels good.json",
        "compare qrels good poor --fail-if-worse",
        "compare qrels good poor --baseline good --tolerance 1",
    ],
)
def test_an_error_overwrites_nothing(line):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
