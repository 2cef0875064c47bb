"""Files that version 1.0.0 wrote from released/scan.nii open with the same contents. Never write them anew."""

import json
from pathlib import Path

from scans import haralick, map_bytes

RELEASED = Path(__file__).parent / "released"
JOB = ["--window", "3,3,2,2", "--levels", 8, "--features", "contrast,entropy"]


def test_storage_folders(tmp_path):
    haralick("disk1", "disk0", *JOB, "-o", tmp_path, cwd=RELEASED)
    assert map_bytes(tmp_path) == map_bytes(RELEASED / "maps")


def test_unstitched_output(tmp_path):
    haralick("stitch", RELEASED / "parts", "-o", tmp_path)
    assert map_bytes(tmp_path) == map_bytes(RELEASED / "maps")


def test_settings_keep_their_keys_and_meanings(tmp_path):
    haralick("scan.nii", *JOB, "-o", tmp_path, cwd=RELEASED)
    old, new = (json.loads((folder / "settings.json").read_text()) for folder in (RELEASED / "maps", tmp_path))
    assert old.pop("program") == "cap-haralick 1.0.0" and old["settings_version"] == 1
    assert {key: new[key] for key in old} == old
