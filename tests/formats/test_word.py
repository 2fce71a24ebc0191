import zipfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gedprep import GedprepError
from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.formats import xml_files
from gedprep.formats.readers.word import document_text
from gedprep.text.tokenizer import tokenize
from tests.formats.annotated.reading import changes, marked, rows_of, summary_of

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def run(text, tag="t"):
    return f'<w:r><w:rPr><w:b/></w:rPr><w:{tag} xml:space="preserve">{escape(text)}</w:{tag}></w:r>'


def tracked(tag, inner, author="A"):
    return f'<w:{tag} w:author="{author}">{inner}</w:{tag}>'


def added(text, author="A"):
    return tracked("ins", run(text), author)


def struck(text, author="A"):
    return tracked("del", run(text, "delText"), author)


def paragraph(*pieces, mark=""):
    inner = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f'<w:p><w:pPr><w:tabs><w:tab w:pos="1"/></w:tabs><w:rPr>{mark}</w:rPr></w:pPr>{inner}</w:p>'


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    path = tmp_path_factory.mktemp("word") / "essay.docx"

    def document(*paragraphs, comments="", prologue=""):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            body = f"<w:document {NAMESPACE}><w:body>{''.join(paragraphs)}</w:body></w:document>"
            archive.writestr("word/document.xml", prologue + body)
            archive.writestr("word/comments.xml", f"<w:comments {NAMESPACE}>{comments}</w:comments>")
        return path

    return document


def test_the_text_has_changes_accepted_and_only_what_is_shown(document):
    field = "<w:r><w:instrText>PAGE</w:instrText><w:tab/><w:t>well</w:t><w:noBreakHyphen/><w:t>known</w:t></w:r>"
    box = f"<w:r><w:pict>{paragraph('A box.')}</w:pict></w:r>"
    table = f"<w:tbl><w:tr><w:tc>{paragraph('A cell.')}</w:tc></w:tr></w:tbl>"
    path = document(paragraph("He ", struck("go"), f"<w:hyperlink>{added('went')}</w:hyperlink>", field, box), table)
    assert document_text(path) == "He went\twell-known\nA cell."


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["He g", struck("o"), added("oe"), added("s"), " home."], [("go", "goes")]),
        (["He ", added("goes "), struck("go "), "home."], [("go", "goes")]),
        (["He ", struck("go"), " ", added("goes"), " home."], [("go", "goes")]),
        (["He go", struck(" house"), added("es home"), "."], [("go house", "goes home")]),
        (["In 199", added("9"), " he left."], [("199", "1999")]),
        (["He ", tracked("ins", struck("not ")), "left", added(" early"), "."], [("", "early")]),
        (
            ["He ", tracked("moveTo", run("often ")), "sings", tracked("moveFrom", run(" often")), "."],
            [("", "often"), ("often", "")],
        ),
    ],
)
def test_changes_become_edits_of_whole_words(document, pieces, expected):
    assert changes(rows_of(document(paragraph(*pieces)))[0]) == expected


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(
            st.sampled_from([run, run, added, struck]), st.sampled_from(["go", "es", " ", " ", " to ", "7", ", "])
        ),
        max_size=8,
    )
)
def test_the_edits_turn_the_source_into_the_accepted_text(document, pieces):
    path = document(paragraph("He ", *(kind(text) for kind, text in pieces), " end"))
    (row,) = rows_of(path, absent="correct")
    assert row["text"] == "He " + "".join(text for kind, text in pieces if kind is not added) + " end"
    corrected = apply_edits(row["tokens"], edits_from_cell(row["edits"])).tokens
    assert "".join(corrected) == "".join(document_text(path).split())
    if not any("," in text for _, text in pieces):
        assert corrected == tokenize(document_text(path), "xx").tokens


def test_paragraphs_that_are_split_or_joined(document):
    path = document(
        paragraph("One is here. ", mark='<w:ins w:author="A"/>'),
        paragraph("Two ", struck("are"), added("is"), " here. ", mark='<w:del w:author="A"/>'),
        paragraph("Three."),
    )
    assert document_text(path) == "One is here. \nTwo is here. Three."
    assert marked(rows_of(path)) == ["One is here .", "Two are* here .", "Three ."]


def test_authors_are_annotators_unless_merged(document):
    overruled = [struck("go"), tracked("ins", struck("gone", "B")), added("went", "B")]
    path = document(paragraph("He ", *overruled, " to ", struck("the ", "B"), "bed."))
    assert [(row["annotator"], changes(row)) for row in rows_of(path)] == [
        ("A", [("go", "gone")]),
        ("B", [("go", "went"), ("the", "")]),
    ]
    assert "--format word-merged" in summary_of(path)["warnings"][0]
    (row,) = rows_of(path, format="word-merged")
    assert (row["annotator"], changes(row)) == ("A+B", [("go", "went"), ("the", "")])


def test_a_comment_stays_with_its_sentences_and_marks_nothing(document):
    start, end = '<w:commentRangeStart w:id="4"/>', '<w:commentRangeEnd w:id="4"/>'
    note = f'<w:comment w:id="4" w:author="B">{paragraph("Nice")}{paragraph("idea.")}</w:comment>'
    rows = rows_of(
        document(paragraph("One", added(" more words"), ". ", start, "Two. Three.", end, " Four."), comments=note)
    )
    assert [row["comments"] for row in rows] == [None, "B: Nice idea.", "B: Nice idea.", None]
    assert marked(rows)[1:] == ["Two .", "Three .", "Four ."]


def test_a_file_without_changes_is_not_taken_as_correct(document):
    path = document(paragraph("He go."))
    assert marked(rows_of(path)) == ["He? go? .?"]
    assert marked(rows_of(path, absent="correct")) == ["He go ."]


def test_limits_and_damage(document, write, monkeypatch):
    with pytest.raises(GedprepError, match="nest more than 50 deep"):
        rows_of(document(paragraph("<w:sdt>" * 60 + "</w:sdt>" * 60)))
    with pytest.raises(GedprepError, match="declares entities"):
        rows_of(document(paragraph("a"), prologue='<!DOCTYPE d [<!ENTITY a "b">]>'))
    with pytest.raises(GedprepError, match=r"essay\.docx: cannot read its word/document\.xml"):
        rows_of(document("<w:p>"))
    with pytest.raises(GedprepError, match=r"cut\.docx: not a Word file, or damaged"):
        rows_of(write("cut.docx", document(paragraph("a")).read_bytes()[:200]))
    with pytest.raises(GedprepError, match="limit of 5,000 comments"):
        rows_of(document(*(f'<w:commentRangeStart w:id="{number}"/>' for number in range(5001))))
    monkeypatch.setattr(xml_files, "MAX_XML_BYTES", 1000)
    with pytest.raises(GedprepError, match="unpacks to more than the limit"):
        rows_of(document(paragraph("a " * 1000)))
