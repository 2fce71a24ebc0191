"""Running a Hugging Face model on tokens: word pieces, overlapping windows, and one state per token."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import cached_file

from gedprep.core.errors import GedprepError
from gedprep.core.fingerprints import content_hash
from gedprep.detect.batching import inference_batches

MAX_WINDOW = 512
MAX_TOKEN_PIECES = 32
_PIECES_PER_PASS = 4096
_REMEMBERED_WORDS = 500_000


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn a failure into one line, and silence the report on the pre-training head that goes unused."""
    logs = transformers.logging
    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GedprepError(f"cannot load the encoder {name}, from a folder or the Hugging Face hub: {cause}") from None
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()


def load_config(name: str) -> Any:
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise GedprepError(f"{name} is an encoder-decoder model; choose an encoder or a decoder")
    config.use_cache = False
    return config


def encoder_identity(name: str) -> str:
    """Changes whenever the model's files do."""
    if Path(name).is_dir():
        return content_hash(Path(name))
    # The hub's cache names each snapshot after its commit.
    with loading(name):
        return Path(str(cached_file(name, "config.json"))).parent.name


def load_encoder(name: str, config: Any, *, weights: bool = True) -> Any:
    with loading(name):
        if not weights:
            return transformers.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
        return transformers.AutoModel.from_pretrained(name, config=config, trust_remote_code=False, dtype=torch.float32)


class Pieces(NamedTuple):
    """A sentence's piece ids, without special pieces, and how many of them each token has."""

    ids: np.ndarray
    counts: np.ndarray


class Window(NamedTuple):
    """The model reads pieces `start` to `end`, and its states are used from `keep_start` to `keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def windows(length: int, size: int) -> list[Window]:
    """Windows that overlap by half. Each piece is kept from the one in which it has the most context."""
    if length <= size:
        return [Window(0, length, 0, length)]
    starts = [*range(0, length - size, max(size // 2, 1)), length - size]
    seams = [0, *((starts[at] + size + starts[at + 1]) // 2 for at in range(len(starts) - 1)), length]
    return [Window(start, start + size, seams[at], seams[at + 1]) for at, start in enumerate(starts)]


class PieceReader:
    def __init__(self, name: str, config: Any, pooling: str) -> None:
        with loading(name):
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise GedprepError(f"the encoder {name} has no tokenizer files")
        self.pooling = pooling
        self._known: dict[str, list[int]] = {}
        self._unknown = self.tokenizer.unk_token_id or 0
        self._padding = self.tokenizer.pad_token_id or 0
        sample = self.tokenizer(["a"], is_split_into_words=True, return_special_tokens_mask=True)
        plain = [at for at, special in enumerate(sample["special_tokens_mask"]) if not special]
        self._before, self._after = sample["input_ids"][: plain[0]], sample["input_ids"][plain[-1] + 1 :]
        # RoBERTa's first two positions are reserved. XLNet has no limit, and says -1.
        positions = getattr(config, "max_position_embeddings", -1)
        limit = min(MAX_WINDOW, self.tokenizer.model_max_length, positions - 2 if positions > 0 else MAX_WINDOW)
        self._window = limit - len(self._before) - len(self._after)

    def split(self, sentences: Sequence[Sequence[str]]) -> list[Pieces]:
        """A token that the tokenizer would drop, such as a soft hyphen, becomes the unknown piece."""
        if len(self._known) > _REMEMBERED_WORDS:
            self._known.clear()
        if new := list(set(chain.from_iterable(sentences)).difference(self._known)):
            encoded = self.tokenizer(
                [[word] for word in new],
                is_split_into_words=True,
                add_special_tokens=False,
                split_special_tokens=True,
                verbose=False,
            )
            for word, ids in zip(new, encoded["input_ids"], strict=True):
                self._known[word] = ids[:MAX_TOKEN_PIECES] or [self._unknown]
        split = ([self._known[token] for token in tokens] for tokens in sentences)
        return [
            Pieces(np.fromiter(chain.from_iterable(words), np.int64), np.fromiter(map(len, words), np.int64))
            for words in split
        ]

    def token_states(
        self, model: Any, sentences: Sequence[Pieces], layers: Sequence[int] | None = None
    ) -> torch.Tensor:
        """A row for each token of each sentence: the last layer, or `layers` side by side."""
        inputs, kept = [], []
        for ids, _ in sentences:
            for window in windows(len(ids), self._window):
                inputs.append(torch.tensor([*self._before, *ids[window.start : window.end].tolist(), *self._after]))
                shift = len(self._before) - window.start
                kept.append(range(window.keep_start + shift, window.keep_end + shift))
        states, order = [], []
        firsts = np.cumsum([0, *map(len, kept)])
        lengths = [len(ids) for ids in inputs]
        at_once = len(inputs) * max(lengths) <= _PIECES_PER_PASS
        for batch in [list(range(len(inputs)))] if at_once else inference_batches(lengths, _PIECES_PER_PASS):
            output = self._run(model, [inputs[at] for at in batch], layers)
            places = [row * output.shape[1] + place for row, at in enumerate(batch) for place in kept[at]]
            states.append(output.flatten(0, 1)[torch.tensor(places, device=output.device)])
            order += [piece for at in batch for piece in range(firsts[at], firsts[at + 1])]
        pieces = torch.cat(states)
        if not at_once:
            pieces = pieces[torch.from_numpy(np.argsort(order)).to(pieces.device)]
        counts = torch.from_numpy(np.concatenate([sentence.counts for sentence in sentences])).to(pieces.device)
        return self._pool(pieces, counts)

    def _run(self, model: Any, inputs: list[torch.Tensor], layers: Sequence[int] | None) -> torch.Tensor:
        ids = pad_sequence(inputs, batch_first=True, padding_value=self._padding)
        mask = pad_sequence([torch.ones_like(row) for row in inputs], batch_first=True)
        output = model(
            input_ids=ids.to(model.device), attention_mask=mask.to(model.device), output_hidden_states=bool(layers)
        )
        return torch.cat([output.hidden_states[layer] for layer in layers], -1) if layers else output.last_hidden_state

    def _pool(self, pieces: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        if self.pooling == "mean":
            owners = torch.repeat_interleave(counts)
            sums = torch.zeros(len(counts), pieces.shape[1], device=pieces.device).index_add(0, owners, pieces.float())
            return sums / counts[:, None]
        ends = counts.cumsum(0)
        return pieces[ends - 1 if self.pooling == "last" else ends - counts]
