"""Random schedules give what a sequential evaluation gives, under every map, through losses of processes.

A failure anywhere ends its call, and so does a cancellation.

For a longer hunt: SCHEDULE_SEEDS=100 KILLED_RUNS=10 meson test -C build runtime/random_schedules
"""

import os
import random
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from random_schedules import write_program
from support import MAPS, compile_program, run

SEEDS = range(int(os.environ.get("SCHEDULE_SEEDS", "2")))
KILLED_RUNS = range(int(os.environ.get("KILLED_RUNS", "1")))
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


def children_of(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def kill_during_recoveries(process, chance, seen, errors):
    """Follows some losses with more: of any number of workers, at once or a little later."""
    for line in process.stderr:
        errors.append(line)
        time.sleep(chance.choice([0, 0, 0.001, 0.003]))
        workers = children_of(process.pid)
        seen.update(workers)
        for pid in workers if chance.random() < 0.4 else []:
            with suppress(OSError):
                descriptor = os.pidfd_open(pid)
                if pid in children_of(process.pid) and chance.random() < 0.6:
                    signal.pidfd_send_signal(descriptor, signal.SIGKILL)
                os.close(descriptor)


@pytest.mark.parametrize("number", KILLED_RUNS)
def test_agrees_through_kills_at_once_and_during_recovery(case, number):
    program, expected = case
    command = [program, "--cap-threads", "5", "--cap-processes", "4", "--cap-transport", ["auto", "tcp"][number % 2]]
    seen, errors = set(), []
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          env=os.environ | {"LOSS_ODDS": "800"}) as process:
        killer = threading.Thread(target=kill_during_recoveries, args=(process, random.Random(number), seen, errors))
        alarm = threading.Timer(100, process.kill)
        killer.start(), alarm.start()
        output = process.stdout.read()
        killer.join(), alarm.cancel()
    assert output == expected
    # A worker that is killed while the program ends may have taken output along, which the status then says.
    assert process.returncode in (0, 1) and all("SIGKILL" in line for line in errors), "".join(errors[-30:])
    assert not [pid for pid in seen if Path(f"/proc/{pid}/exe").resolve() == program]
