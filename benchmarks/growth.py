"""Each stage's time and memory at a usual size and at ten times that, of which the manual shows the main ones.

    python benchmarks/growth.py CORPORA [text] [detector] [speech]

It needs an idle machine for about half an hour. The usual text is W&I train; nine more copies have their words
swapped for others of like frequency, so that no cache gains from them. The usual speech is the 60 TIMIT utterances.
"""

import csv
import os
import random
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow as pa
from measuring import GEDPREP, measure, print_table, wi_train
from speech import timit

import gedprep

SIZES = ("word_size", "character_size", "character_lstm_size", "character_output_size", "lstm_size", "hidden_size")
# So that the rows' share of the time and memory is as large as it can be.
SMALLEST = " ".join(f"--set={setting}" for setting in ("lm_weight=0", "batch_size=512", *map("{}=4".format, SIZES)))
ESSAY_SENTENCES = 12
STAGES = {
    "text": {
        "`label`, parallel text": "label --source source.txt --corrected corrected.txt -o t.parquet",
        "`export --to m2`": "export t.parquet --to m2 -o t.m2",
        "`label`, typed M2": "label t.m2 -o m2.parquet",
        "`inspect`": "inspect t.m2",
        "`export --to tsv`": "export t.parquet --to tsv -o t.tsv",
        "`export --to hf`": "export t.parquet --to hf -o dataset",
        "`export --to chat`": "export t.parquet --to chat -o chat.jsonl",
        "`enrich syntax --engine spacy`": "enrich syntax t.parquet --engine spacy -o out.parquet",
        "`enrich ngrams --self`": "enrich ngrams t.parquet --self -o out.parquet",
        "`count`": "count corrected.txt -o store",
        "`enrich ngrams --counts`, one store": "enrich ngrams t.parquet --counts c=../1/store -o out.parquet",
        "`build-lm`": "build-lm store -o model.arpa",
        "`enrich ngrams --kenlm`, one model": "enrich ngrams t.parquet --kenlm k=../1/model.arpa -o out.parquet",
        "`enrich complexity`": "enrich complexity t.parquet -o out.parquet",
        "`split --folds 10`": "split t.parquet --folds 10 -o out.parquet",
        "`combine --dedupe --without`": "combine t.parquet m2.parquet --dedupe --without ../dev.parquet -o out.parquet",
        "`corrupt`": "corrupt corrected.txt --no-tokenize --like ../dev.parquet -o out.parquet",
        "`corrupt`, built-in errors": "corrupt corrected.txt --no-tokenize -o out.parquet",
        "`vote`, three annotators": "vote thrice.parquet -o out.parquet",
        "`combine --join`": "combine t.parquet --join sheet.csv -o joined.parquet",
        "`stats`": "stats t.parquet",
        "`stats --by`": "stats joined.parquet --by level",
        "`show`, a word that is not there": "show t.parquet --word zzzz",
        "`report`": "report t.parquet -o report.html",
    },
    "detector": {
        "`train`, one epoch": f"train tokens.parquet -o model --preset rei2017 --set epochs=1 {SMALLEST}",
        "`predict`": "predict ../1/model tokens.parquet -o predicted.parquet",
        "`evaluate`": "evaluate predicted.parquet --allow-training-rows",
        "`compare`": "compare tokens.parquet predicted.parquet the.tsv --allow-training-rows",
        "`audit`": "audit doubted.parquet -o audit.csv",
        "`check`, a tenth of the text as essays": "check ../1/model essays --json",
    },
    "speech": {
        "`enrich timing`": "enrich timing spoken.parquet -o timed.parquet",
        "`enrich prosody`": "enrich prosody timed.parquet -o out.parquet",
        "`transcribe` with `whisper-tiny`, 10 clips": "transcribe few.csv --model openai/whisper-tiny -o heard.parquet",
        "`transfer`": "transfer spoken.parquet --onto timed.parquet -o out.parquet",
        "`transcripts merge`": "transcripts merge twice.csv -o merged.csv",
        "`transcripts compare`": "transcripts compare twice.csv --reference spoken.csv",
    },
}


def swaps(sentences, copies):
    """For each copy, the words that replace others. The first copy and the commonest words stay as they are."""
    ranked = [
        word for word, _ in Counter(word for words in sentences for word in words).most_common() if word.isalpha()
    ]
    for copy in range(copies):
        chance, swap = random.Random(copy), {}
        for start in range(100, len(ranked) if copy else 0, 50):
            band = ranked[start : start + 50]
            swap |= zip(band, chance.sample(band, len(band)), strict=True)
        yield swap


def text(corpora, copies):
    folder = gedprep.export(gedprep.label(wi_train(corpora)), "parallel", to="parallel")
    sides = [[line.split() for line in (folder / name).open()] for name in ("source.txt", "corrected.0.txt")]
    every = list(swaps([*sides[0], *sides[1]], copies))
    for name, side in zip(("source.txt", "corrected.txt"), sides, strict=True):
        lines = (" ".join(swap.get(word, word) for word in line) + "\n" for swap in every for line in side)
        Path(name).write_text("".join(lines))
    numbers = range(1, copies * len(sides[0]) + 1)
    Path("sheet.csv").write_text("id,level\n" + "".join(f"source:{at},{'ABC'[at % 3]}\n" for at in numbers))
    corrected = ["corrected.txt", shutil.copy("corrected.txt", "same.txt"), shutil.copy("source.txt", "idle.txt")]
    gedprep.label(source="source.txt", corrected=corrected, output="thrice.parquet")


def detector(corpora, copies):
    rows = list(gedprep.label(wi_train(corpora)).rows(["tokens", "labels"]))
    Path("essays").mkdir()
    with Path("tokens.tsv").open("w") as gold, Path("the.tsv").open("w") as system:
        for copy, swap in enumerate(swaps([row["tokens"] for row in rows], copies)):
            for number, row in enumerate(rows):
                tokens = [swap.get(token, token) for token in row["tokens"]]
                for stream, labels in ((gold, row["labels"]), (system, [token == "the" for token in tokens])):
                    print(*map("{}\t{:d}\n".format, tokens, labels), sep="", file=stream)
                if number < len(rows) // 10:
                    with Path(f"essays/{copy}-{number // ESSAY_SENTENCES}.txt").open("a") as essay:
                        print(*tokens, file=essay)
    table = gedprep.label("tokens.tsv", "tokens.parquet").to_arrow()
    # `audit` refuses a model's own training rows, so chance stands in for one.
    tokens = table["tokens"].combine_chunks()
    chances = pa.ListArray.from_arrays(tokens.offsets, np.random.default_rng(0).random(len(tokens.values), np.float32))
    gedprep.open_table(table.append_column("probabilities", chances)).save("doubted.parquet")


def speech(corpora, copies):
    rows = []
    for copy in range(copies):
        for number, (audio, words, _) in enumerate(timit(corpora)):
            name, said = shutil.copy(audio, f"{copy}-{number}.wav"), " ".join(words)
            rows.append({"audio": name, "annotator": "a", "source": said, "corrected": f"{said} now"})
    misheard = [row | {"annotator": "b", "source": row["corrected"]} for row in rows]
    for name, sheet_rows in {"spoken.csv": rows, "twice.csv": rows + misheard, "few.csv": rows[::6]}.items():
        with Path(name).open("w") as stream:
            writer = csv.DictWriter(stream, rows[0])
            writer.writeheader()
            writer.writerows(sheet_rows)
    gedprep.label("spoken.csv", "spoken.parquet", policy="speech")


def rows_of(part, corpora):
    for copies in (1, 10):
        with chdir(str(copies)):
            part(corpora, copies)
    for name, command in STAGES[part.__name__].items():
        costs = []
        for copies in (1, 10):
            with chdir(str(copies)):
                costs.append(measure(*GEDPREP, *shlex.split(command)))
        (seconds, memory, _), (more_seconds, more_memory, _) = costs
        times = f"{seconds:.1f} s", f"{more_seconds:.1f} s"
        yield name, *times, f"{memory:,.0f} MB", f"{more_memory:,.0f} MB"


def main(corpora, *names):
    parts = {part.__name__: part for part in (text, detector, speech)}
    corpora = Path(corpora).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for copies in ("1", "10"):
            Path(copies).mkdir()
        gedprep.label(sorted(corpora.glob("wi/*.dev.gold.bea19.m2")), "dev.parquet")
        rows = (row for name in names or parts for row in rows_of(parts[name], corpora))
        print_table(["Stage", "Time", "Ten times", "Memory", "Ten times"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
