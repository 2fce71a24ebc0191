import json
import random
import shutil
import string

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SUBJECTS = {"He": 0, "She": 0, "It": 0, "They": 1, "We": 1, "You": 1}
VERBS = [("was", "were"), ("is", "are"), ("seems", "seem")]
ENDS = ["late", "here", "happy", "ready", "old", "busy"]
WORDS = [*SUBJECTS, *(form for verb in VERBS for form in verb), *ENDS, "the", "."]


def agreement_rows(count, stem="train", seed=0):
    """Sentences in which the verb may disagree with the subject, and a stray `the` may follow it."""
    choose = random.Random(seed)
    rows = []
    for number in range(count):
        subject, wrong = choose.choice(list(SUBJECTS)), choose.random() < 0.4
        typed = [(subject, None), (choose.choice(VERBS)[SUBJECTS[subject] ^ wrong], "R:VERB:SVA" if wrong else None)]
        if choose.random() < 0.3:
            typed.append(("the", "U:DET"))
        typed += [(choose.choice(ENDS), None), (".", None)]
        tokens, types = map(list, zip(*typed, strict=True))
        labels = [int(error is not None) for error in types]
        row = {"id": f"{stem}:{number}", "annotator": "0", "tokens": tokens, "labels": labels, "error_types": types}
        rows.append(row | {"document": f"{stem}{number // 4}", "fold": number // 4 % 3})
    return rows


@pytest.fixture(scope="session")
def agreement():
    return agreement_rows


@pytest.fixture
def save(tmp_path):
    """Write rows as a table. `id` and `annotator` may be left out."""

    def save(name, rows):
        rows = [{"id": f"{name}:{number}", "annotator": "0", **row} for number, row in enumerate(rows)]
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{name}.parquet")
        return tmp_path / f"{name}.parquet"

    return save


@pytest.fixture(scope="session")
def small():
    """Settings for a labeller that trains in a moment."""
    sizes = {"word_size": 16, "character_size": 8, "character_lstm_size": 8, "character_output_size": 8}
    return sizes | {"lstm_size": 16, "hidden_size": 16, "dropout": 0, "optimizer": "adam", "learning_rate": 0.02}


@pytest.fixture(autouse=True)
def vector_cache(request, tmp_path, monkeypatch):
    if request.path.parent.name in ("detect", "recipes"):
        monkeypatch.setattr("gedprep.detect.models.contextual.source.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "vectors"


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Folders of tiny, untrained Hugging Face models by architecture, with windows of about 30 subwords."""
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, normalizers, pre_tokenizers, processors

    def word_pieces(template):
        characters = [*string.ascii_letters, *string.digits, *string.punctuation]
        subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS, *characters, *(f"##{c}" for c in characters)]
        tokenizer = Tokenizer(models.WordPiece({word: id for id, word in enumerate(dict.fromkeys(subwords))}))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.TemplateProcessing(template, None, [("[CLS]", 2), ("[SEP]", 3)])
        specials = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
        return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials)

    def byte_pairs(folder, specials):
        tokenizer = ByteLevelBPETokenizer()
        text = [" " + " ".join(WORDS), *SUBJECTS] * 2
        tokenizer.train_from_iterator(text, 400, special_tokens=specials, show_progress=False)
        tokenizer.save_model(str(folder))

    shape = {"vocab_size": 400, "hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}
    bert = {**shape, "intermediate_size": 32, "max_position_embeddings": 34}
    configs = {
        "bert": transformers.BertConfig(**bert),
        "roberta": transformers.RobertaConfig(**bert),
        "gpt2": transformers.GPT2Config(**shape, n_positions=34, bos_token_id=0, eos_token_id=0),
        "xlnet": transformers.XLNetConfig(vocab_size=400, d_model=32, n_layer=4, n_head=2, d_inner=32),
    }
    folders = {name: tmp_path_factory.mktemp(name) for name in configs}
    for name, config in configs.items():
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folders[name])
    word_pieces("[CLS] $A [SEP]").save_pretrained(folders["bert"])
    word_pieces("$A [SEP] [CLS]").save_pretrained(folders["xlnet"])
    byte_pairs(folders["roberta"], ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    byte_pairs(folders["gpt2"], ["<|endoftext|>"])
    return {name: str(folder) for name, folder in folders.items()}


@pytest.fixture(scope="session")
def elmo(tmp_path_factory):
    """A folder with a tiny, untrained model in ELMo's release format."""
    import h5py
    import numpy as np

    folder = tmp_path_factory.mktemp("elmo")
    cnn = {"filters": [[2, 6]], "n_highway": 0, "max_characters_per_token": 50, "activation": "relu"}
    lstm = {"n_layers": 2, "cell_clip": 3, "proj_clip": 3, "use_skip_connections": True}
    (folder / "options.json").write_text(json.dumps({"char_cnn": cnn, "lstm": lstm}))
    shapes = {"char_embed": (261, 4), "CNN/W_cnn_0": (1, 2, 4, 6), "CNN/b_cnn_0": 6}
    shapes |= {"CNN_proj/W_proj": (6, 3), "CNN_proj/b_proj": 3}
    for cell in (f"RNN_{way}/RNN/MultiRNNCell/Cell{layer}/LSTMCell" for way in (0, 1) for layer in (0, 1)):
        shapes |= {f"{cell}/W_0": (6, 20), f"{cell}/B": 20, f"{cell}/W_P_0": (5, 3)}
    with h5py.File(folder / "weights.hdf5", "w") as file:
        for name, shape in shapes.items():
            file[name] = np.random.default_rng(0).normal(0, 0.5, shape)
    return folder


@pytest.fixture(scope="session")
def flair_files(tmp_path_factory):
    """A tiny forward and backward Flair language model, as the `flair:` setting names them."""
    pytest.importorskip("flair", reason="Flair has an environment of its own: tox -e flair")
    from flair.data import Dictionary
    from flair.models import LanguageModel

    characters = Dictionary()
    for character in string.printable:
        characters.add_item(character)
    files = [tmp_path_factory.mktemp("flair") / "model.pt" for _ in range(2)]
    for file, forward in zip(files, (True, False), strict=True):
        LanguageModel(characters, forward, hidden_size=6, nlayers=1, embedding_size=4).save(file)
    return ",".join(map(str, files))


@pytest.fixture(scope="session")
def trained(encoders, tmp_path_factory):
    """A tiny transformer of 55 classes that marks every `was`, `the` and `old`, each with a type of its own.

    It suggests `were`, nothing and `very old`.
    """
    import transformers

    import gedprep

    folder, rows = tmp_path_factory.mktemp("trained"), agreement_rows(160)
    types = {"was": "R:VERB:SVA", "the": "U:DET", "old": "M:DET"}
    corrections = {"was": "were", "the": "", "old": "very"}
    for row in rows:
        row["error_types"] = [types.get(token) for token in row["tokens"]]
        row["labels"] = [int(token in types) for token in row["tokens"]]
        row["edits"] = [
            {"start": at, "end": at + (token != "old"), "correction": corrections[token], "type": types[token]}
            for at, token in enumerate(row["tokens"])
            if token in types
        ]
    table = gedprep.open_table(pa.Table.from_pylist(rows).drop_columns("fold"), lang="en").save(folder / "t.parquet")
    # Untrained, an encoder learns far more surely if it is shallow, and if its words outweigh their positions.
    steady = {"num_hidden_layers": 1, "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    encoder = transformers.AutoModel.from_pretrained(encoders["roberta"], **steady)
    encoder.get_input_embeddings().weight.data *= 50
    encoder.save_pretrained(shutil.copytree(encoders["roberta"], folder / "encoder"))
    settings = {"learning_rate": 0.004, "epochs": 12, "batch_size": 8, "precision": "fp32", "dropout": 0}
    return gedprep.train(table, folder / "model", encoder=folder / "encoder", classes=55, settings=settings)


@pytest.fixture
def labeller(small, tmp_path):
    """Train a tiny bi-LSTM, by default for one epoch."""
    import gedprep

    def labeller(name, table, settings=(), **arguments):
        chosen = small | {"epochs": 1} | dict(settings)
        return gedprep.train(table, tmp_path / name, preset="rei2017", settings=chosen, **arguments)

    return labeller
