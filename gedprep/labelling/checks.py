"""Checking and completing the settings of `label`."""

from collections.abc import Sequence

from gedprep.errors import GedprepError, check_choice
from gedprep.formats.passages import Reader, ReadOptions
from gedprep.labelling.policies import POLICIES
from gedprep.labelling.settings import MOST_TOKENS
from gedprep.text.transcript import default_fillers


def chosen_fillers(given: str | Sequence[str] | None, lang: str) -> tuple[str, ...]:
    if given is None:
        return default_fillers(lang)
    return tuple(filter(None, map(str.strip, given.split(",") if isinstance(given, str) else given)))


def check_settings(policy: str, engine: str, absent: str | None, retype_and_realign: bool, fillers: bool) -> None:
    check_choice("--policy", policy, POLICIES)
    check_choice("--engine", engine, MOST_TOKENS)
    if absent is not None:
        check_choice("--absent", absent, ("correct", "skip"))
    if retype_and_realign:
        raise GedprepError("give --retype or --realign, not both")
    if fillers and not POLICIES[policy].spoken:
        raise GedprepError("--fillers needs --policy speech")


def check_applicable(readers: list[Reader], options: ReadOptions, tokenize: bool, needs_edits: bool) -> None:
    """A flag that did nothing would leave the user believing that it had."""
    formats = {"absent": "M2", "heading": "M2", "columns": "CSV, TSV and JSONL", "audio_root": "CSV, TSV and JSONL"}
    for name, applies_to in formats.items():
        if getattr(options, name) and not any(name in reader.flags for reader in readers):
            raise GedprepError(f"--{name.removesuffix('s').replace('_', '-')} applies only to {applies_to} files")
    if tokenize and all(reader.fixed_tokens for reader in readers):
        raise GedprepError(f"--tokenize cannot apply to {readers[0].path}: its annotation counts its own tokens")
    for reader in readers:
        if needs_edits and reader.gives_labels:
            raise GedprepError(
                f"{reader.path} gives labels, not edits, so --policy, --retype, --realign and --ignore-punct-case "
                "cannot apply to it"
            )
