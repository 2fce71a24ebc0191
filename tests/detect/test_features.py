import json
from pathlib import Path

import pyarrow as pa
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.detect.feature_steps import all_features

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


def test_counts_from_another_corpus_are_refused_and_a_recount_is_not(trained, store, write, tmp_path):
    def enriched(name, text, *words):
        return gedprep.enrich_ngrams(labelled(*words), counts={"native": store(name, text)}, jobs=1)

    table = enriched("a", "They were late.", "late")
    model = trained(table, "native_unigram", table)
    assert len(gedprep.predict(model, enriched("again", "They were late.", "here"))) == 1
    other = enriched("b", "We are early.", "here")
    table.save(tmp_path / "train.parquet"), other.save(tmp_path / "test.parquet")
    design = """train = "train.parquet"
    preset = "rei2017"
    test = [{ name = "test", table = "test.parquet" }]
    variant = [{ name = "counts", set.features = "all" }]"""
    for attempt in (
        lambda: gedprep.predict(model, other),
        lambda: trained(table, "native_unigram", other),
        lambda: gedprep.experiment(write("design.toml", design), tmp_path / "results"),
    ):
        with pytest.raises(GedprepError, match="'native_unigram' was not made like the training table's"):
            attempt()
    assert not (tmp_path / "results").exists()


def test_columns_that_the_parts_of_a_table_got_from_different_corpora_are_refused(trained, store):
    one, other = ({"native": store(name, text)} for name, text in [("a", "They were late."), ("b", "We are early.")])

    def combined(*counts):
        parts = (gedprep.enrich_ngrams(labelled(f"w{at}"), counts=its, jobs=1) for at, its in enumerate(counts))
        return gedprep.combine([gedprep.enrich_complexity(part, jobs=1) for part in parts])

    mixed = combined(one, other)
    with pytest.raises(GedprepError, match="its parts' columns 'native_unigram' were not made alike"):
        trained(mixed, "native_unigram", mixed)
    assert all_features([mixed]) == ["complex", "complex_score"]
    for table in (combined(one, one), gedprep.enrich_ngrams(mixed, counts=one, jobs=1)):
        assert "native_unigram:log" in all_features([table])


def test_all_takes_nothing_from_a_detector_that_has_seen_the_labels(trained, tmp_path):
    table, fresh = labelled("late", "here"), labelled("somewhere else")
    model = trained(table, "", table).rename(tmp_path / "first")
    predicted = gedprep.predict(model, table)
    for column in ("probabilities", "copied_probabilities", "tokens"):
        predicted = gedprep.enrich_with(predicted, enricher=Copy(column), jobs=1)
    assert all_features([gedprep.enrich_complexity(predicted, model=model)]) == ["copied_tokens"]

    scored = gedprep.enrich_complexity(fresh, model=model)
    assert all_features([scored]) == ["complex", "complex_score"]
    by_another = gedprep.enrich_complexity(fresh, model=trained(labelled("early"), "", table))
    with pytest.raises(GedprepError, match="same rule or model"):
        trained(scored, "complex_score", by_another)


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


def test_a_recording_is_aligned_for_a_model_whose_times_were_imported(trained, tmp_path):
    table = gedprep.label(SPEECH / "transcripts.csv", jobs=1)
    grids = gedprep.export(gedprep.enrich_timing(table, jobs=1), tmp_path / "grids", to="textgrid")
    timed = gedprep.enrich_timing(table, timings=grids, jobs=1)
    model = trained(timed, "all", timed)
    [checked] = gedprep.check(model, SPEECH / "synthetic-6.ogg", recogniser="openai/whisper-tiny", threshold=0)
    assert checked["findings"]
