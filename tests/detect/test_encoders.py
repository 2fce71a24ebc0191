import shutil

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import gedprep
from gedprep.detect import load_detector
from gedprep.detect.batching import inference_batches, training_batches
from gedprep.detect.models.encoders import HuggingFaceSplitter, load_config, load_encoder
from gedprep.detect.subwords import windows

ARCHITECTURES = ["bert", "roberta", "gpt2", "xlnet"]


def opened(name, pooling="first"):
    config = load_config(name)
    return HuggingFaceSplitter(name, config, pooling), load_encoder(name, config).eval()


@given(st.integers(1, 400), st.integers(1, 60))
def test_windows_keep_each_subword_once_and_with_context(length, size):
    cuts = windows(length, size)
    assert [subword for window in cuts for subword in range(window.keep_start, window.keep_end)] == list(range(length))
    for start, end, keep_start, keep_end in cuts:
        assert 0 <= start <= keep_start <= keep_end <= end <= min(length, start + size)
        assert start == 0 or keep_start - start >= size // 4
        assert end == length or end - keep_end >= size // 4


@given(st.lists(st.integers(1, 90), min_size=1, max_size=80), st.integers(1, 40))
def test_batches_hold_each_sentence_once(lengths, size):
    for batches in (training_batches(lengths, size, (1, 0)), inference_batches(lengths, 100)):
        assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[index] for index in batch) <= 100 for batch in batches)


@pytest.mark.parametrize("pooling", ["first", "last", "mean"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_states_are_those_of_transformers_own_alignment(architecture, pooling, encoders):
    reader, model = opened(encoders[architecture], pooling)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoders[architecture], add_prefix_space=True)
    sentences, expected = [["They", "wasn't", "late"], ["Hi"], ["We", "are", "verry", "old", "."]], []
    for tokens in sentences:
        encoded = tokenizer(tokens, is_split_into_words=True, return_tensors="pt")
        layers = model(encoded["input_ids"], output_hidden_states=True).hidden_states
        for word in range(len(tokens)):
            subwords = torch.cat([layers[-1][0], layers[1][0]], -1)[slice(*encoded.word_to_tokens(word))]
            expected.append({"first": subwords[0], "last": subwords[-1], "mean": subwords.mean(0)}[pooling])
    states = reader.token_states(model, reader.split(sentences), [-1, 1])
    torch.testing.assert_close(states, torch.stack(expected), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_attention_with_dropout_is_that_of_transformers(architecture, encoders):
    """Dropout takes gedprep's own path, and at this rate drops nothing."""
    config = load_config(encoders[architecture])
    ours = load_encoder(encoders[architecture], config).train()
    for name, module in ours.named_modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-9 if name.endswith(("self.dropout", "attn_dropout")) else 0.0
    theirs = transformers.AutoModel.from_pretrained(encoders[architecture], attn_implementation="eager").eval()
    ids, mask = torch.arange(5, 17).view(2, 6), torch.tensor([[1] * 6, [1] * 3 + [0] * 3])
    states = (model(input_ids=ids, attention_mask=mask).last_hidden_state[mask == 1] for model in (ours, theirs))
    torch.testing.assert_close(*states, atol=1e-4, rtol=1e-4)


def test_a_long_text_among_others_gets_the_states_that_it_gets_alone(encoders):
    reader, model = opened(encoders["bert"])
    sentences = reader.split([["He", "is"], ["They", "are", "late"] * 800, ["We"]])
    alone = torch.cat([reader.token_states(model, [sentence]) for sentence in sentences])
    torch.testing.assert_close(reader.token_states(model, sentences), alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("architecture", "special"), [("bert", "[SEP]"), ("roberta", "</s>")])
def test_odd_tokens_have_subwords_and_typed_marks_stay_text(architecture, special, encoders):
    reader, _ = opened(encoders[architecture])
    [odd, typed] = reader.split([["\u00ad", "\u200b", "", "-" * 9000], [special]])
    assert all(1 <= count <= 32 for count in odd.counts)
    assert reader.tokenizer.sep_token_id not in typed.ids


@pytest.mark.slow
def test_the_last_of_700_words_is_found_wrong(save, encoders, tmp_path):
    tokens, labels = ["They", "are", "late"] * 233 + ["the"], [0] * 699 + [1]
    table = save("t", [{"tokens": tokens, "labels": labels}])
    settings = {
        "learning_rate": 0.2,
        "epochs": 120,
        "patience": 120,
        "encoder": encoders["roberta"],
        "frozen_share": 1,
        # With dropout, whether one error in 700 is learnt in time depends on the draws.
        "encoder_dropout": False,
        "dropout": 0,
    }
    detector = load_detector(gedprep.train(table, tmp_path / "m", dev=table, settings=settings))
    assert [int(probability >= detector.threshold) for probability in detector.probabilities([tokens])[0]] == labels


@pytest.mark.parametrize(("preset", "lost"), [("bell2019", "layer.3."), ("transformer", "layer.")])
def test_an_encoder_that_would_stay_random_is_refused(preset, lost, encoders, agreement, save, tmp_path):
    folder = shutil.copytree(encoders["bert"], tmp_path / "encoder")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    kept = {name: tensor.clone() for name, tensor in weights.items() if lost not in name}
    safetensors.torch.save_file(kept, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(gedprep.GedprepError, match="its vectors would be random"):
        gedprep.train(save("t", agreement(20)), tmp_path / "m", preset=preset, encoder=str(folder))
