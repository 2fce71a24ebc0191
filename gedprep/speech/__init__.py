"""Word times and prosody from recordings. Importing this needs none of the `speech` extra; using it does."""

from gedprep.speech.audio import SAMPLE_RATE, AudioError, read_audio
from gedprep.speech.readings import readings
from gedprep.speech.recogniser import Arc, Heard, Recogniser

__all__ = ["SAMPLE_RATE", "Arc", "AudioError", "Heard", "Recogniser", "read_audio", "readings"]
