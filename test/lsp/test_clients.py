"""cap-lsp under real clients: Neovim, set up by the manual's own lines, and VS Code with the packed extension."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT, needs_program, plain_build_only, run

NVIM = os.environ.get("TEST_NVIM", "")
CODE_SERVER = os.environ.get("TEST_CODE_SERVER", "")
pytestmark = [plain_build_only,
              pytest.mark.skipif(not (BUILD / "capc/cap-lsp").exists(), reason="cap-lsp is not built")]
SOURCE = """\
token ItemT { int value; };
process WorkerT { operations: Square in ItemT *item {} };
process FarmT { subprocesses: WorkerT Worker[]; } Farm;
int main(void) { /* é😀 */ call Farm.Worker[0].Sqare in cap_new(ItemT); return missing; }
"""


@pytest.mark.skipif(not NVIM, reason="TEST_NVIM does not name Neovim 0.10 or later")
def test_neovim(tmp_path):
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text())[1])
    (tmp_path / ".local/share/vim").mkdir(parents=True)
    (tmp_path / ".local/share/vim/vimfiles").symlink_to(ROOT / "editors/vim")
    (tmp_path / "x.pc").write_text(SOURCE)
    run(NVIM, "--headless", "-i", "NONE", "-u", "init.lua", "x.pc", "-c",
        f"luafile {Path(__file__).parent / 'session.lua'}",
        cwd=tmp_path, timeout=60, env={"HOME": str(tmp_path), "PATH": f"{BUILD / 'capc'}:{os.environ['PATH']}"})
    assert json.loads((tmp_path / "seen.json").read_text()) == {"capc": "Sqare", "cc": "missing", "definition": [2, 30]}
    assert (tmp_path / "x.pc").read_text() == SOURCE.replace("Sqare", "Square")


@pytest.mark.skipif(not CODE_SERVER, reason="TEST_CODE_SERVER does not name code-server")
@needs_program("chromedriver")
@needs_program("ip")
def test_vs_code(tmp_path):
    pytest.importorskip("selenium")
    # VS Code reports to its makers even when told not to, so it gets a network with nothing but loopback.
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
    if run(*apart, "true", status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    (tmp_path / "x.pc").write_text(SOURCE)
    run(*apart, sys.executable, Path(__file__).parent / "vs_code_session.py", CODE_SERVER, BUILD / "editors/cap.vsix",
        BUILD / "capc/cap-lsp", cwd=tmp_path, timeout=300,
        env={"HOME": str(tmp_path), "PATH": f"{Path(CODE_SERVER).parent}:{os.environ['PATH']}"})
    assert (tmp_path / "x.pc").read_text() == SOURCE.replace("Sqare", "Square")
