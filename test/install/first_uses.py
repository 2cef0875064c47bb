"""A first small job for each installed program, in two processes, with no variables set and no file of the checkout."""

import json
import re
import subprocess
from http.client import HTTPConnection

from installation import clean_run

TWO_PROCESSES = ["--cap-threads", "2", "--cap-processes", "2"]


def draw(program, folder):
    clean_run(program, "--size", "64x48", *TWO_PROCESSES, cwd=folder)
    assert (folder / "mandelbrot.png").read_bytes().startswith(b"\x89PNG")


def live(program, folder):
    glider = "x = 3, y = 3\nbo$2bo$3o!\n"
    assert "5" in clean_run(program, "-", "--generations", "8", *TWO_PROCESSES, input=glider, cwd=folder).stdout.split()


def analyse(program, folder):
    (folder / "cube.raw").write_bytes(bytes(range(216)))
    clean_run(program, "cube.raw", "--raw", "uint8:6,6,6,1", "-o", "maps", *TWO_PROCESSES, cwd=folder)
    assert (folder / "maps" / "idm.nii").is_file()


def cut_and_serve(program, folder):
    (folder / "cube.raw").write_bytes(bytes(range(27)))
    clean_run(program, "import", "cube.raw", "store", "--raw", "uint8:3,3,3", cwd=folder)
    clean_run(program, "extract", "store", "--center=1,1,1", "--right=1,0,0", "--down=0,1,0", "--size", "3x3",
              "-o", "middle.pgm", *TWO_PROCESSES, cwd=folder)
    assert (folder / "middle.pgm").read_bytes().endswith(bytes(range(9, 18)))

    with subprocess.Popen([program, "serve", "store", "--port", "0"], cwd=folder, env={}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            port = next(found[1] for line in server.stdout if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
            connection = HTTPConnection("127.0.0.1", int(port), timeout=60)
            connection.request("GET", "/")
            assert b"<script" in connection.getresponse().read()
        finally:
            server.terminate()


def start_editing(program, folder):
    messages = [{"id": 1, "method": "initialize", "params": {"capabilities": {}}}, {"id": 2, "method": "shutdown"},
                {"method": "exit"}]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    assert "hoverProvider" in clean_run(program, input=sent, cwd=folder).stdout


FIRST_USES = {"cap-mandelbrot": draw, "cap-life": live, "cap-haralick": analyse, "cap-slice": cut_and_serve,
              "cap-lsp": start_editing}
