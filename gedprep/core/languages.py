"""Language codes."""

import re

from gedprep.core.errors import GedprepError


def language_code(lang: str) -> str:
    code = re.split("[-_]", lang.strip().lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code):
        raise GedprepError(f"--lang takes a language code such as en or de, not {lang!r}")
    return "en" if code == "eng" else code
