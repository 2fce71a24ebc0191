import csv
import random
import re
from pathlib import Path

import pytest
from spacy.glossary import GLOSSARY

import gedprep
from gedprep import GedprepError
from gedprep.core.classes import SCHEMES
from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.corpora.corrupting import stage
from gedprep.corpora.corrupting.english import lexicon
from gedprep.corpora.corrupting.english.notation import read_rules
from gedprep.corpora.corrupting.english.rules import EnglishRules
from gedprep.corpora.corrupting.worker import with_errors
from gedprep.text.spacy_model import find_spacy_model

SAMPLE = Path(gedprep.__file__).parent / "sample/written.csv"


@pytest.fixture(scope="module")
def corruptions():
    """What a sentence may become, with the types of its edits."""
    rules = EnglishRules(find_spacy_model())

    def of(sentence):
        clean = sentence.split()
        made = (with_errors(clean, errors) for errors in rules.errors_in([clean] * 1500, random.Random(0), 1.5))
        return {" ".join(tokens): [edit.type for edit in edits] for tokens, edits in made}

    return of


@pytest.fixture
def text(write):
    with SAMPLE.open(encoding="utf-8") as sample:
        return write("clean.txt", "\n".join(row["corrected"] for row in csv.DictReader(sample)))


@pytest.mark.parametrize(
    ("clean", "wrong", "kind"),
    [
        ("She goes home .", "She go home .", "R:VERB:SVA"),
        ("He does n't know .", "He do n't know .", "R:VERB:SVA"),
        ("The dog barked .", "Dog barked .", "M:DET"),
        ("It depends on you .", "It depends of you .", "R:PREP"),
        ("We went home .", "We goed home .", "R:VERB:INFL"),
        ("I made a mistake .", "I did a mistake .", "R:VERB"),
        ("We need information .", "We need an information .", "U:DET"),
        ("Where is he ?", "Where he is ?", "R:WO"),
        ("However , we left .", "However we left .", "M:PUNCT"),
        ("We left on Monday .", "We left on monday .", "R:ORTH"),
        ("SHE GOES HOME .", "SHE GO HOME .", "R:VERB:SVA"),
    ],
)
def test_a_learner_s_error_is_made_with_its_type(corruptions, clean, wrong, kind):
    assert corruptions(clean)[wrong] == [kind]


@pytest.mark.parametrize(
    ("clean", "correct_too"),
    [
        ("The dogs are hungry .", ["Dogs are hungry .", "The dog is hungry ."]),
        ("She puts it there .", ["She put it there ."]),
        ("The team is ready .", ["The team are ready ."]),
        ("They walked home .", ["They walk home ."]),
        ("We helped to clean it .", ["We helped clean it ."]),
        ("I like the colour .", ["I like the color .", "I like colour ."]),
        ("She learnt it .", ["She learned it ."]),
    ],
)
def test_what_would_be_correct_too_is_not_made(corruptions, clean, correct_too):
    made = corruptions(clean)
    assert len(made) > 5
    assert not made.keys() & correct_too


def test_no_error_makes_an_unmarked_neighbour_wrong(corruptions):
    assert not [made for made in corruptions("We 'll go on an exciting trip .") if re.search(r"an [^aeiouAEIOU]", made)]
    assert all(made.split()[0].lower() == "we" for made in corruptions("We 'll go ."))


@pytest.mark.parametrize(
    "forms",
    [
        "stop stops stopped stopping",
        "visit visits visited visiting",
        "prefer prefers preferred preferring",
        "try tries tried trying",
        "die dies died dying",
        "hope hopes hoped hoping",
        "go goes went going",
    ],
)
def test_inflections(forms):
    lemma, *expected = forms.split()
    assert [lexicon.inflected(lemma, tag) for tag in ("VBZ", "VBD", "VBG")] == expected


def test_the_rules_name_only_what_exists():
    shapes = {"FIRST", "CAPITAL", "LETTERS", "LONG", "VOWEL", "CONSONANT", "COUNTABLE", "EDGE"}
    forms = {"", "lower", "title", "-s", "-ed", *lexicon.RESPELLINGS, *filter(str.isupper, GLOSSARY)}
    for rule in read_rules():
        assert rule.type in SCHEMES[55], rule
        for test in (test for _, tests in rule.pattern for test in tests):
            labels = {name.removeprefix(":") for name in test.features if re.match(":[a-z]|:?[A-Z]", name)}
            assert labels.union(test.path) <= {"head", "child", "ROOT", *shapes, *GLOSSARY}, rule
        for number, form in re.findall(r"\$(\d):?(\S*)", " ".join(map(" ".join, rule.wrongs))):
            assert int(number) <= rule.length, rule
            assert form in forms, rule


def test_edits_restore_the_text_and_have_errant_s_types(text, tmp_path):
    clean = [row["tokens"] for row in gedprep.corrupt(text, rate=0, jobs=1).rows()]
    made = gedprep.corrupt(text, copies=4, rate=2, jobs=1)
    assert [apply_edits(row["tokens"], edits_from_cell(row["edits"])).tokens for row in made.rows()] == clean * 4
    assert (made.lang, made.origin("policy")) == ("en", "default")
    again = gedprep.label(gedprep.export(made, tmp_path / "made.m2", to="m2"), retype=True, jobs=1)
    assert list(made.rows(["tokens", "labels"])) == list(again.rows(["tokens", "labels"]))
    ours, errant_s = ([edit["type"] for row in table.rows() for edit in row["edits"]] for table in (made, again))
    assert len(ours) > 300
    assert sum(map(str.__eq__, ours, errant_s)) > 0.9 * len(ours)


@pytest.mark.slow
def test_the_seed_decides_the_errors_and_the_workers_do_not(text, monkeypatch):
    monkeypatch.setattr(stage, "CHUNK_CHARACTERS", 2000)
    one, two, other = (
        list(gedprep.corrupt(text, seed=seed, jobs=jobs).rows(["text"])) for seed, jobs in [(0, 1), (0, 2), (1, 1)]
    )
    assert one == two != other


def test_another_language_is_refused(text, write):
    german = "Ich wohne seit zwei Jahren in einer kleinen Stadt und fahre jeden Morgen mit dem Zug zur Arbeit ."
    table = gedprep.label(write("de.tsv", "Ja\tc\n"), lang="de")
    for source in (write("de.txt", german), table):
        with pytest.raises(GedprepError, match="it is in German, and the built-in errors are English; give --like"):
            gedprep.corrupt([text, source], jobs=1)
