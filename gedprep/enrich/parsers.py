"""UDPipe and spaCy, made to analyse tokens as they are given, each list as one sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ufal import udpipe

from gedprep.core.errors import input_error
from gedprep.text.tagging import Tagger


class Analysis(NamedTuple):
    """Null where a model does not predict the field."""

    lemma: str | None
    upos: str | None
    xpos: str | None
    head: int | None
    deprel: str | None


@dataclass
class UDPipeParser:
    file: Path

    def load(self) -> None:
        self._model = udpipe.Model.load(str(self.file))
        if self._model is None:
            raise input_error(self.file, None, "not a UDPipe 1 model, or a damaged one")

    def parse(self, sentences: Iterable[list[str]]) -> Iterator[list[Analysis]]:
        error = udpipe.ProcessingError()
        for tokens in sentences:
            sentence = udpipe.Sentence()
            for token in tokens:
                sentence.addWord(token)
            for analyse in (self._model.tag, self._model.parse):
                if not analyse(sentence, udpipe.Model.DEFAULT, error):
                    raise input_error(self.file, None, f"UDPipe cannot tag and parse with this model: {error.message}")
            # The first word is UDPipe's artificial root.
            yield [
                Analysis(word.lemma or None, word.upostag or None, word.xpostag or None, word.head, word.deprel or None)
                for word in sentence.words[1:]
            ]


@dataclass
class SpacyParser:
    folder: Path

    def load(self) -> None:
        self._tagger = Tagger(self.folder)

    def parse(self, sentences: Iterable[list[str]]) -> Iterator[list[Analysis]]:
        for doc in self._tagger(list(sentences), whole=True):
            yield [
                Analysis(
                    token.lemma_ or None,
                    token.pos_ or None,
                    token.tag_ or None,
                    0 if token.head.i == token.i else token.head.i + 1,
                    token.dep_ or None,
                )
                for token in doc
            ]


Parser = UDPipeParser | SpacyParser
