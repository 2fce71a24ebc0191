"""A detector around any model that gives logits for subwords."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gedprep.detect.detector import Detector, Outputs, by_row, softmax
from gedprep.detect.subwords import SubwordSplitter
from gedprep.table import Row


@dataclass(kw_only=True, eq=False, repr=False)
class SubwordClassifier(Detector):
    splitter: SubwordSplitter
    # The number of our class for each of the model's labels.
    label_classes: Sequence[int]
    batch_tokens: int

    @abstractmethod
    def subword_outputs(
        self, batches: Sequence[tuple[np.ndarray, np.ndarray]], layers: Sequence[int]
    ) -> Iterable[Sequence[np.ndarray]]:
        """For each matrix of ids with its mask: the logits, as sentences by subwords by labels, and then any states."""

    def outputs(self, rows: Sequence[Row], layers: Sequence[int] = ()) -> list[Outputs]:
        batches, places, counts = self.splitter.reading(self.splitter.split_rows(rows), self.batch_tokens)
        joined = (np.concatenate(arrays, -1) for arrays in self.subword_outputs(batches, layers))
        subwords = np.concatenate([batch.reshape(-1, batch.shape[-1]) for batch in joined])
        # After a linear layer, the mean of logits is what the mean of states gave in training.
        logits, states = np.hsplit(_means(subwords, places, counts), [len(self.label_classes)])
        folded = softmax(logits) @ np.eye(self.classes, dtype=np.float32)[list(self.label_classes)]
        lengths = [len(row["tokens"]) for row in rows]
        return list(map(Outputs, by_row(folded, lengths), by_row(states, lengths)))


def _means(subwords: np.ndarray, places: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of each token's subwords. Most have only one, so this is much quicker than `np.add.reduceat`."""
    firsts = counts.cumsum() - counts
    means = subwords[places[firsts]]
    for token in np.flatnonzero(counts > 1):
        means[token] = subwords[places[firsts[token] : firsts[token] + counts[token]]].mean(0)
    return means
