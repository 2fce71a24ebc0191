"""The detector that a run starts with: a new one, fitted to its rows' words and columns, or a trained one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from gedprep.core.classes import scheme_of
from gedprep.core.files import checked_path
from gedprep.core.summary import Summary
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.contextual import open_source
from gedprep.detect.models.labeller import SequenceLabeller
from gedprep.detect.models.network import Network
from gedprep.detect.models.vocabulary import Vocabulary
from gedprep.detect.models.word_vectors import read_word_vectors
from gedprep.detect.runtimes.model_folder import load_model
from gedprep.detect.runtimes.own_network import NetworkDetector
from gedprep.detect.settings import Settings
from gedprep.detect.training.spool import Spool
from gedprep.text.tokenizer import plain_letters


def new_detector(
    settings: Settings,
    class_names: tuple[str, ...],
    features: Sequence[ColumnCode],
    objectives: Sequence[ColumnCode],
    rows: Spool,
    hardware: Hardware,
    summary: Summary,
) -> NetworkDetector:
    features, objectives = ([_fitted(code, rows) for code in codes] for codes in (features, objectives))
    network: Network
    if settings.architecture == "transformer":
        from gedprep.detect.models.transformer import Transformer

        torch.manual_seed(settings.seed)
        network = Transformer(settings, len(class_names), features, objectives)
    else:
        vocabulary = Vocabulary.of(list(map(plain_letters, row["tokens"])) for row in rows.rows("tokens"))
        pretrained = {}
        if settings.word_vectors:
            pretrained = read_word_vectors(checked_path(settings.word_vectors), vocabulary.words)
            settings = settings.model_copy(update={"word_size": len(next(iter(pretrained.values())))})
            summary.notes.append(f"{len(pretrained):,} of {len(vocabulary.words):,} words have a pretrained vector")
        matrices = (row[column] for column in settings.vector_columns for row in rows)
        width = next((matrix.shape[1] for matrix in matrices if hasattr(matrix, "shape")), 0)
        source = open_source(settings, hardware, width) if settings.encoder else None
        torch.manual_seed(settings.seed)
        network = SequenceLabeller(settings, len(class_names), features, objectives, vocabulary, source)
        for number, word in enumerate(vocabulary.words, 1):
            if word in pretrained:
                network.words.weight.data[number] = torch.from_numpy(pretrained[word])
    return NetworkDetector(network=network, settings=settings, class_names=class_names, hardware=hardware)


def continued_detector(
    model: Path,
    settings: Settings,
    class_names: tuple[str, ...],
    objectives: Sequence[ColumnCode],
    rows: Spool,
    hardware: Hardware,
    summary: Summary,
) -> NetworkDetector:
    """The saved model, with new output layers for classes and objectives that it lacks."""
    detector = load_model(model, hardware, settings)
    network = detector.network
    torch.manual_seed(settings.seed)
    # A table may lack some of the types that the model has learnt.
    has_them = scheme_of(class_names) == detector.scheme and set(class_names) <= set(detector.class_names)
    if not has_them:
        summary.notes.append(f"the output layer of {model}, for {detector.classes} classes, gave way to a new one")
        network.heads[0], detector.class_names = network.new_head(len(class_names)), class_names
    old = {(code.column, code.kind): (code, network.heads[at]) for at, code in enumerate(network.objectives, 1)}
    codes, heads = [], []
    for wanted in objectives:
        code, head = old.pop((wanted.column, wanted.kind), None) or (_fitted(wanted, rows), None)
        codes.append(replace(code, weight=wanted.weight))
        heads.append(network.new_head(code.output_size) if head is None else head)
    summary.notes += [f"the head of {model} for the objective {column} was dropped" for column, _ in old]
    network.objectives, network.heads = codes, torch.nn.ModuleList([network.heads[0], *heads])
    return detector


def _fitted(code: ColumnCode, rows: Spool) -> ColumnCode:
    return code.fitted(rows.rows("id", "tokens", "labels", code.column))
