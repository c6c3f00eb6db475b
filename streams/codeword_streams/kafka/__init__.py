"""Kafka clients, topic administration and record serialization."""
