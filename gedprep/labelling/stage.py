"""The `label` stage."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.errors import GedprepError
from gedprep.execution import workspace
from gedprep.files import StrPath, as_paths, atomic_output, check_output
from gedprep.formats.m2 import M2Reader
from gedprep.formats.parallel import ParallelReader
from gedprep.formats.passages import Reader, ReadOptions
from gedprep.formats.readers import open_reader
from gedprep.labelling import tidy_m2
from gedprep.labelling.checks import check_applicable, check_settings, chosen_fillers
from gedprep.labelling.feeding import Feed
from gedprep.labelling.policies import POLICIES
from gedprep.labelling.rows import COLUMNS
from gedprep.labelling.settings import Settings
from gedprep.labelling.worker import LabelWorker
from gedprep.summary import Summary
from gedprep.table import Step, Table, check_table_output, write_table
from gedprep.table.schema import CORRECTION_COLUMNS, fields
from gedprep.text.spacy_model import find_spacy_model, model_version
from gedprep.text.tokenizer import language_code


def label(
    files: StrPath | Sequence[StrPath] | None,
    output: StrPath,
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
    """Turn corrections into a table of token labels.

    Give either `files`, or None and parallel text as `source` and `corrected`. `columns` maps a role to a column's
    name. The other arguments are the flags of `gedprep label`.
    """
    output, lang = Path(output), language_code(lang)
    check_settings(policy, engine, absent, retype and realign, fillers is not None)
    root = Path(audio_root) if audio_root else None
    options = ReadOptions(encoding, columns or {}, absent, heading, skip_invalid, root, lang)
    inputs = [*as_paths(files), *as_paths(source), *as_paths(corrected)]
    rejects = output.with_name(f"{output.name.removesuffix('.parquet')}.rejects.jsonl")
    check_table_output(output, inputs)
    if skip_invalid:
        check_output(rejects, inputs)
    readers = _readers(as_paths(files), source, as_paths(corrected), format, options)
    check_applicable(readers, options, bool(tokenize), policy != "default" or retype or realign or ignore_punct_case)

    feed = Feed(readers, tokenize, normalize)
    needs_errant = retype or realign or any(reader.needs_errant for reader in readers)
    needs_spacy = needs_errant or any(origin.raw for origin in feed.origins)
    model = find_spacy_model(spacy_model) if needs_errant and lang == "en" else None
    chosen = [annotator] if isinstance(annotator, str | int) else annotator or ()
    settings = Settings(
        POLICIES[policy],
        lang,
        chosen_fillers(fillers, lang) if POLICIES[policy].spoken else (),
        ignore_punct_case,
        frozenset(map(str, chosen)),
        retype,
        realign,
        engine,
        model,
        skip_invalid,
    )
    names = [*COLUMNS, *(["disfluency"] if settings.policy.spoken else [])]
    schema = pa.schema([*fields(names), *feed.fields])
    recorded = {
        "policy": "given" if all(reader.gives_labels for reader in readers) else policy,
        "lang": lang,
        "fillers": settings.fillers,
        "ignore_punct_case": ignore_punct_case,
        "format": format,
        "parallel": source is not None,
        "tokenize": tokenize,
        "normalize": normalize,
        "annotator": sorted(settings.annotators),
        "retype": retype,
        "realign": realign,
        "engine": engine,
        **vars(options),
    }
    step = Step.of(
        "label",
        {**recorded, "columns": dict(options.columns)},
        inputs=inputs,
        libraries=["spacy"] * needs_spacy + ["errant"] * (model is not None),
        models=model_version(model) if model else None,
        from_corrections=[name for name in names if name in CORRECTION_COLUMNS],
    )
    # Without spaCy, reading is most of the work, and starting workers would only slow it.
    jobs = jobs if needs_spacy or jobs is not None else 1
    as_written = not (needs_errant or settings.policy.spoken or ignore_punct_case or chosen or heading)
    as_written &= absent != "correct" and all(isinstance(reader, M2Reader) for reader in readers)
    with workspace(output, step.fingerprint()) as whole:
        summary = None
        if as_written:
            with suppress(tidy_m2.Untidy):
                work, worker = whole.within("tidy"), tidy_m2.TidyWorker(settings.policy, schema)
                slabs = tidy_m2.slabs(feed.origins, encoding)
                summary = work.compute("label", worker, slabs, jobs=jobs, scheduler=scheduler)
                summary.notes += tidy_m2.absence_notes(feed.origins, work.results())
        if summary is None:
            work, batches = whole, feed.batches()
            summary = work.compute("label", LabelWorker(settings, schema), batches, jobs=jobs, scheduler=scheduler)
            feed.check_annotators(settings.annotators)
            summary.add(feed.summary)
        _check_not_empty(summary, inputs)
        if skip_invalid:
            _save_rejects(rejects, summary)
        return write_table(output, schema, work.results(), step, summary)


def _readers(
    files: list[Path], source: StrPath | None, corrected: list[Path], format: str | None, options: ReadOptions
) -> list[Reader]:
    if source is not None and not files and format is None:
        return [ParallelReader(Path(source), options, corrected)]
    if source is not None or corrected or not files:
        raise GedprepError("give either corpus files, or parallel text with --source and --corrected (and no --format)")
    return [open_reader(file, format, options) for file in files]


def _check_not_empty(summary: Summary, inputs: list[Path]) -> None:
    if not summary.kept:
        reasons = "".join(f"; dropped {rows:,}: {reason}" for reason, rows in summary.dropped.items())
        raise GedprepError(f"{', '.join(map(str, inputs))}: nothing to label{reasons}")


def _save_rejects(path: Path, summary: Summary) -> None:
    """An earlier run's file must not outlive its table."""
    records: list[dict[str, Any]] = summary.rejects
    if not records:
        path.unlink(missing_ok=True)
        return
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    summary.notes.append(f"the invalid records are in {path}")
