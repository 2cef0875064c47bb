"""What observing a run costs, and how well a report from one CPU predicts two."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from statistics import median

from harness import Bench, Skip, benchmark, check, execute, first_cpus

from . import advice, hosts  # noqa: F401
from .reading import report_of

TASK_NS = 10_000


def farm(bench: Bench, count: int, steps: int, *options: object) -> tuple[float, float, str]:
    """The seconds of the timed call and of the whole process, and the sum."""
    for old in bench.scratch.glob("observed.*"):
        old.unlink()
    done = execute(bench.program("bench/runtime/farm"), "farm", count, steps, "--cap-threads", 2, *options,
                   cpus=first_cpus(2))
    seconds, total = done.output.split()
    return float(seconds), done.seconds, total


@benchmark
def overhead(bench: Bench) -> None:
    """A farm of 10 µs tasks on two CPUs, observed and not. Every function fits in the trace."""
    count, trial_steps = bench.size(50_000, quick=1000), 10_000_000
    steps = round(TASK_NS * 1e-9 * trial_steps / farm(bench, 1, trial_steps)[0])
    sums: set[str] = set()
    exits: dict[str, list[float]] = {}

    def call_seconds(name: str, *options: object) -> float:
        in_call, whole, total = farm(bench, count, steps, *options)
        sums.add(total)
        check(len(sums) == 1, "observing changed the result")
        exits.setdefault(name, []).append(whole - 1.1 * in_call)  # the farm warms up with a tenth
        return in_call

    ways: dict[str, list[object]] = {"--cap-stats": [], "--cap-trace": [bench.scratch / "observed.json"],
                                     "--cap-report": [bench.scratch / "observed.html"]}
    bench.compare(f"{count:,} tasks, while they run", "s",
                  {name: partial(call_seconds, name, name, *path) for name, path in ways.items()},
                  {"unobserved": partial(call_seconds, "unobserved")}, at_most=1.05)
    bench.report("Starting, and writing the file at exit", "s", {name: times.pop for name, times in exits.items()})


def check_prediction(bench: Bench, *command: object) -> None:
    cpus = first_cpus(2)
    if len(cpus) < 2:
        raise Skip("it takes two CPUs")

    # The CPUs of a virtual machine differ in speed from moment to moment, so they take turns.
    single = cycle(cpus)

    def seconds(on: Sequence[int], *options: object) -> float:
        return execute(*command, "--cap-threads", 2, *options, cpus=on, cwd=bench.scratch).seconds

    def predicted() -> float:
        report = report_of(bench, *command, "--cap-threads", 2, cpus=[next(single)])
        return float(next(point["sameThreads"] for point in report["predictions"] if point["cpus"] == 2)) / 1e9

    bench.report("Time on two CPUs", "s", {"predicted": predicted, "measured": partial(seconds, cpus)})
    predictions, measurements = (result.samples for result in bench.results[-2:])

    def error(typical: Callable[[list[float]], float]) -> float:
        return 100 * abs(typical(predictions) / typical(measurements) - 1)

    bench.report("Error of the prediction", "%", {"between the medians": partial(error, median),
                                                  "between the fastest runs": partial(error, min)},
                 at_most=10, rounds=1)


@benchmark
def predict_mandelbrot(bench: Bench) -> None:
    """A run of cap-mandelbrot on one CPU predicts its time on two."""
    side = bench.size(2048, quick=200)
    check_prediction(bench, bench.program("mandelbrot/cap-mandelbrot"), "--size", f"{side}x{side}",
                     "--iterations", 4000, "-o", "picture.png")


@benchmark
def predict_life(bench: Bench) -> None:
    """A run of cap-life on one CPU predicts its time on two."""
    side, generations = bench.size((4096, 2000), quick=(512, 100))
    check_prediction(bench, bench.program("life/cap-life"), "--soup", 1, "--size", f"{side}x{side}",
                     "--generations", generations)


@benchmark
def predict_haralick(bench: Bench) -> None:
    """A run of cap-haralick on one CPU predicts its time on two."""
    side, depth = bench.size((128, 16), quick=(16, 8))
    (bench.scratch / "noise.raw").write_bytes(random.Random(1).randbytes(side * side * depth * 8))
    check_prediction(bench, bench.program("haralick/cap-haralick"), "noise.raw", "--raw",
                     f"uint8:{side},{side},{depth},8", "-o", "maps")
