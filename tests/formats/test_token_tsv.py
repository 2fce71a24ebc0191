import pytest

import gedprep
from gedprep import GedprepError


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dialect"), [("fce-public.test.original.tsv", None), ("en_fce_dev.tsv", "multiged")])
def test_published_labels_come_back(corpora, tmp_path, name, dialect):
    path = corpora / "fce/labels" / name
    table = gedprep.label(path, tmp_path / "t.parquet")
    assert (
        gedprep.export(table, tmp_path / "t.tsv", to="tsv", dialect=dialect).read_text().strip()
        == path.read_text().strip()
    )
    assert any('"' in row["tokens"] for row in table.rows())


def test_typed_labels_keep_their_types(corpora, tmp_path):
    ours = gedprep.label(corpora / "german/fm-dev.m2", tmp_path / "a.parquet", policy="multiged-script", lang="de")
    theirs = gedprep.label(corpora / "german/fm-dev.tsv", tmp_path / "b.parquet", lang="de")
    assert list(theirs.rows(["tokens", "labels"])) == list(ours.rows(["tokens", "labels"]))
    assert "R:SPELL" in {kind for row in theirs.rows() for kind in row["error_types"]}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "token\tlabel\n" + text,
        lambda text: "Term 1\n\n" + text,
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\t", ","),
        lambda text: '"' + text.replace('"', '""').replace("\t", '"\t"').replace("\n", '"\n"') + '"',
        lambda text: text.replace("\tc", "\t0").replace("\ti", "\t1"),
        lambda text: text.replace("\tc", "\tC").replace("\n\n", "\n\t\n\n").replace("\n", "\r\n"),
        lambda text: text.replace('"', '\\"'),
        lambda text: text.replace('"', '""""').replace(",", '","'),
        lambda text: text.replace('"', '""""').replace(",", '","').replace("\t", ","),
        lambda text: text.replace("\t", "\tfeature\t"),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(resources, labelled, saved):
    clean = (resources / "tokens.tsv").read_text()
    assert labelled("a.tsv", saved(clean)) == labelled("a.tsv", clean)


def test_na_masks_a_token_and_is_itself_a_token(labelled):
    (row,) = labelled("a.tsv", "NA\tc\nnull\tNA\n#\ti\n")
    assert (row["tokens"], row["labels"], row["edits"]) == (["NA", "null", "#"], [0, None, 1], None)


@pytest.mark.parametrize(
    "text",
    [
        "token\tlabel\tprediction\nThey\tc\ti\nwas\ti\tc\n",
        "They\tc\t1\nwas\ti\t0\n",
        "1\tThey\tc\n2\twas\ti\n",
        "label\ttoken\nc\tThey\ni\twas\n",
    ],
)
def test_the_right_columns_are_found(labelled, text):
    (row,) = labelled("a.tsv", text, format="token-tsv")
    assert (row["tokens"], row["labels"]) == (["They", "was"], [0, 1])


@pytest.mark.parametrize(
    ("text", "message"), [("They\tc\ti\nwas\ti\tc\n", "two columns"), ("token\tcorrect\nThey\t1\nwas\t0\n", "1 means")]
)
def test_doubtful_columns_are_refused(labelled, text, message):
    with pytest.raises(GedprepError, match=message):
        labelled("a.tsv", text)


def test_tokens_alone_have_null_labels(labelled):
    assert [(row["text"], row["labels"]) for row in labelled("a.tsv", "They\nwas\n\nHi\n")] == [
        ("They was", None),
        ("Hi", None),
    ]


def test_an_unknown_label_is_refused(labelled):
    with pytest.raises(GedprepError, match=r"line 3: .* but is 'x'"):
        labelled("a.tsv", "a\tc\nb\ti\nc\tx\n")


def test_a_policy_cannot_apply_to_labels(labelled):
    with pytest.raises(GedprepError, match="gives labels, not edits"):
        labelled("a.tsv", "a\tc\n", policy="speech")


def test_plain_sentences_are_not_taken_for_labels(labelled):
    with pytest.raises(GedprepError, match="--source"):
        labelled("a.txt", "Yesterday I went home .\nToday I stay .\n")
