import io

import pytest
import soundfile

import gedprep
from gedprep.collect.app import MAX_ANSWER_CHARACTERS, MAX_REQUEST_BYTES


def test_a_link_without_the_secret_gets_nothing(study, tone):
    tone("a.wav")
    study = study("audio,source\na.wav,hello\n")
    item = study.next("w")["item"]
    for prefix in ("", "/wrong", f"/{study.store.secret[:-1]}", "/é"):
        for address in ("/", "/page/app.js", f"/audio/{item}", "/next", "/submit"):
            for method in ("GET", "POST", "OPTIONS"):
                response = study.client.open(f"{prefix}{address}?worker=w", method=method)
                assert (response.status_code, response.text) == (
                    404,
                    "Not found. Check that you have the whole link.\n",
                )


@pytest.mark.parametrize(
    ("query", "status"),
    [("PROLIFIC_PID=5f3a&STUDY_ID=1", 200), ("worker=5f3a", 200), ("", 400), ("PROLIFIC_PID={{%PROLIFIC_PID%}}", 400)],
)
def test_the_worker_comes_from_the_link(study, query, status):
    study = study(1)
    response = study.client.get(f"/{study.store.secret}/?{query}")
    assert response.status_code == status
    assert ('data-worker="5f3a"' in response.text) == (status == 200)


def test_the_placeholder_in_the_printed_link_is_not_a_worker(study):
    assert study(1).get("", worker="ID").status_code == 400


def test_only_a_workers_own_recordings_are_served_with_seeking(study, tone):
    content = tone("a.wav").read_bytes()
    tone("private.wav")
    study = study("audio,source\na.wav,hello\n")
    item = study.next("w")["item"]
    part = study.get(f"audio/{item}", headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.data) == (206, content[100:200])
    assert "a.wav" not in str(part.headers)
    assert study.get(f"audio/{item}", worker="other").status_code == 404
    for address in ("audio/99", "audio/private.wav", "audio/../private.wav", "page/../store.py", "items.sqlite"):
        assert study.get(address).status_code == 404


@pytest.mark.parametrize(("segment", "format", "seconds"), [("1,2.5", "WAV", 1.5), (",", "NIST", 3)])
def test_segments_and_unplayable_formats_are_converted(study, tone, segment, format, seconds):
    tone("a.wav", 3, format=format)
    study = study(f"audio,source,segment_start,segment_end\na.wav,hello,{segment}\n")
    address = f"audio/{study.next('w')['item']}"
    whole = study.get(address).data
    info = soundfile.info(io.BytesIO(whole))
    assert (info.format, info.duration) == ("WAV", seconds)
    assert study.get(address, headers={"Range": "bytes=1000-"}).data == whole[1000:]


def test_a_segment_is_cut_from_a_phone_s_recording(study, tone, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tone("a.wav", 3)) as source, av.open(tmp_path / "a.m4a", "w") as target:
        stream = target.add_stream("aac", 16000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    study = study("audio,source,segment_start,segment_end\na.m4a,hello,1,2.5\n")
    assert soundfile.info(io.BytesIO(study.get(f"audio/{study.next('w')['item']}").data)).duration == 1.5


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"corrected": "x" * (MAX_ANSWER_CHARACTERS + 1)}, 400),
        ({"corrected": "x" * MAX_REQUEST_BYTES}, 413),
        ({"corrected": " \n"}, 400),
        ({"corrected": "a\0b"}, 400),
        ({"corrected": "\ud800"}, 400),
        ({"corrected": ["a"]}, 400),
        ({"heard": 2}, 400),
        ({"item": 99}, 409),
    ],
)
def test_a_bad_submission_is_explained_and_not_stored(study, answer, status):
    study = study(1)
    response = study.submit("w", study.next("w"), **answer)
    assert (response.status_code, bool(response.json["error"])) == (status, True)
    assert gedprep.collect_status(study.path)["submitted"] == 0


def test_an_answer_may_be_repeated_but_a_different_one_is_refused(study, tone, tmp_path):
    tone("a.wav")
    study = study("id,audio,source\n1,a.wav,hello\n2,a.wav,hello\n")
    step = study.work("w", corrected="first")
    study.next("w")
    assert study.submit("w", step, corrected="first ", heard=0.5).status_code == 200
    for other in ({"corrected": "second"}, {"corrected": "first", "transcript": "hallo"}):
        refused = study.submit("w", step, **other)
        assert (refused.status_code, "a different answer" in refused.json["error"]) == (409, True)
    lines = gedprep.collect_export(study.path, tmp_path / "out.csv").read_text().splitlines()
    assert len(lines) == 2
    assert "hello,first" in lines[1]
