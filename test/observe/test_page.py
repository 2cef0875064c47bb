"""The report in headless Chromium, judged by what it draws and shows."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import compile_program, needs_program, plain_build_only, run

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = [plain_build_only, needs_program("chromium"), needs_program("chromedriver")]

# How many pixels across the middle of a lane have the first function's colour.
COLOURED_PIXELS = """
    const row = pen.getImageData(0, AXIS_HEIGHT + (arguments[0] + 0.5) * LANE_HEIGHT, canvas.width, 1).data;
    return row.filter((red, i) => i % 4 === 0 && red === 0x3b && row[i + 2] === 0xe0).length;"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,1000",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(shutil.which("chromedriver")))
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's report, and returns a way to find its elements. The page must log no error."""
    def showing(*command, **options):
        run(*command, "--cap-report", tmp_path / "r.html", **options)
        browser.get((tmp_path / "r.html").as_uri())
        return lambda selector: browser.find_element("css selector", selector)
    yield showing
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert "NaN" not in browser.execute_script("return document.querySelector('main').innerHTML + figures.innerHTML")


def test_every_part_is_filled_in_from_one_file(browser, show, shapes):
    find = show(shapes, "lopsided", 13, 20000, "--cap-processes", 2, "--cap-threads", 1)
    assert "39 functions" in find("#figures").text and "Server[3] (B)" in find("#threads").text
    assert "ServerT::Sleep ×1" in find("#path").text
    assert "A → B 11" in find("#traffic").text and "B → A 11" in find("#traffic").text
    assert "ServerT::Sleep leaf shapes.pc:" in find("#functions").text
    assert "1024" in find("#speedup").text and len(find("#speedup .more").get_attribute("points").split()) >= 11
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    idle, light, heavy = (browser.execute_script(COLOURED_PIXELS, lane) for lane in (6, 2, 5))
    assert idle == 0 < light < heavy


def test_pointing_zooming_and_the_critical_path(browser, show, shapes):
    find = show(shapes, "lopsided", 13, 20000, "--cap-threads", 1)
    whole = browser.execute_script(COLOURED_PIXELS, 5)
    find("#show-path").click()
    assert browser.execute_script(COLOURED_PIXELS, 5) < whole / 2
    find("#show-path").click()

    x, y = browser.execute_script("""
        const [lane, , start, length] = run.spans.filter((span) => span[0] === 5)[4];
        return [xOf(start + length / 2) - canvas.clientWidth / 2,
                AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT - canvas.clientHeight / 2];""")
    webdriver.ActionChains(browser, duration=0).move_to_element_with_offset(find("canvas"), int(x), int(y)).perform()
    assert find("#tip").text.startswith("ServerT::Sleep\n") and "on Server[3]" in find("#tip").text
    webdriver.ActionChains(browser, duration=0).click_and_hold().move_by_offset(6, 0).release().perform()
    assert browser.execute_script("return view.length < run.recorded / 100")
    find("#zoom-all").click()
    assert browser.execute_script(COLOURED_PIXELS, 5) == whole


def test_a_run_without_calls(show, shapes):
    assert "nothing was parallel" in show(shapes)("#bottleneck").text


def test_many_threads_are_cut_to_the_busiest(show, shapes):
    assert "of 305 threads are shown" in show(shapes, "farm", 50, 0, "--cap-threads", 300)("#notices").text


def test_names_stay_text(browser, show, tmp_path):
    name = "<i id=injected>&amp;\"'\\ {{data}} é"
    source = tmp_path / "<" / "script><!--<b id=injected>.pc"
    source.parent.mkdir()
    shutil.copy(Path(__file__).parent / "shapes.pc", source)
    program = compile_program(tmp_path / os.fsdecode(name.encode() + b"\xff"), source)
    find = show(program, "farm", 2, 0, "--cap-trace", tmp_path / "t.json")
    assert find("h1 b").text == name + "\ufffd" and source.name in find("#functions").text
    assert browser.find_elements("css selector", "#injected") == []
    assert json.loads((tmp_path / "t.json").read_text())["otherData"]["program"] == name + "\ufffd"
    assert "'\\''" in find("#origin code").text and name.split("'")[0] in find("#origin code").text


def test_a_failed_run_says_so_with_its_date_and_command(show, shapes):
    find = show(shapes, "failure", 2, 0, "two words", status=1)
    assert find("#bottleneck").text == "A call failed: <b>job 13 is unlucky."
    assert "partial" in find("#notices").text and "Total work (partial)" in find("#figures").text
    assert re.match(r"20\d\d-\d\d-\d\d \d\d:.*\n.*shapes failure 2 0 'two words' --cap-report", find("#origin").text)


def point_at(browser, x, y):
    """A place on the canvas, in the window."""
    left, top = browser.execute_script("const box = canvas.getBoundingClientRect(); return [box.x, box.y]")
    return {"x": left + x, "y": top + y}


def test_a_zoomed_timeline_pans_and_its_axis_stays_over_200_threads(browser, show, shapes):
    find = show(shapes, "in-turn", 400, 100, "--cap-threads", 200)
    find("#zoom-in").click()
    starts = [browser.execute_script("return view.start")]
    find("#lanes").send_keys(webdriver.Keys.ARROW_RIGHT)
    starts.append(browser.execute_script("return view.start"))
    browser.execute_cdp_cmd("Input.dispatchMouseEvent",
                            {"type": "mouseWheel", "deltaX": -100, "deltaY": 0} | point_at(browser, 400, 100))
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert starts[0] < browser.execute_script("return view.start") < starts[1]

    axis = "return [canvas.getBoundingClientRect().y, ...pen.getImageData(0, 0, canvas.width, AXIS_HEIGHT).data]"
    before = browser.execute_script(axis)
    browser.execute_script("scroller.scrollTop = 1e6; drawTimeline()")
    assert browser.execute_script(axis) == before and any(before[1:])
    assert browser.execute_script("return isInView(run.lanes.length - 1) && !isInView(0)")


def test_the_critical_path_box_agrees_with_the_picture_after_back(browser, show, shapes):
    find = show(shapes, "lopsided", 13, 5000, "--cap-threads", 1)
    whole = browser.execute_script(COLOURED_PIXELS, 5)
    find("#show-path").click()
    browser.get("about:blank")
    browser.back()
    browser.execute_async_script("setTimeout(arguments[0], 50)")
    assert find("#show-path").is_selected() == (browser.execute_script(COLOURED_PIXELS, 5) < whole / 2)


def test_on_a_phone_nothing_is_cut_and_a_tap_shows_a_tip_within_the_window(browser, show, shapes):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 380, "height": 600, "deviceScaleFactor": 1, "mobile": True})
    try:
        find = show(shapes, "lopsided", 13, 5000, "--cap-threads", 1, "--cap-processes", 2)
        assert browser.execute_script("""
            document.querySelectorAll('details').forEach((each) => each.open = true);
            return [...document.querySelectorAll('body *')].filter((each) => {
                const [box, svg] = [each, each.ownerSVGElement].map((part) => part?.getBoundingClientRect());
                return svg
                    ? each.tagName === 'text' && (box.left < svg.left || box.right > svg.right || box.height < 11)
                    : box.right > 380 || (each.clientWidth && each.scrollWidth > each.clientWidth + 1);
            }).map((each) => each.outerHTML.slice(0, 80));""") == []
        x, y = browser.execute_script("""
            scroller.scrollIntoView(false);
            const [lane, , start, length] = run.spans.filter((span) => span[0] === 5).at(-1);
            return [xOf(start + length / 2), topOf(lane + 0.5)];""")
        for kind, points in [("touchStart", [point_at(browser, x, y)]), ("touchEnd", [])]:
            browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
            browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        left, top, right, bottom = browser.execute_async_script("""
            setTimeout(() => arguments[0](['left', 'top', 'right', 'bottom'].map(
                (side) => tip.getBoundingClientRect()[side])), 100)""")
        assert find("#tip").text.startswith("ServerT::Sleep") and 0 <= left < right <= 380 and 0 <= top < bottom <= 600
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_curves_that_coincide_are_both_visible(show, shapes):
    find = show(shapes, "chain", 4, 1000)
    under, over = (float(find(f"#speedup polyline.{name}").value_of_css_property("stroke-width")[:-2])
                   for name in ("more", "same"))
    assert under > 2 * over and find("#speedup polyline.more ~ polyline.same")


def test_the_network_and_the_hosts_choose_the_curve_and_the_map(show, shapes):
    find = show(shapes, "farm", 200, 200)
    curve = find("#hosts polyline.same").get_attribute("points")
    find("#host-count").send_keys("4")
    assert 'P4 ("host4");' in find("#map").text and "P5" not in find("#map").text
    find("#network").send_keys("this")
    assert find("#hosts polyline.same").get_attribute("points") != curve and '"localhost"' in find("#map").text
