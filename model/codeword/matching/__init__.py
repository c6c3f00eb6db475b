"""Find lexicon terms in text, and extract a context window around each candidate."""
