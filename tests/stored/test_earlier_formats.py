"""Files that a release wrote, from the bundled samples. They are never rewritten: a new format gets a new folder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import gedprep


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.mark.parametrize("name", ["table.parquet", "table-parts"])
def test_a_table_opens_whole(name, stored, resources, tmp_path):
    table = gedprep.open_table(stored / name)
    assert table.setting("label", "policy") == "default"
    assert next(table.rows())["labels"] == [0, 1, 0, 0, 0, 1, 0, 0]
    assert gedprep.export(table, tmp_path / "t.m2", to="m2").read_bytes() == (resources / "sample.m2").read_bytes()


def test_a_count_store_gives_its_counts(stored, tmp_path):
    table = gedprep.enrich_ngrams(stored / "table.parquet", tmp_path / "t", counts={"old": stored / "counts"}, jobs=1)
    row = next(table.rows())
    assert row["old_unigram"] == [1, 1, 1, 1, 1, 2, 1, 2]
    assert row["old_bigram_1"] == [1] * 7 + [None]
    assert row["old_trigram_1"] == [1] * 6 + [None] * 2


@pytest.mark.parametrize("model", ["labeller", "transformer"])
def test_a_model_predicts_as_it_did(model, stored, tmp_path):
    rows = list(gedprep.predict(stored / model, stored / "table.parquet", tmp_path / "p", device="cpu").rows())
    expected = json.loads((stored / "probabilities.json").read_text())[model]
    assert [row["probabilities"] for row in rows] == [pytest.approx(own, abs=1e-3) for own in expected]
    assert all(row["in_training"] and row["text_in_training"] is None for row in rows)


def test_a_study_keeps_its_submissions(stored, tmp_path):
    assert gedprep.collect_status(stored / "study.sqlite")["workers"]["w"]["codes"] == ["CE5PNHXP"]
    gedprep.collect_export(stored / "study.sqlite", tmp_path / "e.csv")
    assert pd.read_csv(tmp_path / "e.csv")[["annotator", "source", "corrected", "level"]].values.tolist() == [
        ["w", "She go home.", "She goes home.", "A"],
        ["w", "It is fine.", "It is fine.", "B"],
    ]
