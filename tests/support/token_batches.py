"""Token batches for the tests of networks and backends."""

from tests.support.posts import VARIED_TEXTS


def encode_varied_texts(detector):
    """Tokenize the candidates that `detector` finds in a sample of `VARIED_TEXTS`."""
    candidates = (
        candidate for text in VARIED_TEXTS[::7] for candidate in detector.find_candidates(text)
    )
    tokenizer = detector.create_window_scorer().tokenizer
    return tokenizer.encode(candidate.window for candidate in candidates)
