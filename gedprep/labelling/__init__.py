"""From corrections to token labels."""
