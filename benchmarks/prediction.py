"""Time `predict` against a plain fp32 `transformers` loop with the same weights.

    python benchmarks/prediction.py MODEL TABLE

MODEL is a binary model of the transformer preset, without features. Both times include loading it.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

import gedprep

BATCH_SIZE = 32
POOLED_PIECES = {"first": slice(1), "last": slice(-1, None), "mean": slice(None)}


def plain_loop(model: Path, table: Path) -> pa.Table:
    tokenizer = AutoTokenizer.from_pretrained(model / "encoder", add_prefix_space=True)
    network = AutoModelForTokenClassification.from_config(AutoConfig.from_pretrained(model / "encoder")).eval()
    saved = load_file(model / "weights.safetensors")
    network.base_model.load_state_dict({name: saved[f"encoder.{name}"] for name in network.base_model.state_dict()})
    network.classifier.load_state_dict({name: saved[f"heads.0.{name}"] for name in ("weight", "bias")})
    card = json.loads((model / "model.json").read_text())
    pooled = POOLED_PIECES[card["settings"]["piece_pooling"]]
    rows = gedprep.open_table(table).to_arrow()
    sentences, predictions = rows["tokens"].to_pylist(), []
    for start in range(0, len(sentences), BATCH_SIZE):
        batch = sentences[start : start + BATCH_SIZE]
        encoded = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
        with torch.inference_mode():
            logits = network(**encoded).logits
        for row, tokens in enumerate(batch):
            # The output layer is linear, so pooling its logits is the same as pooling its inputs.
            spans = (slice(*encoded.word_to_tokens(row, word)) for word in range(len(tokens)))
            words = torch.stack([logits[row, span][pooled].mean(0) for span in spans])
            predictions.append((words.softmax(-1)[:, 1] >= card["threshold"]).int().tolist())
    return rows.append_column("predictions", pa.array(predictions))


def measure(name: str, run: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    predicted = run()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    f05 = gedprep.evaluate(predicted, bootstrap=0)["f05"]
    print(f"{name:16} {wall:7.1f} s, {cpu:7.1f} CPU s, F0.5 {100 * f05:.2f}", flush=True)
    return wall, cpu


def main(model: Path, table: Path) -> None:
    print(f"{len(gedprep.open_table(table)):,} rows, {torch.get_num_threads()} threads")
    with tempfile.TemporaryDirectory() as scratch:
        ours = measure("gedprep predict", lambda: gedprep.predict(model, table, f"{scratch}/p.parquet", device="cpu"))
    plain = measure("plain fp32 loop", lambda: plain_loop(model, table))
    print(f"speed-up: {plain[0] / ours[0]:.1f} by the clock, {plain[1] / ours[1]:.1f} in CPU time")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
