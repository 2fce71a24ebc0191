"""The `corrupt` stage."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath
from gedprep.core.label_options import LabelSettings
from gedprep.core.summary import Summary
from gedprep.corpora.corrupting import clean_text
from gedprep.corpora.corrupting.english.rules import EnglishRules
from gedprep.corpora.corrupting.examples import read_examples, settings_of, training_part
from gedprep.corpora.corrupting.patterns import Patterns
from gedprep.corpora.corrupting.worker import INCORRECT, SCHEMA, TOKENS, Corrupter, ErrorSource, TextChunk
from gedprep.corpora.several import check_rows_left, joint_history, listed
from gedprep.execution import workspace
from gedprep.formats.corpus_files import CorpusFile, find_files
from gedprep.table import Selection, Step, Table, TableSource, check_table_output, open_table, write_table
from gedprep.table.label_record import LabelRecord
from gedprep.table.schema import CORRECTION_COLUMNS
from gedprep.text.spacy_model import model_for, model_version

CHUNK_CHARACTERS = 400_000


def corrupt(
    texts: TableSource | Sequence[TableSource],
    output: StrPath | None = None,
    *,
    like: TableSource | None = None,
    seed: int = 0,
    copies: int = 1,
    rate: float = 1.0,
    fold: int | None = None,
    whole: bool = False,
    tokenize: bool = True,
    rejoin: bool = False,
    include: str | Sequence[str] = (),
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Put errors into clean text, and label them: the built-in English ones, or errors like those of a table.

    Args:
        texts: Plain text (files, folders or zip files) with a sentence or paragraph a line, or tables, whose
            corrected side is taken. Of a table with a split, only the train part is read.
        output: Where to write the table. Without it, the table is held in memory.
        like: The table whose edits to learn from, and whose label policy to follow. Without it, the text must be
            English, and gets the errors of the built-in rules.
        seed: Another seed gives other errors.
        copies: How many times to use the text, with other errors each time.
        rate: Multiplies the rates of errors.
        fold: Of a table with folds, read only the train part of this run.
        whole: Read all of a table with folds, for a model that is tested on other data.
        tokenize: Cut the text into sentences and tokens. If false, a line is one sentence, cut at its spaces.
        rejoin: First undo Moses-style cuts, such as `don 't`.
        include: Patterns for the files to read in folders and zip files.
        encoding: That of the text, if it is not UTF-8.
        jobs: Worker processes; by default, all cores.
        scheduler: The address of a Dask scheduler to use instead.
    """
    if copies < 1 or not 0 <= rate < math.inf:
        raise GedprepError("--copies must be at least 1, and --rate a number from 0 up")
    if whole and fold is not None:
        raise GedprepError("--whole cannot go with --fold")
    if rejoin and not tokenize:
        raise GedprepError("--rejoin prepares text for our tokeniser, so it does not go with --no-tokenize")
    like, summary, include = None if like is None else open_table(like), Summary(), listed(include)
    given = [Path(text) if clean_text.is_text(text) else open_table(text) for text in listed(texts)]
    inputs = given if like is None else [like, *given]
    paths, tables = [text for text in given if isinstance(text, Path)], [t for t in inputs if isinstance(t, Table)]
    check_table_output(output, paths + [path for table in tables for path in table.paths])
    if fold is not None and not any("fold" in table.columns for table in tables):
        raise GedprepError("--fold needs a table with folds, but there is no column 'fold'")
    sources = [source for text in given for source in _sources(text, like, fold, whole, include, summary)]
    errors: ErrorSource
    if like is None:
        for source in sources:
            clean_text.check_english(source, encoding)
        parser = model_for("en", None)
        errors, labelled, models = EnglishRules(parser), LabelSettings("en"), model_version(parser)
    else:
        errors = Patterns(read_examples(training_part(like, fold, whole, summary), summary))
        labelled, models = settings_of(like, summary), None
    settings = LabelRecord.of(labelled).recorded() | {"seed": seed, "copies": copies, "rate": rate, "fold": fold}
    settings |= {"whole": whole, "tokenize": tokenize, "rejoin": rejoin, "include": include}
    step = Step.of(
        "corrupt",
        settings | {"encoding": encoding, "dialect": None},
        inputs=paths,
        libraries=["spacy"] if like is None or (paths and tokenize) else [],
        models=models,
        from_corrections=[name for name in SCHEMA.names if name in CORRECTION_COLUMNS],
    )
    hashed = iter(step.inputs)
    step.inputs = [text.as_input if isinstance(text, Table) else next(hashed) for text in inputs]
    fillers = labelled.fillers if labelled.spoken else None
    cutter = clean_text.Cutter(labelled.lang, labelled.segmenter, tokenize, rejoin, fillers)
    worker = Corrupter(errors, cutter, labelled.rules, seed, rate)
    del errors
    passages = (
        each for _ in range(copies) for text in sources for each in clean_text.passages(text, encoding, summary)
    )
    with workspace(output, step.fingerprint()) as work:
        summary.add(work.compute("corrupt", worker, _chunks(passages), jobs=jobs, scheduler=scheduler))
        check_rows_left(summary, "there is no clean text to put errors into")
        summary.notes.append(f"{summary.counts[INCORRECT] / summary.counts[TOKENS]:.1%} of the tokens are incorrect")
        return write_table(output, SCHEMA, work.results(), step, summary, joint_history(tables))


def _sources(
    text: Path | Table, like: Table | None, fold: int | None, whole: bool, include: list[str], summary: Summary
) -> Sequence[CorpusFile | Selection]:
    if isinstance(text, Table):
        if like is not None and text.recorded_lang not in (None, "xx", like.lang) and like.lang != "xx":
            raise input_error(text.name, None, f"its language is {text.lang}, but that of --like is {like.lang}")
        return [training_part(text, fold, whole, summary)]
    files = find_files([text], include, summary)
    for file in files:
        clean_text.check_plain(file)
    return files


def _chunks(passages: Iterable[clean_text.CleanText]) -> Iterator[TextChunk]:
    """They depend on the text alone, and so the errors do not depend on the number of workers."""
    chunk, size = TextChunk(1, []), 0
    for passage in passages:
        chunk.passages.append(passage)
        size += len(passage.text) + 20
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = TextChunk(chunk.first + len(chunk.passages), []), 0
    if chunk.passages:
        yield chunk
