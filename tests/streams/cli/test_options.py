from dataclasses import make_dataclass

import msgspec
import pytest

from codeword_streams.cli.options import apply_overrides


@pytest.mark.parametrize("define_class", [make_dataclass, msgspec.defstruct])
def test_apply_overrides_replaces_fields_unless_none(define_class):
    config_class = define_class("Config", ["seed", "epochs"], frozen=True)
    assert apply_overrides(config_class(1, 2), seed=0, epochs=None) == config_class(0, 2)
