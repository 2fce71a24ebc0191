"""Scores, intervals and tests. Nothing here needs torch."""
