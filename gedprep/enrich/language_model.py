"""Token scores from a KenLM model. They are estimates, and are never turned into counts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kenlm
import pyarrow as pa

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.summary import Summary
from gedprep.core.text_files import COMPRESSED_SUFFIXES, open_bytes
from gedprep.text.tokenizer import fold

SCORE_COLUMNS = {"log10p": pa.float32(), "order": pa.int8(), "oov": pa.bool_()}


@dataclass
class LanguageModel:
    name: str
    file: Path
    lowercase: bool

    def load(self) -> None:
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            with _unpacked(self.file) as file:
                self._model = kenlm.Model(str(file), config)
        # KenLM quotes the file in its error, which fails to decode if that is not text.
        except (OSError, UnicodeError, GedprepError) as error:
            cause = " ".join(str(error).split()).rpartition("threw ")[2].removeprefix(f"{self.file}: ")[:300]
            raise input_error(self.file, None, f"cannot be loaded as an ARPA or KenLM model ({cause})") from None

    def score(self, sentences: list[list[str]], summary: Summary) -> dict[str, list[list[Any]]]:
        """Each token given the start of the sentence and the tokens before it."""
        columns: dict[str, list[list[Any]]] = {column: [] for column in SCORE_COLUMNS}
        unknown = []
        for tokens in sentences:
            words = [fold(token).lower() for token in tokens] if self.lowercase else tokens
            scores = self._scores(words)
            columns["log10p"].append([score.log_prob for score in scores])
            columns["order"].append([score.ngram_length for score in scores])
            columns["oov"].append([score.oov for score in scores])
            unknown += [word for word, score in zip(words, scores, strict=True) if score.oov]
        summary.count(f"tokens unknown to the model {self.name}", times=len(unknown))
        # A model of cased text knows most capitalised words whose lower case it knows.
        missed = sum(word.lower() in self._model for word in unknown)
        if missed * 4 > sum(token != token.lower() for tokens in sentences for token in tokens):
            summary.warn(f"the model {self.name} seems to know only lower case; see --lowercase-for {self.name}")
        return columns

    def _scores(self, words: list[str]) -> list[Any]:
        # Not `full_scores`, which would cut a token that holds a space in two.
        state, following = kenlm.State(), kenlm.State()
        self._model.BeginSentenceWrite(state)
        scores = []
        for word in words:
            scores.append(self._model.BaseFullScore(state, word, following))
            state, following = following, state
        return scores


@contextmanager
def _unpacked(file: Path) -> Iterator[Path]:
    """KenLM's wheels are built without its readers of compressed files."""
    if file.suffix.lower() not in COMPRESSED_SUFFIXES:
        yield file
        return
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, file.stem)
        with open_bytes(file) as source, copy.open("wb") as destination:
            shutil.copyfileobj(source, destination)
        yield copy
