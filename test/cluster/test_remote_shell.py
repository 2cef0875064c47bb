"""Other hosts, played by a CAP_REMOTE_SHELL that stays on this one. These need neither root nor sshd."""

import os
import shutil
import signal
import sys

import pytest
from subject import (LOGIN, SUBJECT, all_to_all, check_lines, eventually, outcome, places, remote_shell, started,
                     write_map)
from support import plain_build_only


def test_one_login_serves_a_host_whatever_its_scripts_print(tmp_path):
    cnf = write_map(tmp_path, '"one"', '"me@two"', '"one"', '"localhost"', '"[2001:db8::1]"')
    output, errors = outcome(tmp_path, SUBJECT, *cnf, "where:*", "all-to-all",
                             env=remote_shell(tmp_path, f"printf Welcome; echo notice >&2; {LOGIN}"))
    found = places(output)
    assert [found[i].word for i in range(6)] == ["", "one", "me@two", "one", "", "2001:db8::1"]
    assert found[1].parent == found[3].parent != found[2].parent
    assert all_to_all(6) in output and "Welcome" not in output and errors == "notice\n" * 3


def test_odd_paths_stay_text(tmp_path):
    folder = tmp_path / "it's a \"folder\" $HOME `x` \\ ! = ü"
    folder.mkdir()
    program = shutil.copy(SUBJECT, folder / "my 'program'; true")
    output, _ = outcome(folder, program, *write_map(tmp_path, '"one"'), "where:1", env=remote_shell(tmp_path))
    assert places(output)[1][3:] == (str(folder), "one")


def test_output_comes_in_whole_lines(tmp_path):
    cnf = write_map(tmp_path, '"one"', '"one"', '"two"')
    check_lines(*outcome(tmp_path, SUBJECT, *cnf, "lines:*:4000", env=remote_shell(tmp_path)),
                workers=range(4), count=4000)


@plain_build_only
def test_logins_are_throttled(tmp_path):
    login = f'echo in >>{tmp_path}/log; sleep 0.2; echo out >>{tmp_path}/log; {LOGIN}'
    cnf = write_map(tmp_path, *[f'"host{i}"' for i in range(20)])
    assert outcome(tmp_path, SUBJECT, *cnf, "all-to-all", env=remote_shell(tmp_path, login))[0] == all_to_all(21)
    log = (tmp_path / "log").read_text().split()
    assert 1 < max(log[:end].count("in") - log[:end].count("out") for end in range(len(log))) <= 8


@pytest.mark.parametrize("login, cause", [
    ("echo 'Permission denied.' >&2; exit 255", "exited with status 255: Permission denied."),
    ("exec sleep 60", "did not answer within 1 s"),
    (r"printf '\001cap-keeper\001\177'; exec sleep 60", "is a different build"),
    (r"printf '\001cap-keeper\001\002CPUsno frames here'; exec sleep 60", "something else wrote to the output"),
])
def test_a_login_that_fails(tmp_path, login, cause):
    timeout = 1 if "answer" in cause else 30
    _, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "--cap-timeout", timeout, "all-to-all",
                        env=remote_shell(tmp_path, login), status=1)
    assert "process B on one " in errors and cause in errors


@pytest.mark.parametrize("entries", [['"one", "/no/such"'], ['"one"', '"one", "/no/such"']])
def test_a_missing_executable(tmp_path, entries):
    _, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, *entries), "all-to-all", env=remote_shell(tmp_path),
                        status=1)
    assert f"process {'ABC'[len(entries)]} on one cannot be started" in errors and "/no/such" in errors


def test_a_missing_remote_shell(tmp_path):
    _, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "all-to-all", status=1,
                        env={"CAP_REMOTE_SHELL": "no-such-shell -x"})
    assert "process B on one cannot be started" in errors and "not found" in errors


def test_logins_that_end_at_once_raise_no_signal(tmp_path):
    cnf = write_map(tmp_path, *[f'"host{i}"' for i in range(8)])
    for _ in range(5):
        assert "cannot be started" in outcome(tmp_path, SUBJECT, *cnf, "all-to-all", status=1,
                                              env={"CAP_REMOTE_SHELL": "false"})[1]


def test_writing_to_a_login_that_takes_no_more_raises_no_signal(tmp_path):
    deaf = ("import socket, time; login = socket.socket(fileno=0); login.shutdown(socket.SHUT_RD); "
            r"login.send(b'\1cap-keeper\1\2CPUs' + bytes([0, 0, 0, 0, 9, 0, 1, 0])); time.sleep(0.1); "
            r"login.send(bytes([2, 0, 0, 0, 10, 0, 1, 0]) + b'x\n'); time.sleep(0.1)")
    (tmp_path / "deaf.py").write_text(deaf)  # It sends FRAME_FAILED, which is answered, and then FRAME_STDOUT.
    _, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "all-to-all", status=1,
                        env={"CAP_REMOTE_SHELL": f"{sys.executable} deaf.py"})
    assert "process B on one" in errors


def test_a_keeper_that_dies_takes_its_workers_along(tmp_path):
    cnf = write_map(tmp_path, '"one"', '"two"')
    with started(tmp_path, SUBJECT, *cnf, "where:1", "try-hang:1", "pass:2:0", env=remote_shell(tmp_path)) as subject:
        subject.read_until("hanging")
        os.kill(subject.places(1)[1].parent, signal.SIGKILL)
        subject.finish(0)
    assert "failed: process B on one was cut off" in subject.output and "pass 2000" in subject.output


@plain_build_only
def test_a_host_that_gave_up_on_a_suspended_run_says_so(tmp_path):
    with started(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "--cap-timeout", 2, "where:1", "try-hang:1",
                 env=remote_shell(tmp_path)) as subject:
        subject.read_until("hanging")
        os.kill(subject.process.pid, signal.SIGSTOP)
        eventually(lambda: not os.path.exists(f"/proc/{places(subject.output)[1].pid}"))
        os.kill(subject.process.pid, signal.SIGCONT)
        subject.finish(0)
    assert "failed: process B on one was ended by its host: the user process was silent for 2 s" in subject.output
