"""An attention cache that grows in place. transformers' own copies itself whole for every token that is written."""

from typing import Any

import torch
from transformers.cache_utils import DynamicLayer

SPARE_TOKENS = 32


def make_roomy(cache: Any) -> None:
    """Sliding windows and recurrent layers don't keep growing, so they stay as they are."""
    cache.layers = [_RoomyLayer(layer) if type(layer) is DynamicLayer else layer for layer in cache.layers]


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """`keys` and `values` are views of the filled part of two longer tensors."""

    keys: Any
    values: Any

    def __init__(self, layer: Any) -> None:
        self.__dict__.update(vars(layer))
        self._key_room, self._value_room = self.keys, self.values

    def update(self, keys: Any, values: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        start = self.keys.shape[2]
        end = start + keys.shape[2]
        if end > self._key_room.shape[2]:
            added = (0, 0, 0, end - start + SPARE_TOKENS)
            self._key_room = torch.nn.functional.pad(self.keys, added)
            self._value_room = torch.nn.functional.pad(self.values, added)
        self._key_room[:, :, start:end] = keys
        self._value_room[:, :, start:end] = values
        self._show(end)
        return self.keys, self.values

    def reorder_cache(self, rows: Any) -> None:
        if self.is_initialized:
            self._key_room = self._key_room.index_select(0, rows)
            self._value_room = self._value_room.index_select(0, rows)
            self._show(self.keys.shape[2])

    def _show(self, length: int) -> None:
        self.keys, self.values = self._key_room[:, :, :length], self._value_room[:, :, :length]
