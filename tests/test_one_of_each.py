"""Rules that several stages share, tried in each of them."""

import re
from pathlib import Path

import pytest

import gedprep
from gedprep.collect.manifest import read_manifest
from gedprep.core.summary import Summary
from gedprep.detect.training.corpus import training_rows
from gedprep.recipes.plan import read_plan
from gedprep.speech.recordings import locate_audio
from gedprep.table import Step

SPEECH = Path(gedprep.__file__).parent / "sample" / "speech"


def test_a_run_is_the_same_however_its_files_are_named(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [write("a.m2", "S a\n"), Path("a.m2"), Path("../", tmp_path.name, "a.m2"), write("b.m2", "S a\n")]
    *same, other = (Step.of("label", {"model": path}, inputs=[path]).fingerprint() for path in paths)
    assert len(set(same)) == 1
    assert other not in same


def test_a_pipeline_finds_an_encoder_beside_itself(write, tmp_path):
    weights = write("recipe/elmo/options.json", "{}").parent
    write("recipe/t.parquet", "")
    recipe = write("recipe/p.toml", '[[stage]]\nrun = "train"\ntables = "t.parquet"\nencoder = "elmo:elmo"\n')
    (stage,) = read_plan(recipe, tmp_path / "out", {})
    assert stage.arguments["encoder"] == f"elmo:{weights}"
    assert weights in stage.inputs


@pytest.mark.parametrize("nothing", ["", " ", None])
def test_an_empty_recording_is_no_group_and_an_id_is_never_parted(save, nothing):
    rows = [
        {
            "id": str(id),
            "annotator": str(who),
            "tokens": ["a"],
            "labels": [0],
            "recording": f"r{id}" if who and id % 2 else nothing,
        }
        for id in range(60)
        for who in range(2)
    ]
    table = gedprep.open_table(save("t", rows))
    folds = list(gedprep.split(table, folds=3).rows())
    assert [sum(row["fold"] == fold for row in folds) for fold in range(3)] == [40, 40, 40]
    assert len({(row["id"], row["fold"]) for row in folds}) == 60
    train, dev = training_rows([table], None, None, None, [], Summary())
    assert len(dev) == 12
    assert not {row["id"] for row in train} & {row["id"] for row in dev}


def test_an_audio_path_from_windows_is_found(write, save, tmp_path):
    audio = write("clips/a.ogg", (SPEECH / "synthetic-1.ogg").read_bytes())
    sheet = write("items.csv", "recording,source,audio\nr,a b,clips\\a.ogg\n")
    assert next(gedprep.label(sheet, lang="xx").rows())["audio"] == str(audio)
    assert read_manifest(sheet, {}, None)[0][0].audio == audio
    assert ",clips/a.ogg," in gedprep.merge_transcripts(sheet, tmp_path / "merged.csv", vote=True).read_text()
    stored = "C:\\study\\clips\\a.ogg"
    move, _ = locate_audio(gedprep.open_table(save("t", [{"tokens": ["a"], "audio": stored}])), tmp_path)
    assert move(stored) == str(audio)


def test_no_pattern_repeats_a_group_possessively():
    # Python before 3.11.5, as in Debian 12, matches `(?:...)*+` wrongly. `(?>(?:...)*)` means the same, and works.
    sources = Path(gedprep.__file__).parent.rglob("*.py")
    possessive = re.compile(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+")
    assert [path.name for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
