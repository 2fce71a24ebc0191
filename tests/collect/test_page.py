import pytest

import gedprep

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE_MS = 30_000
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture
def page(browser):
    expect.set_options(timeout=PATIENCE_MS)
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        yield page
    assert not faults


def tab_to(page, selector):
    for _ in range(30):
        if page.locator(selector).evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {selector}")


def retype(page, selector, text):
    tab_to(page, selector)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def test_a_unit_is_completed_by_keyboard_and_labelled(page, serve, write, tone, tmp_path):
    tone("a.wav", 0.5)
    rows = "".join(f"r{number},a.wav,she like the cap,What does she like?\n" for number in range(13))
    server = serve(write("items.csv", "recording,audio,source,prompt\n" + rows))
    page.goto(server.link.replace("worker=ID", "PROLIFIC_PID=p1"))
    expect(page.locator("#position")).to_have_text("Item 1 of 12")

    skipped = page.locator("#audio").get_attribute("src")
    tab_to(page, "#skip")
    page.keyboard.press("Enter")
    expect(page.locator("#audio")).not_to_have_attribute("src", skipped)

    expect(page.locator("#prompt")).to_be_hidden()
    tab_to(page, "summary")
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#audio")).to_have_js_property("ended", True)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("No correction needed")
    retype(page, "#transcript", "she like the cat")
    expect(page.locator("#corrected")).to_have_value("she like the cat")
    retype(page, "#corrected", "she likes the cat")
    expect(page.locator("#transcript-changes ins")).to_have_text("cat")
    expect(page.locator("#corrected-changes del")).to_have_text("like")
    tab_to(page, "#submit")
    page.keyboard.press("Enter")

    for number in range(2, 13):
        expect(page.locator("#position")).to_have_text(f"Item {number} of 12")
        tab_to(page, "#accepted")
        page.keyboard.press("Space")
        page.keyboard.press("Control+Enter")
    expect(page.locator("#code")).to_be_visible()

    store = tmp_path / "items.sqlite"
    worker = gedprep.collect_status(store)["workers"]["p1"]
    assert (worker["codes"], worker["skipped"], worker["not_played"]) == ([page.input_value("#code")], 1, 11)
    table = gedprep.label(gedprep.collect_export(store, tmp_path / "out.csv"), tmp_path / "t.parquet", jobs=1)
    labelled = sorted((row["text"], row["labels"], float(row["heard"]) > 0.9) for row in table.rows())
    assert labelled == [("she like the cap", [0, 0, 0, 0], False)] * 11 + [("she like the cat", [0, 1, 0, 0], True)]


def test_a_later_change_to_the_transcript_reaches_the_second_box(page, serve, write, tone):
    tone("a.wav")
    page.goto(serve(write("items.csv", "audio,source\na.wav,she like the cap\n")).link.replace("=ID", "=w"))
    page.fill("#corrected", "She likes the cap.")
    page.fill("#transcript", "she like the black cat")
    expect(page.locator("#corrected")).to_have_value("She likes the black cat.")
    expect(page.locator("#clash")).to_be_hidden()
    page.reload()
    expect(page.locator("#corrected")).to_have_value("She likes the black cat.")
    page.fill("#transcript", "she lick the black cat")
    expect(page.locator("#clash")).to_be_visible()


def test_written_text_stays_text_on_a_phone_and_outlasts_a_restart(page, serve, write, tmp_path):
    server = serve(write("items.csv", f"source\n{MARKUP}{'w' * 200}\n"), "--instructions", MARKUP)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(server.link.replace("=ID", "=w"))
    expect(page.locator("#source")).to_contain_text(MARKUP)
    expect(page.locator("#transcript")).to_be_hidden()
    expect(page.locator("#audio")).to_be_hidden()
    page.fill("#corrected", MARKUP * 2)
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    server.kill()
    page.click("#submit")
    expect(page.locator("#problem")).to_contain_text("Not saved")
    server.start()
    page.click("#submit")
    expect(page.locator("#code")).to_be_visible()
    assert MARKUP * 2 in gedprep.collect_export(tmp_path / "items.sqlite", tmp_path / "out.csv").read_text()
