"""spaCy's token vectors, computed once for each distinct context.

Each layer of its encoder sees a token and its two neighbours. A sentence and its correction share most such windows,
and so do common phrases.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

# Rows that stay in the processor's cache from one step of a layer to the next.
_CHUNK = 512


class WindowEncoder:
    def __init__(self, nlp: Any) -> None:
        network = nlp.get_pipe("tok2vec").model
        self._vocab, self._embed = nlp.vocab, network.get_ref("embed")
        nodes = list(network.get_ref("encode").walk(order="dfs_pre"))
        products, norms = ([node for node in nodes if node.name == name] for name in ("maxout", "layernorm"))
        self._layers = list(map(_Layer, products, norms))

    @staticmethod
    def fits(nlp: Any) -> bool:
        model = nlp.config["components"]["tok2vec"]["model"]
        embed, encode = model.get("embed", {}), model.get("encode", {})
        built = (embed.get("@architectures"), encode.get("@architectures"), encode.get("window_size"))
        return built == ("spacy.MultiHashEmbed.v2", "spacy.MaxoutWindowEncoder.v2", 1)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        # As in spaCy, rows of zeros stand between sentences, one for each layer.
        gap = [0] * len(self._layers)
        numbers: dict[str, int] = {}
        sequence, starts = list(gap), []
        for sentence in sentences:
            starts.append(len(sequence))
            sequence += [numbers.setdefault(word, len(numbers) + 1) for word in sentence] + gap
        embeddings = self._embed.predict([Doc(self._vocab, list(numbers))])[0]
        vectors, rows = np.vstack([np.zeros_like(embeddings[:1]), embeddings]), np.array(sequence)
        for layer in self._layers:
            windows = np.stack([np.roll(rows, 1), rows, np.roll(rows, -1)], axis=1)
            keys = np.ravel_multi_index(tuple(windows.T), (len(vectors),) * 3)
            _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
            chunks = np.split(windows[firsts], range(_CHUNK, len(firsts), _CHUNK))
            vectors = np.concatenate([layer(vectors.take(chunk, axis=0)) for chunk in chunks])
        return [vectors[rows[start : start + len(words)]] for start, words in zip(starts, sentences, strict=True)]


class _Layer:
    """Maxout, normalisation and a residual connection."""

    def __init__(self, product: Any, norm: Any) -> None:
        weights = product.get_param("W")
        self._pieces, self._norm = weights.shape[1], norm
        # With each piece's columns side by side, the maximum is taken over whole blocks.
        self._weights = np.ascontiguousarray(weights.transpose(2, 1, 0).reshape(weights.shape[2], -1))
        self._bias = product.get_param("b").T.ravel()

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        pieces = windows.reshape(len(windows), -1) @ self._weights
        pieces += self._bias
        return windows[:, 1] + self._norm.predict(pieces.reshape(len(windows), self._pieces, -1).max(axis=1))
