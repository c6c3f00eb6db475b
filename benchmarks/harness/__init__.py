"""Datasets, services and timing utilities that the benchmarks share."""
