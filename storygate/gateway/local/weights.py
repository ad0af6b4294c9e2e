"""Loading a model from a folder or from Hugging Face."""

import contextlib
import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from storygate.errors import StorygateError
from storygate.gateway.local import eight_bit
from storygate.hashing import digest


@dataclass(frozen=True, eq=False)
class Weights:
    name: str
    version: str
    network: Any
    tokenizer: Any

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def prompt(self, messages: list[dict[str, str]]) -> list[int]:
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return self.encode(self.tokenizer.apply_chat_template(messages, **options))

    @property
    def context(self) -> int:
        stated = getattr(self.network.config.get_text_config(), "max_position_embeddings", None)
        return int(stated or self.tokenizer.model_max_length)

    @functools.cached_property
    def control_tokens(self) -> list[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        return [token.content for token in added if token.special]

    @functools.cached_property
    def ends(self) -> set[int]:
        named = self.network.generation_config.eos_token_id
        return {self.tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])}


@functools.lru_cache(maxsize=2)  # a writer and a judge
def load(name: str) -> Weights:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()
    huggingface_hub.utils.enable_progress_bars()  # transformers' switch also hid the downloads' bars
    folder = Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    try:
        version = _fingerprint(folder) if folder.is_dir() else _download(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise StorygateError(f"local/{name} has no chat template. Name an instruction-tuned model.")
        network = transformers.AutoModelForCausalLM.from_pretrained(
            source, trust_remote_code=False, use_safetensors=True, dtype="auto"
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise StorygateError(
            f"local/{name} could not be loaded: {cause}\n"
            "Name a folder or a Hugging Face model that has safetensors weights and needs no code of its own. "
            "A first use needs the network, and a gated model needs HF_TOKEN."
        ) from None
    version = f"{name}@{version[:12]}"
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        network = network.to(accelerator)
    elif eight_bit.is_supported():
        eight_bit.convert(network)
        network = _widened(network)
        version += "-int8"  # its scores differ a little, so they aren't compared with stored ones from other hardware
    return Weights(name, version, network, tokenizer)


def _widened(network: Any) -> Any:
    """Many CPUs have no 16-bit arithmetic, and multiply 32-bit numbers several times as fast as they imitate it."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return network.float() if 4 * network.num_parameters() < memory / 2 else network


def _download(name: str) -> str:
    """The model's commit. transformers would fetch shards in a thread pool, which Ctrl-C has to wait for."""
    commit = Path(huggingface_hub.hf_hub_download(name, "config.json")).parent.name
    with contextlib.suppress(huggingface_hub.errors.EntryNotFoundError):
        index = Path(huggingface_hub.hf_hub_download(name, "model.safetensors.index.json"))
        for shard in sorted(set(json.loads(index.read_bytes())["weight_map"].values())):
            huggingface_hub.hf_hub_download(name, shard)
    return commit


def _fingerprint(folder: Path) -> str:
    """Sizes and times stand for contents, which take too long to hash."""
    files = sorted(file for file in folder.iterdir() if file.is_file())
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
