import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gedprep
from gedprep.text.moses import rejoined
from gedprep.text.tokenizer import tokenize
from gedprep.transcripts.words import plain_words


@pytest.mark.parametrize("lang", ["en", "zh", "ja", "th"])
@pytest.mark.parametrize(
    "spaced", ["我 [UNK] 很 好 <unclear> 吗", "iPhone を 3.5 回 ， OK 。", "ข้ า ว ๑๒ น้ ำ", "ｶﾞ ー 《 书 》"]
)
def test_a_token_for_each_character(spaced, lang):
    assert tokenize(spaced.replace(" ", ""), lang).tokens == spaced.split()


def test_ordinary_words_and_markers_stay_whole():
    assert tokenize("They wed, an id <unclear> on Wed. I dont").tokens == [
        "They",
        "wed",
        ",",
        "an",
        "id",
        "<unclear>",
        "on",
        "Wed",
        ".",
        "I",
        "do",
        "nt",
    ]


@given(st.text(st.sampled_from("a1 .,<>[]U%我の、。ก้\u0301é'\n"), max_size=12), st.sampled_from(["en", "zh"]))
def test_the_tokens_are_the_whole_text(text, lang):
    tokens, offsets = tokenize(text, lang)
    assert "".join("".join(tokens).split()) == "".join(text.split())
    assert [text[start:end] for start, end in offsets] == tokens


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_one_character_is_marked(lang, write):
    source, corrected = "私は学校を行く。", "私は学校に行く。"
    files = {"source": write("s", source), "corrected": write("c", corrected)}
    for table in (gedprep.label([(source, corrected)], lang=lang), gedprep.label(lang=lang, **files)):
        assert next(table.rows())["error_types"] == [None] * 4 + ["R"] + [None] * 3


@pytest.mark.slow
def test_a_segmenter_gives_words():
    found = gedprep.Annotator("zh", segmenter="jieba")("我喜欢学校[UNK]的学生iPhone。", "我喜欢学校[UNK]的老师iPhone。")
    assert (found.tokens, found.labels) == (
        ["我", "喜欢", "学校", "[UNK]", "的", "学生", "iPhone", "。"],
        [0, 0, 0, 0, 0, 1, 0, 0],
    )


def test_transcripts_follow_the_same_rule(write, tmp_path):
    assert plain_words("我[UNK]用iPhone，น้ำ") == ["我", "[unk]", "用", "iphone", "น้", "ำ"]
    texts = "r,私は学校を行く。\nr,私が学校に行く。\nr,私は学校に来く。\n"
    heard = write("a.csv", f"recording,source\n{texts}")
    assert "私は学校に行く。" in gedprep.merge_transcripts(heard, tmp_path / "merged.csv").read_text()
    assert gedprep.compare_transcripts(heard, reference=tmp_path / "merged.csv")["wer"] == pytest.approx(1 / 7)


def test_rejoining_gives_the_tokens_of_natural_text():
    natural = "At 10:30 o'clock O'Brien's AT&T didn't pay 3.5 or 1/2 & ' no ' : 12"
    cut = "At 10 : 30 o 'clock O 'Brien 's AT & T didn &apos;t pay 3 @.@ 5 or 1 / 2 &amp; ' no ' : 12"
    assert rejoined(pa.array([cut])).to_pylist() == [natural]


def test_a_change_that_tokenising_hides_is_counted():
    summary = gedprep.label([("I can not go.", "I cannot go."), ("I cannot go.", "I cannot went.")]).provenance[0][
        "summary"
    ]
    assert [rows for what, rows in summary["examples"].items() if "tokenising hides" in what] == [["data:1"]]


@pytest.mark.parametrize(
    ("said", "written", "errors"),
    [
        ("so do i", "So do I.", 0),
        ("ask mr smith", "Ask Mr. Smith.", 0),
        ("at 9 am", "At 9 a.m.", 0),
        ("it is 35", "It is 3.5.", 1),
        ("a lot", "Alot.", 2),
    ],
)
def test_written_form_is_no_error(said, written, errors):
    assert sum(gedprep.Annotator(ignore_punct_case=True)(said, written).labels) == errors


def test_nist_s_conventions():
    pairs = [
        ("i (%hesitation) (univers-) { ok / okay } go", "i ok go"),
        ("IGNORE_TIME_SEGMENT_IN_SCORING", "a"),
        ("a b", "IGNORE_TIME_SEGMENT_IN_SCORING"),
    ]
    (row,) = gedprep.label(pairs, policy="speech", lang="xx").rows()
    assert (row["tokens"], row["disfluency"]) == (["i", "(univers-)", "ok", "go"], [None, "partial_word", None, None])
