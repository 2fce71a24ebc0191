import numpy as np
import pytest
from scipy.signal import butter, medfilt, sosfilt

from gedprep import GedprepError, enrich_prosody
from gedprep.audio.decoding import SAMPLE_RATE
from gedprep.speech import prosody
from gedprep.speech.curves import read_curves, smooth


def tone(start_hz, end_hz=None, seconds=1.0, amplitude=0.1, rate=SAMPLE_RATE):
    frequency = np.linspace(start_hz, end_hz or start_hz, int(seconds * rate))
    return amplitude * np.sin(2 * np.pi * np.cumsum(frequency) / rate)


def timed(audio, *spans, **columns):
    starts, ends = zip(*(span or (None, None) for span in spans), strict=True)
    return {"audio": audio, "tokens": ["w"] * len(spans), "start_s": starts, "end_s": ends, **columns}


@pytest.mark.parametrize("rate", [8_000, 48_000])
@pytest.mark.parametrize("hz", [50, 80, 200, 590])
def test_a_tone_reads_within_one_percent(stage, save, hz, rate):
    (row,) = stage(enrich_prosody, [timed(save("a.wav", tone(hz, rate=rate), rate), (0, 1))])
    for statistic in ("first", "last", "min", "max", "mean"):
        assert row[f"f0_{statistic}"] == pytest.approx([hz], rel=0.01)


def test_a_glide_reads_within_one_percent(stage, save):
    (row,) = stage(enrich_prosody, [timed(save("a.wav", tone(300, 100, 2)), (0.5, 1.5))])
    expected = {"first": 250, "last": 150, "min": 150, "max": 250, "mean": 200, "sd": np.arange(150, 250).std(ddof=1)}
    assert {name: row[f"f0_{name}"][0] for name in expected} == pytest.approx(expected, rel=0.01)


def test_a_step_of_six_decibels(stage, save):
    audio = save("a.wav", np.concatenate([tone(200), tone(200) * 10 ** (6 / 20)]))
    (row,) = stage(enrich_prosody, [timed(audio, (0.1, 0.9), (1.1, 1.9))])
    quiet = 20 * np.log10(0.1 / np.sqrt(2) / 2e-5)
    assert row["energy_mean"] == pytest.approx([quiet, quiet + 6], abs=0.02)


def test_silence_is_never_a_value(stage, save):
    audio = save("a.wav", np.pad(tone(200), (SAMPLE_RATE, 0)))
    (row,) = stage(enrich_prosody, [timed(audio, (0.1, 0.4), None, (0.5, 1.5))])
    assert row["f0_mean"] == [None, None, pytest.approx(200, rel=0.01)]
    assert row["f0_min"][2] == pytest.approx(200, rel=0.01)
    assert row["energy_mean"][:2] == [None, None]
    assert row["energy_min"][2] > 0
    assert (row["duration_s"], row["pause_before_s"]) == ([0.3, None, 1], [None, None, 0.1])


def test_pauses_from_timing_are_kept(stage, save):
    pauses = {"pause_before_s": [None, 0.1], "pause_after_s": [0.0, None]}
    (row,) = stage(enrich_prosody, [timed(save("a.wav", tone(200)), (0, 0.2), (0.8, 1), **pauses)])
    assert {name: row[name] for name in pauses} == pauses


def test_the_pitch_range_is_a_setting(stage, save):
    rows = [timed(save("a.wav", tone(60)), (0, 1))]
    assert stage(enrich_prosody, rows, pitch_floor=75)[0]["f0_mean"] == [None]
    assert stage(enrich_prosody, rows, pitch_floor=30, pitch_ceiling=50)[0]["f0_mean"][0] < 50
    assert stage(enrich_prosody, rows, pitch_floor=50)[0]["f0_mean"] == pytest.approx([60], rel=0.01)
    with pytest.raises(GedprepError, match="--pitch-floor must be below"):
        stage(enrich_prosody, rows, pitch_floor=700)


def test_a_held_note_reads_right_far_from_the_others(stage, save):
    audio = save("a.wav", np.concatenate([tone(100, seconds=5), tone(420), tone(55), tone(60, 300)]))
    (row,) = stage(enrich_prosody, [timed(audio, (0.1, 4.9), (5.1, 5.9), (6.1, 6.9), (7.25, 7.75))])
    assert row["f0_mean"] == pytest.approx([100, 420, 55, 180], rel=0.01)


def test_hiss_is_no_pitch_and_each_speaker_has_a_range(stage, save):
    noise = np.random.default_rng(0).normal(0, 0.3, SAMPLE_RATE)
    whistle = sosfilt(butter(2, (4450, 4550), "bandpass", fs=SAMPLE_RATE, output="sos"), noise)
    audio = save("a.wav", np.concatenate([tone(62), whistle, tone(300)]))
    rows = [timed(audio, (0.1, 0.9), (1.1, 1.9), speaker="low"), timed(audio, (2.1, 2.9), speaker="high")]
    assert stage(enrich_prosody, rows, pitch_floor=75, pitch_ceiling=600)[0]["f0_mean"][1] > 200
    low, high = stage(enrich_prosody, rows)
    assert [low["f0_mean"][0], high["f0_mean"][0]] == pytest.approx([62, 300], rel=0.01)
    assert (low["f0_max"][1] or 0) < 125


def test_smoothing_is_a_five_point_median_that_also_mends_the_ends():
    noise = np.random.default_rng(0).uniform(100, 200, 50)
    assert smooth(noise, noise > 0)[2:-2] == pytest.approx(medfilt(noise, 5)[2:-2])
    jumpy = np.array([0, 400, 200, 200, 200, 100, 200, 200, 200, 0.0])
    assert smooth(jumpy, jumpy > 0) == pytest.approx([np.nan, *[200] * 8, np.nan], nan_ok=True)


def test_z_scores_make_speakers_alike_and_count_each_word_once(stage, save):
    spans = [(0.2, 0.8), (1.2, 1.8), (2.2, 2.8)]
    low, high = (save(f"{hz}.wav", np.concatenate([tone(hz * n) for n in (1, 1.2, 1.4)])) for hz in (100, 220))
    rows = [timed(low, *spans, speaker="a"), timed(low, spans[0], speaker="a"), timed(high, *spans, speaker="b")]
    a, _, b, nobody = stage(enrich_prosody, [*rows, timed(low, *spans)], normalize_by="Speaker")
    assert a["f0_mean_z"] == pytest.approx([-1, 0, 1], abs=0.01)
    assert b["f0_mean_z"] == pytest.approx([-1, 0, 1], abs=0.01)
    assert nobody["f0_mean_z"] == [None] * 3


def test_each_recording_is_analysed_once(stage, save, monkeypatch):
    analysed = []
    monkeypatch.setattr(
        prosody, "read_curves", lambda path, **options: analysed.append(path) or read_curves(path, **options)
    )
    files = [save(f"{hz}.wav", tone(hz)) for hz in (100, 200)]
    rows = stage(enrich_prosody, [timed(audio, (0, 1)) for audio in files * 40])
    assert analysed == files
    assert [round(row["f0_mean"][0]) for row in rows] == [100, 200] * 40


def test_times_that_the_audio_cannot_hold(stage, save):
    audio = save("a.wav", tone(200))
    rows = stage(
        enrich_prosody, [timed(audio, (0, 1), (5, 6)), timed(save("b.wav", tone(200, seconds=0.02)), (0, 0.02))]
    )
    assert [row["f0_mean"] for row in rows] == [[None, None], [None]]
    assert stage.summary["examples"] == {"rows without values, as their times run past the end of the audio": ["r0"]}
    with pytest.raises(GedprepError, match=r"row r0 has a token from 0\.9 to 0\.1"):
        stage(enrich_prosody, [timed(audio, (0.9, 0.1))])


def test_curves_of_a_segment_keep_the_files_times(save):
    curves = read_curves(save("a.wav", tone(100, 300, 2)), 1, 2)
    assert curves.f0.values == pytest.approx(100 + 100 * curves.f0.times, rel=0.01)
    assert np.diff(curves.energy.times) == pytest.approx(0.01)
