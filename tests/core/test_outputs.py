"""What every command promises of its inputs and outputs."""

import os
import shutil
import subprocess
import sys
from itertools import permutations

import pytest

import gedprep
from gedprep import GedprepError
from gedprep.core.files import atomic_output


@pytest.fixture
def gold(resources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(resources / "sample.m2", "gold.m2")
    return gedprep.label("gold.m2", "gold.parquet")


def test_what_a_table_was_made_from_is_replaced_only_when_told(gold, command, tmp_path, monkeypatch):
    gedprep.split(gold, "folds.parquet", folds=2)
    for _ in range(2):
        command("export", "folds.parquet", "--to", "m2", "-o", "copy/gold.m2")
    assert "was made from" in command("split", "folds.parquet", "--folds", 2, "-o", "gold.parquet", fails=True).output
    (tmp_path / "elsewhere").mkdir()
    shutil.copy("gold.m2", "elsewhere")
    monkeypatch.chdir("elsewhere")
    export = ["export", "../folds.parquet", "--to", "tsv", "-o", "../gold.m2"]
    assert "--overwrite" in command(*export, fails=True).output
    command(*export, "--overwrite")
    assert (tmp_path / "gold.m2").read_text().startswith("She\tc")


def test_standard_output(gold, command, tmp_path):
    for arguments in (
        ["label", "gold.m2"],
        ["split", "gold.parquet", "--folds", 2],
        ["count", "gold.m2"],
        ["export", "gold.parquet", "--to", "parallel"],
    ):
        assert "standard output" in command(*arguments, "-o", "-", fails=True).output
    assert command("export", "gold.parquet", "--to", "m2", "-o", "-").stdout.startswith("S She go")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gold.m2", "gold.parquet"]


@pytest.mark.parametrize("name", ["run:1.parquet", "run:1"])
def test_a_colon_in_a_name(gold, name):
    for _ in range(2):
        gedprep.label("gold.m2", name)
    assert (
        gedprep.enrich_ngrams(name, f"again {name}", self_counts=True, jobs=1).to_arrow(gold.columns) == gold.to_arrow()
    )


@pytest.mark.parametrize("text", ["He go home. " * 40, "He go/home. " * 900, "a\0b"])
def test_a_text_in_place_of_a_path(gold, text):
    calls = [
        gedprep.label,
        gedprep.inspect,
        gedprep.stats,
        gedprep.evaluate,
        gedprep.run,
        gedprep.compare_transcripts,
        gold.save,
    ]
    calls += [lambda text: gedprep.label(source=text), lambda text: gedprep.export(gold, text, to="m2")]
    calls += [lambda text: gedprep.count(text, "store"), lambda text: gedprep.enrich_complexity(gold, model=text)]
    calls += [lambda text: gedprep.Annotator(spacy_model=text), lambda text: gedprep.enrich_syntax(gold, model=text)]
    for call in calls:
        with pytest.raises(GedprepError, match="expected a file's name"):
            call(text)


def test_escape_codes_are_shown_as_text(write, command, tmp_path):
    sheet = write("a.csv", "id,annotator,source,corrected\n\x1b[2Jx,\x1b]0;t,a\x1b[1m b,a c\n")
    table, output = tmp_path / "t.parquet", ["-o", tmp_path / "x.m2"]
    results = [command("label", sheet, "-o", table, "--lang", "xx"), command("inspect", sheet, "--lang", "xx")]
    results += [
        command("export", table, "--to", "m2", *output),
        command("export", table, "--to", "m2", *output, "--annotator", 7, fails=True),
    ]
    results += [command("show", table), command("stats", table, "--by", "annotator")]
    for result in results:
        assert "\x1b" not in result.output + result.log
        assert "\\x1b" in result.output + result.log


@pytest.mark.slow
def test_nothing_stale_stays(write, tmp_path):
    blocks = "S a b c d e f g h i j k l m n o p\nA 0 1|||R|||b|||REQUIRED|||-NONE-|||0\n\n" * 5000
    bad, output = write("in/a.m2", blocks + "S a\nA 0 9|||R|||b|||REQUIRED|||-NONE-|||0\n"), tmp_path / "out/t.parquet"
    with pytest.raises(GedprepError, match="invalid span"):
        gedprep.label(bad, output)
    assert not list(output.parent.iterdir())
    gedprep.label(bad, output, skip_invalid=True)
    assert output.with_name("t.rejects.jsonl").exists()
    gedprep.label(write("in/a.m2", blocks), output)
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_outputs_follow_the_umask(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        with atomic_output(tmp_path / "model") as draft:
            draft.mkdir()
            (draft / "weights").touch(0o600)
    finally:
        os.umask(before)
    assert (tmp_path / "model/weights").stat().st_mode & 0o777 == mode
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o777 & ~umask


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"id": None}, "row 2: column 'id' has empty cells"),
        ({"labels": [0, 2]}, r"row 2 \(id b\): column 'labels' has labels other than 0 and 1"),
        ({"labels": [0, -1]}, "labels other than 0 and 1"),
        ({"labels": [0]}, r"row 2 \(id b\): column 'labels' does not hold one value per token"),
        ({"tokens": ["a", None]}, r"row 2 \(id b\): one of its tokens is null"),
    ],
)
def test_every_stage_checks_an_outside_table(save, tmp_path, change, problem):
    row = {"id": "a", "tokens": ["a", "b"], "labels": [0, 1]}
    table = save("t", [row, row | {"id": "b"} | change])
    stages = [gedprep.stats, gedprep.show, lambda table: gedprep.enrich_ngrams(table, self_counts=True)]
    for stage in [
        *stages,
        gedprep.enrich_complexity,
        lambda table: gedprep.export(table, tmp_path / "x.tsv", to="tsv"),
    ]:
        with pytest.raises(GedprepError, match=problem):
            stage(table)


def test_minus_100_is_masked(save, tmp_path):
    table = save("t", [{"tokens": ["a", "b", "c"], "labels": [0, -100, 1]}])
    assert gedprep.export(table, tmp_path / "x.tsv", to="tsv").read_text() == "a\tc\nb\tNA\nc\ti\n\n"


def test_the_outermost_edit_stands_in_any_order(write, tmp_path):
    edits = ["A 0 2|||R:WO|||I went", "A 0 1|||R:VERB|||went", "A 1 2|||R:PRON|||we", "A 0 0|||M:ADV|||So"]
    for order in permutations(edits):
        table = gedprep.label(
            write("a.m2", "S Go I home .\n" + "".join(f"{edit}|||REQUIRED|||-NONE-|||0\n" for edit in order))
        )
        assert (
            gedprep.export(table, tmp_path / "out", to="parallel") / "corrected.0.txt"
        ).read_text() == "So I went home .\n"


def test_tokens_come_back_as_they_were_given(write, tmp_path):
    text = 'a\tc\n\ufeffB\ti\n\\"\tc\nx\u200b\tc\n\n\ufeff\tc\n10\u00a0000\tc\n\n'
    table = gedprep.label(write("a.tsv", text))
    assert gedprep.export(table, tmp_path / "b.tsv", to="tsv", dialect="multiged").read_text() == text


@pytest.mark.slow
def test_conllu_passes_the_validator_and_reads_back(gold, tmp_path):
    odd = gedprep.label(
        [{"id": "a/b c", "source": "Cafe\u0301 isn't open. " * 60, "corrected": "Café isn't open. " * 60}]
    )
    for table in (gold, odd, gedprep.enrich_syntax(gold, engine="spacy"), gedprep.enrich_syntax(odd, engine="spacy")):
        written = gedprep.export(table, tmp_path / "x.conllu", to="conllu")
        subprocess.run([sys.executable, "-m", "udtools.cli", "--lang", "en", "--level", "2", written], check=True)
        columns = ["labels", "error_types"]
        assert list(gedprep.label(written).rows(columns)) == list(table.rows(columns))
