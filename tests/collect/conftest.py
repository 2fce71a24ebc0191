import numpy as np
import pytest
import soundfile

from benchmarks.collect_rush import Server
from gedprep.collect.app import create_app
from gedprep.collect.leasing import Leases
from gedprep.collect.manifest import read_manifest, store_items
from gedprep.collect.rules import Rules
from gedprep.collect.store import StudyStore
from tests.collect.browsers import PATIENCE_S


class Study:
    """The app in this process, with a clock that the test sets."""

    def __init__(self, manifest, **rules):
        self.now = 1000.0
        items, self.summary = read_manifest(manifest, {}, None)
        self.path = manifest.with_suffix(".sqlite")
        self.store = StudyStore(self.path, create=True)
        store_items(self.store, items, manifest, self.summary)
        self.client = create_app(self.store, Leases(self.store, Rules(**rules), lambda: self.now)).test_client()

    def get(self, address, worker="w", **options):
        return self.client.get(f"/{self.store.secret}/{address}?worker={worker}", buffered=True, **options)

    def post(self, action, worker, **body):
        return self.client.post(f"/{self.store.secret}/{action}?worker={worker}", json=body)

    def next(self, worker, **body):
        return self.post("next", worker, **body).json

    def submit(self, worker, step, **answer):
        unchanged = {"item": step["item"], "transcript": step["source"], "corrected": step["source"]}
        return self.post("submit", worker, **(unchanged | answer))

    def work(self, worker, seconds=10, **answer):
        step = self.next(worker)
        self.now += seconds
        assert self.submit(worker, step, **answer).status_code == 200
        return step


@pytest.fixture
def study(write):
    """Start a study from a manifest's text, or with that many written items."""
    started = []

    def study(manifest, **rules):
        if isinstance(manifest, int):
            manifest = "id,source\n" + "".join(f"i{number},text {number}\n" for number in range(manifest))
        started.append(Study(write("items.csv", manifest), **rules))
        return started[-1]

    yield study
    for each in started:
        each.store.close()


@pytest.fixture
def tone(tmp_path):
    def tone(name, seconds=1, **options):
        soundfile.write(tmp_path / name, 0.3 * np.sin(np.arange(int(16000 * seconds)) / 10), 16000, **options)
        return tmp_path / name

    return tone


@pytest.fixture
def serve():
    started = []

    def serve(manifest, *options):
        started.append(Server(manifest, *options))
        return started[-1]

    yield serve
    for server in started:
        server.kill()


@pytest.fixture(scope="session")
def expect():
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=1000 * PATIENCE_S)
    return expect


@pytest.fixture
def page(context):
    return context.new_page()
