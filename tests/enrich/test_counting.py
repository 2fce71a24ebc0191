import gzip
import json
import logging
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gedprep
from gedprep.enrich import counting
from gedprep.enrich.bulk_tokens import BulkTokenizer
from gedprep.enrich.store import building, windows
from gedprep.text.tokenizer import fold, tokenize

TEXT = "The cat sat.\nThe cat didn’t sit, I'm told.\n\nÇa va?\n"
TOKENS = [line.split() for line in ("the cat sat .", "the cat did n't sit , i 'm told .", "ça va ?")]

BNC = """<bncDoc xml:id="X00"><teiHeader><fileDesc><titleStmt><title>Not counted</title></titleStmt></fileDesc>
</teiHeader><wtext type="FICTION"><p>
<s n="1"><w c5="PNP" hw="we" pos="PRON">We </w><w c5="VM0" hw="can" pos="VERB">ca</w><w c5="XX0" hw="not" pos="ADV"
>n't </w><mw c5="AV0"><w c5="PRF" hw="of" pos="PREP">of </w><w c5="NN1" hw="course" pos="SUBST">course </w></mw><hi
rend="it"><corr sic="refule"><w c5="VVI" hw="refuel" pos="VERB">re-fuel</w></corr></hi><c c5="PUN">.</c></s>
<s n="2"><w c5="VVB" hw="ask" pos="VERB">Ask </w><gap desc="name"/><w c5="AV0" hw="now" pos="ADV">now</w><pause/><w
c5="AV0" hw="please" pos="ADV">please</w></s></p></wtext></bncDoc>"""


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(counting, "CHUNK_CHARACTERS", 200_000)
    monkeypatch.setattr(windows, "BUCKET_TOKENS", 40_000)
    monkeypatch.setattr(building, "_BATCH_ROWS", 4096)


def table_tokens(line, lang="en"):
    return [fold(token) for token in tokenize(line, lang).tokens]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("tokenise", [True, False])
@pytest.mark.slow
def test_wikitext_counts_equal_a_counter(corpora, tmp_path, small_pieces, plain_counts, stored_counts, tokenise):
    source = corpora / "native/valid.txt"
    lines = source.read_text(encoding="utf-8").splitlines()
    sentences = [[word.lower() for word in (table_tokens(line) if tokenise else line.split())] for line in lines]
    store = gedprep.count(source, tmp_path / "store", tokenize=tokenise, rejoin=False, jobs=1)
    assert len(list(store.glob("trigrams-*"))) > 1
    assert stored_counts(store) == plain_counts(sentences)


PIECES = [
    *"aAbIs15é.,;:!?()'’\"-/$%&*@<>=_ \t\u00a0\u200b",
    " ",
    "e\u0301",
    "n't",
    "e.g",
    "Mr",
    "can",
    "not",
    "km",
    "ß",
]


@pytest.fixture(scope="module", params=["en", "de"])
def bulk(request):
    return request.param, BulkTokenizer(request.param, lowercase=False)


@given(lines=st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=30))
def test_bulk_tokens_are_the_tables_tokens(bulk, lines):
    lang, cut = bulk
    lines = [line for line in lines if line.strip()]
    assert cut(pa.array(lines, pa.string())).to_pylist() == [table_tokens(line, lang) for line in lines]


def test_bulk_tokens_of_raw_essays(corpora):
    essays = map(json.loads, (corpora / "wi/A.dev.json").read_text(encoding="utf-8").splitlines())
    lines = [line for essay in essays for line in essay["text"].splitlines() if line.strip()]
    assert BulkTokenizer("en", lowercase=False)(pa.array(lines)).to_pylist() == list(map(table_tokens, lines))


@pytest.mark.parametrize("form", ["plain", "windows", "gzip", "folder", "zip", "utf-16"])
def test_every_form_of_input_gives_the_same_counts(form, write, tmp_path, plain_counts, stored_counts):
    first, rest = TEXT.split("\n", 1)
    if form == "folder":
        write("corpus/deep/b.gz", gzip.compress(rest.encode()))
        write("corpus/.DS_Store", b"\0\1")
        source = write("corpus/news.en-00001-of-00100", first).parent
    elif form == "zip":
        with zipfile.ZipFile(source := tmp_path / "corpus.ZIP", "w") as archive:
            archive.writestr("a.txt", first)
            archive.writestr("deep/b.txt.gz", gzip.compress(rest.encode()))
    elif form == "gzip":
        source = write("a.txt.gz", gzip.compress(TEXT.encode()))
    else:
        text = "\ufeff" + TEXT.replace("\n", " \r\n").replace(" ", "\u00a0\t") if form == "windows" else TEXT
        source = write("a.txt", text.encode("utf-16" if form == "utf-16" else "utf-8"))
    store = gedprep.count(source, tmp_path / "store", encoding="utf-16" if form == "utf-16" else None, jobs=1)
    assert stored_counts(store) == plain_counts(TOKENS)


def test_case_is_kept_on_request_and_recorded(write, tmp_path, command, stored_counts):
    source = write("a.txt", "The the\n")
    for flag, expected in (("--lowercase", {("the",): 2}), ("--no-lowercase", {("The",): 1, ("the",): 1})):
        command("count", source, "-o", tmp_path / "store", flag, "--no-tokenize")
        assert {gram: n for gram, n in stored_counts(tmp_path / "store").items() if len(gram) == 1} == expected
        assert json.loads((tmp_path / "store/_store.json").read_text())["lowercase"] == (flag == "--lowercase")


def test_one_word_is_enough(write, tmp_path, stored_counts):
    assert stored_counts(gedprep.count(write("a.txt", "Hello"), tmp_path / "store")) == {("hello",): 1}


def test_moses_cuts_are_undone_in_the_files_that_have_them(write, tmp_path, command):
    cut = write("a.txt", "They don 't pay 3 @.@ 5 for John 's car .\n")
    typed, store = write("b.txt", "I don't, can't, won 't go.\n"), tmp_path / "store"

    def counted(*flags):
        command("count", cut, typed, "-o", store, "--keep-text", "--jobs", 1, *flags)
        return gzip.decompress((store / "text.txt.gz").read_bytes()).decode().splitlines()

    assert counted() == ["they do n't pay 3.5 for john 's car .", "i do n't , ca n't , won ' t go ."]
    assert counted("--rejoin")[1] == "i do n't , ca n't , wo n't go ."
    assert counted("--no-rejoin")[0].startswith("they don ' t")


@pytest.mark.parametrize(("tokenise", "refuel"), [(True, "re - fuel"), (False, "re-fuel")])
def test_bnc(write, tmp_path, plain_counts, stored_counts, tokenise, refuel):
    write("Texts/README", "Not counted either")
    folder = write("Texts/X/X0/X00.xml", BNC).parents[2]
    store = gedprep.count(folder, tmp_path / "store", tokenize=tokenise, jobs=1)
    sentences = [f"we ca n't of course {refuel} .", "ask", "now please"]
    assert stored_counts(store) == plain_counts(map(str.split, sentences))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "caf\xe9".encode("cp1252"), "a.txt: not UTF-8 text; name its encoding with --encoding"),
        ("a.txt", "\n \n", "no text to count"),
        ("a.txt.gz", gzip.compress(TEXT.encode())[:-12], "a.txt.gz: cannot be read"),
        ("a.zip", "text", "a.zip: not a readable zip file"),
        ("a.tar.gz", "text", "unpack this archive"),
        ("a.xml", BNC[:-20], "a.xml, line 7: not well-formed XML"),
        ("a.xml", "<html><s>text</s></html>", "not BNC XML"),
    ],
    ids=["encoding", "blank", "cut off", "zip", "tar", "broken XML", "other XML"],
)
def test_bad_input_is_named_and_leaves_nothing(write, tmp_path, command, name, content, message):
    assert message in command("count", write(name, content), "-o", tmp_path / "store", fails=True).output
    assert not (tmp_path / "store").exists()


def test_another_folder_is_not_overwritten(write, command):
    kept = write("mine/notes.txt", "notes")
    assert "holds something else" in command("count", write("a.txt", TEXT), "-o", kept.parent, fails=True).output
    assert kept.read_text() == "notes"


def test_an_endless_word_is_dropped_and_counted(write, tmp_path, command):
    result = command("count", write("a.txt", "fine\n" + "!?" * 50_000), "-o", tmp_path / "store")
    assert "dropped 1: over 1,000 characters without a space" in result.log


KILLED_RUN = """
import os, signal, sys
from gedprep.enrich import counting
from gedprep.enrich.store import building, windows

counting.CHUNK_CHARACTERS, windows.BUCKET_TOKENS, building._BATCH_ROWS = 200_000, 40_000, 4096
module = counting if sys.argv[3] == "encode_sentences" else building
step, calls = getattr(module, sys.argv[3]), []

def step_or_die(*arguments):
    calls.append(1)
    return step(*arguments) if len(calls) < 3 else os.kill(os.getpid(), signal.SIGKILL)

setattr(module, sys.argv[3], step_or_die)
counting.count(sys.argv[1], sys.argv[2], tokenize=False, jobs=1)
"""


@pytest.fixture
def long_text(write):
    return write("long.txt", "".join(f"w{n % 7} w{n % 101} w{n % 13} w{n % 1009}\n" for n in range(40_000)))


@pytest.mark.slow
@pytest.mark.parametrize("step", ["encode_sentences", "_count_bucket"])
def test_a_killed_run_continues(long_text, tmp_path, small_pieces, caplog, step):
    store = tmp_path / "store"
    assert subprocess.run([sys.executable, "-c", KILLED_RUN, long_text, store, step]).returncode == -signal.SIGKILL
    assert not store.exists()
    with caplog.at_level(logging.INFO, "gedprep"):
        gedprep.count(long_text, store, tokenize=False, jobs=1)
    assert "continuing from" in caplog.text
    assert contents(store) == contents(gedprep.count(long_text, tmp_path / "whole", tokenize=False, jobs=1))
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_workers_write_the_same_store(long_text, tmp_path, small_pieces):
    one, two = (gedprep.count(long_text, tmp_path / f"by{jobs}", tokenize=False, jobs=jobs) for jobs in (1, 2))
    assert contents(one) == contents(two)


def test_the_recipe_for_native_corpora(write, tmp_path, table_of):
    with zipfile.ZipFile(bnc := tmp_path / "2554.zip", "w") as archive:
        archive.writestr("download/Texts/A/A0/A00.xml", BNC)
        archive.writestr("download/XML/bncHdr.xml", "<teiHeader/>")
    write("billion/README", "We can 't")
    write("billion/heldout-monolingual.tokenized.shuffled/news.en-00000-of-00100", "We can 't")
    write("billion/training-monolingual.tokenized.shuffled/news.en-00001-of-00100", "We can 't .\nYou can 't .\n")
    pq.write_table(table_of("We ca n't"), table := tmp_path / "in.parquet")
    settings = {"table": table, "bnc": bnc, "billion": tmp_path / "billion"}
    recipe = Path(__file__).parents[2] / "pipelines/native-counts.toml"
    [row] = gedprep.open_table(gedprep.run(recipe, tmp_path / "run", settings=settings, jobs=1)["enriched"]).rows()
    assert (row["bnc_unigram"], row["billion_unigram"], row["self_unigram"]) == ([1, 1, 1], [1, 2, 2], [1, 1, 1])
    assert (row["bnc_order"], row["billion_order"]) == ([2, 3, 3], [2, 3, 3])
    with pytest.raises(gedprep.GedprepError, match="every stage is left out"):
        gedprep.run(recipe, tmp_path / "nothing")
