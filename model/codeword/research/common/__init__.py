"""Components that several paper reproductions share."""
