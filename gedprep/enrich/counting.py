"""`count`: a store of the exact 1-, 2- and 3-gram counts of a native corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, as_paths, check_output
from gedprep.core.languages import language_code
from gedprep.core.summary import Summary
from gedprep.core.text_files import read_lines
from gedprep.enrich.bnc import read_bnc
from gedprep.enrich.bulk_tokens import BulkTokenizer, split_lines
from gedprep.enrich.store import DEFAULT_MEMORY, build_store, check_memory, encode_sentences, is_store
from gedprep.execution import workspace
from gedprep.formats.corpus_files import CorpusFile, find_files
from gedprep.table import Step
from gedprep.text.moses import rejoined
from gedprep.text.scripts import has_long_run

CHUNK_CHARACTERS = 6_000_000
# spaCy takes quadratic time over a run of punctuation.
MAX_WORD_CHARACTERS = 1000

# Markup is nine tenths of a BNC file.
_XML_BYTES_PER_CHARACTER = 8
_CUT_NEGATIONS = "sentences with a contraction cut as in `don 't`"


def count(
    files: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    tokenize: bool = True,
    lowercase: bool = True,
    rejoin: bool = False,
    lang: str = "en",
    include: str | Sequence[str] = (),
    encoding: str | None = None,
    keep_text: bool = False,
    memory: str = DEFAULT_MEMORY,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Count the 1-, 2- and 3-grams of text with a sentence on each line, or of BNC XML, and return the store's path.

    `files` may be compressed, or be folders or zip files, among whose contents the patterns in `include` choose.
    `rejoin` first undoes Moses-style cuts such as `don 't`. `keep_text` saves the tokenised text in the store, to build
    a language model from. `memory` limits the merging of counts. A run that was stopped continues where it left off.
    """
    paths, output = as_paths(files), Path(output)
    patterns = [include] if isinstance(include, str) else list(include)
    check_memory(memory)
    if rejoin and not tokenize:
        raise GedprepError("--rejoin prepares text for our tokeniser, so it does not go with --no-tokenize")
    check_output(output, paths, owns=is_store)
    summary = Summary()
    corpus = find_files(paths, patterns, summary)
    summary.count("files read", times=len(corpus))
    if 0 < sum(file.is_xml for file in corpus) < len(corpus):
        first = next(file.name for file in corpus if not file.is_xml)
        summary.warn(f"plain text such as {first} was counted along with BNC XML; --include '*.xml' leaves it out")
    worker = _ChunkEncoder(tokenize, lowercase, rejoin, language_code(lang))
    step = Step.of(
        "count",
        {**asdict(worker), "include": patterns, "encoding": encoding, "keep_text": keep_text},
        inputs=dict.fromkeys(file.path for file in corpus),
        libraries=["duckdb", "spacy"] if tokenize else ["duckdb"],
    )
    with workspace(output, step.fingerprint()) as work:
        chunks = _chunks(corpus, encoding)
        summary.add(work.compute("count", worker, chunks, unit="chunks", jobs=jobs, scheduler=scheduler))
        if not summary.kept:
            raise GedprepError(f"there is no text to count in {', '.join(map(str, paths))}")
        if summary.counts[_CUT_NEGATIONS] * 10_000 > summary.kept:
            summary.warn("tables have `do n't` where this text has `don 't`, so those grams will count 0; see --rejoin")
        build_store(
            work,
            output,
            tokens=summary.counts["tokens"],
            lowercase=lowercase,
            folded=tokenize,
            memory=memory,
            jobs=jobs,
            keep_text=keep_text,
            details={"provenance": step.record(summary)},
        )
    summary.report("count", output, "line")
    return output


@dataclass
class _Chunk:
    """Plain text is read here, where a large file can be cut up. XML is slow to parse, so the workers read it."""

    lines: list[str] = field(default_factory=list)
    documents: list[CorpusFile] = field(default_factory=list)


def _chunks(corpus: Iterable[CorpusFile], encoding: str | None) -> Iterator[_Chunk]:
    chunk, size = _Chunk(), 0
    for file in corpus:
        if file.is_xml:
            chunk.documents.append(CorpusFile(file.path.resolve(), file.size, file.member))
            size += file.size // _XML_BYTES_PER_CHARACTER
        else:
            with file.open() as stream:
                for line in read_lines(file.name, encoding, stream):
                    chunk.lines.append(line)
                    size += len(line) + 8
                    if size >= CHUNK_CHARACTERS:
                        yield chunk
                        chunk, size = _Chunk(), 0
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = _Chunk(), 0
    yield chunk


@dataclass
class _ChunkEncoder:
    tokenize: bool
    lowercase: bool
    rejoin: bool
    lang: str

    def load(self) -> None:
        split = partial(split_lines, lowercase=self.lowercase)
        self._cut = BulkTokenizer(self.lang, self.lowercase) if self.tokenize else split

    def __call__(self, chunk: _Chunk, /) -> tuple[pa.Table, Summary]:
        summary = Summary()
        texts = chunk.lines + [
            line for file in chunk.documents for line in read_bnc(file, own_tokens=not self.tokenize)
        ]
        read = len(texts)
        if self.tokenize:
            texts = [text for text in texts if not has_long_run(text, MAX_WORD_CHARACTERS)]
        if len(texts) < read:
            summary.drop(f"over {MAX_WORD_CHARACTERS:,} characters without a space", rows=read - len(texts))
        lines = pc.utf8_trim_whitespace(pa.array(texts, pa.string()))
        lines = lines.filter(pc.not_equal(lines, ""))
        if self.rejoin:
            lines = rejoined(lines)
        elif self.lang == "en":
            summary.count(_CUT_NEGATIONS, times=pc.match_substring_regex(lines, r"n 't\b").true_count)
        sentences = self._cut(lines)
        sentences = sentences.filter(pc.greater(pc.list_value_length(sentences), 0))
        if len(sentences) < len(texts):
            summary.drop("blank", rows=len(texts) - len(sentences))
        summary.kept = len(sentences)
        summary.count("tokens", times=len(sentences.flatten()))
        return encode_sentences(sentences), summary
