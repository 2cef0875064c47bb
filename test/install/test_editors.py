"""The syntax files, in Vim itself and in VS Code's tokenizer: CAP's words stand out, but not where they are C names."""

import re
from pathlib import Path

import pytest
from support import ROOT, needs_program, plain_build_only, run

pytestmark = plain_build_only
HERE = Path(__file__).parent
VIM = ["vim", "-N", "-u", "NONE", "-i", "NONE", "-n", "-es", "--cmd", f"set runtimepath^={ROOT}/editors/vim",
       "--cmd", "filetype plugin indent on", "--cmd", "syntax on"]
# Each word to be marked stands between « and ».
SAMPLE = """\
«token» ItemT { int value; };
static «shared» «min» double best = 1;
«shared» ItemT *table;
«process» WorkerT {
«variables»:
    int count;
«on_start»: { «self»->count = «cap_index»(); }
«operations»:
    Square (int n) «in» const ItemT *item «out» ItemT *square;
};
«leaf» «operation» WorkerT::Square (int n) «in» ItemT *item «out» ItemT *square { square = item; }
«process» FarmT {
«subprocesses»:
    WorkerT Worker[];
«operations»:
    Run
    {
        «retry» (2) «ordered» «team» (Worker[*]) «indexed» (int i = 0; i < 4; i++)
        «parallel» (cut, add, «caller», void) (
            while «any» («thisTokenP»->value) («exchange» ((«from» i - 1, cut, add)) «>->» «member».Square(1))
            «>->» «allreduce» (cut, add, add));
    }
} Farm;
«operation» FarmT::Filter
{
    «flow_control»(3) «parallel» while (next «on» Worker[0], add, «here», ItemT sum) (
        «ifelse» (1) («drop») (Run))
    «>->» «reduce» «indexed» (long k = 0; k < 9; k++) «parallel» (void, add, Main, void) (Run);
}
void use(int n, double *y)
{
    «call» Farm.Run «in» item «out» sum «every» (0.5) { «cap_cancel»(); }
    «ordered» «parallel» for (int i = 0; i < n; i++) «in» (int n) «inout» (double y[i]) «reduce» (+: int total) { }
}
"""
MAP_WORDS = r"\b(?:configuration|processes|threads|cpus)\b"
PLAIN_C = """\
int token, process, leaf, operation, ordered, here;
int parallel(int in, int out) { return in * out; }
int call(int indexed)
{
    const char *text = "token T { call Farm.Run in a out b; >->";
    // leaf operation T::Run in A *a
    return parallel(indexed, token) + call(process) + *text;
}
int shared, member, team(int from, int on), retry(int caller, int drop);
void exchange(int every, int all) { if (retry(every, all)) exchange(team(member, shared), reduce(all)); }
"""


def in_vim(*files):
    return run(*VIM, "-S", HERE / "words.vim", *files).stdout.splitlines()


def in_vscode(*files):
    return run("node", HERE / "vscode" / "words.js", *files).stdout.splitlines()


each_editor = pytest.mark.parametrize("marked_words", [
    pytest.param(in_vim, marks=needs_program("vim")),
    pytest.param(in_vscode, marks=pytest.mark.skipif(not (HERE / "vscode" / "node_modules").is_dir(),
                                                     reason="needs `npm ci --prefix test/install/vscode`")),
])


def words_of(file):
    for number, line in enumerate(file.read_text().splitlines(), 1):
        for word in re.findall(MAP_WORDS, re.sub(r'".*?"|//.*', "", line)):
            yield f"{file.name} {number} {word}"


@each_editor
def test_marks_each_word_where_it_is_a_keyword(marked_words, tmp_path):
    (tmp_path / "x.pc").write_text(re.sub("[«»]", "", SAMPLE))
    assert marked_words(tmp_path / "x.pc") == [f"x.pc {number} {word}" for number,
                                               line in enumerate(SAMPLE.splitlines(), 1)
                                               for word in re.findall("«(.*?)»", line)]


@each_editor
def test_marks_the_words_of_every_map(marked_words):
    files = sorted(ROOT.glob("examples/*.cnf"))
    assert files and marked_words(*files) == [entry for file in files for entry in words_of(file)]


@each_editor
def test_leaves_c_names_alone(marked_words, tmp_path):
    (tmp_path / "plain.pc").write_text(PLAIN_C + "token T {};\n")
    assert marked_words(tmp_path / "plain.pc") == ["plain.pc 11 token"]


@needs_program("vim")
@pytest.mark.parametrize("name, text, is_ours", [
    ("farm.ph", "token T {};", True),
    ("zlib.pc", "Name: zlib\nLibs: -lz", False),
    ("query.pc", "EXEC SQL COMMIT;", False),
    ("my.cnf", "[mysqld]", False),
])
def test_vim_leaves_other_formats_alone(name, text, is_ours, tmp_path):
    (tmp_path / name).write_text(text + "\n")
    kind = run(*VIM, "-c", "call writefile([&filetype], '/dev/stdout', 'a')", "-c", "quit", tmp_path / name).stdout
    assert kind.startswith("cap") == is_ours
