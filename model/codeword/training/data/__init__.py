"""Build training examples from labels and corpora."""
