"""Reading all the input files into batches for the workers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.core.summary import Summary
from gedprep.formats.passages import Passage, PassageReader, Rewrite, annotator_order
from gedprep.labelling.labeller import Batch
from gedprep.labelling.options import LabelOptions, Origin

BATCH_CHARACTERS = 120_000
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
_RAW_SIGN = re.compile(r"[a-z]n['’]t\b|[a-z]['’](s|m|re|ve|ll)\b|[^\W\d_]{2}[,;?!](\s|$)|[^\W\d_]{4}\.$")
_SAMPLED_TEXTS = 2000
_RAW_SHARE = 0.05


class Feed:
    def __init__(self, readers: Sequence[PassageReader], options: LabelOptions) -> None:
        tokenize, normalize = options.tokenize, options.normalize
        self.summary = Summary()
        self.annotators: set[str] = set()
        self.readers = readers
        self.origins = []
        for reader, name in zip(readers, _distinct_names([reader.path for reader in readers]), strict=True):
            raw = reader.raw if tokenize is None or reader.fixed_tokens else tokenize
            prefix = "" if reader.own_ids and len(readers) == 1 else f"{name}:"
            self.origins.append(
                Origin(reader.source, prefix, raw, raw if normalize is None else normalize, reader.essays)
            )
        self.needs_engine = options.retype or options.realign or any(reader.needs_errant for reader in readers)
        self.needs_spacy = self.needs_engine or any(origin.raw for origin in self.origins)

    @property
    def fields(self) -> list[pa.Field]:
        """Every file's columns."""
        types: dict[str, pa.DataType] = {}
        for reader in self.readers:
            for name, kind in reader.fields.items():
                types[name] = kind if types.get(name, kind) == kind else pa.string()
        return [pa.field(name, kind) for name, kind in types.items()]

    def batches(self) -> Iterator[Batch]:
        batch: Batch = []
        size = 0
        for reader, origin in zip(self.readers, self.origins, strict=True):
            passages = reader.passages(self.summary)
            if not origin.raw and not reader.fixed_tokens:
                passages = self._watch_for_raw_text(passages, reader.path)
            for passage in passages:
                for annotation in passage.annotations:
                    self.annotators.add(annotation.annotator)
                    size += 1 + len(annotation.corrected if isinstance(annotation, Rewrite) else passage.text)
                if passage.annotations:
                    batch.append((origin, passage))
                    size += len(passage.text)
                if size >= BATCH_CHARACTERS:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def check_annotators(self, wanted: Sequence[str]) -> None:
        if self.annotators and (absent := sorted(set(wanted) - self.annotators)):
            present = ", ".join(sorted(self.annotators, key=annotator_order))
            raise GedprepError(f"there is no annotator {absent[0]!r}; the annotators are {present}")

    def _watch_for_raw_text(self, passages: Iterator[Passage], path: Path) -> Iterator[Passage]:
        raw_lines: list[int | None] = []
        seen = 0
        for passage in passages:
            if seen < _SAMPLED_TEXTS:
                seen += 1
                texts = [
                    passage.text,
                    *(found.corrected for found in passage.annotations if isinstance(found, Rewrite)),
                ]
                raw_lines += [passage.line] * any(map(_RAW_SIGN.search, texts))
            yield passage
        if len(raw_lines) > _RAW_SHARE * seen:
            self.summary.warn(
                f"{path} is read as tokenised, but it or its corrections look like raw text (first on line "
                f"{raw_lines[0]}), so punctuation stays stuck to words; --tokenize splits it off"
            )


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem or, where two share one, as much of its path as tells them apart."""
    for path, times in Counter(path.resolve() for path in paths).items():
        if times > 1:
            raise GedprepError(f"{path} is given twice")
    names = [(path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).stem for path in paths]
    depth = 0
    while shared := {name for name, times in Counter(names).items() if times > 1}:
        depth += 1
        longer = ["/".join(path.resolve().parts[-depth:]) for path in paths]
        names = [new if name in shared else name for name, new in zip(names, longer, strict=True)]
    return names
