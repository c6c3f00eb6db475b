"""Discover code words that are not in the lexicon. This package requires no optional dependency."""

from codeword.discovery.corpus import MAX_CORPUS_CHARS
from codeword.discovery.ranking import DiscoveryOutput, Suggestion, discover

__all__ = ["MAX_CORPUS_CHARS", "DiscoveryOutput", "Suggestion", "discover"]
