"""Rows as 64-bit numbers, so that millions of them can be compared in memory."""

import hashlib
from collections.abc import Iterable

import numpy as np


def hashes(values: Iterable[object], salt: str = "") -> np.ndarray:
    digests = (hashlib.blake2b(f"{salt}\0{value}".encode(), digest_size=8).digest() for value in values)
    return np.frombuffer(b"".join(digests), "<u8")


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A key for each pair of keys. The factor is odd, so that no bit of the first is lost."""
    return first * np.uint64(0x9E3779B97F4A7C15) + second.astype(np.uint64)


def first_rows(keys: np.ndarray) -> np.ndarray:
    """For each row, the first that has its key."""
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first[places]


def among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Like `np.isin`, which would sort `ordered` again for every batch."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered[np.searchsorted(ordered, keys) % len(ordered)] == keys
