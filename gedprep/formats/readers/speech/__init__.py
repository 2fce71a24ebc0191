"""Transcripts."""

# By `--format`, the module and class.
READERS: dict[str, str] = {}
