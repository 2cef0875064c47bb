"""cap-life reads pattern files as people write them, and refuses the rest with the line and the cause."""

import csv
import gzip
import random

import pytest
from life_support import GLIDER, LIFE, as_coordinates, cells_of, population, population_in, refusal, result
from support import SHARED, needs_shared, plain_build_only, run

HEADER = "x = 3, y = 3, rule = B3/S23\n"
RUNS = "bo$2bo$3o!\n"
FORMATS = {
    "rle": "#N Glider\n#r 23/36\nx = 3, y = 3\nbo$2bo$\n3o!\n",
    "plaintext": "!Name: Glider\n!Rule: B36/S23\n.O.\n..O\nOOO\n",
    "1.05": "#Life 1.05\n#D Glider\n#R 23/36\n#P -1 -1\n.*\n..*\n#P -1 1\n***\n",
    "1.06": "#Life 1.06\n#R 23/36\n0 -1\n1 0\n-1 1\n0 1\n1 1\n",
}
SAVINGS = {
    "unix": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "indented capitals": lambda text: ("\n \t" + text.upper().replace("\n", " \u00a0\n \t")).encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "pattern.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    return save


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_however_it_is_saved(saved, form, saving):
    assert result(saved(SAVINGS[saving](FORMATS[form]))) == ("B36/S23", GLIDER)


@pytest.mark.parametrize("text", [
    RUNS,
    "x=3,y=3\nb o $ 2\nb o # a comment with 3o in it\n$\n#C another\n3\n\no",
    "x = 3, y = 3,\nrule = Life # Conway's\n\n#C late\n.A$2.A$3A! 5o$ prose",
    "#R -1 -1\n#P 5 5\n#Rule of thumb\nx = 1, y = 1\n" + RUNS,
    "#C " + "long " * 30000 + "\n" + " " * 200000 + HEADER + RUNS,
    ". O .\n. . O ! a comment\n! another\nO O O # and one more\n",
    " *\n  *\n***\n",
    "!Rule: none to speak of\n.x\n..x\nxxx\n\x1a",
    "#Life 1.05\n#P\n.*\n\n#D between\n..*\n***\n",
    "1 1\n\n0,1 # a comment\n+0\t-1\n1 1\n-1 1\n1 0",
], ids=range(10))
def test_white_space_and_comments(saved, text):
    assert result(saved(text)) == ("B3/S23", GLIDER)


@pytest.mark.parametrize("text, cells", [
    ("o12$o!", {(0, 0), (0, 12)}),
    ("x = 12, y = 1\n1\n2o!", {(x, 0) for x in range(12)}),
    ("o\no$o!", {(0, 0), (1, 0), (0, 1)}),
    ("o1000b300ob2o!", {(x, 0) for x in [0, *range(1001, 1301), 1302, 1303]}),
    ("!n\nO\n\nO\n", {(0, 0), (0, 2)}),
    ("x = 0, y = 0\n!", set()),
    ("#Life 1.06\n", set()),
])
def test_exact_cells(text, cells):
    assert cells_of("-", input=text) == cells


@pytest.mark.parametrize("spelling, rule", [
    ("b36s23", "B36/S23"), ("S23/B36", "B36/S23"), ("23/36", "B36/S23"), ("B63 _ S32", "B36/S23"),
    ("HighLife", "B36/S23"), ("B2/S", "B2/S"), ("B2", "B2/S"), ("/2", "B2/S"), ("b3/s23:t8", "B3/S23:T8,8"),
    ("B3/S23:T0,7", "B3/S23:T0,7"),
])
def test_rule_spellings(spelling, rule):
    assert result("-", input=f"x = 3, y = 3, rule = {spelling}\n{RUNS}")[0] == rule


@pytest.mark.parametrize("text, shift", [
    (RUNS, (0, 0)),
    ("x = 3, y = 3, rule = B3/S23:T8,8\n" + RUNS, (3, 3)),
    ("#CXRLE Pos=-4,-3\n" + HEADER + RUNS, (0, 1)),
    ("#CXRLE Pos=3,3\n" + HEADER + RUNS, (7, 7)),
    (as_coordinates((x - 1, y - 1) for x, y in GLIDER), (3, 3)),
])
def test_where_a_pattern_lies_on_a_torus(text, shift):
    assert cells_of("-", "--size", "8x8", input=text) == {((x + shift[0]) % 8, (y + shift[1]) % 8) for x, y in GLIDER}


def test_scattered_coordinates_in_any_order_reach_their_tiles():
    draw = random.Random(1)
    cells = [(draw.randrange(3000), draw.randrange(40)) for _ in range(12000)]
    assert cells_of("-", "--size", "3000x40", "--cap-threads", 3, "--cap-processes", 2,
                    input=as_coordinates(cells)) == set(cells)


def test_line_ends_across_buffer_ends(saved):
    rows = 120000
    assert population(saved("O\r\n" * rows), "--size", f"1x{rows}") == rows


def with_rule(rule):
    return f"#C first\nx = 3, y = 3, rule = {rule}\n{RUNS}"


@pytest.mark.parametrize("text, line, cause", [
    (with_rule("B39/S23"), 2, "a cell has at most 8 neighbours"),
    (with_rule("345/3/6"), 2, "multi-state"),
    (with_rule("LifeHistory"), 2, "multi-state"),
    (with_rule("WireWorld"), 2, "not a two-state Life-like rule"),
    (with_rule("B2-a/S12"), 2, "non-totalistic"),
    (with_rule("B2/S34H"), 2, "hexagonal"),
    (with_rule("B3/S23:K8*,8"), 2, "Klein bottles are not supported"),
    (with_rule("B3/S23:P8,8"), 2, "bounded planes"),
    (with_rule("B3/S23:C8,8"), 2, "cross-surfaces"),
    (with_rule("B3/S23:S8"), 2, "spheres"),
    (with_rule("B3/S23:T8+1,8"), 2, "shifted edges"),
    (with_rule("B3/S23:T8,q"), 2, "expected a torus"),
    (with_rule("B3/S23:T2,8"), 3, "the pattern is larger than its torus"),
    (with_rule("B3/S23:T8,2"), 3, "the pattern is larger than its torus"),
    (with_rule("\x1b[31m"), 2, '"?[31m"'),
    ("OOO\n#R B3/S23:T2,2\n", 2, "larger than its torus"),
    (HEADER + "A$\n.AB!", 3, "multi-state"),
    (HEADER + "2B$\nB!", 2, "multi-state"),
    (HEADER + "o$\npA!", 3, "multi-state"),
    (HEADER + "bo$\n2b?o!", 3, "unexpected '?'"),
    (HEADER + "bo\0", 2, "byte 0x00"),
    (HEADER + "bo$12", 2, "cut short"),
    (HEADER, 2, "cut short"),
    (HEADER + "0o!", 2, "a count is 0"),
    (HEADER + "9" * 30 + "o!", 2, "too large"),
    (HEADER + "2000000000o2000000$\n" * 1000, 3, "too large"),
    (HEADER + "999999999999999999b" * 20, 2, "too large"),
    ("x = three, y = 3\n" + RUNS, 1, "expected a header"),
    ("#CXRLE Pos=1\n" + HEADER + RUNS, 1, "Pos=X,Y"),
    ("!c\n.O.\n.#.\n", 3, "unexpected '#'"),
    ("#Life 1.05\n#P 1\n*\n", 2, "#P X Y"),
    ("#Life 1.06\n1 2\n3\n", 3, "two whole numbers"),
    ("#Life 1.06\n1 2 3\n", 2, "two whole numbers"),
    ("#Life 1.06\n0 0\n0 99999999999\n", 3, "too large"),
    ("[M2] (golly 3.3)\n", 1, "macrocell"),
    ("#MCell 4.00\n#L 3A\n", 1, "MCell"),
    ("", 1, "no pattern"),
], ids=lambda value: repr(value)[:30])
def test_refusals_name_the_file_line_and_cause(saved, text, line, cause):
    path = saved(text)
    message = refusal(path)
    assert f"{path}: line {line}: " in message and cause in message


def test_a_rule_option_replaces_the_files_rule_but_not_its_topology():
    assert result("-", "--rule", "B3/S23", input=with_rule("LifeHistory")) == ("B3/S23", GLIDER)
    assert "Klein" in refusal("-", "--rule", "B3/S23", input=with_rule("B3/S23:K8*,8"))


@pytest.mark.parametrize("text", [
    "# Rule: B2/S\nx = 3, y = 3\nb2o$2o$bo!",
    "#rule: B2/S\nb2o$2o$bo!",
    "# rule: B36/S23 is a cousin\nx = 3, y = 3, rule = B3/S23\nb2o$2o$bo!",
    "!Rule: B36/S23 is a cousin\n.OO\nOO.\n.O.\n",
])
def test_a_comment_about_a_rule_sets_none(text):
    assert population("-", "--generations", 20, input=text) == 32


def test_wide_characters_that_straddle_two_reads(saved):
    for indent in range(2):
        assert cells_of(saved(("#C" + " " * indent + "\U0001f600" * 40000 + "\n" + RUNS).encode("utf-16"))) == GLIDER


@pytest.mark.parametrize("content, message", [
    ((HEADER + RUNS).encode("utf-16-le"), "without a byte order mark"),
    ((HEADER + RUNS).encode("utf-16-be"), "without a byte order mark"),
    ((HEADER + "bo$").encode("utf-16") + b"\x00\xdc" + "3o!".encode("utf-16-le"), "line 2: this is not UTF-16LE text"),
    ((HEADER + "bo$3o").encode("utf-16")[:-1], "line 2: this is not UTF-16LE text"),
], ids=range(4))
def test_text_that_cannot_be_decoded(saved, content, message):
    assert message in refusal(saved(content))


def test_damaged_gzip(saved):
    packed = gzip.compress((HEADER + RUNS + "#C after the end\n" * 20000).encode())
    assert "cut short" in refusal(saved(packed[:-6]))
    assert "damaged" in refusal(saved(packed[:-8] + bytes(8)))


def test_files_that_cannot_be_read(tmp_path):
    assert "absent.rle: No such file" in refusal(tmp_path / "absent.rle")
    assert "Is a directory" in refusal(tmp_path)


@needs_shared
@plain_build_only
def test_the_reference_variants():
    folder = SHARED / "life" / "variants"
    variants = list(csv.reader((folder / "expected.tsv").open(), delimiter="\t"))[1:]
    assert variants
    for name, expected in variants:
        if expected.startswith("error: "):
            assert expected.removeprefix("error: ") in refusal(folder / name)
        else:
            assert population_in(run(LIFE, folder / name)) == int(expected), name
