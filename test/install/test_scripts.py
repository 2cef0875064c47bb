"""The set-up that scripts/demo and scripts/test share, against a pretend apt, and the counting of test cases."""

import json
import shutil
import sys

import pytest
from support import ROOT, plain_build_only, run

pytestmark = plain_build_only
PRETEND = {
    "id": 'echo "$USER_ID"',
    "sudo": 'echo sudo >>"$LOG"; "$@"',
    "dpkg-query": 'for name; do [[ " $INSTALLED " == *" $name "* ]] && echo "<installed>"; done',
    "apt-cache": '[[ " $AVAILABLE " == *" ${2:1:-1} "* ]] && echo "Candidate: 1.0" || echo "Candidate: (none)"',
    "apt-get": '[[ $1 == indextargets ]] && echo Packages || echo "${*:4}" >>"$LOG"',
}


@pytest.fixture
def install(tmp_path):
    def install_packages(arguments, installed="", available="", user_id=0, without=(), status=0):
        for name, text in PRETEND.items():
            if name not in without:
                (tmp_path / name).write_text(f"#!{shutil.which('bash')}\n{text}\n")
                (tmp_path / name).chmod(0o755)
        (tmp_path / "env").symlink_to(shutil.which("env"))
        (tmp_path / "log").touch()
        done = run(shutil.which("bash"), "-eu", "-c", f"source scripts/setup.sh; install_packages {arguments}",
                   cwd=ROOT, status=status, env={"PATH": str(tmp_path), "LOG": str(tmp_path / "log"),
                                                 "USER_ID": str(user_id), "INSTALLED": installed,
                                                 "AVAILABLE": available})
        return done.stdout + done.stderr, (tmp_path / "log").read_text().splitlines()

    return install_packages


def test_does_nothing_when_all_that_can_be_had_is_there(install):
    assert install("flex 'old|new' --optional snap", installed="flex new", user_id=1000) == ("", [])


def test_names_and_installs_only_what_is_missing(install):
    printed, commands = install("flex bison 'old|new' --optional vim", installed="flex", available="bison new vim")
    assert "bison" in printed and "flex" not in printed
    assert commands == ["update", "install --yes --no-install-recommends bison new vim"]


def test_uses_sudo_when_not_root(install):
    assert install("flex", available="flex", user_id=1000)[1][::2] == ["sudo", "sudo"]


def test_gives_the_command_when_there_is_no_sudo(install):
    printed, commands = install("flex", available="flex", user_id=1000, without=["sudo"], status=1)
    assert "apt-get install flex" in printed and not commands


def test_stops_when_a_required_package_does_not_exist(install):
    assert "no package old or new" in install("'old|new'", status=1)[0]


def test_goes_on_without_apt(install):
    assert "docs/install.md" in install("flex", without=["apt-get"])[0]


@pytest.mark.parametrize("programs, last_lines", [
    ([("OK", "ok 1 a\nok 2 b\n1..2\n"), ("OK", "")], ["3 passed, 0 failed"]),
    ([("FAIL", "ok 1 a\nnot ok 2 b\n1..2\n")], ["FAILED x: b", "1 passed, 1 failed"]),
    ([("TIMEOUT", "ok 1 a\n")], ["FAILED x: TIMEOUT", "1 passed, 1 failed"]),
    ([("OK", "ok 1 a\nok 2 b # SKIP no vim\n"), ("SKIP", "1..0 # SKIP no vim\n")],
     ["SKIPPED no vim: x (2)", "1 passed, 0 failed, 2 skipped"]),
    ([], ["0 passed, 1 failed"]),
], ids=["passes", "failure", "time-out", "skips", "nothing ran"])
def test_counts_cases(programs, last_lines, tmp_path):
    (tmp_path / "meson-logs").mkdir()
    (tmp_path / "meson-logs" / "testlog.json").write_text("".join(
        json.dumps({"name": "cap:suite / x", "result": result, "stdout": text}) + "\n" for result, text in programs))
    printed = run(ROOT / "scripts" / "count-tests", tmp_path, status=0 if " 0 failed" in last_lines[-1] else 1).stdout
    assert printed.splitlines()[-len(last_lines):] == last_lines


def test_a_failed_case_is_listed_with_its_cause(tmp_path):
    (tmp_path / "test_x.py").write_text("def test_a():\n    assert False, 'status 6\\nok 7'\ndef test_b(): pass\n")
    tap = run(sys.executable, "-m", "pytest", "-p", "tap", "-p", "no:terminal", status=1, cwd=tmp_path,
              env={"PYTHONPATH": str(ROOT / "test")}).stdout
    test_counts_cases([("FAIL", tap)], ["FAILED x: test_a: AssertionError: status 6 ok 7 assert False",
                                        "1 passed, 1 failed"], tmp_path)


def floors_verdict(folder, files):
    for name, text in {f"{letter}/{letter}.h": "\n" * 9 for letter in "abcdefg"}.items() | files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    done = run(ROOT / "scripts" / "check-floors", folder, status=None)
    assert bool(done.returncode) == bool(done.stdout), done.stderr
    return done.stdout


def test_floors_must_depend_one_way_and_stay_small(tmp_path):
    chain = {"a/x.c": '#include "b/b.h"\n', "b/below/x.c": '#include "../../c/c.h"\n#include <stdio.h>\n'}
    assert floors_verdict(tmp_path / "chain", chain) == ""
    circle = floors_verdict(tmp_path / "circle", chain | {"c/x.c": '#include "a/a.h"\n'})
    assert sorted(line.strip() for line in circle.splitlines()[1:]) == [
        "a/x.c includes b/b.h", "b/below/x.c includes c/c.h", "c/x.c includes a/a.h"]
    assert "d/ has 19 of 73 lines" in floors_verdict(tmp_path / "large", {"d/x.c": "\n" * 10})
