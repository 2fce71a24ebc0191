"""Merging and comparing transcriptions, and agreement between annotators."""
