"""What teachers and annotation tools produce."""

# By `--format`, the module and class.
READERS: dict[str, str] = {}
