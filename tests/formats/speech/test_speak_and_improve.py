import pytest
from hypothesis import given
from hypothesis import strategies as st

import gedprep
from gedprep import GedprepError
from gedprep.core.summary import Summary
from gedprep.formats.readers.speech.speak_and_improve import _marked
from gedprep.table.groups import grouping_columns

STMS = "spoken/reference-materials/stms"


def stm(*phrases):
    return "".join(f"AB1-00001-P30002 1 AB1-00001 {at}.00 {at + 1}.00 <o,Q4,B1,P3> {text}\n" for at, text in phrases)


@pytest.fixture
def layers(write, read):
    def layers(asr, fluent, gec, **settings):
        write("dev-asr.stm", asr)
        write("dev-fluent.stm", fluent)
        return read("dev-gec.stm", gec, **settings)

    return layers


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["default", "speech"])
def test_the_sample_gives_what_plain_pairs_give(resources, as_pairs, policy):
    pairs = [
        ("last year i go to london with my sister", "last year i went to london with my sister"),
        ("she have two dogs and they is very friendly", "she has two dogs and they are very friendly"),
        ("well it's a well-known shop that opened in 1990",) * 2,
        ("i am agree that the company need more informations", "i agree that the company needs more information"),
        ("my friend don't like to wait for bus", "my friend doesn't like to wait for the bus"),
    ]
    as_pairs(resources / STMS, pairs, policy)


@pytest.mark.slow
def test_the_speech_stages_run_on_the_result(resources):
    pytest.importorskip("pocketsphinx")
    recordings = resources.parent / "gedprep/sample/speech"
    table = gedprep.label(resources / STMS / "sample-gec.stm", policy="speech", audio_root=recordings, jobs=1)
    rows = list(gedprep.enrich_timing(table, jobs=1).rows())
    assert [row["alignment_suspect"] for row in rows] == [False] * 5
    assert rows[0]["start_s"] == sorted(set(rows[0]["start_s"])) and rows[0]["after_filler"][0]
    names = ("document", "speaker", "recording", "level", "part", "audio_quality")
    assert [rows[2][name] for name in names] == ["XY01-00002", "XY01-00002", "XY01-00002-P30001", "C", "P3", "Q4"]


@pytest.mark.parametrize(
    ("asr", "fluent", "gec", "expected"),
    [
        (
            "she (%hesitation%) (li-) like like tea",
            "she like tea",
            "she likes tea",
            "she %hesitation%/F li-/P like/R like* tea",
        ),
        ("row by by by the mill", "row by the mill", "row by the mill", "row by/R by/R by the mill"),
        ("on my red on our boat", "on our boat", "on our boat", "on/S my/S red/S on our boat"),
        ("i see a a dog the", "i see a dog", "i see a dog there", "i see a/R a dog* the/S"),
        ("i has the a have it", "i has have it", "i had it", "i has* the/S a/S have* it"),
        ("it it is is is good", "it is good", "it's good", "it/R it is/R is/R is* good"),
        ("the the colour", "the color", "a color", "the* color"),
    ],
)
def test_only_the_fluent_words_can_be_wrong(layers, asr, fluent, gec, expected):
    lang = "en" if "'" in gec else "xx"
    assert layers(*(stm((0, text)) for text in (asr, fluent, gec)), lang=lang) == [expected]


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", "a-", "%hesitation%"]), st.booleans()), min_size=1))
def test_what_is_left_unmarked_is_the_fluent_phrase(words):
    said, fluent = [word for word, _ in words], [word for word, kept in words if kept and word.isalpha()]
    marked = _marked(said, fluent, "", Summary())
    text = list(marked.text)
    for start, end, _ in marked.disfluencies:
        text[start:end] = " " * (end - start)
    assert (marked.text.split(), "".join(text).split()) == (said, fluent)


def test_phrases_meet_by_their_start_and_each_is_accounted_for(write):
    write("dev-asr.stm", stm((0, "one"), (1, "two two"), (2, "three"), (3, "four")))
    write("dev-fluent.stm", stm((3, "four"), (1, "two"), (2, "IGNORE_TIME_SEGMENT_IN_SCORING")))
    table = gedprep.label(write("dev-gec.stm", stm((1, "too"), (2, "three"), (3, "four"))), lang="xx", jobs=1)
    assert [(row["segment_start"], row["labels"]) for row in table.rows()] == [(1, [0, 1]), (3, [0])]
    dropped = table.provenance[0]["summary"]["dropped"]
    assert dropped == {"marked IGNORE_TIME_SEGMENT_IN_SCORING": 1, "not in dev-gec.stm": 1}


def test_the_lower_layers_alone_have_no_labels(resources, shown):
    fluent, asr = (
        next(gedprep.label(resources / STMS / f"sample-{layer}.stm", lang="xx", policy="speech", jobs=1).rows())
        for layer in ("fluent", "asr")
    )
    assert shown(fluent) == "? last year i go to london with my/R my sister"
    assert (asr["tokens"], asr["labels"], asr["disfluency"]) == (fluent["tokens"], None, None)


def test_corrections_are_never_set_against_the_verbatim_text(write, read):
    write("dev-asr.stm", stm((0, "i i go")))
    with pytest.raises(GedprepError, match=r"dev-fluent\.stm, which must lie beside it"):
        read("dev-gec.stm", stm((0, "i go")))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (stm((5, "no")), "dev-gec.stm, line 2: unmatched phrase"),
        ("AB1 no times\n", "dev-gec.stm, line 2: invalid line"),
    ],
)
def test_a_broken_phrase_is_placed_or_skipped(layers, line, problem):
    good = stm((0, "yes"))
    with pytest.raises(GedprepError, match=problem):
        layers(good, good, good + line)
    assert layers(good, good, good + line, skip_invalid=True) == ["yes"]


def test_a_submission_is_one_group(resources):
    table = gedprep.label(next(resources.rglob("*-fluent.stm")), lang="xx")
    assert grouping_columns(table)[0] == "document"
