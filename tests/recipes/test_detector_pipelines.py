import csv
from pathlib import Path

import pyarrow as pa
import pytest

import gedprep
from gedprep.recipes.plan import read_plan

PIPELINES = Path(__file__).parents[2] / "pipelines"
SAMPLE = Path(gedprep.__file__).parent / "sample/written.csv"
TSV = "They\tc\nwas\ti\n\nWe\tc\nare\tc\n\nHe\tc\ngo\ti\n"


@pytest.mark.parametrize("name", ["rei-labels", "multiged"])
def test_a_recipe_s_arguments_are_those_of_its_stages(name, write, tmp_path):
    for file in ("fce-public.train.original.tsv", "fce-public.test.original.tsv", "de_train.tsv", "de_dev.tsv"):
        write(file, TSV)
    recipe, known = PIPELINES / f"{name}.toml", {"labels": tmp_path, "corpus": tmp_path / "de"}
    settings = {key: value for key, value in (known | {"lang": "de"}).items() if f"${{{key}}}" in recipe.read_text()}
    assert read_plan(recipe, tmp_path / "out", settings)[-1].run == "evaluate"


@pytest.fixture
def data(tmp_path):
    rows = gedprep.label(SAMPLE, jobs=1).to_arrow()
    parts = {"fce-train": rows[:50], "wi-train": rows[50:80], "fce-dev": rows[80:90], "fce-test": rows[90:]}
    parts |= dict.fromkeys(("conll2014", "jfleg-test", "wi-dev"), rows[90:]) | {"repeated": rows[49:51]}
    for name, part in parts.items():
        gedprep.open_table(part).save(tmp_path / f"data/{name}.parquet")
    return tmp_path / "data"


def seen(predictions):
    return [row["in_training"] or row["text_in_training"] for row in gedprep.open_table(predictions).rows()]


@pytest.mark.slow
def test_the_best_recipe_runs_in_miniature_and_trains_on_no_test_sentence(data, write, encoders, tmp_path):
    sentences = gedprep.open_table(data / "repeated.parquet").to_arrow()["tokens"].to_pylist()
    repeated = "\n".join("".join(f"{token}\tc\n" for token in tokens) for tokens in sentences)
    labels = write("labels/fce-public.test.original.tsv", repeated).parent
    settings = {"data": data, "labels": labels, "encoder": encoders["bert"]}
    outputs = gedprep.run(PIPELINES / "best-detector.toml", tmp_path / "out", settings=settings, jobs=1)
    assert seen(outputs["rei-predictions"]) == [False, False]
    assert len(gedprep.load_detector(outputs["model"]).record["started_from"]) == 1


@pytest.mark.slow
def test_so_does_the_staged_recipe(data, encoders, tmp_path):
    tables = {"target": "fce-train", "other": "wi-train", "dev": "fce-dev", "test": "repeated"}
    settings = {name: data / f"{table}.parquet" for name, table in tables.items()} | {"encoder": encoders["bert"]}
    outputs = gedprep.run(PIPELINES / "staged-detector.toml", tmp_path / "out", settings=settings, jobs=1)
    assert seen(outputs["predictions"]) == [False, False]
    assert len(gedprep.load_detector(outputs["model"]).record["started_from"]) == 2


@pytest.mark.slow
def test_clean_text_alone_gives_an_exported_detector_with_suggestions(write, encoders, tmp_path):
    with SAMPLE.open(encoding="utf-8") as sample:
        text = write("clean.txt", "\n".join(row["corrected"] for row in csv.DictReader(sample)))
    settings = {"text": text, "encoder": encoders["bert"]}
    outputs = gedprep.run(PIPELINES / "no-corpus.toml", tmp_path / "out", settings=settings, jobs=1)
    trained, exported = (gedprep.load_detector(outputs[name]) for name in ("model", "detector"))
    assert trained.record["corpora"] == ["clean.txt"]
    assert trained.settings.false_alarm_rate == 0.02
    assert exported.threshold == trained.threshold
    assert exported.suggester.types == trained.suggester.types != []
    assert exported.check("She go home.", threshold=0)


@pytest.mark.slow
def test_text_features_reach_the_trainer(write, small, tmp_path):
    rows = gedprep.label(SAMPLE, jobs=1).to_arrow()
    # Enough documents for the sample to fill ten folds.
    train = pa.concat_tables([rows[:80]] * 3).drop_columns(["id", "document"])
    train = train.append_column("id", [list(map(str, range(240)))]).append_column(
        "document", [list(map(str, range(240)))]
    )
    for name, part in {"train": train, "dev": rows[80:90], "test": rows[90:]}.items():
        gedprep.open_table(part).save(tmp_path / f"data/fce-{name}.parquet")
    settings = {"data": tmp_path / "data", "native": write("native.txt", "She goes to school.\nWe went home.\n")}
    outputs = gedprep.run(PIPELINES / "text-features.toml", tmp_path / "rich", settings=settings, jobs=1)
    assert set(gedprep.open_table(outputs["folds"]).to_arrow()["fold"].to_pylist()) == set(range(10))

    recipe = write("e.toml", "keep_models = true\n" + (PIPELINES / "experiments/features-on-fce.toml").read_text())
    settings = {f"train.{name}": value for name, value in small.items()} | {
        "train.epochs": 1,
        "rich": tmp_path / "rich",
    }
    results = gedprep.experiment(recipe, tmp_path / "results", settings=settings, variants=["All features"])
    (card,) = results.rglob("model.json")
    assert {"deprel", "native_trigram_2", "native_log10p", "complex"} <= {*gedprep.load_detector(card.parent).columns}


def test_a_pipeline_finds_an_encoder_beside_itself(write, tmp_path):
    weights = write("recipe/elmo/options.json", "{}").parent
    write("recipe/t.parquet", "")
    recipe = write("recipe/p.toml", '[[stage]]\nrun = "train"\ntables = "t.parquet"\nencoder = "elmo:elmo"\n')
    (stage,) = read_plan(recipe, tmp_path / "out", {})
    assert stage.arguments["encoder"] == f"elmo:{weights}"
    assert weights in stage.inputs
