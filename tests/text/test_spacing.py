import pytest
from hypothesis import given
from hypothesis import strategies as st

from gedprep.text.spacing import detokenize
from gedprep.text.tokenizer import tokenize


@pytest.mark.parametrize(
    "text",
    [
        "I don't think it's John's (or is it?), and we can’t pay $5, 10% or 20£ now...",
        'She said "go home", and he said: "No!"',
        "My parents' well-known song 'Blue' is old.",
        "Er sagte „Hallo“ und «ciao».",
        "¿Qué pasa?",
        "- Yes, I dont know.",
    ],
)
def test_written_text_comes_back(text):
    assert detokenize(tokenize(text).tokens)[0] == text


def test_scripts_without_spaces_get_none():
    assert detokenize(["我", "用", "Python", "写", "字", "。"])[0] == "我用 Python 写字。"


@given(st.lists(st.sampled_from(['"', "'", "-", ".", "(", "n't", "cats", "", "$", "5", "字"]) | st.text(max_size=3)))
def test_spans_hold_the_tokens_with_at_most_a_space_between(tokens):
    text, spans = detokenize(tokens)
    assert [text[start:end] for start, end in spans] == tokens
    ends = [0, *(end for _, end in spans)]
    assert all(text[end:start] in ("", " ") for end, (start, _) in zip(ends, spans, strict=False))
    assert ends[-1] == len(text)
