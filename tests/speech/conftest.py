import csv
from itertools import count
from pathlib import Path

import pyarrow as pa
import pytest
import soundfile

import gedprep
from gedprep.audio.decoding import SAMPLE_RATE, read_audio
from gedprep.text.tokenizer import tokenize
from gedprep.text.transcript import ENGLISH_FILLERS, find_fillers

SAMPLE = Path(gedprep.__file__).parent / "sample" / "speech"


@pytest.fixture(scope="session")
def clips():
    """The bundled synthetic recordings, as rows."""
    with (SAMPLE / "transcripts.csv").open() as file:
        return [{"text": row["source"], "audio": str(SAMPLE / row["audio"])} for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def sounds(clips):
    return [read_audio(clip["audio"]) for clip in clips]


@pytest.fixture
def save(tmp_path):
    def save(name, samples, rate=SAMPLE_RATE, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, **options)
        return str(path)

    return save


@pytest.fixture(scope="session")
def table_of():
    """An Arrow table of rows with `tokens`, or with a `text` whose fillers get no token."""

    def complete(number, row):
        row = {"id": f"r{number}", "annotator": "0", **row}
        if "tokens" in row:
            return row
        fillers = find_fillers(row["text"], ENGLISH_FILLERS)
        spans = [span for span in tokenize(row["text"]).offsets if span not in fillers]
        offsets = [{"start": start, "end": end} for start, end in spans]
        return {**row, "tokens": [row["text"][start:end] for start, end in spans], "offsets": offsets}

    def table_of(rows):
        rows = [complete(number, row) for number, row in enumerate(rows)]
        return pa.table({name: [row.get(name) for row in rows] for name in {key: 0 for row in rows for key in row}})

    return table_of


@pytest.fixture
def stage(tmp_path, table_of):
    """Run a stage on rows, and return the new rows."""
    numbers = count()

    def stage(function, rows, **options):
        table = function(table_of(rows), tmp_path / f"{next(numbers)}.parquet", **{"jobs": 1, **options})
        stage.summary = table.provenance[-1]["summary"]
        return list(table.rows())

    return stage
