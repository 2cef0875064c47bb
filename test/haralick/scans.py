"""Makes test images, runs cap-haralick on them, and compares its maps with the oracle's."""

import pytest

from support import BUILD, run

np = pytest.importorskip("numpy")
nibabel = pytest.importorskip("nibabel")

import oracle  # noqa: E402

PROGRAM = BUILD / "haralick" / "cap-haralick"
DEFAULT_FEATURES = ["asm", "correlation", "variance", "idm"]


def haralick(*arguments, **options):
    return run(PROGRAM, *arguments, **options)


def commas(values):
    return ",".join(map(str, values))


def noise(shape, seed=0, dtype="int16"):
    """A slope with noise on it, so that windows differ and neighbours are correlated."""
    slope = sum(np.indices(shape)[axis] * 60 / size for axis, size in enumerate(shape))
    return (slope + np.random.default_rng(seed).uniform(0, 100, shape)).astype(dtype)


def save(path, data, affine=None):
    data = np.asarray(data)
    nibabel.Nifti1Image(data, np.eye(4) if affine is None else affine, dtype=data.dtype).to_filename(path)
    return path


def load(folder, name):
    return np.asarray(nibabel.load(folder / f"{name}.nii").dataobj)


def map_bytes(folder):
    files = {path.name: path.read_bytes() for path in folder.glob("*.nii")}
    assert files
    return files


def assert_like_oracle(folder, levels_of_voxels, window, levels=32, distance=1, mode="merge", names=oracle.NAMES):
    expected = oracle.feature_maps(levels_of_voxels, tuple(window), levels, distance, mode)
    for name in names:
        found = load(folder, name)
        assert found.dtype == np.float32
        wanted = expected[..., oracle.ALL_NAMES.index(name)]
        np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=2e-6, err_msg=name)


def whole(*arguments):
    header, row = haralick(*arguments, "--window", "whole", "--features", "all").stdout.splitlines()
    return dict(zip(header.split(","), map(float, row.split(","))))


def refused(*arguments, status=1, **options):
    """Returns the message, which must be one that the program meant to give."""
    done = haralick(*arguments, status=status, **options)
    assert done.stderr.startswith("cap-haralick: ") and not done.stdout
    return done.stderr


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))
