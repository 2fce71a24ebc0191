"""The built-in errors: rules for English that were written from general knowledge, and learned from no corpus."""
