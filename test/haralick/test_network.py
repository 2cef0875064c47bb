"""The filter network: every arrangement, map and output form gives the same maps."""

import json
import re
import struct

import pytest

from scans import DEFAULT_FEATURES, files_in, haralick, load, map_bytes, nibabel, noise, np, refused, save
from support import MAPS, ROOT, plain_build_only

SHAPE = (24, 9, 6, 5)
JOB = ["--window", "4,3,3,3", "--levels", "8"]
SMALL_CHUNKS = ["--read-chunk", "15,7,5,5", "--chunk", "9,5,5,4"]
LAYOUTS = ROOT / "haralick" / "maps"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return save(tmp_path_factory.mktemp("image") / "in.nii", noise(SHAPE), np.diag([2, 3, 4, 1]))


@pytest.fixture(scope="module")
def reference(image):
    haralick(image, "-o", image.parent / "maps", *JOB)
    return image.parent / "maps"


@pytest.fixture
def folders(image, tmp_path):
    paths = [tmp_path / f"disk{k}" for k in range(4)]
    haralick("deal", image, *paths)
    return paths


@pytest.mark.parametrize("arrangement", [
    ["--matrix", "full", "--schedule", "round-robin", *MAPS[1]],
    ["--matrix", "sparse", *MAPS[2]],
    ["--filters", "split", "--matrix", "full", *MAPS[3]],
    ["--filters", "split", "--matrix", "sparse", "--schedule", "round-robin", *MAPS[2]],
    ["--filters", "split", "--cap-seed", "3"],
    ["--chunk", "4,3,6,5", *MAPS[0]],
    ["--cap-config", LAYOUTS / "one-host.cnf"],
], ids=lambda words: " ".join(map(str, words[:4]))[:40])
def test_arrangements_give_the_same_bytes(image, reference, tmp_path, arrangement):
    haralick(image, "-o", tmp_path, *JOB, *SMALL_CHUNKS, *arrangement)
    assert map_bytes(tmp_path) == map_bytes(reference)


def test_averages_of_all_features_are_the_same_when_split(image, tmp_path):
    job = [image, "--window", "22,8,2,5", "--levels", "6", "--features", "all", "--directions", "average"]
    haralick(*job, "-o", tmp_path / "hmp")
    haralick(*job, "-o", tmp_path / "split", "--filters", "split", "--chunk", "23,9,3,5", *MAPS[2])
    assert map_bytes(tmp_path / "split") == map_bytes(tmp_path / "hmp")


def test_chunks_that_do_not_fit_in_memory_shrink(image, tmp_path):
    job = [image, "--window", "4,3,6,5", "--levels", "256"]
    haralick(*job, "-o", tmp_path / "hmp")
    done = haralick(*job, "-o", tmp_path / "split", "--filters", "split", "--matrix", "full", "--chunk", "24,9,6,5",
                    "--memory", "48M", *MAPS[0])
    assert "they are smaller" in done.stderr
    assert map_bytes(tmp_path / "split") == map_bytes(tmp_path / "hmp")


@plain_build_only
@pytest.mark.parametrize("layout", ["hmp", "split", "split-overlap", "two-clusters", "near-and-far"])
def test_the_papers_layouts_run(folders, reference, tmp_path, layout):
    local = tmp_path / "local.cnf"
    local.write_text(re.sub(r'\("(?!user")\w+"\)', '("localhost")', (LAYOUTS / f"{layout}.cnf").read_text()))
    haralick(*folders, "-o", tmp_path, *JOB, *SMALL_CHUNKS, "--filters", "hmp" if layout == "hmp" else "split",
             "--cap-config", local)
    assert map_bytes(tmp_path) == map_bytes(reference)


def test_a_map_may_place_main(image, reference, tmp_path):
    layout = tmp_path / "main.cnf"
    layout.write_text('configuration { processes: A ("user"); B ("localhost"); threads: "Main" (B); };')
    haralick(image, "-o", tmp_path, *JOB, *SMALL_CHUNKS, "--cap-config", layout)
    assert map_bytes(tmp_path) == map_bytes(reference)


def threads_at_work(trace):
    events = json.loads(trace.read_text())
    events = events["traceEvents"] if isinstance(events, dict) else events
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e.get("name") == "thread_name"}
    return [(names[e["pid"], e["tid"]], e["name"]) for e in events if e.get("ph") == "X"]


def test_round_robin_deals_evenly_and_every_stitcher_works(image, tmp_path):
    haralick(image, "-o", tmp_path, *JOB, "--read-chunk", "24,9,3,3", "--chunk", "10,9,3,3", "--filters", "split",
             "--schedule", "round-robin", "--cap-threads", 3, "--cap-trace", tmp_path / "trace.json")
    work = threads_at_work(tmp_path / "trace.json")
    for thread, function, count in [("HCC", "Matrices", 12), ("HPC", "Parameters", 12), ("IIC", "next_chunk", 12)]:
        for k in range(3):
            assert sum(f"{thread}[{k}]" in who and function in what for who, what in work) == count


def test_slices_are_dealt_round_robin(folders):
    data = noise(SHAPE)
    for k, folder in enumerate(folders):
        lines = (folder / "index.txt").read_text().splitlines()
        held = [divmod(number, SHAPE[2]) for number in range(k, SHAPE[2] * SHAPE[3], 4)]
        assert lines[0] == "cap-haralick-storage 1"
        assert [line for line in lines if line.startswith("holds")] == [f"holds {t},{z}" for t, z in held]
        assert files_in(folder) == ["index.txt"] + [f"t{t:04}-z{z:04}.raw" for t, z in held]
        t, z = held[-1]
        assert (folder / f"t{t:04}-z{z:04}.raw").read_bytes() == data[:, :, z, t].astype("<i2").tobytes("F")


def test_storage_folders_are_read_in_any_order_and_as_editors_save_them(folders, reference, tmp_path):
    index = folders[1] / "index.txt"
    index.write_bytes(b"\xef\xbb\xbf" + index.read_bytes().upper().replace(b"\n", b" \r\n\r\n").replace(b",", b", "))
    (folders[2] / "index.txt").write_bytes((folders[2] / "index.txt").read_bytes().replace(b"\n", b"\r"))
    haralick(*reversed(folders), "-o", tmp_path, *JOB, *SMALL_CHUNKS, *MAPS[2])
    assert map_bytes(tmp_path) == map_bytes(reference)


def test_one_storage_folder_keeps_the_scale(tmp_path):
    scan = nibabel.Nifti1Image(noise((8, 8, 2), dtype="float64") / -7, np.eye(4))
    scan.set_data_dtype("int16")
    scan.to_filename(tmp_path / "in.nii.gz")
    haralick("deal", tmp_path / "in.nii.gz", tmp_path / "disk")
    for source, output in [("in.nii.gz", "a"), ("disk", "b")]:
        haralick(tmp_path / source, "-o", tmp_path / output, "--range=-20,-5")
    assert map_bytes(tmp_path / "a") == map_bytes(tmp_path / "b")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("spoil, message", [
    (lambda folders: folders.pop(), "no folder holds slice 3 at time 0"),
    (lambda folders: folders.append(folders[1]), "slice 1 at time 0 is in an earlier folder too"),
    (lambda folders: (folders[2] / "t0000-z0002.raw").write_bytes(b"short"), "t0000-z0002.raw: has 5 bytes"),
    (lambda folders: (folders[2] / "t0000-z0002.raw").unlink(), "t0000-z0002.raw: No such file"),
    (lambda folders: edit(folders[1] / "index.txt", "storage 1", "storage 2"), "index.txt:1: version 2 needs a newer"),
    (lambda folders: edit(folders[1] / "index.txt", "holds 0,1", "holds 0,6"), "no slice 6 at time 0"),
    (lambda folders: edit(folders[1] / "index.txt", "size 24", "size 25"), "were not dealt together"),
])
def test_damaged_storage_is_refused(folders, tmp_path, spoil, message):
    spoil(folders)
    assert message in refused(*folders, "-o", tmp_path / "out", *JOB)
    assert files_in(tmp_path / "out") == []


def test_dealing_overwrites_nothing(image, folders, tmp_path):
    before = files_in(folders[0])
    assert "must be new or empty" in refused("deal", image, tmp_path / "new", folders[0])
    assert files_in(folders[0]) == before and files_in(tmp_path / "new") == []


@pytest.fixture
def unstitched(image, tmp_path):
    haralick(image, "-o", tmp_path / "parts", *JOB, *SMALL_CHUNKS, "--format", "unstitched", "--schedule",
             "round-robin", "--cap-threads", 2)
    return tmp_path / "parts"


def test_unstitched_output_has_the_documented_format(unstitched, reference):
    found = np.full(load(reference, "idm").shape, np.nan, "float32")
    for part in range(2):
        data, at = (unstitched / f"idm.{part}.uso").read_bytes(), 16
        assert data[:8] == b"CAPUSO1\n" and len(data) > at
        while at < len(data):
            *start, x, y, z, t = struct.unpack_from("<8q", data, at)
            values = np.frombuffer(data, "<f4", x * y * z * t, at + 64).reshape((x, y, z, t), order="F")
            found[tuple(slice(s, s + n) for s, n in zip(start, values.shape))] = values
            at += 64 + values.nbytes
    assert np.array_equal(found, load(reference, "idm"))


def test_stitching_gives_the_same_files(image, unstitched, reference, tmp_path):
    haralick(image, "-o", unstitched, *JOB, *SMALL_CHUNKS, "--format", "unstitched", *MAPS[3])
    haralick("stitch", unstitched, "-o", tmp_path / "maps")
    assert map_bytes(tmp_path / "maps") == map_bytes(reference)


@pytest.mark.parametrize("spoil, message", [
    (lambda data: data[:-3], "truncated"),
    (lambda data: data[:16], "values, but the map has 1764"),
    (lambda data: data[:8] + bytes(8) + data[16:], "not from the run"),
    (lambda data: data[:16] + struct.pack("<q", 2**62) + data[24:], "lies outside the map"),
])
def test_damaged_unstitched_output_is_refused(unstitched, tmp_path, spoil, message):
    part = unstitched / "idm.1.uso"
    part.write_bytes(spoil(part.read_bytes()))
    assert message in refused("stitch", unstitched, "-o", tmp_path / "maps")
    assert files_in(tmp_path / "maps") == []


def test_a_jpeg_series_is_normalised_over_the_whole_map(image, reference, tmp_path):
    pictures = pytest.importorskip("PIL.Image")
    (tmp_path / "asm").mkdir()
    (tmp_path / "asm" / "t0009-z0000.jpg").write_text("from a longer run")
    (tmp_path / "asm" / "notes.txt").write_text("the user's")
    haralick(image, "-o", tmp_path, *JOB, *SMALL_CHUNKS, "--format", "jpeg", *MAPS[2])
    (tmp_path / "asm" / "notes.txt").unlink()
    series = [f"t{t:04}-z{z:04}.jpg" for t in range(3) for z in range(4)]
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(DEFAULT_FEATURES + ["settings.json"])
    ranges = json.loads((tmp_path / "settings.json").read_text())["black_and_white"]
    for name in DEFAULT_FEATURES:
        values = load(reference, name)
        assert files_in(tmp_path / name) == series
        assert ranges[name] == [values.min(), values.max()]
        expected = 255 * (values[:, :, 3, 1] - values.min()) / np.ptp(values)
        assert abs(np.asarray(pictures.open(tmp_path / name / "t0001-z0003.jpg")).T - expected).mean() < 4
