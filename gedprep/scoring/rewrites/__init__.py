"""Scoring rewritten text: from a corrector's or a language model's answers to labels on the gold's own tokens."""
