"""The model, sample posts and synthetic labels that ship with the library."""

from pathlib import Path

from codeword.io.label_reader import read_labels
from codeword.labels import Label

BUNDLED_MODEL_DIRECTORY = Path(__file__).parent / "bundled"
SAMPLE_POSTS_PATH = BUNDLED_MODEL_DIRECTORY / "sample-posts.jsonl"


def load_synthetic_labels() -> list[Label]:
    """Load the model-generated labels that supplement a user's dataset when it is too small."""
    return read_labels(BUNDLED_MODEL_DIRECTORY / "synthetic-labels.csv")
