from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="session")
def table_of():
    """An Arrow table of sentences, each a list of tokens or a string with spaces between them."""

    def table_of(*sentences, ids=None):
        tokens = [sentence.split() if isinstance(sentence, str) else sentence for sentence in sentences]
        ids = ids or [f"s{number}" for number in range(len(tokens))]
        return pa.table(
            {
                "id": pa.array(ids, pa.string()),
                "annotator": pa.array([str(ids[:row].count(name)) for row, name in enumerate(ids)], pa.string()),
                "tokens": pa.array(tokens, pa.list_(pa.string())),
                "labels": pa.nulls(len(tokens), pa.list_(pa.int8())),
            }
        )

    return table_of


@pytest.fixture(scope="session")
def plain_counts():
    """The reference for every count: a Counter of 1-, 2- and 3-tuples."""

    def plain_counts(sentences):
        return Counter(
            tuple(tokens[start : start + size])
            for tokens in sentences
            for size in (1, 2, 3)
            for start in range(len(tokens) - size + 1)
        )

    return plain_counts


@pytest.fixture(scope="session")
def stored_counts():
    """All that a store holds, read without gedprep."""

    def stored_counts(store):
        words = pq.read_table(store / "words.parquet").to_pylist()
        word_of = {word["id"]: word["word"] for word in words}
        entries = [((word["word"],), word["count"]) for word in words]
        for file in store.glob("*grams-*.parquet"):
            rows = zip(*pq.read_table(file).to_pydict().values(), strict=True)
            entries += [(tuple(map(word_of.get, ids)), count) for *ids, count in rows]
        assert len(dict(entries)) == len(entries)
        return dict(entries)

    return stored_counts
