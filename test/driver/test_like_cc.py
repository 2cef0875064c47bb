"""capc is a cc: a command line gives the same files and output for x.pc as the C compiler gives for x.c."""

import re
import shlex
from pathlib import Path

import pytest
from support import BUILD, C23_CC, CAPC, ROOT, needs_c23, needs_program, plain_build_only, run

pytestmark = plain_build_only

FARM = ROOT / "test/language/run/farm.pc"
FILES = {
    "src/x.SOURCE": '#include "near.h"\n#include <far.h>\nint main(void) { return NEAR + FAR; }\n',
    "src/near.h": "#define NEAR 0\n",
    "src/inner.h": "#error only src/ sees this\n",
    "inc/far.h": '#include "inner.h"\n',
    "more/inner.h": "#define FAR 0\n",
    "y.c": "int y;\n",
    "out/.keep": "",
    "args": "-c\r\n@quoted",
    "quoted": "-o 'out/a b'\\ \"c\\\".o\"",
}


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def rule_words(text):
    """Without the runtime's own headers and the system's, and with one name for the source."""
    return [re.sub(r"\.p?c$", "", word) for word in text.split() if word != "\\" and not word.startswith("/")]


def outcome(folder, command, extension, line, compiler):
    files = {name.replace("SOURCE", extension): text for name, text in FILES.items()}
    write_tree(folder, files)
    words = [word.replace("SOURCE", "src/x." + extension) for word in shlex.split(line)]
    settings = dict(word.split("=") for word in words if re.match(r"[A-Z_]+=", word))
    done = run(command, "-Iinc", "-Imore", *(word for word in words if word.split("=")[0] not in settings),
               cwd=folder, env={"CC": compiler, **settings}, status=None)
    made = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()} - set(files)
    rules = {name: (folder / name).read_text() for name in made if name.endswith(".d")}
    assert not any(".partial-" in text for text in [*rules.values(), done.stdout])
    return (done.returncode, bool(done.stderr), rule_words(done.stdout),
            sorted(name.replace(".pc.", ".c.") for name in made),
            {name: rule_words(text) for name, text in rules.items()})


@pytest.mark.parametrize("compiler, line", [("gcc", line) for line in [
    "@args SOURCE", "@absent SOURCE", "--compile SOURCE --output=out/z.o", "-S SOURCE y.c", "-c SOURCE y.c -MMD -MP",
    "-c SOURCE -Wp,-MMD,out/r.d", "-c SOURCE -Xpreprocessor -MMD -Xpreprocessor r.d", "-c SOURCE -MMD -MF -",
    "SOURCE y.c -MMD", "SOURCE -MD -o out/p", "-MM SOURCE y.c", "-MM SOURCE -o r.d -MQ '$a'", "-E SOURCE -MMD -o x.i",
    "DEPENDENCIES_OUTPUT=r.d -c SOURCE", "-c SOURCE --write-user-dependencies -dumpdir out/ -dumpbase base",
    "SOURCE -save-temps", "-c SOURCE -save-temps=obj -o out/z.o", "SOURCE y.c --coverage -o out/p",
    "-c SOURCE -g -gsplit-dwarf -fstack-usage -fdump-tree-original -fcallgraph-info -o out/z.o",
    "-c SOURCE -aux-info protos --param max-unroll-times=2 -Wa,-al=listing", "SOURCE -flto -Wl,-Map=p.map -o p",
    "-r SOURCE y.c -o both.o", "-x c SOURCE -x none y.c", "src/near.h", "-c SOURCE args", "-### SOURCE",
    "-fsyntax-only SOURCE -S", "-dumpversion", "-print-file-name=absent", "-v", "--help=common -c",
]] + [pytest.param("clang", line, marks=needs_program("clang")) for line in [
    "@args SOURCE", "SOURCE -MMD -Werror", "-c SOURCE -save-temps -Wp,-MMD,r.d", "-dumpmachine",
]])
def test_same_outcome(tmp_path, compiler, line):
    expected = outcome(tmp_path / "cc", compiler, "c", line, compiler)
    assert outcome(tmp_path / "capc", CAPC, "pc", line, compiler) == expected


@pytest.mark.parametrize("line, settings", [
    ("-isystem a -Ib", {}), ("-idirafter a -isystem b", {}), ("-Ia -Ib -isystem a", {}), ("-Ia -iquote b", {}),
    ("-isystem a", {"CPATH": "none:b"}), ("-idirafter a", {"C_INCLUDE_PATH": "b"}), ("-Wp,-Ia -Ib", {}),
    ("-isystem a -iprefix ./ -iwithprefixbefore b", {}), ("-iprefix ./ -iwithprefix a -isystem b", {}),
    ("-isystem a --include-directory=b", {}), ("-idirafter a -I=/b -I/usr/include --sysroot=.", {}),
])
def test_ph_headers_are_found_in_the_order_of_h_headers(tmp_path, line, settings):
    write_tree(tmp_path, {f"{folder}/v.{kind}": f"int from_{folder};\n" for folder in "ab" for kind in ("h", "ph")}
               | {"x.c": '#include "v.h"\n', "x.pc": '#include "v.ph"\n'})
    found = [re.findall(r"from_\w", run(*command, *line.split(), cwd=tmp_path, env=settings).stdout)
             for command in (["gcc", "-E", "x.c"], [CAPC, "--emit-c", "x.pc"])]
    assert found[0] and found[0] == found[1]


def test_names_that_only_the_preprocessor_knows_are_found_beside_the_source(tmp_path):
    write_tree(tmp_path, {"up.h": "#define UP 2\n", "src/near.h": "const char *near = __FILE__;\n", "src/x.pc": """
        #define NAME "../up.h"
        #include NAME
        #if __has_include("near.h")
        #include "near.h"
        #endif
        #include <stdio.h>
        int main(void) { printf("%d %s %s", UP, near, __BASE_FILE__); }"""})
    run(CAPC, "src/x.pc", "-MMD", "-o", "x", cwd=tmp_path)
    assert run(tmp_path / "x").stdout == "2 src/near.h src/x.pc"
    assert rule_words((tmp_path / "x.d").read_text()) == ["x:", "src/x", "src/../up.h", "src/near.h"]
    assert (tmp_path / "up.h").exists() and (tmp_path / "src/near.h").exists()


@needs_c23
def test_embed_finds_files_beside_the_source(tmp_path):
    write_tree(tmp_path, {"up.txt": "a", "src/near.txt": "b", "src/x.pc": """
        #include <stdio.h>
        #define NEAR "near.txt"
        const char text[] = {
        #embed "../up.txt" suffix(,)
        #embed NEAR suffix(, 0)
        };
        int main(void) { puts(text); }"""})
    run(CAPC, "src/x.pc", "-o", "x", cwd=tmp_path, env={"CC": C23_CC})
    assert run(tmp_path / "x").stdout == "ab\n"


def test_a_prefix_map_hides_the_folder(tmp_path):
    write_tree(tmp_path, {"x.pc": '#include "x.h"\n', "x.h": "const char *f(void) { return __FILE__; }\n"})
    run(CAPC, "-g", "-c", tmp_path / "x.pc", f"-ffile-prefix-map={tmp_path}=/hidden", cwd=tmp_path)
    contents = (tmp_path / "x.o").read_bytes()
    assert b"/hidden/x.h" in contents and bytes(tmp_path) not in contents


def test_a_response_file_may_hold_more_than_a_command_line_but_not_itself(tmp_path):
    write_tree(tmp_path, {"x.pc": "int x;\n", "long": "-Wl,--as-needed " * 200000, "loop": "@loop"})
    assert "-Wl,--as-needed" in run(CAPC, "--verbose", "@long", "-c", "x.pc", cwd=tmp_path, env={"CC": "true"}).stderr
    assert "name itself" in run(CAPC, "@loop", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("mode, output", [("-c", "x.o"), ("-S", "x.s")])
def test_a_failure_keeps_the_old_output_with_its_time(tmp_path, mode, output):
    write_tree(tmp_path, {"x.pc": "int f(void) { return x; }\n", output: "old"})
    before = (tmp_path / output).stat()
    run(CAPC, mode, "x.pc", cwd=tmp_path, status=1)
    after = (tmp_path / output).stat()
    assert (tmp_path / output).read_text() == "old"
    assert (after.st_mtime_ns, after.st_mode) == (before.st_mtime_ns, before.st_mode)


@pytest.mark.skipif(not any(Path("/usr/lib").glob("*/libc.a")), reason="there is no static C library")
@pytest.mark.parametrize("through", ["capc", "pkg-config"])
def test_a_static_program_runs_in_two_processes(tmp_path, through):
    program = tmp_path / "farm"
    if through == "capc":
        run(CAPC, "-static", FARM, "-o", program)
    else:
        run(CAPC, "-c", FARM, cwd=tmp_path)
        flags = run("pkg-config", "--static", "--libs", BUILD / "meson-private/caprt.pc").stdout.split()
        run("cc", "-static", tmp_path / "farm.o", "-L", BUILD / "libcap", *flags, "-o", program)
    assert "INTERP" not in run("readelf", "-l", program).stdout
    assert run(program, "--cap-processes", 2).stdout == FARM.with_suffix(".out").read_text()


def test_a_plug_in_may_be_closed_and_opened_again(tmp_path):
    write_tree(tmp_path, {"plugin.pc": """
        token CountT { long value; };
        process PeerT { operations: Count out CountT *count; };
        process PairT { subprocesses: PeerT Peer[2]; };
        PairT Pair;
        leaf operation PeerT::Count out CountT *count { count = cap_new(CountT, .value = 7); }
        long ask(int *argc, char ***argv)
        {
            static int rounds;
            if (!rounds++)
                cap_start(argc, argv);
            CountT *count;
            call Pair.Peer[1].Count out count;
            return count->value * rounds;
        }""", "host.c": """
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int argc, char **argv)
        {
            for (int round = 0; round < 2; round++) {
                void *plugin = dlopen("./plugin.so", RTLD_NOW);
                printf("%ld ", ((long (*)(int *, char ***))dlsym(plugin, "ask"))(&argc, &argv));
                dlclose(plugin);
            }
        }"""})
    run(CAPC, "-shared", "-fPIC", "plugin.pc", "-o", "plugin.so", cwd=tmp_path)
    run("cc", "host.c", "-ldl", "-o", "host", cwd=tmp_path)
    assert run("./host", cwd=tmp_path).stdout == "7 14 "
