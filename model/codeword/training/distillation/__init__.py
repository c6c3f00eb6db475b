"""Distill a gate from a trained encoder."""
