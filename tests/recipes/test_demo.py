import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import gedprep

ROOT = Path(__file__).parent.parent.parent


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "gedprep", source / "gedprep", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source], check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}

    assert files(tmp_path / "site/gedprep") == files(source / "gedprep")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-m", "gedprep", "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "F0.5" in done.stdout
    output = tmp_path / "gedprep-demo"
    assert json.loads((output / "scores.json").read_text())["rows"] == 20
    assert {"upos", "self_unigram", "complex", "split"} <= set(gedprep.open_table(output / "written.parquet").columns)
    assert "f0_mean" in gedprep.open_table(output / "spoken.parquet").columns
    assert (output / "report.html").stat().st_size > 10_000


@pytest.mark.slow
def test_the_demo_leaves_out_what_is_not_installed(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("gedprep.recipes.demo.find_spec", lambda name: None)
    caplog.set_level("INFO", "gedprep")
    outputs = gedprep.demo(tmp_path)
    assert {"written", "tsv", "report"} <= outputs.keys()
    assert not {"model", "scores", "spoken"} & outputs.keys()
    assert 'pip install "gedprep[train,speech]"' in caplog.text


@pytest.mark.slow
def test_the_fce_recipe_in_miniature(corpora, write, tmp_path):
    for part in ("train", "dev", "test"):
        write(f"fce/fce.{part}.json", "\n".join((corpora / f"fce/fce.{part}.json").read_text().splitlines()[:3]))
    settings = {"fce": tmp_path / "fce", "epochs": 1, "features": "xpos,complex"}
    outputs = gedprep.run(ROOT / "pipelines/fce.toml", tmp_path / "out", settings=settings, jobs=1)
    assert json.loads(outputs["scores"].read_text())["rows"] == len(gedprep.open_table(outputs["test"])) > 20
