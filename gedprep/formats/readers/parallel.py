"""Reading parallel text: line n of each corrected file corrects line n of the source."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gedprep.core.errors import GedprepError
from gedprep.core.files import read_lines
from gedprep.core.summary import Summary
from gedprep.formats.passages import Annotation, Passage, PassageReader, ReadOptions, Rewrite, Unannotated
from gedprep.formats.readers.pair_watch import PairWatch


class ParallelReader(PassageReader):
    """The annotators are numbered from 0, in the order of `corrected`."""

    def __init__(self, path: Path, options: ReadOptions, corrected: Sequence[Path] = ()) -> None:
        super().__init__(path, options)
        self._corrected = corrected
        self.needs_errant = bool(corrected)
        lines, last_text = self._length(path)
        for other in corrected:
            other_lines, other_last_text = self._length(other)
            if last_text > other_lines or other_last_text > lines:
                raise GedprepError(
                    f"{path} has {lines:,} lines but {other} has {other_lines:,}; "
                    "parallel files need the same number, so that line n corrects line n"
                )

    @staticmethod
    def recognises(path: Path, opening: list[str], options: ReadOptions) -> bool:
        return False

    def passages(self, summary: Summary) -> Iterator[Passage]:
        watches = [PairWatch(path, summary) for path in self._corrected]
        files = [map(_stripped, read_lines(path, self.options.encoding)) for path in (self.path, *self._corrected)]
        ordinal = 0
        for line, (source, *corrections) in enumerate(zip(*files, strict=False), 1):
            if not source:
                if rows := sum(map(bool, corrections)):
                    summary.drop("empty source", f"line {line}", rows)
                continue
            ordinal += 1
            annotations: list[Annotation] = [] if corrections else [Unannotated()]
            for annotator, corrected in enumerate(corrections):
                if corrected:
                    watches[annotator].see(line, source, corrected)
                    annotations.append(Rewrite(str(annotator), corrected))
                else:
                    summary.drop("no correction given", f"{self._corrected[annotator].name}, line {line}")
            yield Passage(str(ordinal), line, source, annotations, {})

    def _length(self, path: Path) -> tuple[int, int]:
        """The number of lines, and that of the last which is not blank."""
        lines = last_text = 0
        for lines, text in enumerate(read_lines(path, self.options.encoding), 1):
            if not text.isspace():
                last_text = lines
        return lines, last_text


def _stripped(line: str) -> str:
    # Files joined with `cat` have byte-order marks within.
    return line.lstrip("\ufeff").strip()
