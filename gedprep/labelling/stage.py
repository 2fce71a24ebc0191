"""The `label` stage."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, as_paths, atomic_output, check_output
from gedprep.core.summary import Summary, only_warnings
from gedprep.execution import Workspace, workspace
from gedprep.formats.passages import PassageReader
from gedprep.formats.readers.m2 import M2Reader
from gedprep.formats.readers.parallel import ParallelReader
from gedprep.formats.recognition import open_reader
from gedprep.formats.sheets.records import Records, Source
from gedprep.labelling import tidy_m2
from gedprep.labelling.feeding import Feed
from gedprep.labelling.labeller import Labeller, LabelWorker
from gedprep.labelling.options import LabelOptions
from gedprep.table import Step, Table, TableSource, check_table_output, is_table, open_table, write_table
from gedprep.table.building import COLUMNS
from gedprep.table.foreign import Frame, is_in_memory
from gedprep.table.schema import CORRECTION_COLUMNS, fields
from gedprep.text.spacy_model import model_version

Corpus: TypeAlias = (
    StrPath | Sequence[StrPath] | pa.Table | Frame | Sequence[Mapping[str, Any]] | Sequence[tuple[str, str]]
)


def label(
    files: Corpus | None = None,
    output: StrPath | None = None,
    *,
    source: StrPath | None = None,
    corrected: StrPath | Sequence[StrPath] | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    tokenize: bool | None = None,
    normalize: bool | None = None,
    policy: str = "default",
    fillers: str | Sequence[str] | None = None,
    ignore_punct_case: bool = False,
    annotator: str | int | Sequence[str | int] | None = None,
    absent: str | None = None,
    heading: str | None = None,
    retype: bool = False,
    realign: bool = False,
    lang: str = "en",
    skip_invalid: bool = False,
    encoding: str | None = None,
    audio_root: StrPath | None = None,
    engine: str = "fast",
    spacy_model: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Turn corrections into a table of token labels, which without `output` is held in memory.

    `files` is one or more paths, or rows with `source` and `corrected`: a pandas frame, an Arrow table, a
    `datasets.Dataset` or a list of dicts. For parallel text, give `source` and `corrected` instead. `columns` maps a
    role to a column's name. The other arguments are the flags of `gedprep label`.
    """
    given = dict(locals())
    sources, output = as_sources(given.pop("files")), given.pop("output")
    options = LabelOptions.of(given)
    paths = [*(path for path in sources if isinstance(path, Path)), *as_paths(options.source), *options.corrected]
    check_table_output(output, paths)
    if output and skip_invalid:
        check_output(_rejects_file(output), paths)
    feed = Feed(open_readers(sources, options), options)
    options = options.with_model(needed=feed.needs_engine)
    schema = pa.schema([*fields([*COLUMNS, *["disfluency"] * options.rules.spoken]), *feed.fields])
    step = _step(feed, options, paths, schema)
    step.inputs += [source.as_input() for source in sources if isinstance(source, Records)]
    with workspace(output, step.fingerprint()) as whole:
        work, summary = _compute(whole, feed, options, schema)
        if not summary.kept:
            reasons = "".join(f"; dropped {rows:,}: {reason}" for reason, rows in summary.dropped.items())
            raise GedprepError(f"{', '.join(map(str, paths or sources))}: nothing to label{reasons}")
        if output and skip_invalid:
            _save_rejects(_rejects_file(output), summary)
        return write_table(output, schema, work.results(), step, summary)


@contextmanager
def as_table(given: TableSource, *, plain_text: bool = False, **flags: Any) -> Iterator[Table]:
    """A table as it is; any other file as `label` reads it, kept on disk until the block ends."""
    if is_table(given):
        yield open_table(given)
        return
    path = Path(str(given))
    with tempfile.TemporaryDirectory(prefix="gedprep-") as scratch:
        with only_warnings():
            flags = {**flags, "source" if plain_text else "files": path}
            table = label(output=Path(scratch, "read.parquet"), **flags)
        table.name, table.as_input = str(path), table.provenance[0]["inputs"][0]
        yield table


def as_sources(files: Any) -> list[Source]:
    if files is None or isinstance(files, str | PathLike):
        return [*as_paths(files)]
    if isinstance(files, Table):
        raise GedprepError("this table has been labelled already; give `label` the corrections that it was made from")
    if not is_in_memory(files):
        if isinstance(files, Mapping) or not isinstance(files, Iterable):
            raise GedprepError(f"`label` takes paths, a frame or a list of dicts, not a {type(files).__name__}")
        files = list(files)
        if all(isinstance(path, str | PathLike) for path in files):
            return [*as_paths(files)]
    return [Records.in_memory(files)]


def open_readers(sources: Sequence[Source], options: LabelOptions) -> list[PassageReader]:
    readers: list[PassageReader]
    if options.source is not None and not sources and options.format is None:
        readers = [ParallelReader(options.source, options, options.corrected)]
    elif options.source is not None or options.corrected or not sources:
        raise GedprepError("give either corpus files, or parallel text with --source and --corrected (and no --format)")
    else:
        readers = [open_reader(source, options.format, options) for source in sources]
    options.check_applicable(readers)
    return readers


def _step(feed: Feed, options: LabelOptions, paths: list[Path], schema: pa.Schema) -> Step:
    given = all(reader.gives_labels for reader in feed.readers)
    model = options.spacy_model
    return Step.of(
        "label",
        options.recorded() | {"policy": "given" if given else options.policy},
        inputs=paths,
        libraries=["spacy"] * feed.needs_spacy + ["errant"] * bool(model and options.lang == "en"),
        models=model_version(model) if model else None,
        from_corrections=[name for name in schema.names if name in CORRECTION_COLUMNS],
    )


def _compute(whole: Workspace, feed: Feed, options: LabelOptions, schema: pa.Schema) -> tuple[Workspace, Summary]:
    # Without spaCy, reading is most of the work, and starting workers would only slow it.
    execution: dict[str, Any] = {
        "jobs": 1 if options.jobs is None and not feed.needs_spacy else options.jobs,
        "scheduler": options.scheduler,
    }
    changes_edits = feed.needs_engine or options.rules.spoken or options.ignore_punct_case
    changes_rows = options.annotator or options.heading or options.absent == "correct"
    if not (changes_edits or changes_rows) and all(isinstance(reader, M2Reader) for reader in feed.readers):
        with suppress(tidy_m2.Untidy):
            work, chunks = whole.within("tidy"), tidy_m2.chunks(feed.origins, options.encoding)
            summary = work.compute("label", tidy_m2.TidyWorker(options.rules, schema), chunks, **execution)
            summary.notes += tidy_m2.absence_notes(feed.origins, work.results())
            return work, summary
    summary = whole.compute("label", LabelWorker(Labeller(options), schema), feed.batches(), **execution)
    feed.check_annotators(options.annotator)
    summary.add(feed.summary)
    return whole, summary


def _rejects_file(output: StrPath) -> Path:
    return Path(output).with_name(f"{Path(output).name.removesuffix('.parquet')}.rejects.jsonl")


def _save_rejects(path: Path, summary: Summary) -> None:
    """An earlier run's file must not outlive its table."""
    if not summary.rejects:
        path.unlink(missing_ok=True)
        return
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in summary.rejects)
    summary.notes.append(f"the invalid records are in {path}")
