import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pandas as pd
import pytest
from safetensors import safe_open

import gedprep
from gedprep.core.text_tables import latex_table, markdown_table
from gedprep.recipes.experiments import jobs
from gedprep.recipes.experiments.results import signed_rank_p

WRITTEN = ("fce-train", "fce-dev", "fce-test", "conll2014", "jfleg-dev", "jfleg-test", "wi-train", "wi-dev")
RECIPES = [
    recipe
    for recipe in sorted((Path(__file__).parents[2] / "pipelines" / "experiments").glob("*.toml"))
    # These need tables that were really enriched, so the tests of the recipes that enrich them run them.
    if "features" not in recipe.name
]
CONFIG = """
train = "t.parquet"
seeds = "${seeds}"
baseline = "idle"
preset = "rei2017"
settings = { seeds = 2 }

[set]
word_size = 8
character_lstm_size = 4
lstm_size = 8
optimizer = "adam"
epochs = 5
batch_size = 8

[[variant]]
name = "idle"
set = { learning_rate = 1e-9, epochs = 1 }

[[variant]]
name = "keen"
set = { learning_rate = 0.03 }
"""


def untimed_runs(folder):
    return pd.read_parquet(folder / "runs.parquet").filter(regex="^(?!.*seconds)")


def without_folds(rows):
    return [{key: value for key, value in row.items() if key != "fold"} for row in rows]


@pytest.fixture
def trainings(monkeypatch):
    """The names of the tables of each call of the trainer, and whether it started from a model."""
    calls = []

    def train(tables, output, **arguments):
        calls.append(([table.stem for table in tables], "start_from" in arguments))
        return gedprep.train(tables, output, **arguments)

    monkeypatch.setattr(jobs, "train", train)
    return calls


@pytest.mark.slow
def test_means_tests_and_recall_follow_from_the_runs(command, save, write, agreement, trainings, tmp_path):
    save("t", agreement(72))
    arguments = ["experiment", write("e.toml", CONFIG), "-o", tmp_path / "out"]
    command(*arguments, "--set", "seeds=1", "--variant", "keen")
    assert len(trainings) == 3
    printed = command(*arguments).stdout
    assert len(trainings) == 12
    assert command(*arguments).stdout == printed
    assert len(trainings) == 12

    runs, results, recall = (pd.read_parquet(tmp_path / "out" / f"{n}.parquet") for n in ("runs", "results", "recall"))
    keen = runs[runs["variant"] == "keen"]
    predicted = [tmp_path / "out" / "runs" / key / "test1.parquet" for key in keen["run"]]
    f05 = [gedprep.evaluate(table, bootstrap=0)["f05"] for table in predicted]
    assert [set(pd.read_parquet(table)["fold"]) for table in predicted] == [{0}, {1}, {2}] * 2
    assert f"{100 * statistics.mean(f05):.2f} ({100 * statistics.stdev(f05):.2f})" in printed
    # Six wins out of six.
    assert results["p"][1] == pytest.approx(2 / 2**6)
    assert results["seconds"][1] == pytest.approx(keen["seconds"].sum() / 2)
    determiners = recall[recall["type"] == "DET"].set_index("variant")
    assert determiners["change"]["keen"] == pytest.approx(determiners["recall"]["keen"] - determiners["recall"]["idle"])
    assert determiners["tokens"]["keen"] == sum("the" in row["tokens"] for row in agreement(72))
    assert f"| incorrect tokens | test | {determiners['tokens']['keen']:.0f} |" in printed
    assert "keen & test & 6 &" in (tmp_path / "out" / "results.tex").read_text()

    save("t", agreement(72, seed=1))
    command(*arguments, "--set", "seeds=1", "--variant", "idle")
    assert len(trainings) == 15


def test_the_three_uses_of_extra_data(save, write, agreement, trainings, tmp_path):
    save("t", agreement(24))
    save("w", [{key: row[key] for key in ("tokens", "labels")} for row in agreement(9)])
    uses = (
        f'[[variant]]\nname = "{use}"\nextra = "w.parquet"\nextra_use = "{use}"\n'
        for use in ("alone", "mixed", "pretrain")
    )
    config = write("e.toml", 'train = "t.parquet"\nfolds = 2\npreset = "rei2017"\n' + "".join(uses))
    gedprep.experiment(config, tmp_path / "out", settings={"train.epochs": 1, "train.lstm_size": 4})
    assert trainings == [(["w"], False), *[(["t", "w"], False)] * 2, *[(["t"], True)] * 2]


def test_changed_elmo_weights_beside_the_file_make_new_runs(save, write, agreement, elmo, trainings, tmp_path):
    save("t", agreement(24))
    shutil.copytree(elmo, tmp_path / "elmo")
    config = write("e.toml", "folds = 1" + CONFIG.replace("[set]", '[set]\nencoder = "elmo:elmo"'))

    def run():
        gedprep.experiment(config, tmp_path / "out", settings={"seeds": 1}, variants=["idle"])
        return len(trainings)

    assert (run(), run()) == (1, 1)
    with h5py.File(tmp_path / "elmo" / "weights.hdf5", "r+") as file:
        file["char_embed"][0, 0] += 1
    assert run() == 2


def test_tuning_on_test_rows_is_refused_unless_dev_is_the_test(save, write, agreement, caplog, tmp_path):
    def run(config):
        gedprep.experiment(write("e.toml", config), tmp_path / "out", settings={"seeds": 1}, variants=["idle"])

    save("t", agreement(24))
    save("d", without_folds(agreement(24, "train")))
    with pytest.raises(gedprep.GedprepError, match="are dev rows too, and would score too high"):
        run('dev = "d.parquet"' + CONFIG)
    run('dev = "d.parquet"\nallow_training_rows = true' + CONFIG)
    save("d", without_folds(agreement(24, "dev", seed=1)))
    run('dev = "d.parquet"' + CONFIG)
    assert "dev rows too" not in caplog.text
    run('dev = "d.parquet"\ntest = [{name = "dev", table = "d.parquet"}]' + CONFIG)
    assert caplog.text.count("its scores are dev scores") == 1


def test_an_experiment_is_a_pipeline_s_stage(command, save, write, agreement, trainings, tmp_path):
    write("e.toml", CONFIG.replace('"t.parquet"', '"${table}"'))
    stages = """
        [[stage]]
        run = "split"
        table = "t.parquet"
        folds = 3

        [[stage]]
        run = "experiment"
        config = "e.toml"
        variants = ["idle"]
        settings = { table = "@split", seeds = 1, train.epochs = 1 }
    """
    arguments = ["run", write("p.toml", stages), "-o", tmp_path / "out"]
    save("t", agreement(24))
    assert "idle" in command(*arguments).stdout
    notes, trained = write("out/experiment/notes.md", "mine"), len(trainings)
    assert "experiment: unchanged" in command(*arguments).log
    save("t", agreement(24, seed=1))
    command(*arguments)
    assert (len(trainings), notes.read_text()) == (2 * trained, "mine")
    (result,) = sorted((tmp_path / "out").rglob("run.json"), key=lambda path: path.stat().st_mtime)[-1:]
    result.write_text("{")
    command(*arguments, "--force")
    assert len(trainings) == 2 * trained + 1
    write("out/experiment/results.tex", "edited")
    assert "results.tex has been edited" in command(*arguments, fails=True).output


def test_a_failure_names_its_run(command, save, write, agreement, tmp_path):
    save("t", agreement(24))
    write("v.txt", "no numbers here\n")
    config = write("e.toml", CONFIG.replace("word_size = 8", 'word_vectors = "v.txt"'))
    assert "idle, fold 0, seed 1: " in command("experiment", config, "-o", tmp_path / "out", fails=True).output


@pytest.mark.slow
def test_runs_at_once_give_the_same_scores_and_store_each_vector_once(
    save, write, agreement, encoders, tmp_path, monkeypatch
):
    rows = agreement(36)
    save("t", rows)
    config = write("e.toml", CONFIG)
    settings = {"train.encoder": encoders["bert"], "seeds": 1}
    monkeypatch.setenv("GEDPREP_CACHE", str(tmp_path / "cache"))
    folders = [gedprep.experiment(config, tmp_path / f"out{jobs}", settings=settings, jobs=jobs) for jobs in (2, 1)]
    actual, expected = map(untimed_runs, folders)
    assert actual["tp"].sum() > 0
    assert actual.equals(expected)
    shards = (tmp_path / "cache").glob("vectors/*/*.safetensors")
    stored = sum(len(safe_open(shard, "np").get_tensor("keys")) for shard in shards)
    assert stored == len({tuple(row["tokens"]) for row in rows})


@pytest.mark.slow
def test_a_test_table_may_be_read_without_context(save, write, agreement, encoders, tmp_path):
    save("t", without_folds(agreement(24)))
    test = save("u", [{"tokens": ["We", verb], "labels": [0, 1]} for verb in ("is", "was", "goes")])
    design = 'train = "t.parquet"\nkeep_models = true\nvariant = [{ name = "v", preset = "transformer" }]\n'
    design += 'test = [{ name = "a", table = "u.parquet", context = false }, { name = "b", table = "u.parquet" }]'
    settings = {"train.encoder": encoders["bert"], "train.epochs": 1}
    output = gedprep.experiment(write("e.toml", design), tmp_path / "out", settings=settings)
    run = output / "runs" / untimed_runs(output)["run"][0]

    def probabilities(table):
        return gedprep.open_table(table).to_arrow()["probabilities"].to_pylist()

    alone, together = (probabilities(gedprep.predict(run / "model", test, context=way)) for way in (False, True))
    assert alone != together
    assert [probabilities(run / f"test{number}.parquet") for number in (1, 2)] == [alone, together]


@pytest.mark.slow
def test_without_torch_the_extra_is_named():
    program = "import sys; sys.modules['torch'] = None; from gedprep.cli.main import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "experiment", RECIPES[0], "-o", "out"], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert 'the "train" extra' in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_scores(save, write, agreement, tmp_path, monkeypatch):
    from distributed import LocalCluster

    save("t", agreement(36))
    save("w", [{key: row[key] for key in ("tokens", "labels")} for row in agreement(24, seed=1)])
    write("e.toml", CONFIG + 'extra = "w.parquet"\nextra_use = "pretrain"\n')
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        # The workers stay in the first folder.
        monkeypatch.chdir(tmp_path)
        with ThreadPoolExecutor() as background:
            there = background.submit(gedprep.experiment, "e.toml", "there", scheduler=cluster.scheduler_address)
            while not (there.done() or any(Path("there").glob("runs/*/run.json"))):
                time.sleep(0.02)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
    folders = there.result(), gedprep.experiment("e.toml", "here")
    actual, expected = map(untimed_runs, folders)
    assert len(actual) == 12
    assert actual["tp"].sum() > 0
    assert actual.equals(expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learning_rate = 0.03", "learning = 0.03", "variant 'keen': there is no setting"),
        ("learning_rate = 0.03", "features = 'upos'", "no column 'upos'"),
        ('name = "keen"', 'name = "idle"', "used twice"),
        ('baseline = "idle"', 'baseline = "lazy"', "not 'lazy'"),
        ('baseline = "idle"', "fold = 1", "fold: Extra inputs"),
        ('baseline = "idle"', "folds = 4", "it has 3 folds"),
        ("learning_rate = 0.03", "encoder = 'elmo:nowhere'", "nowhere"),
        ("learning_rate = 0.03", "word_vectors = 'nowhere.txt'", "nowhere.txt"),
        ('name = "keen"', 'name = "keen"\nclasses = 4\nextra = "untyped.parquet"', "no error types"),
        ('baseline = "idle"', 'classes = 4\ntest = [{ name = "u", table = "untyped.parquet" }]', "no error types"),
        ('baseline = "idle"', 'test = [{ name = "u", table = "dev-only.parquet" }]', "no labelled test rows"),
        ('name = "keen"', 'name = "keen"\nextra = "whole.parquet"', "would train on 8 rows of the test"),
        ("t.parquet", "${table}", "needs --set table=VALUE"),
        ("[[variant]]", "[variant", "not valid TOML"),
    ],
)
def test_faults_are_found_before_any_training(old, new, message, command, save, write, agreement, tmp_path):
    save("t", agreement(24))
    save("whole", without_folds(agreement(24)))
    save("untyped", [{"tokens": ["a"], "labels": [1]}])
    save("dev-only", [{"tokens": ["a"], "labels": [1], "split": "dev"}])
    config = write("e.toml", CONFIG.replace(old, new))
    assert message in command("experiment", config, "-o", tmp_path / "out", fails=True).output
    assert not (tmp_path / "out").exists()


def test_signed_ranks_against_a_published_example():
    # Darwin's plant heights, for which the exact two-sided p is 0.041.
    assert signed_rank_p([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]) == pytest.approx(
        0.04126, abs=1e-5
    )
    assert (signed_rank_p([0, 0]), signed_rank_p([0.3])) == (1, None)


def test_names_stay_text():
    cells = [["Variant", "Test"], ["a|b_c <i>", "W&I 5% \\x"]]
    assert "| a\\|b\\_c \\<i> | W&I 5% \\\\x |" in markdown_table("T", cells)
    assert r"a\textbar{}b\_c \textless{}i\textgreater{} & W\&I 5\% \textbackslash{}x" in latex_table("T", cells)


@pytest.mark.parametrize(
    ("recipe", "with_flair"),
    [(path, flag) for path in RECIPES for flag in (False, True) if not flag or "flair:" in path.read_text()],
    ids=lambda value: value.stem if isinstance(value, Path) else "flair" if value else "others",
)
@pytest.mark.slow
def test_each_recipe_runs_in_miniature(
    recipe, with_flair, request, save, write, agreement, small, encoders, elmo, tmp_path
):
    text = recipe.read_text()
    variants = [variant for variant in tomllib.loads(text)["variant"] if ("flair:" in repr(variant)) == with_flair]
    grams = ["unigram", "bigram_1", "bigram_2", "trigram_1", "trigram_2", "trigram_3"]
    numbers = ["head", "duration_s", "pause_before_s", "pause_after_s"]
    numbers += [f"{corpus}_{gram}" for corpus in ("self", "bnc", "billion") for gram in grams]
    numbers += [
        f"{signal}_{kind}" for signal in ("f0", "energy") for kind in ("first", "last", "min", "max", "mean", "sd")
    ]
    rows = agreement(12)
    for row in rows:
        row |= dict.fromkeys(("lemma", "upos", "xpos", "deprel"), row["tokens"])
        row |= {name: [len(token) for token in row["tokens"]] for name in numbers}
        row |= {"complex": [n > 3 for n in row["head"]], "transformer_xl": [[n, 1.0] for n in row["head"]]}
    for name in WRITTEN:
        edits = [{"start": 1, "end": 2, "correction": "be"}]
        # Each corpus has words of its own, or it would be a copy of the training table.
        own_rows = ({**row, "tokens": [*row["tokens"][:-2], f"{name}{at}", "."]} for at, row in enumerate(rows))
        columns = ("tokens", "labels", "error_types")
        save(name, [{key: row[key] for key in columns} | {"edits": edits} for row in own_rows])
    variables = {
        **dict.fromkeys(("glove", "glove200", "word2vec", "fasttext", "wikipedia2vec"), write("v.txt", ". 1 2\n")),
        **dict.fromkeys(("bert_base", "bert_large", "bert_large_uncased"), encoders["bert"]),
        "roberta_large": encoders["roberta"],
        "encoder": encoders["roberta"],
        "train": tmp_path / "fce-train.parquet",
        "other": tmp_path / "wi-train.parquet",
        "xlnet": encoders["xlnet"],
        "gpt2_large": encoders["gpt2"],
        "table": save("spoken", rows),
        "data": tmp_path,
        "elmo": elmo,
        "folds": 1,
        "seeds": 1,
        "flair": request.getfixturevalue("flair_files") if with_flair else "",
    }
    settings = {name: value for name, value in variables.items() if f"${{{name}}}" in text}
    settings |= {
        f"train.{name}": value for name, value in small.items() if "size" in name and 'transformer"' not in text
    }
    settings |= {"train.epochs": 1}
    names = [variant["name"] for variant in variants]
    output = gedprep.experiment(recipe, tmp_path / "out", settings=settings, variants=names)
    runs = pd.read_parquet(output / "runs.parquet")
    assert list(runs["variant"].unique()) == names
    assert (runs["tp"] + runs["fn"] > 0).all()
