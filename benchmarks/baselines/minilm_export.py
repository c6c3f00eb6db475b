"""Fuse and quantize MiniLM-L6 for the Quix + MiniLM baseline."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

# Importing ONNX Runtime writes a device id to the home directory unless this is already set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.onnx_model import OnnxModel
from onnxruntime.transformers.optimizer import optimize_model

# sentence-transformers/all-MiniLM-L6-v2 as fp32 ONNX, so that this baseline needs no torch.
_MODEL_NAME = "Xenova/all-MiniLM-L6-v2"


def export_model(graph_path: Path, tokenizer_path: Path) -> None:
    """Write the optimized int8 graph to `graph_path`, and its tokenizer to `tokenizer_path`."""
    options = FusionOptions("bert")
    # Unlike Attention, this operator takes queries and keys as separate inputs.
    options.use_multi_head_attention = True
    source_path = hf_hub_download(_MODEL_NAME, "onnx/model.onnx")
    model = optimize_model(source_path, "bert", 12, 384, options, opt_level=0)
    _unfuse_skip_layer_norms(model)
    _prune_last_layer(model)

    graph_path.parent.mkdir(parents=True, exist_ok=True)
    tokenizer_path.write_bytes(Path(hf_hub_download(_MODEL_NAME, "tokenizer.json")).read_bytes())
    with TemporaryDirectory(dir=graph_path.parent) as directory:
        fp32_path, int8_path = Path(directory, "fp32.onnx"), Path(directory, "int8.onnx")
        model.save_model_to_file(str(fp32_path))
        # Static quantization is no faster, and deviates more from fp32.
        quantize_dynamic(
            fp32_path,
            int8_path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot saturate the fast kernel on CPUs without VNNI
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        int8_path.replace(graph_path)


def _unfuse_skip_layer_norms(model: OnnxModel) -> None:
    """Split each SkipLayerNormalization node of `model`. On a CPU, the fused form is far slower."""
    for node in model.get_nodes_by_op_type("SkipLayerNormalization"):
        product, skip, gain, shift, bias = node.input
        biased, summed = f"{node.name}/biased", f"{node.name}/summed"
        epsilon = helper.get_node_attr_value(node, "epsilon")
        unfused_nodes = [
            helper.make_node("Add", [product, bias], [biased]),
            helper.make_node("Add", [biased, skip], [summed]),
            helper.make_node(
                "LayerNormalization", [summed, gain, shift], node.output[:1], epsilon=epsilon
            ),
        ]
        model.remove_node(node)
        model.add_nodes(unfused_nodes)


def _prune_last_layer(model: OnnxModel) -> None:
    """Compute the last layer of `model` only at the mask token, the only state that is read.

    Other tokens remain as keys and values. The new input `masks` holds each row's index and the
    position of its mask token.
    """
    model.topological_sort()
    attention = model.get_nodes_by_op_type("MultiHeadAttention")[-1]
    query = model.get_parent(attention, 0)
    hidden_states = query.input[0]
    for node in model.input_name_to_nodes()[hidden_states]:
        if node is query or node.op_type == "Add":
            OnnxModel.replace_node_input(node, hidden_states, "mask_states")
    model.add_node(helper.make_node("GatherND", [hidden_states, "masks"], ["mask_states"]))
    graph = model.graph()
    graph.input.append(helper.make_tensor_value_info("masks", TensorProto.INT64, [None, 1, 2]))
    graph.output[0].type.tensor_type.shape.dim[1].dim_value = 1
    graph.ClearField("value_info")
