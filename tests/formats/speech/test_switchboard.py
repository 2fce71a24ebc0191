import pytest

import gedprep
from gedprep import GedprepError

FINE = "A.1: {F Oh } yes /\n"


@pytest.mark.parametrize("policy", ["default", "speech"])
def test_the_sample_s_fluent_words_are_those_of_plain_text_and_have_no_labels(resources, policy):
    fluent = ["do you grow any vegetables?", "we grew beans last year,", "Uh-huh.", "but the rabbits ate them."]
    fluent += ["And I,", "that's a shame."]
    plain = gedprep.label([{"source": text} for text in fluent], policy=policy, jobs=1).rows()
    rows = list(gedprep.label(resources / "spoken/switchboard.txt", policy=policy, jobs=1).rows())
    for row, expected in zip(rows, plain, strict=True):
        kept = [token for token, kind in zip(row["tokens"], row["disfluency"], strict=True) if kind is None]
        assert (kept, row["labels"], row["edits"]) == (expected["tokens"], None, None)
    assert [(row["speaker"][-1], row["finished"]) for row in rows[2:5]] == [("A", True), ("B", True), ("B", False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{C and } [ we go, + {F uh, } we went ] home /", ["? and we/S go/S ,/S uh/F ,/F we went home"]),
        ("[ [ I + I ] + we ] {A by the way } [ wo- + ] {E I mean } -/", ["? I/R I/S we by the way wo-/P I/F mean/F"]),
        ("A.1: {D so } <<very faint>> and/or/ *[[a + b]]\n", ["? so/F and / or"]),
        ("sd A.1 utt1: [ it + --\nb B.2 utt1: yes /\n+ A.3 utt1: -- it ] is - /", ["? yes", "? it/R it is"]),
        ("A.1: {F oh } one\ntwo / B.2: three /", ["? oh/F one two", "? three"]),
    ],
)
def test_marks(read, text, expected):
    assert read("call.txt", text) == expected


def test_a_unit_ends_with_its_call(labelled):
    header = "*x* a notice *x*\nFILENAME:\t1234_1_2\nTOPIC#:\t7\n==========\n"
    rows = labelled("a.dff", f"{header}{FINE}B.2: and\n", lang="xx")
    assert [(row["text"], row["speaker"], row["topic"]) for row in rows] == [
        ("Oh yes", "sw1234-A", "7"),
        ("and", "sw1234-B", "7"),
    ]
    rows = labelled("b.txt", f"{FINE}B.2: no /\nA.3: and\n\n{FINE}", lang="xx")
    assert [(row["text"], row["document"]) for row in rows[2:]] == [("and", "b"), ("Oh yes", "b-2")]


def test_the_dialog_act_corpus_s_folder_gives_its_callers(write, tmp_path, shown):
    write(
        "swda/swda-metadata.csv",
        "conversation_no,topic_description,from_caller,from_caller_sex,to_caller\n9,PETS,11,MALE,12\n",
    )
    rows = 'f,9,sd,A,1,"[ a, + a ] dog /"\nf,9,b,B,2,yes /\n'
    write("swda/sw00utt/sw_1_9.utt.csv", f"swda_filename,conversation_no,act_tag,caller,utterance_index,text\n{rows}")
    rows = gedprep.label(tmp_path / "swda", lang="xx", jobs=1).rows()
    assert [(shown(row), row["recording"], row["speaker"], row["sex"], row["act_tag"]) for row in rows] == [
        ("? a/R ,/R a dog", "sw9", "11", "MALE", "sd"),
        ("? yes", "sw9", "12", None, "b"),
    ]


@pytest.mark.parametrize(
    ("unit", "problem"),
    [
        ("[ a + b", r"\[ is not closed"),
        ("[ a b ]", r"\] comes where \[ is open"),
        ("a }", "nothing is open"),
        ("{X a }", "is not one of"),
        ("[ " * 51 + "a " + "+ a ] " * 51, "nest more than 50 deep"),
    ],
    ids=range(5),
)
def test_a_broken_unit_is_placed_or_skipped(read, unit, problem):
    with pytest.raises(GedprepError, match=f"a.txt, line 2: .*{problem}"):
        read("a.txt", f"{FINE}B.2: {unit} / no /")
    assert read("a.txt", f"{FINE}B.2: {unit} / no /", skip_invalid=True) == ["? Oh/F yes", "? no"]


def test_corrected_turns_beside_their_sources_are_pairs(write):
    path = write("a.tsv", "A: {F uh } he go home /\tA: {F uh } he goes home /\nB: we is here /\tB: we are here /\n")
    assert [sum(row["labels"]) for row in gedprep.label(path, lang="xx", jobs=1).rows()] == [1, 1]
    assert (
        gedprep.inspect(write("b.txt", "sd\tA.1 utt1:\t{F Oh } yes /\n"), lang="xx")["files"][0]["format"]
        == "switchboard"
    )
