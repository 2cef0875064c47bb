"""vs_code_session.py CODE_SERVER VSIX CAP_LSP: mends x.pc by its code action, saves it, and goes to a definition.

It runs in namespaces of its own, whose processes all end with it.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import Keys


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def serve(code_server, extension, language_server):
    Path("data/Machine").mkdir(parents=True)
    Path("data/Machine/settings.json").write_text(json.dumps({"cap.server": language_server}))
    Path("data/User").mkdir(parents=True)
    Path("data/User/settings.json").write_text(json.dumps({"workbench.startupEditor": "none",
                                                           "chat.disableAIFeatures": True,
                                                           "telemetry.telemetryLevel": "off", "files.autoSave": "off"}))
    command = [code_server, "--user-data-dir", Path("data").resolve(), "--extensions-dir", Path("extensions").resolve()]
    os.environ["EXTENSIONS_GALLERY"] = "{}"
    subprocess.run([*command, "--install-extension", extension], check=True)
    with open("log", "w") as log:
        subprocess.Popen([*command, "--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry",
                          "--disable-update-check", "--disable-workspace-trust"], stdout=log, stderr=log)
    return eventually(lambda: re.search(r"http://127.0.0.1:\d+", Path("log").read_text()))[0]


def shown(selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent + ' ').join('')"
    return browser.execute_script(script, selector).replace("\xa0", " ")


def press(*chord):
    actions = webdriver.ActionChains(browser)
    for key in chord:
        actions.key_down(key)
    for key in reversed(chord):
        actions.key_up(key)
    actions.perform()


def press_until(chord, condition):
    """VS Code ignores a key that comes before it is ready for it."""
    def attempt():
        press(Keys.ESCAPE)
        press(*chord)
        return any(condition() or time.sleep(0.2) for _ in range(15))
    eventually(attempt)


def next_problem_says(text):
    eventually(lambda: shown(".squiggly-error"))
    press_until([Keys.F8], lambda: text in shown(".marker-widget"))


assert not any(name.startswith(("e", "w")) for _, name in socket.if_nameindex()), "this is not a new network"
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
address = serve(*sys.argv[1:])
options = webdriver.ChromeOptions()
for flag in ("--headless", "--no-sandbox", "--no-proxy-server", "--disable-dev-shm-usage", "--window-size=1400,800"):
    options.add_argument(flag)
browser = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(shutil.which("chromedriver")))
try:
    browser.get(f'{address}/?payload=[["openFile","vscode-remote://{address[7:]}{Path("x.pc").resolve()}"]]')
    next_problem_says("did you mean 'Square'")
    press_until([Keys.CONTROL, "."], lambda: "Write 'Square'" in shown(".action-widget"))
    press(Keys.ENTER)
    eventually(lambda: "Sqare" not in shown(".view-line"))
    press_until([Keys.CONTROL, "s"], lambda: "Sqare" not in Path("x.pc").read_text())
    press_until([Keys.F12], lambda: "Ln 2, Col 31" in shown(".statusbar"))
    eventually(lambda: "WorkerT" in shown(".breadcrumbs-control"))
    next_problem_says("missing")
finally:
    browser.save_screenshot("last.png")
    browser.quit()
