"""Oblique trilinear slices of an RGB cube over HTTP, for one client."""

import os
import random
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from harness import Bench, Done, benchmark, check, execute, running

from .planes import Plane, random_planes, sweep
from .reslice import Reslice

PROGRAM = "examples/slice-server/cap-slice"


class Client:
    def __init__(self, port: int, pid: int, side: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.pid, self.side = pid, side

    def cut(self, plane: Plane, ending: str = "pnm", pixels: int = 0, method: str = "GET") -> bytes:
        self.connection.request(method, plane.path(self.side, pixels or self.side, ending))
        response = self.connection.getresponse()
        check(response.status == 200, f"the server answered {response.status}")
        return response.read()

    def peak_mib(self) -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) // 1024


def import_cube(program: Path, volume: Path, store: Path, side: int) -> Done:
    return execute(program, "import", volume, store, "--raw", f"rgb:{side},{side},{side}", memory=True)


def prepare(bench: Bench) -> tuple[Path, Path, int]:
    """The volume, which is noise, its store, and its side."""
    volume, store, side = bench.scratch / "cube.raw", bench.scratch / "store", bench.size(512, quick=96)
    if not store.exists():
        generator = random.Random(1)
        with volume.open("wb") as file:
            for _ in range(side):
                file.write(generator.randbytes(3 * side * side))
            os.fsync(file.fileno())
        done = import_cube(bench.program(PROGRAM), volume, store, side)
        bench.note(f"imported {3 * side ** 3 >> 20} MiB, holding {done.peak_mib:.0f} MiB")
    return volume, store, side


@contextmanager
def serving(bench: Bench, *options: object, other: Path | None = None) -> Iterator[Client]:
    """`other` is another build, which serves a store of its own making."""
    volume, store, side = prepare(bench)
    program = other / PROGRAM if other else bench.program(PROGRAM)
    if other:
        import_cube(program, volume, store := bench.scratch / "other", side)
    with running(program, "serve", store, "--port", 0, *options, stdout=subprocess.PIPE) as process:
        assert process.stdout
        ports = re.findall(rb":(\d+)/", process.stdout.readline())
        check(ports, "the server did not start")
        client = Client(int(ports[-1]), process.pid, side)
        with closing(client.connection):
            yield client


def rate(cut: Callable[[Plane], object], planes: list[Plane]) -> float:
    start = time.perf_counter()
    for plane in planes:
        cut(plane)
    return len(planes) / (time.perf_counter() - start)


def forget(store: Path) -> None:
    """Drops the store from the kernel's page cache."""
    for path in store.glob("*/*.extents"):
        with path.open("rb") as stripe:
            os.posix_fadvise(stripe.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@benchmark
def warm(bench: Bench) -> None:
    """Slices of a cached volume, beside vtkImageReslice."""
    volume, _, side = prepare(bench)
    peer = Reslice(volume, side, len(os.sched_getaffinity(0)))
    scattered = random_planes(side, bench.size(100, quick=3))
    with serving(bench) as client:
        theirs = peer.cut(scattered[0], False).tobytes()
        ours = client.cut(scattered[0])[-len(theirs):]
        check(max(abs(a - b) for a, b in zip(ours, theirs)) <= 1, "the slice differs from VTK's")
        for title, planes in [("A new angle each time", scattered), ("Moving through", sweep(side, len(scattered)))]:
            rate(client.cut, planes)
            bench.compare(title, "/s", {"cap-slice, over HTTP": partial(rate, client.cut, planes)},
                          {name: partial(rate, partial(peer.cut, pooled=pooled), planes)
                           for name, pooled in [("VTK, own threads", False), ("VTK, thread pool", True)]},
                          rate=True, at_least=5)


@benchmark
def importing(bench: Bench) -> None:
    """An import, until it is safely on disk. The target is for --beside a build of 1.0."""
    volume, _, side = prepare(bench)

    def afresh(build: Path) -> float:
        shutil.rmtree(bench.scratch / "imported", ignore_errors=True)
        return import_cube(build / PROGRAM, volume, bench.scratch / "imported", side).seconds

    bench.compare("The cube", "s", {"cap-slice": partial(afresh, bench.build)},
                  {"the other build": partial(afresh, bench.beside)} if bench.beside else {}, at_most=1)


@benchmark
def formats(bench: Bench) -> None:
    """The formats that the page uses. The target is for --beside a build of 1.0."""
    planes = random_planes(prepare(bench)[2], bench.size(50, quick=3))
    with ExitStack() as servers:
        clients = {"cap-slice": servers.enter_context(serving(bench))}
        if bench.beside:
            clients["the other build"] = servers.enter_context(serving(bench, other=bench.beside))
        for client in clients.values():
            rate(client.cut, planes)
        for ending, target in [("png", 2.5), ("jpg", None)]:
            rates = {name: partial(rate, partial(client.cut, ending=ending), planes)
                     for name, client in clients.items()}
            bench.compare(f".{ending}", "/s", {"cap-slice": rates.pop("cap-slice")}, rates, rate=True, at_least=target)


@benchmark
def apart(bench: Bench) -> None:
    """The disk in a process of its own."""
    planes = random_planes(prepare(bench)[2], bench.size(50, quick=3))
    config = bench.scratch / "apart.cnf"
    config.write_text('configuration { processes: A ("user"); B ("localhost"); threads: "Storage[0]" (B); };')
    with serving(bench, "--cap-config", config) as client:
        rate(client.cut, planes)
        bench.report("A new angle each time", "/s", {"two processes": partial(rate, client.cut, planes)})


@benchmark
def cold(bench: Bench) -> None:
    """Slices straight from the disk: reading and computing overlap."""
    _, store, side = prepare(bench)
    planes = random_planes(side, bench.size(8, quick=1))

    def milliseconds(client: Client, pixels: int, from_disk: bool) -> float:
        """HEAD cuts the slice without sending it."""
        total = 0.0
        for plane in planes:
            if from_disk:
                forget(store)
            total += 1000 / rate(partial(client.cut, pixels=pixels, method="HEAD"), [plane])
        return total / len(planes)

    with serving(bench, "--cache", 0) as uncached:
        bench.report("One slice", "ms", {"from the disk": partial(milliseconds, uncached, side, True)})

    # The same square with few pixels is nearly all reading; with many, from the cache, it is all computing.
    # Reading takes CPU time too, which nothing can hide once cutters fill every CPU, so here there is one cutter.
    with serving(bench, "--cache", 0, "--cap-threads", 1) as uncached, serving(bench, "--cap-threads", 1) as cached:
        milliseconds(cached, 6 * side, False)
        times = bench.report("One slice, with one cutter", "ms", {
            "reading alone": partial(milliseconds, uncached, side // 4, True),
            "computing alone": partial(milliseconds, cached, 6 * side, False),
            "both": partial(milliseconds, uncached, 6 * side, True)})
    bench.note(f"one after the other would take {times['reading alone'] + times['computing alone']:.1f} ms")


@benchmark
def small_cache(bench: Bench) -> None:
    """A volume ten times the cache. The kernel's page cache holds the store."""
    side = prepare(bench)[2]
    cache, count = 3 * side ** 3 // 10, bench.size(50, quick=3)
    with serving(bench, "--cache", cache) as client:
        rate(client.cut, random_planes(side, count))
        bench.report(f"--cache {cache >> 20}M", "/s", {
            "a new angle each time": partial(rate, client.cut, random_planes(side, count)),
            "moving through": partial(rate, client.cut, sweep(side, 2 * count))})
        bench.note(f"the server held at most {client.peak_mib()} MiB")
