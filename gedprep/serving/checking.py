"""`check`: findings in text files, Word files, recordings and standard input."""

import io
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, as_paths, check_file
from gedprep.core.remote.boundary import takes_addresses
from gedprep.core.summary import Summary, only_warnings
from gedprep.core.text_files import codec_for, document_kind, open_bytes, plain_suffix, read_lines
from gedprep.detect.loading import Labels, Models, load_detector
from gedprep.formats.corpus_files import visible_files
from gedprep.text.written_words import IgnoredWords

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector
    from gedprep.detect.essays import Essay
    from gedprep.table import Row

STANDARD_INPUT = Path("-")
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_WRITTEN_SUFFIXES = (".txt", ".text", *_MARKDOWN_SUFFIXES, ".docx")
_FILES_AT_ONCE = 32


class Checked(NamedTuple):
    file: str
    text: str
    findings: list[dict[str, Any]]
    spoken: bool = False
    corrected: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Offsets count in `text`, which is given where the file does not hold it plainly."""
        derived = self.spoken or plain_suffix(Path(self.file)) == ".docx"
        fixed = {} if self.corrected is None else {"corrected": self.corrected}
        return {"file": self.file, **({"text": self.text} if derived else {}), "findings": self.findings, **fixed}


def check(
    model: Models,
    files: StrPath | Sequence[StrPath],
    *,
    fix: bool = False,
    threshold: float | None = None,
    precision: float | None = None,
    labels: Labels | None = None,
    lang: str | None = None,
    ignore: StrPath | None = None,
    encoding: str | None = None,
    recogniser: str | None = None,
    device: str = "auto",
) -> list[dict[str, Any]]:
    """Mark the errors in essays and recordings. For text in memory, use `load_detector`.

    Args:
        model: A model's folder or Hugging Face name, or several for an ensemble.
        files: Text files, Markdown, Word files, recordings, folders of them, or `-` for standard input.
        fix: Also give each text as `corrected`, with the confident suggestions in place. No file is changed.
        threshold: The probability from which a token is marked, in place of the model's own.
        precision: Use the lowest threshold that had this precision on dev.
        labels: The class of each label of a model that was trained elsewhere, as for `load_detector`.
        lang: The texts' language, which is otherwise recognised. With `xx`, any text is checked.
        ignore: A UTF-8 file of names, terms and phrases that are not to be marked, one on each line.
        encoding: That of the text files, if not UTF-8.
        recogniser: The model that transcribes recordings, as for `transcribe`.
        device: Where the model runs: `auto`, `cpu`, `cuda` or the like.

    Returns:
        A dict with `file` and `findings` for each file. A recording's findings have `start_s` and `end_s` too.
    """
    return [checked.to_json() for checked in checked_files(**locals())]


@takes_addresses
def checked_files(
    model: Models,
    files: StrPath | Sequence[StrPath],
    *,
    fix: bool,
    threshold: float | None,
    precision: float | None,
    labels: Labels | None,
    lang: str | None,
    ignore: StrPath | None,
    encoding: str | None,
    recogniser: str | None,
    device: str,
) -> Iterator[Checked]:
    from gedprep.detect.essays import OtherLanguage, corrected, essay_language
    from gedprep.serving.markup import MarkedUp, Part, markdown_parts
    from gedprep.serving.wording import described

    summary, named, ignored = Summary(), as_paths(files), read_ignored(ignore)
    paths = iter([path for given in named for path in _files_in(given, summary)])
    detector = load_detector(model, device, labels=labels)
    threshold = detector.threshold_for(precision, threshold=threshold)
    usual_lang = essay_language("", detector.record, lang)
    if fix and not detector.suggester:
        summary.warn(
            "this model has learnt no suggestions, so only spacing is corrected; train one on a table with edits"
        )
    refusal = None
    while batch := list(islice(paths, _FILES_AT_ONCE)):
        heard = _transcripts([path for path in batch if _is_audio(path)], recogniser, usual_lang, detector)
        essays = []
        for path in batch:
            text = heard[path]["text"] if path in heard else _text_of(path, encoding)
            is_markdown = plain_suffix(path) in _MARKDOWN_SUFFIXES
            prose = MarkedUp(markdown_parts(text) if is_markdown else [Part(text, text, False)])
            try:
                essay = _essay(detector, prose.text, lang, heard.get(path))
                essays.append((path, prose, essay.ignoring([*ignored.spans(prose.text), *prose.placeholders])))
            except GedprepError as error:
                refusal = input_error(path, None, str(error))
                if path in named or not isinstance(error, OtherLanguage):
                    raise refusal from None
                summary.drop("in a language that the model has not learnt", str(path))
        results = detector.check_essays([essay for _, _, essay in essays], [threshold] * len(essays))
        for (path, prose, _), in_prose in zip(essays, results, strict=True):
            findings = list(filter(None, map(prose.in_original, in_prose)))
            summary.kept += 1
            summary.count("findings", times=len(findings))
            timed = [described(finding) | _times(heard.get(path), finding.start, finding.end) for finding in findings]
            yield Checked(
                as_addresses(str(path)),
                prose.original,
                timed,
                path in heard,
                corrected(prose.original, findings) if fix else None,
            )
    if refusal and not summary.kept:
        raise refusal
    summary.report("check", None, "file")


def read_ignored(path: StrPath | None) -> IgnoredWords:
    """From a file with an entry on each line, where `# ` starts a line of comment."""
    if path is None:
        return IgnoredWords()
    try:
        lines = list(read_lines(Path(path)))
    except GedprepError as error:
        # The usual advice is --encoding, which is for the essays.
        raise GedprepError(f"--ignore takes a UTF-8 text file: {str(error).partition('; name its')[0]}") from None
    return IgnoredWords(line for line in lines if not line.startswith("# "))


def _is_audio(path: Path) -> bool:
    from gedprep.audio.decoding import AUDIO_SUFFIXES

    return path.suffix.lower() in AUDIO_SUFFIXES


def _files_in(given: Path, summary: Summary) -> list[Path]:
    if given == STANDARD_INPUT:
        return [given]
    if not given.is_dir():
        check_file(given)
        return [given]
    files = []
    for path in visible_files(given):
        if plain_suffix(path) in _WRITTEN_SUFFIXES or _is_audio(path):
            files.append(path)
        else:
            summary.drop("not a text file, Word file or recording", str(path))
    if not files:
        raise input_error(given, None, f"it holds no recordings, and no files ending in {', '.join(_WRITTEN_SUFFIXES)}")
    return files


def _text_of(path: Path, encoding: str | None) -> str:
    """With its line ends as they are, so that offsets count the file's own characters."""
    from gedprep.detect.essays import MAX_CHARACTERS

    if plain_suffix(path) == ".docx":
        from gedprep.formats.readers.word import document_text

        return document_text(path)
    limit = 4 * MAX_CHARACTERS
    piped = io.BytesIO(sys.stdin.buffer.read(limit + 1)) if path == STANDARD_INPUT else None
    with open_bytes(path, piped) as stream:
        content = stream.read(limit + 1)
    if kind := document_kind(content[:100]):
        raise input_error(path, None, f"this is {kind}, which `check` cannot read; save it as .docx or as plain text")
    if len(content) > limit:
        raise input_error(path, None, f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    # This refuses what is not text in that encoding, in the words of every other reader.
    for _ in read_lines(path, encoding, io.BytesIO(content)):
        pass
    return content.decode(codec_for(path, encoding)).removeprefix("\ufeff")


def _transcripts(paths: list[Path], recogniser: str | None, lang: str, detector: "Detector") -> dict[Path, "Row"]:
    if not paths:
        return {}
    from gedprep.detect.text_features import with_speech_features
    from gedprep.speech.transcribing import transcribe

    with only_warnings():
        table = transcribe(paths, model=recogniser, lang=lang)
        if _spoken_columns(detector):
            table = with_speech_features(table, detector.record["feature_steps"])
        heard = {remote.located(row["audio"]).resolve(): row for row in table.rows()}
    if lost := [path for path in paths if path.resolve() not in heard]:
        raise input_error(lost[0], None, "this recording cannot be read")
    return {path: heard[path.resolve()] for path in paths}


def _spoken_columns(detector: "Detector") -> list[str]:
    from gedprep.detect.text_features import spoken_columns

    return spoken_columns(detector.columns, detector.record.get("feature_steps", ()))


def _essay(detector: "Detector", text: str, lang: str | None, heard: "Row | None") -> "Essay":
    from gedprep.detect.essays import essay_language, sentences_of
    from gedprep.text.tokenizer import Tokenized

    if heard:
        offsets = [(span["start"], span["end"]) for span in heard["offsets"]]
        essay = sentences_of(text, Tokenized(heard["tokens"], offsets))
        columns = {name: heard[name] for name in _spoken_columns(detector)}
        return essay._replace(columns=columns) if columns else essay
    return detector.split(text, essay_language(text, detector.record, lang))


def _times(heard: "Row | None", start: int, end: int) -> dict[str, float | None]:
    """Punctuation is not spoken, so a finding with nothing else lies where the word before it ends."""
    if heard is None:
        return {}
    tokens = zip(heard["offsets"], heard["start_s"], heard["end_s"], strict=True)
    words = [(span["start"], start_s, end_s) for span, start_s, end_s in tokens if start_s is not None]
    if inside := [(start_s, end_s) for offset, start_s, end_s in words if start <= offset < end]:
        return {"start_s": inside[0][0], "end_s": inside[-1][1]}
    moment = max((end_s for offset, _, end_s in words if offset < start), default=None)
    return {"start_s": moment, "end_s": moment}
