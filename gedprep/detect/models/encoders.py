"""Running a Hugging Face model on tokens: subwords, overlapping windows, and one state per token."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.utils import cached_file

from gedprep.core.errors import GedprepError
from gedprep.core.fingerprints import content_hash
from gedprep.core.summary import log
from gedprep.detect.batching import GPU_INFERENCE_TOKENS
from gedprep.detect.hardware import on_device
from gedprep.detect.models.attention import use_cpu_attention
from gedprep.detect.subwords import Layout, Subwords, SubwordSplitter
from gedprep.text.hugging_face import quietly

MAX_WINDOW = 512
_CPU_SUBWORDS_PER_PASS = 4096


@contextmanager
def loading(name: str, what: str = "encoder") -> Iterator[None]:
    """Turn a failure into one line, and silence the report on the pre-training head that goes unused."""
    try:
        with quietly():
            yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GedprepError(f"cannot load the {what} {name}, from a folder or the Hugging Face hub: {cause}") from None


def load_config(name: str) -> Any:
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise GedprepError(f"{name} is an encoder-decoder model; choose an encoder or a decoder")
    config.use_cache = False
    return config


def encoder_identity(name: str) -> str:
    """Changes whenever the model's files do."""
    if Path(name).is_dir():
        return content_hash(Path(name))
    # The hub's cache names each snapshot after its commit.
    with loading(name):
        return Path(str(cached_file(name, "config.json"))).parent.name


def load_encoder(name: str, config: Any, *, weights: bool = True, frozen: bool = False) -> Any:
    """A `frozen` encoder is neither trained nor saved, so weights that it lacks would differ at every load."""
    with loading(name):
        options: dict[str, Any] = {"config": config, "trust_remote_code": False, "dtype": torch.float32}
        if weights:
            model, report = transformers.AutoModel.from_pretrained(name, output_loading_info=True, **options)
        else:
            model, report = transformers.AutoModel.from_config(**options), {"missing_keys": []}
        use_cpu_attention(model)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        problem = f"{name} lacks {len(missing):,} weights, such as {missing[0]}"
        if frozen or 2 * len(missing) > len(model.state_dict()):
            raise GedprepError(f"{problem}, so its vectors would be random; save it again with `save_pretrained`")
        log.warning(f"warning: {problem}, which start at random")
    return model


def trained_head(config: Any) -> str | None:
    """The task that the checkpoint was fine-tuned for, if any."""
    tasks = ("Classification", "QuestionAnswering", "MultipleChoice")
    return next((name for name in config.architectures or () if name.endswith(tasks)), None)


class HuggingFaceSplitter(SubwordSplitter):
    def __init__(self, name: str, config: Any, pooling: str, spacing: str = "words") -> None:
        options = {"add_prefix_space": True} if spacing == "words" else {}
        with loading(name):
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise GedprepError(f"the encoder {name} has no tokenizer files")
        backend = getattr(tokenizer, "backend_tokenizer", None)
        if backend is None and spacing != "words":
            log.warning(f"warning: the tokenizer of {name} gives no offsets, so it reads as with spacing=words")
            spacing = "words"
        sample = tokenizer("a", return_special_tokens_mask=True)
        plain = [at for at, special in enumerate(sample["special_tokens_mask"]) if not special]
        opening, closing = sample["input_ids"][: plain[0]], sample["input_ids"][plain[-1] + 1 :]
        # RoBERTa's first two positions are reserved. XLNet has no limit, and says -1.
        positions = getattr(config, "max_position_embeddings", -1)
        limit = min(MAX_WINDOW, tokenizer.model_max_length, positions - 2 if positions > 0 else MAX_WINDOW)
        window = limit - len(opening) - len(closing)
        unknown, padding = tokenizer.unk_token_id or 0, tokenizer.pad_token_id or 0
        super().__init__(backend, Layout(spacing, pooling, window, opening, closing, unknown, padding))
        self.tokenizer = tokenizer

    def encode_words(self, words: list[str]) -> list[list[int]]:
        if self.backend is not None:
            return super().encode_words(words)
        options = {"is_split_into_words": True, "add_special_tokens": False, "split_special_tokens": True}
        return self.tokenizer([[word] for word in words], verbose=False, **options)["input_ids"]

    def token_states(
        self, model: Any, sentences: Sequence[Subwords], layers: Sequence[int] | None = None
    ) -> torch.Tensor:
        """A row for each token of each sentence: the last layer, or `layers` side by side."""
        device = model.device
        budget = _CPU_SUBWORDS_PER_PASS if device.type == "cpu" else GPU_INFERENCE_TOKENS
        batches, places, counts = self.reading(sentences, budget, together=True)
        outputs = []
        for ids, mask in batches:
            inputs = {"input_ids": on_device(ids, device), "attention_mask": on_device(mask, device)}
            output = model(**inputs, output_hidden_states=bool(layers))
            states = torch.cat([output.hidden_states[at] for at in layers], -1) if layers else output.last_hidden_state
            outputs.append(states.flatten(0, 1))
        subwords = torch.cat(outputs).index_select(0, on_device(places, device))
        if self.layout.pooling != "mean":
            return subwords
        owners = on_device(np.repeat(np.arange(len(counts)), counts), device)
        sums = torch.zeros(len(counts), subwords.shape[1], device=device).index_add(0, owners, subwords.float())
        return sums / on_device(counts, device)[:, None]
