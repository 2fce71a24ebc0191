"""What `check` makes of a model's marks: whole words, spacing, ignored words and Markdown."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gedprep
from gedprep.core.classes import SCHEMES
from gedprep.detect.essays import Finding, Prediction, essay_findings, split_essay
from gedprep.serving.markup import MarkedUp, markdown_parts
from gedprep.serving.wording import message_of
from gedprep.text.written_words import IgnoredWords

MODEL = Path(__file__).parent.parent / "stored/format-2/onnx"
MARKDOWN = """---
title: Secret,title
---
# Café 😀 *notes*

We saw `secret,code` , and [a film](http://secret.org/a,b) &amp; left.We
stayed<br>at <code>secret</code> <http://secret.org> ![secret](a.png)

```python
secret = 1 ,2
```

    secret

<!-- secret -->

> - [x] One **it**,but
> - Two $secret$

| Left | Right |
|---|---|

[secret]: http://secret.org
"""


@pytest.fixture(scope="module")
def detector():
    return gedprep.load_detector(MODEL)


def findings(text, marks, ignore=(), lang="en"):
    """Those of a model that gives these tokens these operations."""
    essay = split_essay(text, lang).ignoring(IgnoredWords(ignore).spans(text))
    predictions = [
        Prediction(
            np.array([token in marks for token in tokens], float), [SCHEMES[4].index(marks.get(t, "R")) for t in tokens]
        )
        for tokens, _ in essay.sentences
    ]
    return [(each.text, *each.suggestions) for each in essay_findings(essay, predictions, 0.5, SCHEMES[4])]


@pytest.mark.parametrize(
    ("text", "marks", "expected"),
    [
        ("He don't go.", {"do": "R"}, [("don't",)]),
        ("He don't go.", {"do": "R", "n't": "U"}, [("don't",)]),
        ("A well-known 'cat’s'.", {"known": "R", "cat": "R"}, [("well-known",), ("cat’s",)]),
        ("I don't,but he stayed .", {}, [("don't,but", "don't, but"), ("stayed .", "stayed.")]),
        ("I like it,but no.", {"it": "R", ",": "R"}, [("it",), (",but", ", but")]),
        ("Figs,pears,plums.", {}, [("Figs,pears", "Figs, pears"), (",plums", ", plums")]),
    ],
)
def test_findings_cover_whole_words_and_leave_room_for_each_other(text, marks, expected):
    assert findings(text, marks) == expected


def test_a_script_without_spaces_is_not_one_word():
    assert findings("我喜欢学校。", {"学": "R"}, lang="zh") == [("学",)]
    assert findings("我喜欢学校。", {"学": "R"}, ["学校"], lang="zh") == []


def test_ignored_words_are_taken_out_of_findings():
    text = "Ngozi’s NGOZI ngozi goes. Kanban in Cafe\u0301 Noir, Noir. We don't. Go to Lagos."
    marks = dict.fromkeys(["Ngozi", "’s", "NGOZI", "ngozi", "goes", "Kanban", "Noir", "do"], "R") | {"Lagos": "M"}
    ignore = ["Ngozi", "kanban", "Café Noir", "don", "Lagos", ""]
    assert findings(text, marks, ignore) == [("ngozi goes",), ("Noir",), ("don't",), ("Lagos",)]
    assert findings("Try hello.World now.", {}, ["hello.World"]) == []


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*" ,.;!?()'-/\n😀", "We", "it", "don't", " ", "e\u0301", "12"])).map("".join))
def test_findings_are_apart_lose_no_letter_and_suggest_only_spaces(detector, text):
    marked = detector.check(text, threshold=0, lang="en")
    assert [at for each in marked for at in (each.start, each.end)] == sorted(
        at for each in marked for at in (each.start, each.end)
    )
    assert all(each.text == text[each.start : each.end] != "" for each in marked)
    assert sum(letter.isalpha() for each in marked for letter in each.text) == sum(map(str.isalpha, text))
    assert all(new.replace(" ", "") == each.text.replace(" ", "") for each in marked for new in each.suggestions)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_markdown_s_prose_is_checked_with_offsets_in_the_file(line_end, write):
    text = MARKDOWN.replace("\n", line_end)
    prose = MarkedUp(markdown_parts(text))
    assert prose.original == text
    assert list(filter(None, map(str.strip, prose.text.splitlines()))) == [
        *("Café 😀 notes", "We saw X , and a film & left.We stayed", "at X X"),
        *("One it,but", "Two X", "Left", "Right"),
    ]
    path = write("a.md", text.encode())
    [everything], [by_rule] = (gedprep.check(MODEL, path, threshold=at, lang="en") for at in (0, 1))
    assert all(text[each["start"] : each["end"]] == each["text"] for each in everything["findings"])
    assert not [each for each in everything["findings"] if "`" in each["text"] or "Secret" in each["text"]]
    assert [(each["start"], each["suggestions"]) for each in by_rule["findings"]] == [
        (text.index("left.We"), ["left. We"])
    ]


def test_the_command_gives_messages_and_suggestions_and_ignores_words(detector, write, command):
    essay, names = write("a.txt", "Ngozi left.We"), write("names.txt", "\ufeff# left\r\n Ngozi \r\n\r\nwe\r\n".encode())
    line = json.loads(command("check", MODEL, essay, "--json", "--threshold", 0, "--ignore", names).stdout)
    assert [(each["text"], each["message"], each["suggestions"]) for each in line["findings"]] == [
        ("left", "This word may be wrong, or something may be missing before it", []),
        (".We", "A space is missing after the punctuation mark", [". We"]),
    ]
    assert [each.text for each in detector.check("Ngozi left.We", threshold=0, ignore=["Ngozi", "we"])] == [
        "left",
        ".We",
    ]
    assert command("check", MODEL, essay, "--threshold", 1).stdout.splitlines()[1:4] == [
        "Ngozi left.We",
        "      ^^^^^^^  SPACING 100%",
        '    "left.We": A space is missing after the punctuation mark. Write "left. We"',
    ]
    for path, message in [(essay.parent / "none.txt", "no such file"), (write("b.txt", b"Caf\xe9"), "UTF-8")]:
        output = command("check", MODEL, essay, "--ignore", path, fails=True).output
        assert (path.name in output, message in output, "--encoding" in output) == (True, True, False)


@pytest.mark.parametrize(
    ("about", "message"),
    [
        (["SPELL"], "This may be a spelling mistake"),
        (["DET"], "This word may be wrong, or something may be missing before it: determiner"),
        (["DET", True], "A determiner may be missing here"),
        (["M:VERB:TENSE"], "An auxiliary verb may be missing here"),
        (["R:VERB:TENSE"], "This may be the wrong verb tense"),
        (["U:PUNCT"], "This punctuation mark may be unnecessary"),
        ([None, False, [""]], "This may be unnecessary"),
        (["Wci", False], "This may be wrong: Wci"),
    ],
)
def test_a_message_says_no_more_than_the_model_can_tell(about, message):
    assert message_of(Finding(0, 1, "a", 0.5, *about)) == message
