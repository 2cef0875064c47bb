"""Real ssh and TCP between hosts in network namespaces."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from network import ipv4, ipv6
from subject import (COMEBACK, SUBJECT, all_to_all, check_lines, marks, outcome, places, started, write_hosts,
                     write_map, write_script)
from support import ROOT, SANITIZED, compile_program, plain_build_only, run


@pytest.fixture
def network(whole_network):
    yield whole_network
    whole_network.repair()


@pytest.fixture
def launch(network, tmp_path):
    """Makes the command that runs a program on the desk, with B, C, ... on the given hosts."""
    def command(*hosts, program=SUBJECT, ssh=network.ssh):
        cnf = write_map(tmp_path, *[f'"{host}"' for host in hosts])
        return [*network.on("desk"), "env", f"CAP_REMOTE_SHELL={ssh}", program, *cnf]
    return command


def test_hosts_by_name_ipv4_ipv6_and_ssh_alias(tmp_path, launch):
    folder = tmp_path / "it's a \"folder\""
    folder.mkdir()
    program = shutil.copy(SUBJECT, folder / "my $program")
    command = launch("node2", ipv4("node3"), ipv6("node4"), "root@alias", "localhost", "node2", program=program)
    output, errors = outcome(folder, *command, "where:*", "all-to-all", "carry:3:20")
    assert [place.host for _, place in sorted(places(output).items())] == [
        "desk", "node2", "node3", "node4", "node4", "desk", "node2"]
    assert {place.folder for place in places(output).values()} == {str(folder)}
    assert all_to_all(7) in output and f"carry {marks(20)}\n" in output and errors == ""


@pytest.mark.parametrize("setting", ["RequestTTY force", "RemoteCommand tmux attach"])
def test_settings_for_interactive_logins_do_no_harm(tmp_path, network, launch, setting):
    (tmp_path / "config").write_text(f"{setting}\nInclude {network.folder}/ssh_config\n")
    assert outcome(tmp_path, *launch("node2", ssh=f"ssh -F {tmp_path}/config"), "all-to-all") == (all_to_all(2), "")


def test_the_executable_is_sent_through_ssh(tmp_path, network, launch):
    (tmp_path / "desk").mkdir()
    program = shutil.copy(SUBJECT, tmp_path / "desk" / "program")
    network.shell("node2", f"mount -t tmpfs none {tmp_path}/desk")
    assert outcome(tmp_path, *launch("node2", program=program), "all-to-all") == (all_to_all(2), "")
    assert list(network.folder.glob(".cache/cap/*/program"))


@plain_build_only
def test_over_a_hundred_hosts(tmp_path, may_build_networks):
    output, errors = outcome(tmp_path, Path(__file__).with_name("with-hosts"), 128, SUBJECT, "--cap-hosts",
                             "host[1-128]:1", "where:*", "pass:127:64")
    assert len({place.parent for place in places(output).values()}) == 128 and "pass 127064" in output and errors == ""


@plain_build_only
def test_a_host_that_was_cut_off_stays_lost_and_changes_nothing_when_it_is_back(tmp_path, network):
    cnf = write_hosts(tmp_path, '"node2"', '"node3"')
    with started(tmp_path, *network.on("desk"), "env", f"CAP_REMOTE_SHELL={network.ssh}", COMEBACK, *cnf,
                 "--cap-timeout", 2, "wait", "9:2") as subject:
        subject.read_until("messages")
        network.drop("node2", "meta l4proto tcp")
        subject.read_until("B stays lost")
        network.repair()
        subject.finish(0)
    assert "C is back\n1 messages, 1 replacements" in subject.output


def test_output_and_exit_come_home(tmp_path, launch):
    output, errors = outcome(tmp_path, *launch("node2", "node3"), "lines:*:4000", "exit:2:7", status=7)
    check_lines(output.replace("leaving\n", ""), errors, workers=range(3), count=4000)


def test_tokens_go_directly_between_workers(tmp_path, network, launch):
    with started(tmp_path, *launch("node2", "node3"), "pass:1:2", "wait") as subject:
        subject.read_until("waiting")
        assert "subject" in network.shell("node2", f"ss -Htnp state established dst {ipv4('node3')}")
        assert all("subject" not in network.shell(host, "ss -Hltnp") for host in ("desk", "node2", "node3"))
        subject.finish(0)


@pytest.mark.parametrize("claimed", ["", "x 1 198.51.100.77 22", "x 1 127.0.0.1 22"])
def test_addresses_that_lead_nowhere_are_passed_over(tmp_path, network, launch, claimed):
    ssh = write_script(tmp_path / "ssh", f'exec {network.ssh} "$1" "export SSH_CONNECTION=\'{claimed}\'; $2"')
    assert outcome(tmp_path, *launch("node2", "alias", ssh=ssh), "all-to-all") == (all_to_all(3), "")


def test_a_remote_crash_names_signal_and_operation(tmp_path, launch):
    output, errors = outcome(tmp_path, *launch("node2", "node3"), "try-signal:1:9", "touch:2:16", status=1)
    assert "failed: process B on node2 was killed by SIGKILL" in output and "last words" in output
    assert "process C on node3 crashed with SIGSEGV (Segmentation fault) in WorkerT::Perform" in errors


@pytest.mark.parametrize("number, kill", [(signal.SIGKILL, os.kill), (signal.SIGINT, os.killpg)])
def test_remote_workers_go_quietly_with_the_user_process(tmp_path, launch, number, kill):
    with started(tmp_path, *launch("node2", "node3"), "hang:*") as subject:
        subject.read_until("hanging", 3)
        kill(subject.process.pid, number)
        assert subject.finish(-number) == ""


@plain_build_only
def test_ssh_refusing(tmp_path, launch):
    _, errors = outcome(tmp_path, *launch("node2", "desk"), "all-to-all", status=1)
    assert "process C on desk cannot be started" in errors and "Connection refused" in errors
    _, errors = outcome(tmp_path, *launch("no-such-user@node2"), "all-to-all", status=1)
    assert "process B on no-such-user@node2 cannot be started" in errors and "Permission denied" in errors


@plain_build_only
def test_a_host_that_does_not_answer(tmp_path, network, launch):
    network.drop("node2", "tcp dport 22")
    _, errors = outcome(tmp_path, *launch("node2"), "--cap-timeout", 0.5, "all-to-all", status=1)
    assert "process B on node2 did not answer within 0.5 s" in errors


@plain_build_only
def test_a_firewall_that_lets_only_ssh_through(tmp_path, network, launch):
    network.drop("node2", "tcp dport != 22")
    _, errors = outcome(tmp_path, *launch("node2"), "--cap-timeout", 3, "all-to-all", status=1)
    assert "cannot connect to process B on node2: no answer on TCP port" in errors


@plain_build_only
def test_a_host_that_goes_silent_is_reported_and_ends_itself(tmp_path, network, launch):
    with started(tmp_path, *launch("node2", "node3"), "--cap-timeout", 3, "try-hang:1", "pass:2:0") as subject:
        subject.read_until("hanging")
        network.drop("node2", "meta l4proto tcp")
        subject.finish(0)
    assert "failed: process B on node2 " in subject.output and "silent for 3 s" in subject.output
    assert "pass 2000" in subject.output


def test_a_silent_link_between_two_workers_costs_one_of_them(tmp_path, network, launch):
    timeout = 6 if SANITIZED else 3
    with started(tmp_path, *launch("node2", "node3"), "--cap-timeout", timeout, "pass:1:2", "try-hang:2",
                 "pass:1:0") as subject:
        subject.read_until("hanging")
        network.drop("node2", f"ip saddr {ipv4('node3')}")
        subject.finish(0)
    assert f"process C on node3 lost its link to process B on node2: it was silent for {timeout} s" in subject.output
    assert "pass 1000" in subject.output


@plain_build_only
def test_a_slow_link_holds_up_the_split(tmp_path, network, launch):
    if run(*network.on("desk"), *"tc qdisc add dev node2 root tbf rate 80mbit burst 256k latency 20ms".split(),
           status=None).returncode != 0:
        pytest.skip("this kernel cannot slow a link down")
    with started(tmp_path, *launch("node2"), "where:1", "ship:1:100000") as subject:
        subject.places(1)
        time.sleep(1.5)
        status = dict(line.split(":", 1) for line in open(f"/proc/{subject.process.pid}/status"))
        assert int(status["VmPeak"].split()[0]) < 2 << 20 and int(status["VmHWM"].split()[0]) < 400 << 10
        subject.process.terminate()
        subject.finish(-signal.SIGTERM)


@plain_build_only
def test_a_host_with_another_clock_is_aligned_in_the_trace(tmp_path, network, launch):
    if run("unshare", "--time", "true", status=None).returncode != 0:
        pytest.skip("this kernel has no time namespaces")
    shifted = "exec unshare --time --monotonic 5000 --fork ${2#exec}"
    ssh = write_script(tmp_path / "ssh", f'exec {network.ssh} "$1" "{shifted}"')
    outcome(tmp_path, *launch("node2", ssh=ssh), "--cap-trace", "trace.json", "compute:0:300", "compute:1:300",
            "compute:0:300")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    order = [event["pid"] for event in sorted((e for e in events if e.get("cat") == "leaf"),
                                              key=lambda event: event["ts"])]
    assert order[0] == order[2] != order[1]


@plain_build_only
def test_a_farm_with_retry_outlives_a_host_that_is_cut_off_and_comes_back(tmp_path, network, launch):
    program = compile_program(tmp_path / "losses", ROOT / "test/survival/losses.pc")
    command = launch("node2", "node3", program=program)
    (tmp_path / "farm.cnf").write_text('configuration { processes: A ("user"); B ("node2"); C ("node3");'
                                       ' threads: "Worker[0..3]" (B, C); };')
    with started(tmp_path, *command[:-1], "farm.cnf", "--cap-timeout", 2, "slow", 60) as subject:
        subject.read_until("started")
        network.drop("node2", "meta l4proto tcp")
        time.sleep(5)
        network.repair()
        errors = subject.finish(0)
    assert subject.output.split() == ["started", str(sum(3 * i + 5 for i in range(400)))]
    assert "process B on node2" in errors
