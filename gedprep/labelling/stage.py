"""The `label` stage."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.errors import GedprepError, check_choice
from gedprep.execution import workspace
from gedprep.files import StrPath, as_paths, atomic_output, check_output
from gedprep.formats.parallel import ParallelReader
from gedprep.formats.passages import Reader, ReadOptions
from gedprep.formats.readers import open_reader
from gedprep.labelling.feeding import Feed
from gedprep.labelling.policies import POLICIES
from gedprep.labelling.rows import COLUMNS
from gedprep.labelling.settings import MOST_TOKENS, Settings
from gedprep.labelling.worker import LabelWorker
from gedprep.summary import Summary
from gedprep.table import Step, Table, check_table_output, write_table
from gedprep.table.schema import CORRECTION_COLUMNS, fields
from gedprep.text.spacy_model import find_spacy_model, model_version
from gedprep.text.transcript import default_fillers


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
    output, lang = Path(output), _language(lang)
    _check_settings(policy, engine, absent, retype and realign, fillers is not None)
    root = Path(audio_root) if audio_root else None
    options = ReadOptions(encoding, columns or {}, absent, heading, skip_invalid, root, lang)
    inputs = [*as_paths(files), *as_paths(source), *as_paths(corrected)]
    rejects = output.with_name(f"{output.name.removesuffix('.parquet')}.rejects.jsonl")
    check_table_output(output, inputs)
    if skip_invalid:
        check_output(rejects, inputs)
    readers = _readers(as_paths(files), source, as_paths(corrected), format, options)
    _check_applicable(readers, options, bool(tokenize), policy != "default" or retype or realign or ignore_punct_case)

    feed = Feed(readers, tokenize, normalize)
    needs_errant = retype or realign or any(reader.needs_errant for reader in readers)
    needs_spacy = needs_errant or any(origin.raw for origin in feed.origins)
    model = find_spacy_model(spacy_model) if needs_errant and lang == "en" else None
    chosen = [annotator] if isinstance(annotator, str | int) else annotator or ()
    settings = Settings(
        POLICIES[policy],
        lang,
        _fillers(fillers, lang) if POLICIES[policy].spoken else (),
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
    with workspace(output, step.fingerprint()) as work:
        summary = work.compute("label", LabelWorker(settings, schema), feed.batches(), jobs=jobs, scheduler=scheduler)
        feed.check_annotators(settings.annotators)
        summary.add(feed.summary)
        _check_not_empty(summary, inputs)
        if skip_invalid:
            _save_rejects(rejects, summary)
        return write_table(output, schema, work.results(), step, summary)


def _language(lang: str) -> str:
    code = re.split("[-_]", lang.strip().lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code):
        raise GedprepError(f"--lang takes a language code such as en or de, not {lang!r}")
    return "en" if code == "eng" else code


def _fillers(given: str | Sequence[str] | None, lang: str) -> tuple[str, ...]:
    if given is None:
        return default_fillers(lang)
    return tuple(filter(None, map(str.strip, given.split(",") if isinstance(given, str) else given)))


def _check_settings(policy: str, engine: str, absent: str | None, retype_and_realign: bool, fillers: bool) -> None:
    check_choice("--policy", policy, POLICIES)
    check_choice("--engine", engine, MOST_TOKENS)
    if absent is not None:
        check_choice("--absent", absent, ("correct", "skip"))
    if retype_and_realign:
        raise GedprepError("give --retype or --realign, not both")
    if fillers and not POLICIES[policy].spoken:
        raise GedprepError("--fillers needs --policy speech")


def _readers(
    files: list[Path], source: StrPath | None, corrected: list[Path], format: str | None, options: ReadOptions
) -> list[Reader]:
    if source is not None and not files and format is None:
        return [ParallelReader(Path(source), options, corrected)]
    if source is not None or corrected or not files:
        raise GedprepError("give either corpus files, or parallel text with --source and --corrected (and no --format)")
    return [open_reader(file, format, options) for file in files]


def _check_applicable(readers: list[Reader], options: ReadOptions, tokenize: bool, needs_edits: bool) -> None:
    """A flag that did nothing would leave the user believing that it had."""
    formats = {"absent": "M2", "heading": "M2", "columns": "CSV, TSV and JSONL", "audio_root": "CSV, TSV and JSONL"}
    for name, applies_to in formats.items():
        if getattr(options, name) and not any(name in reader.flags for reader in readers):
            raise GedprepError(f"--{name.removesuffix('s').replace('_', '-')} applies only to {applies_to} files")
    if tokenize and all(reader.fixed_tokens for reader in readers):
        raise GedprepError(f"--tokenize cannot apply to {readers[0].path}: its annotation counts its own tokens")
    for reader in readers:
        if needs_edits and reader.gives_labels:
            raise GedprepError(
                f"{reader.path} gives labels, not edits, so --policy, --retype, --realign and --ignore-punct-case "
                "cannot apply to it"
            )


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
