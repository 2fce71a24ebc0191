"""Learning suggestions, and writing them as the learner would."""

import json
import random
import shutil

import numpy as np
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.core.classes import SCHEMES
from gedprep.detect.essays import Prediction, corrected, essay_findings, split_essay
from gedprep.detect.suggesting.changes import Change, words_of
from gedprep.detect.suggesting.suggester import Guess
from gedprep.detect.suggesting.writing import in_learner_case
from gedprep.serving.markup import MarkedUp, markdown_parts
from gedprep.text.written_words import IgnoredWords

USUAL = {word.lower(): word for word in ("I", "English", "the", "people", "we", "cars", "car", "because")}
LINE = "we tried for many long days and nights to find a good way to do it"
NOUNS = ["Hunde", "Tische", "Briefe", "Schuhe", "Freunde", "Filme"]


def findings(text, changes, ignore=(), lang="en"):
    """Those of a model that is sure of these changes, each written as `old>new`, and of any after a `|`."""
    essay, predictions = split_essay(text, lang).ignoring(IgnoredWords(ignore).spans(text)), []
    for tokens, _ in essay.sentences:
        marked, guesses = np.zeros(len(tokens)), {}
        for old, _, new in (change.partition(">") for change in changes):
            source = tuple(old.split())
            for at in (at for at in range(len(tokens)) if words_of(tokens[at : at + len(source)]) == source):
                marked[at : at + len(source)] = 1
                guesses[at] = guesses.get(at, []) + [
                    Guess(
                        len(source), in_learner_case(tokens, at, change, USUAL), 0.9, change.operation, change.operation
                    )
                    for change in (Change(source, tuple(target.split())) for target in new.split("|"))
                ]
        predictions.append(Prediction(marked, np.ones(len(tokens), int), guesses, 0.5))
    return essay_findings(essay, predictions, 0.5, SCHEMES[2])


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        (
            "We went to cloakroom.",
            ["cloakroom>the cloakroom|, cloakroom|a cloakroom"],
            [("cloakroom", "the cloakroom", "a cloakroom")],
        ),
        ("I tried but failed.", ["but>, but|and"], [(" but", ", but", " and")]),
        ("He don’t go.", ["do>does"], [("don’t", "doesn’t")]),
        ("He is the busy.", ["the>|very"], [("the", "", "very")]),
        ("We go always home.", ["go always>always go"], [("go always", "always go")]),
        ("We go always home.", ["go always>always go", "go>"], [("go always", "always go")]),
        ("Sam\nBut why?", ["but>, but|yet"], [("But",)]),
        ("She like car.", ["like>likes", "car>cars"], [("like", "likes"), ("car", "cars")]),
    ],
)
def test_suggestions_replace_the_finding_s_text(text, changes, expected):
    assert [(each.text, *each.suggestions) for each in findings(text, changes)] == expected


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("People left. Anna too.", ["people>the people", "anna>and anna"], "The people left. And Anna too."),
        ("The people left.", ["the people>people"], "People left."),
        ("The people left. The cars too.", ["the>"], "People left. Cars too."),
        ("Informations help.", ["informations>information"], "Information help."),
        ("WE RECIEVED CAR.", ["recieved>received", "car>a car"], "WE RECEIVED A CAR."),
        (
            "So i like Londn and englsh Cars.",
            ["i>i", "londn>london", "englsh>english", "cars>cars"],
            "So I like London and English cars.",
        ),
        ("Then I go.", ["i>we"], "Then we go."),
        ("It rained, we left.", [", we>. we"], "It rained. We left."),
        ("Tea, milk.", [",>and"], "Tea and milk."),
        ("Tea and milk.", ["and>,"], "Tea, milk."),
        ("I think, that it is so too.", [",>", "too>"], "I think that it is so."),
        ("It is the very old.", ["the>", "very>"], "It is old."),
        ("The peoples like it.", ["the>", "peoples>people"], "People like it."),
        ("We discussed\xa0about\xa0it.", ["about>"], "We discussed\xa0it."),
        ('I can "to" go.', ["to>"], 'I can "to" go.'),
        ("I can (for to) go.", ["for>", "to>"], "I can (for) go."),
        ("We go for to.", ["for>", "to>"], "We go."),
        ("Sam\nto\nWe go.", ["to>"], "Sam\nto\nWe go."),
        ("We left", ["left>left ."], "We left."),
        ("I cannot go.", ["can>could"], "I could not go."),
        ("I don't go.", ["n't>not"], "I do not go."),
        ("It’s my friends car.", ["friends>friend 's"], "It’s my friend’s car."),
        ("A well-known  car\tgo.", ["->", "go>goes"], "A well known  car\tgoes."),
        ("Sam\nBut why?", ["but>, but"], "Sam\nBut why?"),
        (f"Then {LINE}\r\nbut {LINE}\r\n{LINE}.", ["but>, but", "it we>so"], f"Then {LINE},\r\nbut {LINE}\r\n{LINE}."),
    ],
)
def test_fixes_keep_case_spacing_and_lines(text, changes, expected):
    assert corrected(text, findings(text, changes)) == expected


def test_an_elided_word_keeps_touching_the_next():
    assert findings("Je vois homme.", ["homme>l' homme"], lang="fr")[0].suggestions == ["l'homme"]


def test_an_ignored_word_is_never_changed_but_may_lack_one_before_it():
    [finding] = findings("Ngozi likes Kanban.", ["ngozi>nosy", "kanban>the kanban|cabin"], ["Ngozi", "Kanban"])
    assert (finding.suggestions, finding.missing) == (["the Kanban"], True)
    assert findings("Car is fun.", ["car>the car"], ["Car"])[0].suggestions == []


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("I can **to** go, or [to](u) run.", "I can **to** go, or [to](u) run."),
        ("I can **to go**.", "I can **go**."),
        ("> I can\n> to\n> go.", "> I can\n> to\n> go."),
        ("See [to go] and [to go][].\n\n[to go]: u", "See [to go] and [to go][].\n\n[to go]: u"),
    ],
)
def test_a_removal_breaks_no_markdown(markdown, expected):
    prose = MarkedUp(markdown_parts(markdown))
    assert corrected(markdown, map(prose.in_original, findings(prose.text, ["to>"]))) == expected


def partly_marked(text, marked, guesses, ignore=()):
    """Each finding's text and suggestions, where one token is marked. A guess is its length, words and probability."""
    essay = split_essay(text, "en").ignoring(IgnoredWords(ignore).spans(text))
    [(tokens, _)] = essay.sentences
    by_place = {
        tokens.index(token): [Guess(length, new and new.split(), share, "R", None) for length, new, share in its]
        for token, its in guesses.items()
    }
    prediction = Prediction(np.array([float(token == marked) for token in tokens]), np.ones(len(tokens), int), by_place)
    return [(each.text, *each.suggestions) for each in essay_findings(essay, [prediction], 0.5, SCHEMES[2])]


def test_a_finding_takes_in_the_unmarked_words_that_its_suggestion_changes():
    text, joined, unknown = "It is every day food.", (2, "everyday", 0.4), (1, None, 0.6)
    assert partly_marked(text, "every", {"every": [joined]}) == [("every day", "everyday")]
    assert partly_marked(text, "day", {"every": [joined], "day": [unknown]}) == [("every day", "everyday")]
    # The marked word's own suggestion stands where it is likelier.
    assert partly_marked(text, "day", {"every": [joined], "day": [unknown, (1, "daily", 0.5)]}) == [("day", "daily")]
    assert partly_marked(text, "every", {"every": [joined]}, ["day"]) == [("every",)]
    assert partly_marked(text, "day", {"every": [joined], "day": [unknown]}, ["every"]) == [("day",)]


def german_rows(count, seed=0):
    """`zwei` takes a plural, `gehen` takes `nach`, and `ja` is unnecessary. The corpus has types of its own."""
    choose, rows = random.Random(seed), []
    for _ in range(count):
        noun, wrong = choose.choice(NOUNS), [choose.random() < 0.4 for _ in range(3)]
        parts = [("Wir", "Wir", None), ("ja" * wrong[0], "", "Extra"), ("sehen zwei", "sehen zwei", None)]
        parts += [(noun[: -1 if wrong[1] else None], noun, "Num"), ("und gehen", "und gehen", None)]
        parts += [("" if wrong[2] else "nach", "nach", "Prep"), ("Hause .", "Hause .", None)]
        tokens, edits = [], []
        for written, right, kind in parts:
            start, tokens = len(tokens), tokens + written.split()
            edits += [f"A {start} {len(tokens)}|||{kind}|||{right}|||REQUIRED|||-NONE-|||0"] * (written != right)
        rows.append("\n".join([f"S {' '.join(tokens)}", *edits]))
    return "\n\n".join(rows) + "\n"


@pytest.fixture(scope="module")
def german(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("german")
    (folder / "t.m2").write_text(german_rows(300))
    table = gedprep.label(folder / "t.m2", folder / "t.parquet", lang="de", jobs=1)
    return gedprep.train(table, folder / "model", preset="rei2017", settings=small | {"epochs": 5})


def test_a_binary_labeller_learns_suggestions_and_a_corpus_s_own_types(german):
    marked = gedprep.load_detector(german).check("Wir ja sehen zwei Hund und gehen Hause.", lang="de")
    assert [(each.text, each.suggestions[0], each.type, each.missing) for each in marked] == [
        ("ja", "", "Extra", False),
        ("Hund", "Hunde", "Num", False),
        ("Hause", "nach Hause", "Prep", True),
    ]


def test_the_detector_is_the_same_without_suggestions(german, small, tmp_path):
    settings = small | {"epochs": 5, "suggestions": False}
    plain = gedprep.train(german.parent / "t.parquet", tmp_path / "m", preset="rei2017", settings=settings)
    assert (plain / "weights.safetensors").read_bytes() == (german / "weights.safetensors").read_bytes()
    assert not list(plain.glob("suggestions.*"))
    text = "Wir sehen zwei Hund und gehen nach Hause."
    assert gedprep.load_detector(plain).fix(text, lang="de") == text
    assert gedprep.load_detector([plain, german]).fix(text, lang="de") == text.replace("Hund", "Hunde")


def test_training_further_learns_them_anew_or_says_that_they_are_lost(german, save, agreement, tmp_path, caplog):
    again = {"start_from": german, "settings": {"epochs": 1, "refit": True}}
    model = gedprep.train(german.parent / "t.parquet", tmp_path / "m", **again)
    assert (
        gedprep.load_detector(model)
        .fix("Wir sehen zwei Film und gehen Hause.", lang="de")
        .endswith("Filme und gehen nach Hause.")
    )
    gedprep.train(save("bare", agreement(40)), model, **again)
    assert "this model makes no suggestions" in caplog.text
    assert not list(model.glob("suggestions.*"))


def test_fix_prints_a_line_for_each_line_and_changes_no_file(german, write, command):
    sentences = [line[2:] for line in german_rows(12, seed=1).splitlines() if line.startswith("S ")]
    text = "\n".join(sentences) + "\n"
    printed = command("check", german, source := write("source.txt", text), "--fix").stdout
    assert source.read_text() == text
    assert gedprep.check(german, source, fix=True)[0]["corrected"] == printed
    assert json.loads(command("check", german, source, "--fix", "--json").stdout)["corrected"] == printed
    assert [line[:15] + line[-22:] for line in printed.splitlines()] == ["Wir sehen zwei und gehen nach Hause ."] * 12


def test_fix_leaves_markup_alone(trained, write):
    path = write("a.md", "# They was late\n\nWe **was** `was` the busy.\n\n```\nThey was\n```\n")
    [checked] = gedprep.check(trained, path, fix=True)
    assert checked["corrected"] == "# They were late\n\nWe **were** `was` busy.\n\n```\nThey was\n```\n"


def test_a_model_that_has_lost_its_suggestions_is_refused(german, tmp_path):
    (shutil.copytree(german, tmp_path / "m") / "suggestions.json").unlink()
    with pytest.raises(GedprepError, match="damaged or incomplete"):
        gedprep.load_detector(tmp_path / "m")
