"""The short cut gives the general reader's table and provenance."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gedprep
from gedprep.labelling import labeller, tidy_m2


def refuse(*_):
    raise tidy_m2.Untidy


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    def both_ways(files, chunk, **options):
        for name, barred in (("tidy", labeller.LabelWorker), ("general", tidy_m2.TidyWorker)):
            with monkeypatch.context() as patch:
                patch.setattr(barred, "__call__", refuse)
                patch.setattr(tidy_m2, "_CHUNK_CHARACTERS", chunk)
                table = gedprep.label(files, tmp_path / f"{name}.parquet", **options)
                yield table.to_arrow(), table.provenance

    return both_ways


@st.composite
def blocks(draw):
    tokens = draw(st.lists(st.sampled_from(["a", "S", "A", "é", "|", "😀"]), min_size=1, max_size=5))
    span = st.lists(st.integers(0, len(tokens)), min_size=2, max_size=2).map(sorted)
    kind, correction = st.sampled_from(["R:X", "M:Y", "UNK", "Um", "noop"]), st.sampled_from(["", "-NONE-", "b c"])
    edits = draw(st.lists(st.tuples(span, kind, correction, st.sampled_from([0, 2, 10])), min_size=1, max_size=6))
    lines = [f"A {a} {b}|||{kind}|||{new}|||REQUIRED|||-NONE-|||{who}\n" for (a, b), kind, new, who in edits]
    return f"S {' '.join(tokens)}\n{''.join(lines)}\n"


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(blocks(), min_size=1, max_size=4), st.sampled_from(["default", "multiged-script"]))
def test_on_random_blocks(both_ways, write, texts, policy):
    tidy, general = both_ways([write("a1.m2", "".join(texts)), write("b.m2", texts[0])], 1 << 20, policy=policy)
    assert tidy == general


def test_on_real_files_in_many_chunks(both_ways, corpora):
    tidy, general = both_ways([corpora / "fce/fce.dev.gold.bea19.m2", corpora / "wi/C.train.gold.bea19.m2.gz"], 50_000)
    assert tidy == general
