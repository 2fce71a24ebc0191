"""Synthetic errors, learned from real ones."""
