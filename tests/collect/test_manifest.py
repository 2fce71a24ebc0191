import socket

import pytest

import gedprep
from gedprep import GedprepError


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("text\nhello\n", "--column source=NAME"),
        ("source\n", "no items"),
        ("audio,source\ngone.wav,hello\n", "line 2: .*gone.wav: the audio is missing"),
        ("audio,source\nitems.csv,hello\n", "line 2: .*cannot be decoded"),
        ("audio,source,segment_start,segment_end\na.wav,hello,5,6\n", "line 2: .*does not hold the segment"),
        ("audio,source\na.wav,hello\na.wav,hallo\n", "line 3: .*also on line 2.*transcripts merge"),
        (f"source\n{'x' * 5001}\n", "line 2: .*limit of 5,000"),
    ],
)
def test_a_bad_manifest_stops_before_anything_is_stored(write, tone, manifest, message):
    tone("a.wav")
    path = write("items.csv", manifest)
    with pytest.raises(GedprepError, match=message):
        gedprep.collect_serve(path, port=0)
    assert not path.with_suffix(".sqlite").exists()


def test_a_study_goes_on_with_a_reordered_and_extended_manifest(study):
    first = study("source\nold\n")
    first.work("w")
    second = study("Source\nnew\nold\nnew\n")
    assert second.store.secret == first.store.secret
    assert [second.work("w")["source"] for _ in range(2)] == ["new", "new"]
    assert second.next("w")["state"] == "finished"


def test_an_item_cannot_change_once_it_was_given_out(study):
    first = study("id,source\na,old\n")
    first.work("w")
    with pytest.raises(GedprepError, match="line 2: item 'a' has changed"):
        study("id,source\na,new\n")
    assert first.next("other")["source"] == "old"


def test_work_on_a_removed_item_is_kept(study, tmp_path):
    study("id,source\na,old\n").work("w")
    second = study("id,source\nb,new\n")
    assert second.next("other")["source"] == "new"
    assert "old" in gedprep.collect_export(second.path, tmp_path / "out.csv").read_text()


def test_a_busy_port_is_explained(write, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command(
            "collect", "serve", write("a.csv", "source\nhi\n"), "--port", taken.getsockname()[1], fails=True
        )
    assert "try another --port" in result.output
