"""The manual's commands and code are run as they stand, in order, on the bundled samples."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy
import pyarrow.parquet
import pytest

import gedprep
from gedprep.cli.main import cli
from tests.report.marked_class import write_class

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(set(ROOT.glob("docs/**/*.md")) - {TUTORIAL})]
SAMPLE = ROOT / "gedprep/sample"
BLOCK = re.compile(r"^```(sh|python|toml|output)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# These need a corpus, a program or a machine that the tests lack, or have a test of their own. Their flags are checked.
NOT_RUN = re.compile(r"pipelines/|s3://|--scheduler|collect |corrections\.csv|SLURMCluster|--timings|gedprep demo")
# So that it needs no download, or runs in seconds.
IN_MINIATURE = {
    "enrich syntax": "--engine spacy",
    "gedprep experiment": "--set train.epochs=1 --set train.lstm_size=8",
}
TINY_TRAINING = {
    "--start-from": "--set epochs=1",
    "": "--encoder sentence-transformers/all-MiniLM-L6-v2 --set epochs=1",
}


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """Files with the names that the pages give to the reader's own."""
    folder = tmp_path_factory.mktemp("stand-ins")
    for name in ("resources", "gedprep/sample"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copytree(SAMPLE / "speech", folder, dirs_exist_ok=True)
    written = gedprep.label(SAMPLE / "written.csv", folder / "written.parquet", jobs=1)
    rows = written.to_arrow()
    for name, start in (("train", 0), ("dev", 20), ("test", 40), ("gold", 40)):
        pyarrow.parquet.write_table(rows.slice(start, 20), folder / f"{name}.parquet")
    gedprep.export(folder / "gold.parquet", folder / "other-system.tsv", to="tsv")
    table = gedprep.label(folder / "transcripts.csv", folder / "corpus.parquet", policy="speech", jobs=1)
    for number, stage in enumerate((gedprep.enrich_timing, gedprep.enrich_prosody)):
        table = stage(table, folder / f"{number}.parquet", jobs=1)
    table = gedprep.enrich_syntax(table, folder / "2.parquet", engine="spacy", jobs=1)
    table = gedprep.enrich_ngrams(table, folder / "t.parquet", self_counts=True, jobs=1)
    for name in ("folds", "spoken"):
        gedprep.split(table, folder / f"{name}.parquet", folds=3)
    heading, *lines = (folder / "transcripts.csv").read_text().splitlines()
    again = [line.replace(",model,", ",another model,").replace("to ", "two ") for line in lines]
    (folder / "transcriptions.csv").write_text("\n".join([heading, *lines, *again]))
    shutil.copy(folder / "transcripts.csv", folder / "checked.csv")
    for target, source in {
        "native/a.txt": "source.txt",
        "cwi/News_Train.tsv": "complex-words.tsv",
        "cwi/News_Dev.tsv": "complex-words.tsv",
    }.items():
        (folder / target).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / "resources" / source, folder / target)
    write_class(folder)
    (folder / "glove.840B.300d.txt").write_text("the 0.1 0.2\nto 0.3 0.1\n")
    return folder


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [re.sub(r"\s+#.*", "", line) for line in lines if line.startswith("gedprep ")]


def check_flags(arguments):
    command, context = cli, click.Context(cli, **cli.context_settings)
    while isinstance(command, click.Group):
        command = command.get_command(context, arguments.pop(0))
    command.make_context("gedprep", arguments, parent=context)


def in_miniature(line):
    if line.startswith("gedprep train"):
        line = re.sub(r"--set epochs=\d+|--encoder \S+", "", line)
        return f"{line} {next(v for k, v in TINY_TRAINING.items() if k in line)}"
    return " ".join([line, *(flags for start, flags in IN_MINIATURE.items() if start in line)])


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=name_of)
@pytest.mark.slow
def test_a_page_s_examples_work(page, stand_ins, command, tmp_path, monkeypatch, request):
    if any("transcripts merge" in block for _, block in BLOCK.findall(page.read_text())):
        request.getfixturevalue("pocketsphinx")
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work"))
    monkeypatch.setattr("gedprep.detect.models.contextual.source.cache_folder", lambda: tmp_path / "cache")
    if "output of `gedprep demo`" in page.read_text():
        command("demo")
    printed = ""
    for language, block in BLOCK.findall(page.read_text()):
        if language == "output":
            assert block in printed
        elif language == "toml":
            Path(re.match(r"# (\S+\.toml)", block)[1]).write_text(block)
        elif language == "python" and NOT_RUN.search(block):
            compile(block, page.name, "exec")
        elif language == "python":
            exec(
                block, {"gedprep": gedprep, "pyarrow": pyarrow, "my_model": lambda tokens: numpy.ones((len(tokens), 2))}
            )
        for line in commands(block) if language == "sh" else ():
            check_flags(shlex.split(line)[1:])
            if not NOT_RUN.search(line):
                words = shlex.split(in_miniature(line))[1:]
                expanded = (path for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word]))
                printed = command(*expanded).output


def test_the_commands_behind_the_detectors_scores_have_today_s_flags():
    script = (ROOT / "benchmarks/detectors.sh").read_text()
    lines = commands(re.sub(r"^ +| \$(SETTINGS|CHEAP)", "", script, flags=re.MULTILINE))
    assert len(lines) > 30
    for line in lines:
        check_flags(shlex.split(line)[1:])


@pytest.mark.slow
def test_the_tutorial_works_as_it_is_typed(tmp_path):
    blocks = BLOCK.findall(TUTORIAL.read_text())
    script = "".join(block for language, block in blocks if language == "sh")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shell = subprocess.run(["sh", "-ec", f"exec 2>&1\n{script}"], cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
    printed = shell.stdout.decode()
    assert shell.returncode == 0, printed
    for language, block in blocks:
        assert language == "sh" or block in printed
    # Weights differ a little between processors, so only the plainest finding is asked for.
    assert "The water were cold, but we swam for a hour.\n          ^^^^  " in printed
    assert 'Write "was"' in printed


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=name_of)
def test_links_outside_the_built_manual_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_commands.py"))["reference"]()
    assert (ROOT / "docs/reference/commands.md").read_text() == reference, "run python docs/make_commands.py"


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs/reference/python.md").read_text()
    for name in gedprep.__all__:
        assert getattr(gedprep, name).__doc__
        assert f"::: gedprep.{name}\n" in page


def test_no_command_s_description_is_cut_short(command):
    assert not re.findall(r"\w\.\.\.$", command("--help").output, re.MULTILINE)


def test_the_citation_names_this_version():
    assert f"version: {gedprep.__version__}\n" in (ROOT / "CITATION.cff").read_text()
