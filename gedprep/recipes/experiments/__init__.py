"""Variants of a detector, trained and scored over folds and seeds."""

from gedprep.recipes.experiments.running import experiment

__all__ = ["experiment"]
