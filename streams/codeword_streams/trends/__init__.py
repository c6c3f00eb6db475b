"""`codeword trends`: detect spikes in the flag count of a term, a meaning or a source."""
