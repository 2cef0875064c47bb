"""C23, the default of gcc 15, in and around CAP's constructs."""

from pathlib import Path

import pytest
from support import C23_CC, CAPC, needs_c23, plain_build_only, run

pytestmark = [plain_build_only, needs_c23]
OUTPUTS = {
    "union-zero": "cap_new(ListT, 0): 0\ncap_new(PairT, .n = 1): 0\nListT t = {0}: 0\n",
    "main-attributes": "argc 1\n",
    "inferred": "4 8 8\n45 1\n",
}


@pytest.mark.parametrize("source", sorted((Path(__file__).parent / "c23").glob("*.pc")), ids=lambda path: path.stem)
def test_program(tmp_path, source):
    run(CAPC, source, "-o", tmp_path / "x", env={"CC": C23_CC})
    assert run(tmp_path / "x", "--cap-threads", 2).stdout == OUTPUTS.get(source.stem, "")
