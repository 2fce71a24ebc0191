import pytest

import gedprep
from gedprep import GedprepError
from gedprep.labelling.alignment import LEMMA
from gedprep.labelling.engines import load_engine
from gedprep.text import spacy_model


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GEDPREP_CACHE", str(tmp_path))
    monkeypatch.delenv("GEDPREP_SPACY_MODEL", raising=False)
    monkeypatch.setattr(spacy_model.importlib.util, "find_spec", lambda name: None)
    return tmp_path


def test_a_named_folder_is_used_and_checked(tmp_path):
    model = spacy_model.find_spacy_model()
    assert spacy_model.find_spacy_model(model) == model
    assert spacy_model.model_version(model).keys() == {"en_core_web_sm"}
    with pytest.raises(GedprepError, match="no spaCy model here"):
        spacy_model.find_spacy_model(tmp_path)


def test_a_package_with_another_checksum_is_not_installed(empty_cache, monkeypatch):
    monkeypatch.setattr(spacy_model, "SHA256", "0" * 64)
    with pytest.raises(GedprepError, match=r"no package with the expected checksum.*--spacy-model"):
        spacy_model.find_spacy_model()
    assert [path for path in empty_cache.iterdir() if path.is_dir()] == []


@pytest.mark.slow
def test_the_package_with_the_right_checksum_is(empty_cache):
    model = spacy_model.find_spacy_model()
    assert model.parent == empty_cache.resolve()
    assert spacy_model.model_version(model) == {"en_core_web_sm": spacy_model.VERSION}


def test_another_language_uses_the_model_that_is_named_and_no_other(tmp_path):
    import spacy

    german = spacy.blank("de")
    ruler = german.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": {"IN": ["bin", "war"]}}]], {"LEMMA": "sein", "POS": "AUX"})
    german.to_disk(tmp_path)
    pair = [("Ich bin ja wahr", "Ich ja war"), ("x bin", "war y")]
    table = gedprep.label(pair, lang="de", spacy_model=tmp_path)
    assert table.provenance[0]["versions"]["de_pipeline"] == "0.0.0"
    with pytest.raises(GedprepError, match="is for --lang en, not de"):
        gedprep.label(pair, lang="de", spacy_model=spacy_model.find_spacy_model())
    words = load_engine("fast", "de", tmp_path)._words(["bin", "war", "ja"])
    assert words.features[0, LEMMA] == words.features[1, LEMMA] != words.features[2, LEMMA]
