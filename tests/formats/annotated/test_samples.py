import pytest

import gedprep
from tests.formats.annotated.reading import essence, marked, own_types, rows_of

SAMPLES = {
    "annotated/essay.docx": "word",
    "annotated/pairs.xlsx": "pairs",
    "annotated/0001.a1.ann": "ua-gec",
    "annotated/essay.wdiff": "wdiff",
    "annotated/critic.md": "criticmarkup",
    "annotated/brat.ann": "brat",
    "annotated/label-studio.json": "label-studio",
    "written/en-sample-orig-dev.md": "multigec",
    "written/en-writeandimprove2024-sample-sentences.orig": "wi-2024",
    "written/lang8-entries.train": "lang8",
    "written/clang8_source_target_en.spacy_tokenized.tsv": "clang8",
    "written/nucle.sgml": "nucle",
    "written/efcamdat.xml": "efcamdat",
    "written/tscc.tsv": "tscc",
    "written/gector.txt": "gector",
}


@pytest.fixture(scope="module")
def plain(resources):
    return rows_of(resources / "annotated/plain.tsv", lang="en")


def test_the_plain_pairs(plain):
    assert marked(plain) == [
        "My brother go* to school by bus .",
        "He likes the* music very much .",
        "Yesterday we visited museum* .",
        "It was fun .",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kind"), SAMPLES.items())
def test_a_sample_gives_the_table_of_the_plain_pairs(resources, plain, name, kind):
    assert gedprep.inspect(resources / name, lang="xx")["files"][0]["format"] == kind
    assert essence(rows_of(resources / name, lang="en", retype=kind == "gector")) == essence(plain)


def test_spans_without_corrections_give_the_same_labels(resources, plain):
    rows = rows_of(resources / "annotated/doccano.jsonl")
    assert marked(rows) == marked(plain)
    assert own_types(rows) == ["Verb", "Article", "Article"]


@pytest.mark.parametrize(
    ("name", "types", "first"),
    [
        ("annotated/essay.docx", [None] * 3, {"annotator": "Teacher", "comments": "Teacher: Third person."}),
        ("annotated/pairs.xlsx", [None] * 3, {"Date": "04/03/2025"}),
        ("annotated/0001.a1.ann", ["G/Number", "G/Other", "G/Other"], {"annotator": "1", "document": "0001"}),
        ("annotated/critic.md", [None] * 3, {"comments": "Third person."}),
        ("annotated/brat.ann", ["Agreement_errors", "Articles", "Articles"], {"document": "brat"}),
        (
            "annotated/label-studio.json",
            ["Verb", "Article", "Article"],
            {"annotator": "3", "level": "A2", "document": "7"},
        ),
        ("written/en-sample-orig-dev.md", [None] * 3, {"id": "e1.1", "subcorpus": "sample", "input_split": "dev"}),
        ("written/en-writeandimprove2024-sample-sentences.orig", [None] * 3, {"document": "e1"}),
        ("written/lang8-entries.train", [None] * 3, {"document": "http://example.org/1/journals/7", "serial": "7"}),
        (
            "written/nucle.sgml",
            ["SVA", "ArtOrDet", "ArtOrDet"],
            {"annotator": "8", "document": "101", "comments": "Third person."},
        ),
        (
            "written/efcamdat.xml",
            ["AG", "D", "AR"],
            {"speaker": "42", "nationality": "br", "level": "2", "topic": "My family"},
        ),
        ("written/tscc.tsv", [None] * 3, {"speaker": "student001", "turn.number": "2", "focus": None}),
        ("written/gector.txt", ["$REPLACE", "$DELETE", "$APPEND"], {}),
    ],
)
def test_a_corpus_keeps_its_own_types_and_metadata(resources, name, types, first):
    rows = rows_of(resources / name)
    assert own_types(rows) == types
    assert {key: rows[0][key] for key in first} == first
    assert rows[-1].get("comments") is None
