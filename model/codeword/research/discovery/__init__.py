"""Compare Codeword's term discovery with the published method and its baselines."""

from codeword.research.discovery.experiment import ExperimentInputs, run_experiment

__all__ = ["ExperimentInputs", "run_experiment"]
