"""Macro-F1 of `enrich complexity` on the targets of the English CWI 2018 data.

python benchmarks/complex_words.py CWI_FOLDER [--part Dev] [--model DIR]
python benchmarks/complex_words.py CWI_FOLDER --fit      # the weights of the default rule
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import gedprep
from gedprep.core.text_files import read_lines
from gedprep.enrich.word_rule import features
from gedprep.text.tokenizer import tokenize


class Target(NamedTuple):
    sentence: str
    start: int
    end: int
    text: str
    label: int


def read_targets(path):
    rows = (line.rstrip("\n").split("\t") for line in read_lines(path))
    return [Target(row[1], int(row[2]), int(row[3]), row[4], int(row[9])) for row in rows]


def macro_f1(predicted, gold):
    predicted, gold = np.array(predicted), np.array(gold)
    both = predicted == gold
    return np.mean([2 * np.sum(both & (gold == c)) / (np.sum(predicted == c) + np.sum(gold == c)) for c in (0, 1)])


def fit(folder):
    files = sorted([*folder.glob("*_Train.tsv*"), *folder.glob("*_Dev.tsv*")])
    targets = [target for file in files for target in read_targets(file) if " " not in target.text]
    rows = [features(target.text, not any(map(str.isalpha, target.sentence[: target.start]))) for target in targets]
    x, y = np.array([list(row.values()) for row in rows], float), np.array([target.label for target in targets])
    weights = np.zeros(x.shape[1])
    # Newton's method.
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve((x.T * p * (1 - p)) @ x, x.T @ (y - p))
    # Complex words are the smaller class, so macro-F1 peaks a little below even odds (cross-validated on these sets).
    weights[0] += 0.2
    return {name: round(float(weight), 2) for name, weight in zip(rows[0], weights, strict=True)}


def token_flags(targets, model):
    """For each target, whether each token that it overlaps is complex."""
    cut = {target.sentence: tokenize(target.sentence) for target in targets}
    table = pa.table({"id": list(cut), "annotator": ["0"] * len(cut), "tokens": [one.tokens for one in cut.values()]})
    with tempfile.TemporaryDirectory() as scratch:
        english = gedprep.open_table(table, lang="en")
        enriched = gedprep.enrich_complexity(english, Path(scratch, "scored.parquet"), model=model, jobs=1)
        flags = {row["id"]: row["complex"] for row in enriched.rows()}
    return [
        [
            flag
            for (start, end), flag in zip(cut[target.sentence].offsets, flags[target.sentence], strict=True)
            if start < target.end and target.start < end
        ]
        for target in targets
    ]


def score(file, model):
    targets = read_targets(file)
    gold = np.array([target.label for target in targets])
    # A target is complex if any of its tokens is.
    predicted = np.array([any(flags) for flags in token_flags(targets, model)])
    single = np.array([" " not in target.text for target in targets])
    return {
        "single words": macro_f1(predicted[single], gold[single]),
        "all targets": macro_f1(predicted, gold),
        "all targets, with every phrase called complex": macro_f1(predicted | ~single, gold),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["Dev", "Test"], default="Test")
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    if arguments.fit:
        print(fit(arguments.folder))
    else:
        for file in sorted(arguments.folder.glob(f"*_{arguments.part}.tsv*")):
            figures = score(file, arguments.model)
            print(f"{file.name}:", ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items()))
