"""capc as a compiler command: its options, its outputs, its makefile rules and its messages about linking."""

import os
import shutil

import pytest
from support import BUILD, CAPC, ROOT, needs_program, plain_build_only, run

PROGRAMS = ROOT / "test/language/run"
CUBES = "1 argument, 25502500\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with farm.pc, a program of several files in modules/, and an empty folder for $TMPDIR."""
    shutil.copy(PROGRAMS / "farm.pc", tmp_path)
    shutil.copytree(PROGRAMS / "modules", tmp_path / "modules")
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path


def test_help_and_version():
    assert run(CAPC, "--help").stdout.startswith("Usage: capc ")
    assert run(CAPC, "--version").stdout.startswith("capc 2.")


@pytest.mark.parametrize("words, status, text", [
    ([], 2, "no input files"),
    (["farm.pc", "-o"], 2, "-o needs a value"),
    (["--emitc", "farm.pc"], 2, "did you mean '--emit-c'?"),
    (["-graph", "farm.pc"], 2, "did you mean '--graph'?"),
    (["farm.pc", "--cap-threads=2"], 2, "an option of the program"),
    (["-o", "farm.pc", "modules/main.c"], 2, "no name for an output"),
    (["modules/main.c", "-o", "modules/../modules/main.c"], 2, "would replace the input"),
    (["-c", "farm.pc", "modules/main.c", "-o", "x.o"], 2, "only one source"),
    (["--emit-c", "farm.pc", "modules/worker.pc"], 2, "one file at a time"),
    (["modules/farm.ph"], 2, "is a header"),
    (["absent.pc"], 1, "cannot read 'absent.pc': No such file"),
    (["--emit-c", "farm.pc", "-o", "absent/x.c"], 1, "absent/x.c"),
    (["-c", "farm.pc", "-o", "absent/x.o"], 1, "cannot write 'absent/x.o': No such file"),
    (["-c", "farm.pc", "-o", "modules"], 1, "it is a folder"),
    (["-c", "farm.pc", "-fno-such-option"], 1, "no-such-option"),
])
def test_wrong_command_lines(folder, words, status, text):
    assert text in run(CAPC, *words, status=status).stderr
    assert sorted(os.listdir()) == ["farm.pc", "modules", "scratch"] and os.listdir("scratch") == []


def test_sources_and_objects_mix_and_nothing_is_left_behind(folder):
    run(CAPC, "-c", "modules/worker.pc", "modules/main.c")
    run("ar", "rc", "libworker.a", "worker.o")
    run(CAPC, "main.o", "modules/schedule.pc", "-L", ".", "-lworker")
    assert run("./a.out").stdout == CUBES
    assert sorted(os.listdir()) == ["a.out", "farm.pc", "libworker.a", "main.o", "modules", "scratch", "worker.o"]
    assert os.listdir("scratch") == []


@pytest.mark.parametrize("fault", ["token T { int *p; };", "int f(void) { return x; }", "int f(); int main() { f(); }"])
def test_a_failure_at_any_stage_keeps_the_old_output(folder, fault):
    (folder / "x.pc").write_text(fault)
    (folder / "x").write_text("old")
    run(CAPC, "x.pc", "-o", "x", status=1)
    assert (folder / "x").read_text() == "old"
    assert sorted(os.listdir()) == ["farm.pc", "modules", "scratch", "x", "x.pc"] and os.listdir("scratch") == []


def test_optimisation_is_on_unless_told_otherwise(folder):
    (folder / "x.pc").write_text("#ifdef __OPTIMIZE__\noptimised\n#endif\nVALUE __FILE__")
    assert run(CAPC, "-E", "-P", "x.pc", "-D", "VALUE=7").stdout.split()[-3:] == ["optimised", "7", '"x.pc"']
    assert "optimised" not in run(CAPC, "-E", "-O0", "x.pc").stdout


@plain_build_only
def test_the_compiler_comes_from_cc(folder):
    (folder / "x.pc").write_text("CHOSEN")
    assert run(CAPC, "-E", "-P", "x.pc", env={"CC": "env cc -DCHOSEN=yes"}).stdout.split()[-1] == "yes"
    assert run(CAPC, "-E", "-P", "x.pc", env={"CC": str(CAPC)}).stdout.split()[-1] == "CHOSEN"
    assert "cannot run the C compiler 'absent'" in run(CAPC, "-c", "x.pc", env={"CC": "absent"}, status=1).stderr


@plain_build_only
def test_odd_file_names_and_identical_builds(folder):
    name = 'a "b" \\ $c #d??/é.pc'
    (folder / name).parent.mkdir()
    (folder / name).write_text('#include <stdio.h>\n#include "x.h"\nint main(void) { puts(__FILE__); }')
    (folder / name).with_name("x.h").touch()
    run(CAPC, "-std=c11", "-g", name, "-o", "first one")
    run(CAPC, "-std=c11", "-g", name, "-o", "second")
    assert run("./first one").stdout == name + "\n"
    assert (folder / "first one").read_bytes() == (folder / "second").read_bytes()


def test_headers_are_found_through_include_folders(folder):
    (folder / "x.pc").write_text("#include <farm.ph>\nItemT item;")
    run(CAPC, "-fsyntax-only", "-Imodules", "x.pc")
    assert "cannot find" in run(CAPC, "-fsyntax-only", "-iquote", "modules", "x.pc", status=1).stderr


def test_a_header_above_the_source_is_not_taken_from_the_temporary_folder(folder):
    (folder / "scratch/value.h").write_text("#error wrong")
    (folder / "value.h").write_text("int value;")
    (folder / "modules/x.pc").write_text('#include "../value.h"\nint *p = &value;')
    run(CAPC, "-fsyntax-only", "modules/x.pc")


def test_emitted_c_compiles_in_another_folder(folder):
    shutil.copytree(PROGRAMS / "headers", "source")
    run(CAPC, "--emit-c", "source/main.pc", "-o", "scratch/main.c", "-MD")
    run(CAPC, "--emit-c", "source/fill.pc", "-P", "-o", "fill.c")
    assert "#line" not in (folder / "fill.c").read_text()
    assert sorted((folder / "scratch/main.d").read_text().split()) == \
        ["\\", "\\", "scratch/main.c:", "source/main.pc", "source/parts/threads.ph", "source/parts/tokens.ph"]
    run(CAPC, "scratch/main.c", "fill.c", "-o", "x")
    assert run("./x").stdout == (PROGRAMS / "headers.out").read_text()


def test_rules_name_the_source_and_both_kinds_of_header(folder):
    (folder / "my header.h").touch()
    (folder / "x.pc").write_text('#include "modules/farm.ph"\n#include "my header.h"\n')
    run(CAPC, "-c", "x.pc", "-MMD", "-MP", "-MF", "rule", "-MT", "goal")
    rule = (folder / "rule").read_text().replace("\\\n", "")
    assert rule.split()[:3] == ["goal:", "x.pc", "modules/farm.ph"]
    assert "my\\ header.h" in rule and "\nmodules/farm.ph:\n" in rule and "scratch" not in rule
    assert run(CAPC, "-MM", "x.pc").stdout.replace("\\\n", "").split()[:3] == ["x.o:", "x.pc", "modules/farm.ph"]


@plain_build_only
@needs_program("make")
def test_make_rebuilds_after_a_header_changes(folder):
    (folder / "Makefile").write_text(f"%.o: modules/%.pc\n\t{CAPC} -MD -c $< -o $@\n-include worker.d\n")
    run("make", "worker.o")
    run("make", "-q", "worker.o")
    run("make", "-q", "-W", "modules/farm.ph", "worker.o", status=1)


def test_what_no_file_defines_is_explained(folder):
    errors = run(CAPC, "modules/main.c", "modules/schedule.pc", status=1).stderr
    assert errors.startswith("modules/farm.ph:9:5: error: operation 'WorkerT::Cube' is declared but never defined")
    assert "schedule.pc:8:" in errors and "cap_operation" not in errors


def test_link_errors_about_objects_are_explained_too(folder):
    (folder / "x.pc").write_text('#include "modules/farm.ph"\nint main(void) { return cap_count(Farm.Worker); }')
    run(CAPC, "-c", "x.pc", "modules/worker.pc")
    assert "instance 'Farm' is declared but never defined" in run(CAPC, "x.o", status=1).stderr
    errors = run(CAPC, "x.o", "worker.o", "worker.o", status=1).stderr
    assert "operation 'WorkerT::Cube' is defined in more than one file" in errors and "add_item" in errors


@plain_build_only
def test_operations_in_a_shared_library(folder):
    run(CAPC, "-shared", "-fPIC", "modules/worker.pc", "modules/schedule.pc", "-o", "libcubes.so")
    run(CAPC, "modules/main.c", folder / "libcubes.so", "-o", "x")
    assert run("./x", "--cap-processes", "2").stdout == CUBES


@plain_build_only
@needs_program("gcov")
def test_coverage_counts_the_lines_of_the_source(folder):
    run(CAPC, "--coverage", "-O0", "farm.pc", "-o", "farm", env={"CC": "gcc"})
    run("./farm", "--cap-threads", "1")
    assert "100:   23:    result = cap_new" in run("gcov", "-t", *folder.glob("*.gcda")).stdout


needs_tsan_runtime = pytest.mark.skipif(not (BUILD / "libcap/libcaprt-tsan.a").exists(),
                                        reason="the compiler has no ThreadSanitizer")


@plain_build_only
@needs_tsan_runtime
def test_thread_sanitizer_gets_a_runtime_that_it_can_see_into(folder):
    assert "libcaprt-tsan.a" in run(CAPC, "--verbose", "-fsanitize=thread", "farm.pc", "-o", "farm").stderr
    done = run("./farm", "--cap-threads", "3")
    assert (done.stdout, done.stderr) == ("338350\n", "")


@plain_build_only
@needs_tsan_runtime
@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_thread_sanitizer_sees_that_a_worker_exits_after_its_leaves(folder, transport):
    (folder / "late.pc").write_text("""
        #include <stdio.h>
        process PeerT { operations: Note; };
        process PairT { subprocesses: PeerT Peer[2]; operations: Go; };
        PairT Pair;
        static int noted;
        __attribute__((destructor)) static void show(void) { if (noted) puts("noted"); }
        leaf operation PeerT::Note { noted = 1; }
        operation PairT::Go { Peer[1].Note; }
        int main(void) { call Pair.Go; }
    """)
    run(CAPC, "-fsanitize=thread", "late.pc", "-o", "late")
    done = run("./late", "--cap-processes", 2, "--cap-transport", transport)
    assert (done.stdout, done.stderr) == ("noted\n", "")


def test_a_shared_value_that_no_file_defines(tmp_path):
    (tmp_path / "x.pc").write_text("extern shared max int best;\nint main(void) { cap_improve(best, 1); }\n")
    assert "x.pc:1:23: error: shared 'best' is declared but never defined" in run(CAPC, "x.pc", cwd=tmp_path,
                                                                                  status=1).stderr
