"""The report of `scan --html`: a self-contained page that highlights the flags in their posts."""
