"""The gdb script, in gdb."""

from support import ROOT, compile_program, needs_program, plain_build_only, run

pytestmark = [plain_build_only, needs_program("gdb")]
SOURCE = """\
token WordT { char text[]; };
token ItemT { int number; float values[], none[], many[]; WordT words[]; };
process WorkerT { operations: Square (int n) in ItemT *item { item->number = n; } };
process FarmT { subprocesses: WorkerT Worker[3]; } Farm;
int main(void)
{
    ItemT *item = cap_new(ItemT, .number = 7);
    cap_assign(item->values, ((float[]){1, 2, 3}), 3);
    cap_resize(item->many, 1000000);
    cap_resize(item->words, 1);
    cap_assign(item->words[0].text, "ab", 2);
    call Farm.Worker[2].Square(5) in item;
}
"""


def test_a_session(tmp_path):
    (tmp_path / "x.pc").write_text(SOURCE)
    program = compile_program(tmp_path / "x", "-g", "-O0", tmp_path / "x.pc")
    commands = ["cap thread", "cap break WorkerT::Square if n == 5", "dprintf x.pc:3,\"n is %d\\n\", n",
                "run", "print *item", "backtrace 1", "cap thread", "continue"]
    done = run("gdb", "-batch", "-nx", "-x", ROOT / "editors/cap-gdb.py", *(f"-ex={command}" for command in commands),
               program)
    assert "Python" not in done.stderr and done.stdout.startswith("No CAP function")
    assert "locations" not in done.stdout and "n is 5" in done.stdout
    assert done.stdout.count("CAP thread Worker[2], in process A") == 2
    assert "{number = 7, values[3] = {1, 2, 3}, none[0] = {}, many[1000000] = {0 <repeats" in done.stdout
    assert 'words[1] = {{text[2] = "ab"}}}' in done.stdout
    assert "WorkerT::Square (self=" in done.stdout and "exited normally" in done.stdout
