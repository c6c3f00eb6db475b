"""The HTTP API of `codeword serve`: scan posts, query stored flags and review them."""
