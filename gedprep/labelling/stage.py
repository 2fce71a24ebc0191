"""The `label` stage."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, as_paths, atomic_output, check_output
from gedprep.core.fingerprints import content_hash, fingerprint
from gedprep.core.label_options import LabelOptions
from gedprep.core.own_process import skip_pandas_import
from gedprep.core.scratch import scratch_folder
from gedprep.core.summary import Summary, only_warnings
from gedprep.execution import Workspace, workspace
from gedprep.formats.tabular.records import Records
from gedprep.labelling import tidy_m2
from gedprep.labelling.feeding import Feed
from gedprep.labelling.inputs import Corpus, as_sources, open_feed
from gedprep.labelling.inspection import reading_lines
from gedprep.labelling.labeller import LabelWorker, load_engine
from gedprep.labelling.signatures import stage_takes
from gedprep.labelling.taggers import tagger_model, tagger_version
from gedprep.table import Step, Table, TableSource, check_table_output, is_table, open_table, write_table
from gedprep.table.schema import CORRECTION_COLUMNS
from gedprep.text import word_list


@stage_takes(LabelOptions)
def label(
    files: Corpus | None = None,
    output: StrPath | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    **given: Any,
) -> Table:
    """Turn corrections into a table of token labels.

    Args:
        files: One or more paths, or rows with `source` and `corrected`: a pandas frame, an Arrow table, a
            `datasets.Dataset` or a list of dicts. For parallel text, give `source` and `corrected` instead.
        output: A .parquet file, or any other path for a folder of parts. Without it, the table is held in memory.
        jobs: Worker processes. Default: all cores.
        scheduler: The address of a Dask cluster's scheduler, to run there.
    """
    sources = as_sources(files)
    paths = [path for path in sources if isinstance(path, Path)]
    paths += [*as_paths(given.get("source")), *as_paths(given.get("corrected"))]
    check_table_output(output, paths)
    feed = open_feed(sources, given)
    paths = list(dict.fromkeys([*paths, *(path for reader in feed.readers for path in reader.companions)]))
    check_table_output(output, paths)
    if output and feed.options.skip_invalid:
        check_output(_rejects_file(output), paths)
    feed.choose_model()
    step = _step(feed, paths)
    step.inputs += [source.as_input() for source in sources if isinstance(source, Records)]
    # A user's model may change under the same name and version.
    model = feed.options.spacy_model if given.get("spacy_model") else None
    with workspace(output, fingerprint([step.fingerprint(), model and content_hash(model)])) as whole:
        work, summary = _compute(whole, feed, jobs, scheduler)
        if not summary.kept:
            reasons = [*(f"dropped {rows:,}: {why}" for why, rows in summary.dropped.items()), *summary.warnings]
            raise GedprepError("; ".join([f"{', '.join(map(str, paths or sources))}: nothing to label", *reasons]))
        skip_pandas_import()
        summary.notes[:0] = reading_lines([file.described() for file in feed.files], feed.annotators)
        record = feed.record.among(work.results())
        step.settings |= record.recorded()
        schema = feed.schema(record)
        step.from_corrections = [name for name in schema.names if name in CORRECTION_COLUMNS]
        step.implied_rows = feed.implied_rows
        if output and summary.rejects:
            _save_rejects(_rejects_file(output), summary)
        table = write_table(output, schema, (part.select(schema.names) for part in work.results()), step, summary)
    if output and not summary.rejects:
        _remove_rejects(_rejects_file(output), paths)
    return table


@contextmanager
def as_table(given: TableSource, **flags: Any) -> Iterator[Table]:
    """A table as it is; any other file as `labelled_file` gives it."""
    with nullcontext(open_table(given)) if is_table(given) else labelled_file(Path(str(given)), **flags) as table:
        yield table


@contextmanager
def labelled_file(path: Path, *, plain_text: bool = False, **flags: Any) -> Iterator[Table]:
    """A file or a folder as `label` reads it, kept on disk until the block ends."""
    with scratch_folder() as scratch:
        with only_warnings():
            flags = ({"source": path, "format": "parallel"} if plain_text else {"files": path}) | flags
            table = label(output=scratch / "read.parquet", **flags)
        table.name, table.as_input = as_addresses(str(path)), table.provenance[0]["inputs"][0]
        yield table


def _step(feed: Feed, paths: list[Path]) -> Step:
    options, model = feed.options, tagger_model(feed.options)
    settings = options.recorded() | feed.record.recorded() | {"parallel": options.source is not None}
    for reader in feed.readers:
        settings |= reader.recorded
    libraries = ["spacy"] if feed.needs_spacy else []
    if feed.needs_engine:
        libraries += ["errant"] if options.lang == "en" else word_list.LIBRARIES
    return Step.of(
        "label",
        settings,
        inputs=paths,
        libraries=libraries,
        models=tagger_version(model) if model else None,
    )


def _compute(whole: Workspace, feed: Feed, jobs: int | None, scheduler: str | None) -> tuple[Workspace, Summary]:
    schema, options = feed.schema(feed.record), feed.options
    # Without spaCy, reading is most of the work, and starting workers would only slow it.
    execution: dict[str, Any] = {"jobs": 1 if jobs is None and not feed.needs_spacy else jobs, "scheduler": scheduler}
    if tidy_m2.may_serve(feed.readers, options):
        for file in feed.files:
            feed.check_language(file)
        with suppress(tidy_m2.Untidy):
            work, chunks = whole.within("tidy"), tidy_m2.chunks(feed.origins, options.encoding)
            summary = work.compute("label", tidy_m2.TidyWorker(options.rules, schema), chunks, **execution)
            summary.notes += tidy_m2.absence_notes(feed.origins, work.results())
            for part in work.results():
                feed.files[0].annotators.update(pc.unique(part["annotator"]).to_pylist())
            summary.add(feed.summary())
            return work, summary
    execution["preload"] = partial(load_engine, options) if feed.needs_engine else None
    summary = whole.compute("label", LabelWorker(schema), feed.batches(feed.files), **execution)
    feed.check_annotators()
    summary.add(feed.summary())
    return whole, summary


def _rejects_file(output: StrPath) -> Path:
    return Path(output).with_name(f"{Path(output).name.removesuffix('.parquet')}.rejects.jsonl")


def _save_rejects(path: Path, summary: Summary) -> None:
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in summary.rejects)
    summary.notes.append(f"the invalid records are in {path}")


def _remove_rejects(path: Path, inputs: list[Path]) -> None:
    """An earlier run's file must not outlive its table."""
    if remote.fetched(path).is_file() and path.resolve() not in [each.resolve() for each in inputs]:
        with path.open("rb") as stream:
            is_ours = stream.read(8) == b'{"file":'
        if is_ours:
            remote.remove(path)
