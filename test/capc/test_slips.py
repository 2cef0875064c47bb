"""-fsanitize=cap names each slip at its line, under any map, and says nothing of a correct program."""

import re

import pytest
from support import BUILD, CAPC, ROOT, compile_program, needs_program, plain_build_only, run

pytestmark = [plain_build_only, pytest.mark.skipif(not (BUILD / "libcap/libcaprt-checked.a").exists(),
                                                   reason="the compiler has no AddressSanitizer")]
SLIPS = ROOT / "test/capc/slips.pc"
LINES = SLIPS.read_text().splitlines()
# Each is marked `// NAME: TEXT` at the line that the message must name.
MARKS = {name: (number, text) for number, line in enumerate(LINES, 1) for name,
         text in re.findall(r"// ([a-z-]+): (.*)", line)}
MAPS = [[], ["--cap-processes", 2], ["--cap-seed", 1]]


@pytest.fixture(scope="module")
def slips(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("slips") / "slips", "-fsanitize=undefined,cap", SLIPS)


def assert_is_named(program, name, options):
    number, text = MARKS[name]
    errors = run(program, name, *options, status=1, timeout=30).stderr
    assert re.search(rf"slips\.pc:{number}: .*{text}", errors), errors


@pytest.mark.parametrize("name", MARKS)
def test_slip(slips, name):
    for options in MAPS:
        assert_is_named(slips, name, options)


def test_no_slip(slips):
    for options in MAPS:
        assert run(slips, "none", *options).stderr == ""


def test_a_token_that_a_leaf_loses(slips):
    number = next(number for number, line in enumerate(LINES, 1) if "lose" in line)
    assert re.search(rf"(?s)LeakSanitizer.*slips\.pc:{number}", run(slips, "lose", status=1).stderr)


@needs_program("strace")
def test_short_loops_do_not_map_memory_for_each_iteration(tmp_path):
    (tmp_path / "x.pc").write_text("""int main(void) {
        static int a[100];
        for (int round = 0; round < 50; round++)
            parallel for (int i = 0; i < 100; i++) inout (int a[i]) { a[i]++; }
        return a[99] != 50;
    }""")
    program = compile_program(tmp_path / "x", "-fsanitize=cap", tmp_path / "x.pc")
    calls = run("strace", "-f", "-e", "trace=mmap", program, "--cap-threads", 2,
                env={"ASAN_OPTIONS": "detect_leaks=0"}).stderr
    assert 1 <= len(re.findall(r"mmap\(NULL, 21474\d{5}, PROT_NONE", calls)) <= 2


@needs_program("clang")
def test_with_clang(tmp_path):
    built = run(CAPC, "-fsanitize=cap", SLIPS, "-o", tmp_path / "x", env={"CC": "clang"}, status=None)
    if "libclang_rt" in built.stderr:
        pytest.skip("clang's sanitizers are not installed")
    assert "CAP error: this writes to a view" in run(tmp_path / "x", "write-view", status=1).stderr
    assert run(tmp_path / "x", "none").stderr == ""


@pytest.mark.parametrize("output", sorted((ROOT / "test/language/run").glob("*.out")), ids=lambda path: path.stem)
def test_a_correct_program_runs_in_silence(tmp_path, output):
    folder = output.with_suffix("")
    sources = [*folder.glob("*.pc"), *folder.glob("*.c")] if folder.is_dir() else [output.with_suffix(".pc")]
    program = compile_program(tmp_path / "x", "-fsanitize=cap", *sources)
    for options in (["--cap-threads", 2], ["--cap-threads", 3, "--cap-processes", 3]):
        done = run(program, *options)
        assert (done.stdout, done.stderr) == (output.read_text(), "")
