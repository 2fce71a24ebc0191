"""Word segmenters for scripts without spaces, through spaCy."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from gedprep.core.errors import GedprepError
from gedprep.core.own_process import import_spacy
from gedprep.text.scripts import UNSPACED_RUN

# The language, the tokeniser's settings, and what to install.
SEGMENTERS: dict[str, tuple[str, dict[str, str], str]] = {
    "jieba": ("zh", {"segmenter": "jieba"}, "jieba"),
    "sudachi": ("ja", {}, "sudachipy sudachidict_core"),
    "pythainlp": ("th", {}, "pythainlp"),
}


def segmented(text: str, segmenter: str) -> Iterator[tuple[int, int]]:
    """The words within each run of such a script."""
    for run in UNSPACED_RUN.finditer(text):
        for word in load_segmenter(segmenter)(run[0]):
            yield run.start() + word.idx, run.start() + word.idx + len(word)


@cache
def load_segmenter(name: str) -> Any:
    lang, settings, packages = SEGMENTERS[name]
    try:
        return import_spacy().blank(lang, config={"nlp": {"tokenizer": settings}}).tokenizer
    except ImportError:
        raise GedprepError(f"--segmenter {name} needs a package of its own: pip install {packages}") from None
