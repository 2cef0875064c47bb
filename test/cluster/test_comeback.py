"""What surviving rests on: starting lost processes again, and the last words before an exit or a signal."""

import os
import signal

import pytest
from subject import COMEBACK, LOGIN, SUBJECT, outcome, remote_shell, started, working_in, write_hosts, write_script
from support import plain_build_only

transports = pytest.mark.parametrize("transport", ["auto", "tcp"])


def rounds(output):
    return [line for line in output.splitlines() if "messages" in line]


@transports
def test_lost_processes_come_back_and_reach_everybody(tmp_path, transport):
    output, errors = outcome(tmp_path, COMEBACK, "--cap-processes", 4, "--cap-transport", transport,
                             "9:1", "9:1", "6:2,3", *["9:1,2,3"] * 5)
    assert rounds(output) == [f"9 messages, {count} replacements" for count in [0, 1, 1, 3, 3, 3, 3, 3, 3]]
    assert errors.count("\n") == output.count("is back") == 19
    assert "process C on localhost crashed with SIGABRT" in errors


def test_they_come_back_on_other_hosts_with_no_new_login(tmp_path):
    cnf = write_hosts(tmp_path, '"one"', '"one"', '"two"', '"localhost"')
    output, _ = outcome(tmp_path, COMEBACK, *cnf, "9:1", "9:3", "9:1,2,3,4",
                        env=remote_shell(tmp_path, f"echo $1 >>{tmp_path}/logins; {LOGIN}"))
    assert rounds(output) == [f"16 messages, {count} replacements" for count in [0, 1, 2, 4]]
    assert sorted((tmp_path / "logins").read_text().split()) == ["one", "two"]


@pytest.mark.parametrize("lets_in, answer, last", [(True, "is back", 4), (False, "stays lost", 1)])
def test_a_login_that_has_ended_is_tried_again(tmp_path, lets_in, answer, last):
    login = f"cd {tmp_path}; [ -e refuse ] && exit 255; echo $$ >$1; {LOGIN}"
    with started(tmp_path, COMEBACK, *write_hosts(tmp_path, '"one"', '"two"'), "wait",
                 env=remote_shell(tmp_path, login)) as run:
        run.read_until("messages")
        if not lets_in:
            (tmp_path / "refuse").touch()
        os.kill(int((tmp_path / "one").read_text()), signal.SIGKILL)
        errors = run.finish(0)
    assert f"B {answer}\n{last} messages" in run.output and ("it stays lost" in errors) != lets_in


@plain_build_only
def test_a_silent_process_is_ended_before_its_successor_starts(tmp_path):
    output, errors = outcome(tmp_path, COMEBACK, "--cap-processes", 3, "--cap-timeout", 1.5, f"{signal.SIGSTOP:d}:1")
    assert rounds(output)[1] == "4 messages, 1 replacements" and "has been silent" in errors


def test_a_successor_that_cannot_start_is_no_second_loss(tmp_path):
    once = write_script(tmp_path / "once", f'mkdir started 2>/dev/null && exec "{COMEBACK}"')
    output, errors = outcome(tmp_path, COMEBACK, *write_hosts(tmp_path, f'"localhost", "{once}"', '"localhost"'),
                             "9:1", "9:2")
    assert "B stays lost\n1 messages, 0 replacements\nC is back\n1 messages, 1 replacements" in output
    assert "process B on localhost exited with status 1 before it joined the run; it stays lost" in errors


@plain_build_only
def test_the_workers_of_a_local_keeper_come_back_too(tmp_path):
    output, _ = outcome(tmp_path, COMEBACK, "--cap-processes", 70, "9:3,64,69")
    assert rounds(output) == [f"{69 * 69} messages, {count} replacements" for count in [0, 3]]


def test_every_process_stops_at_exit(tmp_path):
    output, _ = outcome(tmp_path, COMEBACK, *write_hosts(tmp_path, '"one"', '"localhost"'), env=remote_shell(tmp_path))
    assert sorted(output.splitlines()[1:]) == ["A stops", "B stops", "C stops"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_workers_outlast_a_signal_to_all_while_the_run_is_saved(tmp_path, number):
    cnf = write_hosts(tmp_path, '"one"', '"localhost"')
    with started(tmp_path, COMEBACK, *cnf, "--cap-checkpoint", "saved", "pause", env=remote_shell(tmp_path)) as run:
        run.read_until("messages")
        os.killpg(run.process.pid, number)
        assert run.finish(-number) == ""
    assert run.output.endswith(f"replacements\nsaved after signal {number:d}\n")


def test_a_worker_that_alone_is_terminated_still_ends(tmp_path):
    output, errors = outcome(tmp_path, COMEBACK, "--cap-processes", 2, "--cap-checkpoint", "saved", "15:1")
    assert "B is back" in output and "was killed by SIGTERM" in errors


def test_a_run_that_a_signal_ends_writes_its_report(tmp_path):
    with started(tmp_path, SUBJECT, "--cap-processes", 2, "--cap-threads", 2, "--cap-stats", "--cap-report", "r.html",
                 "all-to-all", "hang:1") as run:
        run.read_until("hanging")
        assert len(working_in(tmp_path)) == 2
        os.killpg(run.process.pid, signal.SIGTERM)
        assert "Worker[1]" in run.finish(-signal.SIGTERM)
    assert "Stamp" in (tmp_path / "r.html").read_text()
