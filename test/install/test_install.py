"""Each way of installing CAP, and each recipe in docs/install.md, ends with a program that runs in two processes.

They are in one file, and so in one pytest session, because they share builds.
"""

import os
import re
import sys
import time
from pathlib import Path

import pytest
from first_uses import FIRST_USES
from installation import (QUICK_BUILD, assert_compiles_and_runs, assert_runs_in_two_processes, clean_run,
                          installed_targets, write_source)
from support import ROOT, needs_program, plain_build_only

sys.path.append(str(ROOT / "test" / "docs"))
from pages import blocks_of  # noqa: E402

pytestmark = plain_build_only
RECIPES = {block.file_name: block.text for block in blocks_of((ROOT / "docs" / "install.md").read_text())}
OPEN_MPI_ANYWHERE = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1, "OMPI_MCA_btl": "self,vader",
                     "OMPI_MCA_rmaps_base_oversubscribe": 1}


def test_meson_install_can_be_moved_anywhere(staged, tmp_path):
    assert_compiles_and_runs(staged, tmp_path)


def test_each_installed_program_works(staged, tmp_path):
    programs = sorted(program.name for program in staged.glob("bin/cap-*"))
    if not programs:
        pytest.skip("no cap-* program is built")
    for name in programs:
        FIRST_USES[name](staged / "bin" / name, tmp_path)


def test_tarball_installs_with_libuv_and_libsodium_alone_and_can_then_be_removed(prefix, release, tmp_path):
    assert [program.name for program in (prefix / "bin").iterdir()] == ["capc"]
    hidden = release.rename(release.with_name("hidden"))
    try:
        assert_compiles_and_runs(prefix, tmp_path)
    finally:
        hidden.rename(release)


def test_a_runtime_built_with_lto_leaves_its_inner_names_to_programs(prefix, tmp_path):
    source = write_source(tmp_path)
    source.write_text("int options;\nvoid die(void) {}\n" + source.read_text())
    for flags in [], ["-flto"]:
        clean_run(prefix / "bin" / "capc", *flags, source, "-o", tmp_path / "app")
        assert_runs_in_two_processes(tmp_path / "app")


def test_setup_ends_with_what_will_not_be_built_and_why(release, bare_machine, tmp_path):
    printed = clean_run("meson", "setup", tmp_path, release, "-Dlife=disabled", env=bare_machine).stdout
    summary = printed.partition("Will not be built")[2]
    assert re.search(r"cap-slice *: install .*libmicrohttpd-dev", summary)
    assert re.search(r"cap-life *: the option life is disabled", summary)


@needs_program("mpirun")
def test_mpi_plug_in_is_found_from_the_installation(prefix, tmp_path):
    plug_ins = list(prefix.glob("lib*/**/libcaprt-mpi.so"))
    if not plug_ins:
        pytest.skip("the MPI plug-in is not built")
    assert_compiles_and_runs(prefix, tmp_path)
    done = clean_run("mpirun", "-n", "2", "env", "LD_DEBUG=files", "./app", "--cap-config", "two.cnf", cwd=tmp_path,
                     env=OPEN_MPI_ANYWHERE | {"HOME": tmp_path})
    assert done.stdout == "Worker[0] is in process A\nWorker[1] is in process B\n"
    loaded = re.findall(r"calling init: (.*libcaprt-mpi.so)", done.stderr)
    assert {Path(path).resolve() for path in loaded} == {plug_ins[0].resolve()}


def follow_recipe(folder, recipe, configure, build, program, env):
    """Builds a program, then checks that a change to a header is built in too."""
    (folder / recipe).write_text(RECIPES[recipe])
    source = write_source(folder)
    source.write_text('#include "app.ph"\n' + source.read_text())
    (folder / "app.ph").write_text('#include "plain.h"\ntoken ExtraT { int value; };\n')
    (folder / "plain.h").touch()
    for command in filter(None, [configure, build]):
        clean_run(*command, cwd=folder, env=env)
    assert_runs_in_two_processes(folder / program)

    time.sleep(0.05)  # File times advance in ticks.
    (folder / "app.ph").write_text("token ExtraT { int value; };\nint added_to_the_header;\n")
    clean_run(*build, cwd=folder, env=env)
    assert "added_to_the_header" in clean_run("nm", folder / program).stdout


def on_path(prefix):
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


@needs_program("make")
def test_make_recipe(prefix, tmp_path):
    follow_recipe(tmp_path, "Makefile", None, ["make"], "app", on_path(prefix))


def test_meson_recipe(prefix, tmp_path):
    follow_recipe(tmp_path, "meson.build", ["meson", "setup", "build"], ["ninja", "-C", "build"], "build/app",
                  on_path(prefix) | {"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"})
    assert "libcaprt.so.2" in clean_run("readelf", "--dynamic", tmp_path / "build" / "app").stdout


@needs_program("cmake")
@needs_program("make")
def test_cmake_recipe(prefix, tmp_path):
    follow_recipe(tmp_path, "CMakeLists.txt", ["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"],
                  ["cmake", "--build", "build"], "build/app", {})


def test_meson_subproject_from_git(repository, tmp_path):
    (tmp_path / "subprojects").mkdir()
    wrap = RECIPES["subprojects/cap.wrap"].replace("/path/to/cap", str(repository))
    (tmp_path / "subprojects" / "cap.wrap").write_text(wrap)
    follow_recipe(tmp_path, "meson.build", ["meson", "setup", "build", "--force-fallback-for=cap", "-Dcap:mpi=disabled",
                                            *QUICK_BUILD], ["ninja", "-C", "build", "app"], "build/app", {})
    assert not [target for target in installed_targets(tmp_path / "build") if target.name.startswith("cap-")]


@needs_program("dpkg-shlibdeps")
def test_debian_package(release, prefix, bare_machine, tmp_path):
    # `prefix` has compiled the tarball already, so little is left to build.
    package = clean_run(release / "scripts" / "build-deb", "--build", release / "build", cwd=tmp_path,
                        env=bare_machine).stdout.strip()
    assert Path(package).parent == tmp_path
    depends = clean_run("dpkg-deb", "--field", package, "Depends").stdout.strip()
    assert re.search(r"\blibuv1\w* \(>=", depends) and re.search(r"\blibsodium\d+ \(>=", depends)
    (tmp_path / "control").write_text(f"Source: probe\nBuild-Depends: {depends}\n")
    clean_run("dpkg-checkbuilddeps", "-I", tmp_path / "control")
    assert set(re.findall(r"(?m)^\S+ (\S+)", clean_run("dpkg-deb", "--contents", package).stdout)) == {"root/root"}
    clean_run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert (tmp_path / "root/usr/share/man/man1/capc.1.gz").is_file()
    assert_compiles_and_runs(tmp_path / "root" / "usr", tmp_path)


def library(prefix, name):
    return next(prefix.glob(f"lib*/**/{name}"))


def exported(file, *flags):
    return set(re.findall(r"(?m)^\w+ [A-Za-z] (\w+)", clean_run("nm", "--defined-only", *flags, file).stdout))


def test_shared_library_has_a_soname(staged):
    assert "soname: [libcaprt.so.2]" in clean_run("readelf", "--dynamic", library(staged, "libcaprt.so")).stdout


@pytest.mark.parametrize("name, flag", [("libcaprt.so", "--dynamic"), ("libcaprt.a", "--extern-only")])
def test_library_exports_what_its_headers_declare_and_no_more(staged, name, flag):
    headers = "".join(header.read_text() for header in staged.glob("include/cap/*.h") if header.name != "checked.h")
    declared = set(re.findall(r"(?m)^cap_rt_public [^(;]*?\b(cap_\w+) *[(;]", headers))
    assert "cap_start" in declared
    assert exported(library(staged, name), flag) == declared | {"__lsan_default_options"}  # a weak one


@pytest.mark.skipif(not Path("/usr/include/sys/capability.h").exists(), reason="libcap-dev is not installed")
def test_a_program_can_use_linux_capabilities_too(staged, tmp_path):
    def names_in(*headers):
        text = re.sub(r"/\*.*?\*/|//[^\n]*", "", "".join(header.read_text() for header in headers), flags=re.DOTALL)
        return set(re.findall(r"(?i)\bcap_\w+", text))

    theirs = names_in(Path("/usr/include/sys/capability.h"), Path("/usr/include/linux/capability.h"))
    assert "cap_free" in theirs and not theirs & names_in(*staged.glob("include/cap/*.h"))

    source = write_source(tmp_path)
    use = "cap_t held = cap_get_proc();\n    if (!held || cap_free(held) != 0)\n        return 1;\n    call "
    source.write_text("#include <sys/capability.h>\n" + source.read_text().replace("call ", use))
    clean_run(staged / "bin" / "capc", "-Wall", "-Werror", source, "-o", tmp_path / "app", "-lcap")
    assert_runs_in_two_processes(tmp_path / "app")
