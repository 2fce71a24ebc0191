import json

import pytest

import gedprep
from gedprep import GedprepError

PIPELINE = """
[settings]
folds = 3

[[stage]]
run = "label"
files = "${corpus}"

[[stage]]
run = "split"
table = "@label"
folds = "${folds}"

[[stage]]
run = "stats"
table = "@split"
"""


@pytest.fixture
def run(command, write, resources, tmp_path):
    corpus = write("data/a.m2", (resources / "sample.m2").read_text())
    pipeline = write("recipes/p.toml", PIPELINE)

    def run(*flags):
        log = command("run", pipeline, "-o", tmp_path / "out", "--set", f"corpus={corpus}", *flags).log
        return [name for name in ("label", "split", "stats") if f"{name}: unchanged" not in log]

    return run


def test_only_what_changed_runs_again(run, tmp_path):
    assert run() == ["label", "split", "stats"]
    assert run() == run("--jobs", "1") == []
    assert run("--set", "split.seed=5") == ["split", "stats"]
    (tmp_path / "out/label.parquet").write_text("damaged")
    assert run("--set", "split.seed=5") == ["label"]
    corpus = tmp_path / "data/a.m2"
    corpus.write_text(corpus.read_text().replace("café", "shop"))
    assert run() == run("--force") == ["label", "split", "stats"]


def test_stages_are_the_public_functions(run, tmp_path):
    run("--set", "folds=2")
    direct = gedprep.split(
        gedprep.label(tmp_path / "data/a.m2", tmp_path / "a.parquet"), tmp_path / "b.parquet", folds=2
    )
    assert gedprep.open_table(tmp_path / "out/split.parquet").to_arrow() == direct.to_arrow()
    assert json.loads((tmp_path / "out/stats.json").read_text()) == gedprep.stats(direct)


def test_paths_are_relative_to_where_they_were_written(run, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(gedprep.open_table(gedprep.run("recipes/p.toml", settings={"corpus": "data/a.m2"})["split"])) == 6
    write("recipes/q.toml", PIPELINE.replace("${corpus}", "../data/*.m2"))
    assert str(gedprep.run("recipes/q.toml")["label"]) == "runs/q/label.parquet"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('run = "stats"', 'run = "statistics"', "`run` must be one of"),
        ('folds = "${folds}"', "fold = 3", "split has no argument 'fold'"),
        ('"${folds}"', '"many"', "folds = 'many'"),
        ('"${folds}"', '"${k}"', "needs --set k=VALUE"),
        ("@split", "@splat", "@splat is not an earlier stage"),
        ('table = "@split"', "", "stats needs `table`"),
        ('run = "stats"', 'run = "stats"\nname = "../x"', "plain file names"),
        ("folds = 3", "folds 3", "not valid TOML.*line 3"),
        ("${corpus}", "${corpus}.gz", "no such file"),
    ],
)
def test_faults_are_found_before_anything_runs(write, resources, tmp_path, old, new, message):
    with pytest.raises(GedprepError, match=f"p.toml: .*{message}"):
        gedprep.run(
            write("p.toml", PIPELINE.replace(old, new)), tmp_path / "out", settings={"corpus": resources / "sample.m2"}
        )
    assert not (tmp_path / "out").exists()


def test_a_user_s_own_file_is_not_replaced(write, resources, tmp_path):
    write("out/stats.txt", "mine")
    with pytest.raises(GedprepError, match="no pipeline made it"):
        gedprep.run(write("p.toml", PIPELINE), tmp_path / "out", settings={"corpus": resources / "sample.m2"})
