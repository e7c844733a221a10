"""Real browsers for the tests of pages: Chromium through Playwright, and Firefox through Marionette.

`with tab_in(name) as tab` gives the few actions that both share. A script is a function's text, as in Playwright.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import programs

BROWSERS = ("chromium", "firefox")
PHONE, DESK, HEIGHT = 390, 1280, 800
A4_TEXT_WIDTH = 688  # in pixels, within the margins
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FIREFOX_PREFERENCES = {  # beside Marionette's own, which turn off updates and telemetry
    "marionette.port": 0,  # any that is free, which Firefox then writes into its profile
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.legacyUserProfileCustomizations.stylesheets": True,
}
NO_TOOLBARS = ":root { min-width: 0 !important } #navigator-toolbox { display: none !important }"
# The tables that are wider than their place, so that some of their cells are cut or out of sight.
CUT_TABLES = """() => [...document.querySelectorAll("table")].filter(table => table.checkVisibility()).filter(table => {
  const edge = Math.min(table.parentElement.getBoundingClientRect().right, document.documentElement.clientWidth);
  const isCut = cell => cell.getBoundingClientRect().right > edge + 1 || cell.scrollWidth > cell.clientWidth + 1;
  return [...table.querySelectorAll("tbody th, tbody td")].some(isCut);
}).map(table => table.innerText.slice(0, 60))"""


class Chromium:
    def __init__(self, page):
        self.page = page  # Playwright's own, for what only it can do, such as printing

    def open(self, path, width=DESK):
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto(Path(path).as_uri())

    def back(self):
        self.page.go_back()

    def evaluate(self, script, argument=None):
        return self.page.evaluate(script, argument)

    def click(self, selector):
        self.page.click(selector)

    def press(self, *keys):
        """Each is a letter, or Tab, Enter, ArrowUp and so on."""
        for key in keys:
            self.page.keyboard.press(key)


class Firefox:
    def __init__(self, client):
        self.client = client

    def open(self, path, width=DESK):
        self.client.set_window_rect(width=width, height=HEIGHT)
        self.client.navigate(Path(path).as_uri())
        assert self.evaluate("() => innerWidth") == width

    def back(self):
        self.client.go_back()

    def evaluate(self, script, argument=None):
        return self.client.execute_script(f"return ({script})(arguments[0]);", [argument], sandbox=None)

    def click(self, selector):
        self.client.find_element("css selector", selector).click()

    def press(self, *keys):
        from marionette_driver.keys import Keys

        presses = self.client.actions.sequence("key", "keyboard")
        for key in keys:
            code = key if len(key) == 1 else getattr(Keys, key.removeprefix("Arrow").upper())
            presses.key_down(code).key_up(code)
        presses.perform()


@contextmanager
def _chromium():
    from playwright.sync_api import sync_playwright

    how = {"executable_path": programs.program("chromium"), "args": CHROMIUM_FLAGS}
    with sync_playwright() as playwright, playwright.chromium.launch(**how) as browser:
        yield Chromium(browser.new_page())


@contextmanager
def _firefox():
    command = [programs.program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile"]
    from marionette_driver.marionette import Marionette

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        profile = Path(folder)
        (profile / "chrome").mkdir()
        (profile / "chrome" / "userChrome.css").write_text(NO_TOOLBARS)  # or a window cannot be as narrow as a phone
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items())
        (profile / "user.js").write_text("\n".join(lines))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, folder], env=os.environ | {"HOME": folder}, **quiet) as firefox:
            try:
                port = profile / "MarionetteActivePort"
                for _ in range(1200):
                    if port.exists() and port.read_text():
                        break
                    assert firefox.poll() is None, "Firefox stopped"
                    time.sleep(0.1)
                client = Marionette(port=int(port.read_text()))
                client.start_session()
                yield Firefox(client)
                client.delete_session()
            finally:
                firefox.terminate()


def tab_in(browser):
    return {"chromium": _chromium, "firefox": _firefox}[browser]()
