"""Suggestions and `check --fix` against annotators' edits: python benchmarks/suggestions.py MODEL TABLE...

Each of a table's essays is checked as a text with a sentence on each line, at the model's own threshold.

A finding of the model is *true* if it holds a token that an annotator's edit marks. A suggestion is *the annotator's*
if it makes the sentence what one of those edits makes it, or what all of them together do, with the same case. A true
finding is a miss if it has no suggestion, or if the annotator gave no correction. Of several annotators, any will do.
The spacing rules' findings are not counted, but `--fix` makes them too. Its scores are those of `evaluate --corrected`.
"""

import re
import sys
from collections import Counter
from itertools import groupby

import gedprep
from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.detect.context import DOCUMENT_COLUMNS
from gedprep.detect.essays import SPACING, corrected
from gedprep.text.spacing import corrected_as_typed, detokenize
from gedprep.text.tokenizer import fold


def as_line(row):
    """The sentence, and its tokens' offsets."""
    if row.get("text") and row.get("offsets"):
        return re.sub(r"\s", " ", row["text"]), [(span["start"], span["end"]) for span in row["offsets"]]
    return detokenize(row["tokens"])


def words(text):
    return re.findall(r"\w+|\S", fold(text))


def annotators_versions(rows, start, end):
    """The sentence as the edits that mark these characters make it. None if no edit does."""
    line, offsets = as_line(rows[0])
    held = {at for at, (first, last) in enumerate(offsets) if first < end and last > start}
    versions, is_true = [], False
    for row in rows:
        edits = [
            edit
            for edit in edits_from_cell(row["edits"] or ())
            if held.intersection(range(edit.start, edit.end) or [min(edit.start, len(offsets) - 1)])
        ]
        is_true = is_true or bool(edits)
        for some in [edits, *([edit] for edit in edits)]:
            versions.append(words(corrected_as_typed(line, offsets, some, apply_edits(row["tokens"], some))))
    return [version for version in versions if version != words(line)] if is_true else None


def measure(detector, table):
    essays = [
        [list(same) for _, same in groupby(rows, lambda row: row["id"])]
        for _, rows in groupby(table.rows(), lambda row: [row.get(name) for name in DOCUMENT_COLUMNS])
    ]
    texts = ["\n".join(as_line(rows[0])[0] for rows in essay) for essay in essays]
    counts, fixed = Counter(), []
    for essay, text, findings in zip(essays, texts, detector.check(texts, lang=table.lang), strict=True):
        fixed += corrected(text, findings).split("\n")
        passed = 0
        for rows, line in zip(essay, text.split("\n"), strict=True):
            for finding in (each for each in findings if 0 <= each.start - passed < len(line) and each.type != SPACING):
                start, end = finding.start - passed, finding.end - passed
                counts["findings"] += 1
                if (versions := annotators_versions(rows, start, end)) is not None:
                    hits = [words(line[:start] + new + line[end:]) in versions for new in finding.suggestions]
                    counts.update(true=1, first=any(hits[:1]), any=any(hits), none=not hits, uncorrected=not versions)
            passed += len(line) + 1
    return counts, fixed


def main(model, *tables):
    detector = gedprep.load_detector(model)
    for table in map(gedprep.open_table, tables):
        counts, fixed = measure(detector, table)
        share = {name: f"{count / counts['true']:.1%}" for name, count in counts.items()}
        print(f"{table.name}: {counts['true']:,} of {counts['findings']:,} findings are true")
        print(f"  the annotator's: the first suggestion {share['first']}, one of three {share['any']}")
        print(f"  no suggestion {share['none']}; no correction by the annotator {share['uncorrected']}")
        spans = gedprep.evaluate(table, corrected=fixed, keep_unusable=True, bootstrap=0, jobs=1)["spans"]
        print("  --fix, spans: " + ", ".join(f"{name} {spans[name]:.2%}" for name in ("precision", "recall", "f05")))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
