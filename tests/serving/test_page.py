"""The page of `serve`, worked by keyboard on a desktop and by pointing on a phone."""

import json
import threading
from dataclasses import replace

import pytest

import gedprep
from gedprep.detect.essays import corrected
from gedprep.serving.batcher import Batcher
from tests.collect.browsers import DESKTOP, PHONE, ChromiumTab, FirefoxTab
from tests.serving.running import serving

pytestmark = pytest.mark.slow

# Long enough to scroll, with lines that wrap.
OPENING = "😀😀 " + "We were here and you were happy. " * 8 + "\n" * 30
TEXT = f"{OPENING}They was late,very late. He is the busy.\n"
FIRST, SECOND = "mark:nth-of-type(1)", "mark:nth-of-type(2)"


@pytest.fixture(scope="module")
def address(trained):
    with serving(trained, max_characters=1000, max_queue=2) as address:
        yield address


def opened(tab, address):
    tab.navigate(address)
    yield tab
    tab.close()


@pytest.fixture(params=["chromium-desktop", "chromium-phone", "firefox-desktop", "firefox-phone"])
def tab(request, address):
    browser, device = request.param.split("-")
    kind, fixture = (ChromiumTab, "context") if browser == "chromium" else (FirefoxTab, "firefox")
    yield from opened(kind(request.getfixturevalue(fixture), PHONE if device == "phone" else DESKTOP), address)


@pytest.fixture
def phone(context, address):
    yield from opened(ChromiumTab(context, PHONE), address)


@pytest.fixture
def held(monkeypatch):
    """The server answers nothing until this is set."""
    go, check = threading.Event(), Batcher.check
    monkeypatch.setattr(Batcher, "check", lambda *arguments: go.wait() and check(*arguments))
    yield go
    go.set()


def paste(tab, text):
    tab.get("#essay", f"[e.focus(), e.select(), document.execCommand('insertText', false, {json.dumps(text)})]")


def check(tab, text, answer="possible error"):
    paste(tab, text)
    press(tab, "#check")
    tab.sees("#status", answer)


def press(tab, selector):
    tab.focus(selector)
    if tab.size is DESKTOP:
        tab.key("Enter")


def type_at(tab, before, typed):
    tab.get("#essay", f"[e.focus(), e.selectionStart = e.selectionEnd = e.value.indexOf({json.dumps(before)})]")
    tab.type(typed)


def marks(tab, selector="mark"):
    return tab.evaluate(f"[...document.querySelectorAll({selector!r})].map(mark => mark.textContent)")


def has_focus(tab, selector):
    return tab.get(selector, "e === document.activeElement")


def test_a_mark_shows_its_suggestion_and_one_more_press_applies_it_until_it_is_undone(tab):
    check(tab, TEXT)
    assert marks(tab) == ["was", "late,very", "the"]
    assert has_focus(tab, "#check")
    press(tab, SECOND)
    tab.sees("#card", "A space is missing")
    assert tab.in_view("#card")
    assert tab.in_view(SECOND)
    scrolled = tab.evaluate("scrollY")
    assert scrolled > 0
    press(tab, "#card button")
    tab.sees("#status", "Changed to “late, very”")
    assert tab.text("#essay") == TEXT.replace("late,", "late, ")
    assert (marks(tab, ".outdated"), marks(tab, "mark:not(.outdated)")) == (["late, very"], ["was", "the"])
    assert has_focus(tab, SECOND)
    assert tab.evaluate("scrollY") == scrolled
    tab.key("Control+z") if tab.size is DESKTOP else tab.click("#undo")
    assert (tab.text("#essay"), marks(tab, ".outdated")) == (TEXT, [])
    assert tab.evaluate("scrollY") == scrolled


def test_suggestions_applied_one_by_one_give_the_text_of_fix(tab, trained):
    text = "😀 They was old. He is the busy. We are (the late) the."
    findings = gedprep.load_detector(trained).check(text)
    assert {"were", "very old", ""} <= {finding.suggestions[0] for finding in findings}
    check(tab, text)
    for number in range(len(findings)):
        press(tab, f"mark:nth-of-type({number + 1})")
        press(tab, "#card button")
    assert tab.text("#essay") == corrected(text, [replace(finding, confident=True) for finding in findings])
    for _ in findings:
        press(tab, "#undo")
    assert (tab.text("#essay"), marks(tab, "mark:not(.outdated)")) == (text, [finding.text for finding in findings])


def test_a_deleted_first_word_leaves_its_capital_and_a_suggestion_stays_text(phone):
    finding = {"probability": 0.9, "message": "<img src=x>"}
    findings = [finding | {"start": 4, "end": 7, "text": "The", "suggestions": [""]}]
    findings += [finding | {"start": 13, "end": 15, "text": "go", "suggestions": ["goes", "<b>$&</b>"]}]
    phone.driver.route("**/check", lambda route: route.fulfill(json={"findings": findings}))
    check(phone, "Oh. The life go on.")
    for mark, button in ((FIRST, "Delete “The”"), (SECOND, "<b>$&</b>")):
        press(phone, mark)
        phone.sees("#card", "<img src=x> (90% likely)")
        phone.driver.get_by_role("button", name=button).click()
    assert phone.text("#essay") == "Oh. Life <b>$&</b> on."


def test_typing_outdates_the_marks_of_its_sentence_and_moves_the_others(tab):
    check(tab, TEXT)
    type_at(tab, "They", "So ")
    tab.sees("#status", "The text has changed")
    assert (marks(tab, ".outdated"), marks(tab, "mark:not(.outdated)")) == (["was", "late,very"], ["the"])
    type_at(tab, ",very", "r")
    press(tab, SECOND)
    # Its suggestion would take back what was typed.
    assert marks(tab, "#card > *") == ["The text has changed here. Check it again.", "Edit", "Close"]
    tab.key("Escape")
    assert (has_focus(tab, SECOND), marks(tab, "#card")) == (True, [])
    scrolled = tab.evaluate("scrollY")
    tab.key("Control+Enter")
    tab.sees("#status", "possible errors")
    assert (marks(tab, ".outdated"), has_focus(tab, SECOND), tab.evaluate("scrollY")) == ([], True, scrolled)
    tab.refresh()
    assert tab.text("#essay") == TEXT.replace("They", "So They").replace("late,", "later,")
    assert tab.evaluate("localStorage.length + document.cookie.length") == 0


def test_marks_lie_over_their_words_and_text_stays_text(tab):
    lines = ["👩‍👩‍👧 <img src=x onerror=alert(1)> &amp; They was", "w" * 90]
    lines += ["\tWe   was here. " * 12, "שלום and it was here"]
    check(tab, "\r\n".join(lines) + "\r\n")
    assert tab.text("#essay") == tab.get("#marked", "e.textContent") == "\n".join(lines) + "\n"
    assert marks(tab).count("was") == 14
    assert tab.evaluate("document.images.length") == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.size["width"]
    assert tab.get("#essay", "e.scrollHeight <= e.clientHeight")
    # What the browser itself finds in the text area under each mark.
    under = """[...document.querySelectorAll('mark')].map(mark => {
        mark.scrollIntoView({block: 'center'});
        mark.style.pointerEvents = 'none';
        const boxes = [...mark.getClientRects()], first = boxes[0], last = boxes.at(-1);
        const start = document.caretPositionFromPoint(first.left + 1, first.top + 9).offset;
        const end = document.caretPositionFromPoint(last.right - 1, last.top + 9).offset;
        return document.querySelector('#essay').value.slice(start, end);
    })"""
    assert tab.evaluate(under) == marks(tab)


def test_a_screen_reader_gets_the_text_once_and_each_mark_with_its_message(phone):
    check(phone, "They was late.")
    page = phone.driver
    assert page.locator("main").aria_snapshot().count("late") == 1
    page.get_by_role("button", name="was: This verb may not agree").press("Space")
    page.get_by_role("dialog", name="This verb may not agree").get_by_role("button", name="Edit").click()
    phone.type("seem")
    assert phone.text("#essay") == "They seem late."


def test_a_text_that_is_not_checked_gets_the_reason(phone):
    check(phone, " \n", "Not checked: there is no text")
    check(phone, "😀 " * 501, "the text has 1,002 characters, where the limit is 1,000")
    check(phone, "😀 " * 500)
    check(phone, "Ich weiß nicht, was mein Bruder heute in der Schule macht.", "the text is in German")
    phone.sees("#status", "choose English")
    phone.driver.get_by_label("Language").select_option(label="English")
    press(phone, "#check")
    phone.sees("#status", "possible error")
    phone.driver.route("**/check", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    check(phone, TEXT, "the server's answer cannot be read (status 502)")
    phone.driver.route("**/check", lambda route: route.abort())
    check(phone, TEXT, "the server cannot be reached")


def test_a_hung_server_is_given_up_and_can_be_asked_again(phone, held):
    phone.driver.clock.install()
    check(phone, TEXT, "Checking")
    phone.driver.clock.fast_forward(30_000)
    phone.sees("#status", "the server has not answered in 30 seconds")
    assert (phone.text("#essay"), has_focus(phone, "#check")) == (TEXT, True)
    held.set()
    press(phone, "#check")
    phone.sees("#status", "3 possible errors")


def test_findings_follow_what_was_typed_while_the_server_worked(phone, held):
    check(phone, TEXT, "Checking")
    type_at(phone, "They", "So ")
    held.set()
    phone.sees("#status", "The text has changed")
    assert (marks(phone, ".outdated"), marks(phone, "mark:not(.outdated)")) == (["was", "late,very"], ["the"])
    assert has_focus(phone, "#essay")
