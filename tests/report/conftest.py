import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from evalspec.cli import cli

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Runs a spec once for each set of options, and gives the path of its report."""

    def build(spec, *runs):
        place = [str(spec), "--out", str(tmp_path_factory.mktemp("out"))]
        for options in runs or [[]]:
            result = CliRunner().invoke(cli, ["run", *place, *options])
            assert result.exit_code in (0, 1), result.stderr
        result = CliRunner().invoke(cli, ["report", *place])
        assert result.exit_code == 0, result.stderr
        return Path(result.stdout.strip())

    return build


# Playwright keeps an event loop running while it is open, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH: apt install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page complains, or asks for anything but itself."""
    context, faults = browser.new_context(offline=True), []

    def open_page(file, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda asked: asked.url == file.as_uri() or faults.append(asked.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []
