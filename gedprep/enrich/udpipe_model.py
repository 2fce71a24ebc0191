"""The UDPipe model of Caines et al. (2020), fetched the first time from where the R package `udpipe` gets it."""

import http.client
import urllib.request
from pathlib import Path

from filelock import FileLock
from ufal import udpipe

from gedprep.errors import GedprepError
from gedprep.files import atomic_output, cache_folder
from gedprep.summary import log

NAME = "english-ewt-ud-2.4-190531.udpipe"
URL = f"https://raw.githubusercontent.com/jwijffels/udpipe.models.ud.2.4/master/inst/udpipe-ud-2.4-190531/{NAME}"
LICENCE = "CC BY-NC-SA 4.0: non-commercial use only, with credit to Milan Straka and Jana Straková"
TIMEOUT_S = 30
# Several times the model's size.
MAX_BYTES = 100_000_000


def default_model() -> Path:
    cached = cache_folder() / NAME
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                _download(cached)
    return cached


def _download(destination: Path) -> None:
    # A warning, so that the licence is shown also where nobody has set up logging.
    log.warning(f"fetching {URL} into {destination}\n  Its licence is {LICENCE}.")
    try:
        with atomic_output(destination) as draft, urllib.request.urlopen(URL, timeout=TIMEOUT_S) as response:
            size = draft.write_bytes(response.read(MAX_BYTES))
            if size == MAX_BYTES:
                raise ValueError("the file is far too large")
            # What the server announced and has not sent.
            if response.length:
                raise ValueError("the download was cut off")
            if udpipe.Model.load(str(draft)) is None:
                raise ValueError("the file is damaged, or is not a UDPipe model")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise GedprepError(
            f"could not fetch {NAME} ({error}). Try again, name a UDPipe model file with --model, or use --engine spacy"
        ) from None
