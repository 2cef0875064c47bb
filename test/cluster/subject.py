"""Runs subject.pc, and watches what its processes do and leave behind."""

import os
import signal
import subprocess
import time
from collections import namedtuple
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import BUILD

SUBJECT = BUILD / "test" / "cluster" / "subject"
EXCHANGE = BUILD / "test" / "cluster" / "exchange"
COMEBACK = BUILD / "test" / "cluster" / "comeback"

# Well under the default time-out, so a fault that only the time-out finds fails its test.
PATIENCE = 20

# Plays a login to the host $1, without leaving this one.
LOGIN = 'export SUBJECT_WORD="$1"; shift; cd /; exec sh -c "$*"'

Place = namedtuple("Place", "pid parent host folder word")


def needs_plugin(mpi):
    return pytest.mark.skipif(not (BUILD / "libcap" / "transport" / f"libcaprt-{mpi}.so").exists(),
                              reason=f"the plug-in for {mpi} is not built")


def processes(count):
    """One worker in each process, so Worker[i] is in process i."""
    return ["--cap-processes", count, "--cap-threads", count]


def write_hosts(folder, *entries, threads=""):
    """A is the user process, and B, C, ... have the entries."""
    declared = "".join(f"{chr(ord('A') + i)} ({entry});\n" for i, entry in enumerate(['"user"', *entries]))
    path = folder / "map.cnf"
    path.write_text(f"configuration {{ processes:\n{declared} threads: {threads} }}")
    return ["--cap-config", path]


def write_map(folder, *entries):
    """The same, with Worker[i] in process i."""
    names = ", ".join(chr(ord("A") + i) for i in range(len(entries) + 1))
    return write_hosts(folder, *entries, threads=f'"Worker[0..{len(entries)}]" ({names});')


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def remote_shell(folder, text=LOGIN):
    return {"CAP_REMOTE_SHELL": f"'{write_script(folder / 'remote shell', text)}'",
            "XDG_CACHE_HOME": str(folder / "cache")}


def places(output):
    """What the `where` deed printed, by worker."""
    rows = [line.split("\t") for line in output.splitlines() if line.startswith("where\t")]
    return {int(row[1]): Place(int(row[2]), int(row[3]), *row[4:]) for row in rows}


def all_to_all(count):
    return f"all-to-all {1001 * count * sum(range(count))}\n"


def marks(mebibytes):
    return -(-(mebibytes << 17) // 4099)


def eventually(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def working_in(folder):
    """The live processes whose directory is `folder`. Every process of a run inherits that."""
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.readlink(link / "cwd") == str(folder):
                found.append(int(link.name))
    return found


class Run:
    def __init__(self, process):
        self.process = process
        self.output = ""

    def read_until(self, word, times=1):
        while self.output.count(word) < times:
            line = self.process.stdout.readline()
            assert line, f"no {word!r} in {self.output!r}: {self.process.stderr.read()}"
            self.output += line.decode()

    def places(self, count):
        self.read_until("where\t", count)
        return places(self.output)

    def go_on(self):
        self.process.stdin.write(b"\n")

    def finish(self, status):
        """Returns the standard error. A status of None stands for any failure."""
        output, errors = self.process.communicate(timeout=PATIENCE)
        self.output += (output or b"").decode()
        code = self.process.returncode
        assert code != 0 if status is None else code == status, f"status {code}: {self.output[-500:]}{errors}"
        return errors.decode()


@contextmanager
def started(folder, *command, env=None):
    """A run in a process group of its own. Afterwards nothing of it may be left."""
    pipe = subprocess.PIPE
    with subprocess.Popen([str(word) for word in command], cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0,
                          env=os.environ | (env or {}), start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            yield Run(process)
            eventually(lambda: not working_in(folder))
        finally:
            for pid in working_in(folder):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.kill()


def outcome(folder, *command, status=0, env=None):
    """Returns the standard output and error of a run that has left nothing behind."""
    with started(folder, *command, env=env) as run:
        errors = run.finish(status)
    return run.output, errors


def check_lines(output, errors, workers, count):
    """The `lines` deed's output is complete, whole, and in order for each worker."""
    for worker in workers:
        assert [line for line in output.splitlines() if line.startswith(f"{worker} ")] == [
            f"{worker} {line} {worker:0{1 + line * 7 % 200}}" for line in range(count)]
        assert [line for line in errors.splitlines() if line.startswith(f"error {worker} ")] == [
            f"error {worker} {line}" for line in range(0, count, 10)]
    assert output.count("\n") == len(workers) * count
