"""How alike openings are, by the words that they share and by a small sentence-embedding model."""

import functools
from typing import Any

import torch
import transformers

from storygate.errors import Outage
from storygate.gateway.local.clusters import Likeness
from storygate.gateway.local.gist import STOCK_PHRASES, gist, shared_words

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# It knows most English words whole. Other languages fall into pieces, and then all texts look alike to it.
LEAST_KNOWN_WORDS = 0.6
# Embeddings see through a rewording, but are swayed by setting and style. Shared words are the other way round.
MEANING_WEIGHT = 1 / 3


class Embedder:
    def __init__(self, source: str) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self._network = transformers.AutoModel.from_pretrained(source, use_safetensors=True)
        self._vocabulary = set(self._tokenizer.get_vocab())
        self._stock_directions = torch.linalg.qr(self._vectors(STOCK_PHRASES).T).Q

    def can_read(self, openings: list[str]) -> bool:
        words = [word for opening in openings for word in gist(opening).lower().split()]
        return sum(word in self._vocabulary for word in words) > LEAST_KNOWN_WORDS * len(words)

    def likeness(self, openings: list[str]) -> Likeness:
        vectors = self._vectors(openings)
        vectors = vectors - vectors @ self._stock_directions @ self._stock_directions.T
        vectors = torch.nn.functional.normalize(vectors, dim=1)
        words = torch.tensor([[shared_words(one, other) for other in openings] for one in openings])
        return list((MEANING_WEIGHT * vectors @ vectors.T + (1 - MEANING_WEIGHT) * words).tolist())

    def _vectors(self, texts: list[str]) -> Any:
        """The mean of each text's token vectors, which is how this model was trained to be read."""
        inputs = [self._tokenizer(gist(text), truncation=True, return_tensors="pt") for text in texts]
        with torch.inference_mode():
            return torch.stack([self._network(**tokens).last_hidden_state[0].mean(dim=0) for tokens in inputs])


@functools.cache
def load_embedder() -> Embedder:
    try:
        return Embedder(MODEL)
    except (OSError, ValueError):
        raise Outage(
            f"A local judge measures variety with {MODEL} (90 MB), which could not be loaded. "
            "Run once with the network, or set `variety: false`."
        ) from None
