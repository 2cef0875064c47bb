"""Follows each page of the manual from top to bottom, as a reader would. pages.py says how a page is marked up."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pages import PAGES, anchors_of, blocks_of, is_quoted_from, links_of, output_matches
from support import BUILD, ROOT, plain_build_only, run

pytestmark = plain_build_only
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# These have no commands to run here. The tests of installing and of editors follow their recipes.
ONLY_READ = {"CHANGELOG.md", "architecture.md", "editors.md", "inputs.md", "install.md", "performance.md"}


@pytest.fixture(scope="module")
def built_programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for target in json.loads((BUILD / "meson-info" / "intro-targets.json").read_text()):
        program = Path(target["filename"][0])
        if target["type"] == "executable" and target["installed"] and program.is_file():
            (folder / program.name).symlink_to(program)
    return folder


def is_quotation(block):
    return block.file_name and "/" in block.file_name and (ROOT / block.file_name).is_file()


def has_main(block):
    return block.language == "c" and re.search(r"\bmain *\(.*\)\s*\{", block.text)


def has_something_to_run(text):
    return any(block.language == "sh" or (block.language == "c" and block.file_name and not is_quotation(block))
               for block in blocks_of(text))


def skip_unless_runnable(scripts, search_path):
    for block in scripts:
        for name in block.needs + re.findall(r"(?<![-\w/.])cap-(?:mandelbrot|life|haralick|slice)\b", block.text):
            if not shutil.which(name, path=search_path):
                pytest.skip(f"{name} is not {'built' if name.startswith('cap-') else 'installed'}")


def run_script(text, folder, search_path):
    # Output goes to a file, so that a server left in the background cannot keep the test waiting on a pipe.
    log = folder.parent / "printed"
    with log.open("w") as stream:
        status = subprocess.run(["timeout", "300", "bash", "-e", "-o", "pipefail", "-c", text], cwd=folder,
                                env=os.environ | {"PATH": search_path}, stdin=subprocess.DEVNULL, stdout=stream,
                                stderr=stream).returncode
    return status, log.read_text(errors="replace")


def follow(name, text, folder, search_path):
    blocks = blocks_of(text)
    scripts = [block for block in blocks if block.language == "sh"]
    assert has_something_to_run(text), f"{name}: nothing to run"
    skip_unless_runnable(scripts, search_path)
    printed = None
    for block in blocks:
        place = f"{name}:{block.line}"
        if block.language == "sh":
            status, printed = run_script(block.text, folder, search_path)
            assert status != 124, f"{place}: timed out\n{printed}"
            assert (status != 0) == ("fails" in block.words), f"{place}: status {status}\n{block.text}\n{printed}"
        elif block.language == "output":
            assert printed is not None, f"{place}: no sh block comes before this output"
            assert output_matches(block.text, printed, "varies" in block.words), f"{place}: it printed\n{printed}"
        elif block.file_name and not is_quotation(block):
            file = folder / block.file_name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.text)
            if file.suffix in (".pc", ".c") and not any(file.name in script.text for script in scripts):
                steps = ["-o", "unmentioned", "-lm"] if has_main(block) else ["-c"]
                run("capc", "-O0", file, *steps, cwd=folder, env={"PATH": search_path})
                if has_main(block):
                    run(folder / "unmentioned", cwd=folder)


@pytest.mark.parametrize("page", [page for page in PAGES if page.name not in ONLY_READ], ids=lambda page: page.name)
def test_commands_do_what_the_page_says(page, tmp_path, built_programs):
    folder = tmp_path / "reader"
    shutil.copytree(ROOT / "examples", folder / "examples")
    follow(page.name, page.read_text(), folder, f"{built_programs}:{os.environ['PATH']}")


@each_page
def test_code_is_quoted_or_run(page):
    for block in blocks_of(page.read_text()):
        place = f"{page.name}:{block.line}"
        if is_quotation(block):
            assert is_quoted_from(block.text, (ROOT / block.file_name).read_text()), f"{place}: not in the file"
        assert block.language != "sh" or page.name not in ONLY_READ, f"{place}: take the page out of ONLY_READ"
        assert block.file_name or not has_main(block), f"{place}: a whole program needs a file name, to be run"
        assert block.language not in ("bash", "shell"), f"{place}: use sh, which is run, or console, which is not"


@each_page
def test_links_resolve(page):
    for link in links_of(page.read_text()):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and target.is_relative_to(ROOT), f"{page.name}: no {link}"
            if anchor and target.suffix == ".md":
                assert anchor in anchors_of(target.read_text()), f"{page.name}: no heading for {link}"


@pytest.mark.parametrize("page", [
    "```sh\nfalse\ntrue\n```",
    "```sh\nfalse | cat\n```",
    "```sh fails\ntrue\n```",
    "```sh\necho 12\n```\n```output\n13\n```",
    "```sh\necho 12 s\n```\n```output varies\n13 ms\n```",
    "```sh\necho a; echo b\n```\n```output\na\n```",
    "- item\n\n  ```sh\n  false\n  ```",
    "```console\n$ true\n```",
], ids=["command", "pipe", "success", "number", "unit", "extra line", "indented", "nothing"])
def test_a_wrong_page_is_caught(page, tmp_path):
    (tmp_path / "reader").mkdir()
    with pytest.raises(AssertionError):
        follow("page", page, tmp_path / "reader", os.environ["PATH"])


def test_a_quotation_keeps_the_lines_and_their_order():
    source = "one\ntwo\nthree\n"
    assert is_quoted_from("one\n...\nthree\n", source)
    assert not any(is_quoted_from(wrong, source) for wrong in ["one\nthree\n", "three\n...\none\n", "tw\n"])
