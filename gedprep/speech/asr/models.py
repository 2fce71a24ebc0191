"""Loading a recogniser through transformers."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from gedprep.core.errors import GedprepError
from gedprep.core.files import local_name
from gedprep.core.fingerprints import content_hash
from gedprep.speech.asr.ctc import Ctc
from gedprep.speech.asr.whisper import Whisper, language_token
from gedprep.text.hugging_face import quietly


def _fetch(kind: Any, name: str, **settings: Any) -> Any:
    try:
        with quietly():
            return kind.from_pretrained(local_name(name), trust_remote_code=False, **settings)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GedprepError(f"cannot load {name} as Whisper or a CTC model such as wav2vec2: {cause}") from None


def model_identity(name: str) -> str:
    """Changes whenever the model's files do. The hub's cache names each snapshot after its commit."""
    _fetch(transformers.AutoConfig, name)
    folder = Path(local_name(name))
    return content_hash(folder) if folder.is_dir() else Path(str(cached_file(name, "config.json"))).parent.name


def is_whisper(name: str) -> bool:
    return _fetch(transformers.AutoConfig, name).model_type == "whisper"


def check_language(name: str, lang: str) -> None:
    """Before any weights are fetched. A CTC model does not say which language it is for."""
    if is_whisper(name):
        language_token(name, _fetch(transformers.GenerationConfig, name), lang)


def load_model(name: str, lang: str, device: str) -> Whisper | Ctc:
    if device == "cuda" and not torch.cuda.is_available():
        raise GedprepError("PyTorch finds no cuda device here; use --device cpu or auto")
    device = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
    whisper = is_whisper(name)
    kind = transformers.WhisperForConditionalGeneration if whisper else transformers.AutoModelForCTC
    model = _fetch(kind, name, dtype=torch.float32).to(device).eval()
    extractor, tokenizer = _fetch(transformers.AutoFeatureExtractor, name), _fetch(transformers.AutoTokenizer, name)
    return (Whisper if whisper else Ctc)(name, model, extractor, tokenizer, lang)
