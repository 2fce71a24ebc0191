"""What can be wrong with one recording, and the limits on it."""

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath

MAX_HOURS = 4
# Segment times are often rounded up past the end of the file.
END_TOLERANCE_S = 1.0
TOO_LONG = f"is longer than the limit of {MAX_HOURS} hours"
NO_SEGMENT = "does not hold the segment"


class AudioError(GedprepError):
    """One recording cannot be used. `problem` is the same phrase for all of a kind, so that they can be counted."""

    def __init__(self, path: StrPath, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"{as_addresses(self.path)}: the audio {self.problem}"


class Silence(AudioError):
    """The file is sound, but every sample is zero."""
