import pytest
import torch

import gedprep
from gedprep import GedprepError
from gedprep.detect import load_detector
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.contextual import open_source
from gedprep.detect.settings import Settings


def test_states_are_those_after_the_token_in_each_direction(flair_files):
    from flair.models import LanguageModel

    source = open_source(Settings(encoder=f"flair:{flair_files}"), Hardware.choose("cpu"), 0)
    states = source.compute([("Hi",), ("We", "is", "late")])
    expected = []
    for file, read in zip(flair_files.split(","), ("\nWe is ", "\netal si "), strict=True):
        model = LanguageModel.load_language_model(file)
        ids = torch.tensor(model.dictionary.get_idx_for_items(list(read)))
        expected.append(model.rnn(model.encoder(ids[:, None]))[0][-1, 0])
    torch.testing.assert_close(states[2], torch.cat(expected))


def test_the_labeller_trains_and_predicts_with_them(flair_files, save, agreement, small, tmp_path):
    table, settings = save("t", agreement(24)), small | {"epochs": 1}
    model = gedprep.train(table, tmp_path / "m", preset="bell2019", encoder=f"flair:{flair_files}", settings=settings)
    assert len(load_detector(model).probabilities([["New York", "\u200b", "\ufe0f", "is"]])[0]) == 4
    with pytest.raises(GedprepError, match="cannot load the Flair models"):
        gedprep.train(table, tmp_path / "m", preset="bell2019", encoder=f"flair:{tmp_path}/absent.pt")
