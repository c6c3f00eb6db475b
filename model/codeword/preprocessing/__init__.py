"""Normalize and deobfuscate text, keeping a map to the original offsets."""
