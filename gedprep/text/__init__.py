"""Tokenising, and the spaCy model."""
