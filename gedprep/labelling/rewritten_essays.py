"""Dividing a corrected essay where its source's sentences divide, whatever its own sentences are."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from gedprep.text.sentences import sentence_starts
from gedprep.text.tokenizer import Tokenized, fold

# Tokens and characters of a changed stretch, beyond which its middle is as good a guess as any.
_LONGEST_WEIGHED, _COMPARED = 200, 1000


def corrected_sentences(sources: Sequence[Sequence[str]], text: str, corrected: Tokenized) -> list[list[str]]:
    """For each sentence of the source, the tokens that stand for it in the corrected `text`."""
    old, new = (
        [fold(token).lower() for token in tokens] for tokens in ([t for s in sources for t in s], corrected.tokens)
    )
    blocks = Levenshtein.editops(old, new).as_matching_blocks()
    own_starts = set(sentence_starts(text, corrected))
    # For each token that both texts have, its place in the corrected one.
    twins = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    cuts = [0]
    for start in accumulate(map(len, sources[:-1])):
        before = next((place for place in range(start - 1, -1, -1) if place in twins), -1)
        after = next((place for place in range(start, len(old)) if place in twins), len(old))
        first, last = max(twins.get(before, -1) + 1, cuts[-1]), twins.get(after, len(new))
        ending, opening = old[before + 1 : start], old[start:after]
        cuts.append(_best_cut(ending, opening, new, range(first, max(first, last) + 1), own_starts))
    return [corrected.tokens[start:end] for start, end in pairwise([*cuts, len(new)])]


def _best_cut(ending: list[str], opening: list[str], new: list[str], places: range, own_starts: set[int]) -> int:
    """Among the tokens that replace one sentence's `ending` and the next one's `opening`."""
    if len(places) > _LONGEST_WEIGHED:
        expected = places[0] + (len(places) - 1) * len(ending) // max(len(ending) + len(opening), 1)
        places = range(
            max(expected - _LONGEST_WEIGHED // 2, places[0]), min(expected + _LONGEST_WEIGHED // 2, places[-1]) + 1
        )

    def cost(cut: int) -> tuple[bool, int, int]:
        sides = ((ending, new[places[0] : cut]), (opening, new[cut : places[-1]]))
        # As between any two sentences, punctuation goes to the first and words to the second.
        parts_from_mark = cut < places[-1] and not any(map(str.isalnum, new[cut])) and bool(ending or cut == places[0])
        distance = sum(
            Levenshtein.distance(" ".join(ours)[-_COMPARED:], " ".join(theirs)[-_COMPARED:]) for ours, theirs in sides
        )
        return cut not in own_starts, distance + 2 * parts_from_mark, cut

    return min(places, key=cost)
