"""Inputs and outputs in a bucket are as those on disk."""

import gc
import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.core.addresses import remote_folder

SAMPLE = Path(gedprep.__file__).parent / "sample"
RECIPE = """
stage = [
    { name = "table", run = "label", files = "corpus/*.m2" },
    { name = "store", run = "count", files = "../native", tokenize = false },
    { name = "lm", run = "build_lm", store = "@store" },
    { name = "rich", run = "enrich_ngrams", table = "@table", counts = { n = "@store" }, kenlm = { k = "@lm" } },
    { name = "folds", run = "split", table = "@rich", folds = 3 },
    { name = "tsv", run = "export", table = "@folds", to = "tsv", fold = 0 },
    { name = "stats", run = "stats", table = "@folds" },
]
"""
EXPERIMENT = """
train = "t.parquet"
folds = 2
preset = "rei2017"
set = { word_size = 4, character_lstm_size = 4, lstm_size = 8, epochs = 1, word_vectors = "vectors.txt" }
variant = [{ name = "plain" }]
"""


def m2(count, verb="go"):
    edit = "A 1 2|||R:VERB:SVA|||goes|||REQUIRED|||-NONE-|||0"
    return "".join(f"S She {verb} to school {number} times .\n{edit}\n\n" for number in range(count)).encode()


def objects(s3, folder):
    prefix = folder.removeprefix("s3://") + "/"
    return {name.removeprefix(prefix): s3.cat_file(name) for name in s3.find(folder) if not name.endswith("/")}


def rows(s3, address):
    return pq.read_table(io.BytesIO(s3.cat_file(address))).to_pylist()


def assert_no_copy_is_named(*texts):
    for text in texts:
        assert "remote-" not in (text.decode(errors="replace") if isinstance(text, bytes) else text)


@pytest.fixture
def table(s3, bucket):
    s3.pipe(f"{bucket}/gold.m2", m2(12))
    gedprep.split(gedprep.label(f"{bucket}/gold.m2"), f"{bucket}/t.parquet", folds=3)
    return f"{bucket}/t.parquet"


def test_a_recipe_from_a_bucket_to_folds_in_a_bucket(s3, bucket, write, command, monkeypatch, new_cache):
    files = {"work/r.toml": RECIPE.encode(), "work/corpus/a.m2": m2(9), "work/corpus/b.m2": m2(6, "run")}
    for name, content in (files | {"native/deep/a b.txt": b"she goes to school .\nhe runs .\n" * 5}).items():
        s3.pipe(f"{bucket}/{name}", content)
        write(name, content)
    s3.pipe(f"{bucket}/out/notes.txt", b"mine")
    on_disk = gedprep.run("work/r.toml", "out", jobs=1)
    run = ["run", f"{bucket}/work/r.toml", "-o", f"{bucket}/out", "--jobs", 1]
    first, written = command(*run), objects(s3, f"{bucket}/out")
    assert rows(s3, f"{bucket}/out/folds.parquet") == pq.read_table(on_disk["folds"]).to_pylist()
    here = {path.relative_to("out").as_posix() for path in Path("out").rglob("*") if path.is_file()}
    assert written.keys() == here | {"notes.txt"}
    assert written["tsv/train.tsv"] == Path("out/tsv/train.tsv").read_bytes()
    assert f"wrote {bucket}/out/folds.parquet" in first.log
    assert Path("out/stats.txt").read_text().splitlines()[-1] in first.stdout
    assert_no_copy_is_named(first.log, first.output, *written.values())
    inputs = gedprep.open_table(f"{bucket}/out/folds.parquet").provenance[0]["inputs"]
    assert [entry["path"] for entry in inputs] == [f"{bucket}/work/corpus/{name}.m2" for name in "ab"]

    monkeypatch.setenv("GEDPREP_CACHE", new_cache())
    assert command(*run).log.count("skipped") == 7
    # Of the same size, and within the same second.
    s3.pipe(f"{bucket}/work/corpus/b.m2", m2(6, "fly"))
    assert re.findall(r"(\w+): unchanged", command(*run).log) == ["store", "lm"]
    assert rows(s3, f"{bucket}/out/folds.parquet")[-1]["tokens"][1] == "fly"
    s3.rm(f"{bucket}/work/corpus/b.m2")
    command(*run)
    assert len(rows(s3, f"{bucket}/out/folds.parquet")) == 9


def test_python_gets_addresses_back_and_fetches_once(table, bucket, wire):
    opened = gedprep.open_table(table)
    assert opened.path == table
    assert opened.save(f"{bucket}/parts").path == f"{bucket}/parts"
    assert gedprep.export(Path(f"{bucket}/parts"), f"{bucket}/a.m2", to="m2") == f"{bucket}/a.m2"
    assert not [request for request in wire.requests if re.match(r"GET \S+\.parquet ", request)]
    assert pickle.loads(pickle.dumps(gedprep.export)) is gedprep.export


def test_the_files_beside_an_input(s3, bucket):
    s3.pipe({f"{bucket}/e.ann": b"T1\tAgreement 4 6\tgo\n", f"{bucket}/e.txt": b"She go home.\n"})
    assert [row["labels"] for row in gedprep.label(f"{bucket}/e.ann", jobs=1).rows()] == [[0, 1, 0, 0]]
    s3.rm(f"{bucket}/e.txt")
    with pytest.raises(GedprepError, match="need their text"):
        gedprep.label(f"{bucket}/e.ann", jobs=1)

    s3.pipe(f"{bucket}/a.m2", m2(2) + b"S Bad .\nA 7 9|||R:OTHER|||x|||REQUIRED|||-NONE-|||0\n")
    gedprep.label(f"{bucket}/a.m2", f"{bucket}/a.parquet", skip_invalid=True)
    assert json.loads(s3.cat_file(f"{bucket}/a.rejects.jsonl"))["file"] == f"{bucket}/a.m2"
    s3.pipe(f"{bucket}/a.m2", m2(2))
    gedprep.label(f"{bucket}/a.m2", f"{bucket}/a.parquet", skip_invalid=True)
    assert not s3.exists(f"{bucket}/a.rejects.jsonl")


def test_what_may_be_replaced(s3, bucket, table, wire):
    out = f"{bucket}/out"
    s3.pipe(f"{bucket}/theirs/big.bin", b"x")
    for output, refusal in {
        table: "would overwrite the input",
        f"{bucket}/x/../gold.m2": "is what the input was made from",
        f"{bucket}/theirs": "holds something else",
        bucket: "holds something else",
    }.items():
        with pytest.raises(GedprepError, match=refusal):
            gedprep.export(table, output, to="m2", fold=0, part="test" if Path(output).suffix else None)
    assert not [request for request in wire.requests if "big.bin" in request]

    gedprep.export(table, out, to="tsv", fold=0)
    s3.pipe(f"{out}/notes.md", b"mine")
    gedprep.export(table, out, to="m2", fold=0)
    assert objects(s3, out).keys() == {".gedprep-files.json", "notes.md", "train.m2", "dev.m2", "test.m2"}
    s3.pipe(f"{out}/dev.m2", b"edited")
    with pytest.raises(GedprepError, match=f"^{out}/dev.m2 has been edited"):
        gedprep.export(table, out, to="m2", fold=1)
    assert s3.cat_file(f"{out}/dev.m2") == b"edited"


def test_an_object_is_never_taken_for_a_folder_nor_a_folder_for_an_object(s3, bucket, table, write, wire):
    gedprep.export(table, f"{bucket}/out", to="tsv", fold=0)
    before, asked = objects(s3, bucket), len(wire.requests)
    for blocking in (table, f"{bucket}/gold.m2"):
        with pytest.raises(GedprepError, match=f"as {blocking} is a file"):
            gedprep.split(table, f"{blocking}/deep/f.parquet", folds=2)
    with pytest.raises(GedprepError, match=f"as {table} is a file"):
        gedprep.run(write("r.toml", f'stage = [{{ name = "s", run = "stats", table = "{table}" }}]'), table)
    with pytest.raises(GedprepError, match="can only be read"):
        gedprep.split(table, f"{bucket}/f?v=1.parquet", folds=2)
    assert not [request for request in wire.requests[asked:] if request.startswith("PUT")]
    with pytest.raises(GedprepError, match="name a file to write"):
        gedprep.export(table, f"{bucket}/out", to="m2", fold=0, part="test")
    assert objects(s3, bucket) == before


def test_a_download_that_breaks_off_is_repeated(table, wire, monkeypatch, new_cache):
    monkeypatch.setenv("GEDPREP_CACHE", new_cache())
    wire.cuts = 5
    with pytest.raises(GedprepError, match="dropped"):
        gedprep.open_table(table)
    assert wire.cuts == 2
    assert len(gedprep.open_table(table)) == 12


def test_a_recipe_resumes_when_an_output_arrived_unconfirmed(s3, bucket, wire):
    recipe, output = f"{bucket}/a[1]/r.toml", f"{bucket}/out"
    s3.pipe(recipe, b'stage = [{ name = "t", run = "label", files = "*.m2" }]')
    s3.pipe(f"{bucket}/a[1]/gold.m2", m2(12))
    arrived = re.compile(r"PUT \S+/t\.parquet ").match
    wire.drops = lambda request: re.match(r"HEAD \S+/t\.parquet ", request) and any(map(arrived, wire.requests))
    with pytest.raises(GedprepError, match="dropped"):
        gedprep.run(recipe, output)
    assert "t.parquet" in objects(s3, output)
    wire.drops = lambda request: False
    assert len(gedprep.open_table(gedprep.run(recipe, output)["t"])) == 12


@pytest.mark.parametrize("replacing", [False, True])
def test_a_folder_is_whole_or_absent(s3, bucket, table, wire, replacing):
    out = f"{bucket}/out"
    if replacing:
        gedprep.export(table, out, to="tsv", fold=0)
    before = objects(s3, out)
    wire.drops = lambda request: re.match(r"PUT \S+test\.tsv", request)
    with pytest.raises(GedprepError, match=f"^{out}: the connection failed or was dropped$"):
        gedprep.export(table, out, to="tsv", fold=1)
    assert objects(s3, out) == before

    wire.drops = lambda request: re.match(r"PUT \S+/out/test\.tsv", request)
    with pytest.raises(GedprepError, match="dropped"):
        gedprep.export(table, out, to="tsv", fold=1)
    with pytest.raises(GedprepError, match=f"^{out} is unfinished"):
        gedprep.label(out)

    wire.drops = lambda request: False
    gedprep.export(table, out, to="tsv", fold=1)
    on_disk = gedprep.export(table, "out", to="tsv", fold=1)
    assert objects(s3, out) == {path.name: path.read_bytes() for path in on_disk.iterdir()}
    assert not [name for name in objects(s3, bucket) if ".tmp" in name]


def test_a_stopped_run_resumes(s3, bucket, wire, command):
    s3.pipe(f"{bucket}/gold.m2", m2(12))
    label = ["label", f"{bucket}/gold.m2", "-o", f"{bucket}/t.parquet"]
    wire.drops = lambda request: re.match(r"PUT \S+/t\.parquet ", request)
    assert command(*label, fails=True).output == f"Error: {bucket}/t.parquet: the connection failed or was dropped\n"
    assert objects(s3, bucket).keys() == {"gold.m2"}
    wire.drops = lambda request: False
    assert "continuing from 1 finished" in command(*label).log
    assert len(rows(s3, f"{bucket}/t.parquet")) == 12


def test_a_failure_is_one_line_with_the_address(bucket, table, command, monkeypatch):
    def failure(*arguments, **environment):
        with monkeypatch.context() as changed:
            for name, value in environment.items():
                changed.setenv(name, value)
            return command(*arguments, fails=True).output.removeprefix("Error: ").removesuffix("\n")

    assert failure("stats", f"{bucket}/no.parquet") == f"{bucket}/no.parquet: no such table"
    assert failure("stats", "s3://no-such/t.parquet") == "s3://no-such/t.parquet: there is no such bucket"
    assert failure("split", table, "--folds", 2, "-o", "s3://no-such/f") == "s3://no-such/f: there is no such bucket"
    refused = "access is refused; check the credentials, and what they allow"
    assert failure("stats", table, AWS_SECRET_ACCESS_KEY="wrong") == f"{table}: {refused}"
    reader = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "made-up-reader"}
    assert failure("split", table, "--folds", 2, "-o", f"{bucket}/f", **reader) == f"{bucket}/f: {refused}"
    nobody = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    assert failure("stats", table, **nobody) == f"{table}: no usable credentials were found"
    assert failure("stats", table.replace("//", "//writer:made/up@")).startswith(f"{table}: s3:// takes its cred")
    assert failure("stats", "s4://b/t") == "s4://b/t: fsspec knows no s4:// addresses"
    assert "scratch files" in failure("split", table, "--folds", 2, "-o", f"{bucket}/.f.partial/t.parquet")
    assert "on a disk" in failure("collect", "serve", f"{bucket}/gold.m2")
    monkeypatch.setitem(sys.modules, "s3fs", None)
    assert (
        failure("stats", table)
        == f'{table}: this needs s3fs, from the "remote" extra: run pip install "gedprep[remote]"'
    )


def test_a_signed_address_stays_secret(s3, bucket, command):
    s3.pipe(f"{bucket}/gold.m2", m2(3))
    signed = s3.url(f"{bucket}/gold.m2")
    plain, _, query = signed.partition("?")
    log = command("label", signed, "-o", "t.parquet").log
    assert gedprep.open_table("t.parquet").provenance[0]["inputs"][0]["path"] == plain
    assert query[-20:] not in log + Path("t.parquet").read_text("latin-1")
    assert command("label", signed + "0", "-o", "u", fails=True).output.startswith(f"Error: {plain}: access is refused")


def test_audio_is_fetched_only_from_hosts_that_are_named(s3, bucket, new_bucket, wire, pocketsphinx):
    for file in [*sorted((SAMPLE / "speech").glob("*.ogg"))[:2]]:
        s3.put_file(str(file), f"{bucket}/speech/{file.name}")
    lines = (SAMPLE / "speech/transcripts.csv").read_text().splitlines(keepends=True)[:3]
    s3.pipe(f"{bucket}/speech/t.csv", "".join(lines).encode())
    spoken = gedprep.label(f"{bucket}/speech/t.csv", "spoken.parquet", policy="speech", jobs=1)
    assert [row["audio"] for row in spoken.rows()] == [f"{bucket}/speech/synthetic-{n}.ogg" for n in (1, 2)]
    timed = gedprep.enrich_timing(spoken, jobs=1).to_arrow()
    assert all(any(starts) for starts in timed["start_s"].to_pylist())

    # Nor are the copies read, which may be out of date.
    elsewhere = gedprep.open_table("spoken.parquet").save(f"{new_bucket()}/t.parquet").path
    wire.requests.clear()
    for source in ("spoken.parquet", elsewhere):
        with pytest.raises(GedprepError, match=f"such as {bucket}/speech/synthetic-1.ogg; name the folder"):
            gedprep.enrich_timing(source, jobs=1)
    assert not [request for request in wire.requests if bucket.removeprefix("s3:/") in request]
    named = gedprep.enrich_timing(elsewhere, audio_root=f"{bucket}/speech", jobs=1)
    assert named.to_arrow(timed.column_names).to_pylist() == timed.to_pylist()


def test_a_sentence_that_is_an_address_stays_a_sentence(bucket, table, wire):
    gold = gedprep.label([(f"{bucket}/gold.m2", f"{bucket}/gold.m2")], lang="xx", tokenize=False, jobs=1)
    gedprep.evaluate(gold, corrected=[f"{bucket}/gold.m2"], bootstrap=0, jobs=1)
    assert gold.to_arrow()["tokens"].to_pylist() == [[f"{bucket}/gold.m2"]]
    assert not wire.requests


def test_copies_are_private_and_bounded(s3, bucket, table, monkeypatch):
    def copies():
        gc.collect()
        return {path.name for path in (remote_folder() / "copies").rglob("*") if path.is_file()}

    assert copies() == {"gold.m2", "t.parquet"}
    assert remote_folder().stat().st_mode & 0o777 == 0o700
    os.utime(next(remote_folder().rglob("gold.m2")), (time.time() - 8 * 86_400, 0))
    gedprep.stats(table)
    assert copies() == {"t.parquet"}

    monkeypatch.setenv("GEDPREP_REMOTE_CACHE_GB", "0")
    opened = gedprep.open_table(table)
    gedprep.inspect(f"{bucket}/gold.m2")
    assert copies() == {"t.parquet"}
    assert len(list(opened.rows())) == 12
    del opened
    assert not copies()


@pytest.mark.slow
def test_a_detector_and_what_it_was_made_from(s3, bucket, table, small, encoders, command, monkeypatch, new_cache):
    s3.pipe({f"{bucket}/native.txt": b"she goes to school .\n", f"{bucket}/essay.txt": b"She go to school."})
    store = gedprep.count(f"{bucket}/native.txt", f"{bucket}/store", jobs=1)
    rich = gedprep.enrich_ngrams(table, f"{bucket}/rich.parquet", counts={"n": store}, jobs=1)
    s3.put(str(next(iter(encoders.values()))), f"{bucket}/encoder", recursive=True)
    settings = small | {"epochs": 1, "features": ["n_unigram:log"]}
    arguments = {"preset": "bell2019", "encoder": f"{bucket}/encoder", "fold": 0, "settings": settings}
    model = gedprep.train(rich, f"{bucket}/model", **arguments)
    assert_no_copy_is_named(*objects(s3, model).values())

    monkeypatch.setenv("GEDPREP_CACHE", new_cache())
    assert len(gedprep.predict(model, rich.path, f"{bucket}/p.parquet", fold=0, part="test")) == 4
    with pytest.raises(GedprepError, match="was made from"):
        gedprep.predict(model, f"{bucket}/p.parquet", table)
    assert isinstance(gedprep.load_detector(model).check("She go to school."), list)
    assert json.loads(command("check", model, f"{bucket}/essay.txt", "--json").stdout)["file"] == f"{bucket}/essay.txt"

    s3.get(model, "model", recursive=True)
    with pytest.raises(GedprepError, match=f"{bucket}/encoder is on a host that you have not named"):
        gedprep.load_detector("model")
    monkeypatch.setenv("GEDPREP_HOSTS", bucket)
    assert isinstance(gedprep.load_detector("model").check("She go to school."), list)


@pytest.fixture
def cluster(s3, new_cache, tmp_path_factory):
    """Two workers, each with a cache and a working folder of its own."""
    distributed = pytest.importorskip("distributed")
    caches, options = [new_cache(), new_cache()], {"host": "127.0.0.1", "dashboard_address": None}
    with ExitStack() as stack:
        scheduler = stack.enter_context(distributed.LocalCluster(n_workers=0, processes=True, **options))
        for cache in caches:
            flags = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
            arguments = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *flags]
            worker = subprocess.Popen(arguments, cwd=cache, env=os.environ | {"GEDPREP_CACHE": cache})
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        scheduler.wait_for_workers(2, timeout=60)
        yield scheduler.scheduler_address, list(map(Path, caches))


@pytest.mark.slow
def test_workers_that_share_only_the_bucket(s3, bucket, cluster, monkeypatch, pocketsphinx, save, agreement):
    from gedprep.execution import workers

    (scheduler, caches), sent, packed = cluster, [], workers.packed
    monkeypatch.setattr(workers, "packed", lambda *given: sent.append(packed(*given)) or sent[-1])
    monkeypatch.setattr("gedprep.enrich.ngrams.BATCH_TOKENS", 16)
    s3.put(str(shutil.copytree(SAMPLE / "speech", "speech")), f"{bucket}/speech", recursive=True)
    Path("native.txt").write_text("she has two dogs .\nlast year i went to london .\n" * 5)
    s3.put_file("native.txt", f"{bucket}/native.txt")

    def prepare(root, **execution):
        table = gedprep.label(f"{root}/speech/transcripts.csv", f"{root}/a.parquet", policy="speech", **execution)
        store = gedprep.count(f"{root}/native.txt", f"{root}/store", tokenize=False, **execution)
        sources = {"counts": {"n": store}, "kenlm": {"k": gedprep.build_lm(store, f"{root}/lm.arpa")}}
        table = gedprep.enrich_ngrams(table, f"{root}/b", **sources, **execution)
        table = gedprep.enrich_timing(table, f"{root}/c.parquet", audio_root=f"{root}/speech", **execution)
        return gedprep.enrich_prosody(table, f"{root}/d.parquet", **execution).to_arrow()

    there, here = prepare(bucket, scheduler=scheduler), prepare(".", jobs=1)
    assert there.drop_columns("audio").to_pylist() == here.drop_columns("audio").to_pylist()
    assert there["audio"][0].as_py() == f"{bucket}/speech/synthetic-1.ogg"
    assert_no_copy_is_named(s3.cat_file(f"{bucket}/d.parquet"))
    for cache in caches:
        assert list(cache.rglob("lm.arpa"))
        assert not list(cache.rglob("transcripts.csv"))

    s3.put_file(str(save("t", agreement(24))), f"{bucket}/t.parquet")
    s3.pipe({f"{bucket}/e.toml": EXPERIMENT.encode(), f"{bucket}/vectors.txt": b"the 1 2 3 4\nshe 4 3 2 1\n"})
    for _ in range(2):
        results = gedprep.experiment(f"{bucket}/e.toml", f"{bucket}/results", scheduler=scheduler)
        assert {row["fold"] for row in rows(s3, f"{results}/runs.parquet")} == {0, 1}
    assert_no_copy_is_named(*objects(s3, results).values())
    # Of the command's own folders a task holds only the names of parts and recordings, which the worker hands back.
    ours = re.findall(re.escape(str(remote_folder()).encode()) + rb"[\w./-]*", b"".join(sent))
    assert all(re.search(rb"\.arrow|\.ogg", path) for path in ours)
