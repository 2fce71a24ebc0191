from pathlib import Path

import parselmouth
import pytest
from parselmouth.praat import call

import gedprep


def tiers(path):
    """As Praat reads them."""
    grid = parselmouth.read(str(path))
    return {
        call(grid, "Get tier name", tier): [
            label
            for place in range(1, call(grid, "Get number of intervals", tier) + 1)
            if (label := call(grid, "Get label of interval", tier, place))
        ]
        for tier in range(1, call(grid, "Get number of tiers") + 1)
    }


def word(text, start, **columns):
    return {"tokens": [text], "labels": [0], "start_s": [start], "end_s": [start + 1.0], **columns}


def test_praat_reads_words_labels_and_types(table_of, tmp_path):
    row = {
        "recording": "a",
        "tokens": ["he", "'s", 'ca"fé', ",", "go"],
        "labels": [0, 1, 0, 1, None],
        "error_types": [None, "U:CONTR", None, "U:PUNCT", None],
        "start_s": [0.5, 0.5, 1.0, None, 1.9],
        "end_s": [1.0, 1.0, 2.0, None, 3.0],
    }
    folder = gedprep.export(table_of([row]), tmp_path / "out", to="textgrid")
    assert tiers(folder / "a.TextGrid") == {
        "words": ["he's", 'ca"fé', "go"],
        "labels": ["i", "c", "NA"],
        "types": ["U:CONTR"],
    }


def test_segments_share_tiers_and_rival_transcripts_do_not(table_of, tmp_path):
    rows = [word("two", 2.0), word("one", 0.0), word("won", 0.5), word("uno", 0.0, annotator='b"')]
    folder = gedprep.export(table_of([{**row, "recording": "a"} for row in rows]), tmp_path / "out", to="textgrid")
    words = {name: labels for name, labels in tiers(folder / "a.TextGrid").items() if name.endswith("words")}
    assert words == {"0 - words": ["one", "two"], "0 (2) - words": ["won"], 'b" - words': ["uno"]}


def test_names_stay_apart_and_inside_the_folder(table_of, tmp_path):
    rows = [word("w", 0.0, audio=f"/corpus/{name}") for name in ("anna/1.wav", "ben/1.wav", "ben/1.flac")]
    folder = gedprep.export(table_of([*rows, word("w", 0.0, recording="../x")]), tmp_path / "out", to="textgrid")
    written = {path.relative_to(folder).as_posix() for path in tmp_path.rglob("*.TextGrid")}
    assert written == {"anna/1.TextGrid", "ben/1.TextGrid", "ben/1~2.TextGrid", "_._x.TextGrid"}


def test_a_table_without_times_is_refused(table_of, tmp_path):
    with pytest.raises(gedprep.GedprepError, match="enrich timing"):
        gedprep.export(table_of([{"tokens": ["w"], "labels": [0]}]), tmp_path / "out", to="textgrid")


def test_from_the_sample_to_textgrids_and_back(command, clips, tmp_path):
    sample = Path(clips[0]["audio"]).with_name("transcripts.csv")
    command("label", sample, "-o", tmp_path / "labelled", "--policy", "speech", "--jobs", 1)
    command("enrich", "timing", tmp_path / "labelled", "-o", tmp_path / "timed", "--jobs", 1)
    command("enrich", "prosody", tmp_path / "timed", "-o", tmp_path / "measured", "--normalize-by", "speaker")
    command("export", tmp_path / "measured", "--to", "textgrid", "-o", tmp_path / "grids")
    assert "R:VERB:SVA" in tiers(tmp_path / "grids" / "synthetic-2.TextGrid")["types"]
    command("enrich", "timing", tmp_path / "labelled", "-o", tmp_path / "again", "--timings", tmp_path / "grids")
    measured, again = (
        gedprep.open_table(tmp_path / name).to_arrow(["start_s", "end_s"]) for name in ("measured", "again")
    )
    assert measured == again
