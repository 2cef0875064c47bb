"""cap-life gives the same bytes when processes are killed, and when it resumes from a checkpoint."""

import os
import signal

import pytest
from life_support import LIFE, refusal
from running import Running, wait_until
from support import plain_build_only, run

SMALL = ["--soup", 5, "--size", "300x200", "--generations", 700]
LONG = ["--soup", 5, "--size", "2048x2048", "--generations", 30000]
APART = ["--cap-processes", 3, "--cap-threads", 3]


def saved(path, *arguments):
    done = run(LIFE, *arguments, "-o", path)
    return path.read_bytes(), done


@pytest.fixture(scope="module")
def long_result(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("life") / "a.rle", *LONG)[0]


def test_simulated_losses_change_nothing(tmp_path):
    expected, losses = saved(tmp_path / "a.rle", *SMALL)[0], 0
    for seed in range(1, 9):
        result, done = saved(tmp_path / "b.rle", *SMALL, *APART, "--cap-seed", seed, "--cap-lose", 2)
        assert result == expected, seed
        losses += bool(done.stderr)
    assert losses


@pytest.mark.parametrize("schedule", ["simple", "overlap"])
def test_the_papers_schedules_are_right_or_fail_after_a_loss(schedule):
    arguments = ["--soup", 5, "--size", "64x64", "--generations", 4, "--schedule", schedule, "-o", "-"]
    expected = run(LIFE, *arguments).stdout
    for seed in range(1, 9):
        done = run(LIFE, *arguments, *APART, "--cap-seed", seed, "--cap-lose", 1, status=None)
        assert done.stdout == expected if done.returncode == 0 else done.returncode == 1 and "process" in done.stderr


@plain_build_only
def test_killed_processes_change_nothing(long_result, tmp_path):
    with Running(LIFE, *LONG, *APART, "-o", tmp_path / "a.rle") as life:
        life.kill_a_worker()
        life.kill_a_worker()
        assert life.finish().count("\n") >= 2
    assert (tmp_path / "a.rle").read_bytes() == long_result


@plain_build_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_resumes_under_another_map(number, long_result, tmp_path):
    folder = tmp_path / "saved"
    arguments = [*LONG, "--cap-checkpoint", folder]
    (tmp_path / "a.rle").write_text("old")
    with Running(LIFE, *arguments, *APART, "-o", tmp_path / "a.rle", "--cap-checkpoint-every", 0.05) as life:
        wait_until(lambda: list(folder.glob("*.checkpoint")))
        life.process.send_signal(number)
        life.finish(-number)
    assert (tmp_path / "a.rle").read_text() == "old"
    result, done = saved(tmp_path / "a.rle", *arguments, "--cap-threads", 2)
    assert result == long_result and str(folder) in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["a.rle", "saved"] and not list(folder.glob("*.checkpoint"))


@pytest.mark.parametrize("option", [["--schedule", "simple"], ["--watch"]])
def test_a_run_that_cannot_be_saved_is_refused(option, tmp_path):
    assert "--schedule fast" in refusal(*SMALL, *option, "--cap-checkpoint", tmp_path, status=2)
