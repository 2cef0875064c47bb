"""Any C means the same after translation, and lines stay exact for the compiler, __LINE__ and the debugger."""

import gzip
import re
from pathlib import Path

import pytest
from support import CAPC, ROOT, compile_program, needs_program, plain_build_only, run

FARM = (ROOT / "test/language/run/farm.pc").read_text()
INCLUDES = [f"-I{ROOT / folder}" for folder in ("libcap/include", "capc", "cli", "imaging", ".")]
START = re.compile(r"\{ cap_rt_start\([^)]*\);")


def translate(source):
    return run(CAPC, "--emit-c", source).stdout


def preprocessed_words(text, folder):
    done = run("cc", "-E", "-P", "-w", "-D_GNU_SOURCE", "-I", folder, *INCLUDES, "-x", "c", "-", input=text,
               status=None)
    return "".join(done.stdout.split()) if done.returncode == 0 else None


def assert_means_the_same(source):
    """Compares what the compiler proper would see, __LINE__ included. Returns False if that cannot be had."""
    original = source.read_text(errors="replace")
    before = preprocessed_words(f'#include <cap/generated.h>\n#line 1 "{source}"\n{original}', source.parent)
    after = START.sub("{", translate(source))
    assert before is None or preprocessed_words(after, source.parent) == before, source
    return before is not None


TRICKY_C = {
    "keywords as types": """
        typedef int token, process, operation, leaf, call, delete;
        token a; process b, c[2]; operation d(void); call e(call x) { call y = x; call const z = y; return z; }
        leaf operation_; static call f(void) { call g(void); call h[2] = {0}; delete i; return h[0]; }
        struct token { int in; } s = {1}; union process { call out : 3; }; enum operation { parallel };
        int old(token_, b) token token_; process b; { return token_ + b; }
        void local(void) { leaf operation __attribute__((unused)); }""",
    "keywords as variables": """
        struct s { int in, out; } call, *token, new;
        int f(int process, int leaf) { call.in = token->out;
            call: if (process) goto call; return leaf ? new.in : 0; }""",
    "quotes and comments": r"""
        char a = '}', b = '\'', c = '"', *d = "token T { \" }", *e = "\\", *f = u8"{" "/*"; int g = L'{';
        /* token T { " */ // token U { '
        // a comment that goes on \
        token V {
        /\
* token W { *\
/
        char *h = "two \
        lines {";
        int line = __LINE__;""",
    "raw strings": 'char *a = R"x(\ntoken T { )" \n)x"; int R = __LINE__; char *b = u8R"(})";',
    "digraphs": "%:define N 2\nint a<:N:> = <% 1, 2 %>; int f(void) <% return a<:0]; }",
    "directives": """
        #define OPEN {
        #define CLOSE }
        #  /* comment */ define LONG(x) \\
            token x {
        #pragma GCC diagnostic ignored "-Wall"
        #if 0
        #if 1
        token T { it's
        #else
        #error }
        #endif
        #elif defined __cplusplus
        class C {
        #else
        int f(void) OPEN return __LINE__; }
        #endif
        #if 0 || 1
        int kept = __LINE__;
        #endif
        #if !(0 && 1)
        int kept_too = __LINE__;
        #endif
        #if 0 && 1 || 1
        int kept_as_well = __LINE__;
        #endif
        #""",
    "GNU C": """
        int f(int x) { __label__ out; int y = ({ x ?: 1; }); switch (x) { case 1 ... 3: goto out; }
            __asm__ volatile("" ::: "memory"); void *p = &&out; out: return x-->0 && y > -1 && p; }
        int $dollar, caf\\u00e9; double e = 0x1p-3 + 1e+5;""",
    "old main": "main(argc, argv) int argc; char **argv; { return argc > 5 && argv; }",
    "empty": "",
    "no last newline": "int a; // end \\",
}


@pytest.mark.parametrize("name", TRICKY_C)
def test_tricky_c_is_unchanged(tmp_path, name):
    source = tmp_path / "x.pc"
    source.write_text(TRICKY_C[name])
    run("cc", "-fsyntax-only", "-w", "-x", "c", source)
    assert assert_means_the_same(source)


@plain_build_only
def test_the_projects_own_c_is_unchanged():
    sources = sorted(source for folder in ("capc", "cli", "imaging", "life") for source in (ROOT / folder).rglob("*.c"))
    assert sum(assert_means_the_same(source) for source in sources) > 30


@plain_build_only
def test_the_systems_example_programs_are_unchanged(tmp_path):
    examples = sorted(Path("/usr/share/doc").glob("*/examples/**/*.c*"))
    compared = 0
    for example in [path for path in examples if path.name.endswith((".c", ".c.gz")) and path.is_file()][:60]:
        source = tmp_path / "example.pc"
        source.write_bytes(gzip.decompress(example.read_bytes()) if example.suffix == ".gz" else example.read_bytes())
        compared += assert_means_the_same(source)
    if not compared:
        pytest.skip("no package's example programs are installed")


def test_a_program_follows_preprocessed_system_headers(tmp_path):
    headers = "".join(f"#include <{name}.h>\n" for name in
                      "stdio stdlib math signal pthread complex stdatomic sys/socket uv".split())
    text = run("cc", "-E", "-D_GNU_SOURCE", "-x", "c", "-", input=headers).stdout
    (tmp_path / "x.pc").write_text(text + FARM.replace("#include <stdio.h>", ""))
    assert run(compile_program(tmp_path / "x", tmp_path / "x.pc")).stdout == "338350\n"


MAINS = {
    "int main(int argc, char **argv) { return argc + !argv; }": 1,
    "int main(int count, const char *words[], char **environment) { return count + !words + !environment; }": 1,
    "int main(argc, argv) int argc; char **argv; { return argc + !argv; }": 1,
    "int main(void);\nint\nmain()\n{ return 7; }": 7,
    "int main(const int argc, char **const argv) { return argc + !argv; }": 1,
    "#ifndef A\nint main(void)\n#else\nint main(int argc, char **argv)\n#endif\n{ return 4; }": 4,
}


@pytest.mark.parametrize("text", MAINS)
def test_every_shape_of_main_starts_the_runtime(tmp_path, text):
    (tmp_path / "x.pc").write_text(text)
    program = compile_program(tmp_path / "x", tmp_path / "x.pc")
    run(program, "--cap-threads", "2", status=MAINS[text])
    assert "--cap-config" in run(program, "--cap-help").stdout


SAVED = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "no last newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_line_endings_and_marks_make_no_difference(tmp_path, form):
    (tmp_path / "x.pc").write_text(FARM)
    clean = translate(tmp_path / "x.pc")
    (tmp_path / "x.pc").write_bytes(SAVED[form](FARM.encode()))
    assert translate(tmp_path / "x.pc") == clean


def test_comments_in_any_encoding_between_any_two_words(tmp_path):
    head, body = FARM.encode().split(b"\n", 1)
    body = body.replace(b" ", b" /* caf\xe9 \xc3\xa9 } */\t// \xff\n")
    (tmp_path / "x.pc").write_bytes(head + b"\n" + body)
    assert run(compile_program(tmp_path / "x", tmp_path / "x.pc")).stdout == "338350\n"


def test_utf16_is_refused_with_the_cause(tmp_path):
    (tmp_path / "x.pc").write_bytes(FARM.encode("utf-16"))
    assert "UTF-8" in run(CAPC, "--emit-c", tmp_path / "x.pc", status=1).stderr


def test_a_pasted_no_break_space_is_named(tmp_path):
    (tmp_path / "x.pc").write_text(FARM.replace("token ItemT", "token\u00a0ItemT"), encoding="utf-8")
    assert "x.pc:4:1: error: there is a no-break space" in run(CAPC, "--emit-c", tmp_path / "x.pc", status=1).stderr


def test_an_extension_may_be_in_capitals(tmp_path):
    (tmp_path / "X.PC").write_text(FARM)
    run(CAPC, "-fsyntax-only", tmp_path / "X.PC")


BLOCK = """
token T@ { int value;
           char text[]; };
process W@ { operations:
    Step (int line) in T@ *t out T@ *u; };
process H@ { subprocesses: W@ W[2]; operations: Run in T@ *t out T@ *u; };
H@ I@;
leaf operation W@::Step (int line)
    in T@ *t out T@ *u
{
    u = t; // stop leaf@
    SHOW(line); SHOW(__LINE__);
}
static void merge@(T@ *into, T@ *part, int i)
{
    into->value = part->value + i; // stop merge@
}
operation H@::Run in T@ *t out T@ *u
{
    indexed (int i = 0; i < 1; i++)
    parallel (cap_copy, merge@, W[0], T@ Result)
        (W[i].Step(__LINE__));
}
void run@(void)
{
    T@ *t;
    call I@.Run
        in cap_new(T@) out t;
    cap_delete(t); // stop after@
    SHOW(__LINE__);
}
"""


def long_source(blocks):
    text = '#include <stdio.h>\n#define SHOW(line) printf("%d\\n", line)\n'
    text += "".join(BLOCK.replace("@", str(i)) + "\n" * 100 for i in range(blocks))
    return text + f"int main(void) {{ run0(); run{blocks - 1}(); }}\n"


def lines_with(text, piece):
    return [number for number, line in enumerate(text.splitlines(), 1) if piece in line]


@pytest.fixture(scope="module")
def long_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    (folder / "long.pc").write_text(long_source(40))
    run(CAPC, "-g", "-O0", "long.pc", "-o", "long", cwd=folder)
    return folder / "long"


def test_line_macro_is_exact_in_a_long_file(long_program):
    places = lines_with(long_source(40), "__LINE__")
    expected = [places[1], places[0], places[2], places[-2], places[-3], places[-1]]
    assert [int(word) for word in run(long_program).stdout.split()] == expected


@plain_build_only
@needs_program("gdb")
def test_gdb_stops_at_the_right_lines_and_sees_the_leafs_names(long_program):
    stops = [lines_with(long_source(40), f"// stop {name}39")[0] for name in ("leaf", "merge", "after")]
    commands = [*(f"break long.pc:{line}" for line in stops), "run", "print *t", "continue", "continue"]
    done = run("gdb", "-nx", "-batch", *(word for command in commands for word in ("-ex", command)), "./long",
               cwd=long_program.parent, status=None, env={"DEBUGINFOD_URLS": ""})
    if "ptrace" in done.stderr:
        pytest.skip("programs cannot be traced here")
    assert re.findall(r"^(\d+)\t.*// stop (\w+)", done.stdout, re.M) == \
        [(str(line), name) for line, name in zip(stops, ("leaf39", "merge39", "after39"))], done.stdout + done.stderr
    assert "locations" not in done.stdout and "{value = 0" in done.stdout


def test_compiler_errors_have_the_exact_line_and_column_in_a_long_file(tmp_path):
    text = long_source(40)
    for old, new in [("u = t; // stop leaf39", "u = wrong1;"), ("merge38, W[0]", "merge38, W[wrong2]"),
                     ("in cap_new(T39) out t", "in wrong3 out t"), ("run39(); }", "wrong4; }")]:
        text = text.replace(old, new)
    (tmp_path / "x.pc").write_text(text)
    errors = run(CAPC, "-fsyntax-only", "x.pc", cwd=tmp_path, status=1).stderr
    for name in ("wrong1", "wrong2", "wrong3", "wrong4"):
        [line] = lines_with(text, name)
        column = text.splitlines()[line - 1].index(name) + 1
        assert re.search(rf"^x\.pc:{line}:{column}: error: .*{name}", errors, re.M), errors


@plain_build_only
def test_a_hundred_thousand_lines_are_translated(tmp_path):
    (tmp_path / "x.pc").write_text("".join(BLOCK.replace("@", str(i)) for i in range(3300)))
    assert translate(tmp_path / "x.pc").count("cap_rt_register(an_operation") == 6600
