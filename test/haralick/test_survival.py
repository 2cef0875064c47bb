"""Killed processes, checkpoints, and what a killed or finished run leaves on the disk."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from scans import PROGRAM, files_in, haralick, map_bytes, noise, np, refused, save
from support import needs_program, plain_build_only, run

pytestmark = plain_build_only

# About a second of work, in 88 blocks.
JOB = ["in.nii.gz", "--mask", "mask.nii.gz", "--features", "idm,mcc", "--read-chunk", "100,12,6", "--chunk", "36,12,6"]
KEEP = ["--cap-checkpoint", "saved", "--cap-checkpoint-every", "0.05"]
UNFINISHED = Path("out", "cap-haralick.unfinished")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    image = np.random.default_rng(0).integers(0, 256, (100, 100, 20), "uint8")
    save(folder / "in.nii.gz", image)
    save(folder / "mask.nii.gz", (np.indices(image.shape)[1] > 12).astype("uint8"))
    haralick(*JOB, "-o", "maps", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def scratch(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["in.nii.gz", "mask.nii.gz"]:
        Path(name).write_bytes((inputs / name).read_bytes())


@contextmanager
def started(*arguments):
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline, "the run ended, or nothing happened"
        time.sleep(0.002)
    return found


def busy_worker(process):
    """A child that has computed for a tenth of a second."""
    for task in Path(f"/proc/{process.pid}/task").iterdir():
        try:
            for child in (task / "children").read_text().split():
                if int(Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11]) >= 10:
                    return int(child)
        except OSError:
            continue
    return None


def run_with_a_loss(*arguments):
    with started(*arguments, "--cap-processes", 3, "--cap-threads", 3) as process:
        os.kill(wait_until(lambda: busy_worker(process), process), signal.SIGKILL)
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 0 and "KILL" in errors, errors
    return output


def assert_whole(inputs, form="nifti"):
    assert not [name for name in files_in(Path("out")) if "partial" in name or "unfinished" in name]
    if form == "unstitched":
        haralick("stitch", "out", "-o", "out")
    assert map_bytes(Path("out")) == map_bytes(inputs / "maps")


@pytest.mark.parametrize("form, filters", [("nifti", "hmp"), ("unstitched", "split")])
def test_maps_survive_a_killed_process(inputs, form, filters):
    run_with_a_loss(*JOB, "-o", "out", "--format", form, "--filters", filters)
    assert_whole(inputs, form)


def study():
    Path("cases.csv").write_text("case,image,mask\n" + "".join(f"{k},in.nii.gz,mask.nii.gz\n" for k in range(28)))
    return ["--cases", "cases.csv", "--features", "mcc", "--levels", 256, "--directions", "average"]


def test_a_study_survives_a_killed_process():
    assert run_with_a_loss(*study()) == haralick(*study()).stdout


def interrupt(*arguments, how=signal.SIGTERM, ready=(UNFINISHED / ".note").exists):
    with started(*arguments, *KEEP, "--cap-threads", 1) as process:
        wait_until(ready, process)
        start = time.time()
        wait_until(lambda: time.time() > start + 0.3 and list(Path("saved").iterdir()), process)
        process.send_signal(how)
        assert process.wait(60) == -how


def resume(*arguments):
    done = haralick(*arguments, *KEEP, "--cap-threads", 3, "--cap-processes", 2)
    return done, bool(re.search("goes on|going on|resum", done.stderr))


@pytest.mark.parametrize("form, how", [("nifti", signal.SIGTERM), ("unstitched", signal.SIGKILL)])
def test_a_run_goes_on_from_its_checkpoint_under_another_map(inputs, form, how):
    job = [*JOB[:5], "-o", "out", "--format", form]
    interrupt(*job, how=how)
    assert not list(Path("out").glob("*.nii"))
    assert resume(*job)[1]
    assert_whole(inputs, form)
    assert not list(Path("saved").iterdir())


def test_a_checkpoint_of_other_voxels_is_not_used(inputs):
    save("in.nii.gz", np.random.default_rng(1).integers(0, 256, (100, 100, 20), "uint8"))
    interrupt(*JOB, "-o", "out")
    Path("in.nii.gz").write_bytes((inputs / "in.nii.gz").read_bytes())
    assert "starts afresh" in resume(*JOB, "-o", "out")[0].stderr
    assert_whole(inputs)


def test_a_checkpoint_whose_maps_are_gone_is_not_used(inputs):
    interrupt(*JOB, "-o", "out")
    (UNFINISHED / "idm.nii").unlink()
    assert not resume(*JOB, "-o", "out")[1]
    assert_whole(inputs)


def test_a_study_goes_on_from_its_checkpoint():
    interrupt(*study(), ready=Path("saved").exists)
    done, resumed = resume(*study())
    assert resumed and done.stdout == haralick(*study()).stdout


def test_two_runs_do_not_share_unfinished_maps():
    with started(*JOB, "-o", "out", *KEEP, "--cap-threads", 1) as process:
        wait_until((UNFINISHED / ".note").exists, process)
        process.send_signal(signal.SIGSTOP)
        assert "another run" in refused(*JOB, "-o", "out", "--cap-checkpoint", "other")


def test_the_next_run_removes_what_a_killed_one_left(inputs):
    with started(*JOB, "-o", "out") as process:
        wait_until(lambda: list(Path("out").glob(".partial-*/idm.nii")), process)
    assert len(list(Path("out").glob("*.partial-*"))) >= 4
    haralick(*JOB, "-o", "out")
    assert_whole(inputs)


@needs_program("strace")
@pytest.mark.parametrize("form", ["nifti", "jpeg", "unstitched"])
def test_results_are_on_the_disk_before_earlier_ones_go(form):
    job = [PROGRAM, save("small.nii", noise((8, 8, 6))), "-o", Path("out").resolve(), "--format", form]
    run(*job)
    run("strace", "-y", "-o", "calls", "-e", "trace=fsync,fdatasync,rename,unlink", *job)
    calls = Path("calls").read_text().splitlines()
    first_loss = next(k for k, call in enumerate(calls) if call.startswith("unlink") and "settings.json" in call)
    synced = "".join(call for call in calls[:first_loss] if call.startswith("fsync"))
    results = [name for name in files_in(Path("out")) if name.endswith((".nii", ".jpg", ".uso"))]
    assert results and all(f"/{name}>" in synced for name in results)
    last_move = max(k for k, call in enumerate(calls) if call.startswith("rename"))
    assert "settings.json" in calls[last_move] and calls[last_move + 1].endswith("/out>) = 0")


def test_a_replaced_map_keeps_its_permissions_and_its_link():
    job = [save("small.nii", noise((8, 8, 6))), "-o", "out"]
    haralick(*job)
    expected = map_bytes(Path("out"))
    Path("out/asm.nii").chmod(0o600)
    Path("out/idm.nii").unlink()
    Path("out/idm.nii").symlink_to("../elsewhere.nii")
    haralick(*job)
    assert Path("out/asm.nii").stat().st_mode & 0o777 == 0o600 and Path("out/idm.nii").is_symlink()
    assert map_bytes(Path("out")) == expected
