"""The sequence labeller of Rei (2017), with the contextual vectors of Bell et al. (2019)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from gedprep.detect.columns import ColumnCode
from gedprep.detect.contextual import VectorSource
from gedprep.detect.corpus import Row
from gedprep.detect.network import Example, Network, summed_cross_entropy, tanh_head
from gedprep.detect.settings import Settings
from gedprep.detect.vocabulary import UNKNOWN, Vocabulary


class _Inputs(NamedTuple):
    tokens: Sequence[str]
    words: np.ndarray
    vectors: torch.Tensor | None


class BiLSTM(nn.Module):
    """Reads sequences that lie end to end in one matrix, and returns each direction's states in the same layout.

    Two LSTMs over padded rows give what one over packed rows gives, and on a CPU only padded rows are fast.
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward, self.backward = nn.LSTM(inputs, size), nn.LSTM(inputs, size)

    def forward(self, items: torch.Tensor, lengths: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        starts = np.cumsum(lengths) - lengths
        # A sequence is padded with its last item; the states there are not used.
        steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(owners)) - starts[owners]

        def run(lstm: nn.LSTM, read: np.ndarray, times: np.ndarray) -> torch.Tensor:
            padded = items.index_select(0, torch.from_numpy(read.ravel()).to(items.device))
            states = lstm(padded.unflatten(0, read.shape))[0].flatten(0, 1)
            return states.index_select(0, torch.from_numpy(times * len(lengths) + owners).to(items.device))

        return (
            run(self.onward, starts + steps, positions),
            run(self.backward, starts + lengths - 1 - steps, lengths[owners] - 1 - positions),
        )


class LayerMix(nn.Module):
    """ELMo's learned, scaled mean of layers that lie side by side."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        layers = vectors.unflatten(1, (len(self.shares), -1))
        return (layers * (self.scale * self.shares.softmax(0))[:, None]).sum(1)


class Labeller(Network):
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
        inputs = settings.word_size + settings.character_output_size + self.feature_size + contextual.get("input", 0)
        self.lstm = BiLSTM(inputs, settings.lstm_size)
        self.heads = nn.ModuleList(
            tanh_head(2 * settings.lstm_size + contextual.get("output", 0), settings.hidden_size, outputs)
            for outputs in (classes, *(code.output_size for code in objectives))
        )
        self.lm_words = min(settings.lm_words, len(vocabulary.words))
        self.lm_heads = nn.ModuleList(
            tanh_head(settings.lstm_size, settings.hidden_size, self.lm_words + 1) for _ in range(2)
        )
        self._initialise()

    def _initialise(self) -> None:
        for name, parameter in self.named_parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
            elif "bias" in name:
                nn.init.zeros_(parameter)
            # As in TensorFlow, an LSTM has one bias, and its forget gates start at 1.
            if "bias_hh" in name:
                parameter.requires_grad_(False).chunk(4)[1].fill_(1)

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
        inputs = [self.words(words), spellings, *self.feature_vectors(batch)]
        outputs: list[torch.Tensor] = []
        if self.source:
            vectors = self.mix(torch.cat([example.inputs.vectors for example in batch]).to(self.device))
            (inputs if self.settings.integration == "input" else outputs).append(vectors)
        joined = torch.cat([part.to(spellings.dtype) for part in inputs], -1)
        onward, backward = map(self._dropout, self.lstm(self._dropout(joined), lengths))
        states = torch.cat([onward, backward, *(self._dropout(part.to(onward.dtype)) for part in outputs)], -1)
        if not (self.training and self.settings.lm_weight):
            return states, 0.0
        return states, self.settings.lm_weight * self._lm_loss(onward, backward, words, lengths)

    def _dropout(self, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.dropout(values, self.settings.dropout, self.training)

    def _spellings(self, tokens: list[str]) -> torch.Tensor:
        """Each distinct token is read once, and short ones apart from long ones."""
        distinct = sorted(dict.fromkeys(tokens), key=len)
        short = (3 * len(distinct) + 3) // 4
        ends = []
        for group in filter(None, (distinct[:short], distinct[short:])):
            spelt = [self.vocabulary.character_ids(token) for token in group]
            lengths = np.array([len(ids) for ids in spelt])
            characters = self.characters(torch.tensor([id for ids in spelt for id in ids], device=self.device))
            onward, backward = self.character_lstm(characters, lengths)
            after = np.cumsum(lengths)
            ends.append(torch.cat([onward[self.joined([after - 1])], backward[self.joined([after - lengths])]], -1))
        place = {token: number for number, token in enumerate(distinct)}
        places = torch.tensor([place[token] for token in tokens], device=self.device)
        return self.character_output(torch.cat(ends)).tanh().index_select(0, places)

    def _lm_loss(
        self, onward: torch.Tensor, backward: torch.Tensor, words: torch.Tensor, lengths: np.ndarray
    ) -> torch.Tensor:
        targets = words.masked_fill(words > self.lm_words, UNKNOWN)
        followed = self.joined([np.delete(np.arange(len(words)), np.cumsum(lengths) - 1)])
        next_word = summed_cross_entropy(self.lm_heads[0](onward[followed]), targets[followed + 1])
        previous_word = summed_cross_entropy(self.lm_heads[1](backward[followed + 1]), targets[followed])
        return next_word + previous_word
