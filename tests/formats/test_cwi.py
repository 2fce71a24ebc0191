import gzip
from pathlib import Path

import pytest

import gedprep

SAMPLE = (Path(__file__).parents[2] / "resources/complex-words.tsv").read_text(encoding="utf-8")
LINES = SAMPLE.splitlines()


@pytest.fixture
def read(write, tmp_path):
    def read(text, **arguments):
        return list(gedprep.label(write("cwi.tsv", text), tmp_path / "out.parquet", jobs=1, **arguments).rows())

    return read


def marked(row):
    signs = {0: "", 1: "*", None: "?"}
    return " ".join(token + signs[label] for token, label in zip(row["tokens"], row["labels"], strict=True))


def test_targets_become_token_labels(read):
    rows = read(SAMPLE)
    assert list(map(marked, rows)) == [
        "The council postponed* its contentious* decision until Friday .",
        "Residents* threw in? the? towel after a long* - standing* dispute* .",
        "Heavy rain eroded* the path , so it 's closed .",
    ]
    assert [(row["document"], row["edits"]) for row in rows] == [("H1", None), ("H1", None), ("H2", None)]


def test_order_and_line_ends_do_not_matter(read):
    shuffled = "\ufeff" + "\t\r\n\r\n".join(LINES[::2] + LINES[1::2])
    assert read(shuffled) == read(SAMPLE)


def test_a_no_break_space_on_one_line_does_not_divide_a_sentence(read):
    assert list(map(marked, read(SAMPLE.replace(" ", "\u00a0", 1)))) == list(map(marked, read(SAMPLE)))


def test_another_separator_is_named_as_the_cause(read):
    with pytest.raises(gedprep.GedprepError, match=r"line 1: .*tab-separated"):
        read(SAMPLE.replace("\t", ";"))


def test_a_test_file_without_labels(read):
    rows = read("\n".join(line.rsplit("\t", 4)[0] for line in LINES))
    assert [row["labels"] for row in rows] == [None] * 3


def test_wrong_offsets_stop_or_drop_the_whole_sentence(read):
    wrong = SAMPLE.replace("\t12\t21\tpostponed", "\t13\t22\tpostponed")
    with pytest.raises(gedprep.GedprepError, match=r"cwi.tsv, line 2: .*'ostponed ', not 'postponed'"):
        read(wrong)
    assert [row["tokens"][0] for row in read(wrong, skip_invalid=True)] == ["Residents", "Heavy"]


def test_a_broken_line_is_never_skipped(read):
    with pytest.raises(gedprep.GedprepError, match="line 18: not a CWI target"):
        read(SAMPLE + "H2\tHeavy rain", skip_invalid=True)


@pytest.mark.slow
def test_every_published_file_is_read(corpora, tmp_path):
    files = sorted((corpora / "cwi2018").glob("*.tsv.gz"))
    lines = [(file, line) for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    table = gedprep.label(files, tmp_path / "out.parquet", jobs=1)
    assert len(table) == len({(file, *line.split(b"\t")[:2]) for file, line in lines}) > 2000
