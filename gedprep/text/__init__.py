"""Tokenising, transcript conventions and the spaCy model."""
