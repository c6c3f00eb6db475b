"""Euphemism identification: FFI and its baselines predict a term's meaning, without labels."""

from codeword.research.identification.config import BUDGET, PAPER, IdentificationConfig
from codeword.research.identification.experiment import ExperimentInputs, run_experiment

__all__ = ["BUDGET", "PAPER", "ExperimentInputs", "IdentificationConfig", "run_experiment"]
