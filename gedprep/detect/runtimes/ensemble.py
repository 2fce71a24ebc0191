"""Several detectors as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError
from gedprep.corpora.overlap.seen_rows import SeenRows
from gedprep.detect.context import Context
from gedprep.detect.detector import Detector, Outputs, error_probabilities, knows_all_rows
from gedprep.table import Row

_JOINED = ("feature_steps", "inputs", "ancestors")


@dataclass(kw_only=True, eq=False, repr=False)
class Ensemble(Detector):
    """The mean of its members' probabilities, and of their thresholds. If their classes differ, it has two.

    Its suggestions are those of the first member that has any.
    """

    members: Sequence[Detector]

    @classmethod
    def of(cls, members: Sequence[Detector]) -> "Ensemble":
        def shared(key: str, otherwise: object) -> object:
            values = {member.record.get(key) for member in members if member.record["preset"]}
            return otherwise if len(values) > 1 else next(iter(values), members[0].record.get(key))

        if len({member.record["policy"] == "speech" for member in members}) > 1:
            raise GedprepError("only some of these models learnt the speech policy, so they read different tokens")
        context = Context(*map(max, zip(*(member.context for member in members), strict=True)))
        if all(context) or any(member.context.passage not in (0, context.passage) for member in members):
            raise GedprepError("a model that reads passages can join only those of the same passage, or of no context")
        known = [member.seen for member in members if member.seen]
        dev_rows = [member.dev_rows for member in members if member.dev_rows]
        return cls(
            members=members,
            class_names=members[0].class_names if len({member.class_names for member in members}) == 1 else SCHEMES[2],
            threshold=round(float(np.mean([member.threshold for member in members])), 4),
            record={
                "preset": "ensemble",
                "lang": shared("lang", "xx"),
                "policy": shared("policy", None),
                "segmenter": shared("segmenter", None),
                "fillers": members[0].record["fillers"],
                "has_unknown_rows": not all(knows_all_rows(member.seen, member.record) for member in members),
                "has_unknown_dev_rows": len(dev_rows) < len(members),
                **{key: [item for member in members for item in member.record.get(key, ())] for key in _JOINED},
            },
            seen=SeenRows.union(known) if known else None,
            dev_rows=SeenRows.union(dev_rows) if dev_rows else None,
            columns=sorted({column for member in members for column in member.columns}),
            context=context,
            suggester=next((member.suggester for member in members if member.suggester), None),
            precision="+".join(sorted({member.precision for member in members})),
            libraries=sorted({library for member in members for library in member.libraries}),
        )

    def outputs(self, rows: Sequence[Row], layers: Sequence[int] = ()) -> list[Outputs]:
        suggesting = [member.suggester for member in self.members].index(self.suggester)
        each = [
            member.outputs(list(map(member.context.within, rows)), layers if number == suggesting else ())
            for number, member in enumerate(self.members)
        ]
        return [
            Outputs(np.mean([self._folded(output.probabilities) for output in row], 0), row[suggesting].states)
            for row in zip(*each, strict=True)
        ]

    def _folded(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self.classes > 2 else np.stack([matrix[:, 0], error_probabilities(matrix)], 1)
