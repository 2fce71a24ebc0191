"""One epoch of the `transformer` preset, beside Hugging Face's `Trainer` on the same rows and encoder.

    python benchmarks/training.py TRAIN DEV [ENCODER] [ROWS]

The peer is the usual recipe for token classification, with the preset's rate, schedule and batch size, and bfloat16
where gedprep uses it. Each run is a process of its own, which also scores DEV. Neither learns suggestions.
"""

import os
import resource
import sys
import tempfile
import time

import pyarrow as pa
import pyarrow.parquet as pq
from measuring import GEDPREP, measure, print_table

import gedprep
from gedprep.detect.settings import resolve_settings

IGNORED = -100


def plain_trainer(train, dev, encoder, output):
    import torch
    import transformers

    from gedprep.detect.hardware import Hardware

    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)

    def examples(table):
        for row in pq.read_table(table).to_pylist():
            encoded = tokenizer(row["tokens"], is_split_into_words=True, truncation=True)
            words = encoded.word_ids()
            firsts = [None if word == earlier else word for earlier, word in zip([None, *words], words, strict=False)]
            yield {**encoded, "labels": [IGNORED if word is None else row["labels"][word] for word in firsts]}

    preset, hardware = resolve_settings("transformer", {}), Hardware.choose("auto")
    arguments = transformers.TrainingArguments(
        "trainer",
        per_device_train_batch_size=preset.batch_size,
        per_device_eval_batch_size=preset.batch_size,
        learning_rate=preset.learning_rate,
        weight_decay=preset.weight_decay,
        warmup_steps=0.06,
        num_train_epochs=1,
        bf16=hardware.bf16,
        use_cpu=hardware.device.type == "cpu",
    )
    trainer = transformers.Trainer(
        transformers.AutoModelForTokenClassification.from_pretrained(encoder),
        arguments,
        transformers.DataCollatorForTokenClassification(tokenizer),
        list(examples(train)),
    )
    trainer.train()
    logits, labels, _ = trainer.predict(list(examples(dev)))
    shares = torch.from_numpy(logits).softmax(-1)[..., 1].numpy()
    probabilities = [row[its != IGNORED] for row, its in zip(shares, labels, strict=True)]
    table = pq.read_table(dev).append_column("probabilities", pa.array(probabilities))
    pq.write_table(table.append_column("predictions", pa.array([(row >= 0.5) * 1 for row in probabilities])), output)


def seconds(*command):
    """On the clock, and of CPU."""
    before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    measure(*command, watch_memory=False)
    return time.perf_counter() - before[0], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before[1]


def main(train, dev, encoder="distilbert/distilroberta-base", rows="4000"):
    tables = gedprep.open_table(train).to_arrow()[: int(rows)], gedprep.open_table(dev).to_arrow()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        train, dev = (gedprep.open_table(rows).save(f"{at}.parquet").path for at, rows in enumerate(tables))
        settings = "--set=epochs=1", "--set=suggestions=false"
        times = {
            "gedprep": seconds(*GEDPREP, "train", train, "--dev", dev, "--encoder", encoder, *settings, "-o", "model"),
            "Trainer": seconds(sys.executable, __file__, "--plain", train, dev, encoder, "Trainer.parquet"),
        }
        gedprep.predict("model", dev, "gedprep.parquet")
        lines = []
        for name, (clock, cpu) in times.items():
            score = gedprep.evaluate(f"{name}.parquet", bootstrap=0)["probabilities"]["average_precision"]
            lines.append([name, f"{clock:.0f} s", f"{cpu:.0f} s", f"{times['Trainer'][1] / cpu:.1f} ×", f"{score:.2%}"])
        print_table(["", "Time", "CPU time", "Speed-up", "Average precision on dev"], lines)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    plain_trainer(*sys.argv[2:]) if sys.argv[1] == "--plain" else main(*sys.argv[1:])
