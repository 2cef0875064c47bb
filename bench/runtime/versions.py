"""The runtime beside another build of itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness import Bench, benchmark

from .contenders import WORKERS, farm_sum, our_farm, steps_for
from .processes import gigabytes_a_second, millions_a_second, ours, round_trip_ns


@benchmark
def versions(bench: Bench) -> None:
    """The main figures, beside those of the build that --beside names."""
    def size(count: int) -> int:
        return bench.size(count, quick=100)

    def farm(task_ns: int, count: int, mode: str = "farm") -> Callable[[Bench], float]:
        return lambda build: our_farm(build, mode).token_ns(size(count), steps_for(bench, task_ns))

    def fork_join(build: Bench) -> float:
        count = size(300_000)
        return our_farm(build, "fork-join").seconds(count, 0, expected=farm_sum(count * WORKERS, 0)) / count * 1e9

    figures: list[tuple[str, str, Callable[[Bench], float]]] = [
        ("Empty tasks", "ns", farm(0, 2_000_000)),
        ("Empty tasks, to each thread in turn", "ns", farm(0, 2_000_000, "in-turn")),
        ("1 µs tasks", "ns", farm(1000, 200_000)),
        ("10 µs tasks", "ns", farm(10_000, 20_000)),
        ("An empty fork-join step", "ns", fork_join),
        ("Round trip, shared memory", "ns", lambda build: round_trip_ns(size(200_000), ours(build, tcp=False))),
        ("Round trip, TCP", "ns", lambda build: round_trip_ns(size(10_000), ours(build, tcp=True))),
        ("1 MiB tokens, shared memory", "GB/s", lambda build: gigabytes_a_second(size(2000), ours(build, tcp=False))),
        ("1 MiB tokens, TCP", "GB/s", lambda build: gigabytes_a_second(size(1000), ours(build, tcp=True))),
        ("Small tokens, TCP", "M/s", lambda build: millions_a_second(size(500_000), ours(build, tcp=True)))]
    for title, unit, measure in figures:
        other = {"the other build": partial(measure, replace(bench, build=bench.beside))} if bench.beside else {}
        bench.compare(title, unit, {"CAP": partial(measure, bench)}, other, rate=unit != "ns")
