"""A rod of 1,000 cells for each process or thread, as a team, beside Open MPI and OpenMP."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from harness import Bench, benchmark, check
from loops.suite import code_lines, openmp, solving, traffic
from runtime.contenders import Contender

HERE = Path(__file__).parent
CELLS = 1000


def ours(bench: Bench, processes: int, *options: object, name: str = "rod") -> Contender:
    return Contender([bench.program(f"bench/team/{name}"), "--cap-processes", processes, *options])


def under_mpirun(bench: Bench, name: str, ranks: int, tcp: bool, *options: object) -> Contender:
    settings = {"pml": "ob1", "btl": "self,tcp" if tcp else "self,vader", "btl_tcp_if_include": "lo",
                "oob_tcp_if_include": "lo"}
    mpirun = bench.installed("mpirun", "openmpi-bin")
    return Contender([mpirun, "--allow-run-as-root", "--oversubscribe", "-n", ranks,
                      bench.program(f"bench/team/{name}"), *options],
                     {f"OMPI_MCA_{name}": value for name, value in settings.items()})


def step_us(mode: str, steps: int, amount: int, sums: list[str], contender: Contender) -> float:
    """Every contender must print the same sum."""
    seconds, total = contender.run(mode, steps, amount).output.split()
    sums.append(total)
    check(total == sums[0], f"{contender.command} printed {total}, not {sums[0]}")
    return float(seconds) / steps * 1e6


def compare_rods(bench: Bench, title: str, mode: str, steps: int, cap: Contender, peers: Mapping[str, Contender],
                 target: float) -> None:
    measure = partial(step_us, mode, bench.size(steps, quick=50), CELLS, [])
    bench.compare(f"Time a step, {title}", "µs", {"CAP": partial(measure, cap)},
                  {name: partial(measure, peer) for name, peer in peers.items()}, at_most=target)


def beside_mpi(bench: Bench, title: str, mode: str, steps: int, processes: int, tcp: bool, target: float) -> None:
    compare_rods(bench, title, mode, steps, ours(bench, processes, "--cap-transport", "tcp" if tcp else "auto"),
                 {"Open MPI": under_mpirun(bench, "rod_mpi", processes, tcp)}, target)


@benchmark
def shared_memory(bench: Bench) -> None:
    """Two processes, without and with an allreduce in each step."""
    beside_mpi(bench, "shared memory", "exchange", 300_000, 2, False, 1.5)
    beside_mpi(bench, "shared memory, with an allreduce", "allreduce", 200_000, 2, False, 1.5)


@benchmark
def tcp(bench: Bench) -> None:
    """Two processes, and 16, over the loopback."""
    beside_mpi(bench, "two processes over TCP", "exchange", 40_000, 2, True, 1.1)
    beside_mpi(bench, "16 processes over TCP", "exchange", 3000, 16, True, 1.1)


@benchmark
def mpirun(bench: Bench) -> None:
    """Two ranks, with MPI as our transport."""
    compare_rods(bench, "under mpirun", "exchange", 200_000, under_mpirun(bench, "rod", 2, False, "--cap-threads", 2),
                 {"Open MPI": under_mpirun(bench, "rod_mpi", 2, False)}, 3)


@benchmark
def threads(bench: Bench) -> None:
    """Two threads, beside one OpenMP region with a barrier in each step."""
    compare_rods(bench, "two threads", "exchange", 400_000, ours(bench, 1), openmp(bench, "rod"), 1.0)


@benchmark
def crowd(bench: Bench) -> None:
    """Small members in 16 processes, with an exchange and an allreduce in each step."""
    def member_us(members: int, steps: int) -> float:
        return step_us("crowd", bench.size(steps, quick=10), members, [], ours(bench, 16)) / members

    bench.compare("Time a member and step", "µs", {"10,000 members": partial(member_us, 10_000, 200)},
                  {"100 members": partial(member_us, 100, 2000)}, at_most=1.0)


@benchmark
def messages(bench: Bench) -> None:
    """What each of 64 processes sends in a step, with two neighbours and six rounds of doubling."""
    def sent(mode: str) -> float:
        few, many = (traffic(ours(bench, 64), mode, steps, 8)[0] for steps in (100, bench.size(1100, quick=200)))
        return (many - few) / 64 / (1.1 * bench.size(1000, quick=100))  # A tenth as many steps warm up.

    bench.report("Tokens for each process and step", "",
                 {mode: partial(sent, mode) for mode in ("exchange", "allreduce")}, rounds=1)


@benchmark
def gradients(bench: Bench) -> None:
    """Conjugate gradients with the rows kept by two members, beside its MPI twin."""
    measure = partial(solving, bench.size(300_000, quick=2000), bench.size(150, quick=5), [])
    bench.compare("Time a step", "µs", {"CAP": partial(measure, ours(bench, 2, name="gradients"))},
                  {"Open MPI": partial(measure, under_mpirun(bench, "gradients_mpi", 2, False))})
    bench.compare("Lines", "", {"CAP": partial(code_lines, HERE / "gradients.pc")},
                  {"MPI": partial(code_lines, HERE / "gradients_mpi.c")}, at_most=0.99, rounds=1)
