"""A CAP program that runs while a test kills its processes."""

import os
import signal
import subprocess
import time
from pathlib import Path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.005)
    return result


def read_if_alive(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def descendants(pid):
    children = [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children")
                for child in read_if_alive(file).split()]
    return children + [lower for child in children for lower in descendants(child)]


def cpu_seconds(pid):
    fields = read_if_alive(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields and fields[0] != "Z" else 0


class Running:
    def __init__(self, *command):
        self.process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.killed = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stderr.close()

    def kill_a_worker(self):
        """Waits for one that has begun to compute."""
        def busy_workers():
            assert self.process.poll() is None, "it ended too soon"
            return [pid for pid in descendants(self.process.pid) if pid not in self.killed and cpu_seconds(pid) > 0.05]

        victim = wait_until(busy_workers)[0]
        self.killed.add(victim)
        os.kill(victim, signal.SIGKILL)

    def finish(self, status=0):
        """Returns its standard error."""
        errors = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == status, errors
        return errors
