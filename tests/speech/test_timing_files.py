import json

import pytest
from parselmouth.praat import call

from gedprep import GedprepError, enrich_timing, open_table


def save_grid(path, tiers, command="Save as text file"):
    """Written by Praat. Label n lasts from n to n + 1 seconds, and `_` is silence."""
    grid = call(
        "Create TextGrid",
        0,
        max(len(labels.split()) for labels in tiers.values()) + 1,
        " ".join(map(str, range(len(tiers)))),
        "",
    )
    for tier, (name, labels) in enumerate(tiers.items(), 1):
        call(grid, "Set tier name", tier, name)
        for place, label in enumerate(labels.split(), 1):
            call(grid, "Insert boundary", tier, place)
            call(grid, "Set interval text", tier, place, label.strip("_"))
    path.parent.mkdir(parents=True, exist_ok=True)
    call(grid, command, str(path))
    return path


def spans(row):
    return " ".join("-" if a is None else f"{a:g}:{b:g}" for a, b in zip(row["start_s"], row["end_s"], strict=True))


@pytest.fixture
def matched(stage, tmp_path):
    def matched(row, labels):
        folder = save_grid(tmp_path / "grids" / "a.TextGrid", {"words": labels}).parent
        return stage(enrich_timing, [{"recording": "a", **row}], timings=folder)[0]

    return matched


@pytest.mark.parametrize(
    ("tokens", "labels", "expected"),
    [
        ("Well , London is big .", "well london is big", "0:1 - 1:2 2:3 3:4 -"),
        ("he 's gone", "he's gone", "0:1 0:1 1:2"),
        ("he's gone", "he 's gone", "0:2 2:3"),
        ("I can not go", "i cannot sil go", "0:1 1:2 1:2 3:4"),
        ("a well - known man", "a well-known man", "0:1 1:2 - 1:2 2:3"),
        ("in 1990 I left", "in nineteen ninety i left", "0:1 1:3 3:4 4:5"),
        ("at 10:00 today", "at ten o'clock today", "0:1 1:3 3:4"),
        ("at 10:00 today", "at ten today", "0:1 1:2 2:3"),
        ("only $ 5.50 now", "only five dollars fifty now", "0:1 1:4 1:4 4:5"),
        ("it is 5 mm long", "it is five mm long", "0:1 1:2 2:3 3:4 4:5"),
        ("to the ER today", "to the er today", "0:1 1:2 2:3 3:4"),
        ("in 101 ways", "in one oh one ways", "0:1 1:4 4:5"),
        ("it is alright now", "it is all right now", "0:1 1:2 2:4 4:5"),
        ("we met Zbigniew there", "we met <unk> there", "0:1 1:2 2:3 3:4"),
        ("we <unclear> there", "we spn there", "0:1 1:2 2:3"),
        ("she go to the school", "she went to school", "0:1 1:2 2:3 - 3:4"),
        ("she saw a dog", "She # saw uh dog.", "0:1 2:3 - 4:5"),
        ("the cat sat down", "what a lovely day", "- - - -"),
    ],
)
def test_wording_may_differ(matched, tokens, labels, expected):
    row = matched({"tokens": tokens.split()}, labels)
    assert spans(row) == expected
    assert row["alignment_suspect"] == (expected == "- - - -")


@pytest.mark.parametrize("text", ["He's er gone", "He's gone"])
def test_a_filler_in_the_timings_is_not_silence(matched, text):
    row = matched({"text": text}, "he's _ um _ _ gone")
    assert (row["pause_before_s"], row["pause_after_s"]) == ([None, 0, 2], [0, 1, None])
    assert row["after_filler"] == [False, False, True]


def test_a_gap_that_hides_an_untimed_word_is_no_pause(matched):
    row = matched({"text": "we um went there"}, "we _ went _ there")
    assert row["pause_before_s"] == [None, None, 1]


def test_a_segment_takes_its_own_part_of_the_file(matched):
    row = matched({"text": "yes we do", "segment_start": 3.0, "segment_end": 6.0}, "yes we do yes we do yes we do")
    assert spans(row) == "3:4 4:5 5:6"


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file", "Save as binary file"])
def test_every_format_that_praat_saves_is_read(stage, tmp_path, command):
    path = save_grid(tmp_path / "t" / "A.textgrid", {"phones": "k a", "words": "a café"}, command)
    assert "binary" in command or path.read_bytes()[:2] in (b"\xfe\xff", b"\xff\xfe")
    (row,) = stage(enrich_timing, [{"audio": "/gone/a.wav", "text": "A café."}], timings=path.parent)
    assert spans(row) == "0:1 1:2 -"


def test_files_are_found_as_aligners_name_them(stage, tmp_path):
    folder = tmp_path / "t"
    save_grid(folder / "anna" / "1.TextGrid", {"words": "yes"})
    save_grid(folder / "ben" / "1.TextGrid", {"words": "_ yes"})
    save_grid(folder / "s.TextGrid", {"IPUs": "yes"})
    save_grid(folder / "s-palign.TextGrid", {"PhonAlign": "j", "TokensAlign": "# + yes"})
    (folder / "two.json").write_text('{"segments": [{"start": 0, "end": 9, "text": "yes"}]}')
    save_grid(folder / "two.TextGrid", {"anna - words": "no", "ben - words": "_ _ _ yes"})
    names = ["anna/1", "ben/1", "s", "two", "carl/1", "absent"]
    rows = [{"audio": f"/corpus/{name}.wav", "text": "Yes"} for name in names] + [{"recording": "1", "text": "Yes"}]
    rows = stage(enrich_timing, rows, timings=folder)
    assert list(map(spans, rows)) == ["0:1", "1:2", "2:3", "3:4", "-", "-", "-"]
    assert sorted(stage.summary["examples"].values()) == [["r4", "r6"], ["r5"]]


def test_a_row_without_a_file_does_not_take_its_namesakes(stage, tmp_path):
    save_grid(tmp_path / "t" / "anna" / "1.TextGrid", {"words": "yes"})
    rows = [{"audio": f"/corpus/{speaker}/1.wav", "text": "Yes"} for speaker in ("anna", "ben")]
    assert list(map(spans, stage(enrich_timing, rows, timings=tmp_path / "t"))) == ["0:1", "-"]


def test_one_ctm_file_may_hold_many_recordings(stage, write):
    path = write(
        "t/all.ctm", "\ufeff;; note\r\na 1 1.5 0.5 GO(2) 0.9\r\n\r\nb.wav\tA\t2\t1\tstop\na 1 0 1 we\na 1 1 .5 <sil>"
    )
    rows = stage(
        enrich_timing, [{"recording": "a", "text": "We go"}, {"recording": "b", "text": "Stop"}], timings=path.parent
    )
    assert list(map(spans, rows)) == ["0:1 1.5:2", "2:3"]


def test_faults_are_named(stage, write, tmp_path):
    good = save_grid(tmp_path / "good" / "a.TextGrid", {"phones": "j", "ortho": "yes"})
    rows = [{"recording": "a", "text": "Yes"}]
    assert spans(stage(enrich_timing, rows, timings=good.parent, tier="Ortho")[0]) == "0:1"
    for path, message in [
        (good, r"no tier 'words' .*'phones', 'ortho'.*--tier"),
        (write("cut/a.TextGrid", good.read_text()[:-60]), r"a\.TextGrid: not a TextGrid"),
        (write("ctm/a.ctm", "a 1 0 1 yes\na 1 0,5 1 no\n"), r"a\.ctm, line 2: expected"),
        (write("nan/a.ctm", "a 1 nan 1 yes\n"), r"a\.ctm, line 1: .*seconds"),
        (write("other/b.ctm", "b 1 0 1 yes\n"), "no timings are named after .*'a'"),
        (write("none/a.txt", ""), r"no \.TextGrid or \.ctm files"),
    ]:
        with pytest.raises(GedprepError, match=message):
            stage(enrich_timing, rows, timings=path.parent)
    with pytest.raises(GedprepError, match="share of the words, from 0 to 1"):
        stage(enrich_timing, rows, timings=good.parent, suspect_below=80)


def test_a_pipeline_with_timings_needs_no_audio(command, write, tmp_path):
    write("in.csv", "recording,source\na,Yes\n")
    write("t/a.ctm", "a 1 2 1 yes\n")
    stages = 'run = "label"\nfiles = "in.csv"', 'run = "enrich_timing"\ntable = "@label"\ntimings = "t"'
    command("run", write("p.toml", "".join(f"[[stage]]\n{stage}\n" for stage in stages)), "-o", tmp_path / "out")
    assert list(map(spans, open_table(tmp_path / "out" / "enrich_timing.parquet").rows())) == ["2:3"]


def test_words_that_are_written_without_spaces_get_their_own_times(matched):
    text = "我昨天去学校"
    offsets = [{"start": place, "end": place + 1} for place in range(len(text))]
    row = matched({"text": text, "tokens": list(text), "offsets": offsets}, "我 昨天 去 学校")
    assert spans(row) == "0:1 1:2 1:2 2:3 3:4 3:4"


@pytest.mark.parametrize(
    ("column", "warns"), [("Start time", True), ("segment_start", False), ("started_school", False)]
)
def test_a_start_column_that_goes_unused_is_named(matched, caplog, column, warns):
    matched({"tokens": ["go"], column: 0.0}, "go")
    assert (f"{column!r} was not used" in caplog.text) == warns


def short_grid(*intervals, tier="words"):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "0 9 <exists> 1", f'"IntervalTier" "{tier}" 0 9']
    return "\n".join([*lines, str(len(intervals)), *(f'{a}\n{b}\n"{text}"' for a, b, text in intervals), ""])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("between", ["", "sp"])
def test_an_interval_of_no_length_costs_no_word_its_times(stage, write, between, encoding):
    grid = short_grid((0, 1, '""le""'), (1, 1, between), (1, 2, "café"), (2, 2, "a"), (2, 3, "fermé!"))
    path = write("it's a $folder/a.TextGrid", grid.encode(encoding))
    (row,) = stage(enrich_timing, [{"recording": "a", "text": "Le café a fermé"}], timings=path.parent)
    assert spans(row) == "0:1 1:2 2:2 2:3"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.TextGrid", short_grid((0, 2, "we went home"), (2, 3, "yes"), tier="anna")),
        ("a.TextGrid", short_grid((0, 2, "我昨天去学校看书"))),
        ("a.json", '{"text": "We went home", "segments": [{"start": 0, "end": 2, "text": "We went home"}]}'),
        ("a.stm", "a 1 anna 0 2 we went home"),
    ],
)
def test_phrases_are_not_taken_for_words(stage, write, name, content):
    with pytest.raises(GedprepError, match=r"holds phrases.*segment_start"):
        stage(enrich_timing, [{"recording": "a", "text": "We went home"}], timings=write(f"t/{name}", content).parent)


def test_a_phrase_among_words_gives_its_words_no_times(stage, write):
    words = [(0, 1, "we"), (1, 2, "went home"), (2, 3, "all right"), (3, 4, "then"), (4, 5, "you know"), (5, 6, "so")]
    path = write("t/a.TextGrid", short_grid(*words))
    (row,) = stage(enrich_timing, [{"recording": "a", "text": "we went home alright then well so"}], timings=path)
    assert spans(row) == "0:1 - - 2:3 3:4 - 5:6"


@pytest.mark.parametrize("label", ["um,", "Um...", "(um)", "%um", "%HESITATION", "(%hesitation)"])
def test_a_filler_in_a_ctm_is_no_word_however_it_is_written(stage, write, label):
    path = write("a.ctm", f"a 1 0 1 we\na 1 1 1 {label}\na 1 2 1 go.\n")
    (row,) = stage(enrich_timing, [{"recording": "a", "text": "we all go"}], timings=path)
    assert (spans(row), row["after_filler"]) == ("0:1 - 2:3", [False, False, True])


@pytest.mark.parametrize(
    ("text", "expected"),
    [("so that's it", "0:1 1:3 1:3 3:4"), ("so that is it", "0:1 1:2 2:3 3:4"), ("so it", "0:1 3:4")],
)
def test_of_a_ctms_alternatives_the_rows_own_is_taken(stage, write, text, expected):
    lines = "0 1 so|* * <ALT_BEGIN>|* * @|* * <ALT>|1 2 that's|* * <ALT>|1 1 that|2 1 is|* * <ALT_END>|3 1 it"
    path = write("a.ctm", "".join(f"a 1 {line}\n" for line in lines.split("|")))
    (row,) = stage(enrich_timing, [{"recording": "a", "text": text}], timings=path)
    assert (spans(row), row["alignment_score"]) == (expected, 1)


@pytest.mark.parametrize(("name", "key"), [("a.json", "word"), ("a.mp3.words.json", "text")])
def test_whispers_json_gives_word_times(stage, write, name, key):
    words = [{key: text, "start": at, "end": at + 1} for at, text in enumerate([" We", "[*]", " left", " in"])]
    segment = {"start": 0, "end": 5, "text": " We left in 1990.", "words": [*words, {key: "1990."}]}
    write("t/settings.json", '{"model": "tiny"}')
    path = write(f"t/{name}", json.dumps({"text": segment["text"], "segments": [segment]}, indent=1))
    (row,) = stage(enrich_timing, [{"audio": "/gone/a.mp3", "text": "We left in 1990."}], timings=path.parent)
    assert (spans(row), row["after_filler"][1]) == ("0:1 2:3 3:4 - -", True)
