"""An untrained detector, fitted to the vocabulary and the columns of its training rows."""

from collections.abc import Sequence
from pathlib import Path

import torch

from gedprep.core.summary import Summary
from gedprep.detect.detector import Detector
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.contextual import open_source
from gedprep.detect.models.labeller import Labeller
from gedprep.detect.models.network import Network
from gedprep.detect.models.vocabulary import Vocabulary
from gedprep.detect.models.word_vectors import read_word_vectors
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.settings import Settings
from gedprep.table import Row


def new_detector(
    settings: Settings,
    classes: int,
    features: Sequence[ColumnCode],
    objectives: Sequence[ColumnCode],
    rows: Sequence[Row],
    hardware: Hardware,
    summary: Summary,
) -> Detector:
    features, objectives = ([code.fitted(rows) for code in codes] for codes in (features, objectives))
    network: Network
    if settings.architecture == "transformer":
        from gedprep.detect.models.transformer import Transformer

        torch.manual_seed(settings.seed)
        network = Transformer(settings, classes, features, objectives)
    else:
        vocabulary = Vocabulary.of(row["tokens"] for row in rows)
        pretrained = {}
        if settings.word_vectors:
            pretrained = read_word_vectors(Path(settings.word_vectors), vocabulary.words)
            settings = settings.model_copy(update={"word_size": len(next(iter(pretrained.values())))})
            summary.notes.append(f"{len(pretrained):,} of {len(vocabulary.words):,} words have a pretrained vector")
        matrices = (row[column] for column in settings.vector_columns for row in rows)
        width = next((matrix.shape[1] for matrix in matrices if hasattr(matrix, "shape")), 0)
        source = open_source(settings, hardware, width) if settings.encoder else None
        torch.manual_seed(settings.seed)
        network = Labeller(settings, classes, features, objectives, vocabulary, source)
        for number, word in enumerate(vocabulary.words, 1):
            if word in pretrained:
                network.words.weight.data[number] = torch.from_numpy(pretrained[word])
    return Detector(network.to(hardware.device), settings, classes, hardware, SeenRows(set(), set(), set()))
