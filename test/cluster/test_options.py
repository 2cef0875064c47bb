"""optional, --cap-hosts and --cap-debug, from the option to the running processes."""

import os
import pty
import re
import signal
import socket
import subprocess

import pytest
from subject import (COMEBACK, LOGIN, SUBJECT, all_to_all, check_lines, outcome, places, processes, remote_shell,
                     write_hosts, write_map)
from support import BUILD, needs_program, plain_build_only, run

SOME_ARE_DOWN = f'case $1 in down) echo "No route to host" >&2; exit 255;; mute) exec sleep 60;; esac; {LOGIN}'


def hosts_of(output):
    return [place.word for _, place in sorted(places(output).items())]


def test_the_threads_of_optional_processes_that_do_not_start_go_to_the_others(tmp_path):
    cnf = write_map(tmp_path, '"down", optional', '"one", optional', '"localhost", "/no/such", optional', '"two"')
    output, errors = outcome(tmp_path, SUBJECT, *cnf, "where:*", "all-to-all",
                             env=remote_shell(tmp_path, SOME_ARE_DOWN))
    assert hosts_of(output) == ["", "", "one", "one", "two"] and all_to_all(5) in output
    assert errors.count("\n") == errors.count("it is optional") == 2 and "No route to host" in errors


@plain_build_only
def test_an_optional_host_that_keeps_silent_is_left_out_of_all_that_follows(tmp_path):
    cnf = write_hosts(tmp_path, '"mute", optional', '"one"', '"two"')
    output, errors = outcome(tmp_path, COMEBACK, *cnf, "--cap-timeout", 1.5, "9:2",
                             env=remote_shell(tmp_path, SOME_ARE_DOWN))
    assert "C is back\n4 messages" in output and "process B on mute did not answer within 1.5 s" in errors


def test_after_an_optional_process_is_left_out_a_loss_still_reaches_else(tmp_path):
    cnf = write_map(tmp_path, '"localhost", "/no/such", optional', '"localhost"', '"localhost"')
    output, _ = outcome(tmp_path, SUBJECT, *cnf, "try-signal:2:9", "pass:3:0")
    assert "failed: process C on localhost was killed" in output and "pass 3000" in output


def test_hosts_are_asked_for_their_cpus_over_the_login_that_then_serves_them(tmp_path):
    cpu = min(os.sched_getaffinity(0))
    login = f"echo $1 >>{tmp_path}/logins; taskset -pc {cpu} $$ >/dev/null; {LOGIN}"
    output, _ = outcome(tmp_path, SUBJECT, "--cap-hosts", "one,two:3,three", "where:*", "all-to-all",
                        env=remote_shell(tmp_path, login))
    assert hosts_of(output) == ["one", "two", "two", "two", "three"] and all_to_all(5) in output
    assert sorted((tmp_path / "logins").read_text().split()) == ["one", "three", "two"]


def test_hosts_that_were_only_asked_are_left_again(tmp_path):
    output, errors = outcome(tmp_path, SUBJECT, "--cap-hosts", "one,localhost", "--cap-print-config",
                             env=remote_shell(tmp_path))
    assert output.count("(B)") == output.count("(C)") > 0 and errors == ""


@pytest.mark.parametrize("host, cause", [("down", "No route to host"), ("mute", "did not answer within 2 s")])
def test_a_host_that_cannot_be_asked_ends_the_run(tmp_path, host, cause):
    _, errors = outcome(tmp_path, SUBJECT, "--cap-hosts", host, "--cap-timeout", 2, "all-to-all", status=1,
                        env=remote_shell(tmp_path, SOME_ARE_DOWN))
    assert f"process B on {host}" in errors and cause in errors


@plain_build_only
@pytest.mark.parametrize("arguments, status", [([], 0), (["crash"], -signal.SIGABRT)], ids=["exit", "crash"])
def test_no_thread_is_half_started_at_the_end_which_gdb_cannot_follow(tmp_path, arguments, status):
    done = run(BUILD / "test" / "cluster" / "hasty_exit", *arguments, status=status, cwd=tmp_path, timeout=30)
    assert done.stdout == "the child has ended\nthe thread has started\n"


@plain_build_only
@needs_program("gdb")
class TestDebugging:
    @pytest.mark.parametrize("entry", ['"localhost"', '"one"'])
    def test_a_crash_shows_the_stack(self, tmp_path, entry):
        output, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, entry), "--cap-debug", "B", "try-touch:1:16",
                                 env=remote_shell(tmp_path))
        assert re.search(r"#0 .*touch ", errors)
        assert sorted(line[:17] for line in output.splitlines()) == ["failed: process B", "last words"]

    @pytest.mark.parametrize("process", ["A", "B"])
    def test_a_sound_run_keeps_its_output_and_status(self, tmp_path, process):
        output, errors = outcome(tmp_path, SUBJECT, *processes(2), "--cap-debug", process, "all-to-all", "exit:0:3",
                                 status=3)
        assert output == all_to_all(2) + "leaving\n" and "[Inferior 1" in errors

    @pytest.mark.parametrize("errors_go_to", ["file", "socket"])
    def test_gdb_and_the_user_process_share_standard_error(self, tmp_path, errors_go_to):
        if errors_go_to == "file":
            writer, reader = open(tmp_path / "errors", "w"), open(tmp_path / "errors")
        else:
            writer, reader = (open(end.detach(), mode) for end, mode in zip(socket.socketpair(), "wr"))
        with reader:
            with writer:
                done = subprocess.run([SUBJECT, "--cap-threads", "1", "--cap-debug", "A", "lines:0:50"], cwd=tmp_path,
                                      stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=writer, text=True,
                                      timeout=30, check=True)
            errors = reader.read()
        check_lines(done.stdout, errors, [0], 50)
        assert "[Thread debugging using" in errors and "exited normally]" in errors

    def test_on_a_terminal_gdb_takes_commands_for_longer_than_the_time_out(self, tmp_path):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"break where\nrun\nshell sleep 1\nprint 6 * 7\ncontinue\nquit\n")
        done = run(SUBJECT, *processes(2), "--cap-debug", "B", "--cap-timeout", 0.3, "where:1", stdin=terminal,
                   cwd=tmp_path, timeout=30)
        os.close(keyboard)
        os.close(terminal)
        assert re.search(r"Breakpoint 1.*, .*= 42.*where\t1", done.stdout, re.DOTALL)
