"""The programs of this folder, how to start each, and the sums that they must print (see job.h)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness import Bench, Done, check, execute, first_cpus

WORKERS = 2
OPENMP_RUNTIMES = ("libgomp", "libomp")
WORD = 2**64
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407


def farm_sum(count: int, steps: int) -> int:
    """The sum of work(index, steps) over `count` indices, in closed form."""
    power = pow(MULTIPLIER, steps, (MULTIPLIER - 1) * WORD)
    series = (power - 1) // (MULTIPLIER - 1)
    return (power * (count * (count - 1) // 2) + count * INCREMENT * series) % WORD


@dataclass(frozen=True)
class Contender:
    command: Sequence[object]
    env: Mapping[str, str] = field(default_factory=dict)

    def run(self, *arguments: object, cpus: int = WORKERS, memory: bool = False) -> Done:
        return execute(*self.command, *arguments, env=self.env, cpus=first_cpus(cpus), memory=memory)

    def checked(self, *arguments: object, expected: int, cpus: int = WORKERS, memory: bool = False) -> Done:
        done = self.run(*arguments, cpus=cpus, memory=memory)
        check(done.output.split()[1:] == [str(expected)], f"{self.command} printed {done.output!r}, not {expected}")
        return done

    def seconds(self, *arguments: object, expected: int, cpus: int = WORKERS) -> float:
        return float(self.checked(*arguments, expected=expected, cpus=cpus).output.split()[0])

    def token_ns(self, count: int, steps: int, cpus: int = WORKERS) -> float:
        return self.seconds(count, steps, expected=farm_sum(count, steps), cpus=cpus) / count * 1e9


def built(bench: Bench, name: str) -> Path:
    return bench.program(f"bench/runtime/{name}")


def our_farm(bench: Bench, mode: str = "farm", threads: int = WORKERS) -> Contender:
    return Contender([built(bench, "farm"), "--cap-threads", threads, mode])


def peers(bench: Bench, forms: Mapping[str, tuple[str, str]]) -> dict[str, Contender]:
    """Those of `forms`, each a program and its mode, that were built."""
    env = {"OMP_PROC_BIND": "true", "STARPU_HOME": str(bench.scratch), "STARPU_SILENT": "1"}
    found = {}
    for name, (program, mode) in forms.items():
        path = f"bench/runtime-{program}" if program in OPENMP_RUNTIMES else f"bench/runtime/{program}"
        if bench.has(path):
            found[name] = Contender([bench.program(path), mode], env)
        else:
            bench.note(f"{name} is left out: its library was not found")
    return found


def farm_peers(bench: Bench) -> dict[str, Contender]:
    return peers(bench, {
        "libomp, merging under a lock": ("libomp", "lock"),
        "libomp, merging by windows": ("libomp", "windows"),
        "libgomp, merging under a lock": ("libgomp", "lock"),
        "libgomp, merging by windows": ("libgomp", "windows"),
        "oneTBB pipeline": ("tbb", "pipeline"),
        "oneTBB pipeline over a ring": ("tbb", "ring"),
        "oneTBB flow graph": ("tbb", "graph"),
        "StarPU": ("starpu", "farm"),
    })


@cache
def step_ns(serial: Path) -> float:
    """The time of one step of work()."""
    return min(Contender([serial, "farm"]).token_ns(100, 100_000) for _ in range(3)) / 100_000


def steps_for(bench: Bench, task_ns: float) -> int:
    return round(task_ns / step_ns(built(bench, "serial")))
