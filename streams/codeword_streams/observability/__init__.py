"""Logging, metrics endpoints and health probes."""
