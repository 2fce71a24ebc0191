"""A pretrained encoder, fine-tuned with an output layer on each token."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import torch
from torch import nn

from gedprep.core.errors import GedprepError
from gedprep.core.files import local_name
from gedprep.core.summary import log
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.dropout import replace_dropout
from gedprep.detect.models.encoders import HuggingFaceSplitter, load_config, load_encoder, trained_head
from gedprep.detect.models.network import Example, Network, tanh_head
from gedprep.detect.settings import Settings
from gedprep.detect.subwords import Subwords
from gedprep.table import Row

_ENCODER_FOLDER = "encoder"


class Transformer(Network):
    def __init__(
        self,
        settings: Settings,
        classes: int,
        features: Sequence[ColumnCode],
        objectives: Sequence[ColumnCode],
        saved_in: Path | None = None,
    ) -> None:
        super().__init__(features, objectives)
        name = str(saved_in / _ENCODER_FOLDER) if saved_in else local_name(settings.encoder)
        config = load_config(name)
        self.reader = HuggingFaceSplitter(name, config, settings.piece_pooling, settings.spacing)
        self.encoder = load_encoder(name, config, weights=saved_in is None)
        if saved_in is None and (head := trained_head(config)):
            as_it_is = "; to keep it, give that name to `predict` or `check` as MODEL" if "Token" in head else ""
            log.warning(f"warning: the trained head of {name} ({head}) is dropped, and a new one learnt{as_it_is}")
        if settings.gradient_checkpointing:
            if not self.encoder.supports_gradient_checkpointing:
                raise GedprepError(f"{settings.encoder} does not support gradient_checkpointing")
            # transformers has renamed it.
            enable = getattr(self.encoder, "activation_checkpointing_enable", None)
            (enable or self.encoder.gradient_checkpointing_enable)({"use_reentrant": False})
        if not settings.encoder_dropout:
            for module in self.encoder.modules():
                if isinstance(module, nn.Dropout):
                    module.p = 0.0
        self.dropout = nn.Dropout(settings.dropout)
        size = config.hidden_size + self.feature_size
        # Only through a hidden layer can a feature change what the encoder's state means.
        self.heads = nn.ModuleList(
            tanh_head(size, settings.hidden_size, outputs) if features else nn.Linear(size, outputs)
            for outputs in (classes, *(code.output_size for code in objectives))
        )
        replace_dropout(self)
        self._freeze(round(settings.frozen_share * config.num_hidden_layers), config.num_hidden_layers)

    def _freeze(self, frozen: int, depth: int) -> None:
        # Subword embeddings stay as they are: most subwords never occur in training, and would fall out of step.
        self.encoder.get_input_embeddings().requires_grad_(False)
        stacks = [part for part in self.encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
        # An encoder such as ALBERT shares one layer, and so has no lower ones to freeze.
        if frozen and stacks:
            stacks[0][:frozen].requires_grad_(False)
            getattr(self.encoder, "embeddings", nn.Identity()).requires_grad_(False)

    def prepare(self, rows: Sequence[Row], keep: bool) -> list[Subwords]:
        return self.reader.split_rows(rows)

    def cost(self, example: Example) -> int:
        return example.length and len(example.inputs.ids) + 2

    def passages(self, examples: Sequence[Example]) -> list[list[int]]:
        places = [place for place, example in enumerate(examples) if example.length]
        return [list(same) for _, same in groupby(places, lambda place: id(examples[place].inputs.ids))]

    def states(self, batch: Sequence[Example]) -> tuple[torch.Tensor, float]:
        return self.states_and_layers(batch, ())[0], 0.0

    def states_and_layers(self, batch: Sequence[Example], layers: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        read = self.reader.token_states(self.encoder, [example.inputs for example in batch], layers and [-1, *layers])
        size = self.encoder.config.hidden_size
        return torch.cat([self.dropout(read[:, :size]).float(), *self.feature_vectors(batch)], -1), read[:, size:]

    @property
    def suggestion_layers(self) -> list[int]:
        """The last knows little but whether a word is wrong; those below it, which word would fit."""
        depth = self.encoder.config.num_hidden_layers
        return sorted({math.ceil(share * depth) for share in (0.5, 0.75, 1)})

    def word_vectors(self, words: Sequence[str]) -> torch.Tensor:
        """The mean of each word's subwords, as it is cut after another word."""
        table = self.encoder.get_input_embeddings().weight.detach().cpu()
        split = self.reader.split([["a", word] for word in words])
        means = [table[ids[starts[1] : ends[1]]].mean(0, keepdim=True) for ids, starts, ends in split]
        return torch.cat([table[:0], *means])

    def save_files(self, folder: Path) -> None:
        self.encoder.config.save_pretrained(folder / _ENCODER_FOLDER)
        self.reader.tokenizer.save_pretrained(folder / _ENCODER_FOLDER)
