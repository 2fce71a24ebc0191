"""`export-model`: a detector as a folder for `transformers`, or for ONNX Runtime."""

from dataclasses import asdict
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from gedprep.core.errors import GedprepError, check_choice, require_extra
from gedprep.core.files import StrPath, checked_path
from gedprep.core.summary import log
from gedprep.detect.cards import EXPORT_FOLDER, EXPORTED, made_from, write_card
from gedprep.detect.loading import Labels, load_detector, require_torch

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector

TARGETS = ("transformers", "onnx")
# Of other lengths than a graph is traced with, and one longer than a short window.
_TRIAL = ["She go home .", "I do n't likes this informations , but he say it are fine .", "Yes", "We was late . " * 40]
_TOLERANCE = 0.002


def export_model(
    model: StrPath,
    output: StrPath,
    *,
    to: str = "transformers",
    int8: bool = False,
    labels: Labels | None = None,
    terms: str | None = None,
) -> Path:
    """Write a model as a folder with a model card, and return that. It is a MODEL for every command but `train`.

    Args:
        model: A model of the transformer preset, or a Hugging Face token classifier.
        output: The folder. Of an earlier export there, only the files that gedprep wrote are replaced.
        to: "transformers", which loads with `AutoModelForTokenClassification`, or "onnx", which runs without torch.
        int8: With "onnx", multiply in 8 bits, which is faster and a little less exact.
        labels: Our classes for the labels of a Hugging Face classifier, in order or by name.
        terms: The model card's statement of the terms of use.
    """
    check_choice("--to", to, TARGETS)
    if int8 and to != "onnx":
        raise GedprepError("--int8 needs --to onnx")
    require_torch()
    if to == "onnx":
        require_extra("onnx", "onnx", "onnxruntime")
    from gedprep.detect.exporting.classifier import as_classifier, save_transformers
    from gedprep.detect.exporting.model_card import model_card

    EXPORT_FOLDER.check(Path(output), [checked_path(model)])
    detector = load_detector(model, "cpu", labels=labels)
    EXPORT_FOLDER.check(Path(output), made_from(detector.record))
    classifier = as_classifier(detector, str(model))
    detector.record = _without_paths(detector.record)
    with EXPORT_FOLDER.writing(Path(output)) as draft:
        about = {
            "runtime": to,
            "precision": "fp32",
            "layout": asdict(classifier.reader.layout),
            "label_classes": list(classifier.label_classes),
            "context": detector.context.sides,
            "passage": detector.context.passage,
        }
        write_card(draft, EXPORTED, detector, about)
        if to == "onnx":
            from gedprep.detect.exporting.onnx_graph import save_onnx

            save_onnx(classifier, draft)
        else:
            save_transformers(classifier, detector.class_names, draft)
        if (gap := _gap(detector, draft)) > _TOLERANCE:
            raise GedprepError(f"{model} cannot be expressed for {to}: its probabilities would change by {gap:.3f}")
        if int8:
            from gedprep.detect.exporting.quantizing import quantize

            quantize(draft, classifier.reader)
            write_card(draft, EXPORTED, detector, about := about | {"precision": "int8"})
        (draft / "README.md").write_text(model_card(detector, classifier, about, terms), "utf-8")
    log.info(f"export-model: wrote {output}")
    return Path(output)


def _gap(detector: "Detector", export: Path) -> float:
    both = [detector, load_detector(export, "cpu")]
    for model in both:
        if hardware := getattr(model, "hardware", None):
            vars(model)["hardware"] = hardware.with_precision("fp32")
    ours, theirs = (np.concatenate(model.probabilities([text.split() for text in _TRIAL])) for model in both)
    return float(np.nan_to_num(np.abs(ours - theirs), nan=1).max())


def _without_paths(record: dict[str, Any]) -> dict[str, Any]:
    """An export is for sharing. A file is still recognised by its name and hash."""
    lists = [key for key in ("inputs", "ancestors") if key in record]
    return record | {key: [entry | {"path": PurePath(entry["path"]).name} for entry in record[key]] for key in lists}
