"""Every example in the docs, the docstrings and the notebook runs and gives what it shows."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
import shutil

import matplotlib.pyplot as plt
import measures_page
import nbclient
import nbformat
import pytest
from support import ROOT

import irmetrics as ir
from irmetrics.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def assert_passes(tests):
    runner, report = doctest.DocTestRunner(), []
    for test in tests:
        runner.run(test, out=report.append)
    assert runner.tries > 0
    assert not runner.failures, "".join(report)


@pages_with("pycon")
# Dask leaves sockets for the collector, and may find its usual port taken.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Port .* is already in use")
def test_python_examples(page):
    source = "\n".join(blocks(page, "pycon"))
    assert_passes([doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)])


@pages_with("console")
def test_command_examples(page, capsys):
    for block in blocks(page, "console"):
        line, _, shown = block.partition("\n")
        assert main(shlex.split(line.removeprefix("$ irmetrics "))) == 0
        assert capsys.readouterr() == (shown, "")


def test_docstrings():
    names = [
        "irmetrics",
        *(found.name for found in pkgutil.walk_packages(ir.__path__, "irmetrics.")),
    ]
    modules = map(importlib.import_module, names)
    assert_passes(test for module in modules for test in doctest.DocTestFinder().find(module))


def test_every_public_function_has_an_example():
    for module in (ir, ir.batch, ir.curves, ir.plot):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                assert ">>>" in function.__doc__, name


def test_the_page_of_measures_is_up_to_date():
    assert measures_page.PAGE.read_text(encoding="utf-8") == measures_page.page(), (
        "Run: python tests/measures_page.py"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", (page.parent / path).read_text("utf-8"), re.MULTILINE
            )
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]


def outputs_of(name, last_cell, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(f"docs/examples/{name}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(last_cell))
    nbclient.NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
    return sum("image/png" in output.get("data", {}) for output in outputs), outputs[-1]["text"]


JUPYTERS_OWN = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")


@JUPYTERS_OWN
def test_the_tutorial_runs_and_makes_the_readmes_table(monkeypatch):
    plots, table = outputs_of("tutorial", "print(comparison.to_markdown())", monkeypatch)
    assert plots == 5 and table in PAGES[0].read_text(encoding="utf-8")


@JUPYTERS_OWN
def test_the_notebook_on_the_founding_measures_runs(monkeypatch):
    assert outputs_of("founding", "print(point.table.tp)", monkeypatch) == (1, "95\n")
