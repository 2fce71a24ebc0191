"""Detectors: training, prediction and export."""

from gedprep.detect.loading import load_detector, require_torch

__all__ = ["load_detector", "require_torch"]
