import bz2
import gzip
import pickle

import numpy as np
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.detect import load_detector
from gedprep.detect.models.word_vectors import read_word_vectors

WORDS = ["The", "the", "London", "LONDON", "1999", "café", "unused"]
WANTED = {"the": "the", "london": "London", "0000": "1999", "café": "café"}


@pytest.fixture
def gensim():
    return pytest.importorskip("gensim.models", reason="gensim does not build from Python 3.14")


@pytest.fixture
def vectors(gensim):
    keyed = gensim.KeyedVectors(5)
    keyed.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 5)))
    return keyed


def assert_read(path, expected):
    loaded = read_word_vectors(path, [*WANTED, "absent"])
    assert loaded.keys() == WANTED.keys()
    for form, word in WANTED.items():
        np.testing.assert_allclose(loaded[form], expected[word], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "resaved"),
    [
        ({"write_header": False}, bytes),
        ({}, bytes),
        ({}, bz2.compress),
        ({}, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b" \r\n\r\n")),
        ({"write_header": False}, lambda text: text.replace(b" ", b"\t")),
        ({"binary": True}, bytes),
        ({"binary": True}, gzip.compress),
    ],
)
def test_files_that_gensim_writes(options, resaved, vectors, write, tmp_path):
    vectors.save_word2vec_format(tmp_path / "written", **options)
    assert_read(write("vectors", resaved((tmp_path / "written").read_bytes())), vectors)


def test_the_original_word2vec_ends_each_binary_vector_with_a_newline(vectors, write):
    entries = b"".join(word.encode() + b" " + vectors[word].tobytes() + b"\n" for word in WORDS)
    assert_read(write("vectors.bin", b"7 5\n" + entries), vectors)


def test_a_fasttext_model(gensim, tmp_path):
    sentences = [[word] * (9 - rank) for rank, word in enumerate(WORDS)]
    model = gensim.FastText(sentences, vector_size=5, min_count=1, bucket=50, min_n=1, max_n=4, epochs=1, workers=1)
    gensim.fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    assert_read(tmp_path / "model.bin", model.wv)


def test_phrases_are_not_taken_for_their_first_word(write):
    loaded = read_word_vectors(write("glove.txt", ", 1 1\n. . . 2 2\n. 3 3\n"), ["."])
    assert loaded["."].tolist() == [3, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nthe 1\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nthe 1 nan\n", "not finite"),
        ("Dear Sir , I write\n", "line 1: expected a word"),
        ("3 2\nthe 1 2\n", "cut off"),
        (b"3 2\nthe \0\0\0\0\0\0\0\0a \0", "cut off"),
        ("a 1 2\n", "none of the training words"),
        ("", "none of the training words"),
        (pickle.dumps({}), "a pickle can run code"),
    ],
)
def test_broken_files_are_refused(content, message, write):
    with pytest.raises(GedprepError, match=message):
        read_word_vectors(write("vectors", content), ["the"])


def test_the_labeller_starts_from_them_and_needs_them_no_more(save, agreement, write, tmp_path):
    path = write("glove.txt", "late 1 2 3\nThey 4 5 6\n")
    settings = {"word_vectors": path, "epochs": 1, "lstm_size": 4}
    model = gedprep.train(save("t", agreement(24)), tmp_path / "m", preset="rei2017", settings=settings)
    path.unlink()
    network = load_detector(model).network
    weights = network.words.weight[network.vocabulary.word_ids(["late", "they"])].detach()
    np.testing.assert_allclose(weights, [[1, 2, 3], [4, 5, 6]], atol=0.01)
