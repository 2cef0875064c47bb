"""A host that lacks this build is sent it. The hosts are played by a remote shell that stays on this one."""

import hashlib
import os
import shutil

import pytest
from subject import LOGIN, SUBJECT, all_to_all, outcome, remote_shell, write_map, write_script
from support import CAPC, ROOT, plain_build_only, run

HASH = hashlib.sha256(SUBJECT.read_bytes()).hexdigest()


@pytest.fixture
def elsewhere(tmp_path):
    """Runs a copy of the subject on hosts where its file is missing, or after `login` is something else."""
    def command(login="", hosts=("one",), status=0, **variables):
        (tmp_path / "my 'program'").unlink(missing_ok=True)
        program = shutil.copy(SUBJECT, tmp_path / "my 'program'")
        env = remote_shell(tmp_path, f'rm -f "{program}"; {login or ":"}; {LOGIN}') | variables
        cnf = write_map(tmp_path, *[f'"{host}"' for host in hosts])
        output, errors = outcome(tmp_path, program, *cnf, "all-to-all", env=env, status=status)
        assert status or (output, errors) == (all_to_all(len(hosts) + 1), "")
        return errors
    return command


@pytest.fixture
def cached(tmp_path):
    return tmp_path / "cache" / "cap" / HASH / "my 'program'"


def test_hosts_that_share_a_home_get_one_private_copy_and_keep_it(elsewhere, cached):
    elsewhere(hosts=["one", "two", "three", "one"])
    assert cached.read_bytes() == SUBJECT.read_bytes() and list(cached.parent.iterdir()) == [cached]
    assert cached.parent.parent.stat().st_mode & 0o777 == 0o700
    first = cached.stat()
    elsewhere()
    assert cached.stat().st_mtime_ns == first.st_mtime_ns


def test_nothing_is_sent_to_a_host_that_has_the_build(tmp_path):
    outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "all-to-all", env=remote_shell(tmp_path))
    assert not (tmp_path / "cache").exists()


def test_a_stale_copy_and_a_damaged_cache_are_not_run(tmp_path, elsewhere, cached):
    cached.parent.mkdir(parents=True)
    write_script(cached, "exit 7")
    elsewhere(f"cp /bin/false \"{tmp_path}/my 'program'\"")
    assert cached.read_bytes() == SUBJECT.read_bytes()


def test_the_cache_keeps_the_last_eight_builds_and_whatever_is_not_its_own(elsewhere, cached):
    cache = cached.parent.parent
    for age, name in enumerate([*(f"{i:064x}" for i in range(10)), "notes"]):
        (cache / name).mkdir(parents=True)
        os.utime(cache / name, (0, 1000 - age))
    elsewhere()
    assert {path.name for path in cache.iterdir()} == {HASH, "notes", *(f"{i:064x}" for i in range(7))}


def test_without_a_home_the_cache_is_a_private_temporary_folder(tmp_path, elsewhere):
    elsewhere(XDG_CACHE_HOME="/dev/null", TMPDIR=str(tmp_path))
    own = tmp_path / f"cap-{os.getuid()}"
    own.rename(tmp_path / "planted")
    own.symlink_to("planted")
    assert "it has no private folder" in elsewhere(XDG_CACHE_HOME="/dev/null", TMPDIR=str(tmp_path), status=1)


def test_a_full_disk_is_named_and_leaves_no_part(elsewhere, cached):
    assert "the executable did not arrive whole" in elsewhere("ulimit -f 20; trap '' XFSZ", status=1)
    assert list(cached.parent.iterdir()) == []


def test_another_kind_of_cpu_is_named(tmp_path, elsewhere):
    write_script(tmp_path / "uname", "echo riscv64")
    errors = elsewhere(f'PATH="{tmp_path}:$PATH"', status=1)
    assert f"its CPU is riscv64, but this build is for {os.uname().machine}" in errors


@plain_build_only
def test_a_missing_library_is_named(tmp_path):
    run("cc", "-shared", "-x", "c", "/dev/null", "-o", tmp_path / "libown.so")
    run(CAPC, ROOT / "examples" / "where.pc", "-o", tmp_path / "where", f"-L{tmp_path}", "-Wl,--no-as-needed", "-lown")
    env = remote_shell(tmp_path, f"unset LD_LIBRARY_PATH; {LOGIN}") | {"LD_LIBRARY_PATH": str(tmp_path)}
    _, errors = outcome(tmp_path, tmp_path / "where", "--cap-hosts", "one", env=env, status=1)
    assert "process B on one cannot be started" in errors and "libown.so" in errors


@plain_build_only
def test_a_static_program_runs_on_other_hosts_only_if_it_need_not_encrypt(tmp_path):
    run(CAPC, "-static", ROOT / "examples" / "where.pc", "-o", tmp_path / "where")
    command, env = [tmp_path / "where", "--cap-hosts", "one:1,two:1"], remote_shell(tmp_path)
    assert "link it without -static" in outcome(tmp_path, *command, env=env, status=1)[1]
    assert "Worker[1] is in process C" in outcome(tmp_path, *command, "--cap-transport", "plain", env=env)[0]
