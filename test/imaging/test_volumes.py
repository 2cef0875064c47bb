"""NIfTI and raw volumes, read and written, against nibabel; and masks on their image's grid."""

import gzip
import itertools
import os
import random
import resource
import struct
from pathlib import Path

import pytest
from support import peak_memory, plain_build_only, run
from volumes import CONVERT, LUMA, OBLIQUE, TYPES, check_read, check_refused, nibabel, noise, np, scratch  # noqa: F401

SAMPLES = Path(nibabel.__file__).parent / "tests" / "data"


def patched(*changes):
    """A small NIfTI-1 file with other values, each (offset, format, value), in its header."""
    data = bytearray(nibabel.Nifti1Image(noise("int16"), OBLIQUE).to_bytes())
    for offset, form, *values in changes:
        struct.pack_into(form, data, offset, *values)
    Path("patched.nii").write_bytes(data)
    return "patched.nii"


@pytest.mark.parametrize("name", ["anatomical.nii", "functional.nii", "example4d.nii.gz", "example_nifti2.nii.gz",
                                  "standard.nii.gz", "reoriented_anat_moved.nii", "resampled_anat_moved.nii"])
def test_real_files(name):
    if not (SAMPLES / name).exists():
        pytest.skip("nibabel came without its samples")
    source = nibabel.load(SAMPLES / name)
    out = check_read(SAMPLES / name, source.get_fdata(), affine=source.affine, UNPACK="1")
    np.testing.assert_allclose(out.get_qform(), source.affine, atol=2e-3)
    np.testing.assert_allclose(out.header.get_zooms(), source.header.get_zooms(), rtol=1e-5)
    assert out.header.get_xyzt_units() == source.header.get_xyzt_units()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", TYPES)
def test_types_and_byte_orders(dtype, order):
    values = noise(dtype)
    nibabel.Nifti1Image(values, OBLIQUE, nibabel.Nifti1Header(endianness=order), dtype=dtype).to_filename("a.nii")
    check_read("a.nii", values, affine=OBLIQUE, type_name=dtype)
    Path("a.raw").write_bytes(values.astype(np.dtype(dtype).newbyteorder(order)).tobytes("F"))
    check_read("a.raw", values, f"{dtype.upper()}{'be' if order == '>' else ''}:5, 4,3,2")


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind, name", [
    ("Nifti1Image", "a.nii.gz"), ("Nifti2Image", "a.nii"), ("Nifti2Image", "a.nii.gz"), ("Nifti1Pair", "a.hdr"),
    ("Nifti1Pair", "a.img.gz"), ("Nifti2Pair", "a.img"), ("Nifti1Pair", "A.HDR"), ("Spm2AnalyzeImage", "a.hdr"),
])
def test_containers_with_scaling(kind, name, order):
    kind = getattr(nibabel, kind)
    image = kind(abs(noise("float64")) + 500, OBLIQUE, kind.header_class(endianness=order))
    image.set_data_dtype("int16")
    image.to_filename(name)
    source = kind.from_filename(name)
    assert source.dataobj.slope != 1
    check_read(name, source.get_fdata(), affine=None if "Analyze" in kind.__name__ else OBLIQUE, type_name="int16")


@pytest.mark.parametrize("fields", ["RGB", "RGBA"])
def test_colour(fields):
    values = noise("uint8", (150, 130, 2, len(fields)))
    nibabel.Nifti1Image(values.view([(field, "u1") for field in fields])[..., 0], OBLIQUE).to_filename("a.nii.gz")
    check_read("a.nii.gz", values[..., :3] @ LUMA, type_name="rgb", UNPACK="1")


@pytest.mark.skipif(np.dtype(np.longdouble).itemsize != 16, reason="long double is not 128 bits here")
def test_long_double():
    values = noise("float64")
    header = Path(patched((70, "hh", 1536, 128))).read_bytes()[:352]
    Path("a.nii").write_bytes(header + values.astype(np.longdouble).tobytes("F"))
    check_read("a.nii", values, type_name="float64")


@pytest.mark.parametrize("change", [(112, "ff", 0, 5), (112, "ff", np.nan, np.nan), (108, "f", 0), (72, "h", 0),
                                    (40, "h", 7)], ids=["slope 0", "slope NaN", "offset 0", "no bitpix", "7 axes"])
def test_sloppy_headers_that_mean_one_thing(change):
    check_read(patched(change), noise("int16"), affine=OBLIQUE)


def test_geometry_comes_from_sform_then_qform_then_spacing():
    values, sheared = noise("int16"), OBLIQUE + np.diag([0.5, 0, 0, 0])
    out = check_read(patched((252, "h", 1), (280, "f", 0.5)), values, affine=sheared)
    assert out.header["qform_code"] == 0
    check_read(patched((252, "hh", 1, 0), (280, "f", 0.5)), values, affine=OBLIQUE)
    check_read(patched((252, "h", 1), (280, "12f", *[0] * 12)), values, affine=OBLIQUE)
    out = check_read(patched((252, "hh", 0, 0)), values)
    assert out.header["sform_code"] == 0 and out.header.get_zooms()[:3] == (1.5, 2, 3)


def test_moved_origin():
    values, shift = noise("int16"), nibabel.affines.from_matvec(np.eye(3), [2, 2, 2])
    assert check_read(patched(), values, affine=OBLIQUE @ shift, SHIFT="1").header["toffset"] == 2
    check_read(patched((252, "hh", 0, 0)), values, affine=np.diag([1.5, 2, 3, 1]) @ shift, SHIFT="1")


def test_long_axis_is_written_as_nifti_2():
    values = noise("uint8", (40000, 2))
    Path("a.raw").write_bytes(values.tobytes("F"))
    assert isinstance(check_read("a.raw", values, "uint8:40000,2"), nibabel.Nifti2Image)


@pytest.mark.parametrize("changes, cause", [
    ([(40, "h", 9)], "9 dimensions"), ([(44, "h", -4)], "dimension 2 has the impossible size -4"),
    ([(40, "h", 5), (50, "h", 3)], "dimension 5 has size 3"), ([(42, "4h", *[32767] * 4)], "too large"),
    ([(42, "h", 6)], "truncated: it holds 592 bytes, and its header calls for 640"),
    ([(70, "h", 32)], "(COMPLEX64) is neither real nor RGB"), ([(72, "h", 8)], "8 bits for a voxel of type INT16"),
    ([(108, "f", 100)], "vox_offset"), ([(108, "f", np.nan)], "vox_offset"), ([(0, "i", 0)], "--raw"),
    ([(344, "4s", b"ni1")], "header of a pair"), ([(344, "4s", b"")], "magic string"),
])
def test_inconsistent_headers(changes, cause):
    assert "patched.nii: " in check_refused(patched(*changes), cause)


def test_damaged_files():
    whole = nibabel.Nifti1Image(noise("int16", (40, 40, 40)), OBLIQUE).to_bytes()
    zipped = gzip.compress(whole, 0)
    for data, cause in [(b"", "empty"), (whole[:200], "truncated"), (whole[:-1], "truncated"),
                        (zipped[:12], "truncated"), (zipped[:50000], "truncated"), (zipped[:-3], "truncated"),
                        (gzip.compress(whole[:-1]), "truncated"), (gzip.compress(whole[:352]), "truncated"),
                        (zipped[:9000] + bytes([zipped[9000] ^ 1]) + zipped[9001:], "damaged gzip")]:
        Path("bad.nii").write_bytes(data)
        check_refused("bad.nii", cause)
        check_refused("bad.nii", cause, env={"UNPACK": "1"})


def test_mutated_headers_never_crash():
    generator = random.Random(5)
    for kind in [nibabel.Nifti1Image, nibabel.Nifti2Image] * 20:
        data = bytearray(kind(noise("int16"), OBLIQUE).to_bytes())
        for _ in range(12):
            data[generator.randrange(4, 400)] = generator.choice([0, 1, 0x7f, 0x80, 0xff])
        Path("a.nii").write_bytes(data)
        done = run(CONVERT, "a.nii", "out.nii", status=None)
        assert (done.returncode, done.stderr[:15]) in [(0, ""), (1, "convert: a.nii:")], done.stderr


def test_missing_and_wrong_inputs():
    check_refused("absent.nii", "absent.nii: No such file")
    os.mkfifo("pipe")
    check_refused("pipe", "not a regular file")
    os.mkdir("empty")
    check_refused("empty", "holds no DICOM, TIFF, PNG or JPEG")
    nibabel.Nifti1Pair(noise("uint8"), OBLIQUE).to_filename("a.hdr")
    os.rename("a.img", "b.img")
    check_refused("a.hdr", "its data, a.img, is missing")
    check_refused("b.img", "its header, b.hdr, is missing")
    Path("b.gz").write_bytes(gzip.compress(Path("b.img").read_bytes()))
    for raw, cause in [("uint8:5,4,3", "too long"), ("uint16:5,4,3,2", "truncated"), ("byte:5,4", "not uint8, int8"),
                       ("uint8", "TYPE:X,Y,Z,T"), ("uint8:120", "2 to 4 numbers"), ("uint8:0,1", "too small")]:
        check_refused("b.img", cause, raw)
        check_refused("b.gz", cause, raw)


def test_full_disk():
    nibabel.Nifti1Image(noise("int16", (40, 40, 40)), OBLIQUE).to_filename("a.nii.gz")
    for env, cause in [({}, "cannot write refused.nii: File too large"),
                       ({"UNPACK": "1"}, "cannot unpack into $TMPDIR (")]:
        check_refused("a.nii.gz", cause, env=env,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)))


@plain_build_only
def test_memory_is_bounded():
    with gzip.open("big.gz", "wb", 1) as file:
        for _ in range(64):
            file.write(bytes(2**20))
    _, peak = peak_memory(CONVERT, "big.gz", "out.nii", "float64:256,256,128", env={"UNPACK": "1"})
    assert peak < 16


def test_gzip_in_several_members():
    whole = nibabel.Nifti1Image(noise("int16"), OBLIQUE).to_bytes()
    Path("a.nii.gz").write_bytes(b"".join(map(gzip.compress, [whole[:400], b"", whole[400:]])) + bytes(9))
    check_read("a.nii.gz", noise("int16"))


@pytest.mark.parametrize("order", itertools.permutations(range(3)))
def test_a_flipped_permuted_and_cropped_mask_is_aligned(order):
    generator = random.Random(str(order))
    nibabel.Nifti1Image(noise("int16", (7, 6, 5)), OBLIQUE).to_filename("image.nii")
    labels = np.zeros((7, 6, 5), "uint8")
    labels[1:6, 2:6, :3] = noise("uint8", (5, 4, 3))
    mask = nibabel.Nifti1Image(labels, OBLIQUE).slicer[1:6, 2:6, :3]
    mask.as_reoriented(np.array([[axis, generator.choice([1, -1])] for axis in order])).to_filename("mask.nii.gz")
    check_read("mask.nii.gz", labels, "--mask-of", "image.nii", affine=OBLIQUE, UNPACK="1")
