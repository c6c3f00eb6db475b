"""Create model directories from labels, corpora or verdicts. Requires the `train` extra."""

from codeword.training.adaptation.run import AdaptationReport, adapt
from codeword.training.config import TrainingConfig
from codeword.training.distillation.run import distill_model
from codeword.training.train import train_model

__all__ = ["AdaptationReport", "TrainingConfig", "adapt", "distill_model", "train_model"]
