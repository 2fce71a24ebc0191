"""spaCy's analysis of many tokenised sentences, without doing the same work twice."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gedprep.errors import input_error
from gedprep.own_process import import_spacy

_PIPELINE = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
# spaCy never forgets a word, so past this many new strings the model is loaded afresh.
_MOST_STRINGS = 300_000
# Sentences whose features fit in the processor's cache.
_PARSED_AT_ONCE = 128


def load_pipeline(model: Path) -> Any:
    spacy = import_spacy()
    try:
        return spacy.load(model, exclude=["ner", "senter"])
    except (OSError, ValueError) as error:
        raise input_error(model, None, f"spaCy cannot load this model: {' '.join(str(error).split())}") from None


class Tagger:
    """Gives each token the tag, head, relation, part of speech and lemma that the whole pipeline would."""

    def __init__(self, model: Path) -> None:
        self._model = model
        self._load()

    def __call__(self, sentences: Sequence[Sequence[str]]) -> list[Any]:
        from spacy.tokens import Doc

        if len(self._nlp.vocab.strings) > self._strings_at_first + _MOST_STRINGS:
            self._load()
        docs = [Doc(self._nlp.vocab, list(sentence)) for sentence in sentences]
        if worded := [doc for doc in docs if len(doc)]:
            for doc, vectors in zip(worded, self._encoder([words for words in sentences if words]), strict=True):
                doc.tensor = vectors
            for component in map(self._nlp.get_pipe, ("tagger", "parser")):
                for start in range(0, len(worded), _PARSED_AT_ONCE):
                    some = worded[start : start + _PARSED_AT_ONCE]
                    component.set_annotations(some, component.predict(some))
            self._rules(worded)
        return docs

    def _load(self) -> None:
        import_spacy()
        from thinc.api import use_ops

        from gedprep.labelling.token_rules import TokenRules
        from gedprep.labelling.window_encoder import WindowEncoder

        # NumPy's matrix products are faster than those of BLIS, thinc's default.
        with use_ops("numpy", use_blis=False):
            self._nlp = load_pipeline(self._model)
        if self._nlp.pipe_names != _PIPELINE or not WindowEncoder.fits(self._nlp) or not TokenRules.fits(self._nlp):
            raise input_error(self._model, None, "this model is not built like en_core_web_sm; use --engine errant")
        self._encoder, self._rules = WindowEncoder(self._nlp), TokenRules(self._nlp)
        self._strings_at_first = len(self._nlp.vocab.strings)
