"""A study's settings, and the completion codes that follow from them."""

import secrets
from dataclasses import dataclass
from urllib.parse import parse_qs, quote, urlsplit

from gedprep.core.errors import GedprepError

# No 0, 1, I or O, which people mistake for each other.
_CODE_CHARACTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
_CODE_LENGTH = 8
_CODE_PLACE = "{code}"


@dataclass(frozen=True)
class Rules:
    unit_size: int = 12
    cap: int = 3
    lease_minutes: float = 30
    max_units: int = 1
    completion_code: str | None = None
    max_skips: int = 3
    completion_url: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("unit_size", 1), ("cap", 1), ("max_units", 1), ("max_skips", 0)):
            if not least <= getattr(self, name) <= 1_000_000:
                raise GedprepError(f"--{name.replace('_', '-')} must be from {least} to 1,000,000")
        if not self.lease_minutes > 0:
            raise GedprepError("--lease-minutes must be above 0")
        if (in_url := self._code_in_url()) and self.completion_code not in (None, in_url):
            raise GedprepError(f"--completion-url holds the code {in_url!r}, which is not the --completion-code")

    def new_code(self) -> str:
        fixed = self.completion_code or self._code_in_url()
        return fixed or "".join(secrets.choice(_CODE_CHARACTERS) for _ in range(_CODE_LENGTH))

    def return_link(self, code: str) -> str | None:
        return self.completion_url and self.completion_url.replace(_CODE_PLACE, quote(code, safe=""))

    def _code_in_url(self) -> str | None:
        """Prolific's link holds the only code that Prolific accepts."""
        if self.completion_url is None:
            return None
        try:
            parts = urlsplit(self.completion_url)
        except ValueError:
            parts = None
        if not (parts and parts.scheme in ("http", "https") and parts.netloc):
            raise GedprepError("--completion-url must be a whole address that starts with https:// or http://")
        return next((code for code in parse_qs(parts.query).get("cc", ()) if code != _CODE_PLACE), None)
