"""Pictures, folders of them and TIFF stacks, against Pillow and tifffile."""

import os
import struct
import zlib
from pathlib import Path

import pytest
from volumes import LUMA, TYPES, Image, check_read, check_refused, noise, np, scratch  # noqa: F401

tifffile = pytest.importorskip("tifffile")


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_png_modes(mode):
    source = Image.fromarray(noise("uint8", (7, 9, 3)))
    picture = Image.fromarray(noise("uint16", (7, 9))) if mode == "I;16" else source.convert(mode)
    picture.save("a.png")
    values = np.array(picture) if mode in ("1", "I;16") else np.array(picture.convert("RGB")) @ LUMA
    check_read("a.png", values.T)


def test_grey_palette_is_grey():
    picture = Image.fromarray(noise("uint8", (7, 9)) % 4, "P")
    picture.putpalette([200] * 3 + [7] * 3 + [90] * 3 + [0] * 3)
    picture.save("a.png", transparency=1)
    check_read("a.png", np.array([200, 7, 90, 0])[np.array(picture)].T, type_name="uint8")


def test_interlaced_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    values = noise("uint8", (11, 13))
    passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
    rows = b"".join(b"\0" + row.tobytes() for x, y, across, down in passes for row in values[y::down, x::across])
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">II5B", 13, 11, 8, 0, 0, 0, 1))
                              + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND"))
    check_read("a.png", values.T)


def test_sections_in_natural_order():
    os.mkdir("body")
    names = ["a_vm2.png", "A_VM9.JPG", "a_vm010.jpeg", "a_vm11.png", "a_vm11b.png", "a_vm100.PNG"]
    for z, name in enumerate(names):
        picture = Image.fromarray(noise("uint8", (7, 9, 3)) // (z + 1))
        picture.convert("RGB" if z else "L").save(f"body/{name}", progressive=z == 2)
    for stray in ("README.txt", "._a_vm2.png"):
        Path("body", stray).write_text("not a section")
    values = np.stack([np.array(Image.open(f"body/{name}").convert("RGB")) @ LUMA for name in names]).T
    check_read("body/", values, "--stack", type_name="rgb")
    check_read("body", values, "--stack", type_name="rgb", UNPACK="1")
    Image.new("RGB", (9, 8)).save("body/legend.png")
    check_refused("body", "legend.png: this section is 9x8 with 8 bits, but the first is 9x7")


def folder_of(names):
    os.mkdir("body")
    for z, name in enumerate(names):
        Image.new("L", (3, 2), z).save(f"body/{name}")
    return np.broadcast_to(np.arange(len(names)), (3, 2, len(names)))


@pytest.mark.parametrize("names", ["s5.png s10.png s15.png", "p7_1_z01.tif p7_2_z02.tif", "a.png b.png"])
def test_names_that_count_evenly(names):
    check_read("body", folder_of(names.split()))


@pytest.mark.parametrize("names, cause", [
    ("s1.png s2.png s3.png s7.png", "sections 4 to 6 are missing"), ("s0.png s2.png s3.png", "section 1 is missing"),
    ("z1_c0.png z1_c1.png z2_c0.png z2_c1.png", "two numbers vary"), ("c0_z1.png c0_z2.png c1_z1.png", "two numbers"),
    ("s1.png s1_mask.png s2.png s2_mask.png", "repeat"), ("legend.png s1.png s2.png", "not numbered alike"),
])
def test_names_that_leave_doubt(names, cause):
    values = folder_of(names.split())
    assert "--stack" in check_refused("body", cause)
    check_read("body", values, "--stack")


@pytest.mark.parametrize("other", ["s1.tif", "s1.bmp"])
def test_a_preview_is_not_taken_for_the_volume(other):
    folder_of(["preview.png", other])
    assert other in check_refused("body", "preview.png")


def test_white_is_white_at_any_depth():
    os.mkdir("body")
    Image.new("1", (3, 2), 1).save("body/1.png")
    Image.new("L", (3, 2), 255).save("body/2.png")
    check_read("body", np.full((3, 2, 2), 255))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_a_viewer_turns_them(orientation):
    from PIL import ImageOps
    values, exif = noise("uint8", (7, 9)), Image.Exif()
    exif[274] = orientation
    for name in ["a.jpg", "a.png"]:
        Image.fromarray(values).save(name, exif=exif)
        shown = np.array(ImageOps.exif_transpose(Image.open(name))).T
        check_read(name, shown)
    tifffile.imwrite("a.tif", values, extratags=[(274, "H", 1, orientation)])
    check_read("a.tif", shown)


def test_padding_in_a_jpeg_is_harmless_but_damage_is_not():
    Image.fromarray(noise("uint8", (32, 32))).save("a.jpg")
    data, values = Path("a.jpg").read_bytes(), np.array(Image.open("a.jpg")).T
    for padded in [data[:-2] + bytes(40) + data[-2:], data[:20] + bytes(3) + data[20:]]:
        Path("a.jpg").write_bytes(padded)
        check_read("a.jpg", values)
    Path("a.jpg").write_bytes(data[:-300] + data[-400:])
    check_refused("a.jpg", "damaged")


@pytest.mark.parametrize("inside, outside", [((255, 255), (255, 0)), ((0, 255), (0, 0)), ((255, 255), (0, 255))])
@pytest.mark.parametrize("mode, name", [("LA", "mask.png"), ("RGBA", "mask.png"), ("RGBA", "mask.tif")])
def test_what_is_transparent_lies_outside_a_mask(inside, outside, mode, name):
    region = noise("uint8", (7, 9)) > 100
    Image.new("L", (9, 7)).save("image.png")
    Image.fromarray(np.where(region[..., None], inside, outside).astype("uint8"), "LA").convert(mode).save(name)
    check_read(name, 255 * region.T, "--mask-of", "image.png")


def test_a_jpeg_is_no_mask():
    Image.new("L", (9, 7)).save("a.jpg")
    check_refused("a.jpg", "JPEG adds noise", "--mask-of", "a.jpg")


@pytest.mark.parametrize("dtype, options", zip(TYPES, [
    {}, {"compression": "zlib"}, {"byteorder": ">"}, {"tile": (16, 16)}, {"bigtiff": True}, {"rowsperstrip": 3},
    {"compression": "zlib", "tile": (16, 32), "byteorder": ">"}, {}, {"compression": "zlib"}, {"byteorder": ">"}]))
def test_tiff_stacks(dtype, options):
    values = noise(dtype, (5, 20, 35))
    with tifffile.TiffWriter("a.tif", **{k: options.pop(k) for k in ["byteorder", "bigtiff"] if k in options}) as file:
        file.write(values, **options)
        file.write(values[0, ::4, ::4], subfiletype=1)
    check_read("a.tif", values.T, type_name=dtype, UNPACK="1")


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_deep_colour_keeps_its_bits_unless_told(planar):
    values = noise("uint16", (7, 9, 3))
    tifffile.imwrite("a.tif", values if planar == "contig" else np.moveaxis(values, 2, 0), photometric="rgb",
                     planarconfig=planar)
    check_read("a.tif", (values @ LUMA).T)
    check_refused("a.tif", "--deep-colour", "--display")
    check_read("a.tif", ((values >> 8) @ LUMA).T, "--display", "--deep-colour", "8-bit", type_name="rgb")


def test_tiff_of_one_bit_with_a_palette_and_with_white_as_0():
    picture = Image.fromarray(noise("uint8", (7, 11, 3)))
    picture.convert("1").save("a.tif", compression="group4")
    check_read("a.tif", np.array(Image.open("a.tif")).T)
    picture.convert("P").save("a.tif", compression="tiff_lzw")
    check_read("a.tif", (np.array(picture.convert("P").convert("RGB")) @ LUMA).T)
    tifffile.imwrite("a.tif", noise("uint8", (7, 9)), photometric="miniswhite")
    check_read("a.tif", noise("uint8", (7, 9)).T, type_name="uint8 inverted")


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstacks(truncate):
    values = noise("uint16", (2, 5, 7, 9))
    tifffile.imwrite("a.tif", values, imagej=True, truncate=truncate, resolution=(2, 4), byteorder=">",
                     metadata={"axes": "TZYX", "unit": "um", "spacing": 3, "finterval": 7})
    np.testing.assert_allclose(check_read("a.tif", values.T).header.get_zooms(), [5e-4, 2.5e-4, 3e-3, 7], rtol=1e-6)
    tifffile.imwrite("a.tif", values, imagej=True, truncate=truncate, metadata={"axes": "ZCYX"})
    check_refused("a.tif", "5 channels")
    check_read("a.tif", values.reshape(10, 7, 9).T, "--stack")


def test_ome_tiff_with_time_before_depth():
    values = noise("uint8", (5, 2, 7, 9))
    tifffile.imwrite("a.ome.tif", values, metadata={"axes": "ZTYX", "PhysicalSizeZ": 2})
    assert check_read("a.ome.tif", values.transpose(3, 2, 0, 1)).header.get_zooms()[2] == pytest.approx(2e-3)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_truncated_tiff(compression):
    tifffile.imwrite("a.tif", noise("uint16", (5, 20, 35)), compression=compression)
    data = Path("a.tif").read_bytes()
    for length in [6, 100, len(data) // 2, len(data) - 100]:
        Path("a.tif").write_bytes(data[:length])
        check_refused("a.tif", "a.tif: damaged")
