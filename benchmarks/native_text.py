"""Writes the native text of the feature measurements, a sentence on each line.

    python benchmarks/native_text.py CORPORA [NLTK REVIEWS] native.txt

CORPORA gives Brown, State of the Union and WikiText. NLTK is the unpacked `corpora` folder of NLTK's data, for
FrameNet's examples and ABC's news. REVIEWS is the Large Movie Review Dataset of Maas et al. (2011). Without them the
text has 2 million tokens, and with them 33 million.
"""

import html
import re
import sys
import zipfile
from itertools import chain
from pathlib import Path

SENTENCE_END = re.compile(r"(?<=[a-z\d ][.!?]) +(?=[A-Z])")


def lines_in(archive, pattern):
    with zipfile.ZipFile(archive) as files:
        for name in sorted(filter(re.compile(pattern).search, files.namelist())):
            yield from files.read(name).decode("latin-1").splitlines()


def sentences(folder):
    for line in lines_in(folder / "brown.zip", r"/c[a-r]\d\d$"):
        words = " ".join(tagged.rpartition("/")[0] for tagged in line.split())
        # Brown doubles these marks.
        yield re.sub(r"([;?!]) \1", r"\1", re.sub("``|''", '"', words))
    paragraphs = list(lines_in(folder / "state_union.zip", r"\.txt$"))
    for name in ("valid.txt", "test.txt"):
        text = re.sub(r" @(.)@ ", r"\1", (folder / name).read_text(encoding="utf-8"))
        paragraphs += [line for line in re.sub(r" '(?=[a-z])", "'", text).splitlines() if not line.startswith(" =")]
    for paragraph in paragraphs:
        yield from SENTENCE_END.split(paragraph)


def further_sentences(nltk, reviews):
    for file in sorted(nltk.glob("framenet_v17/lu/*.xml")):
        yield from map(html.unescape, re.findall("<text>(.*)</text>", file.read_text("utf-8")))
    for file in sorted(nltk.glob("abc/*.txt")):
        yield from file.read_text("latin-1").splitlines()
    for file in sorted(reviews.glob("*/*/*.txt")):
        for paragraph in file.read_text("utf-8").split("<br />"):
            yield from SENTENCE_END.split(" ".join(paragraph.split()))


if __name__ == "__main__":
    corpora, *further, output = map(Path, sys.argv[1:])
    lines = map(str.strip, chain(sentences(corpora / "native"), further_sentences(*further) if further else ()))
    output.write_text("".join(f"{line}\n" for line in dict.fromkeys(lines) if line), "utf-8")
