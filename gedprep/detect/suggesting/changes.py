"""An edit in the form in which it is learnt: in lower case, and as a rule that fits other words too."""

from collections.abc import Iterable
from typing import NamedTuple

from gedprep.core.edits import shared_ends
from gedprep.text.tokenizer import fold

# In lower case.
Words = tuple[str, ...]
LONGEST_ENDING = 5


def words_of(tokens: Iterable[str]) -> Words:
    return tuple(fold(token).lower() for token in tokens)


def wildcard(place: int) -> str:
    """In a rule, whatever word is at this place. No token starts with a space."""
    return f" {place}"


def wildcard_place(word: str) -> int | None:
    return int(word) if word.startswith(" ") else None


class Change(NamedTuple):
    """An edit that holds at least one token: an insertion takes in its neighbour. With equal sides, it changes case."""

    source: Words
    target: Words

    @property
    def rule(self) -> "Change":
        """With a wildcard for each word that it keeps."""
        kept = {word: wildcard(self.source.index(word)) for word in self.target if word in self.source}
        source = tuple(wildcard(place) if word in kept else word for place, word in enumerate(self.source))
        return Change(source, tuple(kept.get(word, word) for word in self.target))

    def applied(self, words: Words) -> "Change":
        """What this rule does to these words."""
        kept = dict(zip(self.source, words, strict=True))
        return Change(words, tuple(kept.get(word, word) for word in self.target))

    @property
    def operation(self) -> str:
        shared, old, new = sum(shared_ends(*self)), len(self.source), len(self.target)
        return "R" if old == new or shared < min(old, new) else "M" if old < new else "U"

    @property
    def new_words(self) -> list[str]:
        return [word for word in self.target if word not in self.source]

    @property
    def ending(self) -> tuple[str, str] | None:
        """The old and the new, if a word keeps its stem."""
        if len(self.source) == len(self.target) == 1 and (stem := shared_ends(self.source[0], self.target[0])[0]) > 1:
            old, new = self.source[0][stem:], self.target[0][stem:]
            return (old, new) if 0 < max(len(old), len(new)) <= LONGEST_ENDING else None
        return None

    @property
    def tags(self) -> tuple[str, ...]:
        """What a rule has in common with others. The network learns a vector for each common tag."""
        new, operation = self.new_words or [""], self.operation
        if ending := self.ending:
            shape = "-{}+{}".format(*ending)
        elif self.source != self.target and "".join(self.source) == "".join(self.target):
            shape = "spaces"
        else:
            shape = f"{len(self.source)}>{''.join(word if word in self.source else '*' for word in self.target)}"
        return shape, ">".join(map("|".join, self)), f"{operation}<{new[0]}", f"{operation}>{new[-1]}"
