"""Writing a token a line: the labellers' TSV, and CoNLL-U."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gedprep.formats.writers.job import MASKED, ExportJob, text_file

_SYNTAX = ("lemma", "upos", "xpos", "head", "deprel")


def write_tsv(job: ExportJob, path: Path) -> None:
    annotators = set()
    with text_file(path) as stream:
        for row in _worded_rows(job, job.class_columns):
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


def write_conllu(job: ExportJob, path: Path) -> None:
    """Labels go in the MISC column, as `Label` and `ErrorType`."""
    with text_file(path) as stream:
        for row in _worded_rows(job, [*job.class_columns, *job.present(*_SYNTAX, "offsets", "error_types")]):
            tokens = row["tokens"]
            nothing = [None] * len(tokens)
            offsets = row.get("offsets") or []
            glued = [bool(offsets) and offsets[i]["end"] == offsets[i + 1]["start"] for i in range(len(tokens) - 1)]
            text = "".join(token + " " * (not tight) for token, tight in zip(tokens, [*glued, True], strict=True))
            name = "_".join(row["id"].split()) + ("" if row["annotator"] == "0" else f"@{_bare(row['annotator'])}")
            stream.write(f"# sent_id = {name}\n# annotator = {_bare(row['annotator'])}\n# text = {text}\n")
            types = nothing if job.predictions else row.get("error_types") or nothing
            syntax = zip(*(row.get(column) or nothing for column in _SYNTAX), strict=True)
            notes = zip(
                job.class_names(row), types, ["No" if tight else None for tight in [*glued, False]], strict=True
            )
            for number, (token, (lemma, upos, xpos, head, deprel), values) in enumerate(
                zip(tokens, syntax, notes, strict=True), 1
            ):
                pairs = zip(("Label", "ErrorType", "SpaceAfter"), values, strict=True)
                misc = "|".join(f"{key}={_bare(value)}" for key, value in pairs if value)
                cells = (number, token, lemma, upos, xpos, None, head, deprel, None, misc)
                stream.write("\t".join("_" if cell in (None, "") else str(cell) for cell in cells) + "\n")
            stream.write("\n")


def _bare(value: str) -> str:
    return "_".join(value.replace("|", " ").replace("=", " ").split())


def _worded_rows(job: ExportJob, columns: list[str]) -> Iterator[dict[str, Any]]:
    for row in job.rows(columns):
        if not row["tokens"]:
            job.summary.drop("no tokens, which this format cannot show", row["id"])
        elif not all(token and token.strip() for token in row["tokens"]) or {"\t", "\n", "\r"} & set(
            "".join(row["tokens"])
        ):
            raise job.refuse(row, "has a token that is blank or holds a tab or a line break")
        else:
            job.summary.kept += 1
            yield row
