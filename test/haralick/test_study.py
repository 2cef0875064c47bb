"""Labels, cases, bins, resampling and full-size maps."""

import csv
import io
import json
from pathlib import Path

import pytest

from scans import PROGRAM, haralick, load, map_bytes, nibabel, noise, np, oracle, refused, save
from support import MAPS, SHARED, needs_program, needs_shared, peak_memory, plain_build_only, run

DATA = SHARED / "haralick" / "data"
SHAPE = (14, 11, 8)
IMAGE = noise(SHAPE) - 50
LABELS = np.zeros(SHAPE, "int16")
LABELS[1:6, 2:9, 1:6], LABELS[7:, 1:5, 3:], LABELS[8:12, 7:10, :4] = 2, 300, -1


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("in.nii.gz", IMAGE)
    save("labels.nii.gz", LABELS)
    save("one.nii", 5 * (LABELS == 2).astype("uint8"))


def table(*arguments, **options):
    return list(csv.DictReader(io.StringIO(haralick(*arguments, "--window", "whole", **options).stdout)))


def assert_row(row, levels_of_voxels, levels=32, mode="merge"):
    expected = dict(zip(oracle.ALL_NAMES, oracle.window_features(levels_of_voxels, levels, 1, mode)))
    found = {name: float(value) for name, value in row.items() if name in expected}
    assert found and found == pytest.approx({name: expected[name] for name in found}, rel=1e-8, abs=1e-8)


def test_several_labels_need_a_choice():
    assert "3 labels (-1, 2, 300): choose with --label" in refused("in.nii.gz", "--mask", "labels.nii.gz", "-o", "out")
    assert "no label 7, only -1, 2, 300" in refused("in.nii.gz", "--mask", "labels.nii.gz", "-o", "out", "--label", 7)
    for label, inside in [("any", LABELS != 0), (300, LABELS == 300), (0, LABELS == 0)]:
        assert_row(*table("in.nii.gz", "--mask", "labels.nii.gz", "--label", label), oracle.quantise(IMAGE, 32, inside))


def test_each_label_has_the_row_that_it_has_alone():
    job = ["--mask", "labels.nii.gz", "--features", "all,ibsi", "--directions", "average"]
    rows = table("in.nii.gz", *job, "--label", "each")
    assert [list(row.items())[:2] for row in rows] == [[("label", str(k)), ("voxels", str((LABELS == k).sum()))]
                                                       for k in (-1, 2, 300)]
    haralick("deal", "in.nii.gz", "disk0", "disk1")
    assert table("disk0", "disk1", *job, "--label", "each") == rows
    for row in rows:
        assert_row(row, oracle.quantise(IMAGE, 32, LABELS == int(row["label"])), mode="average")
        assert table("in.nii.gz", *job, f"--label={row['label']}", *MAPS[2])[0].items() <= row.items()


@plain_build_only
@needs_program("strace")
def test_each_label_reads_the_image_once():
    run("strace", "-f", "-y", "-o", "calls", "-e", "trace=read,pread64", PROGRAM, "in.nii.gz", "--label", "each",
        "--mask", save("inner.nii", np.pad(LABELS[:-2, :-2, :-2], [(0, 2)] * 3)))
    size = Path("in.nii.gz").stat().st_size
    reads = [line for line in Path("calls").read_text().splitlines() if "pread64" in line and "/in.nii.gz>" in line]
    assert sum(line.endswith(f"= {size}") for line in reads) == 1


def test_a_mask_without_a_pair_is_noted():
    done = haralick("in.nii.gz", "--window", "whole", "--features", "asm,idm", "--mask",
                    save("lone.nii", (np.arange(IMAGE.size) == 200).reshape(SHAPE).astype("uint8")))
    assert done.stdout == "asm,idm\nnan,nan\n" and "the mask holds no pair" in done.stderr


@pytest.mark.parametrize("options, width, low, high", [
    ([], 7, None, np.inf), (["--keep=-12,60"], 7, -12, 60), (["--range=-20,31"], 5, -20, 31), ([], 0.25, None, np.inf),
    ([], 1000, None, np.inf),
])
def test_bins_of_a_fixed_width(options, width, low, high):
    inside = (LABELS == 2) & ((IMAGE >= low) & (IMAGE <= high) if "keep" in str(options) else True)
    low = IMAGE[inside].min() // width * width if low is None else low
    levels = ((np.clip(IMAGE, low, high) - low) // width + 1).astype(int) * inside
    row, = table("in.nii.gz", "--mask", "one.nii", "--bin-width", width, *options, "--features", "all,ibsi", "-o", ".")
    assert_row(row, levels, levels.max())
    settings = json.loads(Path("settings.json").read_text())
    assert (settings["bin_width"], settings["levels"], settings["range"][0], settings["label"]) == (
        width, levels.max(), low, 5)


def test_too_many_bins_and_nothing_to_keep():
    assert "the most is 256: widen" in refused("in.nii.gz", "-o", "out", "--bin-width", 0.25)
    assert "within --keep" in refused("in.nii.gz", "-o", "out", "--keep", "500,600")


def resampled(values, old, new):
    ndimage = pytest.importorskip("scipy.ndimage")
    step = np.array(new) / old
    size = np.ceil(np.array(SHAPE) / step).astype(int)
    origin = (np.array(SHAPE) - 1 - step * (size - 1)) / 2
    return ndimage.affine_transform(values * 1.0, np.diag(step), origin, tuple(size), order=1, mode="nearest"), origin


@pytest.mark.parametrize("spacing, new, whole", [("1.25", [1.25] * 3, True), ("0.75,2.5", [0.75, 2.5, 3], False)])
def test_resampling(spacing, new, whole):
    affine, data = np.diag([1, 2, 3, 1]), IMAGE + np.float32(0 if whole else 0.25)
    job = [save("in.nii", data, affine), "--mask", save("m.nii", LABELS, affine), "--resample", spacing]
    values, origin = resampled(data, [1, 2, 3], new)
    inside = resampled(LABELS == 300, [1, 2, 3], new)[0] >= 0.5 - 1e-9
    haralick(*job, "--label", 300, "-o", "out", "--window", "2,1,1", "--features", "joint_average", "--range=-64,192",
             "--levels", 256)
    # With a level for each whole value, the map is the mean of two neighbours.
    levels = np.where(inside, (np.round(values) if whole else np.floor(values + 1e-9)) + 65, np.nan)
    halves = np.isclose(values % 1, 0.5) & whole
    found, expected = load(Path("out"), "joint_average"), (levels[1:] + levels[:-1]) / 2
    assert np.array_equal(np.isnan(found), np.isnan(expected))
    assert not (abs(found - expected) > (halves[1:] | halves[:-1])).any()
    np.testing.assert_allclose(nibabel.load("out/joint_average.nii").affine[:3],
                               np.column_stack([np.diag(new), origin * [1, 2, 3] + [new[0] / 2, 0, 0]]), atol=1e-5)
    assert json.loads(Path("out/settings.json").read_text())["spacing"][:3] == new
    each = table(*job, "--label", "each")[2]
    assert each["voxels"] == str(inside.sum()) and table(*job, "--label", 300)[0].items() <= each.items()


@pytest.mark.parametrize("window", [(3, 5, 3), (4, 2, 1)])
def test_full_size_maps(window):
    job = ["in.nii.gz", "--mask", "labels.nii.gz", "--label", 300, "--window", ",".join(map(str, window))]
    haralick(*job, "-o", "plain")
    haralick(*job, "-o", "full", "--full-size")
    plain = load(Path("plain"), "idm")
    expected = oracle.feature_maps(oracle.quantise(IMAGE, 32, LABELS == 300), window, 32)[..., 4]
    np.testing.assert_allclose(plain, expected, rtol=1e-6)
    padded = np.pad(plain, [((w - 1) // 2, w // 2) for w in window], constant_values=np.nan)
    np.testing.assert_array_equal(load(Path("full"), "idm"), np.where(LABELS == 300, padded, np.nan))
    assert np.array_equal(nibabel.load("full/idm.nii").affine, np.eye(4))
    haralick(*job, "-o", "parts", "--full-size", "--filters", "split", "--format", "unstitched", *MAPS[2])
    haralick("stitch", "parts", "-o", "stitched")
    assert map_bytes(Path("stitched")) == map_bytes(Path("full"))


CASES = [["case", "image", "mask", "label"], ["b", "../in.nii.gz", "../labels.nii.gz", "each"],
         ["a, \"é\"", "../in.nii.gz", "../one.nii", ""], ["c", "../in.nii.gz", "../labels.nii.gz", "any"]]


def case_file(rows, encoding="utf-8", **dialect):
    Path("study").mkdir(exist_ok=True)
    with open("study/cases.csv", "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return "study/cases.csv"


@pytest.mark.parametrize("layout", MAPS)
def test_cases_give_one_table_in_the_files_order(layout):
    rows = table("--cases", case_file(CASES), "-o", "out", *layout)
    assert list(rows[0]) == ["case", "label", "voxels", "asm", "correlation", "variance", "idm", "error"]
    assert [(row["case"], row["label"]) for row in rows] == [("b", "-1"), ("b", "2"), ("b", "300"), (CASES[2][0], "5"),
                                                             ("c", "any")]
    for row, inside in zip(rows, [LABELS == -1, LABELS == 2, LABELS == 300, LABELS == 2, LABELS != 0]):
        assert_row(row, oracle.quantise(IMAGE, 32, inside))
        assert (int(row["voxels"]), row["error"]) == (inside.sum(), "")
    assert list(csv.DictReader(open("out/features.csv", encoding="utf-8"))) == rows
    assert json.loads(Path("out/settings.json").read_text())["rows"][2]["range"] == [
        IMAGE[LABELS == 300].min(), IMAGE[LABELS == 300].max()]


def test_cases_as_spreadsheets_save_them():
    clean = table("--cases", case_file(CASES))
    untidy = [["My study"], [], [" Case", "IMAGE ", "Mask", "Label", "age", ""], CASES[1], ["", "", ""], *CASES[2:]]
    assert table("--cases", case_file(untidy, "utf-8-sig", delimiter=";", lineterminator="\r")) == clean
    assert table("--cases", case_file([row[::-1] for row in CASES], "utf-16", delimiter="\t",
                                      quoting=csv.QUOTE_ALL)) == clean


def test_a_bad_case_leaves_the_others_alone():
    Path("cut.nii.gz").write_bytes(Path("in.nii.gz").read_bytes()[:-6])
    bad = {"No such file": ["=1+1", "absent.nii", "../one.nii"], "truncated": ["d", "../cut.nii.gz", "../one.nii"],
           "3 labels": ["e", *CASES[1][1:3]], "row 5: it names no mask": ["f", "../in.nii.gz"],
           "not a number": ["g", *CASES[1][1:3], "@two"], "more cells": [*CASES[3], "x"]}
    rows = table("--cases", case_file([CASES[0], *bad.values(), CASES[3]]), status=1)
    for cause, row in zip(bad, rows):
        assert cause in row["error"] and row["idm"] == row["voxels"] == ""
    assert (rows[0]["case"], rows[4]["label"]) == ("'=1+1", "'@two")
    assert_row(rows[6], oracle.quantise(IMAGE, 32, LABELS != 0))


@pytest.mark.parametrize("text, cause", [
    ("a.nii,b.nii\n", 'no row names the columns "image" and "mask"'), ("image,mask\n", "no cases"),
    ('image,mask\na,b\n"a,b\n', "row 3: a quotation mark"), ("image,mask,mask\na,b,c\n", 'named "mask"'),
])
def test_a_wrong_list_of_cases(text, cause):
    Path("cases.csv").write_text(text)
    assert cause in refused("--cases", "cases.csv")


@pytest.mark.parametrize("arguments, cause", [
    (["--mask", "one.nii", "--mask", "one.nii"], "--cases"), (["one.nii"], "--cases"), (["--label", 1], "--mask"),
    (["--cases", "x.csv"], "name no others"), (["--levels", 8, "--bin-width", 2], "either"),
    (["--mask", "one.nii", "--label", "each", "--window", 3], "must be whole"), (["--resample", "-1"], "more than 0"),
])
def test_wrong_options(arguments, cause):
    assert cause in refused("in.nii.gz", "-o", "out", *arguments, status=2)


@plain_build_only
def test_cases_that_do_not_fit_in_memory():
    shape = (200, 200, 120)
    save("big.nii", noise(shape, dtype="float64"))
    save("all.nii.gz", np.ones(shape, "uint8"))
    Path("cases.csv").write_text("image,mask\n" + "big.nii,all.nii.gz\n" * 2)
    done, peak = peak_memory(PROGRAM, "--cases", "cases.csv", "--memory", "32M", "--cap-threads", 2)
    assert peak < 32 and done.stdout == haralick("--cases", "cases.csv").stdout


@needs_shared
def test_pyradiomics_baseline():
    cases = list(csv.DictReader((DATA / "pyradiomics" / "glcm.csv").open()))
    assert len(cases) == 6
    for published in cases:
        stem = DATA / "pyradiomics" / published.pop("case")
        row, = table(f"{stem}_image.nrrd", "--mask", f"{stem}_label.nrrd", "--features", "ibsi,mcc",
                     *published.pop("options").split())
        assert {name: float(row[name]) for name in published} == pytest.approx(
            {name: float(value) for name, value in published.items()}, rel=1e-6)


@needs_shared
@pytest.mark.parametrize("mode", ["merge", "average"])
def test_the_ibsi_ct_phantom(mode):
    folder = DATA / "ibsi_ct"
    row, = table(folder / "dicom", "--mask", folder / "mask.nii.gz", "--resample", 2, "--keep=-1000,400",
                 "--bin-width", 25, "--features", "ibsi", "--directions", mode)
    assert {name: float(value) for name, value in row.items()} == {
        one["feature"]: pytest.approx(float(one["value"]), abs=float(one["tolerance"]))
        for one in csv.DictReader((folder / "glcm.csv").open()) if one["directions"] == mode}


@needs_shared
@pytest.mark.parametrize("words, row", [
    ("dicom-png-mask/ct --mask dicom-png-mask/pngmask", "189.7108498,9.548842073"),
    ("dicom-nifti-mask/ct --mask dicom-nifti-mask/ct-mask.nii", "189.7108498,9.548842073"),
    ("dicom-compressed/frames-rle.dcm", "162.0581977,9.576487711"), ("dicom-padding/pad", "170.1037464,9.940500707"),
    ("dicom-compressed/deflated.dcm", "201.6666667,7.889205608"), ("small/padded.jpg", "62.23311748,1.195037706"),
    ("dicom-4d-split/one-series", "93.90594838,9.669849354"), ("dicom-headers/ct-tilted", "168.1926329,9.984899795"),
    ("picture-masks/exif.jpg --mask picture-masks/m255.png", "154.122449,8.882244432"),
    ("picture-masks/g.png --mask picture-masks/black-on-clear.png", "153.1081633,8.859380619"),
    ("mask-labels/img.nii --mask mask-labels/labels.nii --label 2", "165.7504717,9.072573584"),
    *((f"other-formats/v.{ending}", "204.6918367,8.964624746") for ending in ["nrrd", "mha", "tif"]),
])
def test_scans_as_they_come(words, row):
    done = haralick(*words.split(), "--window", "whole", "--features", "contrast,entropy",
                    cwd=SHARED / "faults" / "imaging")
    assert done.stdout.split()[1] == row
