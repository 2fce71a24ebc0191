"""Writing a token a line: the labellers' TSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gedprep.formats.writers.job import MASKED, ExportJob, text_file


def write_tsv(job: ExportJob, path: Path) -> None:
    annotators = set()
    with text_file(path) as stream:
        for row in worded_rows(job, job.class_columns):
            annotators.add(row["annotator"])
            tokens, names = row["tokens"], job.class_names(row)
            if job.dialect == "multiged":
                tokens = [token.replace('"', '\\"') for token in tokens]
            elif any('\\"' in token for token in tokens):
                job.summary.count(
                    'rows with \\" in a token, which reads back as " unless --dialect multiged', row["id"]
                )
            job.summary.count(f"tokens with no class, written as {MASKED}", times=names.count(None))
            stream.write(
                "".join(f"{token}\t{name or MASKED}\n" for token, name in zip(tokens, names, strict=True)) + "\n"
            )
    if len(annotators) > 1:
        job.summary.notes = ["a sentence is written once for each of its annotators; --annotator picks one"]


def worded_rows(job: ExportJob, columns: list[str]) -> Iterator[dict[str, Any]]:
    for row in job.rows(columns):
        if not row["tokens"]:
            job.summary.drop("no tokens, which this format cannot show", row["id"])
        elif not all(token.strip(" ") for token in row["tokens"]) or {"\t", "\n", "\r"} & set("".join(row["tokens"])):
            raise job.refuse(row, "has a token that is blank or holds a tab or a line break")
        else:
            job.summary.kept += 1
            yield row
