import gzip
import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import gedprep
from gedprep.cli.main import cli
from gedprep.core.classes import ERRANT_TYPES
from gedprep.detect.essays import Finding
from gedprep.serving.wording import message_of

SPEECH = Path(gedprep.__file__).parent / "sample/speech"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def marks(result):
    return [(finding["start"], finding["text"]) for finding in result["findings"]]


def test_a_folder_gives_a_line_for_each_file(trained, write, command, tmp_path):
    write("class/a.txt", "\ufeffHe is late.\r\nThey was late.\r\n")
    for name in ("b/empty.TXT", "photo.png", "~$c.docx", ".hidden/a.txt"):
        write(f"class/{name}", "")
    paragraphs = "".join(f"<p><r><t>{text}</t></r></p>" for text in ("He is late.", "We was busy."))
    with zipfile.ZipFile(tmp_path / "class/c.docx", "w") as word:
        word.writestr("word/document.xml", f'<document xmlns="{WORD}"><body>{paragraphs}</body></document>')
    result = command("check", trained, tmp_path / "class", "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    expected = [("a.txt", [(18, "was")]), ("empty.TXT", []), ("c.docx", [(15, "was")])]
    assert [(Path(line["file"]).name, marks(line)) for line in lines] == expected
    assert lines[2]["text"] == "He is late.\nWe was busy."
    assert "dropped 1: not a text file" in result.log
    assert gedprep.check(trained, tmp_path / "class") == lines


def test_standard_input_is_underlined_and_cannot_steer_the_terminal(trained):
    result = CliRunner().invoke(cli, ["check", str(trained)], input="They was late.\n\x1b[2J")
    assert result.stdout.splitlines()[1] == "They was late."
    assert result.stdout.splitlines()[2].startswith("     ^^^  R:VERB:SVA ")
    assert "\\x1b[2J" in result.stdout


def test_standard_input_may_be_compressed(trained):
    result = CliRunner().invoke(cli, ["check", str(trained), "--json"], input=gzip.compress(b"They was late."))
    assert marks(json.loads(result.stdout)) == [(5, "was")]


def test_each_type_has_a_message_of_its_own():
    messages = {name: message_of(Finding(0, 1, "a", 0.5, name)) for name in [*ERRANT_TYPES, None]}
    assert len(set(messages.values())) == len(messages)
    assert messages["R:OTHER"] == "This may be wrong"


def test_bad_requests_are_refused(trained, write, command, tmp_path):
    essay, old = write("a.txt", "A text."), Path(__file__).parent.parent / "stored/format-1/transformer"
    for arguments, message in [
        ([trained, tmp_path / "none.txt"], "none.txt: no such file"),
        ([trained, write("b.txt", "Café".encode("cp1252"))], "--encoding"),
        ([trained, write("only/a.png", "").parent], "holds no recordings"),
        ([trained, write("c.txt", "x" * 3000)], "c.txt: the text has more than"),
        ([trained, essay, "--threshold", 0.5, "--precision", 0.9], "not both"),
        ([trained, essay, "--precision", 90], "from 0 to 1"),
        ([trained, essay, "--labels", "c,i"], "know their classes"),
        ([old, essay, "--precision", 0.9], "no record of its precision"),
    ]:
        assert message in command("check", *arguments, fails=True).output


@pytest.mark.slow
def test_findings_in_a_recording_have_times(trained):
    [result] = gedprep.check(trained, SPEECH / "synthetic-1.ogg", threshold=0, recogniser="openai/whisper-tiny")
    assert all(result["text"][own["start"] : own["end"]] == own["text"] for own in result["findings"])
    times = [own[key] for own in result["findings"] for key in ("start_s", "end_s")]
    assert times == sorted(times)
    assert times[-1] > times[0] + 1
