"""What a source of contextual vectors gives, and how computed ones are kept on disk."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from gedprep.core.addresses import cache_folder
from gedprep.core.files import atomic_output
from gedprep.core.fingerprints import fingerprint
from gedprep.core.summary import log, progress
from gedprep.detect.batching import inference_batches
from gedprep.detect.hardware import Hardware
from gedprep.table import Row

_CACHE_FORMAT_VERSION = 1
_SHARD_TOKENS = 30_000

Sentence = tuple[str, ...]


class VectorSource(ABC):
    # The width of a token's vector. If `mixed_layers` is above 1, it holds that many layers for the labeller to mix.
    size: int
    mixed_layers: int = 1
    # Changes whenever the source's weights do.
    identity: str

    @abstractmethod
    def vectors(self, rows: Sequence[Row], keep: bool) -> Sequence[torch.Tensor]:
        """A matrix of tokens by `size` for each row. With `keep`, work is shared with other runs through the cache."""


class ComputedSource(VectorSource):
    """Vectors that a model computes from a sentence's tokens alone, so that any fold, seed or table can reuse them."""

    hardware: Hardware
    # Settings that change the vectors.
    options: Sequence[object] = ()

    @abstractmethod
    def compute(self, sentences: Sequence[Sentence]) -> torch.Tensor:
        """A row for each token of each sentence."""

    def vectors(self, rows: Sequence[Row], keep: bool) -> list[torch.Tensor]:
        keys = [bytes.fromhex(fingerprint(row["tokens"])) for row in rows]
        sentences = {key: tuple(row["tokens"]) for key, row in zip(keys, rows, strict=True) if row["tokens"]}
        recipe = fingerprint([_CACHE_FORMAT_VERSION, self.identity, self.hardware.precision, *self.options])
        folder = cache_folder() / "vectors" / recipe[:24]
        by_key = self._cached(sentences, folder) if keep else self._computed(sentences, None)
        return [by_key[key] if key in by_key else torch.zeros(0, self.size) for key in keys]

    def _cached(self, sentences: dict[bytes, Sentence], folder: Path) -> dict[bytes, torch.Tensor]:
        by_key = _read_shards(folder, sentences)
        if missing := {key: tokens for key, tokens in sentences.items() if key not in by_key}:
            log.info(f"computing contextual vectors for {len(missing):,} sentences, to be kept in {folder}")
            folder.mkdir(parents=True, exist_ok=True)
            # Runs that start together take turns, or each would compute and store the same vectors.
            with FileLock(folder / "lock"):
                by_key |= _read_shards(folder, missing)
                by_key |= self._computed({key: tokens for key, tokens in missing.items() if key not in by_key}, folder)
        return by_key

    def _computed(self, sentences: dict[bytes, Sentence], folder: Path | None) -> dict[bytes, torch.Tensor]:
        keys = list(sentences)
        batches = inference_batches([len(sentences[key]) for key in keys], self.hardware.batch_tokens)
        done: dict[bytes, torch.Tensor] = {}
        waiting: dict[bytes, torch.Tensor] = {}
        for batch in progress("contextual vectors", batches, unit="batches"):
            batch_sentences = [sentences[keys[index]] for index in batch]
            with torch.no_grad():
                matrices = (
                    self.compute(batch_sentences)
                    .to("cpu", torch.bfloat16)
                    .split([len(tokens) for tokens in batch_sentences])
                )
            (waiting if folder else done).update(zip((keys[index] for index in batch), matrices, strict=True))
            if folder and (batch is batches[-1] or sum(map(len, waiting.values())) >= _SHARD_TOKENS):
                done |= _read_shard(_write_shard(folder, waiting), sentences)
                waiting = {}
        return done


def _write_shard(folder: Path, matrices: dict[bytes, torch.Tensor]) -> Path:
    path = folder / f"{uuid.uuid4().hex}.safetensors"
    tensors = {
        "keys": torch.tensor([list(key) for key in matrices], dtype=torch.uint8),
        "lengths": torch.tensor([len(matrix) for matrix in matrices.values()]),
        "vectors": torch.cat(list(matrices.values())),
    }
    with atomic_output(path) as draft:
        save_file(tensors, draft)
    return path


def _read_shards(folder: Path, wanted: dict[bytes, Sentence]) -> dict[bytes, torch.Tensor]:
    by_key: dict[bytes, torch.Tensor] = {}
    for shard in sorted(folder.glob("*.safetensors")):
        by_key |= _read_shard(shard, wanted)
    return by_key


def _read_shard(path: Path, wanted: dict[bytes, Sentence]) -> dict[bytes, torch.Tensor]:
    """Views of the mapped file, so the system decides how much stays in memory."""
    try:
        tensors = load_file(path)
    except SafetensorError:
        log.warning(f"warning: {path} is damaged, so its vectors are computed again")
        path.unlink(missing_ok=True)
        return {}
    keys = (key.tobytes() for key in tensors["keys"].numpy())
    matrices = tensors["vectors"].split(tensors["lengths"].tolist())
    return {key: matrix for key, matrix in zip(keys, matrices, strict=True) if key in wanted}
