"""Store verdicts in an append-only file, so that a crash or a second server loses no record."""

import os
from pathlib import Path
from threading import Lock

import msgspec

from codeword import InputError
from codeword.evaluation import Label, read_labels


class VerdictStore:
    """The JSON Lines file of verdicts at `path`, and the set of candidates that it covers."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"--verdicts must end in .jsonl, got {path}")
        self._path = path
        stored_labels = read_labels(path) if path.is_file() and path.stat().st_size else []
        self._reviewed_keys = {label.occurrence_key for label in stored_labels}
        self._write_lock = Lock()

    def __len__(self) -> int:
        return len(self._reviewed_keys)

    def __contains__(self, label: object) -> bool:
        return isinstance(label, Label) and label.occurrence_key in self._reviewed_keys

    def append_verdict(self, verdict: Label) -> None:
        """Append `verdict` to the file, and fsync it before returning."""
        line = msgspec.json.encode(msgspec.structs.replace(verdict, overrules=True)) + b"\n"
        with self._write_lock, open(self._path, "a+b", buffering=0, opener=_open_private) as file:
            file_size = file.seek(0, os.SEEK_END)
            if file_size:
                file.seek(file_size - 1)
                line = line if file.read(1) == b"\n" else b"\n" + line
            if file.write(line) < len(line):
                file.truncate(file_size)  # a partial line would make the whole file invalid
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
            self._reviewed_keys.add(verdict.occurrence_key)


def _open_private(path: str, flags: int) -> int:
    """Open `path`, creating it with owner-only permissions because verdicts quote posts."""
    return os.open(path, flags, 0o600)
