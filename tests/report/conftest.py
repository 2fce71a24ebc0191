import pyarrow as pa
import pytest

from gedprep.table.schema import declared_type


def edit(start, end, correction, type):
    return {"start": start, "end": end, "correction": correction, "type": type}


def arrow(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: pa.array([row.get(name) for row in rows], declared_type(name)) for name in names})


@pytest.fixture(scope="session")
def table_of():
    """An Arrow table from dicts, with the declared types."""
    return arrow


@pytest.fixture(scope="session")
def predicted():
    """Four rows. The detector finds `go`, misses `bus` and `about`, and wrongly flags `fine`."""
    sentences = [
        ("She go to school .", {1: "R:VERB:SVA"}, [edit(1, 2, "goes", "R:VERB:SVA")], [0.1, 0.8, 0.2, 0.1, 0.0]),
        ("I took bus .", {2: "M:DET"}, [edit(2, 2, "the", "M:DET")], [0.0, 0.1, 0.05, 0.0]),
        ("All is fine .", {}, [], [0.0, 0.0, 0.95, 0.0]),
        ("We discuss about it", {2: "U:PREP"}, [edit(2, 3, "", "U:PREP")], [0.0, 0.3, 0.4, 0.0]),
    ]
    return arrow(
        [
            {
                "id": f"s:{number}",
                "annotator": "ab"[number % 2],
                "tokens": text.split(),
                "edits": edits,
                "labels": [int(place in types) for place in range(len(probabilities))],
                "error_types": [types.get(place) for place in range(len(probabilities))],
                "fold": (number - 1) // 2,
                "predictions": [int(probability >= 0.5) for probability in probabilities],
                "probabilities": probabilities,
                "in_training": False,
            }
            for number, (text, types, edits, probabilities) in enumerate(sentences, 1)
        ]
    )
