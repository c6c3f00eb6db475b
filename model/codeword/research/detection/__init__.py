"""Euphemism detection: EUREKA classifies a marked phrase as euphemistic or literal."""

from codeword.research.detection.config import BUDGET, PAPER, DetectionConfig
from codeword.research.detection.dataset import DetectionDataset
from codeword.research.detection.detector import (
    EuphemismDetector,
    EuphemismPrediction,
    train_detector,
)
from codeword.research.detection.experiment import load_dataset, run_experiment
from codeword.research.detection.passages import parse_marked_phrase, read_passages, write_passages

__all__ = [
    "BUDGET",
    "PAPER",
    "DetectionConfig",
    "DetectionDataset",
    "EuphemismDetector",
    "EuphemismPrediction",
    "load_dataset",
    "parse_marked_phrase",
    "read_passages",
    "run_experiment",
    "train_detector",
    "write_passages",
]
