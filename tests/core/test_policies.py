import pytest

from gedprep.core.edits import Edit
from gedprep.core.policies import POLICIES, token_labels


@pytest.mark.parametrize(
    ("edits", "default", "multiged"),
    [
        ([(0, 2, "A")], "AA-", "AA-"),
        ([(1, 1, "A")], "-A-", "-A-"),
        ([(3, 3, "A")], "--A", "---"),
        ([(0, 1, "UNK"), (2, 3, "Um")], "U-U", "---"),
        ([(1, 2, "A"), (1, 1, "B")], "-A-", "-A-"),
        ([(2, 3, "A"), (3, 3, "B")], "--A", "--A"),
        ([(1, 1, "A"), (1, 1, "B")], "-B-", "-B-"),
        ([(0, 2, "A"), (1, 3, "B")], "ABB", "ABB"),
    ],
)
def test_which_tokens_an_edit_marks(edits, default, multiged):
    for policy, expected in {"default": default, "speech": default, "multiged-script": multiged}.items():
        labels, types = token_labels(3, [Edit(start, end, "x", kind) for start, end, kind in edits], POLICIES[policy])
        assert "".join((kind or "-")[0] for kind in types) == expected
        assert labels == [int(mark != "-") for mark in expected]


def test_an_empty_sentence_has_nothing_to_mark():
    assert token_labels(0, [Edit(0, 0, "x", "A")], POLICIES["default"]) == ([], [])
