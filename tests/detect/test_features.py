import json
from pathlib import Path

import pyarrow as pa
import pytest

import gedprep
from gedprep import GedprepError

SPEECH = Path(gedprep.__file__).parent / "sample" / "speech"
pytestmark = pytest.mark.slow


class Copy(gedprep.Enricher):
    def __init__(self, column):
        self.needs, self.adds = [column], [pa.field(f"copied_{column}", pa.list_(pa.string()))]

    def process(self, batch, summary):
        return {self.adds[0].name: [list(map(str, values)) for values in batch[self.needs[0]].to_pylist()]}


def labelled(*words):
    return gedprep.label([{"source": f"They was {w}.", "corrected": f"They were {w}."} for w in words], jobs=1)


@pytest.fixture
def trained(small, tmp_path):
    def trained(table, features, dev):
        # Without suggestions, marked neighbours are one finding.
        settings = small | {"epochs": 1, "features": features, "suggestions": False}
        return gedprep.train(table, tmp_path / "model", preset="rei2017", dev=dev, settings=settings)

    return trained


@pytest.fixture
def store(write, tmp_path):
    return lambda name, text: gedprep.count(write(f"{name}.txt", text), tmp_path / name, jobs=1)


def test_all_is_what_enrich_added_alike_and_nothing_from_corrections(trained, store):
    counts = {"native": store("native", "They were late.")}

    def enriched(table):
        table = gedprep.enrich_ngrams(gedprep.enrich_complexity(table, jobs=1), counts=counts, self_counts=True, jobs=1)
        for column in ("tokens", "labels"):
            table = gedprep.enrich_with(table, enricher=Copy(column), jobs=1)
        return table

    model = trained(enriched(labelled("late", "here")), "all", enriched(labelled("there")))
    features = json.loads((model / "model.json").read_text())["settings"]["features"]
    grams = ("unigram", "bigram_1", "bigram_2", "trigram_1", "trigram_2", "trigram_3")
    expected = {"complex", "complex_score", "copied_tokens", *(f"native_{gram}" for gram in grams)}
    assert {name.partition(":")[0] for name in features} == expected
    with pytest.raises(GedprepError, match="features=all needs a column"):
        trained(labelled("late"), "all", labelled("there"))


def test_counts_from_another_corpus_are_refused_and_a_recount_is_not(trained, store):
    def enriched(name, text, *words):
        return gedprep.enrich_ngrams(labelled(*words), counts={"native": store(name, text)}, jobs=1)

    table = enriched("a", "They were late.", "late")
    model = trained(table, "native_unigram", table)
    assert len(gedprep.predict(model, enriched("again", "They were late.", "here"))) == 1
    other = enriched("b", "We are early.", "here")
    for attempt in (lambda: gedprep.predict(model, other), lambda: trained(table, "native_unigram", other)):
        with pytest.raises(GedprepError, match="'native_unigram' was not made like the training table's"):
            attempt()


def test_a_recording_gets_the_times_and_prosody_that_the_model_reads(trained, write):
    def measured(table):
        return gedprep.enrich_prosody(gedprep.enrich_timing(table, jobs=1), normalize_by="audio", jobs=1)

    table = measured(gedprep.label(SPEECH / "transcripts.csv", jobs=1))
    model = trained(table, "duration_s,pause_before_s,f0_mean_z", table)
    clip, recogniser = SPEECH / "synthetic-6.ogg", "openai/whisper-tiny"
    [expected] = gedprep.predict(model, measured(gedprep.transcribe(clip, model=recogniser))).rows()
    [checked] = gedprep.check(model, clip, recogniser=recogniser, threshold=0)
    assert [finding["probability"] for finding in checked["findings"]] == pytest.approx(
        [max(expected["probabilities"])]
    )
    with pytest.raises(GedprepError, match="checks recordings and not text"):
        gedprep.check(model, write("essay.txt", "They was late."))
