"""cap-mandelbrot as a user runs it."""

import gzip
import hashlib
import os
import pty
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from running import Running, wait_until
from support import BUILD, MAPS, SHARED, needs_shared, peak_memory, plain_build_only, run

MANDELBROT = BUILD / "mandelbrot" / "cap-mandelbrot"
SCHEDULES = ["static", "flow", "any"]
PAPER_SHA256 = "a6f61595b02140f4d6e81583870a50f93ce1be51c0798f997583f7f072db6fba"
ENDLESS = ["--size", "2000x1000000", "--center", "-0.75,0", "--width", "1e-9", "--iterations", "20000"]

PROG_7 = """configuration {
processes:
    A ("user");
    B ("localhost");
threads:
    "Main" (A);
    "Server[0]" (A);
    "Server[1]" (A);
    "Server[2]" (B);
    "Server[3]" (B);
};
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # ThreadSanitizer would otherwise wait a second at the end of every process.
    monkeypatch.setenv("TSAN_OPTIONS", os.environ.get("TSAN_OPTIONS", "") + ":atexit_sleep_ms=0")


def draw(name, *options):
    done = run(MANDELBROT, "-o", name, *options)
    assert done.stdout == done.stderr == ""
    return Path(name).read_bytes()


def paper_digest(*options):
    return hashlib.sha256(draw("paper.pgm", "--paper", *options)).hexdigest()


@needs_shared
def test_digest_is_the_reference_picture():
    assert hashlib.sha256(gzip.open(SHARED / "mandelbrot" / "paper.pgm.gz").read()).hexdigest() == PAPER_SHA256


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("layout", [[], *MAPS, ["--cap-seed", "3", "--cap-threads", "4"]], ids=" ".join)
def test_paper_picture(schedule, layout):
    assert paper_digest("--schedule", schedule, *layout) == PAPER_SHA256


@pytest.mark.parametrize("home", "AB")
def test_paper_picture_under_the_papers_map(home):
    Path("prog7.cnf").write_text(PROG_7.replace('"Main" (A)', f'"Main" ({home})'))
    assert paper_digest("--cap-config", "prog7.cnf", "--schedule", "static") == PAPER_SHA256


def grey_level(c, iterations):
    z = steps = 0
    while abs(z) < 200 and steps < iterations:
        z, steps = z * z + c, steps + 1
    return 0 if abs(z) < 200 else 255 * (steps / iterations) ** 0.5


@pytest.mark.parametrize("columns, rows", [(1, 1), (37, 23), (3, 250), (250, 3)])
def test_view_is_centred_with_square_pixels_and_up_is_up(columns, rows):
    data = draw("a.PGM", "--size", f"{columns}x{rows}", "--center", "-0.7,0.4", "--width", 0.9, "--iterations", 30)
    header = f"P5\n{columns} {rows}\n255\n".encode()
    assert data.startswith(header) and len(data) == len(header) + columns * rows
    for index, level in enumerate(data[len(header):]):
        offset = complex(index % columns - (columns - 1) / 2, (rows - 1) / 2 - index // columns)
        assert abs(level + 0.5 - grey_level(-0.7 + 0.4j + offset * 0.9 / columns, 30)) < 0.51


def test_colour_formats_agree_and_are_smooth():
    image = pytest.importorskip("PIL.Image")
    for name in ("a.png", "a.ppm", "a.jpg"):
        draw(name, "--size", "401x301", "--iterations", 100)
    png, ppm, jpeg = (image.open(name) for name in ("a.png", "a.ppm", "a.jpg"))
    assert png.mode == jpeg.mode == "RGB" and png.size == jpeg.size == (401, 301) and png.tobytes() == ppm.tobytes()
    assert png.getpixel((200, 150)) == (0, 0, 0) and max(jpeg.getpixel((200, 150))) < 8
    top_blues = [png.getpixel((x, 0))[2] for x in range(401)]
    assert len(set(top_blues)) > 15 and max(abs(a - b) for a, b in zip(top_blues, top_blues[1:])) <= 2


@plain_build_only
def test_many_bands_give_one_png_under_every_schedule():
    image = pytest.importorskip("PIL.Image")
    view = ["--size", "8192x1700", "--iterations", 6, "--width", 12]
    draw("a.ppm", *view)
    files = {draw("a.png", *view, "--schedule", schedule, *layout) for schedule, layout in zip(SCHEDULES, MAPS[1:])}
    assert len(files) == 1 and image.open("a.png").tobytes() == image.open("a.ppm").tobytes()


def test_default_name():
    run(MANDELBROT, "--size", "8x8")
    assert Path("mandelbrot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("view", [["--center", "1e308,-1e308", "--width", "1.7e308"], ["--width", "1e30"]])
def test_far_away_is_outside(view):
    assert 0 not in draw("a.pgm", "--size", "30x30", *view)[-900:]
    assert len(set(draw("a.ppm", "--size", "30x30", *view)[-2700:])) == 3


def test_too_deep_a_zoom_is_pointed_out():
    assert "deeper than doubles" in run(MANDELBROT, "--size", "8x8", "--width", "1e-20").stderr


@plain_build_only
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_memory_does_not_grow_with_height(schedule):
    os.symlink("/dev/null", "null.pgm")
    _, peak = peak_memory(MANDELBROT, "-o", "null.pgm", "--size", "1000x100000", "--iterations", 1,
                          "--schedule", schedule, "--cap-threads", 3)
    assert peak < 40  # of the picture's 95


@pytest.mark.parametrize("words, status, message", [
    (["--size", "0x5"], 2, "--size: the width 0 is too small"),
    (["--size", "5x1000001"], 2, "the most is 1000000"),
    (["--size", "big"], 2, "640x480"),
    (["--center", "1"], 2, "--center"),
    (["--center", "nan,0"], 2, "not a finite number"),
    (["--width", "0"], 2, "--width: 0 is not above 0"),
    (["--iterations", "1e3"], 2, "not a whole number"),
    (["--schedule", "fast"], 2, "static, flow or any"),
    (["--paper", "--size", "9x9"], 2, "--paper has its own"),
    (["--paper", "-o", "a.ppm"], 2, "grey"),
    (["--cap-checkpoint", "."], 2, "cannot resume"),
    (["a.png"], 2, "name the picture with -o"),
    (["-o", "a.gif"], 2, "should end in .png"),
    (["-o", "missing/a.png"], 1, "cannot write missing/a.png: No such file"),
    (["-o", "a.jpg", "--size", "70000x1"], 1, "65500"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_bad_request_leaves_the_old_file(words, status, message):
    Path("old.png").write_text("old")
    assert message in run(MANDELBROT, "-o", "old.png", *words, status=status).stderr
    assert os.listdir() == ["old.png"] and Path("old.png").read_text() == "old"


@pytest.mark.parametrize("name", ["old.png", "old.pgm"])
def test_full_disk_ends_the_run_at_once(name):
    Path(name).write_text("old")
    done = run(MANDELBROT, "-o", name, "--size", "2000x1000000", "--iterations", 1, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert done.stderr == f"cap-mandelbrot: cannot write {name}: File too large\n"
    assert os.listdir() == [name] and Path(name).read_text() == "old"


@pytest.mark.parametrize("processes", ["1", "2"])
def test_progress_bar_and_interrupt(processes):
    Path("old.png").write_text("old")
    screen, terminal = pty.openpty()
    process = subprocess.Popen([MANDELBROT, "-o", "old.png", *ENDLESS, "--cap-processes", processes], stderr=terminal,
                               env=os.environ | {"TERM": "xterm"},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        shown, deadline = b"", time.monotonic() + 60
        while b" left" not in shown:
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0]
            shown += os.read(screen, 4096)
        assert b"Drawing [" in shown
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert os.listdir() == ["old.png"] and Path("old.png").read_text() == "old"


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_simulated_losses_change_nothing(schedule):
    for seed in range(1, 4):
        run(MANDELBROT, "--paper", "-o", "a.pgm", "--schedule", schedule, *MAPS[3], "--cap-seed", seed, "--cap-lose", 2)
        assert hashlib.sha256(Path("a.pgm").read_bytes()).hexdigest() == PAPER_SHA256


@plain_build_only
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_killed_processes_change_nothing(schedule):
    view = [*ENDLESS, "--size", "1000x250"]
    with Running(MANDELBROT, "-o", "a.png", *view, "--schedule", schedule, *MAPS[3]) as mandelbrot:
        mandelbrot.kill_a_worker()
        mandelbrot.kill_a_worker()
        assert mandelbrot.finish().count("\n") >= 2
    assert Path("a.png").read_bytes() == draw("b.png", *view)


def test_the_next_run_removes_what_a_killed_one_left():
    with Running(MANDELBROT, "-o", "a.png", *ENDLESS):
        wait_until(os.listdir)
    assert not Path("a.png").exists()
    draw("a.png", "--size", "8x8")
    assert os.listdir() == ["a.png"]


@plain_build_only
def test_many_threads_draw_in_a_small_address_space():
    expected = draw("a.png")
    for _ in range(5):
        run("sh", "-c", 'ulimit -v 1000000; exec "$0" -o b.png --cap-threads 32', MANDELBROT)
        assert Path("b.png").read_bytes() == expected
