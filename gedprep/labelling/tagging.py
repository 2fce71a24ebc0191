"""spaCy's analysis of many tokenised sentences, without repeating work that depends on a word alone."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from gedprep.errors import input_error
from gedprep.text.spacy_import import import_spacy

_PIPELINE = ["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
# A rule that looks at no more than these, on one token, gives the same result wherever the token stands.
_CONTEXT_FREE = frozenset({"ORTH", "TEXT", "LOWER", "TAG", "DEP", "IS_SPACE"})
_RULE_INPUTS, _RULE_OUTPUTS = ["ORTH", "TAG", "DEP"], ["TAG", "DEP", "POS", "LEMMA"]
# spaCy never forgets a word, so past this many strings the model is loaded afresh.
_MOST_STRINGS = 400_000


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
        docs = [Doc(self._nlp.vocab, sentence) for sentence in sentences]
        worded = [doc for doc in docs if len(doc)]
        if worded:
            for doc, vectors in zip(worded, self._vectors(sentences, worded), strict=True):
                doc.tensor = vectors
            for name in ("tagger", "parser"):
                component = self._nlp.get_pipe(name)
                component.set_annotations(worded, component.predict(worded))
            self._apply_rules(worded)
        return docs

    def _load(self) -> None:
        import_spacy()
        from spacy.matcher import Matcher
        from spacy.pipeline import AttributeRuler
        from thinc.api import use_ops

        # NumPy's matrix products are faster than those of BLIS, thinc's default.
        with use_ops("numpy", use_blis=False):
            self._nlp = load_pipeline(self._model)
        if self._nlp.pipe_names != _PIPELINE or self._nlp.get_pipe("lemmatizer").mode != "rule":
            raise input_error(self._model, None, "this model is not built like en_core_web_sm; use --engine errant")
        self._strings_at_first = len(self._nlp.vocab.strings)
        self._known: dict[tuple[int, ...], list[int]] = {}
        self._word_ruler, self._needs_context = AttributeRuler(self._nlp.vocab), Matcher(self._nlp.vocab)
        for rule in self._nlp.get_pipe("attribute_ruler").patterns:
            if all(len(pattern) == 1 and _CONTEXT_FREE.issuperset(pattern[0]) for pattern in rule["patterns"]):
                self._word_ruler.add(**rule)
            else:
                self._needs_context.add("context", rule["patterns"])

    def _vectors(self, sentences: Sequence[Sequence[str]], docs: list[Any]) -> list[np.ndarray]:
        from spacy.tokens import Doc

        network = self._nlp.get_pipe("tok2vec").model
        numbers: dict[str, int] = {}
        words = [numbers.setdefault(word, len(numbers)) for word in chain.from_iterable(sentences)]
        embeddings = network.get_ref("embed").predict([Doc(self._nlp.vocab, list(numbers))])[0][words]
        bounds = pairwise(accumulate(map(len, docs), initial=0))
        return network.get_ref("encode").predict([embeddings[start:end] for start, end in bounds])

    def _apply_rules(self, docs: list[Any]) -> None:
        plain = []
        for doc in docs:
            if self._needs_context(doc):
                self._nlp.get_pipe("lemmatizer")(self._nlp.get_pipe("attribute_ruler")(doc))
            else:
                plain.append((doc, list(map(tuple, doc.to_array(_RULE_INPUTS).tolist()))))
        self._learn(list({key: None for _, keys in plain for key in keys if key not in self._known}))
        for doc, keys in plain:
            doc.from_array(_RULE_OUTPUTS, np.array([self._known[key] for key in keys], np.uint64))

    def _learn(self, keys: list[tuple[int, ...]]) -> None:
        from spacy.tokens import Doc

        if keys:
            doc = Doc(self._nlp.vocab, [self._nlp.vocab.strings[key[0]] for key in keys])
            doc.from_array(_RULE_INPUTS[1:], np.array(keys, np.uint64)[:, 1:].copy())
            self._nlp.get_pipe("lemmatizer")(self._word_ruler(doc))
            self._known.update(zip(keys, doc.to_array(_RULE_OUTPUTS).tolist(), strict=True))
