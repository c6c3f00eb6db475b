"""The `codeword` command line. Commands import slow modules lazily, to keep start-up fast."""
