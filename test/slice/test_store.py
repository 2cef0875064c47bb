"""Importing, the store's format, and what happens when either goes wrong."""

import gzip
import os
import re
import shutil
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from slicing import (OBLIQUE, SLICE, Image, expected, extract, extract_command, make_store, nibabel, noise, np,
                     save_nifti, serving, wait_until)
from support import SHARED, needs_program, needs_shared, peak_memory, plain_build_only, run

VOXELS = noise((70, 63, 40))
FIRST_SECTION = {"center": (34.5, 31, 0), "right": (1, 0, 0), "down": (0, 1, 0), "size": (70, 63)}


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path, VOXELS, "--disks", "2")


def refusal(store, view=FIRST_SECTION):
    output = store.parent / "refused.png"
    message = run(*extract_command(store, view, output), status=1).stderr
    assert not output.exists()
    return message


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_as_documented(store, voxels, disks, a, b):
    """Version 1 of the format, from the manual alone. Stores like this must open for ever."""
    identity, (nx, ny, nz) = 0x0123456789abcdef, [(n - 1) // pitch + 1 for n, pitch in zip(voxels.shape, (31, 31, 16))]
    padded = np.pad(voxels, (0, 32), "edge")
    stripes = [b""] * disks
    for number, (z, y, x) in enumerate(np.ndindex(nz, ny, nx)):
        h = (x // disks * 0x9e3779b1 + y // disks * 0x85ebca77 + z // disks * 0xc2b2ae3d) % 2 ** 32
        turn = (h ^ h >> 15) * 0x2c1b3c6d % 2 ** 32 >> 16
        extent = padded[31 * x:, 31 * y:, 16 * z:][:32, :32, :17].tobytes("F")
        checksum = zlib.crc32(struct.pack("<QQ", identity, number) + extent)
        stripes[(x + a * y + b * z + turn) % disks] += extent + struct.pack("<I", checksum)
    text = (f"cap-slice-store 1\nid {identity:016x}\nsize {','.join(map(str, voxels.shape))}\ntype uint8\n"
            f"striping {disks},{a},{b}\nscale 1,0\nrange 0,255\nworld 1,0,0,0,0,1,0,0,0,0,1,0\nspace ras\nunit mm\n")
    store.mkdir()
    (store / "store.txt").write_text(f"{text}checksum {zlib.crc32(text.encode()):08x}\n" + "disk .\n" * disks)
    for disk, stripe in enumerate(stripes):
        (store / f"{identity:016x}-{disk}.extents").write_bytes(stripe)


@pytest.mark.parametrize("striping", [(1, 0, 0), (2, 1, 1), (5, 1, 2)], ids=str)
def test_a_store_written_from_the_manual_opens(tmp_path, striping):
    write_as_documented(tmp_path / "store", VOXELS, *striping)
    assert abs(extract(tmp_path / "store", OBLIQUE) - expected(VOXELS, OBLIQUE)).max() < 1


@pytest.mark.parametrize("ending, tolerance", [("png", 0), ("jpg", 3)])
def test_sections_are_taken_in_natural_order(tmp_path, ending, tolerance):
    (tmp_path / "sections").mkdir()
    for z in range(20):
        Image.new("RGB", (40, 35), (10 * z, 90, 250 - z)).save(tmp_path / "sections" / f"a_vm{z + 1}.{ending}")
    with serving(tmp_path / "sections", "--spacing", "0.33,0.33,1", "--axes", "lai") as server:
        column = server.slice({"center": (39, 34, 9.5), "right": (1, 0, 0), "down": (0, 0, 1), "size": (1, 20)})
        assert abs(column[:, 0] - [(10 * z, 90, 250 - z) for z in range(20)]).max() <= tolerance
        assert server.json("/info")["to_world"] == [[-0.33, 0, 0, 0], [0, 0.33, 0, 0], [0, 0, -1, 0]]


@needs_shared
@pytest.mark.parametrize("name, lines", [
    ("dicom-compressed/frames-rle.dcm", ["range 8,899"]),
    ("dicom-compressed/deflated.dcm", ["size 8,8,1", "range 17,893"]),
    ("dicom-4d-split/one-series", ["size 16,16,4", "times 3"]),
    ("dicom-headers/mr-sagittal-3D", ["size 32,24,8"]),
    *((f"other-formats/v.{ending}", ["size 6,5,4", "range 0,250"]) for ending in ("nrrd", "mha", "tif")),
    ("png-depths", ["range 255,255"]),
])
def test_awkward_inputs_are_stored_right(tmp_path, name, lines):
    run(SLICE, "import", SHARED / "faults" / "imaging" / name, tmp_path / "store")
    assert set(lines) <= set((tmp_path / "store" / "store.txt").read_text().splitlines())


@needs_shared
@pytest.mark.parametrize("name, cause", [("dicom-missing-slices/hole", "missing"), ("section-folders/gap", "--stack"),
                                         ("section-folders/chan", "channel"), ("section-folders/tifprev", "PNG")])
def test_sections_that_are_no_volume_are_refused(tmp_path, name, cause):
    assert cause in run(SLICE, "import", SHARED / "faults" / "imaging" / name, tmp_path / "store", status=1).stderr
    assert not list(tmp_path.iterdir())


@needs_shared
def test_monochrome1_shows_its_least_value_as_white():
    with serving(SHARED / "faults" / "imaging" / "dicom-headers" / "ct-monochrome1") as server:
        value, = server.json("/value?at=1,1,0")["value"]
        view = FIRST_SECTION | {"center": (1, 1, 0), "size": (1, 1), "window": (value - 55, value + 200)}
        assert server.slice(view).tolist() == [[200]] and server.json("/info")["inverted"]


def test_a_series_is_taken_whole_or_one_volume_of_it(tmp_path):
    series = noise((70, 63, 2, 4))
    store = make_store(tmp_path, series, "--disks", "3")
    assert (extract(store, FIRST_SECTION) == series[:, :, 0, 0].T).all()
    assert (extract(store, FIRST_SECTION | {"time": "3"}) == series[:, :, 0, 3].T).all()
    assert "time 4 is past the last volume, 3" in refusal(store, FIRST_SECTION | {"time": "4"})
    assert (extract(make_store(tmp_path, series, "--time", "2"), FIRST_SECTION) == series[:, :, 0, 2].T).all()
    assert "--time 4" in run(SLICE, "import", tmp_path / "volume.nii", tmp_path / "other", "--time=4", status=1).stderr


@plain_build_only
def test_a_volume_far_larger_than_the_memory_used(tmp_path):
    width, height, depth = 2100, 2000, 33
    with open(tmp_path / "large.raw", "wb") as file:
        for z in range(depth):
            file.seek((z + 1) * width * height - 1)
            file.write(bytes([z + 1]))
    _, mebibytes = peak_memory(SLICE, "import", tmp_path / "large.raw", tmp_path / "store", "--raw",
                               f"uint8:{width},{height},{depth}")
    view = {"center": (width - 1, height - 1, 16), "right": (0, 0, 1), "down": (0, 1, 0), "size": (depth, 1)}
    assert extract(tmp_path / "store", view).tolist() == [list(range(1, depth + 1))]
    assert mebibytes < 50
    shutil.rmtree(tmp_path)


def test_disks_may_be_anywhere_and_may_move(tmp_path):
    store = make_store(tmp_path, VOXELS, "--disk", tmp_path / "one disk", "--disk", tmp_path / "two")
    assert [path.name for path in store.iterdir()] == ["store.txt"]
    (tmp_path / "two").rename(tmp_path / "moved")
    assert re.search(r"extent \d,\d,0 .* is missing: .*/two/.*No such file", refusal(store))
    (store / "store.txt").write_text((store / "store.txt").read_text().replace("/two", "/moved"))
    assert (extract(store, FIRST_SECTION) == VOXELS[..., 0].T).all()


def test_a_manifest_may_be_saved_by_any_editor(store):
    text = (store / "store.txt").read_text().replace(" ", " \t").replace(",", ", ").replace("size", "SIZE")
    (store / "store.txt").write_bytes(("\ufeff# mine\n\n" + text).replace("\n", " \r\n").rstrip().encode())
    assert (extract(store, FIRST_SECTION) == VOXELS[..., 0].T).all()


@pytest.mark.parametrize("old, new, cause", [
    ("store 2", "store 3", "store.txt:1: version 3 needs a newer cap-slice"),
    ("size 70", "size 71", "store.txt: damaged"),
    ("size 70", "size 9999999", "store.txt: size: a store has three axes of at most 100000"),
    ("disk disk1\n", "", "1 disk lines for 2 disks"),
    ("type uint8\n", "", '"type" line is missing'),
    ("cap-slice-store", "shopping", 'store.txt:1: a first line that begins with "cap-slice-store"'),
])
def test_a_wrong_manifest_is_refused_and_not_overwritten(store, old, new, cause):
    (store / "store.txt").write_text((store / "store.txt").read_text().replace(old, new))
    before = contents(store)
    assert cause in refusal(store)
    assert cause in run(SLICE, "import", store.parent / "volume.nii", store, status=1).stderr
    assert contents(store) == before


@pytest.mark.parametrize("harm, state", [
    (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "damaged"),
    (lambda data: data[17412:] + data[:17412], "damaged"),
    (lambda data: bytes(len(data)), "damaged"),
    (lambda data: data[:17000], "missing"),
], ids=["one bit", "misplaced", "zeroed", "cut short"])
def test_a_harmed_extent_is_named(store, harm, state):
    stripe, = (store / "disk1").iterdir()
    stripe.write_bytes(harm(stripe.read_bytes()))
    assert re.search(rf"extent \d,\d,0 \(from voxel \d+,\d+,0\) is {state}: {re.escape(str(stripe))}", refusal(store))


def test_importing_again_replaces_the_store(store):
    make_store(store.parent, 255 - VOXELS)
    assert (extract(store, FIRST_SECTION) == 255 - VOXELS[..., 0].T).all()
    assert len(list(store.rglob("*"))) == 3


def test_a_whole_stripe_that_a_kill_left_is_removed_by_the_next_import(store):
    (store / "disk0" / "0123456789abcdef-0.extents").write_bytes(b"no manifest names this")
    (store / "disk0" / "notes.txt").write_text("mine")
    make_store(store.parent, VOXELS)
    assert sorted(path.suffix for path in contents(store)) == [".extents", ".txt", ".txt"]


@plain_build_only
@needs_program("strace")
def test_each_file_is_on_the_disk_before_its_name_and_the_stripes_before_the_manifest(store):
    log = store.parent / "calls"
    run("strace", "-y", "-o", log, "-e", "trace=/sync$,/^rename", SLICE, "import", store.parent / "volume.nii", store)
    steps = re.findall(r"^f?(sync|rename).*?(\.extents|store\.txt|disk0>|store>)", log.read_text(), re.M)
    assert steps[-6:] == [("sync", ".extents"), ("rename", ".extents"), ("sync", "disk0>"),
                          ("sync", "store.txt"), ("rename", "store.txt"), ("sync", "store>")]


def test_a_store_of_release_1_opens_with_the_same_contents(tmp_path):
    """released-store/ is what cap-slice 1.0.0 made of these voxels, with --disks 2."""
    x, y, z = np.indices((33, 5, 4))
    values = 2.0 * ((7 * x + 31 * y + 59 * z) % 251) - 100
    store = shutil.copytree(Path(__file__).with_name("released-store"), tmp_path / "store")
    before = contents(store)
    with serving(store, "--overlay", store, "--overlay-opacity", "0") as server:
        info = server.json("/info")
        assert (info["size"], info["range"], info["levels"], info["unit"]) == ([33, 5, 4], [-100, 400], 1, "mm")
        assert info["to_world"] == [[-0.5, 0, 0, 8], [0, 2, 0, -4], [0, 0, 3, 1]]
        assert -100 <= info["contrast"][0] < -80 and 380 < info["contrast"][1] <= 400
        assert server.json("/value?at=32,4,3") == {"value": [values[32, 4, 3]], "overlays": [values[32, 4, 3]]}
        for z in range(4):
            view = FIRST_SECTION | {"center": (16, 2, z), "size": (33, 5)}
            assert (server.slice(view) == (values[..., z].T + 100) / 2).all()
        far = view | {"right": (4, 0, 0), "size": (9, 5)}
        assert (server.slice(far | {"sampling": "area"}) == server.slice(far)).all()
    assert contents(store) == before


def test_a_source_that_ends_early_changes_nothing(store):
    before, source = contents(store), store.parent / "short.nii.gz"
    source.write_bytes(gzip.compress((store.parent / "volume.nii").read_bytes())[:-9000])
    assert "short.nii.gz" in run(SLICE, "import", source, store, status=1).stderr
    assert contents(store) == before


def test_a_full_disk_changes_nothing(store):
    before = contents(store)
    done = run("sh", "-c", 'ulimit -f 100; exec "$@"', "sh", SLICE, "import", store.parent / "volume.nii", store,
               status=1)
    assert "File too large" in done.stderr
    assert contents(store) == before


def interrupt_import(store, how):
    source = store.parent / "endless.raw"
    source.touch()
    os.truncate(source, 512 * 512 * 30000)
    with subprocess.Popen([SLICE, "import", source, store, "--raw", "uint8:512,512,30000"]) as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in store.glob("*/*extents.partial*")))
            assert "another import" in run(SLICE, "import", source, store, "--raw=uint8:512,512,30000", status=1).stderr
        finally:
            process.send_signal(how)
        assert process.wait(60) == -how
    source.unlink()


def test_a_stopped_import_leaves_the_old_store_and_nothing_else(store):
    before = contents(store)
    interrupt_import(store, signal.SIGTERM)
    assert contents(store) == before


def test_a_killed_import_is_no_store_and_the_next_one_clears_it_up(tmp_path):
    interrupt_import(tmp_path / "store", signal.SIGKILL)
    assert "is not a store" in refusal(tmp_path / "store")
    assert "is not a store" in run(SLICE, "serve", tmp_path / "store", "--port", "0", status=1).stderr
    store = make_store(tmp_path, VOXELS)
    assert len(contents(store)) == 2
    interrupt_import(store, signal.SIGKILL)
    assert (extract(store, FIRST_SECTION) == VOXELS[..., 0].T).all()


def test_an_orientation_with_no_volume_is_set_aside(tmp_path):
    image = nibabel.load(save_nifti(tmp_path / "plain.nii", VOXELS))
    image.header["srow_z"] = 0
    nibabel.Nifti1Image(VOXELS, None, image.header).to_filename(tmp_path / "flat.nii")
    with serving(tmp_path / "flat.nii") as server:
        assert np.linalg.det(np.array(server.json("/info")["to_world"])[:, :3]) != 0
