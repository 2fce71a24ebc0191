"""A searchable sample of highlighted sentences."""

from collections.abc import Iterator

from gedprep.report.blocks import Note, Quoted, Section, Sentences
from gedprep.report.marking import marked, marked_columns
from gedprep.report.sources import sample
from gedprep.table import Table


def sentence_sample(table: Table, size: int) -> Iterator[Section]:
    if not size:
        return
    rows = sample(table, size, marked_columns(table)).to_pylist()
    notes = [Note(f"{size:,} of the {len(table):,} rows, taken at random.")] * (len(table) > size)
    yield Section("Sentences", [*notes, Sentences([Quoted(marked(row)) for row in rows], searchable=True)])
