"""A cross-build under qemu-user prints what x86-64 does. The emulator does not reorder memory as an Arm CPU may."""

import os
import re
from pathlib import Path

import pytest
from subject import write_script
from support import ROOT, needs_program, plain_build_only, run

LIBRARIES = os.environ.get("TEST_ARM64_LIBRARIES", "")
PROGRAMS = sorted((ROOT / "test" / "language" / "run").glob("*.out"))

pytestmark = [plain_build_only, needs_program("qemu-aarch64"), needs_program("aarch64-linux-gnu-gcc"),
              pytest.mark.skipif(not os.path.isdir(LIBRARIES),
                                 reason="TEST_ARM64_LIBRARIES does not name a folder from scripts/arm64-libraries")]


def library_folder():
    return Path(LIBRARIES).resolve() / "usr" / "lib" / "aarch64-linux-gnu"


def emulator():
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={library_folder()}"]


@pytest.fixture(scope="module")
def capc(tmp_path_factory):
    build = tmp_path_factory.mktemp("arm64")
    (build / "cross.ini").write_text(f"""
[binaries]
c = 'aarch64-linux-gnu-gcc'
cpp = 'false'
ar = 'aarch64-linux-gnu-ar'
objcopy = 'aarch64-linux-gnu-objcopy'
pkgconfig = 'pkg-config'
exe_wrapper = {emulator()}
[properties]
sys_root = '{Path(LIBRARIES).resolve()}'
pkg_config_libdir = '{library_folder()}/pkgconfig'
[built-in options]
c_args = ['-I{Path(LIBRARIES).resolve()}/usr/include']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
""")
    run("meson", "setup", build, ROOT, "--cross-file", build / "cross.ini", "-Dauto_features=disabled", "-Ddebug=false",
        "-Dwerror=true", "-Doptimization=1")
    run("ninja", "-C", build, "capc/capc", "libcap/libcaprt.a", timeout=500)
    return build / "capc" / "capc"


@pytest.mark.parametrize("expected", PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_the_same(capc, tmp_path, expected):
    stem, program = expected.with_suffix(""), tmp_path / "program"
    sources = [*stem.glob("*.pc"), *stem.glob("*.c")] if stem.is_dir() else [stem.with_suffix(".pc")]
    run(*emulator(), capc, "-std=c11", "-D_DEFAULT_SOURCE", *sources, "-o", program, "-lm",
        f"-L{library_folder()}", env={"CC": "aarch64-linux-gnu-gcc"})
    assert run(*emulator(), program, "--cap-threads", 3).stdout == expected.read_text()

    # Some threads go to another process, which needs the emulator too.
    worker = write_script(tmp_path / "worker", f'exec {" ".join(emulator())} "{program}"')
    cnf = run(*emulator(), program, "--cap-threads", 2, "--cap-processes", 2, "--cap-print-config").stdout
    cnf = re.sub(r'\[\d+\]([^"]*") \([AB]\)', lambda found: re.sub(r"\[\d+\]", "[*]", f"[0]{found[1]} (B, A)"), cnf)
    (tmp_path / "map.cnf").write_text(cnf.replace('"localhost"', f'"localhost", "{worker}"'))
    assert run(*emulator(), program, "--cap-threads", 4, "--cap-config", "map.cnf",
               cwd=tmp_path).stdout == expected.read_text()
