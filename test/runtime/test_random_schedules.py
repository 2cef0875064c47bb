"""Random schedules give what a sequential evaluation gives, under every map, through losses of processes.

A failure anywhere ends its call, and so does a cancellation.

For a longer hunt: SCHEDULE_SEEDS=100 meson test -C build runtime/random_schedules
"""

import os
from pathlib import Path

import pytest
from random_schedules import write_program
from support import MAPS, compile_program, run

SEEDS = range(int(os.environ.get("SCHEDULE_SEEDS", "2")))
SCATTERED = """configuration {
processes: A ("user"); B ("localhost"); C ("localhost");
threads: "Main" (C); "Worker[0..3]" (B, C); "Fixed[1]" (B); "Node[0]" (B); "Node[1].Cell[*]" (A, C);
};"""
OPTIONS = MAPS + [["--cap-seed", "1"], ["--cap-seed", "2", "--cap-threads", "7"], ["--cap-config", "scattered.cnf"],
                  ["--cap-config", "scattered.cnf", "--cap-transport", "tcp"]]


@pytest.fixture(scope="module", params=SEEDS)
def case(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("schedules")
    text, expected = write_program(request.param, 12)
    (folder / "random.pc").write_text(text)
    (folder / "scattered.cnf").write_text(SCATTERED)
    return compile_program(folder / "random", folder / "random.pc", "-O0", f"-I{Path(__file__).parent}"), expected


@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_agrees_with_sequential_evaluation(case, options):
    program, expected = case
    done = run(program, *options, cwd=program.parent, timeout=60)
    assert (done.stdout, done.stderr) == (expected, "")


def assert_survives(case, *options, **more):
    """Returns the number of losses."""
    program, expected = case
    done = run(program, *options, cwd=program.parent, timeout=100, **more)
    assert done.stdout == expected
    assert all("process" in line and ("lost" in line or "SIGKILL" in line) for line in done.stderr.splitlines())
    return len(done.stderr.splitlines())


@pytest.mark.parametrize("placing", [["--cap-config", "scattered.cnf"], ["--cap-threads", "5", "--cap-processes", "4"]],
                         ids=" ".join)
def test_agrees_through_simulated_losses(case, placing):
    assert sum(assert_survives(case, *placing, "--cap-seed", seed, "--cap-lose", 200) for seed in range(3)) > 20


@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_agrees_through_real_losses(case, transport):
    options = ["--cap-config", "scattered.cnf", "--cap-transport", transport]
    assert assert_survives(case, *options, env={"LOSS_ODDS": "600"}) > 0
