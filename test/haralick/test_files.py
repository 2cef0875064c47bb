"""Input formats, wrong input, failed writes, the memory limit and the progress bar."""

import gzip
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from scans import PROGRAM, files_in, haralick, load, map_bytes, nibabel, noise, np, refused, save
from support import peak_memory, plain_build_only, run

DATA = noise((9, 8, 6), dtype="uint8")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return save(tmp_path_factory.mktemp("image") / "in.nii", DATA)


@pytest.fixture(scope="module")
def expected(image):
    haralick(image, "-o", image.parent)
    return load(image.parent, "variance")


@pytest.mark.parametrize("kind, name, dtype", [
    (nibabel.Nifti1Image, "in.nii.gz", ">i2"),
    (nibabel.Nifti2Image, "in.nii", ">f8"),
    (nibabel.Nifti1Pair, "in.hdr", "<u8"),
    (nibabel.Nifti2Pair, "in.img.gz", "<f4"),
])
def test_nifti_forms(tmp_path, expected, kind, name, dtype):
    header = kind.header_class(endianness=dtype[0])
    header.set_data_dtype(dtype)
    kind(DATA.astype(dtype), np.eye(4), header).to_filename(tmp_path / name)
    haralick(tmp_path / name, "-o", tmp_path / "out", "--cap-processes", 2)
    assert np.array_equal(load(tmp_path / "out", "variance"), expected)
    assert len(files_in(tmp_path / "out")) == 5


def test_raw_voxels(tmp_path, expected):
    (tmp_path / "in.raw").write_bytes(DATA.astype("<i2").tobytes("F"))
    haralick(tmp_path / "in.raw", "--raw", "int16:9,8,6,1", "-o", tmp_path, "--cap-processes", 2)
    assert np.array_equal(load(tmp_path, "variance"), expected)


def test_png_with_a_png_mask(tmp_path):
    pictures = pytest.importorskip("PIL.Image")
    for name, data in [("in", DATA[:, :, 0]), ("mask", (DATA[:, :, 1] > 60).astype("uint8"))]:
        pictures.fromarray(data.T).save(tmp_path / f"{name}.png")
        save(tmp_path / f"{name}.nii", data)
    for ending in ["png", "nii"]:
        haralick(tmp_path / f"in.{ending}", "--mask", tmp_path / f"mask.{ending}", "-o", tmp_path / ending)
    assert np.array_equal(load(tmp_path / "png", "idm"), load(tmp_path / "nii", "idm"))


def test_any_file_name_stays_text_in_the_settings(tmp_path, image):
    name = tmp_path / os.fsdecode(b'a "b"\\\n\xc3\xa9\xff.nii')
    shutil.copy(image, name)
    haralick(name, "-o", tmp_path)
    assert json.loads((tmp_path / "settings.json").read_bytes())["input"][0].endswith('a "b"\\\n\xe9\ufffd.nii')


@pytest.mark.parametrize("arguments, status, message", [
    (["--window", "5,9,5"], 1, "larger than the data: 9 along y, where the image has 8"),
    (["--window", "5,5,5,5"], 1, "larger than the data: 5 along t"),
    (["--window", "0"], 2, "--window"),
    (["--levels", "257"], 2, "--levels"),
    (["--features", "asm,energy"], 2, "energy"),
    (["--range", "5,5"], 2, "LOW must be less than HIGH"),
    (["--chunk", "9,4,6"], 1, "--chunk: 4 along y is less than the window, 5"),
    (["--memory", "1M"], 1, "needs at least"),
    (["--window", "whole", "--format", "jpeg"], 2, "no --format"),
])
def test_wrong_options(tmp_path, image, arguments, status, message):
    assert message in refused(image, "-o", tmp_path / "out", *arguments, status=status)
    assert not (tmp_path / "out").exists()


def test_an_empty_mask_is_refused(tmp_path, image):
    assert "leaves no voxel" in refused(image, "-o", tmp_path, "--mask", save(tmp_path / "mask.nii", DATA * 0))


@pytest.mark.parametrize("name, pack", [("cut.nii", bytes), ("cut.nii.gz", gzip.compress)])
def test_a_truncated_file_leaves_earlier_results_alone(tmp_path, image, name, pack):
    haralick(image, "-o", tmp_path / "out")
    before = map_bytes(tmp_path / "out"), files_in(tmp_path / "out")
    (tmp_path / name).write_bytes(pack(image.read_bytes())[:-20])
    assert name in refused(tmp_path / name, "-o", tmp_path / "out", "--levels", 4)
    assert (map_bytes(tmp_path / "out"), files_in(tmp_path / "out")) == before


@pytest.mark.parametrize("form", ["nifti", "jpeg", "unstitched"])
def test_a_failed_write_leaves_nothing(tmp_path, form):
    image = save(tmp_path / "in.nii", noise((80, 80)))
    message = refused(image, "-o", tmp_path / "out", "--format", form,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert "File too large" in message and "asm" in message
    assert files_in(tmp_path / "out") == []


def with_small_disk(tmp_path, script, *arguments):
    (tmp_path / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=64k none disk"
    if not shutil.which("unshare") or run(*private, mount, cwd=tmp_path, status=None).returncode:
        pytest.skip("cannot mount a small disk in a namespace")
    return run(*private, f"{mount}; {script}", "sh", PROGRAM, *arguments, cwd=tmp_path)


@plain_build_only
@pytest.mark.parametrize("form", ["nifti", "unstitched"])
def test_a_full_disk(tmp_path, form):
    done = with_small_disk(tmp_path, '"$@"; echo $?; ls -A disk', save(tmp_path / "in.nii", noise((100, 100))),
                           "-o", "disk", "--format", form)
    assert done.stdout == "1\n" and "No space left" in done.stderr


@plain_build_only
def test_a_full_tmpdir_is_named(tmp_path):
    sample = os.path.dirname(pytest.importorskip("pydicom").__file__) + "/data/test_files/image_dfl.dcm"
    done = with_small_disk(tmp_path, '! TMPDIR=disk "$@"', sample, "--window", "whole")
    assert "$TMPDIR" in done.stderr and "No space left" in done.stderr


def random_voxels(path, count):
    with gzip.open(path, "wb", compresslevel=0) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(np.random.default_rng(0).bytes(count))
    return path


@plain_build_only
@pytest.mark.parametrize("name, raw, arguments", [
    ("in.raw.gz", "int64:128,100,20,20", ["--levels", 8]),
    ("in.raw", "int64:2560,2000", ["--format", "jpeg", "--cap-processes", 2]),
    ("in.raw", "int64:2560,2000", ["--window", "whole", "--levels", 256, "--directions", "average"]),
    ("in.raw", "uint8:60,60,12,12", ["--filters", "split", "--matrix", "full"]),
])
def test_memory_stays_under_the_limit(tmp_path, name, raw, arguments):
    """The first three have 41 MB of voxels and 60 MB or more of maps, and the last 400 MB of matrices."""
    image = random_voxels(tmp_path / name, 60 * 60 * 12 * 12 if raw.startswith("uint8") else 8 * 5_120_000)
    _, peak = peak_memory(PROGRAM, image, "--raw", raw, "-o", tmp_path / "out", "--memory", "32M", "--cap-threads", 2,
                          *arguments)
    assert peak < 32
    shutil.rmtree(tmp_path)


@contextmanager
def long_job(tmp_path):
    """Minutes of work on a terminal. Yields the process once its progress bar shows the time left."""
    ours, theirs = pty.openpty()
    image = random_voxels(tmp_path / "in.raw", 600 * 600 * 8)
    with subprocess.Popen([PROGRAM, image, "--raw", "uint8:600,600,8", "-o", tmp_path / "out", "--features", "all",
                           "--chunk", "20,20,8", "--cap-threads", "1"], stderr=theirs) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"left" not in shown:
                shown += os.read(ours, 4096)
            assert b"%" in shown
            yield process
        finally:
            process.kill()
            os.close(ours)


@plain_build_only
def test_an_interrupted_job_leaves_nothing(tmp_path):
    with long_job(tmp_path) as process:
        assert not list((tmp_path / "out").glob("*.nii"))
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert files_in(tmp_path / "out") == []
