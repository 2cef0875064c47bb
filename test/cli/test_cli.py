"""Messages, output files and the progress bar, through a small program that uses them."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import time

import pytest
from support import BUILD, needs_program, plain_build_only, run

SAMPLE = BUILD / "test" / "cli" / "sample"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_and_version():
    assert run(SAMPLE, "-h").stdout == run(SAMPLE, "--help").stdout == "Usage: sample\n"
    assert run(SAMPLE, "--version").stdout.startswith("sample 2.")


@pytest.mark.parametrize("words, message", [
    (["--nonsense=1"], "unknown option --nonsense"),
    (["-z"], "unknown option -z"),
    (["--s", "1"], "--s could be --size or --scratch"),
    (["--size"], "--size needs a value"),
    (["-o"], "--output needs a value"),
    (["--version=2"], "--version takes no value"),
    (["--size", "lots"], '--size: "lots" is not an amount such as 512M or 2G'),
    (["--size", "\033[2J"], '--size: "?[2J" is not an amount such as 512M or 2G'),
])
def test_wrong_command_line(words, message):
    assert run(SAMPLE, *words, status=2).stderr == f"sample: {message}\nTry 'sample --help'.\n"


def test_new_file_follows_umask_and_replaced_file_keeps_its_mode(tmp_path):
    out = tmp_path / "out"
    run(SAMPLE, "-o", "out", input="one", umask=0o027)
    assert (out.read_text(), out.stat().st_mode & 0o777) == ("one", 0o640)
    out.chmod(0o604)
    run(SAMPLE, "-o", "out", input="two")
    assert (out.read_text(), out.stat().st_mode & 0o777) == ("two", 0o604)
    assert os.listdir() == ["out"]


def test_links_are_followed_even_to_nothing(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/link").symlink_to("../real")
    for text in ("new", "again"):
        run(SAMPLE, "-o", "sub/link", input=text)
        assert (tmp_path / "sub/link").is_symlink() and (tmp_path / "real").read_text() == text


def test_longest_name(tmp_path):
    run(SAMPLE, "-o", "n" * 255, input="text")
    assert (tmp_path / ("n" * 255)).read_text() == "text"


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_pipes_are_written_directly(path):
    assert run(SAMPLE, "-o", path, input="text").stdout == "text"


@pytest.mark.parametrize("path, cause", [
    ("missing/out", "No such file"), (".", "Is a directory"), ("", "No such file"), ("n" * 5000, "too long"),
    ("/dev/full", "No space left"),
], ids=["missing", "folder", "empty", "long", "full"])
def test_unwritable_path(path, cause):
    assert cause in run(SAMPLE, "-o", path, input="text", status=1).stderr
    assert os.listdir() == []


@pytest.mark.parametrize("text, message", [("!", "told to fail"), ("x" * 2000, "cannot write out: File too large"),
                                           ("x" * 65536, "cannot write out: File too large")],
                         ids=["exit", "last write", "earlier write"])
def test_failure_leaves_the_old_file(tmp_path, text, message):
    (tmp_path / "out").write_text("old")
    done = run(SAMPLE, "-o", "out", "--scratch", "tree", input=text, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert done.stderr == f"sample: {message}\n"
    assert os.listdir() == ["out"] and (tmp_path / "out").read_text() == "old"


def start_writing(tmp_path, number, action):
    process = subprocess.Popen([SAMPLE, "--scratch", "tree.partial-", "-o", "out"], stdin=subprocess.PIPE,
                               preexec_fn=lambda: signal.signal(number, action))
    while not list(tmp_path.glob("out.partial-*")):
        assert process.poll() is None
        time.sleep(0.005)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_removes_temporaries(tmp_path, number):
    with start_writing(tmp_path, number, signal.SIG_DFL) as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir() == []


def test_nohup_is_respected(tmp_path):
    with start_writing(tmp_path, signal.SIGHUP, signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(b"text", timeout=60)
    assert (tmp_path / "out").read_text() == "text"


def test_next_run_removes_what_a_killed_one_left_but_not_what_a_living_one_writes(tmp_path):
    with start_writing(tmp_path, signal.SIGHUP, signal.SIG_DFL) as process:
        run(SAMPLE, "-o", "other", input="text")
        assert len(list(tmp_path.glob("*.partial-*"))) == 2
        process.kill()
    assert len(list(tmp_path.glob("*.partial-*"))) == 2
    run(SAMPLE, "-o", "other", input="text")
    assert os.listdir() == ["other"]


def test_another_hosts_leftovers_go_only_when_old_and_other_names_never(tmp_path):
    kept = ["fresh.partial-0123456789abcdef", "notes.partial-2024", "x.partial-0123456789abcdef.txt"]
    for name in [*kept, "old.partial-0123456789abcdef"]:
        (tmp_path / name).touch()
        if not name.startswith("fresh"):
            os.utime(name, (0, 0))
    run(SAMPLE, "-o", "out", input="text")
    assert sorted(os.listdir()) == sorted([*kept, "out"])


def test_runs_at_once_do_not_remove_each_others_files(tmp_path):
    run("sh", "-c", 'seq 60 | xargs -P 8 -I N "$0" -o N', SAMPLE)
    assert len(os.listdir()) == 60


def disk_steps(tmp_path, *arguments, fault=()):
    """What the sample syncs and renames, in order."""
    done = run("strace", "-y", "-o", "trace", "-e", "trace=fsync,/^rename", *fault, SAMPLE, *arguments, input="new",
               status=None)
    if "ptrace" in done.stderr:
        pytest.skip("programs cannot be traced here")
    steps = re.findall(r"^fsync\(\d+<(.*)>\)|^rename", (tmp_path / "trace").read_text(), re.MULTILINE)
    return done, [re.sub("-[0-9a-f]{16}", "", os.path.relpath(path)) if path else "rename" for path in steps]


@plain_build_only
@needs_program("strace")
def test_contents_are_synced_before_the_rename_and_names_after(tmp_path):
    assert disk_steps(tmp_path, "--folder", "a/b", "-o", "a/b/out")[1] == [".", "a", "a/b/out.partial", "rename", "a/b"]
    for name in "12":
        (tmp_path / "a/b" / name).touch()
    steps = disk_steps(tmp_path, "--move", "a/b")[1]
    assert sorted(steps[:3]) == ["a/b/1", "a/b/2", "a/b/out"] and steps[3:] == ["rename"] * 3 + ["."]


@plain_build_only
@needs_program("strace")
def test_a_disk_that_fails_to_sync_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    done, _ = disk_steps(tmp_path, "-o", "out", fault=["-e", "inject=fsync:error=EIO"])
    assert (done.returncode, done.stderr) == (1, "sample: cannot write out: Input/output error\n")
    assert sorted(os.listdir()) == ["out", "trace"] and (tmp_path / "out").read_text() == "old"


def test_folders(tmp_path):
    run(SAMPLE, "--folder", "a//b/c/", "--folder", tmp_path / "a/b")
    assert (tmp_path / "a/b/c").is_dir()
    (tmp_path / "file").touch()
    assert "folder file: a file has that name" in run(SAMPLE, "--folder", "file/d", status=1).stderr


def test_progress_shows_on_a_terminal_only():
    screen, terminal = pty.openpty()
    shown, hidden = (subprocess.Popen([SAMPLE, "--size", "1M", "-o", "/dev/null"], stdin=subprocess.PIPE, bufsize=0,
                                      stderr=errors, env=os.environ | {"TERM": "xterm"})
                     for errors in (terminal, subprocess.PIPE))
    start = time.monotonic()
    while not select.select([screen], [], [], 0.05)[0]:
        assert time.monotonic() < start + 60
        for process in (shown, hidden):
            process.stdin.write(b"x" * 1000)
    shown.communicate(timeout=60)
    assert hidden.communicate(timeout=60)[1] == b""
    drawn = b""
    while not drawn.endswith(b"\r\033[K"):  # the bar is taken away at the end
        assert select.select([screen], [], [], 60)[0]
        drawn += os.read(screen, 65536)
    assert drawn.startswith(b"\rCopying [") and b"%" in drawn and b" s left" in drawn
    os.close(screen)
    os.close(terminal)
