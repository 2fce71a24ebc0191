"""A warm `Annotator`, a pair at a time, beside ERRANT's `parse` twice and `annotate`.

Usage: python benchmarks/annotator.py M2...
"""

import sys
import time

import errant

import gedprep
from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.text.spacy_model import find_spacy_model
from gedprep.text.tagging import load_pipeline


def main(files: list[str]) -> None:
    pairs = [
        (row["text"], " ".join(apply_edits(row["tokens"], edits_from_cell(row["edits"])).tokens))
        for row in gedprep.label(files).rows()
    ]
    ours, theirs = gedprep.Annotator(tokenize=False), errant.load("en", load_pipeline(find_spacy_model()))
    ways = {
        "ERRANT": lambda some: [theirs.annotate(theirs.parse(old), theirs.parse(new)) for old, new in some],
        "annotator(source, corrected)": lambda some: [ours(*pair).edits or [] for pair in some],
        "annotator.batch(pairs)": lambda some: [found.edits or [] for found in ours.batch(some)],
    }
    for name, way in ways.items():
        way(pairs[:20])
        started = time.perf_counter()
        edits = sum(map(len, way(pairs)))
        each = 1000 * (time.perf_counter() - started) / len(pairs)
        print(f"{name:30} {each:6.2f} ms a pair; {edits:,} edits in {len(pairs):,} pairs")


if __name__ == "__main__":
    main(sys.argv[1:])
