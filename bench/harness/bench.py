"""Measures contenders in turn, and prints their medians and ratios against the targets."""

import math
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import TypeVar

T = TypeVar("T")

# Runs something once, checks its result, and returns the figure.
Measure = Callable[[], float]


class Skip(Exception):
    """Something that a benchmark needs is missing."""


@dataclass
class Result:
    title: str
    unit: str
    name: str
    samples: list[float]
    verdict: str = ""
    met: bool | None = None  # None without a target


def figure(value: float) -> str:
    """Three significant digits, or the whole number."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else 0
    return f"{value:,.{decimals}f}"


def quotient(above: float, below: float) -> float:
    return above / below if below else math.inf


@dataclass
class Bench:
    build: Path
    scratch: Path  # an empty folder, which the benchmarks of one suite share
    rounds: int
    quick: bool
    ours_only: bool = False
    results: list[Result] = field(default_factory=list)
    beside: Path | None = None  # a build of another version

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def has(self, program: str) -> bool:
        return (self.build / program).is_file()

    def program(self, program: str) -> Path:
        """A program in the build folder, such as "life/cap-life". Skips the benchmark if it was not built."""
        if not self.has(program):
            raise Skip(f"{program} was not built")
        return self.build / program

    def installed(self, command: str, package: str) -> str:
        """A command on the PATH. Skips the benchmark if it is missing."""
        path = shutil.which(command)
        if not path:
            raise Skip(f"{command} is missing: install {package}")
        return path

    def note(self, text: str) -> None:
        print(f"  {text}", flush=True)

    def compare(self, title: str, unit: str, ours: Mapping[str, Measure], peers: Mapping[str, Measure], *,
                rate: bool = False, at_most: float | None = None, at_least: float | None = None,
                rounds: int | None = None) -> dict[str, float]:
        """Sets each of ours against the best peer, and returns all medians. Lower is better, unless it is a `rate`.

        `at_most=0.7` asks for at most 0.7 times the peer's cost, and `at_least=10` for ten times its speed.
        """
        peers = {} if self.ours_only else peers
        results = self._measure(title, unit, {**ours, **peers}, rounds)
        medians = {result.name: median(result.samples) for result in results}
        if peers:
            best = (max if rate else min)(peers, key=lambda name: medians[name])
            as_cost = at_most is not None or (at_least is None and not rate)
            for result in results[:len(ours)]:
                mine, theirs = medians[result.name], medians[best]
                ratio = quotient(mine, theirs) if as_cost != rate else quotient(theirs, mine)
                result.verdict = f"{figure(ratio)}x the {'cost' if as_cost else 'speed'} of {best}"
                self._judge(result, ratio, at_most, at_least, "x")
        self._show(results)
        return medians

    def report(self, title: str, unit: str, measures: Mapping[str, Measure], *, at_most: float | None = None,
               at_least: float | None = None, rounds: int | None = None) -> dict[str, float]:
        """Figures that stand alone. A target is in `unit`."""
        results = self._measure(title, unit, measures, rounds)
        for result in results:
            self._judge(result, median(result.samples), at_most, at_least, f" {unit}")
        self._show(results)
        return {result.name: median(result.samples) for result in results}

    def _measure(self, title: str, unit: str, measures: Mapping[str, Measure], rounds: int | None) -> list[Result]:
        """Every round runs everyone, so that a slow spell of the machine falls on all alike."""
        print(f"  {title}", flush=True)
        results = [Result(title, unit, name, []) for name in measures]
        for turn in range(min(rounds or self.rounds, self.rounds)):
            for result in reversed(results) if turn % 2 else results:
                result.samples.append(measures[result.name]())
        return results

    def _judge(self, result: Result, value: float, at_most: float | None, at_least: float | None, unit: str) -> None:
        if at_most is not None:
            target, met = f"at most {at_most:g}{unit}", value <= at_most
        elif at_least is not None:
            target, met = f"at least {at_least:g}{unit}", value >= at_least
        else:
            return
        result.met = None if self.quick else met
        outcome = "not judged in a quick run" if self.quick else "met" if met else "MISSED"
        result.verdict += f"{'; ' if result.verdict else ''}target {target}: {outcome}"

    def _show(self, results: list[Result]) -> None:
        for result in results:
            spread = f"({figure(min(result.samples))} to {figure(max(result.samples))})" if result.samples[1:] else ""
            line = f"    {result.name:<32}{figure(median(result.samples)):>10} {result.unit:<4} {spread:<20}"
            print(f"{line} {result.verdict}".rstrip(), flush=True)
        self.results += results


Benchmark = Callable[[Bench], None]
benchmarks: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    """Registers a function of bench/SUITE/ as SUITE/function. Its docstring's first line describes it."""
    benchmarks[f"{function.__module__.split('.')[0]}/{function.__name__}"] = function
    return function
