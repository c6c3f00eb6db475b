"""Select the mixed-precision mode for a device."""

import torch

from codeword.inference.backends.base import Device


def create_autocast(device: Device) -> torch.autocast:
    """Return a bf16 autocast context, disabled if `device` would emulate bf16 slower than fp32."""
    return torch.autocast(device.value, torch.bfloat16, _has_bfloat16(device))


def _has_bfloat16(device: Device) -> bool:
    if device is Device.CUDA:
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
