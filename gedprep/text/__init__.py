"""Tokenising, transcript conventions and spaCy's model and analysis."""
