"""Pipelines of stages, written in TOML."""
