"""The example programs and maps of version 1, and files that its cap-life wrote. They stay as they were released."""

import gzip
import os
from pathlib import Path

import pytest
from support import BUILD, CAPC, plain_build_only, run

pytestmark = plain_build_only
HERE = Path(__file__).parent
LIFE = BUILD / "life" / "cap-life"
APART = ["--cap-threads", 3, "--cap-processes", 2]


def built(name, folder, *libraries):
    done = run(CAPC, "-O0", "-Wall", HERE / "examples" / f"{name}.pc", "-o", folder / name, "-lm", *libraries)
    assert done.stderr == ""
    return folder / name


@pytest.mark.parametrize("name, arguments, printed", [
    ("farm", [100000, "--cap-config", HERE / "examples" / "farm.cnf"], "9592 primes below 100000"),
    ("heat", APART, "the hottest cell is at 89.0668 degrees, which is right"),
    ("integral", APART, "pi is about 3.1415926303, from 77 pieces"),
    ("sort", [20000, *APART], "20000 keys, all there and in order"),
    ("survey", APART, "1 lines, 3 words, commonest letter o"),
], ids=lambda value: value if str(value).isalpha() else "")
def test_program(name, arguments, printed, tmp_path):
    assert run(built(name, tmp_path), *arguments, input="tea for two\n").stdout == printed + "\n"


def test_gzip(tmp_path):
    data = bytes(range(256)) * 4000
    assert gzip.decompress(run(built("gzip", tmp_path, "-lz"), *APART, input=data, text=False).stdout) == data


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_balance(tmp_path):
    lines = run(built("balance", tmp_path), 40, "--cap-config", HERE / "examples" / "uneven.cnf").stdout.splitlines()
    assert [sum(map(int, line.split(":")[1].split())) for line in lines] == [40] * 3


@pytest.mark.skipif(not LIFE.is_file(), reason="cap-life is not built")
@pytest.mark.parametrize("name", ["plane.rle", "torus.rle", "tube.rle", "torus.cells"])
def test_life_reads_its_old_files_and_goes_on_as_it_did(name, tmp_path):
    for generations, expected in (0, name), (50, name.replace(".", "-later.")):
        run(LIFE, HERE / "life" / name, "--generations", generations, "-o", tmp_path / name)
        skipped = name.endswith(".cells") and generations == 0  # plaintext does not carry its generation on
        assert ((tmp_path / name).read_text().splitlines()[skipped:] ==
                (HERE / "life" / expected).read_text().splitlines()[skipped:])
