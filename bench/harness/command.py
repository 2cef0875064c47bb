"""The command line of bench/run: builds, chooses the benchmarks, runs them and sums up."""

import argparse
import importlib
import json
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from .bench import Bench, Result, Skip, benchmarks
from .processes import Failure

FOLDER = Path(__file__).resolve().parent.parent


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Runs our programs and their peers in turn, checks every result, and prints "
        "medians and ratios. The status is 1 if a program failed or gave a wrong result.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="a suite, a benchmark or the start of its name: runtime, runtime/farm (default: all)")
    parser.add_argument("--list", action="store_true", help="list the benchmarks")
    parser.add_argument("--build", type=Path, metavar="DIR",
                        help="use this build, made with -Dbench=enabled, as it is (default: build in build-bench)")
    parser.add_argument("--beside", type=Path, metavar="DIR", help="a build of another version, as one more peer")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs of each program (default: 5, or 1 if quick)")
    parser.add_argument("--quick", action="store_true", help="small sizes: shows that all works, not how fast")
    parser.add_argument("--ours", action="store_true", help="leave out the peers, while tuning")
    parser.add_argument("--strict", action="store_true", help="a missed target or a skipped benchmark fails too")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to this file")
    return parser


def choose(names: list[str], parser: argparse.ArgumentParser) -> list[str]:
    suites = sorted(path.parent.name for path in FOLDER.glob("*/suite.py"))
    chosen: list[str] = []
    for name in names or suites:
        suite, _, start = name.partition("/")
        if suite not in suites:
            parser.error(f"no suite is named {suite}; there are {', '.join(suites)}")
        importlib.import_module(f"{suite}.suite")
        found = [name] if name in benchmarks else [full for full in benchmarks if full.startswith(f"{suite}/{start}")]
        if not found:
            parser.error(f"no benchmark is named {name}; try --list {suite}")
        chosen += [full for full in found if full not in chosen]
    return chosen


def make_build() -> Path:
    build = FOLDER.parent / "build-bench"
    steps = [] if (build / "build.ninja").exists() else [["meson", "setup", str(build), "-Dbench=enabled"]]
    for step in [*steps, ["ninja", "-C", str(build)]]:
        print(" ".join(step), flush=True)
        try:
            done = subprocess.run(step, cwd=FOLDER.parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        except FileNotFoundError:
            sys.exit(f"bench/run: {step[0]} is missing: scripts/test installs what the build needs")
        if done.returncode:
            sys.exit(done.stdout)
    return build


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} CPUs, {model[1] if model else platform.machine()}"


def summary(name: str) -> str:
    return (benchmarks[name].__doc__ or "").partition("\n")[0]


def run_one(name: str, bench: Bench) -> str:
    print(f"\n{name}: {summary(name)}", flush=True)
    try:
        benchmarks[name](bench)
    except Skip as reason:
        bench.note(f"skipped: {reason}")
        return "skipped"
    except Failure as reason:
        bench.note(f"FAILED: {reason}")
        return "failed"
    return "ran"


def sum_up(outcomes: dict[str, str], results: list[Result], strict: bool) -> int:
    missed = [result for result in results if result.met is False]
    met = sum(result.met is True for result in results)
    print(f"\nBenchmarks run: {list(outcomes.values()).count('ran')}. Targets met: {met}, missed: {len(missed)}.")
    for result in missed:
        print(f"  {result.title}: {result.name}: {result.verdict}")
    unfinished = {name: outcome for name, outcome in outcomes.items() if outcome != "ran"}
    for name, outcome in unfinished.items():
        print(f"  {name} {outcome}")
    return int("failed" in unfinished.values() or (strict and bool(missed or unfinished)))


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.build and not options.build.is_dir():
        parser.error(f"{options.build} is not a folder")
    if options.json and not os.access(options.json.parent, os.W_OK):
        parser.error(f"cannot write {options.json}")
    chosen = choose(options.names, parser)
    if options.list:
        print("\n".join(f"{name:<32}{summary(name)}" for name in chosen))
        return 0
    # Leave through the `with` blocks, which stop the programs and remove their files.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    build = options.build.resolve() if options.build else make_build()
    rounds = options.rounds or (1 if options.quick else 5)
    print(f"{describe_machine()}; medians of {rounds}")
    outcomes: dict[str, str] = {}
    results: list[Result] = []
    for _, names in groupby(chosen, lambda name: name.split("/")[0]):
        with tempfile.TemporaryDirectory(prefix="cap-bench-") as scratch:
            bench = Bench(build, Path(scratch), rounds, options.quick, options.ours, results, options.beside)
            outcomes |= {name: run_one(name, bench) for name in names}
    if options.json:
        record = {"version": 1, "machine": describe_machine(), "results": [asdict(result) for result in results]}
        options.json.write_text(json.dumps(record, indent=1) + "\n")
    return sum_up(outcomes, results, options.strict)
