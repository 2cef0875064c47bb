"""An ordinary global that parallel code reads and other code changes draws a warning, and no other does."""

import re

import pytest
from support import CAPC, compile_program, run

PROGRAM = """\
#include <stdio.h>
#include <string.h>
{globals}
process WorkerT {{ {hook} operations: Work {{ {leaf} }} }};
process FarmT {{ subprocesses: WorkerT Worker[2]; operations: Run (int n) {{ {schedule}; }} }} Farm;
int main(void) {{ {main} call Farm.Run(1); }}
"""


def warned(tmp_path, **parts):
    parts = {"hook": "", "leaf": "", "main": "", "schedule": "Worker[1].Work"} | parts
    (tmp_path / "x.pc").write_text(PROGRAM.format(**parts))
    errors = run(CAPC, "-fsyntax-only", tmp_path / "x.pc").stderr
    return re.findall(r"warning: .* global '(\w+)'", errors)


MERGE = "int g; static void tell(void *a, void *b) { printf(\"%d\", g); }"
WARNED = {
    "assigned": dict(globals="int g;", leaf='printf("%d", g);', main="g = 1;"),
    "scanned": dict(globals="int g;", leaf='printf("%d", g);', main='if (scanf("%d", &g)) return 1;'),
    "through functions": dict(globals="int g; int get(void) { return g; } int f(void) { return get(); }"
                                      " void set(void) { g++; }", leaf="f();"),
    "through a macro": dict(globals="int g;\n#define TWICE (2 * g)", leaf='printf("%d", TWICE);', main="g = 1;"),
    "a string": dict(globals="char g[9];", leaf="puts(g);", main='strcpy(g, "a");'),
    "an element": dict(globals="int g[2][2];", leaf='printf("%d", g[1][1]);', main="g[1][1] = 1;"),
    "a member": dict(globals="struct { int n; char s[4]; } g;", leaf='printf("%d", g.n);', main='strcpy(g.s, "a");'),
    "a pointer": dict(globals="int *g, cell;", leaf="*g = g[0] + 1;", main="g = &cell;"),
    "a const parameter": dict(globals="int g[2]; int first(const int *p) { return *p; }", leaf="first(g);",
                              main="*g = 1;"),
    "an index": dict(globals="int g;", schedule="Worker[g].Work", main="g = 1;"),
    "a loop's step": dict(globals="int g;", schedule="for (int i = 0; i < n; i += g) (Worker[0].Work)", main="g = 1;"),
    "a merge": dict(globals=MERGE, main="g = 1;",
                    schedule="indexed (int i = 0; i < n; i++) parallel (void, tell, Worker[0], void) (Worker[*].Work)"),
    "a hook": dict(globals="int g;", hook='on_start: { printf("%d", g); }', main="g = 1;"),
    "a loop's body": dict(globals="int g;", main='g = 1; parallel for (int i = 0; i < 2; i++) { printf("%d", g); }'),
    "written by a loop's body": dict(globals="int g[2];", main="parallel for (int i = 0; i < 2; i++) { g[i] = i; }"),
    "under a conditional": dict(globals="#ifdef ABSENT\nint g;\n#else\nenum { g };\n#endif", leaf='printf("%d", g);',
                                main="\n#ifdef ABSENT\ng = 1;\n#endif\n"),
}
SPARED = {
    "never changed": dict(globals="int g = 1;", leaf='printf("%d", g);', main='printf("%d %zu", g == 1, sizeof g);'),
    "changed by a leaf": dict(globals="int g;", leaf="g++;", main="g = 0;"),
    "set up by a hook": dict(globals="int g;", hook="on_start: { g = 1; }", leaf='printf("%d", g);', main="g = 1;"),
    "a buffer": dict(globals="char g[9];", leaf='strcpy(g, "b"); puts(g);', main='strcpy(g, "a");'),
    "hidden by a local": dict(globals="int g;", leaf='for (int g = 0; g < 1; g++) printf("%d", g);', main="g = 1;"),
    "hidden by a parameter": dict(globals="int n;", schedule="Worker[n].Work", main="n = 1;"),
    "a member of that name": dict(globals="int g; struct { int g; } s;", leaf='printf("%d", s.g);', main="g = 1;"),
    "thread-local": dict(globals="_Thread_local int g;", leaf='printf("%d", g);', main="g = 1;"),
    "set by a constructor": dict(globals="int g; __attribute__((constructor)) void set(void) { g = 1; }",
                                 leaf='printf("%d", g);'),
    "shared": dict(globals="shared int g;", leaf='printf("%d", g);', main="g = 1;"),
    "a merge on caller": dict(globals=MERGE, main="g = 1;",
                              schedule="parallel (caller, void) ((void, Worker[*].Work, tell))"),
    "named in a clause": dict(globals="int g;",
                              main='g = 1; parallel for (int i = 0; i < 2; i++) in (int g) { printf("%d", g); }'),
}


@pytest.mark.parametrize("case", WARNED)
def test_warned(tmp_path, case):
    assert warned(tmp_path, **WARNED[case]) == ["g"]


@pytest.mark.parametrize("case", SPARED)
def test_spared(tmp_path, case):
    assert warned(tmp_path, **SPARED[case]) == []


@pytest.mark.parametrize("case", ["assigned", "a string", "a hook", "a loop's body"])
def test_the_call_fails_in_another_process(tmp_path, case):
    warned(tmp_path, **WARNED[case])
    program = compile_program(tmp_path / "x", tmp_path / "x.pc")
    assert run(program).stdout
    if "loop" in case:  # only a seed makes sure that an iteration is meant for the other process
        errors = "".join(run(program, "--cap-processes", 2, "--cap-threads", 2, "--cap-seed", seed, status=None).stderr
                         for seed in range(1, 9))
    else:
        errors = run(program, "--cap-processes", 2, status=1).stderr
    assert re.search(r"\bg\b", errors) and "shared" in errors
