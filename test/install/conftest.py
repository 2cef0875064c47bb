"""Builds that the installation tests share. Each is made once, outside the checkout."""

import os
import shutil
import tarfile

import pytest
from installation import QUICK_BUILD, clean_run, installed_targets, ninja_installed
from support import BUILD, ROOT


def is_generated(folder, name):
    path = ROOT / folder / name
    return name in (".git", "node_modules", "__pycache__") or path.parent == ROOT and name.startswith("build")


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    """The build under test, installed somewhere else than the prefix that it was configured for."""
    stage = tmp_path_factory.mktemp("stage") / "with space"
    # `ninja uninstall` removes what this log lists, so the log of a real installation has to survive.
    log = BUILD / "meson-logs" / "install-log.txt"
    earlier = log.read_bytes() if log.exists() else None
    try:
        clean_run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    finally:
        if earlier is not None:
            log.write_bytes(earlier)
    return next(stage.glob("**/bin/capc")).parent.parent


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The sources as they are now, edits included, in a git repository of their own."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    copy = tmp_path_factory.mktemp("repository") / "cap"
    shutil.copytree(ROOT, copy, symlinks=True,
                    ignore=lambda folder, names: [name for name in names if is_generated(folder, name)])
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Snapshot"]):
        clean_run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="session")
def bare_machine(tmp_path_factory):
    """An environment in which pkg-config knows of libuv and libsodium alone."""
    folder = tmp_path_factory.mktemp("pkgconfig")
    for name in ("libuv", "libsodium"):
        found = clean_run("pkg-config", "--variable=pcfiledir", name).stdout.strip()
        shutil.copy(os.path.join(found, name + ".pc"), folder)
    return {"PKG_CONFIG_LIBDIR": str(folder), "CMAKE": "false"}


@pytest.fixture(scope="session")
def release(repository, bare_machine, tmp_path_factory):
    """An unpacked `meson dist` tarball, configured on a machine that lacks the programs' libraries."""
    folder = tmp_path_factory.mktemp("release")
    clean_run("meson", "setup", folder / "dist", repository, env=bare_machine)
    clean_run("meson", "dist", "-C", folder / "dist", "--no-tests", "--formats", "gztar", env=bare_machine)
    with tarfile.open(next(folder.glob("dist/meson-dist/*.tar.gz"))) as tarball:
        tarball.extractall(folder)
    return next(folder.glob("cap-*"))


@pytest.fixture(scope="session")
def prefix(release, bare_machine, tmp_path_factory):
    """capc and libcap, with the MPI plug-in if MPI is here, built from the tarball with LTO, as packagers do."""
    folder = tmp_path_factory.mktemp("prefix")
    has_mpi = any(target.name == "libcaprt-openmpi.so" for target in installed_targets(BUILD))
    clean_run("meson", "setup", "build", f"--prefix={folder}", "--libdir=lib", "-Dauto_features=disabled",
              "-Db_lto=true", *QUICK_BUILD, *(["-Dmpi=enabled"] if has_mpi else []), cwd=release, env=bare_machine)
    ninja_installed(release / "build")
    clean_run("meson", "install", "-C", release / "build", "--no-rebuild")
    return folder
