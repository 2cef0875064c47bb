"""DICOM files and folders, against pydicom."""

import os
import shutil
from pathlib import Path

import pytest
from volumes import LUMA, Image, check_read, check_refused, noise, np, scratch  # noqa: F401

pydicom = pytest.importorskip("pydicom")
SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"
VALUES = noise("int16", (5, 4, 3))


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip("pydicom came without its samples")
    return SAMPLES / name


def item(**fields):
    data = pydicom.Dataset()
    data.update(fields)
    return data


def write(path, pixels, **changes):
    """`pixels` has the axes column, row and perhaps frame. A field that is None is left out."""
    fields = {"SOPClassUID": pydicom.uid.CTImageStorage, "SOPInstanceUID": pydicom.uid.generate_uid(),
              "SeriesInstanceUID": "1.2.3", "SeriesNumber": 3, "Modality": "CT", "Columns": pixels.shape[0],
              "Rows": pixels.shape[1], "SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2",
              "BitsAllocated": 16, "BitsStored": 16, "HighBit": 15, "PixelRepresentation": 1, "PixelSpacing": [2, 3],
              "ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "ImagePositionPatient": [0, 0, 0],
              "PixelData": pixels.tobytes("F"), **changes}
    data = item(**{key: value for key, value in fields.items() if value is not None})
    data.file_meta, data.is_little_endian, data.is_implicit_VR = pydicom.dataset.FileMetaDataset(), True, True
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    data.save_as(path, write_like_original=False)
    return path


def series(folder="s", values=VALUES, step=(0, 0, 4), places=None, **fields):
    """The files' names run against their order. A field may be a function of the slice."""
    for z, place in enumerate(places or range(values.shape[2])):
        write(f"{folder}/{99 - z}", values[:, :, z], ImagePositionPatient=[7 + place * d for d in step],
              **{key: value(z) if callable(value) else value for key, value in fields.items()})
    return folder


def ras(*columns):
    return np.diag([-1, -1, 1, 1]) @ np.vstack([np.array(columns).T, [0, 0, 0, 1]])


def test_a_real_series():
    shutil.copytree(sample("dicomdirtests/98892001/CT5N"), "a series")
    slices = sorted(map(pydicom.dcmread, Path("a series").iterdir()), key=lambda one: one.ImagePositionPatient[2])
    Image.new("L", (4, 4)).save("a series/preview.jpg")
    values = np.stack([one.pixel_array * one.RescaleSlope + one.RescaleIntercept for one in slices])
    out = check_read("a series", values.T.astype(float), UNPACK="1")
    np.testing.assert_allclose(out.affine[:3, 3], np.array(slices[0].ImagePositionPatient) * [-1, -1, 1], atol=1e-3)


@pytest.mark.parametrize("name, like", [
    *((f"MR_small_{form}.dcm", "MR_small.dcm")
      for form in ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless", "padded"]),
    ("image_dfl.dcm", None), ("JPEG2000.dcm", None),
    ("rtdose_rle.dcm", "rtdose.dcm"), ("rtdose_expb.dcm", "rtdose.dcm"),
    ("SC_rgb_rle_2frame.dcm", None), ("SC_rgb_rle_16bit.dcm", None), ("SC_rgb_jpeg_gdcm.dcm", "SC_rgb_rle.dcm"),
    ("ExplVR_BigEnd.dcm", None), ("SC_rgb_small_odd.dcm", None), ("SC_rgb_gdcm_KY.dcm", None),
])
def test_encodings(name, like):
    data = pydicom.dcmread(sample(like or name))
    values = data.pixel_array @ LUMA if data.SamplesPerPixel == 3 else data.pixel_array
    check_read(sample(name), values.T * float(data.get("DoseGridScaling", 1)))


@pytest.mark.parametrize("orientation, step", [([1, 0, 0, 0, 1, 0], (0, 1, 4)), ([0, 1, 0, 0, 0, -1], (-4, 0, 0))],
                         ids=["tilted", "sagittal"])
def test_voxels_keep_the_files_own_indices(orientation, step):
    affine = ras(3 * np.array(orientation[:3]), 2 * np.array(orientation[3:]), step, (7, 7, 7))
    check_read(series(step=step, ImageOrientationPatient=orientation), VALUES, affine=affine, type_name="int16")


def test_time_steps_of_one_series_and_a_file_that_came_twice():
    values = noise("int16", (5, 4, 3, 3))
    for t, clock in enumerate(["115950", "120000", "120010"]):
        series(f"s/{-t}", values[..., t], AcquisitionTime=clock)
    shutil.copy("s/0/99", "s/0/99 (1)")
    assert check_read("s", values).header.get_zooms()[3] == 10
    os.remove("s/-1/98")
    check_refused("s", "there are 3 of the slice at 7 mm, but 2 at 11 mm")


def test_an_enhanced_file():
    values = noise("int16", (5, 4, 3, 2))
    order = [(z, t) for z in (2, 0, 1) for t in (1, 0)]
    groups = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 5 * z])],
                   FrameContentSequence=[item(TemporalPositionIndex=t + 1)],
                   PixelValueTransformationSequence=[item(RescaleSlope=z + 1, RescaleIntercept=0)]) for z, t in order]
    write("a.dcm", np.stack([values[:, :, z, t] for z, t in order], 2), NumberOfFrames=6, PixelSpacing=None,
          ImagePositionPatient=None, PerFrameFunctionalGroupsSequence=groups,
          SharedFunctionalGroupsSequence=[item(PixelMeasuresSequence=[item(PixelSpacing=[6, 7])])])
    check_read("a.dcm", values * np.array([[1.0], [2], [3]]), affine=np.diag([-7, -6, 5, 1]))


def test_frames_without_places_are_slices_or_a_film():
    check_read(write("a.dcm", VALUES, NumberOfFrames=3, SliceThickness=4), VALUES, affine=np.diag([-3, -2, 4, 1]))
    check_read(write("a.dcm", VALUES, NumberOfFrames=3, FrameTime=40, ImagePositionPatient=None), VALUES[:, :, None])
    check_read(series(ImageOrientationPatient=None, InstanceNumber=lambda z: z), VALUES)
    check_refused(series(ImageOrientationPatient=None, InstanceNumber=lambda z: z * z), "between instances 1 and 4")


def test_bits_that_are_not_stored_may_hold_an_overlay():
    values = VALUES >> 4
    check_read(series(values=values & 0xfff | VALUES << 15, BitsStored=12, HighBit=11), values)


def test_padding_is_no_tissue_and_white_may_be_least():
    values = np.where(VALUES < 0, -2000, VALUES).astype("int16")
    series(values=values, PixelPaddingValue=-2000, RescaleIntercept=-1024, PhotometricInterpretation="MONOCHROME1")
    check_read("s", np.where(VALUES < 0, np.nan, values - 1024))
    check_read("s", values - 1024, "--display", type_name="int16 inverted")


@pytest.mark.parametrize("places, cause", [([0, 1, 2, 5, 6], "missing: from 19 to 23 mm"),
                                           ([0, 1, 3, 4, 5], "at 15 mm"),
                                           ([0, 1, 2, 3.5, 5], "unevenly spaced, from 4 to 6 mm")])
def test_gaps_are_named(places, cause):
    values = noise("int16", (5, 4, 5))
    check_refused(series(values=values, places=places), cause)
    check_read("s", values, "--stack")


def test_a_series_is_chosen():
    series("s/a", SeriesDescription="Plain")
    series("s/b", -VALUES, SeriesInstanceUID="1.2.4", SeriesNumber=4, EchoTime=5)
    series("s/c", VALUES // 2, SeriesInstanceUID="1.2.4", SeriesNumber=4, EchoTime=9)
    shutil.copy(sample("rtstruct.dcm"), "s")
    assert "--series" in check_refused("s", '3 DICOM series (3 "Plain", 5x4x3; 4.1 ')
    for choice in ["3", "plain", "1.2.3"]:
        check_read("s", VALUES, "--series", choice)
    check_refused("s", "echo at 9 ms", "--series", "4")
    check_read("s", VALUES // 2, "--series", "4.2")
    check_refused("s", "no such series", "--series", "5")


@pytest.mark.parametrize("name, cause", [("rtstruct.dcm", "RTSTRUCT"), ("liver_1frame.dcm", "DICOM SEG"),
                                         ("reportsi.dcm", "holds no image"), ("MR_truncated.dcm", "truncated")])
def test_what_is_no_image(name, cause):
    os.mkdir("s")
    shutil.copy(sample(name), "s")
    check_refused(f"s/{name}", cause)
    check_refused("s", cause)


def test_a_mosaic_is_not_taken_for_a_slice():
    check_refused(series(ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"]), "mosaic")


@pytest.mark.parametrize("name", ["MR_small.dcm", "MR_small_RLE.dcm", "MR_small_jp2klossless.dcm"])
def test_a_truncated_slice_is_never_skipped(name):
    data = sample(name).read_bytes()
    for length in [0, 132, 200, 400, 900, 1300, 3000]:
        Path(series(), "cut.dcm").write_bytes(data[:length])
        check_refused("s", "cut.dcm: damaged DICOM")
