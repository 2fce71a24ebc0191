"""gedprep beside Harper, on essays as learners typed them. For the times, run it on an idle machine.

    npm install --prefix HARPER harper.js@2.10.0
    python benchmarks/checkers.py [MODEL...] --harper HARPER --essays CORPORA/wi/A.dev.json CORPORA/wi/B.dev.json

A mark is right if it touches an annotator's edit, and an edit is found if a mark touches it. Harper's advice on style
is left out. Each checker is loaded first, and then given one essay at a time.
"""

import argparse
import json
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import median

from measuring import print_table
from spacing import read_essays

import gedprep

HEADINGS = ["Checker", "Marks", "P", "R", "F0.5", "First suggestions that are the annotator's", "Median time an essay"]


def harper_results(folder, texts):
    """For each text, its marks as (start, end, suggestions), and the seconds that they took."""
    command = ["node", Path(__file__).with_name("harper.mjs"), folder]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))


def gedprep_results(model, texts):
    detector = gedprep.load_detector(model)
    detector.check("A text.")
    for text in texts:
        started = time.perf_counter()
        findings = detector.check(text, lang="en")
        yield [(finding.start, finding.end, finding.suggestions) for finding in findings], time.perf_counter() - started


def touches(text, mark, edit):
    """They share a character, or the edit is an insertion with nothing but spaces between it and the mark."""
    if edit[0] < edit[1]:
        return mark[0] < edit[1] and edit[0] < mark[1]
    return not (text[mark[1] : edit[0]] + text[edit[1] : mark[0]]).strip(" ")


def suggests(text, mark, edit):
    """Whether its first suggestion gives the same words as the edit, which may have other bounds or no correction."""
    if not mark[2] or edit[2] is None:
        return False
    suggested, corrected = text[: mark[0]] + mark[2][0] + text[mark[1] :], text[: edit[0]] + edit[2] + text[edit[1] :]
    return suggested.split() == corrected.split()


def scores(essays, results):
    counts, times = Counter(), []
    for (text, edits), (marks, seconds) in zip(essays, results, strict=True):
        times.append(seconds)
        counts.update(marks=len(marks), edits=len(edits))
        counts["right"] += sum(any(touches(text, mark, edit) for edit in edits) for mark in marks)
        for edit in edits:
            touching = [mark for mark in marks if touches(text, mark, edit)]
            counts["found"] += bool(touching)
            counts["suggested"] += any(suggests(text, mark, edit) for mark in touching)
    precision, recall = counts["right"] / max(counts["marks"], 1), counts["found"] / counts["edits"]
    f05 = 1.25 * precision * recall / (0.25 * precision + recall) if recall else 0
    shares = (f"{100 * share:.1f}" for share in (precision, recall, f05))
    return f"{counts['marks']:,}", *shares, f"{counts['suggested']:,}", f"{1000 * median(times):,.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--harper", help="the folder in which harper.js was installed")
    parser.add_argument("--essays", nargs="+", required=True, help="W&I's or FCE's JSON files")
    options = parser.parse_args()
    essays = read_essays(options.essays)
    texts = [text for text, _ in essays]
    print(f"{len(essays)} essays, with {sum(len(edits) for _, edits in essays):,} edits")
    checkers = [("Harper", harper_results, options.harper)] if options.harper else []
    checkers += [(model, gedprep_results, model) for model in options.models]
    print_table(HEADINGS, ((name, *scores(essays, results(folder, texts))) for name, results, folder in checkers))


if __name__ == "__main__":
    main()
