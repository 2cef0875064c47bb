"""The pixels of a slice, against SciPy and against the faults that other viewers have had."""

import io

import pytest

from slicing import (OBLIQUE, SLICE, Image, decode, expected, extract, extract_command, make_store, nibabel, noise, np,
                     save_nifti, serving)
from support import MAPS, run

SHAPE = (70, 63, 40)
ALONG_X = {"right": (1, 0, 0), "down": (0, 1, 0)}


def section(shape, z):
    return ALONG_X | {"center": ((shape[0] - 1) / 2, (shape[1] - 1) / 2, z), "size": shape[:2]}


def random_view(generator):
    step = 10 ** generator.uniform(-1.3, 0.7)
    return {"center": generator.uniform(-3, SHAPE), "right": generator.normal(0, step, 3),
            "down": generator.normal(0, step, 3), "size": generator.integers(1, 90, 2),
            "sampling": generator.choice(["linear", "linear", "nearest"])}


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "rgb", "i1", "i4", "f8"])
def test_random_planes_are_within_a_level_of_scipy(tmp_path, dtype):
    voxels = noise((*SHAPE, 3)) if dtype == "rgb" else noise(SHAPE, dtype)
    whole = (0, 255) if dtype in ("u1", "rgb") else (float(voxels.min()), float(voxels.max()))
    generator = np.random.default_rng(5)
    with serving(make_store(tmp_path, voxels, "--disks", "3"), "--cache", "400k") as server:
        for number in range(24):
            view = random_view(generator)
            if number % 3 == 0:
                middle, half = sum(whole) / 2, (whole[1] - whole[0]) / 10 ** generator.uniform(0, 3)
                view["window"] = (middle - half, middle + half)
            assert abs(server.slice(view) - expected(voxels, view, whole)).max() < 1, view


@pytest.mark.parametrize("placement", [*MAPS, ["--cap-seed", "3"], ["--cap-processes", "2", "--cap-transport", "tcp"]],
                         ids=" ".join)
def test_every_map_gives_the_same_picture(tmp_path, placement):
    voxels = noise((*SHAPE, 3))
    store = make_store(tmp_path, voxels, "--disks", "4")
    assert abs(extract(store, OBLIQUE, *placement) - expected(voxels, OBLIQUE)).max() < 1


def test_voxel_centres_are_at_integers(tmp_path):
    store = make_store(tmp_path, np.array([10, 20], "u1").reshape(2, 1, 1))
    view = {"center": (0.5, 0, 0), "right": (0.5, 0, 0), "down": (0, 1, 0), "size": (5, 1)}
    assert extract(store, view).tolist() == [[0, 10, 15, 20, 0]]
    assert extract(store, view | {"sampling": "nearest"}).tolist() == [[0, 10, 20, 20, 0]]


@pytest.mark.parametrize("axis", range(3))
def test_a_ramp_has_no_seam_between_extents(tmp_path, axis):
    store = make_store(tmp_path, (4 * np.indices((64, 64, 64))[axis]).astype("u1"), "--disks", "2")
    view = {"center": (31.5, 31.5, 31.5), "right": np.eye(3)[axis] / 4, "down": np.eye(3)[axis - 1], "size": (253, 9)}
    picture = extract(store, view)
    assert picture[0, 126] == 126
    assert (picture == np.arange(253)).all()


@pytest.mark.parametrize("shape", [(32, 63, 17), (33, 31, 16), (1, 1, 1)], ids=str)
def test_the_last_row_column_and_section_are_there(tmp_path, shape):
    voxels = noise(shape) | 1
    store = make_store(tmp_path, voxels)
    for z in (0, shape[2] - 1):
        assert (extract(store, section(shape, z)) == voxels[..., z].T).all()
    assert not extract(store, section(shape, shape[2] - 0.999)).any()


def test_steps_that_binary_cannot_hold_still_reach_the_edges(tmp_path):
    store = make_store(tmp_path, np.full((8, 8, 2), 200, "u1"))
    view = {"center": (3.5, 3.5, 1), "right": (0.1, 0, 0), "down": (0, -0.07, 0), "size": (71, 101)}
    assert (extract(store, view) == 200).all()


def test_outside_is_black_whatever_the_window(tmp_path):
    store = make_store(tmp_path, np.zeros((2, 1, 1), "i2"))
    view = ALONG_X | {"center": (0.5, 0, 0), "size": (4, 1), "window": (-100, 155)}
    assert extract(store, view).tolist() == [[0, 100, 100, 0]]


def test_coordinates_ignore_the_orientation(tmp_path):
    voxels = noise((9, 8, 7))
    save_nifti(tmp_path / "turned.nii.gz", voxels, [[0, 0, -3, 5], [2, 0, 0, 0], [0, -1, 0, 9], [0, 0, 0, 1]])
    run(SLICE, "import", tmp_path / "turned.nii.gz", tmp_path / "store")
    assert (extract(tmp_path / "store", section((9, 8), 2)) == voxels[..., 2].T).all()


@pytest.mark.parametrize("slope", [2, -2])
def test_windows_and_values_are_in_the_files_units(tmp_path, slope):
    voxels = noise((9, 8, 7), "i2") // 100
    image = nibabel.Nifti1Image(voxels, np.eye(4))
    image.header.set_slope_inter(slope, -1024)
    image.to_filename(tmp_path / "ct.nii")
    values, view = voxels * slope - 1024, section((9, 8), 2.5)
    with serving(tmp_path / "ct.nii") as server:
        assert server.json("/info")["range"] == [values.min(), values.max()]
        assert server.json("/value?at=1,2.4,2.6") == {"value": [values[1, 2, 3]]}
        for each in (view, view | {"window": (-1100, -900)}):
            assert abs(server.slice(each) - expected(values, each, (values.min(), values.max()))).max() < 1


def test_nan_and_infinity_are_kept_and_spoil_no_neighbour(tmp_path):
    store = make_store(tmp_path, np.array([np.nan, 255, np.inf, 51, -np.inf], "f4").reshape(5, 1, 1))
    view = section((5, 1), 0) | {"window": (0, 510)}
    assert extract(store, view).tolist() == [[0, 128, 255, 26, 0]]
    assert extract(store, view | {"center": (1.75, 0, 0)}).tolist() == [[0, 128, 255, 26, 0]]
    with serving(store) as server:
        assert server.json("/info")["range"] == [51, 255]
        assert [server.json(f"/value?at={x},0,0")["value"][0] for x in (0, 2, 4)] == ["NaN", "Infinity", "-Infinity"]


@pytest.mark.parametrize("shape", [(70, 63, 40), (70, 63, 40, 3)], ids=["grey", "colour"])
def test_pictures_of_many_strips_are_whole(tmp_path, shape):
    with serving(make_store(tmp_path, noise(shape))) as server:
        for size in [(1001, 777), (8192, 17), (5, 8192)]:
            view = OBLIQUE | {"right": (60 / size[0], 0, 0.001), "down": (0, 60 / size[1], 0), "size": size}
            exact, whole = server.slice(view), io.BytesIO()
            assert (server.slice(view, "png") == exact).all()
            Image.fromarray(exact.astype("u1")).save(whole, "JPEG", quality=85)
            assert abs(server.slice(view, "jpg") - decode(whole.getvalue())).mean() < 0.5


def test_each_ending_gives_its_format(tmp_path):
    voxels = np.stack(np.indices((40, 30, 3)), axis=3).astype("u1") * 5
    store, view, colour = make_store(tmp_path, voxels), section((40, 30), 1), voxels[:, :, 1].swapaxes(0, 1)
    assert (extract(store, view, ending="png") == colour).all()
    assert (extract(store, view, ending="PPM") == colour).all()
    assert abs(extract(store, view, ending="jpg") - colour).mean() < 3
    assert abs(extract(store, view, ending="pgm") - colour @ [0.299, 0.587, 0.114]).max() < 0.51
    assert Image.open(tmp_path / "slice.jpg").format == "JPEG"
    store = make_store(tmp_path, voxels[..., 0])
    assert (extract(store, view, ending="ppm") == colour[..., [0, 0, 0]]).all()


@pytest.mark.parametrize("arguments, cause", [
    ([], "a command is missing"),
    (["cut"], '"cut" is not a command'),
    (["import", "only.nii"], "a VOLUME and a STORE"),
    (["import", "a.nii", "s", "--disks", "0"], "--disks"),
    (["import", "a.nii", "s", "--disks", "2", "--disk", "d"], "either --disks or --disk"),
    (["import", "a.nii", "s", "--axes", "RLS"], "--axes"),
    (["import", "a.nii", "s", "--spacing", "1,0,1"], "--spacing"),
    (["extract", "s", "-o", "a.png"], "--center is missing"),
    (["extract", "s", "--size", "0x4"], "--size"),
    (extract_command("s", OBLIQUE, "a.gif")[1:], "a.gif"),
    (["serve", "--port", "70000"], "--port"),
    (["serve", "--cache", "lots"], "--cache"),
    (["serve", "--overlay-opacity", "1"], "belongs after its --overlay"),
    (["serve", "--overlay", "a.nii", "--overlay-opacity", "2"], "not between 0 and 1"),
    (["serve", "--overlay", "a.nii", "--overlay-colours", "mauve"], "viridis"),
    (["serve", *["--overlay", "a.nii"] * 9], "more than 8 overlays"),
])
def test_a_wrong_command_line_names_its_fault(tmp_path, arguments, cause):
    assert cause in run(SLICE, *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
