"""Save and restore the state of a training run. The format is safetensors, never pickle."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from codeword.io.atomic import write_atomically

_EPOCH_COUNT_KEY = "epoch_count"


def save_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, epoch_count: int
) -> None:
    """Write the state of `network` and `optimizer` after `epoch_count` epochs to `path`."""
    # The weights are copied because safetensors rejects tensors that share memory.
    weights = network.state_dict()
    tensors = {f"network/{name}": value.to("cpu", copy=True) for name, value in weights.items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in moments.items()}
    with write_atomically(path) as partial_path:
        save_file({**tensors, _EPOCH_COUNT_KEY: torch.tensor(epoch_count)}, partial_path)


def load_checkpoint(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Restore `network` and `optimizer` from `path`, and return the completed epoch count."""
    tensors = load_file(path)
    weights, optimizer_state = {}, optimizer.state_dict()
    for name, value in tensors.items():
        match name.split("/"):
            case ["network", parameter_name]:
                weights[parameter_name] = value
            case ["optimizer", index, moment_name]:
                optimizer_state["state"].setdefault(int(index), {})[moment_name] = value
    network.load_state_dict(weights)
    optimizer.load_state_dict(optimizer_state)
    return int(tensors[_EPOCH_COUNT_KEY])
