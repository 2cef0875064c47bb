"""What every pytest file needs: the build's programs, and ways to compile and run them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build")).resolve()
SHARED = ROOT.parent / "shared"
CAPC = BUILD / "capc" / "capc"
SANITIZER = os.environ.get("TEST_SANITIZER", "none")
SANITIZED = SANITIZER != "none"
C23_CC = os.environ.get("TEST_C23_CC", "")  # a command, for $CC

# One process and several, with fewer and more threads than CPUs.
MAPS = [
    ["--cap-threads", "1"],
    ["--cap-threads", "5"],
    ["--cap-threads", "4", "--cap-processes", "2"],
    ["--cap-threads", "3", "--cap-processes", "3"],
]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data in ../shared is absent")
needs_c23 = pytest.mark.skipif(not C23_CC, reason="TEST_C23_CC does not name gcc 15 or later")

# These deselect: the plain build runs the case, so it is not missing from the count.
plain_build_only = pytest.mark.left_out_under()
not_under_asan = pytest.mark.left_out_under("address")
not_under_tsan = pytest.mark.left_out_under("thread")


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


def run(*command, status=0, timeout=120, env=None, text=True, **options):
    """Runs a command to its end and checks its status, unless that is None. `env` adds to the environment."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options.setdefault("errors", "replace")
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=text, timeout=timeout, env=os.environ | (env or {}),
                          **options)
    assert status is None or done.returncode == status, f"{words}: status {done.returncode}\n{done.stderr}"
    return done


def compile_program(output, *sources_and_flags):
    """Builds a CAP program as a user would. capc adds the sanitizers that its runtime was built with."""
    run(CAPC, *sources_and_flags, "-o", output, "-lm")
    return output


def peak_memory(*command, **options):
    """Runs a command, and returns its result and the most MiB that any one of its processes held."""
    with tempfile.NamedTemporaryFile("r") as figure:
        done = run("/usr/bin/time", "-f", "%M", "-o", figure.name, *command, **options)
        return done, int(figure.read().split()[-1]) / 1024
