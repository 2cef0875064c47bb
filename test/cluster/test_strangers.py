"""Clients that find a worker's port, on loopback, while two processes are connecting."""

import os
import random
import re
import signal
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from subject import SUBJECT, eventually, processes, started, working_in
from support import needs_program, plain_build_only, run

LOOPBACK = "0100007F"


def listening(folder):
    """The addresses and ports on which the processes of a run listen."""
    sockets = set()
    for pid in working_in(folder):
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                sockets.add(os.readlink(descriptor))
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {(row[1].split(":")[0], int(row[1].split(":")[1], 16))
            for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


@pytest.fixture
def held_link(tmp_path):
    """C listens for B, which is stopped."""
    with started(tmp_path, SUBJECT, *processes(3), "--cap-transport", "tcp", "where:*", "wait", "pass:2:1",
                 "wait") as subject:
        subject.read_until("waiting")
        assert not listening(tmp_path)
        os.kill(subject.places(3)[1].pid, signal.SIGSTOP)
        subject.go_on()
        yield subject


def test_strangers_neither_end_nor_stall_a_run(tmp_path, held_link):
    [(address, port)] = eventually(lambda: listening(tmp_path))
    assert address == LOOPBACK
    noise = random.Random(1)
    with ExitStack() as stack:
        def connect():
            return stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=20))

        impostor = connect()
        impostor.sendall(bytes(32))
        challenge_and_proof = impostor.recv(64, socket.MSG_WAITALL)
        impostor.sendall(bytes([1, 0, 0, 0, 0, 0, 0, 0]) + challenge_and_proof[32:])
        assert impostor.recv(1) == b""

        for size in [0] * 200 + [1, 31, 32, 33, 71, 72, 73, 5000, 100000]:
            with suppress(ConnectionError):
                connect().sendall(noise.randbytes(size))
        connect().close()
        os.kill(held_link.places(3)[1].pid, signal.SIGCONT)
        held_link.read_until("waiting", 2)
        assert not listening(tmp_path)
    assert held_link.finish(0) == ""
    assert "pass 2001" in held_link.output


@plain_build_only
@needs_program("strace")
def test_the_secret_is_new_and_on_no_command_line_or_connection(tmp_path):
    secrets = set()
    for _ in range(2):
        run("strace", "-f", "-yy", "-xx", "-v", "-s", 9999, "-o", tmp_path / "log", "-e", "write,writev,sendmsg,execve",
            SUBJECT, "--cap-processes", 2, "--cap-transport", "tcp", "all-to-all")
        calls = (tmp_path / "log").read_text().splitlines()
        # The first frame for a worker begins with it, after a header of 8 bytes.
        user = next(call for call in calls if "<TCP" in call).split()[0]
        setup = next(call for call in calls if call.split()[0] == user and "<UNIX" in call)
        secret = re.search(r'"(?:\\x..){8}((?:\\x..){32})', setup)[1]
        assert [call for call in calls if secret in call] == [setup]
        secrets.add(secret)
    assert len(secrets) == 2
