"""The sequence labeller of Rei (2017), with the contextual vectors of Bell et al. (2019)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.contextual import VectorSource
from gedprep.detect.models.dropout import Dropout
from gedprep.detect.models.network import Example, Network, tanh_head
from gedprep.detect.models.recurrent import BiLSTM
from gedprep.detect.models.shapes import on_padded, padded
from gedprep.detect.models.vocabulary import UNKNOWN, Vocabulary
from gedprep.detect.settings import Settings
from gedprep.table import Row


class _Inputs(NamedTuple):
    tokens: Sequence[str]
    words: np.ndarray
    vectors: torch.Tensor | None


class _WordLoss(torch.autograd.Function):
    """An output layer and its summed cross-entropy, with few passes over the logits, a step's largest matrix."""

    @staticmethod
    def forward(context: Any, hidden: torch.Tensor, weights: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        gradient = (hidden @ weights.T).softmax(-1, dtype=hidden.dtype)
        right = gradient.gather(1, targets[:, None])
        gradient.scatter_(1, targets[:, None], right - 1)
        context.save_for_backward(gradient @ weights, gradient.T @ hidden)
        return -right.float().clamp(min=1e-30).log().sum()

    @staticmethod
    def backward(context: Any, *scales: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return *(gradient * scales[0] for gradient in context.saved_tensors), None


def word_loss(head: Any, states: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    # The bias is the weight of one more input, which is always 1. Rows of zeros have no target, and move no weight.
    hidden = padded(nn.functional.pad(on_padded(head[:-1], states), (0, 1), value=1))
    weights = torch.cat([head[-1].weight, head[-1].bias[:, None]], 1)
    return _WordLoss.apply(hidden, weights.to(hidden.dtype), targets)


class LayerMix(nn.Module):
    """ELMo's learned, scaled mean of layers that lie side by side."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        layers = vectors.unflatten(1, (len(self.shares), -1))
        return (layers * (self.scale * self.shares.softmax(0))[:, None]).sum(1)


class SequenceLabeller(Network):
    def __init__(
        self,
        settings: Settings,
        classes: int,
        features: Sequence[ColumnCode],
        objectives: Sequence[ColumnCode],
        vocabulary: Vocabulary,
        source: VectorSource | None,
    ) -> None:
        super().__init__(features, objectives)
        self.settings, self.vocabulary, self.source = settings, vocabulary, source
        self.words = nn.Embedding(len(vocabulary.words) + 1, settings.word_size, sparse=True)
        self.characters = nn.Embedding(len(vocabulary.characters) + 1, settings.character_size)
        self.character_lstm = BiLSTM(settings.character_size, settings.character_lstm_size)
        self.character_output = nn.Linear(2 * settings.character_lstm_size, settings.character_output_size)
        self.mix = LayerMix(source.mixed_layers) if source and source.mixed_layers > 1 else nn.Identity()
        contextual = {settings.integration: source.size // source.mixed_layers} if source else {}
        inputs = settings.word_size + settings.character_output_size + self.feature_size
        self.lstm = BiLSTM(inputs, settings.lstm_size, contextual.get("input", 0))
        self.dropout = Dropout(settings.dropout)
        self.heads = nn.ModuleList(
            tanh_head(2 * settings.lstm_size + contextual.get("output", 0), settings.hidden_size, outputs)
            for outputs in (classes, *(code.output_size for code in objectives))
        )
        self.lm_words = min(settings.lm_words, len(vocabulary.words))
        self.lm_heads = nn.ModuleList(
            tanh_head(settings.lstm_size, settings.hidden_size, self.lm_words + 1) for _ in range(2)
        )
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Embedding):
                nn.init.xavier_uniform_(layer.weight)
            if isinstance(layer, nn.Linear):
                nn.init.zeros_(layer.bias)

    def prepare(self, rows: Sequence[Row], keep: bool) -> list[_Inputs]:
        vectors = self.source.vectors(rows, keep) if self.source else [None] * len(rows)
        return [
            _Inputs(row["tokens"], self.vocabulary.word_ids(row["tokens"]), own)
            for row, own in zip(rows, vectors, strict=True)
        ]

    def states(self, batch: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor | float]:
        lengths = np.array([example.length for example in batch])
        words = self.joined([example.inputs.words for example in batch])
        if self.training:
            forgotten = torch.rand(len(words), device=self.device) < self.settings.singleton_dropout
            words = words.masked_fill(forgotten & (words >= self.vocabulary.first_singleton), UNKNOWN)
        spellings = self._spellings([token for example in batch for token in example.inputs.tokens])
        # Features get no dropout: each is one number or flag, which no other stands in for.
        learnt = self.dropout(torch.cat([self.words(words), spellings.float()], -1))
        inputs = torch.cat([learnt, *self.feature_vectors(batch)], -1)
        contextual = {}
        if self.source:
            vectors = self.mix(torch.cat([example.inputs.vectors for example in batch]).to(self.device))
            contextual[self.settings.integration] = self.dropout(vectors.to(spellings.dtype))
        projected = self.lstm.project(inputs, contextual.pop("input", None))
        onward, backward = map(self.dropout, self.lstm(projected, np.arange(len(words)), lengths))
        states = torch.cat([onward, backward, *(vectors.float() for vectors in contextual.values())], -1)
        if not (self.training and self.settings.lm_weight):
            return states, 0.0
        return states, self.settings.lm_weight * self._lm_loss(onward, backward, words, lengths)

    def _spellings(self, tokens: list[str]) -> torch.Tensor:
        """Each distinct token is read once, and each distinct character projected once."""
        place = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
        spelt = [self.vocabulary.character_ids(token) for token in place]
        lengths = np.array([len(ids) for ids in spelt])
        alphabet, items = np.unique([id for ids in spelt for id in ids], return_inverse=True)
        projected = self.character_lstm.project(self.characters(self.joined([alphabet])))
        onward, backward = self.character_lstm(projected, items, lengths)
        after = np.cumsum(lengths)
        ends = torch.cat([onward[self.joined([after - 1])], backward[self.joined([after - lengths])]], -1)
        places = self.joined([np.array([place[token] for token in tokens])])
        return self.character_output(padded(ends)).tanh().index_select(0, places)

    def _lm_loss(
        self, onward: torch.Tensor, backward: torch.Tensor, words: torch.Tensor, lengths: np.ndarray
    ) -> torch.Tensor:
        targets = words.masked_fill(words > self.lm_words, UNKNOWN)
        followed = self.joined([np.delete(np.arange(len(words)), np.cumsum(lengths) - 1)])
        next_word = word_loss(self.lm_heads[0], onward[followed], targets[followed + 1])
        previous_word = word_loss(self.lm_heads[1], backward[followed + 1], targets[followed])
        return next_word + previous_word
