"""Writes the clean text for pipelines/no-corpus.toml: plain passages of Brown, State of the Union and WikiText.

python benchmarks/native_prose.py CORPORA prose.txt WORDS
"""

import random
import re
import sys
from itertools import accumulate
from pathlib import Path

from native_text import SENTENCE_END, lines_in
from wordfreq import top_n_list

PASSAGE_WORDS, PLAINEST_WORDS = 60, 500_000
# Some learners write in capitals, and a model that has seen none takes them for misspellings.
IN_CAPITALS_EVERY = 40
COMMON, KNOWN = (frozenset(top_n_list("en", size)) for size in (3000, 60_000))
PERSONAL = frozenset({"i", "me", "my", "you", "your"})
# Unknown words, formulas, dialect, and what is left of a page's layout.
UNCLEAN = re.compile(
    r"<unk>|\bAf\b|ain't|in' |Applause|Laughter|^\s*--|[\[\]*`\x80-\x9f]|[a-z][.?!][A-Z]|[.,;:] ?[,;:]"
)


def brown(folder):
    text = "\n".join(
        " ".join(tagged.rpartition("/")[0] for tagged in line.split())
        for line in lines_in(folder / "brown.zip", r"/c[a-gk-r]\d\d$")
    )
    # Brown doubles these marks, breaks lines at semicolons, and puts a quotation's last mark after the quotes.
    text = re.sub(r"([;:?!]) \1", r"\1", text)
    text = re.sub(r"([;:]|--)\n+", r"\1 ", text).replace("\n''", " ''")
    text = re.sub(r"'' ([.,?!])", r"\1 ''", text)
    return re.sub(r" (?=[.,;:?!)])|(?<=\() ", "", re.sub("`` | ''", '"', text)).split("\n")


def others(folder):
    paragraphs = list(lines_in(folder / "state_union.zip", r"\.txt$"))
    for name in ("valid.txt", "test.txt"):
        text = re.sub(r" @(.)@ ", r"\1", (folder / name).read_text(encoding="utf-8"))
        paragraphs += [line for line in re.sub(r" '(?=[a-z])", "'", text).splitlines() if not line.startswith(" =")]
    return [sentence for paragraph in paragraphs for sentence in SENTENCE_END.split(paragraph)]


def passages(sentences):
    passage = []
    for sentence in sentences:
        if not UNCLEAN.search(sentence) and KNOWN.issuperset(re.findall(r"(?<![\w'])[a-z]+(?![\w'])", sentence)):
            passage += sentence.split()
        # A heading has no full stop, so it has to end its line.
        if len(passage) >= PASSAGE_WORDS or (passage and sentence.strip()[-1:].isalnum()):
            yield " ".join(passage)
            passage = []


def plainness(passage):
    """Learners write in common words, and about themselves."""
    words = re.findall("[a-z]+", passage.lower())
    return sum((word in COMMON) + (word in PERSONAL) for word in words) / max(len(words), 1)


def first_words(passages, words):
    totals = accumulate(len(passage.split()) for passage in passages)
    return [passage for passage, total in zip(passages, totals, strict=True) if total <= words]


if __name__ == "__main__":
    folder, output, words = Path(sys.argv[1]) / "native", Path(sys.argv[2]), int(sys.argv[3])
    ranked = sorted(passages(brown(folder) + others(folder)), key=plainness, reverse=True)
    plainest = first_words(ranked, PLAINEST_WORDS)
    random.Random(0).shuffle(plainest)
    chosen = first_words(plainest, words)
    chosen[::IN_CAPITALS_EVERY] = map(str.upper, chosen[::IN_CAPITALS_EVERY])
    output.write_text("".join(f"{passage}\n" for passage in chosen), "utf-8")
