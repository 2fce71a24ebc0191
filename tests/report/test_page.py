"""The report in Chromium."""

from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import gedprep

SCRIPT = "<script>window.ran=1</script>"
# An attribute break-out, a formula, a letter that the PDF's font lacks, and a character that XML forbids.
AWKWARD = '"><img src=x> $\\x$ 東\x01'
SHOWN = AWKWARD.replace("\x01", "\\x01")


@pytest.fixture(scope="module")
def report(predicted, table_of, tmp_path_factory):
    rows = predicted.to_pylist()
    rows[0] |= {
        "id": SCRIPT,
        "tokens": [SCRIPT, AWKWARD, "do", "n't", "</li>"],
        "edits": [{"start": 1, "end": 2, "correction": SCRIPT, "type": AWKWARD}],
        "error_types": [None, AWKWARD, None, None, None],
    }
    for row, group in zip(rows, [SCRIPT, SCRIPT, AWKWARD, AWKWARD], strict=True):
        row |= {"annotator": "0", "group": group, AWKWARD: [float(len(token)) for token in row["tokens"]]}
    table = table_of(rows)
    return gedprep.write_report({SCRIPT: table, "_other": table}, tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture
def opened(browser, report):
    context = browser.new_context(offline=True)
    seen = SimpleNamespace(page=context.new_page(), problems=[], requests=[])
    seen.page.on("console", lambda message: seen.problems.append(message.text))
    seen.page.on("pageerror", seen.problems.append)
    seen.page.on("request", lambda request: seen.requests.append(request.url))
    seen.page.goto(report.as_uri())
    yield seen
    context.close()
    assert not seen.problems


def test_it_opens_offline_and_every_chart_is_drawn(opened, report):
    widths = opened.page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 7 and all(widths)
    assert [url for url in opened.requests if not url.startswith("data:")] == [report.as_uri()]
    assert opened.page.evaluate("[...document.querySelectorAll('nav a')].every(a => document.querySelector(a.hash))")


def test_corpus_text_stays_text(opened):
    page = opened.page
    assert page.locator("li p").first.text_content() == f"{SCRIPT} {SHOWN} do n't </li>"
    assert page.locator("li mark").first.get_attribute("title") == f"found, {SHOWN}, probability 0.80"
    assert page.title().startswith(SCRIPT)
    assert page.locator("script").count() == 1
    assert page.evaluate("window.ran") is None


def test_search_and_marks_filter_the_sample(opened):
    sentences = opened.page.locator(".sentences").first

    def shown():
        return [text.split()[-2] for text in sentences.locator("li:visible p").all_text_contents()]

    for typed, expected in [("m:det", ["bus"]), ("DISCUSS about", ["about"]), ("don’t", ["n't"]), ("(.*", [])]:
        sentences.get_by_role("searchbox").fill(typed)
        assert shown() == expected
    sentences.get_by_role("searchbox").fill("")
    sentences.get_by_label("missed").check()
    assert shown() == ["bus", "about"]
    assert sentences.locator("output").text_content() == "2 of 4"


def test_a_chart_can_be_saved_as_svg_and_pdf(opened):
    figure = opened.page.locator("figure", has_text="Error types by group")
    saved = {}
    for kind in ("SVG", "PDF"):
        with opened.page.expect_download() as download:
            figure.get_by_role("link", name=kind).click()
        assert download.value.suggested_filename.endswith(f".{kind.lower()}")
        saved[kind] = Path(download.value.path()).read_bytes()
    assert saved["PDF"].startswith(b"%PDF") and b"/Type3" not in saved["PDF"]
    texts = {element.text for element in ElementTree.fromstring(saved["SVG"]).iterfind(".//{*}text")}
    assert {SCRIPT, SHOWN} <= texts
