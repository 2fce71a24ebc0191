import pytest


@pytest.fixture
def spoken(paired):
    return lambda source, corrected, **settings: paired(source, corrected, policy="speech", **settings)


def marked(row, column="labels"):
    return [token for token, value in zip(row["tokens"], row[column], strict=True) if value]


def test_fillers_leave_the_tokens_but_not_the_text(spoken):
    source = "Um, she er go %HESITATION% to uh... school, erm."
    row = spoken(source, "She goes to um school,.")
    assert row["tokens"] == ["she", "go", "to", "school", ",", "."]
    assert row["text"] == source
    assert [source[span["start"] : span["end"]] for span in row["offsets"]] == row["tokens"]
    assert marked(row) == ["go"]


def test_an_error_does_not_spread_through_a_script_without_spaces(spoken):
    assert marked(spoken("我昨天去学校吗", "我昨天去学校了", lang="zh")) == ["吗"]


def test_tidying_up_after_a_filler_is_no_error(spoken):
    assert marked(spoken("Um, she came and, uh, they left.", "She came and they left.")) == []
    assert marked(spoken("um, she came and, they left.", "She came and they left.")) == ["she", ","]


@pytest.mark.parametrize("source", ["If it rains um, we stay.", "um- If it uh -- rains, (um) we er, stay."])
def test_a_filler_s_punctuation_is_no_error(spoken, source):
    assert marked(spoken(source, "If it rains, we stay.")) == []


def test_words_that_look_like_fillers_stay(spoken):
    text = "uh-huh to err by 5 mm in the ER"
    assert "".join(spoken(text, text)["tokens"]) == text.replace(" ", "")
    assert spoken("er geht um", "er geht um", lang="de")["tokens"] == ["er", "geht", "um"]


def test_the_list_can_be_replaced(spoken):
    assert spoken("euh um oui", "um oui", fillers=["euh"])["tokens"] == ["um", "oui"]


def test_the_default_policy_keeps_fillers(paired):
    assert marked(paired("I um agree", "I agree")) == ["um"]


def test_markup_and_partial_words_are_one_token_each(spoken):
    assert spoken("I wen- went <unclear>, home", "I went home")["tokens"] == [
        "I",
        "wen-",
        "went",
        "<unclear>",
        ",",
        "home",
    ]


def test_pieces_of_a_word_share_label_and_type(spoken, paired):
    row = spoken('They say "it\'s" good.', 'They say "he\'s" good.')
    assert marked(row) == ["it", "'s"]
    assert row["error_types"][3] == row["error_types"][4] == "R:PRON"
    assert marked(spoken("a good-known shop, yes", "a well-known shop, yes")) == ["good", "-", "known"]
    assert marked(paired("He don't go.", "He doesn't go.")) == ["do"]


def test_m2_spans_shift(labelled):
    edits = ["0 1|||U:OTHER|||", "2 3|||R:VERB:SVA|||does", "4 5|||R:OTHER|||really", "6 8|||R:OTHER|||home"]
    text = "S um he do n't er go er home\n" + "".join(f"A {edit}|||REQUIRED|||-NONE-|||0\n" for edit in edits)
    (row,) = labelled("a.m2", text, policy="speech")
    assert row["tokens"] == ["he", "do", "n't", "go", "home"]
    assert row["error_types"] == [None, "R:VERB:SVA", "R:VERB:SVA", "M:OTHER", None]


def test_edits_that_no_speaker_made_can_be_left_out(spoken):
    source, corrected = "i like london it are big", "I like London. It is big."
    assert marked(spoken(source, corrected)) == ["i", "london", "it", "are", "big"]
    assert marked(spoken(source, corrected, ignore_punct_case=True)) == ["are"]


@pytest.mark.parametrize(
    ("source", "corrected", "expected"),
    [
        ("I I I like it", "I like it", ["repetition"] * 2),
        ("it's a, um, it's a shop", "it's a shop", ["repetition"] * 3),
        ("we wen- went home", "we went home", ["partial_word"]),
        ("I was I went home", "I went home", ["false_start"] * 2),
        ("and he was go- she left", "and she left", ["false_start", "false_start", "partial_word"]),
        ("we discussed about it", "we discussed it", []),
        ("he had had enough", "he had had enough", []),
    ],
)
def test_disfluencies_among_the_deleted_tokens(spoken, source, corrected, expected):
    row = spoken(source, corrected)
    assert list(filter(None, row["disfluency"])) == expected
    assert all(label for label, mark in zip(row["labels"], row["disfluency"], strict=True) if mark)
