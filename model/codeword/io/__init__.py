"""File input and output: readers for posts, labels and lexicons, hashing and atomic writes."""
