import gzip
import os
from pathlib import Path
from random import Random

import numpy as np
import pytest

from codeword import InputError
from codeword.research.common.word_vectors import WordVectors, train_word_vectors
from scripts.executables import find_executable

TEXT_CONTENT = b"ice 1 0 0\nglass 0 2 0\n. . . 5 5 5\n\nmary_jane 0 0 3\n"
VECTORS_BY_WORD = {b"ice": [1, 0, 0], b"Glass": [0, 2, 0], b"mary_jane": [0, 0, 3]}
BINARY_CONTENT = b"3 3\n" + b"".join(
    word + b" " + np.array(vector, "<f4").tobytes() + b"\n"
    for word, vector in VECTORS_BY_WORD.items()
)


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("glove.txt", TEXT_CONTENT),
        ("glove.txt.gz", gzip.compress(TEXT_CONTENT)),
        ("word2vec.vec", b"4 3\r\n" + TEXT_CONTENT.replace(b"\n", b" \r\n")),
        ("word2vec.bin", BINARY_CONTENT),
        ("word2vec.bin.gz", gzip.compress(BINARY_CONTENT)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_word_vectors_are_equal_in_every_file_format(write_file, filename, content):
    word_vectors = WordVectors(write_file(filename, content))

    vectors = word_vectors.embed_terms(["ice", "ice glass", "mary jane", "unknown"])

    assert vectors.tolist() == [[1, 0, 0], [0.5, 1, 0], [0, 0, 3], [0, 0, 0]]


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.txt", b""),
        ("a.txt", b"some plain words\n"),
        ("a.txt", b"ice 1 0 0\nglass 0 2"),
        ("a.bin", BINARY_CONTENT[:-6]),
    ],
)
def test_word_vectors_reject_truncated_or_malformed_file(write_file, filename, content):
    with pytest.raises(InputError, match="is truncated or is not a GloVe or word2vec file"):
        WordVectors(write_file(filename, content))


@pytest.mark.integration
def test_trained_vectors_are_close_for_words_with_similar_contexts(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(find_executable("python3.13")).parent), prepend=os.pathsep)
    rng = Random(0)
    texts = [
        " ".join([word, *(f"{topic}{rng.randrange(100)}" for _ in range(6))])
        for word, topic in [("heroin", "a"), ("boy", "a"), ("cocaine", "b")] * 2000
    ]
    path = tmp_path / "vectors.bin"

    train_word_vectors(texts, path)

    boy, heroin, cocaine = WordVectors(path).embed_terms(["boy", "heroin", "cocaine"])
    assert len(boy) == 100
    assert np.linalg.norm(boy - heroin) < np.linalg.norm(boy - cocaine) / 2
    assert list(tmp_path.iterdir()) == [path]
