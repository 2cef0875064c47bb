"""The page, in headless Chromium, judged by what it draws and shows."""

import base64
import contextlib
import itertools
import os
import shutil
import signal
from urllib.parse import parse_qs, urlsplit

import pytest

from slicing import decode, nibabel, np, save_nifti, serving, wait_until
from support import needs_program, plain_build_only

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = [plain_build_only, needs_program("chromium"), needs_program("chromedriver")]

PANES = ["oblique", "axial", "coronal", "sagittal"]
SPACING = np.diag([1.0, 2, 3, 1])


def marked_cube():
    """A grey cube of 120 mm with a white corner at the subject's right, front and top."""
    voxels = np.full((120, 60, 40), 100, "u1")
    voxels[55:, 27:, 18:] = 250
    return voxels


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.settle()

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def settle(self):
        wait_until(lambda: self.driver.execute_script("return document.body.getAttribute('aria-busy')") == "false")

    def picture(self, pane):
        url = self.driver.execute_script(f"return document.querySelector('#{pane} canvas').toDataURL()")
        return decode(base64.b64decode(url.split(",")[1]))

    def box_of(self, pane, level):
        """Left, top, width and height of the area with this grey level."""
        found = (self.picture(pane)[..., :3] == level).all(axis=2)
        columns, rows = (np.flatnonzero(found.sum(axis) > 20) for axis in (0, 1))
        return np.array([columns[0], rows[0], np.ptp(columns) + 1, np.ptp(rows) + 1])

    def view(self):
        fields = parse_qs(urlsplit(self.driver.current_url).fragment)
        return {name: [float(part) for part in text.split(",")] for name, (text,) in fields.items()
                if not name.startswith(("sampling", "colours"))}

    def send(self, command, **parameters):
        self.driver.execute_cdp_cmd(f"Input.dispatch{command}Event", parameters)

    def point(self, pane, dx=0, dy=0):
        box = self.find(f"#{pane}").rect
        return {"x": box["x"] + box["width"] / 2 + dx, "y": box["y"] + box["height"] / 2 + dy}

    def drag(self, pane, start, *path, modifiers=0):
        mouse = {"button": "left", "buttons": 1, "clickCount": 1, "modifiers": modifiers}
        self.send("Mouse", type="mousePressed", **self.point(pane, *start), **mouse)
        for point in path:
            self.send("Mouse", type="mouseMoved", **self.point(pane, *point), **mouse)
        self.send("Mouse", type="mouseReleased", **self.point(pane, *[start, *path][-1]), **mouse)

    def press(self, *keys, modifiers=0):
        for key in keys:
            self.send("Key", type="keyDown", key=key, modifiers=modifiers)

    def type(self, selector, text):
        self.find(selector).send_keys("\ue009a\ue000", text)
        self.settle()

    def slide(self, selector, value):
        """`value` may be the name of an end."""
        self.driver.execute_script("""
            const [slider, value] = arguments;
            slider.value = slider[value] ?? value;
            slider.dispatchEvent(new Event('input'));""", self.find(selector), value)
        self.settle()

    @contextlib.contextmanager
    def showing(self, *arguments):
        with serving(*arguments) as server:
            self.open(server.url)
            yield server
            self.driver.get("about:blank")

    def slices_fetched(self):
        names = self.driver.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
        return [name for name in names if "/slice." in name]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=900,760",
                 *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Page(driver)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(save_nifti(tmp_path_factory.mktemp("page") / "<b>cube.nii", marked_cube(), SPACING)) as running:
        yield running


@pytest.fixture
def page(browser, server):
    browser.driver.get_log("browser")
    browser.open(server.url)
    yield browser
    assert [entry for entry in browser.driver.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_it_shows_true_proportions_the_right_way_round(page, server):
    assert page.find("#name").text == "<b>cube.nii"
    assert (page.find("#voxel").text, page.find("#value").text) == ("60, 30, 20", "250")
    assert page.find("#position").text == "R 60.0, A 60.0, S 60.0 mm"
    for pane, on_the_right in zip(PANES, [True, True, True, False]):
        cube, corner = page.box_of(pane, 100), page.box_of(pane, 250)
        assert cube[2] == pytest.approx(cube[3], rel=0.04)
        assert corner[1] == pytest.approx(cube[1], abs=3)
        assert (corner[0] > cube[0] + 10) == on_the_right
    names = page.driver.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(name.startswith(server.url) for name in names)


@pytest.mark.parametrize("axes", ["LPI", "SRP"])
def test_flipped_and_permuted_axes_look_the_same(page, tmp_path, axes):
    turn = nibabel.orientations.ornt_transform(*map(nibabel.orientations.axcodes2ornt, ["RAS", axes]))
    nibabel.Nifti1Image(marked_cube(), SPACING).as_reoriented(turn).to_filename(tmp_path / "turned.nii")
    before = [page.box_of(pane, 250) for pane in PANES]
    with serving(tmp_path / "turned.nii") as turned:
        page.open(turned.url)
        assert abs(np.array([page.box_of(pane, 250) for pane in PANES]) - before).max() <= 1


def test_the_letters_and_the_scale_bar_tell_the_truth(page):
    page.driver.execute_script("""
        const context = document.querySelector('#oblique canvas').getContext('2d'), fill = context.fillText;
        window.labels = {};
        context.fillText = (text, x, y) => { labels[text] = [x, y]; fill.call(context, text, x, y); };""")
    page.press("3")
    page.settle()
    labels = page.driver.execute_script("return labels")
    assert labels["A"][0] < 0 < labels["P"][0] and labels["S"][1] < 0 < labels["I"][1]
    millimetres, = [float(text[:-3]) for text in labels if text.endswith(" mm")]
    bar = (page.picture("oblique")[-15:-10, 10:200, 2] > 150).any(axis=0).sum()
    assert bar / millimetres == pytest.approx(page.box_of("oblique", 100)[2] / 120, rel=0.04)


def test_dragging_rotates_with_jpeg_and_rests_with_png_and_the_address_keeps_the_view(page):
    page.drag("oblique", (0, 0), (40, 10), (90, 60))
    page.press("+", "n")
    page.settle()
    assert page.find("#oblique h2").text.startswith("Axial, tilted 2")
    fetched = page.slices_fetched()
    assert any(".jpg" in name for name in fetched[4:]) and ".png" in fetched[-1] and "nearest" in fetched[-1]
    before = page.picture("oblique")
    page.open(page.driver.current_url)
    assert abs(page.picture("oblique") - before).mean() < 0.05
    page.find("[data-snap='1']").click()
    page.settle()
    assert (page.view()["right"], page.view()["down"]) == ([1, 0, 0], [0, 0, -1])


def test_panning_zooming_and_the_wheel(page):
    cube = page.box_of("oblique", 100)
    page.send("Mouse", type="mouseWheel", **page.point("oblique"), deltaX=0, deltaY=120, modifiers=2)
    page.settle()
    smaller = page.box_of("oblique", 100)
    assert smaller[2] == pytest.approx(0.8 * cube[2], abs=2)
    page.drag("oblique", (0, 0), (30, -20), modifiers=8)
    page.settle()
    assert abs(page.box_of("oblique", 100) - smaller - [30, -20, 0, 0]).max() <= 1
    for z in (19, 18, 17):
        page.send("Mouse", type="mouseWheel", **page.point("oblique"), deltaX=0, deltaY=120)
        wait_until(lambda: page.find("#voxel").text == f"60, 30, {z}")
    page.settle()
    assert page.find("#value").text == "100"
    assert not (page.picture("axial")[..., :3] == 250).all(axis=2).any()


def test_a_click_in_a_small_view_moves_the_others_and_the_locator(page):
    locator = page.driver.execute_script("return document.querySelector('#locator').toDataURL()")
    page.drag("coronal", (-30, 30))
    page.settle()
    x, y, z = page.view()["at"]
    assert x < 55 and y == 30 and z < 18
    assert all(not (page.picture(pane)[..., :3] == 250).all(axis=2).any() for pane in ["oblique", "axial", "sagittal"])
    assert page.driver.execute_script("return document.querySelector('#locator').toDataURL()") != locator


def test_contrast_by_typing_dragging_and_asking(page):
    page.find("#high").send_keys("\ue009a\ue000", "125\t")
    page.settle()
    assert page.box_of("oblique", 204)[2] > 300
    page.press("0", "c")
    page.drag("oblique", (0, 0), (100, 0))
    page.settle()
    assert 0 < page.view()["window"][0] < page.view()["window"][1] < 255
    page.press("0")
    page.settle()
    page.press("a")
    page.settle()
    assert page.view()["window"] == pytest.approx([100, 250], abs=1)


def test_two_fingers_zoom_and_one_rotates(page):
    def touch(kind, *points):
        page.send("Touch", type=kind, touchPoints=[page.point("oblique", *point) | {"id": number}
                                                   for number, point in enumerate(points)])
    touch("touchStart", (-40, 0), (40, 0))
    touch("touchMove", (-80, 0), (80, 0))
    touch("touchEnd")
    wait_until(lambda: page.view()["zoom"] == pytest.approx([2]))
    touch("touchStart", (0, 0))
    touch("touchMove", (0, 80))
    touch("touchEnd")
    wait_until(lambda: abs(page.view()["down"][2]) > 0.2)


def test_the_help_key(page):
    assert not page.find("#help").is_displayed()
    page.press("?")
    assert "Snap to an axis" in page.find("#help").text


def test_stale_requests_are_never_queued(page, server):
    before = len(page.slices_fetched())
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.drag("oblique", (0, 0), *[(8 * step, 3 * step) for step in range(1, 16)])
    finally:
        server.process.send_signal(signal.SIGCONT)
    page.settle()
    assert 1 < len(page.slices_fetched()) - before <= 3


def test_a_nonsensical_address_shows_the_usual_view(page, server):
    usual = page.view()
    page.open(server.url + "#at=x&right=0,0,0&down=1,0,0&zoom=NaN&window=9,1&offset=1")
    assert page.view() == usual


def test_a_lost_server_is_reported(browser, tmp_path):
    with serving(save_nifti(tmp_path / "cube.nii", marked_cube())) as server:
        browser.open(server.url)
    browser.press("2")
    wait_until(lambda: "does not answer" in browser.find("#problem").text)
    browser.driver.get("about:blank")


def test_another_volume_on_the_same_port_is_taken_up_whole(browser, tmp_path):
    with serving(save_nifti(tmp_path / "first.nii", marked_cube(), SPACING)) as first:
        browser.open(first.url)
    mirrored = save_nifti(tmp_path / "second.nii", marked_cube(), SPACING * [-1, 1, 1, 1])
    with serving(mirrored, "--port", first.port) as second:
        assert b"another volume" in second.get("/value?at=0,0,0&id=0", 409)
        browser.press("PageDown")
        wait_until(lambda: browser.driver.title.startswith("second.nii"))
        browser.settle()
        assert browser.box_of("oblique", 250)[0] == pytest.approx(browser.box_of("oblique", 100)[0], abs=3)
        browser.press("2")
        browser.settle()
        view, loaded = browser.view(), browser.driver.execute_script("return performance.timeOrigin")
    with serving(mirrored, "--port", first.port):
        browser.press("n")
        wait_until(lambda: browser.driver.execute_script("return performance.timeOrigin") != loaded)
        browser.settle()
        assert browser.view() == view
        browser.driver.get("about:blank")


def test_either_end_of_a_window_may_be_typed_first(page, server):
    page.open(server.url + "#window=40,120")
    page.type("#low", "150\t300\n")
    assert page.view()["window"] == [150, 300]
    assert not page.find("#ends .reason").is_displayed()


@pytest.mark.parametrize("text, reason", [("300", "300, must be below"), ("abc", "“abc” is not a number"),
                                          ("1,5", "“1,5” is not a number")])
def test_a_window_that_cannot_be_used_gets_its_reason(page, text, reason):
    page.type("#low", text + "\n")
    shown = page.find("#ends .reason")
    assert reason in shown.text and "still 0 to 255" in shown.text and page.view()["window"] == [0, 255]
    assert 0 <= page.find("#low").rect["y"] - shown.rect["y"] - shown.rect["height"] < 20
    page.find("#low").send_keys("\ue00c")
    assert page.find("#low").get_attribute("value") == "0" and not shown.is_displayed()


@pytest.mark.parametrize("dtype, stray, where", [("u2", 65535, np.s_[0, 0, 0]), ("f4", 1e12, np.s_[0, 0, 0]),
                                                 ("i2", -32768, np.s_[:40])])
def test_outliers_and_padding_do_not_hide_the_subject_and_auto_is_steady(page, tmp_path, dtype, stray, where):
    voxels = (np.indices((120, 60, 40))[1] * 10 + 300).astype(dtype)
    voxels[where] = stray
    with page.showing(save_nifti(tmp_path / "scan.nii", voxels, SPACING)):
        picture = page.picture("oblique")
        assert len(np.unique(picture[:, picture.shape[1] // 2 + 20, 0])) > 200
        windows = []
        for keys in [("c", "ArrowRight"), "a", "a"]:
            page.press(*keys)
            page.settle()
            windows.append(page.view()["window"])
        assert windows[0] != windows[1] == windows[2] == [300, 890]


def test_a_suspended_server_gets_a_sign_and_then_a_message(page, server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.drag("coronal", (-30, 30))
        page.find("#save").click()
        wait_until(lambda: page.find("#waiting").is_displayed() and page.find("#value").text == "…")
        wait_until(lambda: "does not answer" in page.find("#problem").text)
        assert page.find("#value").text == "unknown" and not (page.picture("oblique")[..., :3] == 250).any()
        wait_until(lambda: "not saved" in page.find("#notice").text)
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: page.find("#value").text == "100")
    page.settle()
    assert not page.find("#problem").is_displayed() and not page.find("#waiting").is_displayed()


def test_save_gives_the_slice(page, tmp_path):
    page.driver.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find("#save").click()
    wait_until((tmp_path / "slice.png").exists)
    assert {0, 100, 250} <= set(np.unique(decode((tmp_path / "slice.png").read_bytes())))


def test_neither_the_margin_nor_the_ends_of_depth_move_an_oblique_view(page, server):
    page.open(server.url + "#at=80,20,25&right=0.8,0,0.6&down=0.3,-0.866,-0.4&zoom=0.5")
    before, depth = page.view(), page.find("#depth").get_attribute("value")
    page.drag("oblique", (-280, -180))
    page.settle()
    assert page.view() == before
    for end in ("max", "min"):
        page.slide("#depth", end)
        assert page.view()["at"] != before["at"]
    page.slide("#depth", depth)
    assert page.view()["at"] == pytest.approx(before["at"], abs=1e-4)


@pytest.mark.parametrize("shape, title", [((60, 60, 1), "Axial, tilted 30°"), ((1, 60, 60), "Sagittal, tilted 30°")])
def test_a_single_tilted_slice_is_shown(page, tmp_path, shape, title):
    tilt = np.array([[0.866, 0, 0.5, 3], [0, 1, 0, 7], [-0.5, 0, 0.866, 11], [0, 0, 0, 1]])
    with page.showing(save_nifti(tmp_path / "one.nii", np.full(shape, 100, "u1"), tilt)):
        for keys in [(), ("n", "PageDown"), "l"]:
            page.press(*keys)
            page.settle()
            assert page.box_of("oblique", 100)[2:].min() > 300
        assert page.find("#oblique h2").text == title


@pytest.mark.parametrize("text", ["-1162400", "0.000034858", "12345633"])
def test_values_are_shown_whole(page, tmp_path, text):
    with page.showing(save_nifti(tmp_path / "flat.nii", np.full((4, 4, 4), float(text), "f4"))):
        box = page.find("#low" if text[0] == "-" else "#high")
        assert page.find("#value").text == box.get_attribute("value") == text
        assert box.get_property("scrollWidth") <= box.get_property("clientWidth")


def test_the_keyboard_does_all_that_the_mouse_does(page):
    cube = page.box_of("oblique", 100)
    page.press("ArrowRight", "ArrowRight", modifiers=8)
    page.press("l", "l", "i")
    page.settle()
    assert abs(page.box_of("oblique", 100) - cube - [48, 0, 0, 0]).max() <= 1
    assert page.find("#voxel").text == "62, 31, 20"
    page.press("e", "c", "ArrowUp")
    page.settle()
    view = page.view()
    assert view["right"][2] == 0 and abs(view["right"][1]) > 0.08 and view["window"][0] < 0
    page.press("?", "3", "PageDown", "0", "?")
    page.settle()
    assert page.view() == view


def test_back_undoes_a_reset_and_a_reload_keeps_the_last_key(page):
    page.driver.execute_script("dispatchEvent(new KeyboardEvent('keydown', {key: '3'})); location.reload()")
    wait_until(lambda: page.driver.execute_script("return performance.getEntriesByType('navigation')[0].type")
               == "reload")
    page.settle()
    assert page.find("#oblique h2").text == "Sagittal"
    page.press("0")
    page.settle()
    assert page.find("#oblique h2").text == "Axial"
    page.driver.back()
    wait_until(lambda: page.find("#oblique h2").text == "Sagittal")


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    """A series of three cubes, a map on half of it on a coarser grid, and a mask."""
    folder, half = tmp_path_factory.mktemp("layered"), np.full((20, 20, 20), 0.25, "f4")
    half[:8], half[0, 0, 0], half[19, 0, 0] = np.nan, 0, 1
    series = np.stack([marked_cube() - 10 * time for time in range(4)], axis=3)
    mask = save_nifti(folder / "mask.nii", (marked_cube() > 100).astype("u1") * 2, SPACING)
    with serving(save_nifti(folder / "series.nii", series, SPACING), "--overlay",
                 save_nifti(folder / "<i>map.nii", half, np.diag([6, 6, 6, 1])), "--overlay", mask) as running:
        yield running


def test_overlays_and_time_have_controls_and_the_address_keeps_them(page, layered):
    def values():
        return [each.text for each in page.driver.find_elements("css selector", "#value, .value")]

    def count(*colour):
        return (page.picture("oblique")[..., :3] == colour).all(axis=2).sum()

    page.open(layered.url)
    assert page.find(".name").text == "<i>map.nii" and values() == ["250", "0.25", "2"]
    assert count(0x30, 0xe0, 0x50) > 500 and count(100, 100, 100) > 10000
    page.find(".colours").send_keys("hot")
    page.type(".overlay .ends input", "0\t0.75\n")
    page.slide(".opacity", 1)
    page.find(".overlay:nth-child(2) .shown").click()
    page.slide("#time", 2)
    page.drag("oblique", (-100, 100))
    for _ in range(2):
        page.settle()
        assert values() == ["80", "NaN", "0"]
        assert count(255, 0, 0) > 10000 and count(80, 80, 80) > 10000 and count(0x30, 0xe0, 0x50) == 0
        assert "rgb(255, 255, 0)" in page.find(".overlay .ramp").value_of_css_property("background-image")
        page.open(page.driver.current_url)


# The boxes of all that is written or stands on the pictures: [name, left, top, right, bottom].
MARKS = """
    const marks = new Map(), {fillText} = CanvasRenderingContext2D.prototype, done = arguments[0];
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const box = this.canvas.getBoundingClientRect(), size = this.measureText(text);
        [x, y] = [x + box.x + box.width / 2, y + box.y + box.height / 2];
        if (this.canvas.id !== 'locator') {
            marks.set(box.x + ' ' + box.y + text, [text, x - size.actualBoundingBoxLeft,
                y - size.actualBoundingBoxAscent, x + size.actualBoundingBoxRight, y + size.actualBoundingBoxDescent]);
        }
    };
    dispatchEvent(new KeyboardEvent('keydown', {key: 'x'}));
    requestAnimationFrame(() => done([...marks.values(), ...Array.from(
        document.querySelectorAll('.pane h2, #locator, header button, footer button, input, select, output'),
        (each) => [each.outerHTML.slice(0, 60), ...['left', 'top', 'right', 'bottom'].map(
            (side) => each.getBoundingClientRect()[side])]).filter((mark) => mark[1] < mark[3])]));"""


@pytest.mark.parametrize("width, height", [(320, 568), (390, 720), (844, 340)])
def test_on_a_phone_nothing_overlaps_or_sticks_out(page, layered, width, height):
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                {"width": width, "height": height, "deviceScaleFactor": 2, "mobile": True})
    try:
        page.open(layered.url + "#right=0.45,-0.8,0.4&down=0.2,-0.35,-0.9")
        marks = page.driver.execute_async_script(MARKS)
        assert len(marks) > 40 and all(0 <= mark[1] and mark[3] <= width for mark in marks)
        assert [(a[0], b[0]) for a, b in itertools.combinations(marks, 2)
                if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]] == []
        assert page.driver.execute_script("return document.documentElement.scrollWidth") == width
        assert page.find("[data-key=f]").is_displayed() and page.find("#oblique").rect["height"] > 180
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
