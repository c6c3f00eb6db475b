"""The review page of `codeword serve`: record verdicts on flags, and accept suggested terms."""
