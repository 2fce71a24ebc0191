import random
from collections import Counter, defaultdict

import pyarrow as pa
import pytest

import gedprep
from gedprep import GedprepError
from gedprep.core.summary import Summary
from gedprep.detect.training.corpus import training_rows


def corpus(sizes, seed=0):
    chance = random.Random(seed)
    rows = []
    for recording, size in enumerate(sizes):
        rate = chance.uniform(0.02, 0.4)
        for number in range(size):
            tokens = [f"w{chance.randrange(1000)}" for _ in range(chance.randint(5, 60))]
            labels = [int(chance.random() < rate) for _ in tokens]
            rows.append(
                {
                    "id": f"{recording}.{number}",
                    "annotator": "0",
                    "recording": f"r{recording}",
                    "tokens": tokens,
                    "labels": labels,
                }
            )
    return rows


@pytest.fixture
def split(tmp_path):
    return lambda rows, **settings: list(
        gedprep.split(pa.Table.from_pylist(rows), tmp_path / "t.parquet", **settings).rows()
    )


def crowded_sizes(chance):
    sizes = [1] * 383
    while sum(sizes) < 1108:
        at = int(chance.random() ** 2 * 383)
        sizes[at] += sizes[at] < 10
    return sizes


def error_rate(rows):
    return sum(sum(row["labels"]) for row in rows) / sum(len(row["labels"]) for row in rows)


@pytest.mark.parametrize("seed", range(8))
def test_crowded_s_shape_gives_even_folds(split, seed):
    rows = split(corpus(crowded_sizes(random.Random(seed)), seed), folds=10, seed=seed)
    folds = defaultdict(list)
    for row in rows:
        folds[row["fold"]].append(row)
    assert sorted(folds) == list(range(10))
    assert len({(row["recording"], row["fold"]) for row in rows}) == 383
    assert all(108 <= len(fold) <= 114 for fold in folds.values())
    assert all(error_rate(fold) == pytest.approx(error_rate(rows), rel=0.03) for fold in folds.values())


def test_the_seed_matters_and_the_order_of_rows_does_not(split):
    rows = corpus([1, 2, 3] * 30)

    def folds(rows, seed):
        return {row["id"]: row["fold"] for row in split(rows, folds=5, seed=seed)}

    assert folds(rows, 1) == folds(random.Random(0).sample(rows, len(rows)), 1) != folds(rows, 2)
    assert list(folds(rows, 1)) == [row["id"] for row in rows]


def test_small_parts_are_fair_samples(split):
    rows = split(corpus([1] * 5000), ratios="80,10,10")
    assert Counter(row["split"] for row in rows) == {"train": 4000, "dev": 500, "test": 500}
    for part in ("train", "dev", "test"):
        members = [row for row in rows if row["split"] == part]
        assert sum(len(row["tokens"]) for row in members) / len(members) == pytest.approx(32.5, rel=0.06)
        assert error_rate(members) == pytest.approx(error_rate(rows), rel=0.01)


def test_every_part_gets_a_group(split):
    assert {row["split"] for row in split(corpus([9, 1, 1]), ratios=[98, 1, 1])} == {"train", "dev", "test"}
    with pytest.raises(GedprepError, match="4 parts need as many groups, but recording gives 3"):
        split(corpus([9, 1, 1]), folds=4)


def test_rows_of_one_id_never_part(split):
    rows = corpus([1] * 40)
    twins = [
        {**row, "annotator": "1", "recording": f"r{number + 1}" if number % 4 else None}
        for number, row in enumerate(rows)
    ]
    done = split(rows + twins, folds=3)
    assert len({(row["id"], row["fold"]) for row in done}) == 40
    assert len({(row["recording"], row["fold"]) for row in done if row["recording"]}) == 41


@pytest.mark.parametrize("column", ["document", "audio"])
def test_rows_without_a_recording_stay_with_their_document_or_audio_file(split, column):
    rows = [{**row, column: row["recording"], "recording": None} for row in corpus([5] * 6)]
    assert len({(row[column], row["fold"]) for row in split(rows, folds=3)}) == 6


def test_identical_sentences_across_splits_are_reported(split, caplog):
    caplog.set_level("INFO", "gedprep")
    split([{**row, "tokens": ["Dear", "Sir"], "labels": [0, 0]} for row in corpus([1] * 3)], folds=3)
    assert "1 identical sentences cross splits, in 3 rows" in caplog.text


def test_published_folds(split, write):
    rows = corpus([2, 1, 1])
    folds = split(rows, from_file=write("f.csv", "Recording;Fold\nr0;1\nr1;2\nr2;3\nr9;3\n"))
    assert [row["fold"] for row in folds] == [1, 1, 2, 3]
    parts = split(folds, from_file=write("f.tsv", "recording\tsplit\nr0\tTrain\nr1\tvalidation\nr2\ttest\n"))
    assert [row["split"] for row in parts] == ["train", "train", "dev", "test"]
    assert "fold" not in parts[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording,fold\nr0,1\n", "no fold for recording 'r1'"),
        ("recording,fold\nr0,1\nr1,1\nr0,2\n", "line 4: recording 'r0' is in both 1 and 2"),
        ("recording,fold\nr0,first\n", "line 2: expected"),
        ("r0,1\nr1,2\n", "needs a header"),
    ],
)
def test_faulty_published_folds(split, write, text, message):
    with pytest.raises(GedprepError, match=message):
        split(corpus([1, 1]), from_file=write("f.csv", text))


@pytest.mark.parametrize("nothing", ["", " ", None])
def test_an_empty_recording_is_no_group_and_an_id_is_never_parted(save, nothing):
    rows = [
        {
            "id": str(id),
            "annotator": str(who),
            "tokens": ["a"],
            "labels": [0],
            "recording": f"r{id}" if who and id % 2 else nothing,
        }
        for id in range(60)
        for who in range(2)
    ]
    table = gedprep.open_table(save("t", rows))
    folds = list(gedprep.split(table, folds=3).rows())
    assert [sum(row["fold"] == fold for row in folds) for fold in range(3)] == [40, 40, 40]
    assert len({(row["id"], row["fold"]) for row in folds}) == 60
    train, dev = training_rows([table], None, None, None, [], Summary())
    assert len(dev) == 12
    assert not {row["id"] for row in train} & {row["id"] for row in dev}


def tries_at_sentences(count):
    """Three learners each leave out another word of the same sentence."""
    for number in range(count):
        words = f"On day{number} we walked to the old harbour together .".split()
        for at in (2, 4, 5):
            edit = {"start": at, "end": at, "correction": words[at], "type": "M:OTHER"}
            tokens = words[:at] + words[at + 1 :]
            yield {"tokens": tokens, "labels": [int(place == at) for place in range(len(tokens))], "edits": [edit]}


def parts_by_sentence(table):
    parts = {}
    for row in table.rows():
        parts.setdefault(row["tokens"][1], set()).add(row["fold"])
    return parts


def test_versions_of_one_sentence_stay_together_unless_a_group_is_named(save):
    table = save("t", list(tries_at_sentences(20)))
    assert {len(parts) for parts in parts_by_sentence(gedprep.split(table, folds=4)).values()} == {1}
    assert max(map(len, parts_by_sentence(gedprep.split(table, folds=4, group="id")).values())) > 1


def test_synthetic_rows_stay_with_the_sentence_that_they_were_made_from():
    pairs = [
        {"source": f"On day{n} we walk to the harbour.", "corrected": f"On day{n} we walked to the harbour."}
        for n in range(20)
    ]
    real = gedprep.label(pairs, lang="xx", jobs=1)
    folds = gedprep.split(gedprep.combine([real, gedprep.corrupt(real, like=real, jobs=1)]), folds=4)
    assert [len(parts) for parts in parts_by_sentence(folds).values()] == [1] * 20


def test_essays_and_a_sentence_that_fills_a_part_are_not_joined(save):
    essays = [row | {"document": str(number)} for number, row in enumerate(tries_at_sentences(20))]
    for rows in (essays, list(tries_at_sentences(1)) * 20):
        table = save("t", rows)
        named = gedprep.split(table, folds=4, group="document" if rows is essays else "id")
        assert gedprep.split(table, folds=4).to_arrow()["fold"] == named.to_arrow()["fold"]
