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


def test_an_item_removed_while_it_is_open_is_explained_and_costs_no_skip(study, tone):
    tone("a.wav")
    first = study("id,audio,source\na,a.wav,old\n")
    steps = {worker: first.next(worker) for worker in ("skips", "saves", "reloads")}
    second = study("id,source\nb,new\n", max_skips=0)
    gone = second.get(f"audio/{steps['skips']['item']}", "skips")
    assert (gone.status_code, "removed from the study" in gone.json["error"]) == (410, True)
    assert second.post("skip", "skips", item=steps["skips"]["item"]).status_code == 200
    assert second.submit("saves", steps["saves"]).status_code == 200
    after = [second.next(worker) for worker in steps]
    assert [(step["source"], step["done"], "withdrawn" in step) for step in after] == [
        ("new", 0, True),
        ("new", 1, False),
        ("new", 0, True),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"store": "items.csv"}, "would overwrite"),
        ({"store": "a.wav"}, "would overwrite"),
        ({"max_skips": -1}, "--max-skips must be from 0"),
        ({"completion_url": "example.org/done"}, "starts with https"),
        ({"completion_url": "javascript://a"}, "starts with https"),
        ({"completion_url": "https://example.org/?cc=A", "completion_code": "B"}, "holds the code 'A'"),
    ],
)
def test_bad_settings_are_refused(write, tone, tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    tone("a.wav")
    with pytest.raises(GedprepError, match=message):
        gedprep.collect_serve(write("items.csv", "audio,source\na.wav,hi\n"), port=0, **settings)


def test_a_busy_port_is_explained(write, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command(
            "collect", "serve", write("a.csv", "source\nhi\n"), "--port", taken.getsockname()[1], fails=True
        )
    assert "try another --port" in result.output
