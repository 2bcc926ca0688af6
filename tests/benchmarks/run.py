"""Run the benchmarks and print their tables. --write puts them in docs/benchmarks.md."""

import argparse
import compileall
import os
import platform
import re
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import jobs
import peers
import real_ids
from corners import CORNERS, Inputs
from sizes import CALLS, QUERIES
from timing import Process, alternate, duration, peak_bytes

import irmetrics as ir

WORKLOADS = peers.WORKLOADS | jobs.WORKLOADS | real_ids.WORKLOADS
PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmarks.md"
PACKAGES = (
    "numpy",
    "pandas",
    "polars",
    "pytrec-eval-terrier",
    "ir-measures",
    "scikit-learn",
    "ranx",
    "irspack",
    "pyndeval",
    "ranked-overlap",
)


def row(*cells):
    return f"| {' | '.join(cells)} |"


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    vectors = "AVX-512" if "avx512f" in info else "AVX2" if "avx2" in info else "no AVX2"
    yield (
        f"{name[1] if name else platform.processor()} ({vectors}), {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}; "
        + ", ".join(f"{package} {version(package)}" for package in PACKAGES)
        + "."
    )


def against_peers(names, seed, folder):
    yield row("Workload", "Input", "Peer", "irmetrics", "Peer's time", "Times faster", "Target")
    yield row("---", "---", "---", "--:", "--:", "--:", "--:")
    for name in names:
        description, target, set_up = WORKLOADS[name]
        try:
            race = set_up(seed, folder)
        except peers.SkippedError as reason:
            yield row(name, description, f"skipped: {reason}", "", "", "", "")
            continue
        ours, theirs = alternate([race.ours, race.theirs], race.repeats)
        ours, theirs = ours * race.our_scale, theirs * race.their_scale
        cells = [
            duration(time) + (f", {call.mebibytes:.0f} MiB" if isinstance(call, Process) else "")
            for time, call in ((ours, race.ours), (theirs, race.theirs))
        ]
        cells[0] += f", {note}" if (note := race.note()) else ""
        ratio = theirs / ours
        shown = f"{ratio:,.{2 if ratio < 1 else 1 if ratio < 100 else 0}f}×"
        goal = f"{round(target, 2):g}×" + ", missed" * (ratio < target) if target else ""
        yield row(name, description, race.peer, *cells, shown, goal)


def corners(names, seed, folder, size=1_000_000):
    yield row("Case", "Time", "Peak memory")
    yield row("---", "--:", "--:")
    inputs, growths = [Inputs(seed, folder, count) for count in (size // 10, size)], []
    for name in names:
        measured = []
        for each in inputs:
            call = CORNERS[name](each)
            measured.append((alternate([call], 3)[0], peak_bytes(call)))
        (small_time, small_peak), (time, peak) = measured
        growths.append((time / small_time, peak / small_peak))
        yield row(name, duration(time), f"{peak / 2**20:.0f} MiB")
    time, peak = map(max, zip(*growths, strict=True))
    yield f"\nFrom a tenth of that size, time grows at most {time:.0f}× and memory {peak:.0f}×."


def sizes(names, seed, folder):
    yield row("Call", *(f"{count:,} quer{'y' if count == 1 else 'ies'}" for count in QUERIES))
    yield row("---", *["--:"] * len(QUERIES))
    inputs = [Inputs(seed, folder, count * 20, 20, 6, 3) for count in QUERIES]
    for name in names:
        yield row(name, *(duration(alternate([CALLS[name](each)], 3)[0]) for each in inputs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="rows whose names begin so; or peers, corners, sizes"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    if args.write and args.only:
        parser.error("--write needs every row")
    warnings.simplefilter("ignore", ir.EvaluationWarning)
    compileall.compile_dir(Path(ir.__file__).parent, quiet=1)  # as an ordinary install does

    def chosen(table, names):
        return [n for n in names if table in args.only or n.startswith(tuple(args.only or [""]))]

    with tempfile.TemporaryDirectory() as folder:
        sections = {"machine": machine()}
        for table, make, rows in (
            ("peers", against_peers, WORKLOADS),
            ("corners", corners, CORNERS),
            ("sizes", sizes, CALLS),
        ):
            if names := chosen(table, rows):
                sections[table] = make(names, args.seed, Path(folder))
        for section, lines in sections.items():
            text = ""
            for line in lines:
                print(line, flush=True)
                text += line + "\n"
            print()
            if args.write:
                opening, closing = f"<!-- {section} -->\n", f"<!-- /{section} -->"
                page = PAGE.read_text(encoding="utf-8")
                page = page[: page.index(opening)] + opening + text + page[page.index(closing) :]
                PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
