import logging
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from gedprep.cli.main import cli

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
