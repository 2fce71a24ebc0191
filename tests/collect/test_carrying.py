"""Which fixes of a transcript reach the correction. The page's own code runs, in Chromium."""

import json
import random
import re
from collections import Counter
from itertools import pairwise

import pytest

from benchmarks.collect_rush import Server

CASES = 3000


@pytest.fixture(scope="module")
def carried(browser, tmp_path_factory):
    """For each (transcript, fixed transcript, correction): the new correction, and whether to ask the worker."""
    manifest = tmp_path_factory.mktemp("carrying") / "items.csv"
    manifest.write_text("source\nhello\n")
    server, page = Server(manifest), browser.new_page()
    try:
        page.goto(server.link)
        page.evaluate("import('./page/carrying.js').then(module => { window.carried = module.carried })")
    finally:
        server.kill()
    script = "json => JSON.stringify(JSON.parse(json).map(texts => Object.values(carried(...texts))))"
    yield lambda cases: list(map(tuple, json.loads(page.evaluate(script, json.dumps(cases)))))
    page.close()


def keys(text):
    return re.findall(r"\w+", text.lower())


def pairs(text):
    return set(pairwise(["^", *keys(text), "$"]))


def written(words):
    return " ".join(words).capitalize() + "."


def changed(rng, words, vocabulary):
    words = list(words)
    for _ in range(rng.randint(1, 2)):
        start = rng.randint(0, len(words))
        words[start : start + rng.randint(0, 2)] = rng.choices(vocabulary, k=rng.randint(0, 2))
    return words


def test_known_cases(carried):
    cases = [
        ("i go london", "i go to london", "I went to London.", None),
        ("i go london", "i go london last year", "I went to London.", "I went to London last year."),
        ("i go london", "i go london yesterday", "Yesterday I went to London.", None),
        ("i go london", "i go to london", "I go to London.", "I go to London."),
        ("i go london", "so i go london", "I go to London.", None),
        ("i go london", "i go paris", "I go London.", None),
        ("he like it now", "she like it now", "He like it.", "She like it."),
        ("he like the um cat", "he like the cat", "He likes the um cat.", "He likes the cat."),
        ("he like the cat um", "he like the cat", "He likes the cat um.", "He likes the cat."),
        ("it rain we stay", "it rain so we stay", "It rain. We stay.", None),
        ("he like a big cat", "he like a <unclear> cat", "He likes a big cat.", "He likes a <unclear> cat."),
        ("no no no no", "no no no", "No no no no no.", None),
        ("he like, it", "he like it", "He likes, it.", None),
        ("we was, at home now", "we was at home, now", "We were, at home now.", None),
        ("we was at home now", "we was, at home now", "We were at home, now", None),
        ("he like the cap, yes", "he like the cat, yes", "He likes the cap, yes.", "He likes the cat, yes."),
        ("", "hello", "Hi.", None),
        ("", "hello", "", "hello"),
        ("我昨天去学校", "我昨天去学校上课", "我昨天去了学校。", "我昨天去了学校上课。"),
    ]
    expected = [(correction, True) if result is None else (result, False) for *_, correction, result in cases]
    assert carried([case[:3] for case in cases]) == expected


def test_no_word_or_join_is_invented_and_no_fix_is_dropped_unasked(carried):
    rng, vocabulary, cases = random.Random(0), list("abcdefgh"), []
    for _ in range(CASES):
        base = rng.choices(vocabulary, k=rng.randint(1, 10))
        correction = rng.choice([written, " ".join])(changed(rng, base, vocabulary))
        cases.append((" ".join(base), " ".join(changed(rng, base, vocabulary)), correction))
    results = carried(cases)
    assert CASES / 10 < sum(unsure for _, unsure in results) < CASES * 9 / 10
    for case, (text, unsure) in zip(cases, results, strict=True):
        base, fixed, correction = case
        assert pairs(text) <= pairs(fixed) | pairs(correction), case
        old, new, edited, result = (Counter(keys(own)) for own in (base, fixed, correction, text))
        # What both boxes added comes once.
        assert all(result[word] <= max(edited[word], new[word]) or edited[word] <= old[word] for word in result), case
        if not unsure:
            assert pairs(fixed) - pairs(base) <= pairs(text), case


def test_a_fix_is_carried_if_the_correction_changed_other_words_and_left_out_if_the_same(carried):
    rng, cases, expected = random.Random(0), [], []
    base = [f"w{number}" for number in range(8)]

    def applied(*edits):
        words = list(base)
        for start, end, new in sorted(edits, reverse=True):
            words[start:end] = new
        return words

    def edit(word):
        start = rng.randint(1, len(base))
        end = min(start + rng.randint(0, 2), len(base))
        return start, end, [word] * rng.randint(start == end, 1)

    for _ in range(CASES):
        fix, correction = edit("heard"), edit("better")
        if fix == correction:
            continue
        apart = fix[1] < correction[0] or correction[1] < fix[0]
        cases.append((" ".join(base), " ".join(applied(fix)), written(applied(correction))))
        expected.append((written(applied(fix, correction)), False) if apart else (cases[-1][2], True))
    assert dict(zip(cases, carried(cases), strict=True)) == dict(zip(cases, expected, strict=True))
