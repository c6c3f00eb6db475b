"""Export a network as int8 safetensors weights and an ONNX graph that references them."""

import json
import logging
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from safetensors.torch import save
from torch import Tensor, nn

from codeword.models.cloze_classifier import FEED_FORWARD_OUTPUT_NAME, ClozeClassifier, to_tensors
from codeword.models.gate_network import GateNetwork
from codeword.models.quantization import Int8Embedding, Int8Linear, Int8LinearAfterGelu
from codeword.models.token_batch import TokenBatch

_OPSET_VERSION = 23
_MAX_SAMPLE_COUNT = 1000
_CPU = torch.device("cpu")


def export_classifier(
    network: ClozeClassifier, sample_inputs: TokenBatch, graph_path: Path, weights_path: Path
) -> None:
    """Write a quantized copy of `network` to `graph_path` and `weights_path`.

    The static int8 scales are computed from `sample_inputs`, which must be representative.
    """
    quantized = deepcopy(network).cpu().eval().requires_grad_(False)
    _quantize_linear_layers(quantized, sample_inputs)
    embedding = quantized.encoder.get_input_embeddings()
    assert isinstance(embedding, nn.Embedding)
    quantized.encoder.set_input_embeddings(Int8Embedding(embedding))
    _write_network(quantized, sample_inputs, graph_path, weights_path)


def export_gate(
    network: GateNetwork, sample_inputs: TokenBatch, graph_path: Path, weights_path: Path
) -> None:
    """Write the gate `network`, with the same arguments as `export_classifier`."""
    quantized = deepcopy(network).cpu().eval().requires_grad_(False)
    quantized.words = Int8Embedding(quantized.build_embedding_table())
    _quantize_linear_layers(quantized, sample_inputs)
    _write_network(quantized, sample_inputs, graph_path, weights_path)


def _quantize_linear_layers(network: nn.Module, inputs: TokenBatch) -> None:
    sample = inputs[np.random.default_rng(0).permutation(len(inputs))[:_MAX_SAMPLE_COUNT]]
    for name, input_maxima in _measure_input_maxima(network, sample).items():
        layer = network.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        follows_gelu = FEED_FORWARD_OUTPUT_NAME.search(name)
        int8_layer = Int8LinearAfterGelu(layer) if follows_gelu else Int8Linear(layer, input_maxima)
        network.set_submodule(name, int8_layer)


def _write_network(
    network: nn.Module, inputs: TokenBatch, graph_path: Path, weights_path: Path
) -> None:
    weights = save({name: value.contiguous() for name, value in network.state_dict().items()})
    graph = _trace_graph(network, inputs)
    _externalize_initializers(graph, weights, weights_path.name)
    weights_path.write_bytes(weights)
    ir.save(graph, graph_path)


def _measure_input_maxima(network: nn.Module, sample: TokenBatch) -> dict[str, Tensor]:
    """Return the maximum magnitude of each input channel on `sample`, by linear layer name."""
    names = {layer: name for name, layer in network.named_modules() if type(layer) is nn.Linear}
    maxima: dict[str, Tensor] = {}

    def update_maxima(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        assert isinstance(layer, nn.Linear)
        magnitudes = inputs[0].abs().flatten(end_dim=-2).amax(0)
        maxima[names[layer]] = torch.maximum(magnitudes, maxima.get(names[layer], magnitudes))

    for layer in names:
        layer.register_forward_pre_hook(update_maxima)
    for index in range(len(sample)):
        network(*to_tensors(sample[index : index + 1], _CPU))
    return maxima


def _trace_graph(network: nn.Module, inputs: TokenBatch) -> ir.Model:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(to_tensors(inputs[:2], _CPU, inputs.tokens.shape[1])),
            input_names=["tokens", "gaps"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch", 1: "length"},) * 2,
            opset_version=_OPSET_VERSION,
            verbose=False,
        )
    assert program is not None
    # The exporter records the source file and line of every node.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model


def _externalize_initializers(model: ir.Model, weights: bytes, file_name: str) -> None:
    """Replace the initializers of `model` with references to the `weights` in `file_name`.

    A safetensors file is a header followed by raw tensors, which ONNX can address by offset.
    """
    data_start = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:data_start])
    for name, initializer in model.graph.initializers.items():
        if name in header and (tensor := initializer.const_value) is not None:
            start, end = header[name]["data_offsets"]
            initializer.const_value = ir.ExternalTensor(
                file_name,
                data_start + start,
                end - start,
                tensor.dtype,
                shape=ir.Shape(header[name]["shape"]),
                name=name,
            )
