import json
import logging
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import gedprep
from gedprep.cli.main import cli
from tests.collect.browsers import free_port, program

pytest_plugins = ["tests.detector_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("GEDPREP_CORPORA")
    if not folder:
        pytest.skip("GEDPREP_CORPORA does not name the folder of real corpora")
    return Path(folder).resolve()


@pytest.fixture
def write(tmp_path):
    """Create a file under tmp_path from text or bytes."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def command(caplog):
    """Run the command line in this process. The result's `log` holds the summary and warnings."""

    def command(*arguments, fails=False):
        caplog.clear()
        with caplog.at_level(logging.INFO, "gedprep"):
            result = CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
        result.log = "\n".join(caplog.messages)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return command


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium under Playwright, kept from reaching out on its own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    flags = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in flags)]
        chromium = playwright.chromium.launch(executable_path=path, args=arguments)
        yield chromium
        chromium.close()


@pytest.fixture
def context(browser):
    """One person's browser, in which no page may raise an error or open a dialog."""
    faults = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        yield context
    assert not faults


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """A stock Firefox under Mozilla's own driver. Playwright drives only its patched build."""
    path, marionette = program("firefox-esr"), pytest.importorskip("marionette_driver.marionette")
    log = tmp_path_factory.mktemp("firefox") / "gecko.log"
    # With no sound card, it would refuse to play.
    prefs = {"media.cubeb.force_mock_context": True}
    driver = marionette.Marionette(bin=path, port=free_port(), headless=True, gecko_log=str(log), prefs=prefs)
    try:
        driver.start_session({"acceptInsecureCerts": True})
        driver.set_window_rect(width=1400, height=1100)
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture(scope="session")
def pocketsphinx():
    pytest.importorskip("pocketsphinx", reason="pocketsphinx is not installed; it has no wheel from Python 3.14")


@pytest.fixture(scope="session")
def resources():
    return Path(__file__).parent.parent / "resources"


@pytest.fixture
def labelled(write, tmp_path):
    """Label a file with this content, and return the table's rows."""

    def labelled(name, content, **settings):
        return list(gedprep.label(write(name, content), tmp_path / "labelled.parquet", jobs=1, **settings).rows())

    return labelled


@pytest.fixture
def paired(labelled):
    """Label one raw source and its correction, and return the row."""

    def paired(source, corrected, **settings):
        return labelled("pair.jsonl", json.dumps({"source": source, "corrected": corrected}), **settings)[0]

    return paired


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
