"""Builds the tests' programs, and deselects what a sanitizer build leaves out, so that a skip means a lack."""

from functools import cache
from pathlib import Path

import pytest
from support import SANITIZED, SANITIZER, compile_program


def is_left_out(item):
    return SANITIZED and any(not mark.args or mark.args[0] in SANITIZER.split(",")
                             for mark in item.iter_markers("left_out_under"))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]


@pytest.fixture(scope="module")
def built(request, tmp_path_factory):
    """Compiles NAME.pc of the test's folder, once."""
    folder, sources = tmp_path_factory.mktemp("programs"), Path(request.module.__file__).parent
    return cache(lambda name: compile_program(folder / name, sources / f"{name}.pc", "-O1", "-g"))
