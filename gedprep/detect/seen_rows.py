"""Recognising the rows that a model was trained on, without keeping their text."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from gedprep.core.fingerprints import digest
from gedprep.table import Row, Table
from gedprep.text.tokenizer import sentence_key

# `combine` renames ids that clash, and keeps the old ones.
ID_COLUMNS = ("id", "original_id")


@dataclass
class SeenRows:
    """Sorted digests of each training row's id, its id with its sentence, the corpus files, and its sentence."""

    ids: np.ndarray
    rows: np.ndarray
    files: np.ndarray
    # Models of format 1 did not keep these.
    texts: np.ndarray | None = None

    @classmethod
    def of(cls, rows: Iterable[Row], tables: Iterable[Table]) -> "SeenRows":
        files = array("q", (digest(name, sha256) for table in tables for name, sha256 in _corpus_files(table)))
        ids, whole, texts = array("q"), array("q"), array("q")
        for row in rows:
            ids.extend(map(digest, _ids(row)))
            texts.append(digest(sentence := sentence_key(row["tokens"])))
            whole.extend(digest(id, sentence) for id in _ids(row))
        return cls(*(np.unique(np.array(digests, np.int64)) for digests in (ids, whole, files, texts)))

    def __or__(self, other: "SeenRows") -> "SeenRows":
        ours, theirs = self.to_arrays(), other.to_arrays()
        return SeenRows(**{name: np.union1d(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()})

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: digests for name, digests in vars(self).items() if digests is not None}

    def has_row(self, row: Row) -> bool:
        return self._has(row["id"], row["tokens"])

    def has_text(self, tokens: Iterable[str]) -> bool | None:
        return None if self.texts is None else _holds(self.texts, sentence_key(tokens))

    def ids_in(self, table: Table) -> set[str]:
        """The ids of the table's rows that were trained on.

        Ids such as `train:7` recur in any corpus with a file of that name, now and then with the same short
        sentence. So ids with one stem count as ours if they come from the very same file, however it was tokenised,
        or if most of those that recur have the same sentence too. After `combine`, each corpus has a vote of its own,
        and a name that two files share tells nothing.
        """
        files = set(_corpus_files(table))
        same_files = [name for name, sha256 in files if _holds(self.files, name, sha256)]
        recurring = {
            (row["id"], id): self._has(id, row["tokens"])
            for row in table.rows(["tokens", *(name for name in ID_COLUMNS if name in table.columns)])
            for id in _ids(row)
            if _holds(self.ids, id)
        }
        lead: Counter[tuple[str, str]] = Counter()
        for ids, same in recurring.items():
            lead[_origin(*ids)] += 1 if same else -1
        clashing = {stem for prefix, stem in lead if prefix and _named(stem, (name for name, _ in files)) > 1}
        ours = {stem for _, stem in lead if _named(stem, same_files)} - clashing
        return {
            present_id
            for (present_id, id), same in recurring.items()
            if _stem(id) in ours or (same and (lead[_origin(present_id, id)] > 0 or bool(same_files)))
        }

    def _has(self, id: str, tokens: Sequence[str]) -> bool:
        # Format 1 kept the tokens as they were cut.
        return _holds(self.rows, id, sentence_key(tokens)) or _holds(self.rows, id, tokens)


def _named(stem: str, names: Iterable[str]) -> int:
    return sum(name == stem or name.startswith(f"{stem}.") for name in names)


def _origin(present_id: str, id: str) -> tuple[str, str]:
    """What `combine` put before the id, and its stem."""
    return present_id.removesuffix(id), _stem(id)


def _ids(row: Row) -> list[str]:
    return [row[name] for name in ID_COLUMNS if row.get(name) is not None]


def _holds(digests: np.ndarray, *values: object) -> bool:
    place = digests.searchsorted(wanted := digest(*values))
    return bool(place < len(digests) and digests[place] == wanted)


def _stem(id: str) -> str:
    return id.rpartition(":")[0]


def _corpus_files(table: Table) -> list[tuple[str, str]]:
    steps = [step for step in table.provenance if step["stage"] == "label"]
    return [(PurePath(entry["path"]).name, entry["sha256"]) for step in steps for entry in step["inputs"]]
