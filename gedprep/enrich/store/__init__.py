"""Stores of exact 1-, 2- and 3-gram counts: how they are built, laid out and consulted."""

from gedprep.enrich.store.building import build_store, encode_sentences
from gedprep.enrich.store.layout import Store, is_store
from gedprep.enrich.store.lookup import GRAM_COLUMNS, look_up
from gedprep.execution.database import DEFAULT_MEMORY, MIN_MEMORY, check_memory, connect

__all__ = [
    "DEFAULT_MEMORY",
    "GRAM_COLUMNS",
    "MIN_MEMORY",
    "Store",
    "build_store",
    "check_memory",
    "connect",
    "encode_sentences",
    "is_store",
    "look_up",
]
