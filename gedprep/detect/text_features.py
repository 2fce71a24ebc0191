"""Making for new text or speech the feature columns that a model was trained with."""

from collections.abc import Sequence

import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.core.files import checked_path
from gedprep.core.summary import Summary
from gedprep.detect.feature_steps import COMPLEXITY, NGRAMS, PROSODY, SYNTAX, TIMING, FeatureStep, columns_of
from gedprep.execution import Enricher
from gedprep.table import Row, Table


class TextFeatures:
    def __init__(self, columns: Sequence[str], steps: Sequence[FeatureStep]) -> None:
        self._spoken = spoken_columns(columns, steps)
        missing, faults = set(columns) - set(self._spoken), []
        self._enrichers = []
        # A later stage replaces an earlier one's columns.
        for step in reversed(steps):
            for names, kind, name in columns_of(step):
                if needed := missing.intersection(names):
                    missing -= needed
                    try:
                        self._enrichers.append((enricher := _enricher(step, kind, name), needed))
                        enricher.load()
                    except GedprepError as error:
                        faults.append(f"{', '.join(sorted(needed))} ({error})")
        if faults := faults + sorted(missing):
            raise GedprepError(
                f"this model needs columns that cannot be computed from a text alone: {'; '.join(faults)}. "
                "Use `gedprep predict` on a table that has them, or train without them"
            )

    def add_to(self, rows: Sequence[Row]) -> None:
        if any(column not in row for row in rows for column in self._spoken):
            raise GedprepError(f"this model reads {', '.join(self._spoken)}, so it checks recordings and not text")
        batch = pa.table({"tokens": pa.array([row["tokens"] for row in rows], pa.list_(pa.string()))})
        for enricher, names in self._enrichers if rows else ():
            added = pa.Table.from_pydict(dict(enricher.process(batch, Summary())), pa.schema(enricher.adds))
            for row, values in zip(rows, added.select(sorted(names)).to_pylist(), strict=True):
                row.update(values)


def spoken_columns(columns: Sequence[str], steps: Sequence[FeatureStep]) -> list[str]:
    """Those of the columns that are measured in a recording."""
    spoken = [step for step in steps if step["stage"] in (TIMING, PROSODY)]
    made = {column for step in spoken for names, _, _ in columns_of(step) for column in names}
    return [column for column in columns if column in made]


def with_speech_features(heard: Table, steps: Sequence[FeatureStep]) -> Table:
    """A recogniser's table, with times and prosody measured as they were for training."""
    from gedprep.speech.prosody import enrich_prosody
    from gedprep.speech.timing import enrich_timing

    settings = {step["stage"]: step["settings"] for step in steps}
    # A recogniser's own times are three times as far out as the aligner's.
    if TIMING in settings:
        heard = enrich_timing(heard, model=settings[TIMING].get("model"), jobs=1)
    if PROSODY in settings:
        pitch = {name: settings[PROSODY][name] for name in ("pitch_floor", "pitch_ceiling")}
        # A recording is taken to have one speaker.
        heard = enrich_prosody(heard, normalize_by="audio", jobs=1, **pitch)
    return heard


def _enricher(step: FeatureStep, kind: str | None, name: str | None) -> Enricher:
    if step["stage"] == SYNTAX:
        return _syntax(step)
    if step["stage"] == COMPLEXITY:
        return _complexity(step)
    if step["stage"] == NGRAMS and kind and name:
        return _ngrams(step, kind, name)
    raise GedprepError("a plug-in made them")


def _syntax(step: FeatureStep) -> Enricher:
    from gedprep.enrich.parsers import SpacyParser, UDPipeParser
    from gedprep.enrich.syntax import Syntax
    from gedprep.text.spacy_model import find_spacy_model, model_version

    file = next(iter(step["files"].values()), None)
    if step["settings"]["engine"] == "udpipe":
        return Syntax(UDPipeParser(checked_path(str(file))))
    folder = find_spacy_model(file, step["settings"].get("lang", "en"))
    if not model_version(folder).items() <= step["versions"].items():
        raise GedprepError("they came from another spaCy model than the default one")
    return Syntax(SpacyParser(folder))


def _complexity(step: FeatureStep) -> Enricher:
    from gedprep.enrich.complexity import Complexity, RuleScorer

    settings = step["settings"]
    if "model" in settings:
        raise GedprepError("they came from another detector")
    return Complexity(RuleScorer(settings["lang"]), settings["lang"], settings["fillers"])


def _ngrams(step: FeatureStep, kind: str, name: str) -> Enricher:
    from gedprep.enrich.language_model import CASINGS, LanguageModel
    from gedprep.enrich.ngrams import Ngrams
    from gedprep.enrich.store import Store

    settings = step["settings"]
    if name not in settings[kind]:
        raise GedprepError("they are counts in the training table's own text")
    path = checked_path(step["files"][settings[kind][name]])
    if kind == "counts":
        return Ngrams({name: Store.open(path)}, [], 1)
    case = next((case for case in CASINGS if name in settings.get(f"{case}case_for", ())), None)
    return Ngrams({}, [LanguageModel(name, path, case)], 1)
