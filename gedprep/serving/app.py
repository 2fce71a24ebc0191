"""The routes of `serve`. Nothing here logs or stores a text."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl

from flask import Flask, Response, abort, render_template, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import HTTPException

from gedprep.core.errors import GedprepError
from gedprep.core.languages import language_code
from gedprep.core.summary import log
from gedprep.detect.detector import Detector
from gedprep.detect.essays import Essay, Finding, OtherLanguage, recognised_language
from gedprep.serving import languagetool
from gedprep.serving.batcher import Batcher, Busy
from gedprep.serving.wording import described
from gedprep.text.language import language_name

_PAGE_FILES = {"page.js": "text/javascript", "style.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Options(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    lang: str = Field("auto", max_length=40)
    threshold: float | None = None
    precision: float | None = None


def request_bytes(max_characters: int) -> int:
    """A character takes up to 12 bytes in JSON or in a form, and 16 in JSON within a form. The rest is for markup."""
    return 20 * max_characters + 65_536


def _form_fields() -> dict[str, str]:
    """LanguageTool reads a form whatever its Content-Type, and TeXstudio calls its form `text/json`."""
    if request.mimetype == "multipart/form-data":
        return request.values.to_dict()
    return dict(parse_qsl(request.get_data(as_text=True), keep_blank_values=True)) | request.args.to_dict()


def create_app(
    detector: Detector, batcher: Batcher, codes: Sequence[str], max_characters: int, allow_origin: str | None = None
) -> Flask:
    """`codes` are the languages on offer. The first is the default."""
    app = Flask(__name__, static_folder=None, template_folder="page")
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = request_bytes(max_characters)
    app.url_map.strict_slashes = False
    languages = languagetool.languages(codes)
    # With `xx` alone, any text is checked and there is nothing to choose.
    names = {} if list(codes) == ["xx"] else {code: language_name(code) for code in codes}

    def language(asked: str, text: str) -> dict[str, str]:
        # These errors end with advice about `--lang`, which a client cannot give.
        try:
            code = recognised_language(text, codes) if asked == "auto" or not names else language_code(asked)
        except OtherLanguage as error:
            advice = f"to check it anyway, choose {names[codes[0]]} ({codes[0]}) as its language"
            raise GedprepError(f"{str(error).partition(';')[0]}; {advice}") from None
        except GedprepError:
            code = repr(asked)
        if code not in codes:
            raise GedprepError(f"this server checks {', '.join(codes)}, not {code}")
        offered = [variant for variant in languages if variant["code"] == code]
        return next((variant for variant in offered if variant["longCode"].lower() == asked.lower()), offered[0])

    def checked(text: str, lang: str, threshold: float) -> tuple[Essay, list[Finding]]:
        if len(text) > max_characters:
            abort(413, f"the text has {len(text):,} characters, where the limit is {max_characters:,}")
        return batcher.check(text, lang, threshold)

    @app.route("/v2/check", methods=["GET", "POST"])
    def check_as_languagetool() -> dict[str, Any]:
        fields = _form_fields()
        document = languagetool.Document(fields)
        chosen = language(fields.get("language", "auto"), document.text)
        essay, findings = checked(document.text, chosen["code"], detector.threshold)
        return languagetool.response(document, essay, findings, chosen, fields)

    @app.get("/v2/languages")
    def list_languages() -> list[dict[str, str]]:
        return languages

    @app.post("/check")
    def check() -> dict[str, Any]:
        # LibreOffice posts its form to the address that it was given, plus /check.
        if re.match(rb"\w+=", request.get_data()):
            return check_as_languagetool()
        try:
            body = json.loads(request.get_data())
            # Apart from the others, since pydantic refuses half an emoji.
            text = body.pop("text")
            options = _Options(**body)
        except (ValueError, ValidationError, KeyError, TypeError, AttributeError, RecursionError):
            text = None
        if not isinstance(text, str):
            raise GedprepError('send JSON with "text", and if you wish "lang" and "threshold" or "precision"')
        threshold = detector.threshold_for(options.precision, threshold=options.threshold)
        _, findings = checked(text, language(options.lang, text)["code"], threshold)
        return {"findings": list(map(described, findings)), "threshold": threshold}

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "waiting": batcher.waiting, "max_characters": max_characters}

    @app.get("/")
    def page() -> str:
        return render_template("index.html", languages=names, max_characters=max_characters)

    @app.get("/<any('page.js', 'style.css'):name>")
    def page_file(name: str) -> Response:
        with app.open_resource(f"page/{name}") as file:
            return Response(file.read(), mimetype=_PAGE_FILES[name])

    @app.errorhandler(Exception)
    def refuse(error: Exception) -> Response:
        if isinstance(error, Busy):
            status, message = 503, "too many texts are waiting; try again in a moment"
        elif isinstance(error, GedprepError):
            status, message = 400, str(error)
        elif isinstance(error, HTTPException):
            status, message = error.code or 500, error.description or error.name
        else:
            # Its own words might quote the text.
            log.error(f"serve: a request failed with {type(error).__name__}")
            status, message = 500, "the text could not be checked"
        headers = {"Retry-After": "1"} if status == 503 else {}
        # LanguageTool's clients take any JSON for a result.
        if request.path.startswith("/v2/"):
            return Response(f"Error: {message}", status, headers, "text/plain")
        return Response(json.dumps({"error": message}), status, headers, "application/json")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if allow_origin:
            response.headers["Access-Control-Allow-Origin"] = allow_origin
            response.headers["Access-Control-Allow-Headers"] = "Content-Type"
        return response

    return app
