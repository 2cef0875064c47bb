"""The maps' values and geometry: against the oracle, published values, and the faults of other tools."""

import csv
import json

import pytest

from scans import (DEFAULT_FEATURES, assert_like_oracle, commas, haralick, load, nibabel, noise, np, oracle, refused,
                   save, whole)
from support import SHARED, needs_shared, plain_build_only

DATA = SHARED / "haralick" / "data"


@pytest.mark.parametrize("shape, window, levels, distance, mode", [
    ((23, 9), (5, 5), 32, 1, "merge"),
    ((21, 7), (4, 6), 256, 2, "average"),
    ((9, 8), (2, 1), 2, 1, "merge"),
    ((20, 5, 5), (3, 4, 3), 7, 1, "average"),
    ((7, 7, 7), (5, 5, 6), 128, 3, "merge"),
    ((6, 7, 6, 6), (5, 5, 5, 5), 32, 1, "merge"),
    ((5, 4, 4, 5), (4, 3, 3, 4), 16, 2, "average"),
    ((6, 5, 2, 4), (3, 3, 1, 2), 64, 1, "merge"),
])
def test_all_features_match_the_oracle(tmp_path, shape, window, levels, distance, mode):
    data = noise(shape, seed=levels)
    haralick(save(tmp_path / "in.nii", data), "-o", tmp_path, "--window", commas(window), "--levels", levels,
             "--distance", distance, "--directions", mode, "--features", "all,ibsi")
    assert_like_oracle(tmp_path, oracle.quantise(data, levels), window, levels, distance, mode, oracle.ALL_NAMES)


def test_the_default_job_shortens_its_window_and_says_so(tmp_path):
    data = noise((8, 7, 6, 3))
    done = haralick(save(tmp_path / "in.nii", data), "-o", tmp_path / "out")
    assert "the window is 5,5,5,3" in done.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(
        [f"{name}.nii" for name in DEFAULT_FEATURES] + ["settings.json"])
    assert_like_oracle(tmp_path / "out", oracle.quantise(data, 32), (5, 5, 5, 3), names=DEFAULT_FEATURES)
    settings = json.loads((tmp_path / "out" / "settings.json").read_text())
    assert (settings["window"], settings["levels"], settings["range"], settings["features"]) == (
        [5, 5, 5, 3], 32, [data.min(), data.max()], DEFAULT_FEATURES)


@pytest.mark.parametrize("mode", ["merge", "average"])
def test_a_3d_mask_serves_every_time_step_and_non_finite_voxels_are_masked(tmp_path, mode):
    data = noise((9, 4, 3, 3), dtype="float32")
    mask = np.random.default_rng(1).random(data.shape[:3]) < 0.6
    mask[:4] = False
    data[0, 0, 0, 0] = 1e6  # outside the mask, so outside the range
    data[5, 1, 1] = np.nan, np.inf, -np.inf
    haralick(save(tmp_path / "in.nii", data), "-o", tmp_path, "--mask", save(tmp_path / "m.nii.gz", mask.astype("u1")),
             "--window", "3,3,2,2", "--levels", 8, "--features", "all", "--directions", mode)
    levels = oracle.quantise(data, 8, mask[..., None] & np.isfinite(data))
    assert_like_oracle(tmp_path, levels, (3, 3, 2, 2), 8, mode=mode)
    assert np.isnan(load(tmp_path, "asm")[0]).all()


def test_a_range_replaces_the_images_own_and_clamps(tmp_path):
    data = noise((8, 8))
    haralick(save(tmp_path / "in.nii", data), "-o", tmp_path, "--range", "70,300", "--features", "all")
    levels = np.clip(np.floor(32 * (data - 70.0) / 230) + 1, 1, 32).astype(int)
    assert_like_oracle(tmp_path, levels, (5, 5))


@pytest.mark.parametrize("mode, distance, chunk", [("merge", 1, "3,4,2,2"), ("average", 2, "5,3,3,4")])
def test_the_whole_image_counts_each_pair_once(tmp_path, mode, distance, chunk):
    data = noise((9, 7, 4, 3))
    found = whole(save(tmp_path / "in.nii", data), "--directions", mode, "--distance", distance, "--chunk", chunk,
                  "--read-chunk", "7,5,4,3", "--cap-processes", 2, "-o", tmp_path)
    expected = oracle.window_features(oracle.quantise(data, 32), 32, distance, mode)
    assert tuple(found) == oracle.NAMES
    np.testing.assert_allclose(list(found.values()), expected[:14], rtol=1e-7)
    assert float(next(csv.DictReader((tmp_path / "features.csv").open()))["idm"]) == found["idm"]


@needs_shared
@pytest.mark.parametrize("mode, column", [("merge", "3d_merged"), ("average", "3d_averaged")])
def test_the_ibsi_phantom_has_its_published_values(mode, column):
    found = whole(DATA / "ibsi_phantom.nii.gz", "--mask", DATA / "ibsi_mask.nii.gz", "--levels", 6,
                  "--directions", mode)
    published = {row["feature"]: float(row[column]) for row in csv.DictReader((DATA / "ibsi_glcm.csv").open())}
    assert len(published) == 13
    assert {name: float(f"{found[name]:.3g}") for name in published} == published


@needs_shared
@plain_build_only
@pytest.mark.parametrize("name", ["breast_dce_crop.nii.gz", "nitime_fmri1.nii.gz"])
def test_real_scans_match_the_oracle(tmp_path, name):
    names = oracle.NAMES[:-1]
    haralick(DATA / name, "-o", tmp_path, "--features", commas(DEFAULT_FEATURES + ["contrast"]))
    levels = oracle.quantise(nibabel.load(DATA / name).get_fdata(), 32)
    maps = {name: load(tmp_path, name) for name in DEFAULT_FEATURES + ["contrast"]}
    for corner in np.random.default_rng(0).integers(0, maps["asm"].shape, (40, 4)):
        expected = dict(zip(names, oracle.window_features(levels[tuple(slice(c, c + 5) for c in corner)], 32)))
        for feature, values in maps.items():
            assert values[tuple(corner)] == pytest.approx(expected[feature], rel=1e-6, abs=1e-6)


def row(tmp_path, values, dtype="int16"):
    return save(tmp_path / "row.nii", np.array(values, dtype)[:, None])


def test_a_flat_window_has_correlation_1(tmp_path):
    data = np.full((12, 5), 7, "int16")
    data[11, 0] = 100
    haralick(save(tmp_path / "in.nii", data), "-o", tmp_path, "--features", "all")
    first = {name: load(tmp_path, name)[0, 0] for name in ("correlation", "imc1", "imc2", "mcc", "entropy", "asm")}
    assert first == {"correlation": 1, "imc1": 0, "imc2": 0, "mcc": 1, "entropy": 0, "asm": 1}


def test_a_constant_image_is_level_1(tmp_path):
    assert whole(row(tmp_path, [9, 9, 9]))["sum_average"] == 2


def test_independent_neighbours_have_imc2_0(tmp_path):
    assert whole(row(tmp_path, [1, 1, 2, 2, 1]))["imc2"] == 0


def test_difference_variance_is_of_the_differences(tmp_path):
    assert whole(row(tmp_path, [1, 1, 3]), "--levels", 3)["difference_variance"] == 1


@pytest.mark.parametrize("values, dtype, levels", [
    ([-32768, -1, 0, 32767], "int16", [1, 16, 17, 32]),
    ([0, 0.001085, 0.00217], "float64", [1, 17, 32]),
    ([0, 0.001085, 0.00217], "float32", [1, 17, 32]),
    ([-1.7e308, 0, 1.7e308], "float64", [1, 17, 32]),
])
def test_quantisation(tmp_path, values, dtype, levels):
    # A voxel paired with its copy has a sum of twice its level.
    image = save(tmp_path / "in.nii", np.array([values, values], dtype))
    haralick(image, "-o", tmp_path, "--window", "2,1", "--features", "sum_average")
    assert (load(tmp_path, "sum_average").ravel() / 2).tolist() == levels


def test_the_diagonal_at_distance_2_is_2_2(tmp_path):
    data = np.full((3, 3), np.nan, "float32")
    data[0, 0], data[1, 1], data[2, 2] = 0, 1, 3
    assert whole(save(tmp_path / "in.nii", data), "--distance", 2, "--levels", 4)["contrast"] == 9


def test_a_window_without_pairs_is_nan_with_a_warning(tmp_path):
    done = haralick(save(tmp_path / "in.nii", noise((6, 6))), "-o", tmp_path, "--distance", 5)
    assert "NaN" in done.stderr and np.isnan(load(tmp_path, "asm")).all()


@pytest.mark.parametrize("affine, window, moved", [
    (np.diag([2.0, 2, 2, 1]), 5, [4, 4, 4]),
    (np.array([[0, -2.0, 0, 10], [1, 0, 0, 20], [0, 0, 3, -5], [0, 0, 0, 1]]), 4, [-3, 1.5, 4.5]),
])
def test_a_map_overlays_its_source(tmp_path, affine, window, moved):
    haralick(save(tmp_path / "in.nii", noise((7, 7, 7)), affine), "-o", tmp_path, "--window", window)
    found = nibabel.load(tmp_path / "asm.nii").affine
    np.testing.assert_allclose(found[:3, :3], affine[:3, :3], atol=1e-6)
    np.testing.assert_allclose(found[:3, 3] - affine[:3, 3], moved, atol=1e-6)


@pytest.mark.parametrize("shape, affine, difference", [
    ((6, 6, 7), np.eye(4), "size is 6x6x7, but the image's is 6x6x6x3, and 36 of its labelled voxels lie outside"),
    ((6, 6, 6, 2), np.eye(4), "size is 6x6x6x2"),
    ((6, 6, 6), nibabel.affines.from_matvec(np.diag([1, -1, 1]), [0, 0, 0]), "flipped along y"),
    ((6, 6, 6), nibabel.affines.from_matvec(np.eye(3), [0, 0, 0.25]), "shifted by (0, 0, 0.25) mm"),
    ((6, 6, 6), np.diag([1, 1, 2, 1]), "spacing along z is 2 mm, but the image's is 1 mm"),
    ((6, 6, 6), nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(np.pi / 18)), "rotated by 10 degrees"),
])
def test_a_mask_on_another_grid_is_refused(tmp_path, shape, affine, difference):
    mask = save(tmp_path / "mask.nii", np.ones(shape, "uint8"), affine)
    message = refused(save(tmp_path / "in.nii", noise((6, 6, 6, 3))), "-o", tmp_path / "out", "--mask", mask,
                      "--window", 3)
    assert difference in message and "mask.nii" in message
    assert not (tmp_path / "out").exists()


def test_a_mask_that_differs_by_rounding_is_taken(tmp_path):
    mask = save(tmp_path / "mask.nii", np.ones((6, 6, 6), "uint8"), nibabel.affines.from_matvec(np.eye(3), [1e-3] * 3))
    image = save(tmp_path / "in.nii", noise((6, 6, 6)))
    assert whole(image, "--mask", mask) == whole(image)
