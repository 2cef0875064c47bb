"""What encryption costs, and how a run grows with its processes and hosts."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import Bench, Skip, benchmark, check, execute
from runtime.contenders import Contender, built
from runtime.processes import gigabytes_a_second, round_trip_ns

WITH_HOSTS = Path(__file__).resolve().parents[2] / "test" / "cluster" / "with-hosts"


def with_hosts(bench: Bench, count: int) -> list[object]:
    bench.installed("/usr/sbin/sshd", "openssh-server")
    if os.geteuid() != 0:
        raise Skip("making network namespaces needs root")
    return [WITH_HOSTS, count]


@benchmark
def encryption(bench: Bench) -> None:
    """Tokens between two network namespaces, with TLS and without."""
    cnf = bench.scratch / "two.cnf"
    cnf.write_text('configuration { processes: A ("user"); B ("host1"); threads: "Peer[1]" (B); };')
    command = [*with_hosts(bench, 1), built(bench, "messages"), "--cap-config", cnf]
    encrypted, plain = Contender(command), Contender([*command, "--cap-transport", "plain"])
    trips, blocks = bench.size(20_000, quick=100), bench.size(1000, quick=20)
    bench.compare("Round trip between hosts", "ns", {"encrypted": partial(round_trip_ns, trips, encrypted)},
                  {"plain": partial(round_trip_ns, trips, plain)}, at_most=1.15)
    bench.report("1 MiB tokens between hosts", "GB/s", {"encrypted": partial(gigabytes_a_second, blocks, encrypted),
                                                        "plain": partial(gigabytes_a_second, blocks, plain)},
                 at_least=1.25)


def grow(bench: Bench, title: str, commands: dict[int, Sequence[object]]) -> None:
    usage = {}

    def seconds(count: int) -> float:
        visits, time, *usage[count] = execute(*commands[count]).output.split()
        check(int(visits) == count, f"the token visited {visits} processes of {count}")
        return float(time)

    bench.report(title, "s", {str(count): partial(seconds, count) for count in commands}, rounds=3)
    for count, figures in usage.items():
        bench.note("{}: the user process has {} descriptors, {} MiB of addresses and {} MiB; a worker {}, {} and {}"
                   .format(count, *figures))


@benchmark
def many_processes(bench: Bench) -> None:
    """Local processes start and pass a token round, under ulimit -n 1024 -v 2000000."""
    limits = [bench.installed("prlimit", "util-linux"), "--nofile=1024", f"--as={2_000_000 * 1024}"]
    grow(bench, "Start of so many processes", {
        count: [*limits, bench.program("bench/cluster/growth"), "--cap-processes", count, "--cap-threads", count]
        for count in bench.size([8, 125, 250, 500], quick=[8])})


@benchmark
def many_hosts(bench: Bench) -> None:
    """The same for hosts in network namespaces, each with a login through ssh and sshd."""
    grow(bench, "Start of so many hosts", {
        count: [*with_hosts(bench, count), bench.program("bench/cluster/growth"), "--cap-hosts", f"host[1-{count}]:1"]
        for count in bench.size([16, 32, 64, 128], quick=[2])})
