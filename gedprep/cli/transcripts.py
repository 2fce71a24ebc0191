"""`gedprep transcripts`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options

_columns = options.pairs("--column", "columns", "ROLE=NAME", "FILE's column for a role, such as source=transcript.")


@click.group()
def transcripts() -> None:
    """Merge and compare transcriptions, and measure agreement."""


@transcripts.command()
@click.argument("file")
@options.output("The file to write, with a row for each recording: .csv or .jsonl.", "FILE")
@click.option(
    "--recognised", multiple=True, metavar="FILE", help="One more voice: a table from transcribe, CTM or Whisper JSON."
)
@click.option("--vote", is_flag=True, help="Only vote, even where there is audio.")
@click.option("--audio-root", metavar="DIR", help="Where relative audio paths start.  [default: FILE's folder]")
@_columns
@options.encoding
@options.jobs
@options.scheduler
def merge(file: str, output: str, **settings: Any) -> None:
    """Combine each recording's transcriptions into one.

    FILE is CSV, TSV or JSONL with a row for each transcription: `recording`, `source` and optionally `audio`. Where
    transcriptions differ, an English recogniser picks the words that fit the audio. Without audio, they vote.
    """
    gedprep.merge_transcripts(file, output, **settings)


@transcripts.command()
@click.argument("file")
@click.option("--reference", metavar="FILE", help="Reference transcriptions of the same recordings.")
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of this column.")
@click.option("--exact", is_flag=True, help="Count differences of letter case and punctuation too.")
@_columns
@options.encoding
@options.as_json
def compare(file: str, as_json: bool, **settings: Any) -> None:
    """Word error rate, string distance and annotators' agreement.

    FILE is CSV, TSV or JSONL with a row for each transcription, a table, STM, CTM or Whisper's JSON. A table
    also gives its edits per 100 tokens, and Krippendorff's alpha on its token labels.
    """
    from gedprep.transcripts.comparison import render

    result = gedprep.compare_transcripts(file, **settings)
    click.echo(json.dumps(result, indent=2) if as_json else render(result))
