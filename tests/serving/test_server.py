import json
import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import requests

import gedprep
from gedprep import GedprepError
from gedprep.serving.batcher import Batcher, Busy
from tests.serving.running import serving

TEXT = "😀😀\nThey was late. He is the busy."


@pytest.fixture(scope="module")
def address(trained):
    with serving(trained, max_characters=200, max_queue=16) as address:
        yield address


def matched(address, original, **fields):
    """What a client that counts UTF-16 units underlines."""
    matches = requests.post(f"{address}/v2/check", {"language": "en-GB", **fields}).json()["matches"]
    units = original.encode("utf-16-le")
    return [units[2 * match["offset"] :][: 2 * match["length"]].decode("utf-16-le") for match in matches]


def test_language_tool_python_is_a_client(address):
    import language_tool_python

    with language_tool_python.LanguageTool("en-US", remote_server=address) as tool:
        matches = {TEXT[match.offset :][: match.error_length]: match for match in tool.check(TEXT)}
        assert (matches["was"].rule_id, matches["the"].sentence) == ("GEDPREP_R_VERB_SVA", "He is the busy.")
        assert ("agree with its subject" in matches["was"].message, matches["was"].replacements) == (True, ["were"])
        tool.disabled_rules.add("GEDPREP_R_VERB_SVA")
        assert [match.rule_id for match in tool.check("They was late. He is the busy.")] == ["GEDPREP_U_DET"]
        with pytest.raises(language_tool_python.exceptions.LanguageToolError, match="the limit is 200"):
            tool.check("a " * 101)


def test_offsets_count_utf16_units_and_markup(address):
    assert {"was", "the"} <= set(matched(address, TEXT, text=TEXT))
    parts = [{"markup": "<p title='😀'>"}, {"text": "They w"}, {"markup": "<b>"}, {"text": "as"}, {"markup": "</b>"}]
    parts += [{"markup": "&nbsp;", "interpretAs": " "}, {"text": "late."}, {"markup": "</p>", "interpretAs": "\n\n"}]
    parts += [{"text": "He is the busy. We "}, {"markup": "\\verb", "interpretAs": "was"}, {"text": " late."}]
    original = "".join(part.get("text") or part["markup"] for part in parts)
    assert matched(address, original, data=json.dumps({"annotation": parts})) == ["w<b>as", "the"]
    assert matched(address, "", text="") == []


def test_a_client_that_asks_for_each_level_in_turn_gets_a_match_once(address):
    text, modes = "They was late.", ("allButTextLevelOnly", "textLevelOnly")
    assert [matched(address, text, text=text, mode=mode) for mode in modes] == [["was"], []]


@pytest.mark.parametrize(
    ("route", "request_", "status"),
    [
        ("v2/check", {"data": {"language": "en"}}, 400),
        ("v2/check", {"data": {"language": "de-DE", "text": "a"}}, 400),
        ("v2/check", {"data": {"data": '{"annotation": [{"text": 5}]}'}}, 400),
        ("v2/check", {"data": {"data": "[" * 9000}}, 400),
        ("check", {"json": ["a"]}, 400),
        ("check", {"json": {"text": None}}, 400),
        ("check", {"json": {"text": "a", "threshold": 2}}, 400),
        ("check", {"json": {"text": "a " * 101}}, 413),
        ("check", {"json": {"text": "half \ud83d"}}, 200),
        ("health", {}, 405),
    ],
)
def test_bad_requests_get_their_status(route, request_, status, address):
    assert requests.post(f"{address}/{route}", **request_).status_code == status


def test_concurrent_clients_each_get_their_own_findings_and_nothing_is_logged(address, caplog):
    def starts(number):
        answer = requests.post(f"{address}/check", json={"text": " " * number + "They was late."}).json()
        return [match["start"] for match in answer["findings"]]

    with caplog.at_level(logging.DEBUG), ThreadPoolExecutor(16) as clients:
        assert list(clients.map(starts, range(48))) == [[number + 5] for number in range(48)]
    assert "late" not in caplog.text
    assert requests.get(f"{address}/health").json()["status"] == "ok"


def test_waiting_texts_share_a_batch_a_full_queue_refuses_and_a_bad_text_fails_alone(trained, monkeypatch):
    detector, entered, go, sizes = gedprep.load_detector(trained), threading.Event(), threading.Event(), []
    check = detector.check_essays

    def held(essays, thresholds):
        entered.set()
        go.wait()
        sizes.append(len(essays))
        return check(essays, thresholds)

    def in_a_rush(texts):
        entered.clear()
        go.clear()
        with ThreadPoolExecutor(3) as clients:
            clients.submit(batcher.check, "First.", "en", 0.5)
            entered.wait()
            answers = [clients.submit(batcher.check, text, "en", 0.5) for text in texts]
            while batcher.waiting < 2:
                go.wait(0.01)
            try:
                with pytest.raises(Busy):
                    batcher.check("One too many.", "en", 0.5)
            finally:
                go.set()
        return answers

    monkeypatch.setattr(detector, "check_essays", held)
    batcher = Batcher(detector, max_queue=2)
    in_a_rush(["We was late.", "He is late."])
    assert sizes == [1, 2]
    bad, good = in_a_rush(["x" * 3000, "We was late."])
    assert isinstance(bad.exception(), GedprepError)
    assert [match.text for match in good.result()[1]] == ["was"]
    batcher.close()


def test_another_language_is_named(address):
    text = "Ich weiß nicht, was mein Bruder heute in der Schule macht."
    for answer in (
        requests.post(f"{address}/v2/check", {"language": "auto", "text": text}),
        requests.post(f"{address}/check", json={"text": text}),
    ):
        assert answer.status_code == 400
        assert "the text is in German, and the model is for English; to check it anyway, choose English" in answer.text
    assert requests.post(f"{address}/check", json={"text": text, "lang": "en"}).json()["findings"]
    for asked, named in (("de-DE", "de"), ("German", "'German'")):
        answer = requests.post(f"{address}/check", json={"text": text, "lang": asked})
        assert answer.json() == {"error": f"this server checks en, not {named}"}
    language = requests.post(f"{address}/v2/check", {"language": "en-GB", "text": text}).json()["language"]
    assert (language["code"], language["detectedLanguage"]["code"]) == ("en-GB", "de")


def test_stalled_uploads_do_not_keep_others_out(address, monkeypatch):
    monkeypatch.setattr("gedprep.serving.server._KEPT_CONNECTIONS", 20)
    with ExitStack() as stack:
        uploads = []
        for _ in range(40):
            uploads.append(stack.enter_context(socket.create_connection(("127.0.0.1", int(address.split(":")[2])), 30)))
            uploads[-1].sendall(b"POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        assert requests.get(f"{address}/health", timeout=30).json()["status"] == "ok"
        assert uploads[0].recv(1) == b""


def test_a_taken_port_is_named(address, trained):
    with pytest.raises(GedprepError, match=r"cannot listen on 127\.0\.0\.1"):
        gedprep.serve(trained, port=int(address.rpartition(":")[2]), max_queue=1)
