import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import gedprep
from gedprep import GedprepError
from gedprep.detect.runtimes.label_names import label_classes

SENTENCES = [["They", "was", "late", "."], ["He", "is", "the", "busy", "."] * 12, ["We", "are", "n't"]]
WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, transformers=None, onnx=None)
import gedprep
print([(each.text, each.suggestions[0]) for each in gedprep.load_detector(sys.argv[1]).check("They was late.")])
print(next(gedprep.predict(sys.argv[1], sys.argv[2]).rows())["in_training"])
import gedprep.serving.app, gedprep.serving.checking
"""


def probabilities(model, sentences=SENTENCES, **options):
    return np.concatenate(gedprep.load_detector(model, **options).probabilities(sentences))


@pytest.fixture(scope="module")
def int8(trained, tmp_path_factory):
    return gedprep.export_model(trained, tmp_path_factory.mktemp("export") / "int8", to="onnx", int8=True)


@pytest.fixture(scope="module")
def tagger(encoders, tmp_path_factory):
    """Another's token classifier, whose labels have no names."""
    folder = shutil.copytree(encoders["bert"], tmp_path_factory.mktemp("other") / "tagger")
    model = transformers.AutoModelForTokenClassification.from_pretrained(folder)
    torch.nn.init.normal_(model.classifier.weight, std=0.3)
    model.save_pretrained(folder)
    return folder


def test_the_card_s_own_example_gives_our_probabilities(trained, command, tmp_path):
    command("export-model", trained, "--to", "transformers", "-o", tmp_path / "hf", "--terms", "For tests only.")
    card, printed = (tmp_path / "hf/README.md").read_text(), []
    exec(
        re.search("```python(.*)```", card, re.DOTALL)[1],
        {"FOLDER": tmp_path / "hf", "print": lambda *values: printed.append(values)},
    )
    words, theirs, _ = zip(*printed, strict=True)
    np.testing.assert_allclose(theirs, probabilities(trained, [words]), atol=1e-5)
    np.testing.assert_allclose(probabilities(tmp_path / "hf"), probabilities(trained), atol=0.02)
    assert gedprep.load_detector(tmp_path / "hf").fix("They was the late.") == "They were late."
    for fact in (
        "rows of `t.parquet`",
        "For tests only.",
        "F0.5",
        "words and corrections of the training data",
        f"at least {gedprep.load_detector(trained).threshold}",
    ):
        assert fact in card
    assert str(trained.parent) not in card + (tmp_path / "hf/model.json").read_text()


@pytest.mark.slow
def test_onnx_agrees_and_a_text_does_not_depend_on_the_batch(trained, int8, tmp_path):
    exact = probabilities(trained)
    np.testing.assert_allclose(
        probabilities(gedprep.export_model(trained, tmp_path / "x", to="onnx")), exact, atol=1e-4
    )
    assert 0 < np.abs(probabilities(int8) - exact).mean() < 0.02
    batch = [SENTENCES[0], ["It", "is", "old", "."]]
    np.testing.assert_allclose(probabilities(int8, batch)[:4], probabilities(int8, batch[:1]), atol=1e-5)


@pytest.mark.slow
def test_onnx_runs_without_torch(trained, int8):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, int8, trained.parent / "t.parquet"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.splitlines()) == (0, ["[('was', 'were')]", "True"]), done.stderr


def test_what_cannot_be_exported_is_refused_with_the_reason(
    trained, int8, save, agreement, encoders, command, tmp_path
):
    table = save("t", agreement(12))
    featured = gedprep.train(
        table, tmp_path / "f", encoder=encoders["bert"], settings={"epochs": 1, "features": "fold"}
    )
    labeller = Path(__file__).parent.parent / "stored/format-1/labeller"
    for model, output, flags, message in [
        (featured, tmp_path / "out", [], "feature columns fold"),
        (labeller, tmp_path / "out", [], "bi-LSTM"),
        (int8, tmp_path / "out", [], "ONNX export already"),
        (trained, tmp_path / "out", ["--int8"], "--int8 needs --to onnx"),
        (trained, featured, [], "holds something else"),
    ]:
        assert (
            message in command("export-model", model, "--to", "transformers", "-o", output, *flags, fails=True).output
        )
    assert not (tmp_path / "out").exists()
    assert "an export" in command("train", table, "-o", tmp_path / "out", "--start-from", int8, fails=True).output
    assert "made from" in command("predict", featured, save("u", agreement(2)), "-o", table, fails=True).output


def test_a_damaged_export_is_named(int8, tmp_path):
    (shutil.copytree(int8, tmp_path / "m") / "model.onnx").write_bytes(b"cut")
    with pytest.raises(GedprepError, match="damaged or incomplete"):
        gedprep.load_detector(tmp_path / "m")


def test_another_s_classifier_is_read_by_first_subwords_and_can_be_scored(tagger, save, agreement, command, tmp_path):
    words = ["They", "wasn't", "verry", "late"]
    encoded = transformers.AutoTokenizer.from_pretrained(tagger)(words, is_split_into_words=True, return_tensors="pt")
    logits = transformers.AutoModelForTokenClassification.from_pretrained(tagger)(encoded["input_ids"]).logits[0]
    expected = [logits[encoded.word_to_tokens(at).start].softmax(-1)[0].item() for at in range(4)]
    np.testing.assert_allclose(probabilities(tagger, [words], labels="i,c"), expected, atol=0.02)
    table, output = save("t", agreement(8)), tmp_path / "p.parquet"
    assert "give --labels" in command("predict", tagger, table, "-o", output, fails=True).output
    assert "training data is unknown" in command("predict", tagger, table, "-o", output, "--labels", "LABEL_0=c").log
    assert json.loads(command("evaluate", output, "--json").stdout)["rows"] == 8
    exported = gedprep.export_model(tagger, tmp_path / "x", labels=["i", "c"])
    np.testing.assert_allclose(probabilities(exported, [words]), expected, atol=0.02)


def test_a_bare_encoder_is_no_detector(encoders):
    with pytest.raises(GedprepError, match="as --encoder"):
        gedprep.load_detector(encoders["bert"], labels="c,i")


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ("INCORRECT CORRECT", None, (2, [1, 0])),
        ("O B-ERR I-ERR", None, (2, [0, 1, 1])),
        ("$KEEP $DELETE $APPEND_the", None, (2, [0, 1, 1])),
        ("CORRECT U M R", None, (4, [0, 3, 1, 2])),
        ("CORRECT R:DET UNK", None, (2, [0, 1, 1])),
        ("bad fine odd", {"fine": "c"}, (2, [1, 0, 1])),
        ("LABEL_0 LABEL_1", "i, c", (2, [1, 0])),
        ("LABEL_0 LABEL_1", None, "cannot tell"),
        ("C O I", None, "cannot tell"),
        ("C O I", "C=c", "cannot tell"),
        ("C O I", "C=c,O=M", (2, [0, 1, 1])),
        ("$CORRECT $INCORRECT", None, (2, [0, 1])),
        ("B-CORRECT I-CORRECT B-ERR", None, (2, [0, 0, 1])),
        ("O B-PER I-PER", None, "cannot tell"),
        ("LABEL_0 LABEL_1", "c,typo", "cannot tell"),
        ("LABEL_0 LABEL_1", "c,c", "cannot tell"),
        ("LABEL_0 LABEL_1", "c", "has 2 labels"),
        ("LABEL_0 LABEL_1", "LABEL_2=c", "no label 'LABEL_2'"),
    ],
)
def test_label_names_are_understood_or_refused(labels, given, expected):
    if isinstance(expected, str):
        with pytest.raises(GedprepError, match=expected):
            label_classes("m", labels.split(), given)
    else:
        assert label_classes("m", labels.split(), given) == expected


def test_labels_given_against_their_names_are_warned_of(caplog):
    label_classes("m", ["INCORRECT", "CORRECT"], "i,c")
    assert not caplog.messages
    assert label_classes("m", ["INCORRECT", "CORRECT"], "c,i") == (2, [0, 1])
    assert "'INCORRECT' of m mean c, against its name" in caplog.text
