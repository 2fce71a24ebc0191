"""From what `label` was given to a reader for each input."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from gedprep.core.errors import GedprepError, Interrupted
from gedprep.core.files import StrPath, as_paths
from gedprep.core.label_options import LabelOptions
from gedprep.core.summary import Summary
from gedprep.formats.chats.joining import first_exchange
from gedprep.formats.corpus_files import visible_files
from gedprep.formats.readers.chats import ChatsReader
from gedprep.formats.readers.essay_folders import EssayFoldersReader, is_sheet
from gedprep.formats.readers.essay_text import EssayTextReader, is_wrapped
from gedprep.formats.readers.parallel import ParallelReader
from gedprep.formats.recognition import Reading, Unrecognised, check_plain_text, open_reader
from gedprep.formats.tabular.records import Records, Source
from gedprep.labelling.feeding import Feed
from gedprep.labelling.options import check_applicable, given_options
from gedprep.table import Table
from gedprep.table.foreign import Frame, is_in_memory

Corpus: TypeAlias = (
    StrPath | Sequence[StrPath] | pa.Table | Frame | Sequence[Mapping[str, Any]] | Sequence[tuple[str, str]]
)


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


def open_feed(sources: Sequence[Source], arguments: Mapping[str, Any]) -> Feed:
    given = given_options(arguments)
    feed = _open(sources, given, None)
    if "lang" not in given and (lang := feed.files[0].other_language()):
        # Readers depend on the language too.
        return _open(sources, given, lang)
    return feed


def _open(sources: Sequence[Source], given: Mapping[str, Any], lang: str | None) -> Feed:
    options, skipped = LabelOptions(**{"lang": lang, **given}), Summary()
    if options.source is not None and not sources and options.format in (None, "parallel", "essay-text"):
        readings = [_parallel(options.source, options)]
    elif options.source is not None or options.corrected or not sources:
        raise GedprepError("give either corpus files, or parallel text with --source and --corrected (and no --format)")
    else:
        readings = _readings(sources, options, skipped)
    check_applicable(options, [reading.reader for reading in readings])
    feed = Feed(readings, given, lang)
    feed.skipped.add(skipped)
    return feed


def _parallel(source: Path, options: LabelOptions) -> Reading:
    if any(path.is_dir() for path in (source, *options.corrected)):
        return Reading("essay-folders", "--source is a folder", EssayFoldersReader(source, options, options.corrected))
    if options.format is None and first_exchange(source, options.encoding):
        return Reading("chat-jsonl", "--source holds requests", ChatsReader(source, options, options.corrected))
    if options.format is None:
        check_plain_text([source, *options.corrected], options)
    if options.format == "essay-text" or (
        options.format is None and options.tokenize is not False and is_wrapped(source, options.encoding)
    ):
        reason = (
            "--format names it" if options.format else "its lines are wrapped; --format parallel keeps them as rows"
        )
        return Reading("essay-text", reason, EssayTextReader(source, options, options.corrected))
    return Reading("parallel", "--source names it", ParallelReader(source, options, options.corrected))


def _readings(sources: Sequence[Source], options: LabelOptions, summary: Summary) -> list[Reading]:
    """A folder stands for the files in it. Another file's companion, such as a span file's text, is no input."""
    readings: list[Reading] = []
    # Each with whether it was only found in a folder.
    faults: list[tuple[Path, GedprepError, bool]] = []
    for given in sources:
        is_folder = isinstance(given, Path) and given.is_dir()
        for source in visible_files(Path(given)) if is_folder else [given]:
            try:
                readings.append(open_reader(source, options.format, options))
            except Interrupted:
                raise
            except GedprepError as error:
                faults.append((Path(source), error, is_folder))
    for kind in dict.fromkeys(type(reading.reader) for reading in readings):
        kind.read_together([reading.reader for reading in readings if type(reading.reader) is kind])
    companions = {path.resolve() for reading in readings for path in reading.reader.companions}
    # Among Word files, a sheet that holds no corrections is a roster or the like.
    are_essays = {reading.format for reading in readings} == {"word"}
    for path, fault, in_folder in faults:
        if path.resolve() in companions:
            continue
        if not (in_folder and readings and (isinstance(fault, Unrecognised) or (are_essays and is_sheet(path)))):
            raise fault
        summary.count("files of no known format left out of a folder", str(path))
    return [reading for reading in readings if reading.reader.path.resolve() not in companions]
