"""Does a model's large multiplications in 8-bit integers, which x86 CPUs do several times as fast as floats."""

import functools
import warnings
from typing import Any

import torch

# The large layers of the Llama family and its many relatives. Some models read the weights of other layers directly.
LAYERS = {"q_proj", "k_proj", "v_proj", "qkv_proj", "o_proj", "gate_proj", "up_proj", "gate_up_proj", "down_proj"}
LAYERS |= {"lm_head"}
BLOCK = 64
ROWS_AT_ONCE = 256  # few enough to stay in the CPU's cache while they are converted


def is_supported() -> bool:
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def convert(network: Any) -> None:
    for name, layer in list(network.named_modules()):
        is_large = name.rpartition(".")[2] in LAYERS and type(layer) is torch.nn.Linear
        if is_large and layer.in_features % BLOCK == 0:
            network.set_submodule(name, EightBitLinear(layer))


class EightBitLinear(torch.nn.Module):  # type: ignore[misc]
    """A few of a layer's inputs are far larger than the rest, and rounding to their scale would erase the rest.

    So inputs and weights are both rotated first, which spreads those few out and leaves the product as it was.
    Then each token, and each row of weights, is rounded to a scale of its own.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        whole = torch.empty(layer.weight.shape, dtype=torch.int8)
        steps = []
        for rows, target in zip(layer.weight.detach().split(ROWS_AT_ONCE), whole.split(ROWS_AT_ONCE), strict=True):
            scaled, largest = _rotated_and_scaled(rows)
            target.copy_(scaled.mul_(127).round_())
            steps.append(largest[:, 0] / 127)
        with warnings.catch_warnings(action="ignore"):  # deprecated, which is why pyproject.toml caps PyTorch
            zeros = torch.zeros(len(whole), dtype=torch.long)
            weight = torch._make_per_channel_quantized_tensor(whole, torch.cat(steps).double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(weight, None)
        self.bias = layer.bias

    def forward(self, inputs: Any) -> Any:
        scaled, largest = _rotated_and_scaled(inputs)
        # Without the reduced range, sums overflow on AVX2.
        outputs = torch.ops.quantized.linear_dynamic(scaled, self._packed, reduce_range=True).mul_(largest)
        if self.bias is not None:
            outputs += self.bias
        return outputs.to(inputs.dtype)


def _rotated_and_scaled(rows: Any) -> tuple[Any, Any]:
    """The rotated rows, each scaled to lie between -1 and 1, and what each was divided by."""
    rotated = (rows.float().reshape(-1, BLOCK) @ _rotation()).view(rows.shape)
    largest = rotated.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-12)
    return rotated.div_(largest), largest


@functools.cache
def _rotation() -> Any:
    """A Hadamard matrix, which mixes every number of a block equally into all the others."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / BLOCK**0.5
