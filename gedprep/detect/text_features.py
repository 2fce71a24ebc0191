"""Making for new text the feature columns that a model was trained with."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.core.summary import Summary
from gedprep.execution import Enricher
from gedprep.table import Row, Table

_STAGES = ("enrich syntax", "enrich complexity", "enrich ngrams")


def feature_steps(table: Table) -> list[dict[str, Any]]:
    """How the table's text features were made, with paths that hold from any folder."""
    return [
        {
            "stage": step["stage"],
            "settings": step["settings"],
            "versions": step["versions"],
            # The first input is the table.
            "files": {entry["path"]: str(Path(entry["path"]).resolve()) for entry in step["inputs"][1:]},
        }
        for step in table.provenance
        if step["stage"] in _STAGES
    ]


class TextFeatures:
    def __init__(self, columns: Sequence[str], steps: Sequence[Mapping[str, Any]]) -> None:
        wanted, faults = set(columns), []
        self._enrichers = []
        # A later stage replaces an earlier one's columns.
        for step in reversed(steps):
            for names, make in _offers(step):
                if own := wanted.intersection(names):
                    wanted -= own
                    try:
                        self._enrichers.append((enricher := make(), own))
                        enricher.load()
                    except GedprepError as error:
                        faults.append(f"{', '.join(sorted(own))} ({error})")
        if faults := faults + sorted(wanted):
            raise GedprepError(
                f"this model needs columns that cannot be computed from a text alone: {'; '.join(faults)}. "
                "Add them to a table, and use `gedprep predict`"
            )

    def add_to(self, rows: Sequence[Row]) -> None:
        batch = pa.table({"tokens": pa.array([row["tokens"] for row in rows], pa.list_(pa.string()))})
        for enricher, names in self._enrichers if rows else ():
            added = pa.Table.from_pydict(dict(enricher.process(batch, Summary())), pa.schema(enricher.adds))
            for row, values in zip(rows, added.select(sorted(names)).to_pylist(), strict=True):
                row.update(values)


def _offers(step: Mapping[str, Any]) -> Iterator[tuple[Sequence[str], Any]]:
    """The columns that a step made, and a function that gives their enricher."""
    from gedprep.enrich.language_model import SCORE_COLUMNS, LanguageModel
    from gedprep.enrich.ngrams import Ngrams
    from gedprep.enrich.parsers import Analysis
    from gedprep.enrich.store import GRAM_COLUMNS, Store

    settings, files = step["settings"], step["files"]
    if step["stage"] == "enrich syntax":
        yield Analysis._fields, lambda: _syntax(step)
    elif step["stage"] == "enrich complexity":
        yield ("complex", "complex_score"), lambda: _complexity(settings)
    else:
        for name, path in settings["counts"].items():
            yield (
                [f"{name}_{column}" for column in GRAM_COLUMNS],
                lambda name=name, path=path: Ngrams({name: Store.open(Path(files[path]))}, [], 1),
            )
        for name, path in settings["kenlm"].items():
            model = LanguageModel(name, Path(files[path]), name in settings["lowercase_for"])
            yield [f"{name}_{column}" for column in SCORE_COLUMNS], lambda model=model: Ngrams({}, [model], 1)


def _syntax(step: Mapping[str, Any]) -> Enricher:
    from gedprep.enrich.parsers import SpacyParser, UDPipeParser
    from gedprep.enrich.syntax import Syntax
    from gedprep.text.spacy_model import find_spacy_model, model_version

    if step["settings"]["engine"] == "udpipe":
        return Syntax(UDPipeParser(Path(*step["files"].values())))
    folder = find_spacy_model(None)
    if not model_version(folder).items() <= step["versions"].items():
        raise GedprepError("they came from another spaCy model than the default one")
    return Syntax(SpacyParser(folder))


def _complexity(settings: Mapping[str, Any]) -> Enricher:
    from gedprep.enrich.complexity import Complexity, RuleScorer

    if "model" in settings:
        raise GedprepError("they came from another detector")
    return Complexity(RuleScorer(), settings["lang"], settings["fillers"])
