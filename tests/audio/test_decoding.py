import copy

import numpy as np
import pytest
import soundfile

from gedprep.audio.decoding import SAMPLE_RATE, AudioError, read_audio

FORMATS = {"wav": "WAV", "WAV": "WAV", "flac": "FLAC", "mp3": "MP3", "ogg": "OGG", "sph": "NIST", "aiff": "AIFF"}


def sweep(rate, seconds=3):
    time = np.arange(seconds * rate) / rate
    return 0.3 * np.sin(2 * np.pi * (200 * time + 150 * time**2))


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_samples_at_the_same_times(tmp_path, suffix, rate):
    path = tmp_path / f"sweep.{suffix}"
    soundfile.write(path, np.column_stack([sweep(rate)] * 2), rate, format=FORMATS[suffix])
    expected = sweep(SAMPLE_RATE)
    assert np.std(read_audio(path) - expected) < 0.02
    assert np.std(read_audio(path, 1.5, 2.5) - expected[24_000:40_000]) < 0.02


@pytest.mark.parametrize("suffix", FORMATS)
def test_half_a_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"half.{suffix}"
    soundfile.write(path, sweep(16_000, 20), 16_000, format=FORMATS[suffix])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(AudioError, match=r"is cut off|cannot be decoded"):
        read_audio(path)


def test_a_streamed_wav_of_unknown_length_is_read(tmp_path):
    path = tmp_path / "streamed.wav"
    soundfile.write(path, sweep(16_000), 16_000)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert len(read_audio(path)) == 48_000


def test_each_problem_is_named(tmp_path, write):
    soundfile.write(tmp_path / "zeros.wav", np.zeros(800), 8_000)
    soundfile.write(tmp_path / "sweep.wav", sweep(8_000), 8_000)
    for arguments, problem in [
        ([tmp_path / "absent.wav"], "is missing"),
        ([write("nothing.wav", b"")], "is empty"),
        ([tmp_path / "zeros.wav"], "is empty"),
        ([write("words.wav", "not audio at all")], "cannot be decoded"),
        ([tmp_path / "sweep.wav", 2, 9], "does not hold the segment"),
        ([tmp_path / "sweep.wav", 2, 1], "does not hold the segment"),
    ]:
        with pytest.raises(AudioError) as raised:
            read_audio(*arguments)
        assert copy.copy(raised.value).problem == problem
