"""The prediction for several hosts, beside runs of the proposed map over a network with a real delay."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from harness import Bench, Skip, benchmark, check, first_cpus, running

from .reading import report_of

NETWORK = "1 Gbit Ethernet"


@contextmanager
def wired(bench: Bench, hosts: int, network: Any) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The prefix that runs a command on the first host, and the environment with which it reaches the others."""
    if os.geteuid() != 0 or not os.path.exists("/dev/net/tun"):
        raise Skip("namespaces with tun devices take root")
    bench.installed("ip", "iproute2")
    with running(bench.program("bench/observe/wire"), hosts, network["latency"], network["bandwidth"],
                 stdout=subprocess.PIPE) as wire:
        assert wire.stdout
        paths = [wire.stdout.readline().decode().strip() for _ in range(hosts)]
        check(all(paths), "the network did not start")
        cpus = first_cpus(2)
        cases = "".join(f"192.0.2.{i + 1}) enter='nsenter --net={path} taskset -c {cpus[i % len(cpus)]}' ;;\n"
                        for i, path in enumerate(paths))
        shell = bench.scratch / "shell"
        shell.write_text(f'case $1 in\n{cases}*) exit 1 ;;\nesac\nshift\nexec $enter sh -c "$*"\n')
        yield ["nsenter", f"--net={paths[0]}"], {"CAP_REMOTE_SHELL": f"sh {shell}"}


def check_hosts(bench: Bench, title: str, hosts: int, command: list[object], threads: int = 1) -> None:
    """Each host has one CPU. The times are those in calls, since starting processes is not predicted."""
    one_cpu = first_cpus(1)

    def record() -> tuple[Any, Any, float]:
        report = report_of(bench, *command, "--cap-threads", threads, cpus=one_cpu)
        choice = [each["name"] for each in report["networks"]].index(NETWORK)
        proposal, = [each for each in report["proposals"] if each["hosts"] == hosts]
        outside = report["pathOutside"] * report["duration"] / report["replayed"]
        return report["networks"][choice], proposal["map"], (proposal["times"][choice] - outside) / 1e6

    def measure(prefix: list[str], env: dict[str, str]) -> float:
        report = report_of(bench, *prefix, *command, "--cap-config", "proposed.cnf", "--cap-transport", "plain",
                           cpus=one_cpu, env=env)
        return float(report["inCalls"]) / 1e6

    network, text, _ = record()
    (bench.scratch / "proposed.cnf").write_text(re.sub(r'"host(\d+)"', r'"192.0.2.\1"', text))
    with wired(bench, hosts, network) as (prefix, env):
        times = bench.report(f"{title}, on {hosts} hosts", "ms",
                             {"predicted": lambda: record()[2], "measured": partial(measure, prefix, env)})
    bench.note(f"the prediction is off by {100 * (times['predicted'] / times['measured'] - 1):+.0f}%")


@benchmark
def hosts_farms(bench: Bench) -> None:
    """Farms whose leaves sleep, so that two CPUs can stand for many hosts."""
    jobs = bench.size(400, quick=16)
    for title, hosts, threads, settings in [
        ("Jobs of 2 ms", 8, 1, f"jobs={jobs} sleep=2000"),
        ("The same with 64 KiB each way, which fills the link", 8, 1, f"jobs={jobs} sleep=2000 bytes=65536"),
        ("Rounds of 0.3 ms, where latency counts", 4, 4, f"rounds={jobs} jobs=4 sleep=300 in-turn=1"),
    ]:
        check_hosts(bench, title, hosts, [bench.program("bench/observe/subject"), *settings.split()], threads)


@benchmark
def hosts_programs(bench: Bench) -> None:
    """cap-mandelbrot and cap-life, on two hosts."""
    side, generations = bench.size((2048, 400), quick=(256, 10))
    check_hosts(bench, "cap-mandelbrot", 2, [bench.program("mandelbrot/cap-mandelbrot"), "--size", f"{side}x{side}",
                                             "--iterations", 4000, "-o", "picture.png"], 2)
    check_hosts(bench, "cap-life", 2, [bench.program("life/cap-life"), "--soup", 1, "--size", f"{2 * side}x{2 * side}",
                                       "--generations", generations], 2)
