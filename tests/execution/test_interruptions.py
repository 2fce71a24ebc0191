"""Real processes, stopped part-way."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import gedprep
from gedprep.execution.workers import IDLE_TIMEOUT_S

PAIRS = 12_000


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Settings for `label`, and the table that an undisturbed run in one process gives."""
    folder = tmp_path_factory.mktemp("corpus")
    chance = random.Random(0)
    sources = [[f"wort{chance.randrange(5000)}" for _ in range(12)] for _ in range(PAIRS)]
    (folder / "s.txt").write_text("".join(" ".join(words) + "\n" for words in sources))
    (folder / "c.txt").write_text("".join(" ".join([*words[1:6], "neu", *words[7:]]) + "\n" for words in sources))
    settings = {"source": folder / "s.txt", "corrected": folder / "c.txt", "lang": "de"}
    return settings, gedprep.label(None, folder / "whole.parquet", jobs=1, **settings)


@pytest.fixture
def start(corpus, tmp_path):
    started = []

    def start(*flags, **options):
        given = [text for name, value in corpus[0].items() for text in (f"--{name}", str(value))]
        arguments = [sys.executable, "-m", "gedprep", "label", *given, "-o", str(tmp_path / "t.parquet"), *flags]
        started.append(
            subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)
        )
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def wait_for_parts(process, folder):
    while len(list(folder.glob(".t.parquet.partial/*/*.arrow"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def check_stopped_cleanly_and_continues(process, start, corpus, tmp_path, message):
    log = process.communicate()[1]
    assert process.returncode != 0
    assert message in log
    assert "Traceback" not in log
    check_continues(start, corpus, tmp_path)


def check_continues(start, corpus, tmp_path):
    assert not (tmp_path / "t.parquet").exists()
    assert "continuing from" in start("--jobs", "2").communicate()[1]
    assert (tmp_path / "t.parquet").read_bytes() == corpus[1].path.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_sigterm(start, corpus, tmp_path, stop):
    process = start("--jobs", "2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_parts(process, tmp_path)
    os.killpg(process.pid, stop)
    check_stopped_cleanly_and_continues(process, start, corpus, tmp_path, "Aborted")


@pytest.mark.slow
def test_a_killed_worker(start, corpus, tmp_path):
    process = start("--jobs", "2")
    wait_for_parts(process, tmp_path)
    next(child for child in psutil.Process(process.pid).children() if "tracker" not in " ".join(child.cmdline())).kill()
    check_stopped_cleanly_and_continues(process, start, corpus, tmp_path, "a worker process died")


@pytest.mark.slow
def test_workers_end_with_a_killed_parent(start, corpus, tmp_path):
    process = start("--jobs", "2")
    wait_for_parts(process, tmp_path)
    children = psutil.Process(process.pid).children()
    assert sum("tracker" not in " ".join(child.cmdline()) for child in children) == 2
    process.kill()
    deadline = time.monotonic() + IDLE_TIMEOUT_S / 2
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert process.wait() == -signal.SIGKILL
    check_continues(start, corpus, tmp_path)


@pytest.mark.slow
def test_no_room_for_the_output(start, corpus, tmp_path, monkeypatch):
    # The limit would cut Python's own cache files short too.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    room = corpus[1].path.stat().st_size // 2
    process = start("--jobs", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    check_stopped_cleanly_and_continues(process, start, corpus, tmp_path, "File too large")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker(start, corpus, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        process = start("--scheduler", cluster.scheduler_address)
        wait_for_parts(process, tmp_path)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        log = process.communicate()[1]
        assert process.returncode == 0, log
        assert (tmp_path / "t.parquet").read_bytes() == corpus[1].path.read_bytes()

        here = gedprep.enrich_ngrams(corpus[1], tmp_path / "here.parquet", self_counts=True, jobs=1)
        there = gedprep.enrich_ngrams(
            corpus[1], tmp_path / "there", self_counts=True, scheduler=cluster.scheduler_address
        )
        assert there.to_arrow() == here.to_arrow()


def test_typed_m2_and_help_import_nothing_heavy(resources, tmp_path):
    for arguments, spared in [
        (["label", resources / "sample.m2", "-o", tmp_path / "t.parquet"], {"spacy", "torch"}),
        (["--help"], {"spacy", "torch", "pandas", "pyarrow", "numpy"}),
    ]:
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "gedprep", *arguments],
            capture_output=True,
            text=True,
            check=True,
        )
        assert not spared & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
