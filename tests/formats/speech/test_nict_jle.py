import pytest

import gedprep
from gedprep import GedprepError

TAGGED = '<B>Two <n_num odr="1" crr="cats">cat</n_num>.</B>'


def interview(*turns):
    return (
        "<interview>\n<head><SST_level>3</SST_level></head>\n<body><stage1>\n" + "\n".join(turns) + "\n</stage1></body>"
    )


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["default", "speech"])
def test_the_sample_gives_what_plain_pairs_give(resources, as_pairs, policy):
    pairs = [
        ("my brother have dog.", "my brother has a dog."),
        ("It is very cute.", "It is very cute."),
        ("Yes.", "Yes."),
        ("I can see two boy in kouen.", "I can see two boys in kouen."),
        ("Yesterday XXX01 bring me to there.", "Yesterday XXX01 took me there."),
    ]
    as_pairs(resources / "spoken/nict-jle.txt", pairs, policy)


def test_the_sample_keeps_its_marks_types_and_profile(resources, shown):
    rows = list(gedprep.label(resources / "spoken/nict-jle.txt", lang="xx", jobs=1).rows())
    assert shown(rows[1]) == "? Do you have any pets ?"
    assert shown(rows[2]) == "Er/F my/R my brother have* dog* ."
    assert shown(rows[6]) == "There/S is/S I can see two boy* in kouen ."
    assert [edit["source_type"] for edit in rows[7]["edits"]] == ["v_tns+v_lxc", "prp_lxc2"]
    assert [[rows[at][name] for name in ("speaker", "role", "SST_level", "stage", "activity")] for at in (0, 7)] == [
        ["invented01-A", "interviewer", None, "1", None],
        ["invented01-B", "learner", "4", "2", "followup"],
    ]


def test_an_interview_without_error_tags_is_not_called_correct_even_beside_one_with_them(read):
    both = interview("<B>He <R>go</R> go.</B>") + interview(TAGGED, "<B>Yes.</B>")
    assert read("all.txt", both) == ["? He go/R go .", "Two cat* .", "Yes ."]


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ('I <v_cmp crr="listen to music">listen <F>er</F> music</v_cmp>', "I listen er/F music*"),
        ('I see <at crr="a"><F>er</F></at> dog', "I see er/F dog*"),
        ('I see <at crr="a"></at> <R>dog</R> dog', "I see dog/R dog*"),
        ('<SC>I see <at crr="a"></at></SC> we go', "I/S see/S we go"),
        ('<v_tns crr="went"><R>go</R> go</v_tns> home', "go/R go* home"),
        ('<o_odr crr="I like dog">like I <n_num crr="dogs">dog</n_num></o_odr>', "like* I* dog*"),
        ('he <o_uk odr="1">make do</o_uk> it', "he make* do* it"),
        ('go<prp_lxc2 crr="to"></prp_lxc2>', "go*"),
        ("<SC?>a <F>um</F></SC?> the <??></??> <OL><R>one</OL></R>\none", "a/S um/F the <unclear> one/R one"),
    ],
)
def test_errors_mark_only_fluent_words(read, turn, expected):
    assert read("a.txt", interview(f"<B>{turn}</B>", TAGGED))[0] == expected


def test_of_two_tags_on_one_word_the_later_in_order_corrects_it(labelled):
    turn = '<B>He <v_lxc odr="1" crr="take"><v_tns odr="2" crr="took">get</v_tns></v_lxc> it</B>'
    assert [edit["correction"] for edit in labelled("a.txt", interview(turn), lang="xx")[0]["edits"]] == ["took"]


@pytest.mark.parametrize(
    ("turn", "problem"),
    [
        ("<B>I <R>go go</B>", "<R> is not closed"),
        ("<B>I <R>go</SC> go</B>", "</SC> comes where <R> is open"),
        ("<B>I go", "<B> is not closed"),
        ("I go</B>", "</B> closes no turn"),
        ('<B>I <v_tns crr="went"go</v_tns></B>', "a tag is cut off"),
        ("<B>I <v_tns crr=went>go</v_tns></B>", "not between double quotes"),
        (f"<B>{'<R>' * 51}a{'</R>' * 51}</B>", "nest more than 50 deep"),
        (f"<B>{'go ' * 20_000}</B>", "limit of 50,000"),
    ],
    ids=range(8),
)
def test_a_broken_turn_is_placed_or_skipped(read, turn, problem):
    with pytest.raises(GedprepError, match=f"a.txt, line 4: .*{problem}"):
        read("a.txt", interview(turn, TAGGED))
    assert read("a.txt", interview(turn, TAGGED), skip_invalid=True) == ["Two cat* ."]
