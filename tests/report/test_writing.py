import pyarrow.parquet as pq
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.recipes.demo import PIPELINE
from gedprep.recipes.plan import read_plan


@pytest.fixture
def plain(table_of):
    return table_of([{"id": "a", "annotator": "0", "tokens": ["Unlabelled", "words"]}])


def test_a_table_of_tokens_alone_gets_the_sections_that_it_can_fill(plain, tmp_path):
    page = gedprep.write_report(plain, tmp_path / "r.html").read_text("utf-8")
    assert "Unlabelled words" in page and "not annotated" in page
    assert "Detectors" not in page and "<img" not in page


@pytest.mark.slow
def test_folds_join_under_one_name_and_equal_runs_write_equal_files(command, predicted, tmp_path):
    for fold in range(2):
        pq.write_table(predicted[2 * fold : 2 * fold + 2].drop_columns(["edits", "fold"]), tmp_path / f"{fold}.parquet")
    pages = []
    for tables in ([f"mine={tmp_path}/*.parquet"], [f"mine={tmp_path}/{fold}.parquet" for fold in range(2)]):
        assert "read 4 rows of 1 table" in command("report", *tables, "-o", tmp_path / "r.html").log
        pages.append((tmp_path / "r.html").read_bytes())
    assert pages[0] == pages[1]


@pytest.mark.slow
def test_with_no_sentences_nothing_is_quoted(predicted, tmp_path):
    page = gedprep.write_report(predicted, tmp_path / "r.html", sentences=0).read_text("utf-8")
    assert "Recall by type" in page
    assert not any(words in page for words in ("to school", "I took", "All is", "We discuss"))


def test_the_summary_says_how_much_of_the_corpus_is_in_the_file(plain, tmp_path, caplog):
    caplog.set_level("INFO", "gedprep")
    gedprep.write_report(plain, tmp_path / "r.html", sentences=0)
    assert "quotes" not in caplog.text
    gedprep.write_report({"a": plain, "b": plain}, tmp_path / "r.html")
    assert "quotes 2 rows" in caplog.text


def test_bad_requests_are_refused_and_write_nothing(plain, predicted, tmp_path):
    for tables, arguments, message in [
        ([], {}, "at least one table"),
        ([plain] * 21, {}, "at most 20 tables"),
        (plain[:0], {}, "no rows"),
        (tmp_path / "absent.parquet", {}, "no such table"),
        ({"x": [predicted, predicted]}, {}, "hold the row s:1 twice"),
        ({"x": [predicted, plain]}, {}, "only some of the tables named x hold predictions"),
        (plain, {"by": "level"}, "no column 'level'"),
        (plain, {"sentences": 10**6}, "from 0 to 200,000"),
        (plain, {"curves": -1}, "cannot be negative"),
    ]:
        with pytest.raises(GedprepError, match=message):
            gedprep.write_report(tables, tmp_path / "r.html", **arguments)
    with pytest.raises(GedprepError, match=r"must end in \.html"):
        gedprep.write_report(plain, tmp_path / "r.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ([], ["written", "spoken", "predictions"]),
        (["speech"], ["written", "predictions"]),
        (["speech", "train"], ["written"]),
    ],
)
def test_the_demo_ends_with_a_report_of_what_the_extras_allow(tmp_path, missing, expected):
    last = read_plan(PIPELINE, tmp_path, {}, without=missing)[-1]
    assert last.output.name == "report.html"
    assert [path.stem for path in last.arguments["tables"]] == expected
    assert "detector is a toy" in last.arguments["note"]


def test_a_report_never_replaces_what_its_table_was_made_from(write, tmp_path):
    source = write("essay.html", "She go home.\n")
    table = gedprep.label(source=source, corrected=write("fixed.txt", "She goes home.\n"), lang="xx", jobs=1)
    with pytest.raises(GedprepError, match="what the input was made from"):
        gedprep.write_report(table, source)


@pytest.mark.parametrize(
    "columns",
    [
        {"labels": [0, 0], "predictions": [0, 0], "probabilities": [0.0, None], "mine": [1, 1], "edits": []},
        {"labels": [0, 1], "predictions": [1, 1], "mine": [0.5, 0.5], "upos": [None, None]},
        {"labels": None, "predictions": [0, 1], "probabilities": [0.1, 0.9], "recording": None},
        {"start_s": None, "end_s": None, "audio": None, "alignment_score": None, "alignment_suspect": True},
        {"tokens": [], "labels": [], "edits": [{"start": 0, "end": 0, "correction": "Hello"}]},
    ],
    ids=["no errors", "no probabilities", "no labels", "no alignment", "no tokens"],
)
def test_sparse_tables_still_get_a_report_and_can_be_shown(table_of, tmp_path, capsys, columns):
    table = table_of([{"id": "only", "annotator": "0", "tokens": ["a", "b"], **columns}])
    assert "only · annotator 0" in gedprep.write_report(table, tmp_path / "r.html").read_text("utf-8")
    gedprep.show(table)
    assert capsys.readouterr().out.startswith("only  annotator 0")
