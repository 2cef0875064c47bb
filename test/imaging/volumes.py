"""Runs `convert` in a scratch folder, and checks what it read."""

import os

import pytest
from support import BUILD, run

np = pytest.importorskip("numpy")
nibabel = pytest.importorskip("nibabel")
Image = pytest.importorskip("PIL.Image")

CONVERT = BUILD / "test" / "imaging" / "convert"
OBLIQUE = np.array([[0, -1.6, 1.8, 10], [-1.5, 0, 0, -20], [0, 1.2, 2.4, 5], [0, 0, 0, 1]])
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]
LUMA = np.array([0.299, 0.587, 0.114])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("temporary")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield
    assert os.listdir("temporary") == [] and not list(tmp_path.glob("*.partial-*"))


def noise(dtype, shape=(5, 4, 3, 2)):
    generator = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return generator.normal(0, 1e3, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def check_read(path, values, *raw, affine=None, type_name=None, **env):
    printed = run(CONVERT, path, "out.nii", *raw, env=env).stdout.strip()
    out = nibabel.load("out.nii", mmap=False)
    assert out.shape == values.shape and printed == (type_name or printed)
    np.testing.assert_allclose(out.get_fdata(), values, rtol=1e-6)
    if affine is not None:
        np.testing.assert_allclose(out.affine, affine, atol=1e-4)
    return out


def check_refused(path, cause, *raw, **options):
    message = run(CONVERT, path, "refused.nii", *raw, status=1, **options).stderr
    assert cause in message and message.count("\n") == 1 and not os.path.exists("refused.nii")
    return message
