"""The stream processor, HTTP API and command line built on the Codeword library."""
