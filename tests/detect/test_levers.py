"""What the trainer takes from a table beyond labels, and how models are staged and combined."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import gedprep
from gedprep import GedprepError
from gedprep.core.summary import Summary
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.network import Example
from gedprep.detect.models.transformer import Transformer
from gedprep.detect.settings import change_settings, resolve_settings
from gedprep.detect.training.corpus import training_rows
from gedprep.detect.training.targets import class_shares
from gedprep.detect.training.tuning import calibration


@pytest.fixture
def labeller(small, tmp_path):
    def labeller(name, table, settings=(), **arguments):
        own = small | {"epochs": 1} | dict(settings)
        return gedprep.train(table, tmp_path / name, preset="rei2017", settings=own, **arguments)

    return labeller


def record(model):
    return json.loads((model / "model.json").read_text())["training"]


def probabilities(model, table):
    return np.concatenate([row["probabilities"] for row in gedprep.predict(model, table).rows()])


@pytest.mark.slow
@pytest.mark.parametrize("way", ["context", "passage"])
def test_an_error_that_only_the_sentence_before_shows_is_found(way, save, encoders, tmp_path):
    choose, rows = random.Random(0), []
    for number in range(64):
        first = choose.choice(["old", "busy"])
        rows.append({"tokens": [first], "labels": [0], "document": str(number)})
        rows.append({"tokens": ["late"], "labels": [int(first == "old")], "document": str(number)})
    table, settings = save("t", rows), {"learning_rate": 0.005, "epochs": 8, "batch_size": 16, way: 4}
    model = gedprep.train(table, tmp_path / "m", encoder=encoders["bert"], settings=settings)
    assert [row["predictions"] for row in gedprep.predict(model, table).rows()] == [row["labels"] for row in rows]
    alone = gedprep.predict(model, table, context=False).rows()
    assert len({round(row["probabilities"][0], 2) for row in alone if row["tokens"] == ["late"]}) == 1
    found = gedprep.load_detector(model).check(["old\nlate", "busy\nlate"])
    assert [[finding.text for finding in own] for own in found] == [["late"], []]
    exported = gedprep.export_model(model, tmp_path / "onnx", to="onnx")
    assert probabilities([exported, model], table) == pytest.approx(probabilities(model, table), abs=1e-2)


def test_context_takes_the_place_of_the_preset_s_passages_unless_both_are_asked_for():
    chosen = [resolve_settings("transformer", {"context": size}) for size in ("0", "8")]
    assert [(own.context, own.passage) for own in chosen] == [(0, 96), (8, 0)]
    assert change_settings(chosen[1], {"passage": 50}).context == 0
    with pytest.raises(GedprepError, match="set one of them to 0"):
        resolve_settings("transformer", {"context": 8, "passage": 50})


def test_reading_the_neighbours_of_rows_without_documents_is_reported(trained, save, agreement, command, tmp_path):
    loose = save("loose", [{"tokens": ["We", "was"], "labels": [0, 1]}] * 2)
    for arguments, told in (([loose], True), ([loose, "--no-context"], False), ([save("t", agreement(4))], False)):
        assert (
            "names no documents" in command("predict", trained, *arguments, "-o", tmp_path / "p.parquet").log
        ) == told


@pytest.mark.parametrize("dropped", [True, False])
def test_without_encoder_dropout_two_training_passes_agree(dropped, encoders):
    changes = {"encoder": encoders["roberta"], "dropout": 0, "encoder_dropout": dropped}
    network = Transformer(resolve_settings("transformer", changes), 2, [], []).train()
    batch = [Example(2, network.prepare([{"tokens": ["We", "was"]}], keep=False)[0], [], [])]
    assert torch.equal(network.logits(batch), network.logits(batch)) != dropped


def test_corrections_are_an_objective_and_never_a_feature(labelled, labeller, tmp_path):
    edits = ["1 2|||R:VERB|||Goes", "2 2|||M:PREP|||to", "3 4|||U:ADV|||", "4 5|||UNK|||x", "6 6|||M:PUNCT|||."]
    m2 = "S He go school very x now\n" + "".join(f"A {edit}|||REQUIRED|||-NONE-|||0\n" for edit in edits)
    [row] = labelled("a.m2", m2)
    table = gedprep.open_table(tmp_path / "labelled.parquet")
    code = ColumnCode.parse("corrections:0.5", table, objective=True).fitted([row])
    names = [code.categories[number - 1] if number > 0 else None for number in code.encode(row)]
    assert names == ["=", ">goes", "+to", ">", None, "+."]
    model = labeller("m", table, {"objectives": "corrections,error_types"}, dev=table)
    assert len(gedprep.load_detector(model).network.heads) == 3
    with pytest.raises(GedprepError, match="derives from the corrections"):
        labeller("m", table, {"features": "corrections"}, dev=table)


def test_annotators_and_a_teacher_share_a_token():
    row = {"id": "a", "tokens": list("abcd"), "probabilities": [0.5, 0.5, 0.2, None]}
    same = [row | {"labels": own} for own in ([1, 0, None, None], [0, 0, None, None], [1, None, None, None])]
    np.testing.assert_allclose(class_shares(same, 2, 0), [[1 / 3, 2 / 3], [1, 0], [0, 0], [0, 0]], atol=1e-6)
    np.testing.assert_allclose(class_shares(same[:1], 2, 0.5), [[0.25, 0.75], [0.75, 0.25], [0.8, 0.2], [0, 0]])


def test_soft_labels_teach_the_annotators_share(save, labeller):
    rows = [{"id": "a", "annotator": str(who), "tokens": ["x", "y"], "labels": [0, int(who < 3)]} for who in range(4)]
    dev = save("dev", [{"tokens": ["z"], "labels": [0]}])
    model = labeller(
        "m",
        save("t", rows),
        {"annotators": "soft", "epochs": 100, "patience": 100, "schedule": "linear", "lm_weight": 0},
        dev=dev,
    )
    assert gedprep.load_detector(model).probabilities([["x", "y"]])[0] == pytest.approx([0, 0.75], abs=0.05)


def test_sentences_without_essays_are_held_out_in_runs(save):
    table = gedprep.open_table(save("t", [{"tokens": ["a"], "labels": [0]}] * 2000))
    held = {int(row["id"][2:]) for row in training_rows([table], None, None, None, [], Summary())[1]}
    assert len(held) == 200
    assert held == {number // 10 * 10 + step for number in held for step in range(10)}


def test_a_refit_is_the_same_run_on_train_and_dev(save, agreement, labeller):
    rows, dev = agreement(24), agreement(8)[::-1]
    dev = [row | {"id": f"dev:{at}"} for at, row in enumerate(dev)]
    tables, settings = [save("t", rows), save("dev", dev)], {"threshold": "dev", "singleton_dropout": 0}
    refitted, plain = (
        labeller("a", tables[0], settings | {"refit": True}, dev=tables[1]),
        labeller("b", tables[0], settings, dev=tables[1]),
    )
    assert record(refitted)["dev_scores"] == record(plain)["dev_scores"]
    assert not np.allclose(probabilities(refitted, tables[1]), probabilities(plain, tables[1]))
    with pytest.raises(GedprepError, match="trained on 8"):
        gedprep.evaluate(gedprep.predict(refitted, tables[1]))


def test_averaged_weights_lie_between_those_of_the_steps(save, agreement, labeller):
    table, dev = save("t", agreement(8)), save("dev", [{"tokens": ["a"], "labels": [0]}])
    runs = {"start": {"learning_rate": 1e-12}, "end": {}, "mean": {"averaging": 0.9}}
    start, end, mean = (
        load_file(labeller(name, table, own, dev=dev) / "weights.safetensors") for name, own in runs.items()
    )
    torch.testing.assert_close(mean, {name: start[name].lerp(end[name], 0.9) for name in start})


def test_calibration_recovers_a_known_distortion():
    random = np.random.default_rng(0)
    log_odds = random.normal(-2, 2, 20_000)
    labels = (random.random(20_000) < 1 / (1 + np.exp(-log_odds))).astype(float)
    logits = np.stack([np.zeros(20_000), 2 * (log_odds + 1)], 1)
    assert calibration(logits, labels, shifts=True) == pytest.approx((0.5, 1), abs=0.05)
    assert calibration(logits, labels, shifts=False)[1] == 0


def test_the_saved_model_has_the_dev_scores_of_its_card(save, agreement, labeller):
    dev = save("dev", agreement(60, "dev", seed=1))
    model = labeller("m", save("t", agreement(60)), {"epochs": 3, "threshold": "dev"}, dev=dev)
    scores, saved = gedprep.evaluate(gedprep.predict(model, dev), bootstrap=0), record(model)
    assert saved["calibration"]["shift"]
    assert [scores[name] for name in ("tp", "fp", "fn")] == [saved["dev_scores"][name] for name in ("tp", "fp", "fn")]
    wanted = max(saved["dev_precisions"].values())
    threshold = gedprep.load_detector(model).threshold_for(precision=wanted)
    assert gedprep.evaluate(gedprep.predict(model, dev, threshold=threshold), bootstrap=0)["precision"] == wanted


def test_a_later_stage_may_change_classes_and_objectives(save, agreement, labeller, tmp_path, command):
    table = save("t", agreement(24))
    first = labeller("first", table, {"objectives": "error_types"})
    changes = ["--set", "objectives=fold:onehot", "--set", "learning_rate=1e-9"]
    result = command("train", table, "-o", tmp_path / "m", "--start-from", first, "--classes", 4, *changes)
    assert "for 2 classes, gave way to a new one" in result.log
    assert "for the objective error_types was dropped" in result.log
    before, after = (gedprep.load_detector(model).network for model in (first, tmp_path / "m"))
    torch.testing.assert_close(after.lstm.state_dict(), before.lstm.state_dict())
    assert "predicted_types" in gedprep.predict(tmp_path / "m", table).columns


@pytest.mark.slow
def test_an_ensemble_is_the_mean_and_a_student_inherits_its_rows(save, agreement, labeller):
    tables = [save(name, agreement(24, name)) for name in "ab"]
    members = [labeller("one", tables[0], {"epochs": 4}), labeller("two", tables[1], {"epochs": 4}, classes=4)]
    text = save("text", [{"tokens": row["tokens"], "labels": None} for row in agreement(40, seed=3)])
    mean = np.mean([probabilities(member, text) for member in members], 0)
    np.testing.assert_allclose(probabilities(members, text), mean, atol=1e-6)
    dev = save("dev", [{"tokens": ["a"], "labels": [0]}])
    settings = {"distillation": 1, "epochs": 60, "patience": 60, "schedule": "linear", "lm_weight": 0}
    student = labeller("student", gedprep.predict(members, text), settings, dev=dev)
    assert np.abs(probabilities(student, text) - mean).mean() < 0.02
    with pytest.raises(GedprepError, match="the model trained on"):
        gedprep.evaluate(gedprep.predict(student, tables[1]))
    with pytest.raises(GedprepError, match="`gedprep predict` adds it"):
        labeller("student", tables[0], settings)


def test_repeated_sentences_are_counted_and_flagged(save, labeller, caplog):
    table = save("t", [{"tokens": own.split(), "labels": [0, 1]} for own in ("Dear Sir", "He go")])
    dev = save("dev", [{"tokens": own.split(), "labels": [0, 1]} for own in ("dear SIR", "We goes", "It go")])
    model = labeller("m", table, dev=dev)
    assert record(model)["dev_rows_in_train"] == 1
    assert "dev is the training table" not in caplog.text
    assert [row["text_in_training"] for row in gedprep.predict(model, dev).rows()] == [True, False, False]
    assert [row["text_in_training"] for row in gedprep.predict(model, table).rows()] == [False, False]
    labeller("m", table, dev=table)
    assert "dev is the training table" in caplog.text


def test_a_dropped_head_is_named(save, agreement, encoders, tmp_path, caplog):
    folder = shutil.copytree(encoders["bert"], tmp_path / "tagger")
    transformers.AutoModelForTokenClassification.from_pretrained(folder).save_pretrained(folder)
    for encoder in (encoders["bert"], folder):
        gedprep.train(save("t", agreement(12)), tmp_path / "m", encoder=encoder, settings={"epochs": 1})
        assert ("(BertForTokenClassification) is dropped" in caplog.text) == (encoder == folder)


def test_several_languages_make_one_model_with_a_multilingual_default(save, agreement, labeller):
    tables = [gedprep.open_table(save(lang, agreement(12, lang)), lang=lang) for lang in ("de", "cs")]
    saved = record(labeller("m", tables))
    assert (saved["lang"], saved["languages"]) == ("xx", ["cs", "de"])
    encoders = [resolve_settings("transformer", {}, lang).encoder for lang in ("en", "de", "xx")]
    assert encoders == ["roberta-base", "xlm-roberta-base", "xlm-roberta-base"]
    assert resolve_settings("transformer", {"encoder": "mine"}, "de").encoder == "mine"
