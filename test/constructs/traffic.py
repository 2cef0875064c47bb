"""What --cap-stats says went between processes."""

import re

from support import run

UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def traffic(*command):
    """Returns the finished run, and the number of tokens and of bytes."""
    done = run(*command, "--cap-stats")
    tokens, size, unit = re.search(r"(\d+) tokens? \(([\d.]+) (\w+)\) between processes", done.stderr).groups()
    return done, (int(tokens), float(size) * UNITS[unit])
