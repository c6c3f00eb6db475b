"""Int8 layers, whose buffers are stored in the weights files and read by the ONNX graphs.

The buffer names are safetensors keys. No scale is computed across a batch, so a row's result does
not depend on the other rows.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

# SmoothQuant's alpha: how much of the imbalance between input channels migrates to the weights.
_SMOOTHING_ALPHA = 0.8
# x86 CPUs without VNNI add pairs of products in 16 bits. With this zero point instead of 128,
# overflow is too rare to matter.
_INPUT_ZERO_POINT = 96
# The minimum of GELU is -0.17. With this zero point and minimum peak, it is always in range.
_GELU_ZERO_POINT = 30
_MIN_GELU_PEAK = 1.3


def _quantize_rows(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return `weight` as symmetric int8, and the scale of each row."""
    scale = weight.abs().amax(1).clamp(min=1e-12) / 127
    return (weight / scale[:, None]).round().to(torch.int8), scale


class Int8Embedding(nn.Module):
    """An int8 embedding table with one scale for each row."""

    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        rows, scale = _quantize_rows(table.weight.detach())
        self.rows = nn.Buffer(rows)
        self.row_scale = nn.Buffer(scale[:, None])

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the dequantized embeddings of `tokens`."""
        embed = nn.functional.embedding
        return embed(tokens, self.rows).float() * embed(tokens, self.row_scale)


class _Int8MatMul(nn.Module):
    """An int8 matrix product for ONNX export only: torch cannot run its operators."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        rows, scale = _quantize_rows(weight.detach())
        self.columns = nn.Buffer(rows.T.contiguous())
        self.column_scale = nn.Buffer(scale)
        self.bias = nn.Buffer(bias.detach())

    def _apply_weights(self, scaled_inputs: Tensor, zero_point: int, bias: Tensor | None) -> Tensor:
        """Round `scaled_inputs` to uint8 around `zero_point`, multiply, and add `bias`."""
        onnx_op = torch.onnx.ops.symbolic
        one, zero = torch.tensor(1.0), torch.tensor(zero_point, dtype=torch.uint8)
        quantized_inputs = onnx_op(
            "QuantizeLinear",
            [scaled_inputs, one, zero],
            dtype=zero.dtype,
            shape=scaled_inputs.shape,
        )
        return onnx_op(
            "com.microsoft::MatMulIntegerToFloat",
            [quantized_inputs, self.columns, one, self.column_scale, zero, None, bias],
            dtype=torch.float32,
            shape=(*scaled_inputs.shape[:-1], len(self.bias)),
            version=1,
        )


class Int8Linear(_Int8MatMul):
    """A linear layer with a static scale for each input channel, since a few are outliers."""

    def __init__(self, layer: nn.Linear, input_peaks: Tensor) -> None:
        smoothing = input_peaks.clamp(min=1e-5) ** _SMOOTHING_ALPHA
        scale = smoothing * (input_peaks / smoothing).max() / (_INPUT_ZERO_POINT - 1)
        super().__init__(layer.weight * scale, layer.bias)
        self.input_gain = nn.Buffer(1 / scale)

    def forward(self, inputs: Tensor) -> Tensor:
        """Quantize `inputs` by channel, and apply the layer."""
        return self._apply_weights(inputs * self.input_gain, _INPUT_ZERO_POINT, self.bias)


class Int8LinearAfterGelu(_Int8MatMul):
    """A linear layer with a dynamic scale for each token.

    A few tokens have outlier activations, so a static scale would round all others to zero.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.weight, layer.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        """Quantize `inputs` by token, and apply the layer."""
        scale = inputs.amax(-1, keepdim=True).clamp(min=_MIN_GELU_PEAK) / (255 - _GELU_ZERO_POINT)
        return self._apply_weights(inputs / scale, _GELU_ZERO_POINT, None) * scale + self.bias


def dequantize_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Convert the int8 `weights` of a safetensors file to the float network's state dict."""
    state = dict(weights)
    for name in weights:
        layer, _, buffer_name = name.rpartition(".")
        if buffer_name == "rows":
            state[f"{layer}.weight"] = state.pop(name) * state.pop(f"{layer}.row_scale")
        elif buffer_name == "columns":
            scaled = state.pop(name) * state.pop(f"{layer}.column_scale")
            state[f"{layer}.weight"] = scaled.T * state.pop(f"{layer}.input_gain", 1)
    return state
