"""Hash input files together with a serialized configuration."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from codeword.errors import InputError


def hash_files(paths: Sequence[Path], config_text: str) -> str:
    """Return 12 hex digits of a SHA-256 hash of `config_text` and the contents of `paths`."""
    hasher = hashlib.sha256(config_text.encode())
    for path in paths:
        try:
            with path.open("rb") as file:
                hasher.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
    return hasher.hexdigest()[:12]
