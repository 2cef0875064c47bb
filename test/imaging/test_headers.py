"""NRRD and MetaImage, whose headers are text, written here as their specifications describe them."""

import bz2
import gzip
import random
import zlib
from pathlib import Path

import pytest
from support import run
from volumes import CONVERT, LUMA, OBLIQUE, check_read, check_refused, noise, np, scratch  # noqa: F401

VALUES = noise("int16", (5, 4, 3))
LITTLE, BIG = VALUES.astype("<i2").tobytes("F"), VALUES.astype(">i2").tobytes("F")
TEXT = " ".join(map(str, VALUES.ravel("F"))).encode()
LPS = np.diag([-1, -1, 1, 1]) @ OBLIQUE


def nrrd(data, name="a.nrrd", ending="\n", **changes):
    fields = {"type": "short", "dimension": 3, "sizes": "5 4 3", "endian": "little", "encoding": "raw", **changes}
    lines = ["NRRD0005", "# a comment", *(f"{key.replace('_', ' ')}: {value}" for key, value in fields.items()), "", ""]
    Path(name).write_bytes(ending.join(lines).encode() + data)
    return name


def space(matrix, name="LPS", before=""):
    vectors = [f"({x},{y},{z})" for x, y, z in matrix[:3].T]
    return {"space": name, "space_directions": before + " ".join(vectors[:3]), "space_origin": vectors[3]}


@pytest.mark.parametrize("data, fields", [
    (LITTLE, {}), (BIG, {"endian": "big", "ending": "\r\n"}), (gzip.compress(BIG), {"encoding": "gz", "endian": "big"}),
    (bz2.compress(LITTLE), {"encoding": "bzip2"}), (TEXT, {"encoding": "ascii"}),
    (BIG.hex().encode(), {"encoding": "hex", "endian": "big"}), (b"x\nabc" + LITTLE, {"line_skip": 1, "byte_skip": 3}),
    (b"other" + LITTLE, {"byte_skip": -1}), (gzip.compress(b"abc" + LITTLE), {"encoding": "gzip", "byte_skip": 3}),
], ids=range(9))
def test_nrrd_encodings(data, fields):
    check_read(nrrd(data, **fields, **space(LPS)), VALUES, affine=OBLIQUE, type_name="int16", UNPACK="1")
    Path("in").mkdir()
    Path("in/a.data").write_bytes(data)
    check_read(nrrd(b"", "in/a.nhdr", **fields, data_file="a.data"), VALUES)


def test_nrrd_spaces_and_axes():
    check_read(nrrd(LITTLE, **space(OBLIQUE, "right-anterior-superior")), VALUES, affine=OBLIQUE)
    check_read(nrrd(LITTLE, **space(LPS / 10), space_units='"cm" "cm" "cm"'), VALUES, affine=OBLIQUE)
    assert check_read(nrrd(LITTLE, spacings="2 3 4"), VALUES).header.get_zooms() == (2, 3, 4)
    check_read(nrrd(LITTLE, kinds="space space time"), VALUES[:, :, None])
    series = noise("int16", (5, 4, 3, 2))
    check_read(nrrd(series.tobytes("F"), dimension=4, sizes="5 4 3 2"), series)
    layers = nrrd(np.moveaxis(series, 3, 0).tobytes("F"), dimension=4, sizes="2 5 4 3",
                  kinds="list domain domain domain", **space(LPS, before="none "))
    check_refused(layers, "each voxel holds 2 values")
    check_read(layers, series, "--stack", affine=OBLIQUE)
    colours = noise("uint8", (3, 5, 4))
    check_read(nrrd(colours.tobytes("F"), type="uchar", sizes="3 5 4", kinds="RGB-color space space"),
               np.moveaxis(colours, 0, 2) @ LUMA, type_name="rgb")


def metaimage(data, name="a.mha", ending="\n", ElementDataFile="LOCAL", **changes):
    fields = {"ObjectType": "Image", "NDims": 3, "DimSize": "5 4 3", "ElementType": "MET_SHORT", **changes,
              "ElementDataFile": ElementDataFile}
    Path(name).write_bytes("".join(f"{key} = {value}{ending}" for key, value in fields.items()).encode() + data)
    return name


@pytest.mark.parametrize("data, fields", [
    (LITTLE, {"ending": "\r\n"}), (BIG, {"BinaryDataByteOrderMSB": "True"}), (TEXT, {"BinaryData": "False"}),
    (zlib.compress(LITTLE), {"CompressedData": "True"}), (b"other" + LITTLE, {"HeaderSize": -1}),
], ids=range(5))
def test_metaimage_encodings(data, fields):
    spacing = np.linalg.norm(LPS[:3, :3], axis=0)
    place = {"TransformMatrix": (LPS[:3, :3] / spacing).T.ravel(), "Offset": LPS[:3, 3], "ElementSpacing": spacing}
    place = {key: " ".join(map(str, numbers)) for key, numbers in place.items()}
    check_read(metaimage(data, **fields, **place), VALUES, affine=OBLIQUE, UNPACK="1")
    Path("in").mkdir()
    Path("in/a b.raw").write_bytes(data)
    check_read(metaimage(b"", "in/a.mhd", **fields, ElementDataFile="a b.raw"), VALUES)


def test_a_file_for_each_slice():
    for z in range(3):
        Path(f"s{2 * z + 1:02}.raw").write_bytes(VALUES[:, :, z].tobytes("F"))
    check_read(nrrd(b"", "a.nhdr", data_file="s%02d.raw 1 5 2"), VALUES)
    check_read(metaimage(b"", "a.mhd", ElementDataFile="s%02d.raw 1 5 2"), VALUES)
    check_read(metaimage(b"s01.raw\ns03.raw\ns05.raw\n", "a.mhd", ElementDataFile="LIST"), VALUES)
    check_refused(metaimage(b"s01.raw\n", "a.mhd", ElementDataFile="LIST"), "ends after 1 files")


def test_damaged_files():
    check_refused(nrrd(LITTLE[:-1]), "truncated")
    check_refused(nrrd(gzip.compress(LITTLE)[:-6], encoding="gzip"), "truncated")
    check_refused(nrrd(LITTLE, type="shirt"), "shirt")
    check_refused(nrrd(b"", "a.nhdr", data_file="absent.raw"), "absent.raw")
    check_refused(metaimage(LITTLE[:-1]), "truncated")
    check_refused(metaimage(LITTLE, DimSize="5 4"), "line 3: expected 3 numbers")
    check_refused(metaimage(LITTLE, ElementNumberOfChannels=2), "2 values")


def test_mutated_headers_never_crash():
    generator = random.Random(3)
    for name in [nrrd(LITTLE, **space(LPS)), metaimage(LITTLE, Offset="1 2 3")]:
        whole = Path(name).read_bytes()
        for _ in range(20):
            data = bytearray(whole)
            data[generator.randrange(len(whole) - len(LITTLE))] = generator.choice(b"09 -\n\0e")
            Path(name).write_bytes(data)
            done = run(CONVERT, name, "out.nii", status=None)
            assert (done.returncode, done.stderr[:11]) in [(0, ""), (1, "convert: a.")], done.stderr
