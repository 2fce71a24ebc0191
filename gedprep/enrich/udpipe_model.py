"""The UDPipe model of Caines et al. (2020), fetched the first time from where the R package `udpipe` gets it."""

from pathlib import Path

from ufal import udpipe

from gedprep.core.errors import GedprepError
from gedprep.core.files import atomic_output, cached
from gedprep.core.summary import log

NAME = "english-ewt-ud-2.4-190531.udpipe"
# The commit that added the release, whose files cannot change.
COMMIT = "bbdb2b216c2edde23d17e75d14dbd71014395866"
URL = f"https://raw.githubusercontent.com/jwijffels/udpipe.models.ud.2.4/{COMMIT}/inst/udpipe-ud-2.4-190531/{NAME}"
LICENCE = "CC BY-NC-SA 4.0: non-commercial use only, with credit to Milan Straka and Jana Straková"
TIMEOUT_S = 30


def default_model() -> Path:
    return cached(NAME, _download)


def _download(destination: Path) -> None:
    import pooch

    # A warning, so that the licence is shown also where nobody has set up logging.
    log.warning(f"fetching {URL} into {destination}\n  Its licence is {LICENCE}.")
    try:
        with atomic_output(destination) as draft:
            pooch.HTTPDownloader(timeout=TIMEOUT_S)(URL, draft, None)
            if udpipe.Model.load(str(draft)) is None:
                raise ValueError("the file is damaged, or is not a UDPipe model")
    except (OSError, ValueError) as error:
        raise GedprepError(
            f"could not fetch {NAME} ({error}). Try again, name a UDPipe model file with --model, or use --engine spacy"
        ) from None
