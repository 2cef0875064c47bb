"""`parallel for` and `reduce` on two CPUs, beside the better of libgomp and libomp with its best schedule."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import Bench, Measure, benchmark, check
from runtime.contenders import OPENMP_RUNTIMES, WORD, WORKERS, Contender, farm_sum

HERE = Path(__file__).parent
BOUND = {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": str(WORKERS)}


def ours(bench: Bench, name: str, *arguments: object) -> Contender:
    return Contender([bench.program(f"bench/loops/{name}"), *arguments])


def openmp(bench: Bench, name: str, *arguments: object) -> dict[str, Contender]:
    return {runtime: Contender([bench.program(f"bench/{name}-{runtime}"), *arguments], BOUND)
            for runtime in OPENMP_RUNTIMES if bench.has(f"bench/{name}-{runtime}")}


def compare_loops(bench: Bench, title: str, mode: str, count: int, length: int, total: int,
                  schedules: Sequence[str]) -> None:
    count = bench.size(count, quick=3)

    def measure(contender: Contender) -> float:
        return contender.seconds(count, length, expected=count * total % WORD) / count * 1e6

    peers: dict[str, Measure] = {f"{runtime}, {schedule}": partial(measure, contender) for schedule in schedules
                                 for runtime, contender in openmp(bench, "loops", f"{mode}-{schedule}").items()}
    bench.compare(title, "µs", {"CAP": partial(measure, ours(bench, "loops", mode))}, peers, at_most=1.0)


@benchmark
def short_sum(bench: Bench) -> None:
    """A sum over 10,000 words."""
    compare_loops(bench, "Time a loop, 10,000 words", "sum", 100_000, 10**4, sum(range(10**4)), ["static", "guided"])


@benchmark
def long_sum(bench: Bench) -> None:
    """A sum over a million words."""
    compare_loops(bench, "Time a loop, a million words", "sum", 1500, 10**6, sum(range(10**6)), ["static", "guided"])


@benchmark
def growing(bench: Bench) -> None:
    """2,000 iterations, of which number i takes i steps."""
    total = sum(farm_sum(i + 1, i) - farm_sum(i, i) for i in range(2000))
    compare_loops(bench, "Time a loop, growing iterations", "growing", 150, 2000, total,
                  ["cyclic", "dynamic", "guided"])


@benchmark
def empty_parts(bench: Bench) -> None:
    """`reduce` over 10^8 parts that do nothing, beside `indexed`."""
    def measure(mode: str, parts: int) -> float:
        return ours(bench, "loops", mode).seconds(parts, 0, expected=farm_sum(parts, 0)) / parts * 1e9

    parts = bench.size(10**8, quick=10**4)
    bench.compare("Time a part", "ns", {"reduce": partial(measure, "reduce", parts)},
                  {"indexed": partial(measure, "indexed", parts // 25)}, at_most=0.2)
    bench.report("Peak memory of reduce", "MiB", {
        f"{count:,} parts": partial(lambda n: ours(bench, "loops", "reduce").run(n, 0, memory=True).peak_mib, count)
        for count in (parts // 100, parts)}, rounds=1)


def traffic(contender: Contender, *arguments: object) -> tuple[float, float]:
    """How many tokens, and how many MiB, go between processes."""
    found = re.search(r"(\d+) tokens? \(([\d.]+) (\w+)\) between", contender.run(*arguments, "--cap-stats").errors)
    check(found, "--cap-stats gave no traffic")
    assert found
    return float(found[1]), float(found[2]) * 1024.0 ** (["B", "KiB", "MiB", "GiB"].index(found[3]) - 2)


@benchmark
def messages(bench: Bench) -> None:
    """The home's tokens in 16 processes, as the parts grow a hundredfold."""
    def tokens(*arguments: object) -> float:
        return traffic(ours(bench, "loops", "--cap-processes", 16), *arguments)[0]

    # Each program first runs a tenth as much, to warm up.
    sizes = [bench.size(size, quick=size // 1000) for size in (10**6, 10**8)]
    bench.report("Tokens of a reduce", "", {f"{n:,} parts": partial(tokens, "reduce", n, 0) for n in sizes}, rounds=1)
    bench.report("Tokens of a parallel for", "",
                 {f"{n // 10:,} iterations": partial(tokens, "sum", 1, n // 10) for n in sizes}, rounds=1)


def code_lines(path: Path) -> float:
    return sum(1 for line in path.read_text().splitlines() if line.strip() and not line.lstrip().startswith("//"))


def solving(rows: int, steps: int, residuals: list[float], contender: Contender) -> float:
    """Microseconds a step. Every contender must come to the same residual."""
    seconds, residual = map(float, contender.run(rows, steps).output.split())
    residuals.append(residual)
    check(abs(residual / residuals[0] - 1) < 0.01, f"the residual is {residual}, not {residuals[0]}")
    return seconds / steps * 1e6


@benchmark
def gradients(bench: Bench) -> None:
    """Conjugate gradients on a sparse matrix with up to nine entries a row."""
    for rows in bench.size((14_000, 300_000), quick=(1000,)):
        measure = partial(solving, rows, bench.size(150, quick=5), [])
        bench.compare(f"Time a step, {rows:,} rows", "µs", {"CAP": partial(measure, ours(bench, "gradients"))},
                      {name: partial(measure, peer) for name, peer in openmp(bench, "gradients").items()}, at_most=1.05)
    bench.compare("Lines", "", {"CAP": partial(code_lines, HERE / "gradients.pc")},
                  {"OpenMP": partial(code_lines, HERE / "gradients_openmp.c")}, at_most=1.2, rounds=1)
    two = ours(bench, "gradients", "--cap-processes", 2)
    bench.report(f"Bytes between two processes; the matrix takes {rows * 112 / 2**20:.1f} MiB", "MiB",
                 {f"{steps} steps": partial(lambda n: traffic(two, rows, n)[1], steps) for steps in (1, 2, 10)},
                 rounds=1)
