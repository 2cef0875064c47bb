"""Processes of one host: starting, messages, output and ending."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from subject import (EXCHANGE, SUBJECT, all_to_all, check_lines, marks, outcome, places, processes, started, write_map,
                     write_script)
from support import SANITIZED, plain_build_only, run

transports = pytest.mark.parametrize("transport", ["auto", "tcp"])


@transports
def test_messages_of_all_shapes_arrive_whole_and_in_order(transport):
    assert run(EXCHANGE, "--cap-processes", 3, "--cap-transport", transport).stdout == "3 processes agree\n"


@transports
def test_many_processes_finish_an_all_to_all(tmp_path, transport):
    count = 6 if SANITIZED else 64
    assert outcome(tmp_path, SUBJECT, *processes(count), "--cap-transport", transport, "all-to-all") == (
        all_to_all(count), "")


@plain_build_only
def test_a_low_limit_on_open_files_is_raised_or_reported(tmp_path):
    command = [SUBJECT, *processes(24), "all-to-all"]
    assert outcome(tmp_path, "prlimit", "--nofile=40:1000", *command)[0] == all_to_all(24)
    _, errors = outcome(tmp_path, "prlimit", "--nofile=40:40", *command, status=1)
    assert "Too many open files: raise the limit of 40 (ulimit -n)" in errors


@plain_build_only
@transports
def test_five_hundred_processes_run_within_usual_limits(tmp_path, transport):
    output, errors = outcome(tmp_path, "prlimit", "--nofile=1024", f"--as={2_000_000 << 10}", SUBJECT, *processes(500),
                             "--cap-transport", transport, "where:*", "pass:499:100", "carry:321:20")
    assert len({place.pid for place in places(output).values()}) == 500 and errors == ""
    assert "pass 499100\n" in output and f"carry {marks(20)}\n" in output


@plain_build_only
def test_small_tokens_do_not_leave_a_ring_in_crumbs():
    measure = ["main-switches", "ship:1:200", "main-switches"]
    output = run("taskset", "-c", min(os.sched_getaffinity(0)), SUBJECT, *processes(2), "ship:1:20", *measure,
                 "trickle:1:20000", *measure).stdout
    first, second, third, fourth = map(int, re.findall(r"switches (\d+)", output))
    assert fourth - third < 3 * (second - first) + 1000


@plain_build_only
@pytest.mark.parametrize("limit", [0, 1 << 20, 5 << 20])
def test_a_limit_on_the_size_of_files_does_not_stop_a_run(tmp_path, limit):
    output, _ = outcome(tmp_path, "prlimit", f"--fsize={limit}", SUBJECT, *processes(3), "all-to-all", "carry:1:8")
    assert output == f"{all_to_all(3)}carry {marks(8)}\n"


@plain_build_only
def test_on_an_older_kernel_too_workers_inherit_none_of_the_programs_files(tmp_path):
    older = tmp_path / "older.so"
    run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", Path(__file__).with_name("no_close_range.c"), "-o", older)
    output, _ = outcome(tmp_path, "sh", "-c", 'exec "$@" 9>open', "sh", SUBJECT, *processes(2), "command:0",
                        "command:1", env={"LD_PRELOAD": str(older),
                                          "SUBJECT_COMMAND": "[ -e /proc/self/fd/9 ]; echo $?"})
    assert output == "0\n1\n"


@plain_build_only
def test_workers_have_the_stacks_of_the_user_process(tmp_path):
    small = write_script(tmp_path / "small", f'ulimit -S -s 256; exec "{SUBJECT}"')
    outcome(tmp_path, SUBJECT, *write_map(tmp_path, f'"localhost", "{small}"'), "use-stack:1:1000")


@plain_build_only
@transports
def test_a_token_of_three_gibibytes_crosses(tmp_path, transport):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 12 << 30:
        pytest.skip("this needs 12 GiB of memory")
    done = run(SUBJECT, *processes(2), "--cap-transport", transport, "carry:1:3072")
    assert done.stdout == f"carry {marks(3072)}\n"


def test_workers_start_as_the_program_did_whatever_main_has_changed(tmp_path):
    output, _ = outcome(tmp_path, SUBJECT, *processes(2), "move", "where:*", env={"SUBJECT_WORD": "it's original"})
    user, worker = places(output)[0], places(output)[1]
    assert (user.folder, user.word) == ("/", "changed")
    assert (worker.parent, worker.folder, worker.word) == (user.pid, str(tmp_path), "it's original")


def test_workers_run_this_executable_even_if_its_file_is_replaced(tmp_path):
    program = shutil.copy(SUBJECT, tmp_path / "the program")
    with started(tmp_path, program, *processes(2), "wait", "all-to-all") as subject:
        subject.read_until("waiting")
        write_script(tmp_path / "other", "exit 7").replace(program)
        subject.go_on()
        subject.finish(0)
    assert subject.output.endswith(all_to_all(2))


def test_loopback_hosts_are_children_and_may_be_run_by_a_script(tmp_path):
    script = write_script(tmp_path / "a script", f'SUBJECT_WORD=wrapped "{SUBJECT}"')
    cnf = write_map(tmp_path, '"127.0.0.1"', '"::1"', f'"localhost", "{script}"')
    found = places(outcome(tmp_path, SUBJECT, *cnf, "where:*", env={"CAP_REMOTE_SHELL": "false"})[0])
    assert found[1].parent == found[2].parent == found[0].pid
    assert found[3].word == "wrapped"


def test_a_leaf_may_run_another_cap_program(tmp_path):
    command = f'"{SUBJECT}" --cap-processes 2 --cap-threads 2 all-to-all'
    assert outcome(tmp_path, SUBJECT, *processes(2), "command:1", env={"SUBJECT_COMMAND": command})[0] == all_to_all(2)


def test_output_comes_in_whole_lines(tmp_path):
    check_lines(*outcome(tmp_path, SUBJECT, *processes(4), "lines:*:4000"), workers=range(4), count=4000)


def test_long_and_unfinished_lines_arrive(tmp_path):
    output, _ = outcome(tmp_path, SUBJECT, *processes(3), "long-line:*:1000000")
    assert sorted(output.splitlines()) == [f"{worker:01000}" * 1000 for worker in range(3)]
    assert outcome(tmp_path, SUBJECT, *processes(2), "unfinished:1:5")[0] == "unfinished 5"


def test_output_arrives_after_main_has_closed_its_own(tmp_path):
    check_lines(*outcome(tmp_path, SUBJECT, *processes(2), "lines:1:2000", "close-output"), workers=[1], count=2000)


def test_closed_standard_streams_do_no_harm(tmp_path):
    outcome(tmp_path, "sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", SUBJECT, *processes(3), "lines:*:100", "all-to-all")


@plain_build_only
def test_a_reader_that_pauses_is_not_a_lost_process(tmp_path):
    with started(tmp_path, SUBJECT, *processes(2), "--cap-timeout", 2, "lines:1:20000") as subject:
        time.sleep(2.6)
        errors = subject.finish(0)
    check_lines(subject.output, errors, workers=[1], count=20000)


def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        done = subprocess.run([SUBJECT, *map(str, processes(2)), "where:1"], stdout=full, stderr=subprocess.PIPE)
    assert b"cannot write the output of other processes: No space left on device" in done.stderr


@pytest.mark.parametrize("worker, status", [(0, 3), (2, 3), (1, 0)])
def test_exit_in_any_leaf_ends_the_program(tmp_path, worker, status):
    steps = [f"exit:{worker}:{status}", "all-to-all"]
    assert outcome(tmp_path, SUBJECT, *processes(3), *steps, status=status) == ("leaving\n", "")


def test_exit_in_all_leaves_at_once_loses_no_earlier_output(tmp_path):
    for _ in range(3):
        output, errors = outcome(tmp_path, SUBJECT, "--cap-processes", 2, "--cap-threads", 8, "lines:1:1000",
                                 "exit:*:5", status=5)
        check_lines(output.replace("leaving\n", ""), errors, workers=[1], count=1000)


@plain_build_only
def test_exit_in_a_forked_child_is_its_own(tmp_path):
    assert outcome(tmp_path, SUBJECT, *processes(2), "child-exits:*:4", "all-to-all")[0] == all_to_all(2)


def test_a_worker_that_fails_as_it_ends_fails_the_run(tmp_path):
    output, errors = outcome(tmp_path, SUBJECT, *processes(2), "spoil-exit:1", "all-to-all", status=1)
    assert output == all_to_all(2) and "on localhost exited with status 9" in errors


def test_a_program_may_ignore_its_children(tmp_path):
    assert outcome(tmp_path, SUBJECT, *processes(2), "ignore-children", "all-to-all") == (all_to_all(2), "")


def test_every_process_is_in_the_trace(tmp_path):
    outcome(tmp_path, SUBJECT, *processes(3), "--cap-trace", "trace.json", "all-to-all", "exit:1:0")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    stamps = [event["pid"] for event in events if event["ph"] == "X" and "Stamp" in event["name"]]
    assert sorted(stamps.count(pid) for pid in set(stamps)) == [6, 6, 6]
