"""Recognising the rows that a model was trained on, without keeping their text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from gedprep.core.fingerprints import digest
from gedprep.table import Row, Table


@dataclass
class SeenRows:
    """Digests of each training row's id, of its id with its tokens, and of the corpus files behind them."""

    ids: set[int]
    rows: set[int]
    files: set[int]

    @classmethod
    def of(cls, rows: list[Row], tables: Iterable[Table]) -> "SeenRows":
        files = {digest(name, sha256) for table in tables for name, sha256 in _corpus_files(table)}
        return cls({digest(row["id"]) for row in rows}, {digest(row["id"], row["tokens"]) for row in rows}, files)

    def __or__(self, other: "SeenRows") -> "SeenRows":
        return SeenRows(self.ids | other.ids, self.rows | other.rows, self.files | other.files)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: np.array(sorted(digests), np.int64) for name, digests in vars(self).items()}

    def ids_in(self, table: Table) -> set[str]:
        """The ids of the table's rows that were trained on.

        Ids such as `train:7` recur in any corpus with a file of that name, now and then with the same short
        sentence. So ids with one stem count as ours if they come from the very same file, however it was tokenised,
        or if most of those that recur have the same tokens too.
        """
        same_files = [name for name, sha256 in _corpus_files(table) if digest(name, sha256) in self.files]
        recurring = {
            row["id"]: digest(row["id"], row["tokens"]) in self.rows
            for row in table.rows(["id", "tokens"])
            if digest(row["id"]) in self.ids
        }
        lead: Counter[str] = Counter()
        for id, same_tokens in recurring.items():
            lead[_stem(id)] += 1 if same_tokens else -1
        our_stems = {stem for stem in lead if any(name == stem or name.startswith(f"{stem}.") for name in same_files)}
        return {
            id
            for id, same_tokens in recurring.items()
            if _stem(id) in our_stems or (same_tokens and (lead[_stem(id)] > 0 or bool(same_files)))
        }


def _stem(id: str) -> str:
    return id.rpartition(":")[0]


def _corpus_files(table: Table) -> list[tuple[str, str]]:
    steps = [step for step in table.provenance if step["stage"] == "label"]
    return [(PurePath(entry["path"]).name, entry["sha256"]) for step in steps for entry in step["inputs"]]
