"""Folds and train, dev and test parts."""
