"""How addresses are read, and the kinds other than S3."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import gedprep
from gedprep.core.addresses import as_addresses
from gedprep.speech.recordings import locate_audio

pytest.importorskip("fsspec")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GEDPREP_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("s3://b/year=2024/a b?.m2", "s3://b/year=2024/a b?.m2"),
        ("S3A://b/x/../../../y/", "s3://b/y"),
        ("s3://key:se/cr+et@b/x", "s3://b/x"),
        ("https://me:p@ss@host:8080/a@b.csv?sig=1/2", "https://host:8080/a@b.csv"),
        ("https://host:8080/a@b.csv", "https://host:8080/a@b.csv"),
        ("https://token@host/a", "https://host/a"),
        ("az://box/a?sv=1&sig=2", "az://box/a"),
        ("abfs://box@account/a", "abfs://box@account/a"),
        ("hf://datasets/org/name@v1/a.csv", "hf://datasets/org/name@v1/a.csv"),
    ],
)
def test_an_address_as_it_is_shown(given, shown):
    assert as_addresses(Path(given)) == shown


def test_a_password_reaches_the_server_alone(resources, command):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *details):
            pass

        def send_head(self):
            if self.headers["Authorization"] != f"Basic {base64.b64encode(b'me:made-up').decode()}":
                return self.send_error(401)
            return super().send_head()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=resources)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        plain = f"http://127.0.0.1:{server.server_port}/sample.m2"
        secret = plain.replace("//", "//me:made-up@")
        read = command("label", secret, "-o", "t.parquet")
        refused = command("label", secret.replace("me:", "you:"), "-o", "u.parquet", fails=True)
        written = command("export", "t.parquet", "--to", "m2", "-o", secret + ".new", fails=True)
        misused = command("stats", "t.parquet", secret, fails=True)
        server.shutdown()
    table = gedprep.open_table("t.parquet")
    assert list(table.rows()) == list(gedprep.label(resources / "sample.m2").rows())
    assert table.provenance[0]["inputs"][0]["path"] == plain
    assert refused.output.startswith(f"Error: {plain}: access is refused")
    assert written.output == f"Error: {plain}.new: nothing can be written to this kind of address\n"
    assert "made-up" not in read.log + refused.output + misused.output + repr(table.provenance)


@pytest.mark.parametrize("scheme", ["memory", "local", "file"])
def test_other_file_systems(scheme, resources, tmp_path):
    """`local` stands for those with real folders and renames, such as SFTP."""
    expected, folder = gedprep.label(resources / "sample.m2"), f"{scheme}://{tmp_path}/new"
    for name in ("t.parquet", "parts") * 2:
        expected.save(f"{folder}/{name}")
        assert list(gedprep.open_table(f"{folder}/{name}").rows()) == list(expected.rows())
    assert Path("new/parts/part-00000.parquet").is_file() == (scheme != "memory")


def test_an_address_in_a_sheet_is_kept_and_not_followed(write):
    sheet = write("a.csv", "source,corrected,audio\nHe go.,He goes.,https://me:made-up@127.0.0.1:9/a.wav?sig=1\n")
    table = gedprep.label(sheet, lang="xx", jobs=1)
    assert [row["audio"] for row in table.rows()] == ["https://127.0.0.1:9/a.wav"]
    with pytest.raises(gedprep.GedprepError, match="none of its recordings was found"):
        locate_audio(table, None)
