"""Levels of detail, and what an import learns of a volume's values."""

import pytest

from slicing import OBLIQUE, SLICE, expected, extract, make_store, noise, np, save_nifti, serving
from support import MAPS, plain_build_only, run


def halved(voxels, axes):
    """An odd axis has its last voxel twice."""
    for axis in axes:
        count = voxels.shape[axis]
        pairs = np.arange(0, count, 2)
        voxels = (voxels.take(pairs, axis) + voxels.take(np.minimum(pairs + 1, count - 1), axis)) / 2
    return voxels


def on_level(shape, step, z):
    """The view whose pixels are the voxels of one section of a level, but for the last row and column."""
    width, height = shape[0] // step, shape[1] // step
    return {"center": ((width * step - 1) / 2, (height * step - 1) / 2, z), "right": (step, 0, 0),
            "down": (0, step, 0), "size": (width, height), "sampling": "area"}


@pytest.mark.parametrize("dtype, options", [("u1", MAPS[0]), ("rgb", MAPS[1]), ("i2", MAPS[2]), ("u2", []),
                                            ("f4", ["--cap-seed", "1"])])
def test_each_level_holds_the_means_of_the_one_before(tmp_path, dtype, options):
    shape = (135, 131, 67)
    voxels = noise((*shape, 3)) if dtype == "rgb" else noise(shape).astype(dtype)
    means = voxels.astype(float)
    with serving(make_store(tmp_path, voxels, "--disks", "3", *options)) as server:
        for step in (2, 4, 8):
            means = halved(means, range(3))
            for z in range(shape[2] // step):
                picture = server.slice(on_level(shape, step, z * step + (step - 1) / 2) | {"window": (0, 255)})
                error = picture.swapaxes(0, 1) - means[:shape[0] // step, :shape[1] // step, z]
                assert abs(error).max() <= 1.01 and abs(error.mean()) < 0.1


def test_area_does_not_alias_and_the_others_stay_exact(tmp_path):
    stripes = (np.indices((128, 128, 9))[0] % 2 * 200).astype("u1")
    store, view = make_store(tmp_path, stripes), on_level(stripes.shape, 4, 4) | {"center": (63, 63, 4)}
    assert (extract(store, view) == 100).all()
    assert (extract(store, view | {"sampling": "area-nearest"}) == 100).all()
    for sampling in ("linear", "nearest"):
        assert (extract(store, view | {"sampling": sampling}) == 200).all()


def test_a_ramp_keeps_its_place_on_every_level(tmp_path):
    ramp = np.tensordot([1, 0.5, 0.25], np.indices((160, 128, 96)), 1).astype("f4")
    with serving(make_store(tmp_path, ramp)) as server:
        for step in (0.5, 2.5, 5, 9):
            view = {"center": (80, 64, 48), "size": (7, 6), "window": (0, 255)} | {
                name: np.multiply(OBLIQUE[name], step) for name in ("right", "down")}
            assert abs(server.slice(view | {"sampling": "area"}) - expected(ramp, view)).max() < 0.6


def test_thick_sections_are_not_mixed_until_the_other_axes_catch_up(tmp_path):
    voxels = (np.indices((64, 64, 8))[2] % 2 * 200).astype("u1")
    store = make_store(tmp_path, voxels, "--spacing", "1,1,4")
    assert (extract(store, on_level(voxels.shape, 4, 3)) == 200).all()
    assert (extract(store, on_level(voxels.shape, 8, 3)) == 100).all()


def test_nan_is_left_out_of_the_means(tmp_path):
    voxels = np.full((32, 32, 2), 80, "f4")
    voxels[::2] = voxels[16:] = np.nan
    picture = extract(make_store(tmp_path, voxels), on_level(voxels.shape, 2, 0.5) | {"window": (0, 255)})
    assert (picture[:, :8] == 80).all() and not picture[:, 8:].any()


@plain_build_only
def test_what_a_view_reads_depends_on_its_pixels(tmp_path):
    with open(tmp_path / "wide.raw", "wb") as file:
        file.truncate(2048 * 2048 * 64)
    run(SLICE, "import", tmp_path / "wide.raw", tmp_path / "store", "--raw", "uint8:2048,2048,64")
    with serving(tmp_path / "store") as server:
        before = server.figure("io", "rchar")
        server.slice(on_level((2048, 2048), 8, 30))
        assert 1 << 20 < server.figure("io", "rchar") - before < 2 << 20
    for stripe in tmp_path.glob("store/*/*"):
        stripe.unlink()


@pytest.mark.parametrize("dtype, stray, share", [("u2", 65535, 0), ("f4", 1e30, 0), ("f4", -1e9, 0),
                                                 ("i2", -32768, 0.6)])
def test_the_contrast_ignores_outliers_and_padding_and_the_default_window_does_not(tmp_path, dtype, stray, share):
    voxels = np.random.default_rng(2).uniform(100, 900, (40, 40, 20)).astype(dtype)
    voxels.ravel()[:1 + int(share * voxels.size)] = stray
    with serving(save_nifti(tmp_path / "scan.nii", voxels)) as server:
        info = server.json("/info")
    assert info["contrast"] == pytest.approx([100, 900], abs=12)
    assert info["window"] == pytest.approx([voxels.min(), voxels.max()])
