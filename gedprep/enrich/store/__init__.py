"""Stores of exact 1-, 2- and 3-gram counts: how they are built, laid out and consulted."""

from gedprep.enrich.store.building import build_store, encode_sentences
from gedprep.enrich.store.layout import Store, is_store
from gedprep.enrich.store.lookup import GRAM_COLUMNS, look_up
from gedprep.execution.database import DEFAULT_MEMORY, check_memory

__all__ = [
    "DEFAULT_MEMORY",
    "GRAM_COLUMNS",
    "Store",
    "build_store",
    "check_memory",
    "encode_sentences",
    "is_store",
    "look_up",
]
