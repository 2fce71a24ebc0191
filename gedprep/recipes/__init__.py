"""Pipelines and experiments, written in TOML, and the demo."""
