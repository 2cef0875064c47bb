"""`retry` through the loss of real processes. test_random_schedules.py does the same at random moments."""

import signal

import pytest
from support import plain_build_only, run

THREE = ["--cap-threads", "3", "--cap-processes", "3"]
FARM = str(sum(3 * i + 5 for i in range(400)))


@pytest.fixture
def play(built, tmp_path):
    def playing(*arguments):
        done = run(built("losses"), *arguments, cwd=tmp_path, timeout=60)
        return done.stdout.splitlines(), [line for line in done.stderr.splitlines() if line.startswith("losses: ")]
    return playing


@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_a_farm_outlives_all_its_workers_and_their_successors_have_the_shared_values(play, transport):
    lines, losses = play("farm", int(signal.SIGKILL), *THREE, "--cap-transport", transport)
    assert lines == [FARM] and len(losses) == 2 and all("SIGKILL" in line for line in losses)


@pytest.mark.parametrize("retries", [0, 2])
def test_a_part_that_always_crashes_fails_the_call_with_its_cause(play, retries):
    (failure, later), losses = play("crash", retries, *THREE)
    assert failure.startswith("lost: process B") and "SIGABRT" in failure and f"retry({retries})" in failure
    assert len(losses) == retries + 1 and later == FARM


def test_a_thread_comes_back_with_on_start_and_then_on_restart(play):
    assert play("restart", *THREE)[0] == ["11"]


def test_a_thread_with_variables_and_no_on_restart_stays_lost(play, tmp_path):
    assert play("tally", 0, *THREE)[0] == ["50"]
    (tmp_path / "died").unlink()
    assert play("tally", 1, *THREE)[0][0].startswith("lost: process B")


def test_a_call_that_has_left_the_lost_process_goes_on(play):
    bystander, victim, later = play("bystander", *THREE)[0]
    assert (bystander, later) == ("5", FARM) and victim.startswith("lost: process B")


def test_hints_go_back_so_that_a_lost_result_is_found_again(play):
    assert play("search", *THREE)[0] == ["100 100"]


@plain_build_only
def test_a_team_goes_back_to_its_last_saving_and_not_to_the_start(play):
    lines, losses = play("ring", "--cap-threads", 2, "--cap-processes", 2)
    assert sorted(lines) == sorted([str(13 * 2**2000 % 1000003), "step 0", "step 0"]) and len(losses) == 1
