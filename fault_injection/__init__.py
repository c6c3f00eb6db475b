"""Verify the delivery guarantee under injected faults. docs/delivery.md describes the method."""
