"""Pipelines of stages, written in TOML."""

from gedprep.pipeline.variables import Typed, substituted

__all__ = ["Typed", "substituted"]
