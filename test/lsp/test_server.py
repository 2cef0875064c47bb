"""cap-lsp over its pipes. In a text, ‸ marks the cursor."""

import json
import random
import re
import subprocess

import pytest
from support import BUILD, ROOT, run

SERVER = BUILD / "capc" / "cap-lsp"
pytestmark = pytest.mark.skipif(not SERVER.exists(), reason="cap-lsp is not built")
FARM = """\
// A number, and its history.
token ItemT { long value; int steps[]; };
token BoxT { ItemT items[]; };
shared ItemT *model;
process WorkerT {
variables:
    int count;
operations:
    Square (int n) in ItemT *item out ItemT *same;
};
static void add(ItemT *sum, const ItemT *part) { sum->value += part->value; }
process FarmT {
subprocesses:
    WorkerT Worker[];
operations:
    Run in ItemT *item out ItemT *sum { SCHEDULE; }
} Farm;
leaf operation WorkerT::Square (int n) in ItemT *item out ItemT *same { same = item; LEAF }
int main(void) { BoxT *box = 0; (void)box, (void)add; MAIN }
"""


def farm(schedule="Worker[0].Square(1)", leaf="", main=""):
    return FARM.replace("SCHEDULE", schedule).replace("LEAF", leaf).replace("MAIN", main)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def position(before):
    lines = re.split(r"\r\n|\n", before)
    return {"line": len(lines) - 1, "character": units(lines[-1])}


def split_at(text, place):
    lines = text.splitlines(keepends=True) + [""]
    head = lines[place["line"]].encode("utf-16-le")[:2 * place["character"]].decode("utf-16-le")
    return len("".join(lines[:place["line"]]) + head)


def covered(text, span):
    return text[split_at(text, span["start"]):split_at(text, span["end"])]


class Client:
    def __init__(self, folder):
        self.folder, self.messages, self.opened = folder, {}, set()
        self.server = subprocess.Popen(["timeout", "100", SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def write(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def tell(self, method, parameters, **more):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode())

    def reply(self):
        while True:
            length = int(self.server.stdout.readline().split()[1])
            message = json.loads(self.server.stdout.read(length + 2))
            if "id" in message:
                return message
            self.messages[message["params"]["uri"]] = message["params"]["diagnostics"]

    def ask(self, method, parameters):
        self.tell(method, parameters, id=1)
        return self.reply()["result"]

    def document(self, name):
        return {"uri": (self.folder / name).as_uri(), "version": 1}

    def diagnostics(self, name="x.pc"):
        self.tell("$/nothing", None, id=2)
        assert self.reply()["error"]["code"] == -32601
        return self.messages[self.document(name)["uri"]]

    def type(self, text, name="x.pc"):
        if name in self.opened:
            self.tell("textDocument/didChange",
                      {"textDocument": self.document(name), "contentChanges": [{"text": text}]})
        else:
            self.tell("textDocument/didOpen", {"textDocument": self.document(name) | {"text": text}})
        self.opened.add(name)
        return self.diagnostics(name)

    def save(self, text, name="x.pc"):
        self.type(text, name)
        (self.folder / name).write_text(text)
        self.tell("textDocument/didSave", {"textDocument": self.document(name)})
        return self.diagnostics(name)

    def at_cursor(self, what, text, name="x.pc"):
        self.type(text.replace("‸", ""), name)
        place = position(text.partition("‸")[0])
        return self.ask(f"textDocument/{what}", {"textDocument": self.document(name), "position": place,
                                                 "range": {"start": place, "end": place}})


@pytest.fixture
def client(tmp_path):
    (tmp_path / "a é%").mkdir()
    client = Client(tmp_path / "a é%")
    assert client.ask("initialize", {"capabilities": {}})["capabilities"]["hoverProvider"]
    yield client
    client.ask("shutdown", None)
    client.tell("exit", None)
    client.server.communicate()
    assert client.server.returncode == 0


def test_correct_programs_get_no_message(client):
    for name in ("farm", "heat", "loops", "shared"):
        assert client.save((ROOT / f"test/language/run/{name}.pc").read_text()) == []


@pytest.mark.parametrize("ending, start", [("\n", ""), ("\r\n", "\ufeff")])
def test_columns_are_utf16_units(client, ending, start):
    text = (start + "/* é😀\t*/ token A { int *p; };\n/* 😀 */ token B { char *text; };\n").replace("\n", ending)
    assert [covered(text, found["range"]) for found in client.type(text)] == ["*p", "*text"]


@pytest.mark.parametrize("slip, mended", [
    (farm("/* 😀 */ Worker[0].‸Sqare(1)"), farm("/* 😀 */ Worker[0].Square(1)")),
    (farm("‸Worker.Square(1)"), farm("Worker[*].Square(1)")),
    (farm(main="box = ‸new BoxT();"), farm(main="box = cap_new(BoxT);")),
    (farm(main="‸delete box;"), farm(main="cap_delete(box);")),
    ("token T { char ‸*text; };", "token T { char text[]; };"),
    ("token T { int a; }‸\n", "token T { int a; };\n"),
    ("void f(int *y) { parallel for (int i = 0; i < 9; i++) { ‸y[i] = 0; } }",
     "void f(int *y) { parallel for (int i = 0; i < 9; i++) out (int y[i]) { y[i] = 0; } }"),
    ("static int g; void f(void) { g = 1; parallel for (int i = 0; i < 9; i++) { (void)‸g; } }",
     "static shared int g; void f(void) { g = 1; parallel for (int i = 0; i < 9; i++) { (void)g; } }"),
], ids=range(8))
def test_a_code_action_mends_the_slip(client, slip, mended):
    [action] = client.at_cursor("codeAction", slip)
    [edit], text = action["edit"]["changes"][client.document("x.pc")["uri"]], slip.replace("‸", "")
    start, end = (split_at(text, edit["range"][side]) for side in ("start", "end"))
    assert text[:start] + edit["newText"] + text[end:] == mended
    assert client.type(mended) == []


def test_the_compiler_speaks_on_saving_with_the_flags_of_the_build(client):
    for name, text in {"inc/width.ph": "token WideT { int a[WIDTH]; };\n", "build/compile_commands.json": json.dumps([
        {"directory": str(client.folder / "build"), "file": "other.pc.c", "command": "cc -DOTHER"},
        {"directory": str(client.folder / "build"), "file": "x.p/x.pc.c",
         "command": "false -I../inc '-DWIDTH=(1 + 2)' -fplugin=absent.so -o x.o -c x.p/x.pc.c"},
    ])}.items():
        (client.folder / name).parent.mkdir()
        (client.folder / name).write_text(text)
    text = '#include "width.ph"\nint f(void) {\t/* 😀é */ return WIDTH + missing; }\n'
    assert client.type(text) == []
    [found] = client.save(text)
    assert (found["source"], covered(text, found["range"])) == ("cc", "missing")
    assert client.type(text + "\n") == []


def test_an_open_header_counts_and_its_faults_show_at_the_include(client):
    client.save("process T { operations: Run; };\n", "t.ph")
    text = '#include "t.ph"\nleaf operation T::Run {}\n'
    assert client.save(text) == [] == client.diagnostics("t.ph")
    found = client.at_cursor("definition", "process T { operations: ‸Run; };\n", "t.ph")
    assert (found["uri"], found["range"]["start"]["line"]) == (client.document("x.pc")["uri"], 1)
    client.type("token A { int *p; }; process T { operations: Run; };\n", "t.ph")
    [found] = client.diagnostics()
    assert covered(text, found["range"]) == '#include "t.ph"' and "is a pointer" in found["message"]
    client.tell("textDocument/didClose", {"textDocument": client.document("t.ph")})
    assert client.diagnostics() == [] == client.diagnostics("t.ph")


@pytest.mark.parametrize("text, line, word", [
    (farm("Worker[0].Squ‸are(1)"), 17, "Square"),
    (farm("‸Worker[0].Square(1)"), 13, "Worker"),
    (farm(main="call Farm‸.Worker[0].Square(1);"), 16, "Farm"),
    (farm(main="box->items[0].‸steps;"), 1, "steps"),
    (farm(leaf="self->‸count++;"), 6, "count"),
    (farm(leaf="(void)‸n;"), 17, "n"),
    (farm(main="cap_new(‸ItemT);"), 1, "ItemT"),
    (farm(main="‸model;"), 3, "model"),
    (farm().replace("::Square", "::‸Square"), 8, "Square"),
    (farm("parallel (caller, ItemT r) ((cap_copy, Run, ‸add))"), 10, "add"),
], ids=range(10))
def test_definition(client, text, line, word):
    span = client.at_cursor("definition", text)["range"]
    assert (span["start"]["line"], covered(text.replace("‸", ""), span)) == (line, word)


def test_hover(client):
    assert client.at_cursor("hover", farm(main="‸ItemT *a;"))["contents"]["value"] == (
        "```cap\n// A number, and its history.\ntoken ItemT { long value; int steps[]; };\n```\n")
    assert "leaf operation of `WorkerT`" in client.at_cursor("hover", farm("Worker[0].‸Square(1)"))["contents"]["value"]
    assert "has had one" in client.at_cursor("hover", farm(main="‸cap_unshare(box->items);"))["contents"]["value"]
    assert client.at_cursor("hover", farm(main="‸unknown();")) is None


@pytest.mark.parametrize("parts, names", [
    (dict(schedule="if (1) (Worker[*].‸"), ["Square"]),
    (dict(schedule="team (Worker[*]) indexed (int i = 0; i < 2; i++) parallel (void, void, caller, void) (member.S‸)"),
     ["Square"]),
    (dict(schedule="Worker[thisTokenP->‸].Square(1)"), ["value", "steps"]),
    (dict(main="{ call Farm.‸"), ["Worker", "Run"]),
    (dict(main="cap_new(ItemT, .‸"), ["value", "steps"]),
    (dict(main="model->‸"), ["value", "steps"]),
    (dict(leaf="f(self->‸"), ["count"]),
    (dict(main="}\nleaf operation WorkerT::‸"), ["Square"]),
    (dict(main="/* Farm.‸ */"), []),
    (dict(main="if (1 >‸"), []),
], ids=range(10))
def test_completion_in_half_typed_text(client, parts, names):
    client.type(farm())
    assert [item["label"] for item in client.at_cursor("completion", farm(**parts))] == names


def test_completion_of_a_bare_word(client):
    assert {"ItemT", "Farm", "Worker", "Run", "item", "add", "cap_new", "indexed"} <= {
        item["label"] for item in client.at_cursor("completion", farm("Wo‸"))}


def test_outline(client):
    symbols = client.at_cursor("documentSymbol", farm())
    assert [(symbol["name"], [child["name"] for child in symbol["children"]]) for symbol in symbols] == [
        ("ItemT", ["value", "steps"]), ("BoxT", ["items"]), ("model", []), ("WorkerT", ["count", "Square"]),
        ("FarmT", ["Worker", "Run"]), ("Farm", []), ("WorkerT::Square", []), ("add", []), ("main", [])]


def test_it_survives_any_half_typed_file(client):
    chance = random.Random(1)
    for source in sorted((ROOT / "test/language/run").glob("*.pc")):
        text = source.read_text()
        for _ in range(12):
            cut = chance.randrange(len(text))
            typed = chance.choice(["", ".", "->", "(", "::", "\0", "/*"])
            edited = text[:cut] + typed + "‸" + text[cut + chance.choice([0, 1, 9, 9999]):]
            for what in ("completion", "hover", "definition", "documentSymbol", "codeAction"):
                client.at_cursor(what, edited)
    assert client.type(farm()) == []


def test_wrong_messages_get_errors_and_the_server_goes_on(client):
    client.write(b"{not json")
    assert client.reply()["error"]["code"] == -32700
    client.tell("textDocument/didOpen", {"textDocument": {"uri": 1}})
    assert client.ask("textDocument/hover", {"textDocument": client.document("closed.pc")}) is None
    client.type("")
    assert client.ask("textDocument/hover",
                      {"textDocument": client.document("x.pc"), "position": {"line": 99, "character": -1}}) is None


def test_it_ends_with_its_input():
    assert run(SERVER, status=1).stdout == ""
    assert "Content-Length" in run(SERVER, input="\r\n", status=1).stderr
