"""Several tables as one."""

from gedprep.corpora.combining.stage import combine

__all__ = ["combine"]
