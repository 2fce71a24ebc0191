"""Detectors: training, prediction, scoring and experiments."""

from typing import TYPE_CHECKING

from gedprep.core.errors import require_extra
from gedprep.core.files import StrPath

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector


def load_detector(model: StrPath, device: str = "auto") -> "Detector":
    """Load a model folder. `probabilities(sentences)` then gives each token's probability of the label 1.

    `threshold` is the probability from which the model says 1, and `columns` names what it needs beside tokens.
    """
    require_torch()
    from gedprep.detect.hardware import Hardware
    from gedprep.detect.model_folder import load_model

    return load_model(model, Hardware.choose(device))


def require_torch() -> None:
    require_extra("train", "torch", "safetensors", "transformers")


__all__ = ["load_detector"]
