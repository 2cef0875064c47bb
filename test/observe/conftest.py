"""The program that the observers' tests observe, and ways to read what they write."""

import html
import json
import os
import re
from pathlib import Path

import pytest

from support import compile_program, run

HEEDING_CTRL_C = ["env", "--default-signal=INT"]  # even if the tests run in a shell's background


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("observe") / "shapes", Path(__file__).parent / "shapes.pc")


@pytest.fixture
def traced(shapes, tmp_path):
    def tracing(*arguments, program=shapes, **options):
        run(*HEEDING_CTRL_C, program, *arguments, "--cap-trace", "t.json", cwd=tmp_path, **options)
        assert os.listdir(tmp_path) == ["t.json"]
        return json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    return tracing


@pytest.fixture
def reported(shapes, tmp_path):
    def reporting(*arguments, prefix=(), program=shapes, **options):
        run(*HEEDING_CTRL_C, *prefix, program, *arguments, "--cap-report", tmp_path / "r.html", **options)
        page = (tmp_path / "r.html").read_text()
        data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
        data["bottleneck"] = html.unescape(re.search(r'id="bottleneck">(.*?)</p>', page)[1])
        data["named"] = {function["name"]: function for function in data["functions"] if function["runs"]}
        return data
    return reporting


@pytest.fixture(scope="session")
def constructs(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("observe") / "constructs", Path(__file__).parent / "constructs.pc")
