"""Each program of the tutorial gives the right answer under every map, and its picture shows its present schedule."""

import gzip
import hashlib
import itertools
import math
import os
import random
import re

import pytest
from support import BUILD, CAPC, MAPS, ROOT, plain_build_only, run

SOURCES = sorted(ROOT.glob("examples/*.pc"))
each_map = pytest.mark.parametrize("options", [*MAPS, ["--cap-threads", "3", "--cap-seed", "7"]], ids=" ".join)
# The picture that Prog. 8 of the paper defines.
PAPER_DIGEST = "a6f61595b02140f4d6e81583870a50f93ce1be51c0798f997583f7f072db6fba"


def example(name, *arguments, **options):
    program = BUILD / "examples" / name
    if not program.is_file():
        pytest.skip(f"examples/{name} is not built")
    return run(program, *arguments, **options).stdout


def jobs_per_server(printed):
    return [[int(count) for count in line.split(":")[1].split()] for line in printed.splitlines()]


@each_map
def test_hello(options):
    assert example("hello", "Ada", "Bo", *options).splitlines() == [
        "Hello, Ada, from Greeter. You are visitor 1.", "Hello, Bo, from Greeter. You are visitor 2."]


@each_map
def test_farm(options):
    assert example("farm", 100000, 777, *options) == "9592 primes below 100000\n"


@each_map
def test_pipeline(options):
    assert example("pipeline", 3, *options).startswith("3 loads in ")


@each_map
def test_gzip(options):
    # Noise is slow to compress and zeros are quick, so later blocks overtake earlier ones.
    data = b"".join(random.Random(block).randbytes(200_000) + bytes(500_000) for block in range(3))
    assert gzip.decompress(example("gzip", *options, input=data, text=False)) == data


@pytest.mark.parametrize("length", [0, 1, 256 * 1024])
def test_gunzip_reads_the_edge_cases(length):
    packed = example("gzip", input=b"x" * length, text=False)
    assert run("gunzip", input=packed, text=False).stdout == b"x" * length


@each_map
def test_survey(options):
    assert example("survey", *options, input="Tea for two,\r\n  two for TEA\n" * 500) == (
        "1000 lines, 3000 words, commonest letter o\n")


@pytest.mark.parametrize("options", [[], ["--cap-processes", "3"], ["--cap-config", "mandelbrot.cnf"]], ids=" ".join)
def test_mandelbrot_is_the_papers(options, tmp_path):
    example("mandelbrot", tmp_path / "paper.pgm", *options, cwd=ROOT / "examples")
    assert hashlib.sha256((tmp_path / "paper.pgm").read_bytes()).hexdigest() == PAPER_DIGEST


@each_map
def test_where(options):
    answers = re.findall(r"Worker\[(\d)\] is in process (\w+)", example("where", *options))
    assert [int(index) for index, _ in answers] == list(range(int(options[1])))
    assert len({process for _, process in answers}) == (int(options[3]) if "--cap-processes" in options else 1)


@each_map
def test_balance(options):
    in_turn, by_slot, on_demand = jobs_per_server(example("balance", 40, *options))
    assert in_turn == [10] * 4 and sum(by_slot) == sum(on_demand) == 40


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
@pytest.mark.parametrize("name", ["even.cnf", "uneven.cnf"])
def test_balance_maps(name):
    tallies = jobs_per_server(example("balance", 40, "--cap-config", ROOT / "examples" / name))
    assert [sum(tally) for tally in tallies] == [40] * 3


@each_map
@pytest.mark.parametrize("blocks", [1, 3])
def test_heat(options, blocks):
    angle = math.pi / (16 * blocks + 1)
    cooling = ((steps, 100 * math.cos(angle / 2) ** 2 * (0.2 + 0.8 * math.cos(angle)) ** steps)
               for steps in itertools.count(10, 10))
    steps, hottest = next(state for state in cooling if state[1] <= 90)
    assert example("heat", blocks, 90, *options) == (
        f"after {steps} steps the hottest cell is at {hottest:.4f} degrees, which is right\n")


@each_map
def test_loop(options):
    force, energy = sum(1 / gap**2 for gap in range(1, 300)), -sum((300 - gap) / gap for gap in range(1, 300))
    assert example("loop", 300, *options) == f"force on the first star {force:.4f}, energy {energy:.2f}\n"


@each_map
def test_reduction(options):
    assert example("reduction", 1000, *options) == "871 takes 178 steps\n"


@each_map
def test_search(options):
    places = [(town * 37 % 101, town * town * 53 % 97) for town in range(8)]
    trips = ([places[0], *order, places[0]] for order in itertools.permutations(places[1:]))
    shortest = min(sum(math.ceil(math.dist(a, b)) for a, b in zip(trip, trip[1:])) for trip in trips)
    assert example("search", 8, *options).startswith(f"{shortest} km, ")


@each_map
def test_integral(options):
    assert float(example("integral", "1e-7", *options).split()[3].rstrip(",")) == pytest.approx(math.pi, abs=1e-7)


@each_map
@pytest.mark.parametrize("keys", [2, 20000])
def test_sort(options, keys):
    assert example("sort", keys, *options) == f"{keys} keys, all there and in order\n"


@each_map
def test_race_loses_at_most_one_payment(options):
    assert example("race", *options) in ("balance 10\n", "balance 20\n")


def test_seeds_show_both_outcomes_of_the_race_and_repeat_them():
    outcomes = {example("race", "--cap-seed", seed): seed for seed in range(1, 21)}
    assert set(outcomes) == {"balance 10\n", "balance 20\n"}
    assert all(example("race", "--cap-seed", seed) == outcome for outcome, seed in outcomes.items())


@plain_build_only
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_tutorial_shows_the_current_graph(source):
    picture = f"images/graph-{source.stem}.svg"
    graph = run(CAPC, "--graph", f"examples/{source.name}", cwd=ROOT).stdout
    digest = hashlib.sha256(graph.encode()).hexdigest()[:16]
    assert f"<!-- DOT {digest} -->" in (ROOT / "docs" / picture).read_text(), "run scripts/draw-graphs"
    assert f"({picture})" in (ROOT / "docs" / "tutorial.md").read_text()
