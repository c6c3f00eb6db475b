"""Read static word vectors from a GloVe or word2vec file, or train them with gensim."""

import gzip
import io
import subprocess
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from uv import find_uv_bin

from codeword.errors import InputError
from codeword.io.atomic import write_atomically
from codeword.preprocessing.normalization import normalize_text
from codeword.research.common.corpus import split_words

_SCRIPT_PATH = Path(__file__).with_name("train_word2vec.py")
_MAX_WORD_COUNT = 1_000_000  # vector files are sorted by descending frequency

type Vectors = NDArray[np.float32]


class WordVectors:
    """The vectors in `path`: `.bin`, or text with an optional word2vec header. May be `.gz`."""

    def __init__(self, path: Path) -> None:
        self._vectors_by_word: dict[str, Vectors] = {}
        read_entries = _read_binary_entries if ".bin" in path.suffixes else _read_text_entries
        try:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                for word, vector in islice(read_entries(file), _MAX_WORD_COUNT):
                    self._vectors_by_word.setdefault(word.decode(errors="replace").lower(), vector)
            [self.dimension] = {len(vector) for vector in self._vectors_by_word.values()}
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {path}: {cause}") from error
        except ValueError as error:
            raise InputError(f"{path} is truncated or is not a GloVe or word2vec file") from error

    def embed_terms(self, terms: Sequence[str]) -> Vectors:
        """Return a vector for each of `terms`: its own, else the mean of its words', else zeros."""
        vectors_by_word = self._vectors_by_word
        vectors = np.zeros((len(terms), self.dimension), np.float32)
        for index, term in enumerate(terms):
            words = split_words(term)
            words = [phrase] if (phrase := "_".join(words)) in vectors_by_word else words
            if word_vectors := [vectors_by_word[word] for word in words if word in vectors_by_word]:
                vectors[index] = np.mean(word_vectors, axis=0)
        return vectors


def _read_text_entries(file: io.BufferedIOBase) -> Iterator[tuple[bytes, Vectors]]:
    first_line = file.readline()
    fields = first_line.split()
    has_header = len(fields) == 2
    dimension = int(fields[1]) if has_header else len(fields) - 1
    for line in filter(bytes.strip, file if has_header else chain([first_line], file)):
        # Split from the right, since a few GloVe words contain spaces.
        word, *components = line.rsplit(maxsplit=dimension)
        yield word, np.array(components, np.float32)


def _read_binary_entries(file: io.BufferedIOBase) -> Iterator[tuple[bytes, Vectors]]:
    word_count, dimension = map(int, file.readline().split())
    for _ in range(word_count):
        word = b"".join(takewhile(b" ".__ne__, iter(lambda: file.read(1), b""))).strip()
        yield word, np.frombuffer(file.read(4 * dimension), "<f4", dimension)


def train_word_vectors(texts: Sequence[str], output_path: Path) -> None:
    """Train word2vec on `texts` in a subprocess, and write binary vectors to `output_path`."""
    with (
        TemporaryDirectory(dir=output_path.parent) as temporary_directory,
        write_atomically(output_path) as partial_path,
    ):
        input_path = Path(temporary_directory, "sentences")
        with input_path.open("w", encoding="utf-8") as file:
            sentences = (" ".join(split_words(normalize_text(text).text)) for text in texts)
            file.writelines(f"{sentence}\n" for sentence in sentences)
        command = [find_uv_bin(), "run", "--quiet", "--script", _SCRIPT_PATH, input_path]
        process = subprocess.run(
            list(map(str, [*command, partial_path])), capture_output=True, errors="replace"
        )
        if process.returncode:
            lines = process.stderr.strip().split("\n")
            # An error of uv is on the first line, and an error of the script on the last.
            cause = lines[0] if lines[0].startswith("error") else lines[-1]
            raise InputError(
                f"gensim, which uv runs on Python 3.13, failed to train word vectors: {cause}. "
                "Pass a GloVe or word2vec file instead"
            )
