"""Each program in run/ prints its .out file under every map, and each in reject/ is refused at the marked line."""

import re
from pathlib import Path

import pytest
from support import C23_CC, CAPC, MAPS, compile_program, needs_c23, needs_program, plain_build_only, run

FOLDER = Path(__file__).parent
PROGRAMS = sorted(path.stem for path in (FOLDER / "run").glob("*.out"))
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-D_DEFAULT_SOURCE"]
PICKY = ["-Wshadow", "-Wconversion", "-Wpedantic", "-Wmissing-prototypes", "-Wstrict-prototypes", "-Wundef",
         "-Wcast-align", "-Wredundant-decls", "-Wwrite-strings", "-Wvla", "-Wno-sign-conversion",
         "-Wno-gnu-zero-variadic-macro-arguments"]


def sources_of(name):
    folder = FOLDER / "run" / name
    return sorted([*folder.glob("*.pc"), *folder.glob("*.c")]) if folder.is_dir() else [folder.with_suffix(".pc")]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_prints_the_same_under_every_map(tmp_path, name):
    program = compile_program(tmp_path / name, *STRICT, *sources_of(name))
    for options in [*MAPS, ["--cap-seed", "1"]]:
        if "--cap-seed" in options and name in ("failure", "later"):
            continue  # they have threads of their own
        assert run(program, *options).stdout == (FOLDER / "run" / f"{name}.out").read_text(), options


@plain_build_only
@needs_program("clang")
@pytest.mark.parametrize("name", PROGRAMS)
def test_clang_builds_it_without_a_warning(tmp_path, name):
    assert run(CAPC, *STRICT, *sources_of(name), "-o", tmp_path / name, env={"CC": "clang"}).stderr == ""
    assert run(tmp_path / name).stdout == (FOLDER / "run" / f"{name}.out").read_text()


@plain_build_only
@needs_c23
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_is_c23_too(tmp_path, name):
    built = run(CAPC, "-O1", "-Wall", "-Wextra", *sources_of(name), "-o", tmp_path / name, env={"CC": C23_CC})
    assert built.stderr == ""
    assert run(tmp_path / name).stdout == (FOLDER / "run" / f"{name}.out").read_text()


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs_program("clang"))])
@pytest.mark.parametrize("name",
                         ["farm", "branches", "flow", "hierarchy", "shorthand", "inline", "loops", "heat", "cancel"])
def test_generated_code_draws_no_picky_warning(compiler, name):
    assert run(CAPC, "-fsyntax-only", *STRICT, *PICKY, *sources_of(name), env={"CC": compiler}).stderr == ""


@pytest.mark.parametrize("source", sorted((FOLDER / "reject").glob("*.pc")), ids=lambda path: path.stem)
def test_program_is_rejected_at_its_line(tmp_path, source):
    [(line, text)] = [(number, line.split("// error: ")[1])
                      for number, line in enumerate(source.read_text().splitlines(), 1) if "// error: " in line]
    errors = run(CAPC, source, "-o", tmp_path / "program", status=1).stderr
    assert re.search(rf"{source.name}:{line}:\d+: error: ", errors), errors
    assert any(text in message for message in re.findall(r": (?:error|note): (.*)", errors)), errors
    assert list(tmp_path.iterdir()) == []
