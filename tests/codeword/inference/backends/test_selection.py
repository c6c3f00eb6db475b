import pytest
import torch

from codeword import Detector, Device, InputError
from codeword.inference.backends.pytorch import TorchBackend


def test_auto_device_falls_back_to_cpu_and_reports_gpu_error(monkeypatch):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory\nfurther lines of detail")

    monkeypatch.setattr("codeword.inference.backends.selection.which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(TorchBackend, "load", raise_out_of_memory)
    detector = Detector.load()
    assert detector.device is Device.CPU
    assert detector.device_note.endswith("since the GPU failed: CUDA out of memory")


def test_cuda_device_is_rejected_without_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="no usable GPU"):
        Detector.load(device="cuda")
