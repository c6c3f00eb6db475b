"""Resolve the requested device, and load the backend for it."""

from importlib.util import find_spec
from pathlib import Path
from shutil import which

from codeword.errors import InputError
from codeword.inference.backends.base import Backend, Device
from codeword.models.config import ModelConfig


def _diagnose_gpu(check_driver: bool) -> str | None:
    """Return the reason that no GPU can be used, or None if one can.

    `check_driver` first tests for an NVIDIA driver, since importing torch takes seconds.
    """
    if check_driver and not which("nvidia-smi"):
        return "there is no NVIDIA driver"
    if not all(map(find_spec, ("torch", "transformers"))):
        return "Codeword's 'gpu' extra is not installed"
    from codeword.inference.backends.pytorch import has_gpu

    return None if has_gpu() else "torch finds no usable GPU"


def resolve_device(device: Device) -> tuple[Device, str | None]:
    """Resolve `device` to the CPU or CUDA, with the reason if `AUTO` fell back to the CPU.

    Raise `InputError` if `device` is `CUDA` and no GPU can be used.
    """
    if device is Device.CPU:
        return device, None
    fallback_reason = _diagnose_gpu(device is Device.AUTO)
    if fallback_reason and device is Device.CUDA:
        raise InputError(f"cannot use the device 'cuda': {fallback_reason}")
    return Device.CPU if fallback_reason else Device.CUDA, fallback_reason


def load_backend(model_directory: Path, config: ModelConfig, device: Device) -> Backend:
    """Load the encoder of `model_directory` and `config`: PyTorch for CUDA, else ONNX Runtime.

    If `device` is `AUTO` and loading fails on the GPU, fall back to the CPU.
    """
    resolved_device, fallback_reason = resolve_device(device)
    if resolved_device is Device.CUDA:
        from codeword.inference.backends.pytorch import TorchBackend

        try:
            return TorchBackend.load(model_directory, config, Device.CUDA)
        except RuntimeError as error:  # for example, out of memory or too old for this torch
            if device is Device.CUDA:
                raise
            fallback_reason = f"the GPU failed: {str(error).splitlines()[0]}"
    from codeword.inference.backends.onnx import OnnxBackend

    backend = OnnxBackend(model_directory, config)
    if fallback_reason:
        backend.description += f", since {fallback_reason}"
    return backend
