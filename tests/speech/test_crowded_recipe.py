import csv
from pathlib import Path

import pytest

import gedprep

RECIPE = Path(__file__).parents[2] / "pipelines" / "crowded.toml"


@pytest.mark.slow
def test_the_recipe_maps_columns_and_keeps_recordings_together(command, clips, tmp_path):
    corpus = tmp_path / "corpus.csv"
    with corpus.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Clip", "File", "Worker", "Heard", "Fixed"])
        for number, clip in enumerate(clips * 2):
            writer.writerow([number, clip["audio"], "a", clip["text"], clip["text"]])
            writer.writerow([number, clip["audio"], "b", clip["text"].rstrip("."), "So " + clip["text"]])
    columns = {"recording": "Clip", "audio": "File", "annotator": "Worker", "source": "Heard", "corrected": "Fixed"}
    settings = {"corpus": corpus, "syntax_engine": "spacy"} | {f"{role}_column": name for role, name in columns.items()}
    command("run", RECIPE, "-o", tmp_path / "out", *(f"--set={key}={value}" for key, value in settings.items()))
    rows = list(gedprep.open_table(tmp_path / "out" / "crowded.parquet").rows())
    assert len(rows) == 24
    assert {row["fold"] for row in rows} == set(range(10))
    assert len({(row["recording"], row["fold"]) for row in rows}) == 12
    for column in ("xpos", "self_unigram", "complex_score", "start_s", "f0_mean"):
        assert all(any(row[column]) for row in rows)
