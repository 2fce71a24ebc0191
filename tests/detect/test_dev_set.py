"""Which rows are the dev set, and what it decides."""

import json

import numpy as np
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.core.summary import Summary
from gedprep.detect.training.corpus import training_rows
from gedprep.detect.training.tuning import calibration


def record(model):
    return json.loads((model / "model.json").read_text())["training"]


def probabilities(model, table):
    return np.concatenate([row["probabilities"] for row in gedprep.predict(model, table).rows()])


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
    recorded = [gedprep.predict(model, dev, threshold=at).setting("predict", "dev_scores") for at in (None, 0.999)]
    assert recorded == [{name: scores[name] for name in ("precision", "recall")}, None]
    wanted = max(saved["dev_precisions"].values())
    threshold = gedprep.load_detector(model).threshold_for(precision=wanted)
    assert gedprep.evaluate(gedprep.predict(model, dev, threshold=threshold), bootstrap=0)["precision"] == wanted


def test_the_threshold_is_the_lowest_within_the_false_alarm_rate(save, agreement, labeller):
    table, dev = save("t", agreement(60)), save("dev", agreement(60, "dev", seed=1))
    model = labeller("m", table, {"epochs": 1, "threshold": "dev", "false_alarm_rate": 0.2}, dev=dev)
    correct = probabilities(model, dev)[np.concatenate([row["labels"] for row in gedprep.open_table(dev).rows()]) == 0]
    threshold = gedprep.load_detector(model).threshold
    assert (correct >= threshold).mean() <= 0.2 < (correct >= threshold - 0.01).mean()
    tuned = gedprep.train(table, model.with_name("tuned"), start_from=model, dev=dev)
    assert gedprep.load_detector(tuned).settings.false_alarm_rate == 0
    with pytest.raises(GedprepError, match="needs threshold=dev"):
        labeller("fixed", table, {"false_alarm_rate": 0.2})


def test_repeated_sentences_are_counted_and_flagged(save, labeller, caplog):
    table = save("t", [{"tokens": text.split(), "labels": [0, 1]} for text in ("Dear Sir", "He go")])
    dev = save("dev", [{"tokens": text.split(), "labels": [0, 1]} for text in ("dear SIR", "We goes", "It go")])
    model = labeller("m", table, dev=dev)
    assert record(model)["dev_rows_in_train"] == 1
    assert "dev is the training table" not in caplog.text
    assert [row["text_in_training"] for row in gedprep.predict(model, dev).rows()] == [True, False, False]
    assert [row["text_in_training"] for row in gedprep.predict(model, table).rows()] == [False, False]
    labeller("m", table, dev=table)
    assert "dev is the training table" in caplog.text


def test_dev_is_held_out_in_whole_documents(save, agreement, small, tmp_path):
    table = save("train", agreement(80))
    model = gedprep.train(table, tmp_path / "model", preset="rei2017", settings=small | {"epochs": 1})
    rows = list(gedprep.predict(model, table, tmp_path / "p.parquet").rows())
    trained, held = ({row["document"] for row in rows if row["in_training"] == flag} for flag in (True, False))
    assert len(held) in (2, 3)
    assert not trained & held


def test_rows_in_no_part_are_counted(save):
    rows = [{"tokens": ["a"], "labels": [0], "split": part} for part in ("train", "dev", None, None)]
    training_rows([gedprep.open_table(save("t", rows))], None, None, None, [], summary := Summary())
    assert list(summary.dropped.values()) == [2]
