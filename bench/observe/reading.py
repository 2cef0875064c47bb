"""Runs a program with --cap-report, and reads the page."""

import html
import json
import re
from collections.abc import Collection
from typing import Any

from harness import Bench, execute


def report_of(bench: Bench, *command: object, cpus: Collection[int], env: dict[str, str] | None = None) -> Any:
    """The page's data, with its first sentence as "bottleneck"."""
    execute(*command, "--cap-report", "report.html", cpus=cpus, cwd=bench.scratch, env=env)
    page = (bench.scratch / "report.html").read_text()
    data = json.loads(re.findall(r'id="data">(.*?)</script>', page, re.DOTALL)[0])
    return data | {"bottleneck": html.unescape(re.findall(r'id="bottleneck">(.*?)</p>', page)[0])}
