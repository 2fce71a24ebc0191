"""A detector around any model that gives logits for word pieces."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gedprep.detect.detector import Detector, by_row, softmax
from gedprep.detect.pieces import PieceSplitter
from gedprep.table import Row


@dataclass(kw_only=True, eq=False, repr=False)
class PieceClassifier(Detector):
    splitter: PieceSplitter
    # The number of our class for each of the model's labels.
    label_classes: Sequence[int]
    batch_tokens: int

    @abstractmethod
    def piece_logits(self, batches: Sequence[tuple[np.ndarray, np.ndarray]]) -> Iterable[np.ndarray]:
        """For each matrix of ids with its mask, an array of sentences by pieces by labels."""

    def class_probabilities(self, rows: Sequence[Row]) -> list[np.ndarray]:
        batches, places, counts = self.splitter.reading(self.splitter.split_rows(rows), self.batch_tokens)
        pieces = np.concatenate([own.reshape(-1, own.shape[-1]) for own in self.piece_logits(batches)])[places]
        # After a linear layer, the mean of logits is what the mean of states gave in training.
        logits = np.add.reduceat(pieces, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
        folded = softmax(logits) @ np.eye(self.classes, dtype=np.float32)[list(self.label_classes)]
        return by_row(folded, [len(row["tokens"]) for row in rows])
