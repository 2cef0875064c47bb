"""Faulty programs get the right messages.

Each program in errors/ says what it expects: `// error: TEXT`, `// warning: TEXT` or `// note: TEXT` asks for such a
message on that line, and there must be no other errors or warnings.
"""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from support import CAPC, needs_program, plain_build_only, run

FOLDER = Path(__file__).parent / "errors"
COMMON = f'#include "{FOLDER / "common.ph"}"\n'


def translate(folder, text, *flags, status=1):
    (folder / "x.pc").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run(CAPC, "--emit-c", "x.pc", "-o", "x.c", *flags, cwd=folder, status=status).stderr


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.pc")))
def test_program_gets_the_messages_that_it_expects(name):
    done = run(CAPC, "--emit-c", name, cwd=FOLDER, status=1)
    given = [(int(line), kind, text)
             for line, kind, text in re.findall(rf"^{name}:(\d+):\d+: (\w+): (.*)", done.stderr, re.M)]
    for number, line in enumerate((FOLDER / name).read_text().splitlines(), 1):
        for kind, text in re.findall(r"// (error|warning|note): (.*?)(?= // |$)", line):
            found = [message for message in given if message[:2] == (number, kind) and text in message[2]]
            assert found, f"no {kind} at line {number} says {text}\n{done.stderr}"
            given.remove(found[0])
    assert [message for message in given if message[1] != "note"] == []
    assert not re.search(r"\.ph:\d+:\d+: error", done.stderr)
    assert done.stdout == ""


def test_layout_of_a_message_with_tabs_and_utf8(tmp_path):
    assert translate(tmp_path, "token T {\n\t/* é */ char *text;\n};\n") == (
        "x.pc:2:15: error: member 'text' of token 'T' is a pointer\n"
        "    2 |         /* é */ char *text;\n"
        "      |                      ^~~~~ this would mean nothing in another process\n"
        "x.pc:2:15: note: use an open array, which travels with the token: 'char text[];'\n")


def test_messages_come_in_the_order_of_the_source():
    errors = run(CAPC, "--emit-c", "paper.pc", cwd=FOLDER, status=1).stderr
    lines = [int(line) for line in re.findall(r":(\d+):\d+: error", errors)]
    assert len(lines) > 10 and lines == sorted(lines)


def test_a_flood_of_errors_is_cut_short(tmp_path):
    errors = translate(tmp_path, "".join(f"token T{i} {{ int *p; }};\n" for i in range(1000)))
    assert errors.count(": error: ") == 30 and errors.endswith("capc: 970 more errors not shown\n")


def test_long_lines_and_control_characters_do_not_reach_the_terminal(tmp_path):
    errors = translate(tmp_path, "token T {" + " " * 9000 + "/* \033[2J */ int *p;" + " " * 9000 + "};")
    assert "int *p" in errors and "\033" not in errors and len(errors) < 1000


@pytest.mark.parametrize("environment, is_coloured",
                         [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(environment, is_coloured):
    reader, writer = pty.openpty()
    subprocess.run([CAPC, "--emit-c", FOLDER / "unopened.pc"], stderr=writer,
                   env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert b"closes nothing" in shown and (b"\033[1;31merror:" in shown) == is_coloured


def test_warnings_do_not_stop_the_translation_and_can_be_hidden(tmp_path):
    text = "process T { operations: Idle; };"
    assert "warning: operation 'T::Idle'" in translate(tmp_path, text, status=0)
    assert translate(tmp_path, text, "-w", status=0) == ""


NESTED = {
    "schedule": lambda n: COMMON + "operation TopT::Count (int n) {" + "if (n) (" * n + "Count(0)" + ")" * n + "; }",
    "calls": lambda n: COMMON + "void f(void) {" + "call Top.Count(1) else {" * n + "}" * n + "}",
    "processes": lambda n: "".join(f"process P{i} {{ subprocesses: P{i + 1} Inner; }};\n" for i in range(n - 1))
    + f"process P{n - 1} {{}};",
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_limit(tmp_path, kind):
    assert translate(tmp_path, NESTED[kind](200), status=0) == ""
    assert "nested more than 200 deep" in translate(tmp_path, NESTED[kind](201))
    assert "nested more than 200 deep" in translate(tmp_path, NESTED[kind](20000))


def test_headers_have_the_nesting_limit_too(tmp_path):
    for i in range(201):
        (tmp_path / f"{i}.ph").write_text(f'#include "{i + 1}.ph"\n')
    assert "nested more than 200 deep" in translate(tmp_path, '#include "0.ph"\n')


def test_plain_c_has_no_nesting_limit(tmp_path):
    assert translate(tmp_path, "int x = " + "(" * 100000 + "1" + ")" * 100000 + ";", status=0) == ""


# What only the C compiler can see. Each program is faulty on its second line.
LEFT_TO_THE_COMPILER = [
    ("void f(BT **all) { call Top.A in all[0] out all[1]; }", "the input of A must be AT *"),
    ("void f(AT **all) { call Top.A in all[0] out all[1]; }", "the output of A is BT *"),
    ("void f(AT *a) { call Top.Count(*a); }", "incompatible"),
    ("typedef long wide; leaf operation WorkerT::Keep (wide level) in AT *a out AT *b {}", "declared as int level"),
    ("operation TopT::A in AT *a out BT *b { Worker[thisTokenP].Convert; }", "unary"),
    ("operation TopT::A in AT *a out BT *b { Worker[unknown].Convert; }", "unknown"),
    ("typedef float real; operation TopT::Count (int n) { for (real x = 0; x < n; x++) (Count(0)); }", "an integer"),
    ("operation TopT::Count (int n) { for (mystery i = 0; i < n; i++) (Count(0)); }", "mystery"),
    ("process EmptyT { subprocesses: MainT Main[2 - 2]; };", "at least one"),
    ("token OddT { mystery value; };", "mystery"),
    ("token OddT { mystery values[]; };", "mystery"),
    ("int f(int *pointer) { return cap_length(pointer); }", "open array member itself"),
    ("process HiddenT { operations: Greet (name who) {} };", "parameter who is a pointer or an array"),
    ("process HiddenT { operations: Turn (vector by) {} };", "parameter by is a pointer or an array"),
    ("token HiddenT { vector fine, many[]; name who; };", "member who of token HiddenT is a pointer"),
    ("token HiddenT { name all[]; };", "member all of token HiddenT is a pointer"),
    ("token HiddenT { pair two[3]; };", "member two of token HiddenT is a pointer"),
    ("shared name who;", "the shared setting who is a pointer"),
    ("shared char large[65537];", "64 KiB at most"),
    ("shared min long double best = 1;", "a hint is one integer, float or double"),
    ("shared AT *model; void f(BT *b) { cap_publish(model, b); }", "not the type of token"),
    ("void f(name who) { parallel for (int i = 0; i < 2; i++) in (name who) {} }", "who is a pointer"),
    ("void f(long n) { parallel for (int i = 0; i < 2; i++) in (int n) {} }", "cannot hold every value"),
    ("void f(int n) { parallel for (int i = 0; i < 2; i++) in (unsigned long n) {} }", "cannot hold every value"),
    ("void f(double x) { parallel for (int i = 0; i < 2; i++) in (float x) {} }", "cannot hold every value"),
    ("void f(int n) { parallel for (int i = 0; i < 2; i++) reduce (+: long n) {} }", "not a variable of the type"),
    ("void f(float *x) { parallel for (int i = 0; i < 2; i++) in (double x[i]) {} }", "not of the type in this clause"),
    ("void f(int **x) { parallel for (int i = 0; i < 2; i++) in (int x[i][2]) {} }", "not of the type in this clause"),
    ("void f(const int *x) { parallel for (int i = 0; i < 2; i++) out (int x[i]) {} }", "whose elements are const"),
    ("void f(double x) { parallel for (int i = 0; i < x; i++) {} }", "must be integers"),
]


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs_program("clang"))])
@pytest.mark.parametrize("line, text", LEFT_TO_THE_COMPILER)
def test_errors_of_the_c_compiler_name_the_line(tmp_path, compiler, line, text):
    (tmp_path / "x.pc").write_text(f"{COMMON}{line}\n")
    (tmp_path / "unseen.h").write_text("typedef const char *name, *pair[2]; typedef float vector[3];\n")
    errors = run(CAPC, "-fsyntax-only", "-include", "unseen.h", "x.pc", cwd=tmp_path, status=1,
                 env={"CC": compiler}).stderr
    assert re.search(rf"^x\.pc:2:\d+: (error|warning): .*{re.escape(text)}", errors, re.M), errors
    assert re.search(r"^\S+: error", errors, re.M)[0].startswith("x.pc:2:"), errors


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs_program("clang"))])
def test_a_macro_in_a_loop_cannot_take_a_global_for_a_local(tmp_path, compiler):
    (tmp_path / "x.pc").write_text("int n;\n#define N n\n"
                                   "void f(int n, int *y) { parallel for (int i = 0; i < 2; i++) out (int y[i])"
                                   " { y[i] = N; } }\n")
    assert "no clause of this" in run(CAPC, "-c", "x.pc", cwd=tmp_path, status=1, env={"CC": compiler}).stderr


def test_a_header_only_declares(tmp_path):
    (tmp_path / "x.ph").write_text("process T { operations: Run {} } One;\n")
    errors = translate(tmp_path, '#include "x.ph"\n')
    assert "only declares 'Run'" in errors and "cannot define the instance 'One'" in errors


def test_a_macro_cannot_produce_a_construct(tmp_path):
    (tmp_path / "x.pc").write_text(COMMON + "#define ALL cap_count(Top.Worker)\nint f(void) { return ALL; }\n")
    assert "a macro cannot produce cap_count" in run(CAPC, "-c", "x.pc", cwd=tmp_path, status=1).stderr


LOOP = "parallel for (int i = 0; i < 2; i++)"
# Each once took time that grew with the square of its size.
REPETITIVE = {
    "unknown operations": lambda n: "process P { operations:" + "".join(f"O{i};\n" for i in range(n))
    + "}; P p; void f(void) {" + "call p.Wrong;\n" * n + "}",
    "braces": lambda n: "{" * n + "\n}" * (n - 1),
    "inputs": lambda n: COMMON + "int x;\n" * n + "operation TopT::A in AT *a out BT *b { Worker[" + "a->a + " * n
    + "0].Convert; }",
    "unseen names": lambda n: "void f(void) {" + "".join(f"int a{i};" for i in range(n)) + LOOP + "{"
    + "".join(f"a{i}++;" for i in range(n)) + "}}",
    "labels": lambda n: "void f(void) {" + LOOP + "{" + "".join(f"goto l{i}; l{i}:;" for i in range(n)) + "break; }}",
    "for loops": lambda n: "void f(void) {" + "for (int k = 0;;)" * n + LOOP + "{ break; }}",
    "clauses": lambda n: "void f(void) {" + LOOP + "".join(f"in (int a{i}[i])" for i in range(n)) + "{}}",
    "mains": lambda n: "int main(a, b) x " * n + "token T { int *p; };",
}


@plain_build_only
@pytest.mark.parametrize("kind", REPETITIVE)
def test_repetitive_faults_do_not_hang(tmp_path, kind):
    assert ": error: " in translate(tmp_path, REPETITIVE[kind](100000))
