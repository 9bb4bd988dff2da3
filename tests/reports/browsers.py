"""Drives headless Chromium and Firefox with Selenium. Both drivers are found on the PATH, and nothing is downloaded."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from causalarc.grids.colors import PALETTE

PROGRAMS = {"chromium": (["chromium"], "chromedriver"), "firefox": (["firefox-esr", "firefox"], "geckodriver")}
WIDE, NARROW = (1400, 900), (400, 800)

_CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
# Runs before a page's own script.
_RECORD_FAULTS = """() => {
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(`${event.reason}`));
    addEventListener("securitypolicyviolation", (event) => faults.push(`refused: ${event.blockedURI}`));
}"""


def programs_of(name):
    """The browser and its driver, or None."""
    browsers, driver = PROGRAMS[name]
    found = next(filter(None, map(shutil.which, browsers)), None), shutil.which(driver)
    return found if all(found) else None


@contextmanager
def browser(name):
    from selenium import webdriver

    program, driver_program = programs_of(name)
    with TemporaryDirectory() as downloads:
        if name == "chromium":
            options, service, start = webdriver.ChromeOptions(), webdriver.ChromeService, webdriver.Chrome
            for flag in _CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
                options.add_argument(flag)
            options.add_experimental_option("prefs", {"download.default_directory": downloads})
        else:
            options, service, start = webdriver.FirefoxOptions(), webdriver.FirefoxService, webdriver.Firefox
            options.add_argument("-headless")
            for preference in (_FIREFOX_PREFERENCES | {"browser.download.dir": downloads}).items():
                options.set_preference(*preference)
        options.binary_location, options.enable_bidi = program, True

        class OnLoopback(service):
            @property
            def service_url(self):
                return f"http://127.0.0.1:{self.port}"

        with start(options=options, service=OnLoopback(driver_program)) as driver:
            yield Page(driver, Path(downloads))


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        driver.script.add_preload_script(_RECORD_FAULTS)

    def open(self, path, size=WIDE):
        self.driver.get("about:blank")
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get(Path(path).resolve().as_uri())

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_for(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 30, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression="element.textContent"):
        return self.run(f"[...document.querySelectorAll(arguments[0])].map((element) => {expression})", selector)

    def text(self, selector):
        return "".join(self.each(selector))

    def click(self, *selectors):
        for selector in selectors:
            self.find(selector).click()

    def box(self, selector):
        return self.each(selector, "element.getBoundingClientRect().toJSON()")[0]

    def in_view(self, *selectors):
        """Whether the whole of each is in the window, with nothing over it."""
        seen = """(({ left, right, top, bottom, width }) => width > 0 && [top + 4, bottom - 4].every((y) =>
            [left + 4, right - 4].every((x) => element.contains(document.elementFromPoint(x, y)))
        ))(element.getBoundingClientRect())"""
        return all(set(self.each(selector, seen)) == {True} for selector in selectors)

    def grids(self, selector):
        """The grids that are drawn in an element, read back from their shapes and colours."""
        shapes = "[...element.children].map((path) => [path.getAttribute('fill'), path.getAttribute('d')])"
        grids = []
        for paths in self.each(f"{selector} .cells", shapes):
            cells = {
                tuple(map(int, square.split("h")[0].split()))[::-1]: PALETTE.index(fill)
                for fill, squares in paths
                for square in squares.split("M")[1:]
            }
            rows, columns = max(cells)
            grids.append([[cells[y, x] for x in range(columns + 1)] for y in range(rows + 1)])
        return grids

    def choose(self, name, value):
        """Sets a filter of a report."""
        field = self.find(f"#filters [name='{name}']")
        if field.tag_name == "select":
            self.run("[...arguments[0].options].find((option) => option.text === arguments[1])", field, value).click()
        else:
            self.run("(arguments[0].select(), 0)", field)
            field.send_keys(value)

    def wait_for_problem(self, name):
        """Returns the text of its view in a report."""
        self.wait_for(lambda: self.text("#detail h3") == name)
        return self.text("#detail")


@pytest.fixture(scope="module", params=[pytest.param(name, marks=pytest.mark.slow) for name in PROGRAMS])
def started_browser(request):
    if not programs_of(request.param):
        pytest.skip(f"it needs {request.param} and {PROGRAMS[request.param][1]}")
    with browser(request.param) as page:
        yield page


@pytest.fixture
def page(started_browser):
    """Each browser in turn. The page that a test leaves open must have had no fault, and have tried no request."""
    yield started_browser
    faults = started_browser.run("window.faults")
    started_browser.driver.get("about:blank")
    assert faults == []
