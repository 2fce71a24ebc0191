"""The `export` stage."""

import json
import pkgutil
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from gedprep.core import remote
from gedprep.core.classes import SCHEME_NAMES, Scheme
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import STANDARD_OUTPUT, Ancestor, StrPath, atomic_output, check_output, output_path
from gedprep.core.folders import FolderKind
from gedprep.core.scratch import scratch_folder
from gedprep.core.summary import Summary
from gedprep.formats.passages import annotator_order
from gedprep.formats.writers.job import ExportJob
from gedprep.table import Selection, Table, TableSource, open_table
from gedprep.table.selection import PARTS, fold_numbers


class Format(NamedTuple):
    # A function of an `ExportJob` and the path to create.
    writer: str
    # Empty if the output is a folder.
    suffix: str
    dialects: tuple[str, ...] = ()
    has_classes: bool = True
    # Whether the writer lays out the parts of a split table itself.
    whole_table: bool = False
    # Patterns for the files, if the output is a folder.
    files: tuple[str, ...] = ()


WRITERS = {
    "m2": Format("edits:write_m2", ".m2", has_classes=False),
    "parallel": Format("edits:write_parallel", "", has_classes=False, files=("source.txt", "corrected.*.txt")),
    "tsv": Format("tokens:write_tsv", ".tsv", ("plain", "multiged")),
    "conllu": Format("conllu:write_conllu", ".conllu"),
    "csv": Format("whole_rows:write_csv", ".csv", ("spreadsheet", "plain")),
    "jsonl": Format("whole_rows:write_jsonl", ".jsonl"),
    "chat": Format("chat:write_chat", ".jsonl", ("ids", "plain"), has_classes=False),
    "hf": Format("hub:write_dataset", "", whole_table=True, files=("README.md", "data/*.parquet")),
    "textgrid": Format("textgrid:write_textgrids", "", files=("**/*.TextGrid",)),
}
# Exported folders that lack the usual listing have this one.
_OLD_LISTING = "_gedprep-export.json"


def export(
    table: TableSource,
    output: StrPath,
    *,
    to: str,
    classes: Scheme = 2,
    fold: int | None = None,
    part: str | None = None,
    whole: bool = False,
    annotator: str | int | None = None,
    predictions: bool = False,
    dialect: str | None = None,
    prompt: str | None = None,
    model: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a table in another format.

    A table that has been split becomes a folder of train, dev and test files, unless `part` picks one of them,
    `whole` is set or `output` has a suffix.

    Args:
        table: The table to export.
        output: The file or folder to write, or `-` for standard output.
        to: The format: "m2", "parallel", "tsv", "conllu", "csv", "jsonl", "chat", "hf" or "textgrid".
        classes: The scheme of labels: 2 for correct and incorrect, 4, 25, 55, or "own" for the table's types.
        fold: Write only the parts of this run of a cross-validation.
        part: Write only "train", "dev" or "test".
        whole: Write a table that has been split as one output.
        annotator: Write only this annotator's rows.
        predictions: Write a detector's classes in place of the gold ones.
        dialect: For "tsv", "plain" or "multiged"; for "csv", "spreadsheet" or "plain"; for "chat", "ids" or "plain".
        prompt: For "chat", the system's message; or, if it holds `{text}`, the user's, with the text in that place.
        model: For "chat", write requests to this model in the layout of OpenAI's Batch API.
        overwrite: Let the output replace a file that the table was made from.
    """
    table, output = open_table(table), Path(output)
    check_choice("--to", to, WRITERS)
    form = WRITERS[to]
    annotator = None if annotator is None else str(annotator)
    _check_settings(table, to, classes, annotator, predictions, dialect)
    if to != "chat" and (prompt is not None or model is not None):
        raise GedprepError("--prompt and --model apply only to --to chat")
    outputs = _outputs(
        table, fold, part, whole, is_file=bool((output.suffix or output == STANDARD_OUTPUT) and form.suffix)
    )
    if form.whole_table and part is None:
        outputs = {"": Selection(table)}
    is_folder = "" not in outputs or not form.suffix
    printing = output == STANDARD_OUTPUT and not is_folder
    guarded = [path for path in table.paths if not (overwrite and isinstance(path, Ancestor))]
    if is_folder:
        patterns = [Path(name + form.suffix, file).as_posix() for name in outputs for file in form.files or [""]]
        _ExportFolder(patterns).check(output, guarded)
        destination = _ExportFolder(patterns).writing(output)
    else:
        destination = _printed() if printing else _single_file(output, guarded)
    if dialect is None and predictions and to == "tsv":
        # A shared task wants its own lines back.
        dialect = table.origin("dialect")
    summary = Summary()
    write = pkgutil.resolve_name(f"gedprep.formats.writers.{form.writer}")
    with destination as draft:
        for name, selection in outputs.items():
            path = draft / f"{name}{form.suffix}" if name else draft
            path.parent.mkdir(parents=True, exist_ok=True)
            settings = annotator, classes, dialect, predictions, summary, fold, part, whole, prompt, model
            write(ExportJob(table, selection, *settings), path)
    if len(outputs) > 1:
        summary.notes.append(f"rows are counted once for each of the {len(outputs)} outputs that holds them")
    summary.report("export", None if printing else output)
    return output


class _ExportFolder(FolderKind):
    def __init__(self, patterns: list[str]) -> None:
        super().__init__("export", patterns, lambda folder: (folder / _OLD_LISTING).is_file())

    def unlisted_files(self, folder: Path) -> Iterable[str]:
        try:
            return [_OLD_LISTING, *map(str, json.loads((folder / _OLD_LISTING).read_bytes()))]
        except (OSError, ValueError, TypeError):
            return []


@contextmanager
def _single_file(output: Path, guarded: list[Path | Ancestor]) -> Iterator[Path]:
    """It may take the place of an exported folder that holds nothing else, unless its upload could then fail."""
    earlier = _ExportFolder(["**/*"])
    if earlier.is_at(output_path(output)) and not remote.is_remote(output):
        earlier.check(output, guarded)
    else:
        check_output(output, guarded)
    with atomic_output(output) as draft:
        yield draft
        if output.is_dir():
            earlier.remove(output)


@contextmanager
def _printed() -> Iterator[Path]:
    """Like a file, standard output gets all of it or nothing."""
    with scratch_folder() as scratch:
        yield (draft := scratch / "export")
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            with draft.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            sys.stdout.write(draft.read_text(encoding="utf-8"))


def _check_settings(
    table: Table, to: str, classes: Scheme, annotator: str | None, predictions: bool, dialect: str | None
) -> None:
    form = WRITERS[to]
    check_choice("--classes", classes, SCHEME_NAMES)
    if (classes != 2 or predictions) and not form.has_classes:
        raise GedprepError(f"--classes and --predictions do not apply to {to}, which holds edits, not token classes")
    if predictions:
        table.require("predictions")
    if dialect is not None:
        if not form.dialects:
            raise GedprepError(f"{to} has no --dialect")
        check_choice(f"--dialect for {to}", dialect, form.dialects)
    if annotator is not None and annotator not in (present := _values(table, "annotator")):
        listed = ", ".join(sorted(present, key=annotator_order))
        raise GedprepError(f"there is no annotator {annotator!r}; the annotators are {listed}")


def _outputs(table: Table, fold: int | None, part: str | None, whole: bool, is_file: bool) -> dict[str, Selection]:
    """The rows for each path within the output; the empty path is the output itself."""
    if whole and (fold is not None or part is not None):
        raise GedprepError("--whole cannot go with --fold or --part")
    if part is not None:
        if fold is None and "split" in table.columns and part not in _values(table, "split"):
            raise GedprepError(f"{table.name} has no {part} part")
        return {"": Selection(table, fold, part)}
    if fold is not None:
        if is_file:
            raise GedprepError("a fold has three parts: choose one with --part, or name a folder without a suffix")
        return {name: Selection(table, fold, name) for name in PARTS}
    if not whole and not is_file and "split" in table.columns:
        present = _values(table, "split")
        if others := present - set(PARTS):
            raise GedprepError(f"{table.name} has the split {others.pop()!r}, not train, dev or test; give --whole")
        return {name: Selection(table, None, name) for name in PARTS if name in present}
    if not whole and not is_file and "fold" in table.columns:
        return {f"fold-{run}/{name}": Selection(table, run, name) for run in fold_numbers(table) for name in PARTS}
    return {"": Selection(table)}


def _values(table: Table, column: str) -> set[str]:
    return {value for batch in table.batches([column]) for value in pc.unique(batch[column]).to_pylist()}
