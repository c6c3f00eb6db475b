"""Measure a detector: accuracy on labeled excerpts, flag rate on background posts, throughput."""

from codeword.evaluation.evaluator import evaluate_detector
from codeword.evaluation.metrics import MetricsWithIntervals
from codeword.evaluation.plot import render_precision_recall_svg
from codeword.evaluation.report import EvaluationReport, SystemMetrics
from codeword.evaluation.term_frequency import TermCount, count_top_terms
from codeword.evaluation.throughput import ThroughputReport, measure_throughput
from codeword.io.label_reader import read_labels
from codeword.labels import Label

__all__ = [
    "EvaluationReport",
    "Label",
    "MetricsWithIntervals",
    "SystemMetrics",
    "TermCount",
    "ThroughputReport",
    "count_top_terms",
    "evaluate_detector",
    "measure_throughput",
    "read_labels",
    "render_precision_recall_svg",
]
