"""Timed transcripts, as recognisers, aligners and scorers write them."""
