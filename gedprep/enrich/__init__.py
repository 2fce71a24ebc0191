"""Token-level columns that come from the text alone: syntax, n-gram counts, language models and complex words."""
