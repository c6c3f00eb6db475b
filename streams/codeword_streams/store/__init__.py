"""The Redis flag store."""
