"""EUREKA's variants, their hyperparameters and the presets."""

from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from codeword.names import resolve_name
from codeword.research.common.config import EncoderTrainingConfig
from codeword.research.common.text_encoder import Pooling
from codeword.research.options import Augmentation


@dataclass(frozen=True)
class Variant:
    """One classifier of the paper's table: its pooling, its training data and its use of kNN."""

    published_macro_f1: float
    """With RoBERTa-large."""
    pooling: Pooling = Pooling.FIRST
    cleaned: bool = False
    augmentation: Augmentation | None = None
    knn: bool = False


VARIANTS = {
    "plain": Variant(0.8399),
    "cleaned": Variant(0.8435, cleaned=True),
    "representation": Variant(0.8452, augmentation=Augmentation.REPRESENTATION),
    "sense": Variant(0.8481, augmentation=Augmentation.SENSE),
    "term": Variant(0.8533, Pooling.TERM),
    "knn": Variant(0.8411, knn=True),
    "dan": Variant(0.8181, Pooling.MEAN),
    "final": Variant(0.8582, Pooling.TERM, cleaned=True),
    "final_sense": Variant(0.8633, Pooling.TERM, cleaned=True, augmentation=Augmentation.SENSE),
    "final_knn": Variant(0.8635, Pooling.TERM, cleaned=True, knn=True),
}
ENSEMBLE = "ensemble"
ENSEMBLE_MEMBERS = ("final", "final_sense", "final_knn")
ENSEMBLE_PUBLISHED_MACRO_F1 = 0.8884
SYSTEMS = (*VARIANTS, ENSEMBLE)


class DetectionConfig(EncoderTrainingConfig, frozen=True, kw_only=True):
    """How a detection classifier is trained."""

    label_smoothing: float
    balance_classes: bool = msgspec.field(name="balances_classes")
    keep_best_epoch: bool = msgspec.field(name="keeps_best_epoch")
    """Whether to keep the epoch with the lowest dev loss instead of the last epoch."""


BUDGET = DetectionConfig(
    context_tokens=40,
    epoch_count=3,
    batch_size=16,
    frozen_fraction=0.5,
    label_smoothing=0.1,
    balance_classes=True,
    keep_best_epoch=False,
)
PAPER = DetectionConfig(
    encoder="FacebookAI/roberta-large",
    context_tokens=250,
    epoch_count=10,
    batch_size=4,
    learning_rate=5e-6,
    head_lr_multiplier=1,
    frozen_fraction=0,
    label_smoothing=0,
    balance_classes=False,
    dropout=True,
    keep_best_epoch=True,
)


def build_member_configs(system: str, config: DetectionConfig) -> dict[str, DetectionConfig]:
    """Return a copy of `config` for each variant that votes in `system`, by variant name.

    An ensemble member adds its index to the seed, even when it runs alone. With one seed, `final`
    and `final_knn` would have identical weights and would outvote the third member.
    """
    system = resolve_name(system, SYSTEMS, "system")
    ensemble_configs = {
        name: replace(config, seed=config.seed + index)
        for index, name in enumerate(ENSEMBLE_MEMBERS)
    }
    if system == ENSEMBLE:
        return ensemble_configs
    return {system: ensemble_configs.get(system, config)}
