"""Performance and quality benchmarks. docs/speed.md describes the method."""
