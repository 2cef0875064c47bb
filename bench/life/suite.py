"""cap-life beside Golly's QuickLife, and its schedules beside each other."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Bench, Done, Measure, benchmark, check, execute, first_cpus

SCHEDULES = ["simple", "overlap", "fast"]
RATE = "G/s"  # billions of cell updates a second


def life(bench: Bench, *arguments: object, cpus: int = 2, memory: bool = False) -> Done:
    return execute(bench.program("life/cap-life"), *arguments, cpus=first_cpus(cpus), memory=memory)


def golly(bench: Bench, path: Path, generations: int) -> Done:
    """One step over all the generations is QuickLife's fastest way."""
    return execute(bench.installed("bgolly", "golly"), "-a", "QuickLife", "-m", generations, "-i", max(generations, 1),
                   path)


def population(done: Done) -> int:
    """Both programs end with it."""
    return int(done.output.split()[-1].replace(",", ""))


def soup(side: int) -> list[object]:
    return ["--soup", 1, "--size", f"{side}x{side}"]


def soup_on_open_plane(bench: Bench, side: int) -> Path:
    path = bench.scratch / f"soup{side}.rle"
    if not path.exists():
        life(bench, *soup(side), "-o", path)
        path.write_text(re.sub(r":T\d+,\d+", "", path.read_text(), count=1))
    return path


def rate(side: int, generations: int, whole: Done, start: Done) -> float:
    """Leaves out what a run of no generations takes too: starting and loading."""
    return side * side * generations / max(whole.seconds - start.seconds, 1e-6) / 1e9


def life_rate(bench: Bench, side: int, generations: int, arguments: list[object], populations: set[int],
              cpus: int = 2) -> float:
    """All runs that share `populations` must end alike."""
    whole = life(bench, *arguments, "--generations", generations, cpus=cpus)
    populations.add(population(whole))
    check(len(populations) == 1, f"the populations differ: {populations}")
    return rate(side, generations, whole, life(bench, *arguments, cpus=cpus))


@benchmark
def dense(bench: Bench) -> None:
    """A soup on two cores, beside QuickLife on the open plane, where it is fastest."""
    side, generations = bench.size((4096, 1000), quick=(512, 100))
    path = soup_on_open_plane(bench, side)
    on_plane: set[int] = set()

    def quicklife() -> float:
        whole = golly(bench, path, generations)
        on_plane.add(population(whole))
        check(len(on_plane) == 1, f"the populations differ: {on_plane}")
        return rate(side, generations, whole, golly(bench, path, 0))

    title = f"{side}x{side} soup, {generations} generations"
    ours = {"cap-life": partial(life_rate, bench, side, generations, soup(side), set()),
            "cap-life, open plane": partial(life_rate, bench, side, generations, [path], on_plane)}
    bench.compare(title, RATE, ours, {"bgolly": quicklife}, rate=True, at_least=12)


@benchmark
def rules(bench: Bench) -> None:
    """Conway's rule and others, on one core and two."""
    side, generations = bench.size((4096, 1000), quick=(512, 100))
    measures: dict[str, Measure] = {}
    for rule in ["B3/S23", "B36/S23", "B3678/S34678"]:
        populations: set[int] = set()
        for cpus in (1, 2):
            measures[f"{rule}, CPUs: {cpus}"] = partial(life_rate, bench, side, generations,
                                                        [*soup(side), "--rule", rule], populations, cpus)
    bench.report(f"{side}x{side} soup, {generations} generations", RATE, measures)


@benchmark
def large(bench: Bench) -> None:
    """A world far larger than the caches: its speed and memory."""
    side, generations = bench.size((40960, 256), quick=(2048, 32))

    def bits_a_cell() -> float:
        return life(bench, *soup(side), "--generations", 2, memory=True).peak_mib * 2**23 / side**2

    bench.report(f"{side}x{side} soup, {generations} generations", RATE,
                 {"cap-life": partial(life_rate, bench, side, generations, soup(side), set())}, rounds=3)
    bench.report("Peak memory for each cell", "bits", {"cap-life": bits_a_cell}, at_most=2.2, rounds=1)


@benchmark
def loading(bench: Bench) -> None:
    """Reading RLE and counting its cells, from start to exit."""
    side = bench.size(4096, quick=512)
    path = soup_on_open_plane(bench, side)
    check(population(life(bench, path)) == population(golly(bench, path, 0)), "the populations differ")
    bench.compare(f"{side}x{side} soup, {path.stat().st_size / 1e6:.1f} MB", "s",
                  {"cap-life": lambda: life(bench, path).seconds},
                  {"bgolly": lambda: golly(bench, path, 0).seconds}, at_most=1)


@benchmark
def schedules(bench: Bench) -> None:
    """What overlap and fast gain over simple, between two processes that talk by TCP."""
    for side, generations in bench.size([(1024, 10000), (4096, 1000), (16384, 128)], quick=[(512, 50)]):
        populations: set[int] = set()
        arguments = [*soup(side), "--cap-processes", 2, "--cap-threads", 2, "--cap-transport", "tcp", "--schedule"]
        measures = {name: partial(life_rate, bench, side, generations, [*arguments, name], populations)
                    for name in SCHEDULES}
        simple = {"simple": measures.pop("simple")}
        bench.compare(f"{side}x{side} soup, {generations} generations", RATE, measures, simple, rate=True)


@benchmark
def team(bench: Bench) -> None:
    """The fast schedule between processes that talk by TCP, beside the build that --beside names."""
    cases = [(1024, 100000, 2), (1024, 40000, 8), (4096, 8000, 2), (16384, 512, 2)]
    for side, generations, processes in bench.size(cases, quick=[(512, 50, 2)]):
        arguments = [*soup(side), "--cap-processes", processes, "--cap-threads", processes, "--cap-transport", "tcp"]
        measure = partial(life_rate, side=side, generations=generations, arguments=arguments, populations=set())
        other = {"the other build": partial(measure, replace(bench, build=bench.beside))} if bench.beside else {}
        bench.compare(f"{side}x{side} soup, {generations} generations, {processes} processes", RATE,
                      {"cap-life": partial(measure, bench)}, other, rate=True)
