from codeword import Device
from codeword.research import Preset
from codeword.research.identification import BUDGET, PAPER


def test_auto_preset_selects_paper_config_only_on_gpu(monkeypatch):
    assert Preset.AUTO.select_config(BUDGET, PAPER, Device.CPU) == (BUDGET, Device.CPU)

    monkeypatch.setattr("codeword.inference.backends.selection._diagnose_gpu", lambda _: None)

    assert Preset.AUTO.select_config(BUDGET, PAPER, Device.AUTO) == (PAPER, Device.CUDA)
    assert Preset.BUDGET.select_config(BUDGET, PAPER, Device.AUTO) == (BUDGET, Device.CUDA)
