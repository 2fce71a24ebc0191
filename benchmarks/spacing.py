"""The spacing rules against annotators' edits: python benchmarks/spacing.py A.dev.json B.dev.json

An annotator's spacing edit changes nothing but spaces, next to punctuation.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from gedprep.detect.essays import split_essay


def read_essays(paths):
    """Each essay's text, and its annotator's edits as (start, end, correction)."""
    essays = (json.loads(line) for path in paths for line in Path(path).read_bytes().splitlines())
    return [(essay["text"], [edit[:3] for edit in essay["edits"][0][1]]) for essay in essays]


def is_spacing_edit(text, start, end, correction):
    if correction is None or "\n" in text[start:end] + correction:
        return False
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    written, corrected = before + text[start:end] + after, before + correction + after
    beside_marks = [re.findall(r" *[^\w\s'’-] *", version) for version in (written, corrected)]
    return written.replace(" ", "") == corrected.replace(" ", "") and beside_marks[0] != beside_marks[1]


def touch(first, second):
    return first[0] <= second[1] and second[0] <= first[1]


def main(paths):
    counts = Counter()
    for text, edits in read_essays(paths):
        gold = [edit for edit in edits if is_spacing_edit(text, *edit)]
        errors = split_essay(text, "en").spacing
        counts.update(essays=1, edits=len(edits), spacing_edits=len(gold), findings=len(errors))
        counts["edits_found"] += sum(any(touch(edit, error) for error in errors) for edit in gold)
        counts["at_spacing_edit"] += sum(any(touch(edit, error) for edit in gold) for error in errors)
        counts["at_any_edit"] += sum(any(touch(edit, error) for edit in edits) for error in errors)
    print(dict(counts))
    print(f"precision {counts['at_spacing_edit'] / counts['findings']:.1%}")
    print(f"precision, counting any edit at the mark {counts['at_any_edit'] / counts['findings']:.1%}")
    print(f"recall {counts['edits_found'] / counts['spacing_edits']:.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
