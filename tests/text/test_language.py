import random
import string

import pytest

from gedprep.text.language import other_language


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("Ich habe ein Hund .", "de"),
        ("ER GEHEN JEDEN TAG NACH HAUSE.", "de"),
        ("Je suis allé à le marché", "fr"),
        ("Ma elan Tallinnas ja õpin eesti keelt", "et"),
        ("Я живу в Москва. Она читать книгу.", "ru"),
        ("我喜欢吃苹果。", "zh"),
        ("私は学生です。", "ja"),
        ("나는 학교에 가는 것을 좋아합니다", "ko"),
    ],
)
def test_another_language_is_named(text, lang):
    assert other_language([text]) == lang
    assert other_language([text], expected=lang) is None


def test_english_is_named_where_german_was_expected():
    assert other_language(["She go to school every day.", "He like it."], expected="de") == "en"


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["Danke schön!"],
        ["He go home.", "I has two cat."],
        ["mi frend iz veri hapy tuday"],
        ["um i go to er london"],
        ["Maria Dolores Fernandez, Buenos Aires"],
        ["My teacher said Guten Morgen, liebe Kinder, and we sat down."],
        ["w1 w2 w3 w4 w5", "12 345 ?!"],
    ],
)
def test_the_expected_language_has_the_benefit_of_the_doubt(texts):
    assert other_language(texts) is None


@pytest.mark.parametrize("count", [6, 20, 250])
def test_random_letters_are_no_language(count):
    chance = random.Random(0)
    for alphabet in (string.ascii_lowercase, string.hexdigits):
        texts = [" ".join("".join(chance.choices(alphabet, k=8)) for _ in range(count)) for _ in range(30)]
        assert {other_language([text]) for text in texts} == {None}


@pytest.mark.parametrize("expected", ["xx", "yue"])
def test_a_language_that_the_library_cannot_tell_is_never_doubted(expected):
    assert other_language(["Ich habe ein Hund und zwei Katzen."], expected) is None


@pytest.mark.parametrize(
    ("name", "lang"),
    [("wi/A.dev.gold.bea19.m2", "en"), ("fce/fce.dev.gold.bea19.m2", "en"), ("german/fm-dev.m2", "de")],
)
def test_no_false_alarm_on_any_three_sentences_of_learners(corpora, name, lang):
    lines = [line[2:] for line in (corpora / name).read_text(encoding="utf-8").splitlines() if line.startswith("S ")]
    assert {other_language(lines[start : start + 3], lang) for start in range(len(lines))} == {None}
