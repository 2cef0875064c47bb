"""Whatever goes wrong with a local process, the run ends or reaches `else`, says why, and leaves nothing behind."""

import os
import signal
import time

import pytest
from subject import EXCHANGE, SUBJECT, all_to_all, outcome, started, write_map, write_script
from support import plain_build_only

transports = pytest.mark.parametrize("transport", ["auto", "tcp"])
IN_LEAF = "in WorkerT::Perform on thread Worker[1]"


@pytest.fixture
def cnf(tmp_path):
    return write_map(tmp_path, '"localhost"', '"localhost"')


@pytest.mark.parametrize("step, cause", [
    ("touch:1:16", f"crashed with SIGSEGV (Segmentation fault) {IN_LEAF}"),
    ("insist:1:0", f"crashed with SIGABRT (Aborted) {IN_LEAF}"),
    pytest.param("recurse:1", f"crashed with SIGSEGV (stack overflow) {IN_LEAF}", marks=plain_build_only),
    ("signal:1:9", "was killed by SIGKILL"),
    ("signal:1:15", "was killed by SIGTERM"),
    ("vanish:1:0", "exited with status 0"),
])
def test_a_dying_worker_ends_the_run(tmp_path, cnf, step, cause):
    output, errors = outcome(tmp_path, SUBJECT, *cnf, step, "all-to-all", status=1)
    assert f"process B on localhost {cause}" in errors
    assert ("last words" in output, "number == 42" in errors) == (step.startswith("touch"), step.startswith("insist"))
    assert "all-to-all" not in output


@transports
def test_after_a_loss_else_runs_and_the_survivors_work(tmp_path, cnf, transport):
    steps = ["try-signal:1:9", "pass:2:0", "try-nothing:1", "pass:0:2"]
    output, errors = outcome(tmp_path, SUBJECT, *cnf, "--cap-transport", transport, *steps)
    first, second, third, fourth = output.splitlines()
    assert first.startswith("failed: process B on localhost was killed by SIGKILL")
    assert (second, third, fourth, errors) == ("pass 2000", first, "pass 2", first.replace("failed", "subject") + "\n")


def test_a_loss_is_told_while_the_call_still_waits(tmp_path, cnf):
    with started(tmp_path, SUBJECT, *cnf, "where:1", "hang:*") as subject:
        subject.read_until("hanging", 3)
        os.kill(subject.places(1)[1].pid, signal.SIGKILL)
        assert subject.process.stderr.readline().startswith(b"subject: process B on localhost was killed by SIGKILL")
        subject.process.kill()


@plain_build_only
def test_a_crash_in_the_user_process_names_the_function(tmp_path, cnf):
    _, errors = outcome(tmp_path, SUBJECT, *cnf, "touch:0:16", status=-signal.SIGSEGV)
    assert errors == "subject: crashed with SIGSEGV (Segmentation fault) in WorkerT::Perform on thread Worker[0]\n"


@plain_build_only
@transports
def test_a_worker_out_of_memory_says_so(tmp_path, cnf, transport):
    steps = ["limit-memory:1:64", "carry:1:200"]
    _, errors = outcome(tmp_path, SUBJECT, *cnf, "--cap-transport", transport, *steps, status=1)
    assert "process B on localhost: out of memory" in errors


@transports
def test_a_worker_killed_amid_bulk(tmp_path, cnf, transport):
    with started(tmp_path, SUBJECT, *cnf, "--cap-transport", transport, "where:1", "ship:1:1000000") as subject:
        worker = subject.places(1)[1].pid
        time.sleep(0.1)
        os.kill(worker, signal.SIGKILL)
        assert "process B on localhost was killed by SIGKILL" in subject.finish(1)


@plain_build_only
def test_a_forked_child_does_not_hide_its_parents_death(tmp_path, cnf):
    assert "was killed by SIGKILL" in outcome(tmp_path, SUBJECT, *cnf, "leave-child:1", "signal:1:9", status=1)[1]


@pytest.mark.parametrize("number, to_group", [(signal.SIGKILL, False), (signal.SIGTERM, False), (signal.SIGINT, True)])
def test_workers_go_quietly_with_the_user_process(tmp_path, cnf, number, to_group):
    shared_before = set(os.listdir("/dev/shm"))
    with started(tmp_path, SUBJECT, *cnf, "hang:*") as subject:
        subject.read_until("hanging", 3)
        mapped = open(f"/proc/{subject.process.pid}/maps").read()
        (os.killpg if to_group else os.kill)(subject.process.pid, number)
        assert subject.finish(-number) == ""
    assert not [name for name in set(os.listdir("/dev/shm")) - shared_before if name in mapped]
    assert os.listdir(tmp_path) == ["map.cnf"]


def test_a_program_that_handles_ctrl_c_keeps_its_workers(tmp_path, cnf):
    with started(tmp_path, SUBJECT, *cnf, "catch-interrupt", "nothing:*", "wait", "all-to-all") as subject:
        subject.read_until("waiting")
        os.killpg(subject.process.pid, signal.SIGINT)
        subject.go_on()
        assert subject.finish(0) == ""
    assert subject.output.endswith(all_to_all(3))


def test_output_closed_early_ends_the_run(tmp_path, cnf):
    pipeline = 'set -o pipefail; "$@" | head -n 1'
    assert outcome(tmp_path, "bash", "-c", pipeline, "bash", SUBJECT, *cnf, "flood:2", status=128 + signal.SIGPIPE) == (
        "flood 0\n", "")


@plain_build_only
def test_a_stopped_worker_is_reported_after_the_time_out(tmp_path, cnf):
    _, errors = outcome(tmp_path, SUBJECT, *cnf, "--cap-timeout", 2, f"signal:1:{signal.SIGSTOP:d}", status=1)
    assert "process B on localhost has been silent for 2 s (--cap-timeout)" in errors


@plain_build_only
def test_long_leaves_and_a_suspended_job_are_not_silence(tmp_path, cnf):
    options = [*cnf, "--cap-timeout", 1.5, "--cap-transport", "tcp"]
    with started(tmp_path, SUBJECT, *options, "compute:1:2000", "wait", "all-to-all") as subject:
        subject.read_until("waiting")
        os.killpg(subject.process.pid, signal.SIGSTOP)
        time.sleep(2)
        os.killpg(subject.process.pid, signal.SIGCONT)
        time.sleep(0.3)
        subject.go_on()
        assert subject.finish(0) == ""


@pytest.mark.parametrize("executable, cause", [
    ("/no/such/file", "cannot be started: /no/such/file: No such file or directory"),
    ("/bin/true", "exited with status 0 before it joined the run"),
    (EXCHANGE, f"is a different build: {EXCHANGE} has other tokens"),
])
def test_a_worker_that_cannot_start(tmp_path, executable, cause):
    cnf = write_map(tmp_path, '"localhost"', f'"localhost", "{executable}"')
    assert f"process C on localhost {cause}" in outcome(tmp_path, SUBJECT, *cnf, "try-nothing:0", status=1)[1]


def test_a_worker_that_never_answers(tmp_path):
    cnf = write_map(tmp_path, f'"localhost", "{write_script(tmp_path / "mute", "exec sleep 60")}"')
    _, errors = outcome(tmp_path, SUBJECT, *cnf, "--cap-timeout", 0.3, "all-to-all", status=1)
    assert "process B on localhost did not answer within 0.3 s" in errors
