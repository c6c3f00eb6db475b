import pytest
import torch
from msgspec.structs import replace

from codeword import Detector, Device
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.inference.backends.pytorch import TorchBackend
from codeword.models.config import ModelConfig
from codeword.models.loading import load_classifier
from tests.support.posts import VARIED_TEXTS
from tests.support.token_batches import encode_varied_texts

CONFIG = ModelConfig.load(BUNDLED_MODEL_DIRECTORY)
requires_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = [Device.CPU, pytest.param(Device.CUDA, marks=requires_gpu)]


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_torch_backend_agrees_with_int8_on_99_percent_of_predictions(device):
    int8_detector = Detector.load(device="cpu", gate=False)
    config = replace(CONFIG, gate=None)
    backend = TorchBackend.load(BUNDLED_MODEL_DIRECTORY, config, device)
    torch_detector = Detector(BUNDLED_MODEL_DIRECTORY, config, backend, int8_detector.lexicon)
    int8_flags, torch_flags = (
        [flag for flags in detector.scan(VARIED_TEXTS, include_literal=True) for flag in flags]
        for detector in (int8_detector, torch_detector)
    )
    pairs = list(zip(int8_flags, torch_flags, strict=True))
    assert 0.2 < sum(flag.flagged for flag in int8_flags) / len(pairs) < 0.8
    assert sum(first.flagged == second.flagged for first, second in pairs) / len(pairs) >= 0.99
    assert sum(abs(first.score - second.score) for first, second in pairs) / len(pairs) < 0.01


@pytest.mark.parametrize("device", DEVICES)
def test_torch_backend_keeps_logits_of_pending_batches_separate(detector, device):
    batch = encode_varied_texts(detector)
    backend = TorchBackend.load(BUNDLED_MODEL_DIRECTORY, CONFIG, device)
    pending_results = [backend.submit(batch[offset::3]) for offset in range(3)]
    expected = backend.submit(batch)()
    for offset, wait_for_logits in enumerate(pending_results):
        assert wait_for_logits() == pytest.approx(expected[offset::3], abs=0.1)


@pytest.mark.slow
def test_torch_backend_splits_and_retries_batch_when_out_of_memory(detector):
    batch = encode_varied_texts(detector)
    network = load_classifier(BUNDLED_MODEL_DIRECTORY, CONFIG)
    backend = TorchBackend(network, Device.CPU)
    expected = backend.submit(batch)()

    def raise_above_four_rows(_, inputs):
        if len(inputs[0]) > 4:
            raise torch.OutOfMemoryError

    network.register_forward_pre_hook(raise_above_four_rows)
    assert backend.submit(batch)() == pytest.approx(expected, abs=1e-3)
