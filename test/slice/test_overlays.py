"""Overlays: their place in space and time, their colours, and their values."""

import pytest

from slicing import (OBLIQUE, SLICE, expected, extract, extract_command, make_store, nibabel, noise, np, save_nifti,
                     serving, slice_path)
from support import BUILD, MAPS, run

SCAN = np.full((40, 40, 10), 50, "u1")
SECTION = {"center": (19.5, 19.5, 4), "right": (1, 0, 0), "down": (0, 1, 0), "size": (40, 40)}
OPAQUE_GREY = ["--overlay-colours", "grey", "--overlay-opacity", "1", "--overlay-window=0,255"]
HARALICK = BUILD / "haralick" / "cap-haralick"


def random_affine(generator):
    affine = np.eye(4)
    affine[:3, :3] = np.linalg.qr(generator.normal(size=(3, 3)))[0] * generator.uniform(0.6, 2.5, 3)
    affine[:3, 3] = -affine[:3, :3] @ generator.uniform(15, 25, 3)
    return affine


@pytest.mark.parametrize("seed", range(len(MAPS)))
def test_an_overlay_on_any_grid_is_placed_by_its_geometry(tmp_path, seed):
    generator = np.random.default_rng(seed)
    under, over, values = random_affine(generator), random_affine(generator), noise((45, 40, 37))
    scan, overlay = save_nifti(tmp_path / "scan.nii", SCAN, under), save_nifti(tmp_path / "map.nii.gz", values, over)
    if seed % 2:
        run(SLICE, "import", overlay, overlay := tmp_path / "map", "--disks", "3")
    view, between = OBLIQUE | {"center": (20, 20, 18)}, np.linalg.inv(over) @ under
    own = view | {name: (between @ (*view[name], name == "center"))[:3] for name in ("center", "right", "down")}
    inside = expected(np.ones_like(values), own) > 0
    picture = extract(scan, view, "--overlay", overlay, *OPAQUE_GREY, *MAPS[seed])
    assert inside.sum() > 500 and abs(picture[..., 1] - expected(values, own))[inside].max() < 1


def test_colours_opacity_window_and_nan(tmp_path):
    values = np.linspace(-1, 2, 40, dtype="f4")[:, None, None] * np.ones(SCAN.shape, "f4")
    values[:, 20:] = np.nan
    with serving(make_store(tmp_path, SCAN), "--overlay", save_nifti(tmp_path / "map.nii", values)) as server:
        style = {"window1": (0, 1), "colours1": "hot", "opacity1": "1"}
        picture = server.slice(SECTION | style, "png")
        assert picture[0, [0, 13, 26, 39]].tolist() == [[0, 0, 0]] * 2 + [[255, 255, 255]] * 2
        assert picture[19, 17].tolist() == pytest.approx([235, 0, 0], abs=2)
        assert (picture[20:] == 50).all()
        assert abs(server.slice(SECTION | style | {"opacity1": "0.25"}) - (0.25 * picture + 0.75 * 50)).max() < 1
        assert server.slice(SECTION | {"opacity1": "0"}).tolist() == SCAN[..., 0].tolist()
        assert server.slice(SECTION | {"opacity1": "1"})[0, 39].tolist() == [0xfd, 0xe7, 0x25]
        assert [server.json(f"/value?at={at}")["overlays"] for at in ("39,0,0", "0,20,0", "40,0,0")] == [
            [2], ["NaN"], [None]]
        for name, value in [("opacity1", "1.5"), ("colours1", "mauve"), ("window1", "2,1"), ("window2", "0,1"),
                            ("time", "1"), ("outline", "9")]:
            assert server.get(slice_path(SECTION | {name: value}), 400).startswith(name.encode())


@pytest.mark.parametrize("outline", [1, 3])
def test_labels_are_outlined_and_never_mixed(tmp_path, outline):
    labels = np.zeros(SCAN.shape, "i2")
    labels[5:20, 5:35], labels[20:35, 5:35] = 1, 3
    view = SECTION | {"right": (0.05, 0, 0), "down": (0, 0.05, 0), "size": (800, 800), "outline": str(outline),
                      "sampling": "area"}
    picture = extract(make_store(tmp_path, SCAN), view, "--overlay", save_nifti(tmp_path / "mask.nii", labels))
    drawn = np.full((800, 800, 3), 50)
    for left, colour in [(100, (0xff, 0x30, 0x30)), (400, (0x40, 0x90, 0xff))]:
        drawn[100:700, left:left + 300] = colour
        drawn[100 + outline:700 - outline, left + outline:left + 300 - outline] = 50
    assert (picture == drawn).all()


@pytest.mark.parametrize("options", [[], ["--labels"]], ids=str)
def test_zooming_out_invents_no_label(tmp_path, options):
    labels = np.where(np.indices(SCAN.shape)[0] < 21, 1, 9).astype("u1")
    run(SLICE, "import", save_nifti(tmp_path / "mask.nii", labels), tmp_path / "mask", *options)
    view = SECTION | {"right": (4, 0, 0), "down": (0, 4, 0), "size": (10, 10), "sampling": "area"}
    picture = extract(make_store(tmp_path, SCAN), view, "--overlay", tmp_path / "mask")
    assert set(map(tuple, picture.reshape(-1, 3))) == {(50, 50, 50), (0xff, 0x30, 0x30), (0xb8, 0xf0, 0x60)}


def save_series(path, values, start, step):
    image = nibabel.Nifti1Image(np.ones((4, 4, 4, 1), "f4") * np.array(values, "f4"), np.eye(4))
    image.header["toffset"], image.header["pixdim"][4] = start, step
    image.to_filename(path)
    return path


def test_series_are_matched_by_their_clocks(tmp_path):
    scan, short = save_series(tmp_path / "scan.nii", range(5), 0, 2), save_series(tmp_path / "map.nii", [7, 8, 9], 2, 2)
    still = save_series(tmp_path / "still.nii", [6], 0, 1)
    with serving(scan, "--overlay", short, "--overlay", still) as server:
        assert [server.json(f"/value?at=0,0,0&time={time}") for time in range(5)] == [
            {"value": [time], "overlays": [value, 6]} for time, value in enumerate([None, 7, 8, 9, None])]
    with serving(scan, "--time", "2", "--overlay", short) as server:
        assert server.json("/info")["times"] == 1
        assert server.json("/value?at=0,0,0") == {"value": [2], "overlays": [8]}
    with serving(still, "--overlay", short) as server:
        assert server.json("/value?at=0,0,0&time=2") == {"value": [6], "overlays": [9]}


@pytest.mark.skipif(not HARALICK.exists(), reason="cap-haralick is not built")
@pytest.mark.parametrize("oriented", [True, False])
def test_a_texture_map_lies_on_the_middles_of_its_windows(tmp_path, oriented):
    voxels = noise((20, 18, 12))
    if oriented:
        scan, reading = save_nifti(tmp_path / "scan.nii", voxels, random_affine(np.random.default_rng(1))), []
    else:
        scan, reading = tmp_path / "scan.raw", ["--raw", "uint8:20,18,12"]
        scan.write_bytes(voxels.tobytes("F"))
    run(HARALICK, scan, *reading, "-o", tmp_path / "maps", "--features", "idm", "--window", "5")
    idm = nibabel.load(tmp_path / "maps" / "idm.nii").get_fdata()
    with serving(scan, *reading, "--spacing", "1,2,3", "--overlay", tmp_path / "maps" / "idm.nii") as server:
        assert server.json("/value?at=9,4,7")["overlays"] == [pytest.approx(idm[7, 2, 5])]
        assert server.json("/value?at=1,4,7")["overlays"] == [None]


@pytest.mark.parametrize("image, cause", [
    (nibabel.Nifti1Image(SCAN, np.eye(4) + np.eye(4, k=3) * 500), "wholly outside the scan"),
    (nibabel.Nifti1Image(SCAN[1:], None), "it has no orientation, and their sizes differ"),
    (nibabel.Nifti1Image(np.zeros((2, 2, 2), [("R", "u1"), ("G", "u1"), ("B", "u1")]), np.eye(4)), "has colours"),
], ids=["elsewhere", "nowhere", "colour"])
def test_an_overlay_that_cannot_be_shown_is_refused(tmp_path, image, cause):
    image.to_filename(tmp_path / "odd.nii")
    command = extract_command(make_store(tmp_path, SCAN), SECTION, tmp_path / "out.png")
    message = run(*command, "--overlay", tmp_path / "odd.nii", status=1, env={"TMPDIR": str(tmp_path)}).stderr
    assert "odd.nii: " in message and cause in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["odd.nii", "store", "volume.nii"]
