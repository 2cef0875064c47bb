"""--graph, as Graphviz reads it."""

import json
import re

import pytest
from support import CAPC, ROOT, needs_program, run

PROGRAMS = ROOT / "test/language/run"
pytestmark = needs_program("dot")


def words(label):
    return " ".join(re.sub(r"<[^>]*>", " ", label).split())


def draw(*arguments):
    """The frames' titles, and the arrows as pairs of the words in the nodes that they join."""
    layout = json.loads(run("dot", "-Tdot_json", input=run(CAPC, *arguments).stdout).stdout)
    objects = {item["_gvid"]: item for item in layout["objects"]}
    frames = [words(item["label"]) for item in objects.values() if item["name"].startswith("cluster")]
    return frames, {(words(objects[edge["tail"]]["label"]), words(objects[edge["head"]]["label"]))
                    for edge in layout["edges"]}


def test_a_farm_is_one_chain_with_its_threads_and_types():
    frames, arrows = draw("--graph", PROGRAMS / "farm.pc")
    chain = ["in", "RangeT", "next_item Main", "ItemT", "Square Worker[cap_fcindex0 % cap_count(Worker)]", "ItemT",
             "add Main", "SumT", "out"]
    assert frames == ["FarmT::SumOfSquares", "flow_control(20) parallel while"]
    assert arrows == set(zip(chain, chain[1:]))


def test_one_operation_with_its_loop_and_choice():
    frames, arrows = draw("--graph=Collatz", PROGRAMS / "branches.pc")
    assert [frame.split()[0] for frame in frames] == ["TopT::Collatz", "while", "ifelse"]
    assert {("?", "yes"), ("?", "no"), ("no", "Times(3) Math[1]"), ("", "repeat")} <= arrows


def test_a_team_shows_its_vote_and_its_sources():
    frames, arrows = draw("--graph", PROGRAMS / "heat.pc")
    assert frames[1].startswith("ordered team(Segment[*]) indexed") and frames[2].startswith("while any (")
    assert ("CellsT", "Relax member") in arrows
    assert any(tail.startswith("exchange from i - 1, end_cell(RIGHT), keep(LEFT) from i + 1") for tail, _ in arrows)


def test_nothing_leaves_a_drop_and_a_split_shows_its_own_thread():
    _, arrows = draw("--graph=Primes", PROGRAMS / "drop-and-on.pc")
    assert {("yes", "drop"), ("NumberT", "next_number End[1]"), ("NumberT", "keep End[0]")} <= arrows
    assert "drop" not in {tail for tail, _ in arrows}


def test_a_loop_shows_its_clauses_and_the_file_its_shared_values():
    frames, arrows = draw("--graph", PROGRAMS / "settings.pc")
    assert sorted(frames) == ["main , line 13", "parallel for (long i = 0; i &#60; 10000; i++)", "shared"]
    assert ("body Loop[*]", "reduce (+: long bins[0 : 5])") in arrows


def test_an_unknown_operation_is_an_error():
    assert "did you mean 'TopT::Both'?" in run(CAPC, "--graph=TopT::Boht", PROGRAMS / "branches.pc", status=1).stderr


def test_the_programs_text_stays_text(tmp_path):
    (tmp_path / "x.pc").write_bytes(b'process A {}; process B { subprocesses: A a; operations: Go (int n); };\n'
                                    b'operation B::Go (int n) { if (n < *"<b>&\\"\xe9>") (Go(n & 1)); }')
    picture = run("dot", "-Tsvg", input=run(CAPC, "--graph", tmp_path / "x.pc").stdout)
    assert picture.stderr == "" and "&lt;b&gt;&amp;" in picture.stdout and "Go(n &amp; 1)" in picture.stdout


@pytest.mark.parametrize("source", sorted(PROGRAMS.glob("*.pc")), ids=lambda path: path.stem)
def test_graphviz_draws_every_program_without_complaint(source):
    assert run("dot", "-Tsvg", input=run(CAPC, "--graph", source).stdout).stderr == ""
