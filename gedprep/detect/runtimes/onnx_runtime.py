"""Running an ONNX export, without torch."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from loky import cpu_count
from tokenizers import Tokenizer

from gedprep.core.errors import GedprepError
from gedprep.detect.cards import checking_damage, described
from gedprep.detect.context import Context
from gedprep.detect.essays import model_languages
from gedprep.detect.runtimes.subword_classifier import SubwordClassifier
from gedprep.detect.subwords import Layout, SubwordSplitter
from gedprep.text.tokenizer import blank_pipeline

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
OUTPUTS = ["logits", "states"]
_BATCH_TOKENS = 256


@dataclass(kw_only=True, eq=False, repr=False)
class OnnxDetector(SubwordClassifier):
    session: Any

    def subword_outputs(
        self, batches: Sequence[tuple[np.ndarray, np.ndarray]], layers: Sequence[int]
    ) -> Iterable[Sequence[np.ndarray]]:
        def run(batch: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
            # The graph has the suggester's layers as its second output.
            return self.session.run(OUTPUTS[: 1 + bool(layers)], {"input_ids": batch[0], "attention_mask": batch[1]})

        # A small batch to each core is faster than each batch spread over all of them.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        with ThreadPoolExecutor((int(limit) if limit.isdecimal() else 0) or cpu_count()) as threads:
            return list(threads.map(run, batches))


def load_onnx(folder: Path, card: dict[str, Any], device: str) -> OnnxDetector:
    if device not in ("auto", "cpu"):
        raise GedprepError(
            f"an ONNX export runs on the CPU, not on {device}; for a GPU, use the model that it came from"
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Batches differ in shape, so a plan of memory for each shape would only pile up.
    options.enable_mem_pattern = False
    with checking_damage(folder), ThreadPoolExecutor(1) as thread:
        # The graph takes about as long to load as the rules that cut text into tokens.
        opening = thread.submit(onnxruntime.InferenceSession, folder / GRAPH, options, ["CPUExecutionProvider"])
        about = described(folder, card)
        blank_pipeline(model_languages(about["record"])[0])
        try:
            backend, session = Tokenizer.from_file(str(folder / TOKENIZER)), opening.result()
        except Exception as error:  # Neither library has a narrower base class for its errors.
            raise ValueError(error) from None
        return OnnxDetector(
            **about,
            session=session,
            splitter=SubwordSplitter(backend, Layout(**card["layout"])),
            label_classes=card["label_classes"],
            context=Context(card["context"], card.get("passage", 0)),
            precision=card["precision"],
            batch_tokens=_BATCH_TOKENS,
            libraries=("onnxruntime", "tokenizers"),
        )
