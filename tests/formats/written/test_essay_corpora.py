import pytest
from hypothesis import given
from hypothesis import strategies as st

from gedprep import GedprepError
from gedprep.formats.xml_files import tagged_records
from tests.formats.annotated.reading import changes, marked, own_types, rows_of, summary_of


def essays(**texts):
    return "".join(f"### essay_id = {name}\n{text}\n\n" for name, text in texts.items())


def test_multigec_references_are_joined_by_id(write):
    path = write("m/xx-a-orig-dev.md", essays(a="He go.", b="We is.\nHere.", c="Fine."))
    write("m/xx-a-ref1-dev.md", essays(c="Fine.", a="He goes.", z="Extra.", b="We are. Here."))
    write("m/xx-a-ref2-dev.md", essays(b="We is.\nHere!"))
    write("xx-a-ref1-train.md", essays(a="Another split."))
    rows = rows_of(path.parent)
    assert [(row["id"], row["annotator"], text) for row, text in zip(rows, marked(rows), strict=True)] == [
        ("a.1", "1", "He go* ."),
        ("b.1", "1", "We is* ."),
        ("b.1", "2", "We is ."),
        ("b.2", "1", "Here ."),
        ("b.2", "2", "Here .*"),
        ("c.1", "1", "Fine ."),
    ]
    assert summary_of(path)["dropped"] == {
        "an essay that a reference lacks": 2,
        "a corrected essay with no source of its id": 1,
    }


def test_multigec_refuses_a_repeated_id_and_a_reference_as_source(write):
    with pytest.raises(GedprepError, match="line 4: essay 'a' is also on line 1"):
        rows_of(write("xx-a-orig-dev.md", essays(a="One.") * 2))
    with pytest.raises(GedprepError, match="give the file named"):
        rows_of(write("xx-a-ref1-dev.md", essays(a="One.")))


def test_write_and_improves_sheet_of_essays(resources):
    rows = rows_of(resources / "written/en-writeandimprove2024-sample-corpus.tsv")
    assert [(row["document"], row["input_split"], row["labels"]) for row in rows[1:3]] == [
        ("e1", "train", None),
        ("e2", "dev", None),
    ]


def mistake(first, start, last, end, kind, correction):
    where = f'start_par="{first}" start_off="{start}" end_par="{last}" end_off="{end}"'
    return f"<MISTAKE {where}>\n<TYPE>{kind}</TYPE>\n<CORRECTION>{correction}</CORRECTION>\n</MISTAKE>\n"


def nucle(**teachers):
    body = "<TITLE>\nR&D\n</TITLE>\n<P>\nIf 1 < 2 it go.\n<P>\nAnd so on.\n</P>\n"
    work = "".join(f'<ANNOTATION teacher_id="{name}">\n{text}</ANNOTATION>\n' for name, text in teachers.items())
    return f'<DOC nid="1">\n<TEXT>\n{body}</TEXT>\n{work}</DOC>\n'


def test_nucle_titles_bare_signs_and_spans_across_paragraphs(write):
    text = nucle(
        a=mistake(1, 12, 1, 14, "SVA", "goes") + mistake(0, 0, 0, 3, "Um", ""), b=mistake(1, 14, 2, 3, "Srun", ", and")
    )
    rows = rows_of(write("a.sgml", text))
    assert [(row["annotator"], changes(row)) for row in rows] == [
        ("a", [("R&D", "R&D")]),
        ("b", []),
        ("a", [("go", "goes")]),
        ("b", [(". And", ", and")]),
    ]


@pytest.mark.parametrize(
    "wrong", [mistake(1, 12, 1, 99, "V", "x"), mistake(3, 0, 3, 1, "V", "x"), mistake("", 0, 0, 1, "V", "x")]
)
def test_a_nucle_span_that_does_not_fit(write, wrong):
    path = write("a.sgml", nucle(a=mistake(1, 12, 1, 14, "SVA", "goes") + wrong, b=""))
    with pytest.raises(GedprepError, match=r"a\.sgml, line 17: an annotator's essay with an invalid edit"):
        rows_of(path)
    assert {row["annotator"] for row in rows_of(path, skip_invalid=True)} == {"b"}


def change(old, kind, new):
    return f"<change><selection>{old}</selection><tag><symbol>{kind}</symbol>{new}</tag></change>"


def efcamdat(*texts):
    return "<selection>\n" + "".join(
        f'<writing id="{n}"><text>{text}</text></writing>\n' for n, text in enumerate(texts)
    )


def test_efcamdat_text_that_is_cdata_ill_formed_or_unmarked(write):
    first = (
        f"<![CDATA[Tom & I {change('is', 'x>>y', '<correct>are</correct>')} {change('hier', 'NSW', '<correct/>')}.]]>"
    )
    rows = rows_of(write("a.xml", efcamdat(first, "It&apos;s 1 < 2")))
    assert (marked(rows)[0], own_types(rows[:1])) == ("Tom & I is* hier* .", ["x>>y", "NSW"])
    assert changes(rows[0]) == [("is", "are"), ("hier", "hier")]
    assert (rows[1]["text"], rows[1]["labels"]) == ("It's 1 < 2", None)


@pytest.mark.parametrize("text", ["A <change> b.", change(change("a", "C", ""), "WO", ""), "A </correct> b."])
def test_broken_efcamdat_markup(write, text):
    path = write("a.xml", efcamdat("Fine.", text))
    with pytest.raises(GedprepError, match=r"a\.xml, line 3: an essay with broken markup"):
        rows_of(path)
    assert summary_of(path, skip_invalid=True)["dropped"] == {"an essay with broken markup": 1}


@given(st.integers(65_500, 65_545))
def test_a_tag_may_lie_across_two_blocks_of_the_file(tmp_path_factory, length):
    records = ["<DOC>" + "a" * length + "\n", "<DOC n><DOCS>\n", "<DOC>"]
    path = tmp_path_factory.getbasetemp() / "records.sgml"
    path.write_text("<all>\n" + "".join(records))
    assert list(tagged_records(path, None, "DOC")) == list(enumerate(records, 2))
