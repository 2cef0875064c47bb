"""Tokens between two processes of one host, beside Open MPI."""

from collections.abc import Callable
from functools import partial

from harness import Bench, Measure, benchmark, check

from .contenders import Contender, built, farm_sum

MIB = 2**20
BLOCKS_IN_FLIGHT = 8
TOKEN_BYTES = 16

Job = Callable[[Contender], float]


def ours(bench: Bench, tcp: bool) -> Contender:
    return Contender([built(bench, "messages"), "--cap-processes", 2, "--cap-transport", "tcp" if tcp else "auto"])


def under_mpirun(bench: Bench, program: str, tcp: bool) -> Contender:
    settings = {"pml": "ob1", "btl": "self,tcp" if tcp else "self,vader", "btl_tcp_if_include": "lo",
                "oob_tcp_if_include": "lo"}
    env = {f"OMPI_MCA_{name}": value for name, value in settings.items()}
    mpirun = bench.installed("mpirun", "openmpi-bin")
    return Contender([mpirun, "--allow-run-as-root", "-n", 2, built(bench, program)], env)


def contest(bench: Bench, job: Job, tcp: bool) -> tuple[dict[str, Measure], dict[str, Measure]]:
    return {"CAP": partial(job, ours(bench, tcp))}, {"Open MPI": partial(job, under_mpirun(bench, "mpi", tcp))}


def round_trip_ns(count: int, contender: Contender) -> float:
    return contender.seconds("round-trip", count, 0, expected=2 * count) / count * 1e9


def gigabytes_a_second(count: int, contender: Contender, mode: str = "blocks") -> float:
    expected = sum(index % BLOCKS_IN_FLIGHT for index in range(count))
    return count * MIB / contender.seconds(mode, count, MIB, expected=expected) / 1e9


def millions_a_second(count: int, contender: Contender) -> float:
    return count / contender.seconds("stream", count, 0, expected=farm_sum(count, 0)) / 1e6


@benchmark
def local_round_trip(bench: Bench) -> None:
    """A 16-byte token to another process and back, through shared memory."""
    job = partial(round_trip_ns, bench.size(200_000, quick=100))
    bench.compare("Round trip, shared memory", "ns", *contest(bench, job, tcp=False), at_most=2)


@benchmark
def local_bandwidth(bench: Bench) -> None:
    """Tokens of 1 MiB to another process, eight in flight, through shared memory."""
    job = partial(gigabytes_a_second, bench.size(2000, quick=20))
    cap, mpi = contest(bench, job, tcp=False)
    cap["CAP, after small tokens"] = partial(job, ours(bench, tcp=False), "late-blocks")
    bench.compare("1 MiB tokens, shared memory", "GB/s", cap, mpi, rate=True, at_least=1)


@benchmark
def tcp_round_trip(bench: Bench) -> None:
    """A 16-byte token to another process and back, over loopback TCP."""
    job = partial(round_trip_ns, bench.size(10_000, quick=100))
    bench.compare("Round trip, TCP", "ns", *contest(bench, job, tcp=True), at_most=1.2)


@benchmark
def tcp_bandwidth(bench: Bench) -> None:
    """Tokens of 1 MiB, eight in flight, over loopback TCP."""
    job = partial(gigabytes_a_second, bench.size(1000, quick=20))
    bench.compare("1 MiB tokens, TCP", "GB/s", *contest(bench, job, tcp=True), rate=True, at_least=0.8)


@benchmark
def tcp_stream(bench: Bench) -> None:
    """16-byte tokens over TCP, 256 in flight. Ours also come back to be merged; MPI's go one way."""
    cap = partial(millions_a_second, bench.size(500_000, quick=1000), ours(bench, tcp=True))
    mpi = partial(millions_a_second, bench.size(40_000, quick=1000), under_mpirun(bench, "mpi", tcp=True))
    bench.compare("Small tokens, TCP", "M/s", {"CAP": cap}, {"Open MPI": mpi}, rate=True, at_least=15)


@benchmark
def start_and_end(bench: Bench) -> None:
    """The whole run of a program that starts a second process and exchanges two tokens with it."""
    def milliseconds(contender: Contender) -> float:
        return contender.checked("round-trip", 1, 0, expected=2).seconds * 1e3

    bench.compare("Start and end", "ms", *contest(bench, milliseconds, tcp=False), at_most=0.05)


@benchmark
def wire_bytes(bench: Bench) -> None:
    """What a farm token adds to its payload on the wire, as the kernel counts it. The paper's CAP added 24."""
    count = bench.size(100_000, quick=1000)

    def added() -> float:
        carried = int(ours(bench, tcp=True).run("wire", count, 0).output.split()[1])
        check(carried >= 2 * count * TOKEN_BYTES, "the sum is wrong, or the tokens did not cross TCP")
        return carried / (2 * count) - TOKEN_BYTES

    bench.report("Bytes added to a token, mean of both ways", "B", {"CAP": added}, rounds=1)


@benchmark
def mpi_transport(bench: Bench) -> None:
    """Our program under mpirun, beside plain MPI, both through shared memory."""
    cap, mpi = (under_mpirun(bench, program, tcp=False) for program in ("messages", "mpi"))
    jobs: list[tuple[str, str, Callable[[int, Contender], float], int]] = [
        ("Round trip over MPI", "ns", round_trip_ns, 100_000),
        ("1 MiB tokens over MPI", "GB/s", gigabytes_a_second, 1000),
        ("Small tokens over MPI", "M/s", millions_a_second, 500_000)]
    for title, unit, job, count in jobs:
        count = bench.size(count, quick=20)
        bench.compare(title, unit, {"CAP": partial(job, count, cap)}, {"Open MPI": partial(job, count, mpi)},
                      rate=unit != "ns", at_most=3 if unit == "ns" else None)
