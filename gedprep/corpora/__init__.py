"""Stages that work on a corpus as a whole."""
