import pytest

from gedprep import GedprepError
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
    with pytest.raises(GedprepError, match="--spacy-model"):
        spacy_model.find_spacy_model()
    assert [path for path in empty_cache.iterdir() if path.is_dir()] == []
