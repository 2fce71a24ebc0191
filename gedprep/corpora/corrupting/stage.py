"""The `corrupt` stage."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath
from gedprep.core.policies import POLICIES
from gedprep.core.summary import Summary
from gedprep.corpora.corrupting import clean_text
from gedprep.corpora.corrupting.examples import policy_of, read_examples, training_part
from gedprep.corpora.corrupting.patterns import Patterns
from gedprep.corpora.corrupting.worker import INCORRECT, SCHEMA, TOKENS, Chunk, Corrupter
from gedprep.corpora.several import check_rows_left, joint_history, listed
from gedprep.execution import workspace
from gedprep.formats.corpus_files import CorpusFile, find_files
from gedprep.table import Selection, Step, Table, TableSource, check_table_output, open_table, write_table
from gedprep.table.schema import CORRECTION_COLUMNS
from gedprep.text.transcript import default_fillers

CHUNK_CHARACTERS = 400_000
_AS_IN_THE_TABLE = ("ignore_punct_case", "segmenter")


def corrupt(
    texts: TableSource | Sequence[TableSource],
    output: StrPath | None = None,
    *,
    like: TableSource,
    seed: int = 0,
    copies: int = 1,
    rate: float = 1.0,
    fold: int | None = None,
    tokenize: bool = True,
    rejoin: bool = False,
    include: str | Sequence[str] = (),
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Put errors like those of the table `like` into clean text, and label them by that table's policy.

    Each of `texts` is plain text (a file, a folder or a zip file) with a sentence or paragraph a line, or a table,
    whose corrected side is taken. The text is used `copies` times, with other errors each time. `rate` multiplies the
    learned rates. Of a table with a split, or with folds and `fold`, only the train part is read.
    """
    if copies < 1 or not 0 <= rate < math.inf:
        raise GedprepError("--copies must be at least 1, and --rate a number from 0 up")
    if rejoin and not tokenize:
        raise GedprepError("--rejoin prepares text for our tokeniser, so it does not go with --no-tokenize")
    like, summary, include = open_table(like), Summary(), listed(include)
    given = [Path(text) if clean_text.is_text(text) else open_table(text) for text in listed(texts)]
    paths, tables = (
        [text for text in given if isinstance(text, Path)],
        [like, *(t for t in given if isinstance(t, Table))],
    )
    check_table_output(output, paths + [path for table in tables for path in table.paths])
    if fold is not None and not any("fold" in table.columns for table in tables):
        like.require("fold")
    sources = [source for text in given for source in _sources(text, like.lang, fold, include, summary)]
    patterns = Patterns(read_examples(training_part(like, fold, summary), summary))
    policy = policy_of(like, summary)
    fillers = like.origin("fillers", default_fillers(like.lang)) if POLICIES[policy].spoken else None
    settings = {"lang": like.lang, "policy": policy, "fillers": fillers or [], "seed": seed, "copies": copies}
    settings |= {"rate": rate, "fold": fold, "tokenize": tokenize, "rejoin": rejoin, "include": include}
    step = Step.of(
        "corrupt",
        settings | {"encoding": encoding, "dialect": None} | {key: like.origin(key) for key in _AS_IN_THE_TABLE},
        inputs=paths,
        libraries=["spacy"] * bool(paths and tokenize),
        from_corrections=[name for name in SCHEMA.names if name in CORRECTION_COLUMNS],
    )
    hashed = iter(step.inputs)
    step.inputs = [text.as_input if isinstance(text, Table) else next(hashed) for text in [like, *given]]
    cutter = clean_text.Cutter(like.lang, like.origin("segmenter"), tokenize, rejoin, fillers)
    worker = Corrupter(patterns, cutter, POLICIES[policy], seed, rate)
    del patterns
    passages = (
        found for _ in range(copies) for text in sources for found in clean_text.passages(text, encoding, summary)
    )
    with workspace(output, step.fingerprint()) as work:
        summary.add(work.compute("corrupt", worker, _chunks(passages), jobs=jobs, scheduler=scheduler))
        check_rows_left(summary, "there is no clean text to put errors into")
        summary.notes.append(f"{summary.counts[INCORRECT] / summary.counts[TOKENS]:.1%} of the tokens are incorrect")
        return write_table(output, SCHEMA, work.results(), step, summary, joint_history(tables))


def _sources(
    text: Path | Table, lang: str, fold: int | None, include: list[str], summary: Summary
) -> Sequence[CorpusFile | Selection]:
    if isinstance(text, Table):
        if (own := text.origin("lang", lang)) != lang and "xx" not in (own, lang):
            raise input_error(text.name, None, f"its language is {own}, but that of the --like table is {lang}")
        return [training_part(text, fold, summary)]
    files = find_files([text], include, summary)
    for file in files:
        clean_text.check_plain(file)
    return files


def _chunks(passages: Iterable[clean_text.Passage]) -> Iterator[Chunk]:
    """They depend on the text alone, and so the errors do not depend on the number of workers."""
    chunk, size = Chunk(1, []), 0
    for passage in passages:
        chunk.passages.append(passage)
        size += len(passage.text) + 20
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = Chunk(chunk.first + len(chunk.passages), []), 0
    if chunk.passages:
        yield chunk
