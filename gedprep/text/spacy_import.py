"""Importing spaCy without torch, which it would load whenever installed, at a second or two for each process."""

import importlib
import os
import sys
from types import ModuleType

# Set in the command line's process and in workers. In a user's own program, spaCy may really need torch.
OWN_PROCESS = "_GEDPREP_OWN_PROCESS"


def import_spacy() -> ModuleType:
    if OWN_PROCESS not in os.environ or {"torch", "spacy"} & sys.modules.keys():
        return importlib.import_module("spacy")
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("spacy")
    finally:
        del sys.modules["torch"]
