"""SeaweedFS as a real S3 server on loopback, with made-up keys."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack, suppress

import pytest

from gedprep.core.addresses import cache_folder

KEYS = {"writer": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The port, and a client of the test's own."""
    if not (weed := shutil.which("weed")):
        pytest.skip("SeaweedFS's weed is not on PATH")
    s3fs = pytest.importorskip("s3fs")
    folder = tmp_path_factory.mktemp("s3")
    identities = [
        {"name": name, "actions": actions, "credentials": [{"accessKey": name, "secretKey": f"made-up-{name}"}]}
        for name, actions in KEYS.items()
    ]
    (folder / "keys.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3": "true",
        "s3.config": folder / "keys.json",
        "s3.port.iceberg": 0,
        # Or it waits a quarter of a minute for other masters.
        "master.peers": "none",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 32,
        "volume.max": 1000,
        "volume.minFreeSpace": "0",
    }
    arguments = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log, env={"HOME": str(folder)})
    try:
        client = s3fs.S3FileSystem(
            key="writer",
            secret="made-up-writer",
            endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
            use_listings_cache=False,
            client_kwargs={"region_name": "us-east-1"},
            config_kwargs={"signature_version": "s3v4"},
        )
        deadline = time.monotonic() + 60
        while True:
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                break
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield ports["s3.port"], client
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def new_cache(tmp_path_factory):
    """An empty cache, as on another machine, but for the spaCy model."""
    from gedprep.text.spacy_model import find_spacy_model

    model = find_spacy_model()
    is_cached = model.parent == cache_folder().resolve()

    def new_cache():
        folder = tmp_path_factory.mktemp("cache")
        if is_cached:
            (folder / model.name).symlink_to(model)
        return str(folder)

    return new_cache


@pytest.fixture
def s3(server, new_cache, monkeypatch, tmp_path):
    """The test's client, with gedprep's environment set for the same server."""
    port, client = server
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_", "GEDPREP_HOSTS"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "writer",
        "AWS_SECRET_ACCESS_KEY": "made-up-writer",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "GEDPREP_CACHE": new_cache(),
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return client


@pytest.fixture
def new_bucket(s3):
    def new_bucket():
        s3.mkdir(name := f"b{uuid.uuid4().hex[:8]}")
        return f"s3://{name}"

    return new_bucket


@pytest.fixture
def bucket(new_bucket):
    return new_bucket()


class Wire:
    """Stands before the server. It notes each request's head, and drops the connection at those that `drops`.

    It also cuts short as many downloads of Parquet files as `cuts` says.
    """

    def __init__(self, port):
        self.requests, self.drops, self.cuts = [], lambda request: False, 0
        self._port, self.listener = port, socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                if data.startswith((b"GET ", b"HEAD ", b"PUT ", b"POST ", b"DELETE ")):
                    self.requests.append(request := data.partition(b"\r\n\r\n")[0].decode())
                    if self.drops(request):
                        break
                if self.cuts and data.endswith(b"PAR1"):
                    self.cuts -= 1
                    target.sendall(data[:-4])
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
            source.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def wire(server, s3, monkeypatch):
    wire = Wire(server[0])
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{wire.listener.getsockname()[1]}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with wire.listener:
        yield wire
