import csv
import io
import json
import random
import subprocess
import sys

import pyarrow as pa
import pytest
from nltk.tokenize.treebank import TreebankWordDetokenizer

import gedprep
from gedprep import GedprepError
from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.scoring.rewrites.screening import CUT_OFF, EXTRA_TEXT, SHIFTED, UNRELATED, fault
from gedprep.text.tokenizer import tokenize

SOURCES = ["She go to school, doesn't she?", "My part-time job is fun.", 'He said "I am student".', "We was late."]
GOLD = ["She goes to school, doesn't she?", SOURCES[1], 'He said "I am a student".', "We were late."]
# One right, one false alarm, one miss, and one found but wrongly corrected.
ANSWERS = [
    "She goes to school , doesn’t she ?",
    "My part - time job was fun.",
    "He said “I am student”.",
    "We are late.",
]
IDS, DOCUMENTS = ["a1", "a2", "b1", "b2"], ["a", "a", "b", "b"]


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    rows = pa.table({"id": IDS, "document": DOCUMENTS, "source": SOURCES, "corrected": GOLD})
    table = gedprep.label(rows, jobs=1).to_arrow().append_column("split", [["train", "test", "test", "test"]])
    return gedprep.open_table(table).save(tmp_path_factory.mktemp("gold") / "gold.parquet").path


def counts(result):
    return result["tp"], result["fp"], result["fn"]


def sheet(header, *columns, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([header, *zip(*columns, strict=True)])
    return text.getvalue()


def json_lines(**columns):
    return "\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))


ESSAYS = [" ".join(ANSWERS[:2]), "\n\n".join(ANSWERS[2:])]
FILES = {
    "lines.txt": "\n".join(ANSWERS),
    "windows.txt": "\ufeff" + "\r\n".join(ANSWERS) + "\r\n\r\n",
    "spaced.txt": "\n\n".join(ANSWERS),
    "shuffled.csv": sheet(["ID", "source", "Corrected"], IDS[::-1], SOURCES[::-1], ANSWERS[::-1]),
    "sheet.txt": sheet(["id", "gpt"], IDS, ANSWERS, delimiter="\t"),
    "in-order.csv": sheet(["source", "output"], SOURCES, ANSWERS),
    "answers.jsonl": json_lines(id=IDS, model="mmmm", prediction=ANSWERS),
    "essays.jsonl": json_lines(document="ab", corrected=ESSAYS),
    "essays-by-id.csv": sheet(["id", "corrected"], "ab", ESSAYS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_scores(name, gold, write, command):
    path = write(name, FILES[name])
    result = json.loads(command("evaluate", gold, "--corrected", path, "--json").stdout)
    assert (counts(result), counts(result["spans"]), counts(result["spans"]["detection"])) == (
        (2, 1, 1),
        (1, 2, 2),
        (2, 1, 1),
    )
    assert counts(result["spans"]["by_type"]["R:VERB:SVA"]) == (1, 0, 1)
    assert (result["unusable"], result["warnings"]) == ({}, [])
    assert counts(gedprep.evaluate(gold, corrected=path, part="test")) == (1, 1, 1)


@pytest.mark.slow
def test_answers_may_be_in_memory_or_a_folder_or_cover_only_the_part(gold, write):
    for name, essay in zip("ab", ESSAYS, strict=True):
        folder = write(f"essays/{name}.txt", essay).parent
    frame = pa.table({"id": IDS, "corrected": ANSWERS}).to_pandas()
    frame.to_parquet(folder.with_name("answers.parquet"))
    for given in (ANSWERS, frame, frame.to_dict("records"), folder, folder.with_name("answers.parquet")):
        assert counts(gedprep.evaluate(gold, corrected=given)) == (2, 1, 1)
    assert counts(gedprep.evaluate(gold, corrected=ANSWERS[1:], part="test")) == (1, 1, 1)


def test_spans_are_shown_and_broken_down(gold, write, command):
    path = write("lines.txt", FILES["lines.txt"])
    printed = " ".join(command("evaluate", gold, "--corrected", path, "--by", "document").stdout.split())
    assert "correction 33.33 33.33 33.33 1 2 2" in printed
    assert "a 50.00 100.00 55.56 1 1 0 55.56 b 100.00 50.00 83.33 1 0 1 0.00" in printed
    assert gedprep.evaluate(gold, corrected=path, by="annotator")["by"]["annotator"]["0"]["spans"] is None


def test_a_correction_matches_however_it_is_tokenised(write):
    line = "A {}|||R:OTHER|||{}|||REQUIRED|||-NONE-|||0\n"
    gold = write("g.m2", "S Say hi '' to my friends dog\n" + line.format("1 1", "``") + line.format("5 6", "friend's"))
    assert counts(gedprep.evaluate(gold, corrected=["Say “hi” to my friend’s dog"])["spans"]) == (2, 0, 0)


@pytest.mark.parametrize(
    "settings", [{"policy": "multiged-script"}, {"policy": "speech"}, {"policy": "speech", "ignore_punct_case": True}]
)
def test_the_gold_s_own_corrections_score_100_under_its_policy(settings):
    pairs = [("Um, it's a well-know um shop", "It was a well-known shop."), ("er he go there", "Er he goes there!")]
    gold = gedprep.label(pairs, jobs=1, **settings)
    result = gedprep.evaluate(gold, corrected=[corrected for _, corrected in pairs])
    assert (result["f05"], result["spans"]["f05"]) == (1, 1)


def test_token_labels_can_be_the_gold_but_give_no_span_scores(write):
    result = gedprep.evaluate(write("gold.tsv", "Er\tc\ngehen\ti\n.\tc\n"), corrected=["Er geht."], lang="de")
    assert (counts(result), result["spans"]) == ((1, 0, 0), None)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Here is the sentence: She goes to school by bus.", EXTRA_TEXT),
        ("Korrigiert: She goes to school by bus.", EXTRA_TEXT),
        ("Sure! She goes to school by bus.", EXTRA_TEXT),
        ("The corrected sentence is She goes to school by bus.", EXTRA_TEXT),
        ("She goes to school by bus. I fixed the verb.", EXTRA_TEXT),
        ("She goes to school by bus (verb fixed)", EXTRA_TEXT),
        ('"She goes to school by bus."', EXTRA_TEXT),
        ("12. She goes to school by bus.", EXTRA_TEXT),
        ("She **goes** to school by bus.", EXTRA_TEXT),
        *[
            (form.format("She goes to school by bus."), EXTRA_TEXT)
            for form in ("(3) {}", "[3] {}", "3\t{}", "3 - {}", "Sure, {}", "Correction - {}", "«{}»", "→ {}", "{} ✓")
        ],
        *[(f"She goes to school by bus.{mark}", EXTRA_TEXT) for mark in ("<|eot_id|>", "</s>", "\\n", "[/INST]")],
        ("She ~~go~~ goes to school by bus.", EXTRA_TEXT),
        ("She go@@ es to school by bus.", EXTRA_TEXT),
        ("She goes to sch", CUT_OFF),
        ("She goes to school by", CUT_OFF),
        ("She goes to school by bus", None),
        ("She goes to school.", None),
        ("I'm sorry, but I can't help with that.", UNRELATED),
        ("No errors.", UNRELATED),
        ("OK", UNRELATED),
        ("She goes to work by car.", SHIFTED),
        ("She takes the bus to school.", None),
        ("She goes to school. She goes by bus.", None),
        ("She goes to school: by bus.", None),
        ("She goes to school (by bus)", None),
    ],
)
def test_what_is_no_rewrite_is_told_from_what_is(answer, expected):
    source, neighbour = (text.split() for text in ("She go to school by the bus .", "She go to work by car ."))
    assert fault(source, tokenize(answer).tokens, [neighbour]) == expected


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Bey !", "Goodbye!"),
        ("Okey", "Okay."),
        ("Two Americans come .", "2 Americans came."),
        ("1 . It are < 5 * 2", "1. It is < 5 * 2"),
        ('Go , " he say , " now "', '"Go," he said, "now"'),
        ("我 很 喜 换 他 门", "我很喜欢他们"),
        ("the corected text are here", "The corrected text is here."),
    ],
)
def test_short_phrases_and_a_learner_s_own_words_are_rewrites(source, answer):
    assert fault(source.split(), tokenize(answer).tokens) is None


def test_unusable_answers_are_named_and_count_as_no_change(gold, write, command):
    answers = {"a1": f"Answer: {GOLD[0]}", "a2": "", "b2": GOLD[3], "c9": "Who?"}
    path = write("answers.jsonl", json_lines(id=answers, corrected=answers.values()))
    result = gedprep.evaluate(gold, corrected=path)
    named = {reason: found["ids"] for reason, found in result["unusable"].items()}
    assert named == {EXTRA_TEXT: ["a1"], "empty": ["a2"], "missing": ["b1"]}
    assert (counts(result), counts(result["spans"])) == ((1, 0, 2), (1, 0, 2))
    assert result["signature"].endswith("unusable:3,unchanged")
    shown = command("evaluate", gold, "--corrected", path)
    assert "1 unusable answer, empty: a2" in shown.stdout
    assert "3 of 4 answers are unusable" in shown.log
    assert "1 answers are left out: id 'c9'" in shown.log
    kept = gedprep.evaluate(gold, corrected=path, keep_unusable=True)
    assert (kept["unusable"], counts(kept)) == (result["unusable"], (2, 9, 1))


def test_an_essay_may_join_and_split_sentences():
    sentences = [["I", "left", "."], ["He", "stay", "he", "slept"], ["New York", "is", "big", "."]]
    labels = [[0, 0, 1], [1, 1, 1, 1], [0, 0, 0, 0]]
    gold = pa.table({"id": list("abc"), "annotator": list("000"), "document": list("ddd"), "tokens": sentences})
    essay = {"document": "d", "corrected": "I left, and he stayed. He slept. New York is big."}
    assert counts(gedprep.evaluate(gold.append_column("labels", [labels]), corrected=[essay], lang="en")) == (5, 0, 0)


def test_text_without_spaces_is_scored_on_the_gold_s_words(write):
    gold = write("gold.tsv", "私\tc\nは\tc\n学校\tc\nを\ti\n行く\tc\n。\tc\n")
    assert counts(gedprep.evaluate(gold, corrected=["私は学校に行く。"], lang="ja")) == (1, 0, 0)


def test_an_essay_s_preamble_spoils_one_sentence_and_a_refusal_all(gold):
    essays = [f"Here is your essay:\n\n{ESSAYS[0]}", "I am sorry, I will not do a student's homework."]
    result = gedprep.evaluate(gold, corrected=pa.table({"document": ["a", "b"], "corrected": essays}))
    assert {reason: own["ids"] for reason, own in result["unusable"].items()} == {
        EXTRA_TEXT: ["a1"],
        UNRELATED: ["b1", "b2"],
    }


def test_an_essay_in_quotes_or_cut_off_is_named(gold):
    essays = pa.table({"document": ["a", "b"], "corrected": [f'"{ESSAYS[0]}"', f"{ANSWERS[2]} We was"]})
    unusable = gedprep.evaluate(gold, corrected=essays)["unusable"]
    assert {reason: own["ids"] for reason, own in unusable.items()} == {EXTRA_TEXT: ["a1", "a2"], CUT_OFF: ["b2"]}


@pytest.mark.parametrize("endless", ["word " * 3000, "word " * 50_000, "w" * 3000], ids=len)
def test_an_endless_answer_is_unusable(endless, gold):
    assert gedprep.evaluate(gold, corrected=[endless, *ANSWERS[1:]], jobs=1)["unusable"] == {
        "too long": {"count": 1, "ids": ["a1"]}
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("short.txt", "\n".join(ANSWERS[1:]), "3 answers, but .* 4 sentences, and from line 1 on they are out of step"),
        ("empty.txt", "", "0 answers"),
        ("shifted.txt", "\n".join(ANSWERS[1:] + ANSWERS[:1]), "none of its answers is a rewrite"),
        ("ids.csv", sheet(["id", "corrected"], "1234", ANSWERS), "'1' is not in .*such as 'a1'"),
        ("twice.csv", sheet(["id", "corrected"], ["a1"] * 4, ANSWERS), "line 3: id 'a1' has had another answer"),
        ("no-id.csv", sheet(["id", "corrected"], ["a1", ""], ANSWERS[:2]), "line 3: this row has no id"),
        ("two.csv", sheet(["id", "one", "two"], IDS, ANSWERS, GOLD), "--column corrected=NAME"),
        ("source.csv", sheet(["id", "source"], IDS, SOURCES), "--column corrected=NAME"),
        ("input.jsonl", json_lines(id=IDS, input=SOURCES), "--column corrected=NAME"),
        ("both.csv", sheet(["id", "corrected", "output"], IDS, GOLD, ANSWERS), "both 'corrected' and 'output'"),
        ("edits.m2", "S a\nA 0 1|||R|||b|||REQUIRED|||-NONE-|||0\n", "give it as --predictions"),
    ],
    ids=lambda value: value[:12],
)
def test_answers_that_cannot_be_matched_are_refused(name, content, message, gold, write):
    with pytest.raises(GedprepError, match=message):
        gedprep.evaluate(gold, corrected=write(name, content))


def test_text_given_as_predictions_points_to_the_right_flag(gold, write):
    with pytest.raises(GedprepError, match="--corrected"):
        gedprep.evaluate(gold, predictions=write("lines.txt", FILES["lines.txt"]))


def test_a_named_column_settles_which_holds_the_answers(gold):
    both = pa.table({"id": IDS, "corrected": GOLD, "output": ANSWERS})
    assert counts(gedprep.evaluate(gold, corrected=both, columns={"corrected": "output"})) == (2, 1, 1)
    assert counts(gedprep.evaluate(gold, corrected=both, columns={"corrected": "corrected"})) == (3, 0, 0)


def test_one_sheet_may_hold_the_gold_and_a_system(write):
    path = write("all.csv", sheet(["id", "source", "corrected", "gpt"], IDS, SOURCES, GOLD, ANSWERS))
    assert counts(gedprep.evaluate(path, corrected=path, columns={"corrected": "gpt"})) == (2, 1, 1)
    with pytest.raises(GedprepError, match="gold file itself"):
        gedprep.evaluate(path, corrected=path)


@pytest.mark.slow
def test_scoring_needs_no_torch(gold, write):
    program = "import sys; sys.modules['torch'] = None; from gedprep.cli.main import main; main()"
    arguments = ["evaluate", gold, "--corrected", write("lines.txt", FILES["lines.txt"]), "--json"]
    printed = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, check=True).stdout
    assert counts(json.loads(printed)) == (2, 1, 1)


@pytest.mark.slow
def test_spacing_does_not_move_the_score_on_write_and_improve(corpora):
    gold = gedprep.label(sorted(corpora.glob("wi/*.dev.gold.bea19.m2"))).to_arrow()
    natural, chance = TreebankWordDetokenizer().detokenize, random.Random(0)
    result = gedprep.evaluate(gold, corrected=list(map(natural, gold["tokens"].to_pylist())), bootstrap=0, jobs=1)
    assert result["tp"] + result["fp"] < result["tokens"] / 2000
    gold = gold.take(list(range(0, len(gold), 5)))
    rewrites = [
        apply_edits(row["tokens"], [edit for edit in edits_from_cell(row["edits"]) if chance.random() < 0.6]).tokens
        for row in gold.to_pylist()
    ]
    first, second = (
        gedprep.evaluate(gold, corrected=list(map(form, rewrites)), bootstrap=0, jobs=1) for form in (" ".join, natural)
    )
    assert first["f05"] == pytest.approx(second["f05"], abs=0.003)
    assert first["spans"]["f05"] == pytest.approx(second["spans"]["f05"], abs=0.003)
    assert first["f05"] > 0.8
