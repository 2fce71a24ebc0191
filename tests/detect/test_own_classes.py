"""`--classes own`: a table's types as they are, through every command that reads classes."""

import json

import pytest

import gedprep
from gedprep import GedprepError
from gedprep.detect.essays import Finding
from gedprep.serving.wording import message_of

RENAMED = {"R:VERB:SVA": "Kongruenz", "U:DET": "U:ART"}
OWN_M2 = "S She go glorp\nA 1 2|||SVA|||goes|||REQUIRED|||-NONE-|||0\nA 2 3|||Um|||glorp|||REQUIRED|||-NONE-|||0\n\n"
QUICK = {"learning_rate": 0.005, "epochs": 14, "batch_size": 8}


def renamed(rows, names=RENAMED):
    return [row | {"error_types": list(map(names.get, row["error_types"]))} for row in rows]


@pytest.fixture
def table(save, agreement):
    return save("train", renamed(agreement(80)))


@pytest.mark.slow
def test_train_predict_score_check_and_export_model(table, save, agreement, encoders, command, tmp_path):
    model = gedprep.train(table, tmp_path / "model", encoder=encoders["roberta"], classes="own", settings=QUICK)
    gold, predicted = save("test", renamed(agreement(30, "test", seed=1))), tmp_path / "predicted.parquet"
    command("predict", model, gold, "-o", predicted, "--classes", "own")
    typed = gedprep.evaluate(predicted, bootstrap=0)["multiclass"]
    assert (typed["classes"], list(typed["by_class"])) == ("own", ["Kongruenz", "U:ART"])
    assert typed["by_class"]["U:ART"]["f05"] > 0.8
    assert "own classes" in command("evaluate", gold, "--predictions", predicted, "--classes", "own").output
    assert (
        "trained with --classes own, not 55"
        in command("predict", model, gold, "-o", predicted, "--classes", 55, fails=True).output
    )
    cautious = gedprep.predict(model, gold, tmp_path / "cautious.parquet", threshold=1).paths[0]
    assert "U:ART" in command("compare", gold, predicted, cautious).output

    sentence = " ".join(next(row for row in agreement(30) if "U:DET" in row["error_types"])["tokens"])
    for folder in (model, *(gedprep.export_model(model, tmp_path / to, to=to) for to in ("transformers", "onnx"))):
        detector = gedprep.load_detector(folder)
        assert detector.class_names == ("c", "Kongruenz", "U:ART")
        assert ("the", "U:ART", False) in [(each.text, each.type, each.missing) for each in detector.check(sentence)]
    assert json.loads((tmp_path / "transformers/config.json").read_text())["id2label"]["1"] == "Kongruenz"


def test_one_type_is_still_a_type(save, agreement, labeller):
    table = save("one", renamed(agreement(24), dict.fromkeys(RENAMED, "Fehler")))
    predicted = gedprep.predict(labeller("m", table, {"epochs": 1}, classes="own"), table, threshold=0)
    assert {name for row in predicted.rows() for name in row["predicted_types"]} == {"Fehler"}


def test_a_later_stage_keeps_the_output_layer_only_if_it_has_every_type(table, save, agreement, labeller, tmp_path):
    first = labeller("first", table, {"epochs": 1}, classes="own")
    for types, expected in [(("U:ART", "U:ART"), ("Kongruenz", "U:ART")), (("A", "B"), ("A", "B"))]:
        later = save("later", renamed(agreement(24), dict(zip(RENAMED, types, strict=True))))
        model = gedprep.train(later, tmp_path / "second", start_from=first, settings={"epochs": 1})
        assert gedprep.load_detector(model).class_names == ("c", *expected)
    # The third has as many classes as the first, and they mean other things.
    assert gedprep.load_detector([first, model]).class_names == ("c", "i")


@pytest.mark.parametrize(("classes", "message"), [(2, "prediction of no type"), (4, "not the table's own types")])
def test_a_coarser_model_is_not_scored_on_whole_types(classes, message, save, agreement, labeller):
    table = save("t", agreement(24))
    predicted = gedprep.predict(labeller("m", table, {"epochs": 1}, classes=classes), table, threshold=0)
    with pytest.raises(GedprepError, match=message):
        gedprep.evaluate(predicted, classes="own", allow_training_rows=True)


def test_other_types_are_pointed_to_own(table, tmp_path):
    with pytest.raises(GedprepError, match="give --classes own"):
        gedprep.train(table, tmp_path / "m", preset="rei2017", classes=25)


def test_types_of_two_schemes_are_not_learnt_together(write, tmp_path):
    m2 = write("own.m2", OWN_M2)
    tables = [gedprep.label(m2, tmp_path / "a.parquet", lang="xx")]
    tables.append(gedprep.label(m2, tmp_path / "b.parquet", lang="xx", retype=True, jobs=1))
    with pytest.raises(GedprepError, match=r"different schemes \(--tagger given in"):
        gedprep.train(tables, tmp_path / "m", preset="rei2017", classes="own")


def test_a_type_cannot_be_the_correct_class(save, agreement, tmp_path):
    table = save("t", renamed(agreement(24), dict.fromkeys(RENAMED, "c")))
    with pytest.raises(GedprepError, match="cannot name a class of errors"):
        gedprep.train(table, tmp_path / "m", preset="rei2017", classes="own")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("R:DET:FORM", "This may be the wrong determiner form"),
        ("Kongruenz", "This word may be wrong, or something may be missing before it: Kongruenz"),
    ],
)
def test_a_finding_of_any_type_is_worded(name, message):
    assert message_of(Finding(0, 1, "a", 0.5, name)) == message


def test_export_writes_the_types_and_masks_what_was_not_corrected(write, tmp_path):
    written = gedprep.export(gedprep.label(write("own.m2", OWN_M2)), tmp_path / "x.tsv", to="tsv", classes="own")
    assert written.read_text() == "She\tc\ngo\tSVA\nglorp\tNA\n\n"


@pytest.mark.slow
def test_a_dataset_has_them_as_class_labels(write, tmp_path):
    datasets = pytest.importorskip("datasets")
    folder = gedprep.export(gedprep.label(write("own.m2", OWN_M2)), tmp_path / "dataset", to="hf", classes="own")
    (rows,) = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache")).values()
    assert rows.features["labels"].feature.names == ["c", "SVA"]
    assert rows[0]["labels"] == [0, 1, None]
