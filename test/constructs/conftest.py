from functools import cache
from pathlib import Path

import pytest
from support import compile_program


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Compiles NAME.pc of this folder, once."""
    folder = tmp_path_factory.mktemp("programs")
    return cache(lambda name: compile_program(folder / name, Path(__file__).parent / f"{name}.pc", "-O1", "-g"))
