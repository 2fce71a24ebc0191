import json
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gedprep
from gedprep import GedprepError
from gedprep.core.classes import SCHEMES
from gedprep.detect.essays import Prediction, marks_in

ESSAY = "😀\r\nThey was late. He is the busy.\r\n\r\nCafe\u0301\rWe are old."
PIECES = [
    "They was late. ",
    "😀",
    "👩‍👩‍👧",
    "\r\n",
    "\r",
    "e\u0301",
    " ",
    "\u200b",
    "\u00ad",
    "\ud83d",
    "\0",
    "我是。",
    "<s>",
]


@pytest.fixture(scope="module")
def detector(trained):
    return gedprep.load_detector(trained)


def test_findings_have_their_place_and_type(detector):
    findings = [
        (finding.start, finding.text, finding.type, finding.missing)
        for finding in detector.check(ESSAY)
        if finding.text.isalpha()
    ]
    expected = [("was", "R:VERB:SVA", False), ("the", "U:DET", False), ("old", "M:DET", True)]
    assert {(ESSAY.index(mark[0]), *mark) for mark in expected} <= set(findings)
    assert detector.check("They were late. He is busy.") == []
    assert detector.check(["", " \r\n", "We is busy."])[:2] == [[], []]
    assert detector.check([]) == detector.check("") == []


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=10).map("".join))
def test_a_finding_s_text_is_at_its_offsets(detector, text):
    findings = detector.check(text, threshold=0, lang="en")
    assert all(finding.text == text[finding.start : finding.end] != "" for finding in findings)
    assert sum(character.isalpha() for finding in findings for character in finding.text) == sum(map(str.isalpha, text))


@pytest.mark.slow
def test_offsets_hold_to_the_end_of_20000_words(detector):
    text = "😀 e\u0301\r\nThey was late.\r\n" * 4000
    starts = [
        finding.start for finding in detector.check(text) if finding.text == text[finding.start : finding.end] == "was"
    ]
    assert starts == list(range(text.index("was"), len(text), len(text) // 4000))


def test_check_marks_what_predict_does_on_the_labelled_essay(detector, trained, write):
    essays = write("e.json", json.dumps({"id": "a", "text": ESSAY.replace("\rW", "\nW"), "edits": [[0, []]]}))
    rows = list(gedprep.predict(trained, gedprep.label(essays, jobs=1)).rows())
    marked = [token for row in rows for token, flag in zip(row["tokens"], row["predictions"], strict=True) if flag]
    assert [row["tokens"] for row in rows] == [sentence.tokens for sentence in detector.split(ESSAY).sentences]
    assert "".join(marked) == "".join(finding.text for finding in detector.check(ESSAY)).replace(" ", "")


def test_threads_get_what_one_caller_does(detector):
    texts = [f"{subject} was late. " * times for subject in ("He", "We") for times in range(1, 9)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(detector.check, texts)) == [detector.check(text) for text in texts]


@pytest.mark.parametrize(
    ("classes", "types", "expected"),
    [
        (2, "iiiii", [("a b c", 0.9), ("e", 0.5)]),
        (4, "RRURR", [("a b", 0.9), ("c", 0.7), ("e", 0.5)]),
        (4, "MMRRR", [("a", 0.6), ("b", 0.9), ("c", 0.7), ("e", 0.5)]),
    ],
)
def test_neighbours_of_one_error_are_one_finding(classes, types, expected):
    numbers, probabilities = np.array([SCHEMES[classes].index(name) for name in types]), np.array([6, 9, 7, 1, 5]) / 10
    marks = marks_in(Prediction(probabilities, numbers), 0.5, SCHEMES[classes])
    assert [(" ".join("abcde"[mark.first : mark.stop]), mark.probability) for mark in marks] == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [(b"bytes", {}, "not bytes"), ("x" * 2001, {}, "without a space"), ("a", {"threshold": 50}, "from 0 to 1")],
)
def test_what_cannot_be_checked_is_refused(text, options, message, detector):
    with pytest.raises(GedprepError, match=message):
        detector.check(text, **options)


@pytest.mark.slow
def test_text_features_are_computed_as_they_were_for_training(small, write, tmp_path):
    pairs = [{"source": f"They was {word}.", "corrected": f"They were {word}."} for word in ("late", "ubiquitous")]
    store = tmp_path / "counts"
    gedprep.count(write("native.txt", "They were late. It was late.\n"), store, jobs=1)
    table = gedprep.enrich_complexity(
        gedprep.enrich_syntax(gedprep.label(pairs, jobs=1), engine="spacy", jobs=1), jobs=1
    )
    table = gedprep.enrich_ngrams(table, counts={"native": store}, self_counts=True, jobs=1)

    def model(features):
        # Without suggestions, a whole sentence is one finding.
        settings = small | {"epochs": 2, "features": features, "suggestions": False}
        return gedprep.train(table, tmp_path / "m", preset="rei2017", dev=table, settings=settings)

    expected = [
        max(row["probabilities"]) for row in gedprep.predict(model("xpos,complex_score,native_bigram_1"), table).rows()
    ]
    findings = gedprep.load_detector(tmp_path / "m").check("They was late. They was ubiquitous.", threshold=0)
    assert [finding.probability for finding in findings] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(GedprepError, match=r"from a text alone: self_unigram \(they are counts in the training"):
        gedprep.load_detector(model("xpos,self_unigram")).check("A text.")


@pytest.mark.slow
def test_text_is_cut_by_the_segmenter_of_the_training_table(small, write, tmp_path):
    text = "我喜欢学校的学生。"
    table = gedprep.label([{"source": text, "corrected": text}], lang="zh", segmenter="jieba", jobs=1)
    model = gedprep.train(table, tmp_path / "m", preset="rei2017", dev=table, settings=small | {"epochs": 1})
    words = ["我", "喜欢", "学校", "的", "学生", "。"]
    assert gedprep.load_detector([model, model]).split(text).sentences[0].tokens == words
    assert next(gedprep.predict(model, write("new.txt", text)).rows())["tokens"] == words


@pytest.mark.parametrize("width", [60, 500])
def test_predict_reads_paragraphs_in_the_sentences_of_check(width, detector, trained, write):
    paragraph = "They was late for the first lesson of the week, since the old bus was slow. We was sad. He is busy."
    text = f"Dear Sam,\n{textwrap.fill(paragraph, width)}\n\n{textwrap.fill(paragraph, width)}\n"
    rows = list(gedprep.predict(trained, write("essay.txt", text)).rows())
    assert [row["tokens"] for row in rows] == [sentence.tokens for sentence in detector.split(text).sentences]
    assert len(rows) == 7
    assert len(gedprep.predict(trained, write("essay.txt", text), split_sentences=False)) == text.count("\n") - 1


def test_predict_keeps_a_line_a_row(trained, write):
    assert (
        len(gedprep.predict(trained, write("lines.txt", "They was late. Very late.\nHe is busy.\nWe was sad.\n"))) == 3
    )


def test_text_in_another_language_is_refused(detector, trained, write):
    text = "Ich weiß nicht, was mein Bruder heute in der Schule macht."
    with pytest.raises(GedprepError, match="the text is in German"):
        detector.check(text)
    with pytest.raises(GedprepError, match="learnt English, not German"):
        detector.check(text, lang="de")
    with pytest.raises(GedprepError, match="the text is in German"):
        gedprep.predict(trained, write("a.txt", text))
    assert detector.check(text, lang="xx", threshold=0)
