"""The layouts of particular written corpora."""

# By `--format`, the module and class.
READERS: dict[str, str] = {}
