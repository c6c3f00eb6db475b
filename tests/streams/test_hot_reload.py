import os
import pickle
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from codeword import InputError
from codeword_streams import hot_reload
from codeword_streams.hot_reload import DetectorReloader

OLD_TEXT, NEW_TEXT = "term\nzorb\n", "term\nblip\n"


@dataclass
class TextSource:
    """A source whose detectors have the text of the file as their lexicon fingerprint."""

    files: list[Path]

    def reload(self, detector):
        try:
            text = self.files[0].read_text()
        except OSError as error:
            raise InputError(error.strerror) from error
        return SimpleNamespace(lexicon=SimpleNamespace(fingerprint=text), thresholds={})


@pytest.fixture(autouse=True)
def disable_poll_interval(monkeypatch):
    monkeypatch.setattr(hot_reload, "_POLL_INTERVAL_SECONDS", 0)


@pytest.fixture
def path(write_file):
    return write_file("lexicon.csv", OLD_TEXT)


def poll_reloads(reloader, poll_count=3):
    """Return the text of each reload in `poll_count` polls, or None for a failed one."""
    detectors = []
    for _ in range(poll_count):
        reloader.reload_if_changed(None, detectors.append)
    return [detector and detector.lexicon.fingerprint for detector in detectors]


def test_reloader_ignores_unchanged_file(path):
    assert poll_reloads(DetectorReloader(TextSource([path]))) == []


def test_reloader_follows_config_map_symlink_swaps(tmp_path):
    def swap_data_link(version, text):
        (tmp_path / version).mkdir()
        (tmp_path / version / "lexicon.csv").write_text(text)
        (tmp_path / "..data_tmp").symlink_to(version)
        (tmp_path / "..data_tmp").replace(tmp_path / "..data")

    swap_data_link("..1", OLD_TEXT)
    (tmp_path / "lexicon.csv").symlink_to("..data/lexicon.csv")
    reloader = DetectorReloader(TextSource([tmp_path / "lexicon.csv"]))
    for old_version, version, text in [("..1", "..2", NEW_TEXT), ("..2", "..3", OLD_TEXT)]:
        swap_data_link(version, text)
        shutil.rmtree(tmp_path / old_version)
        assert poll_reloads(reloader) == [text]


def test_reloader_follows_renames_with_same_size_and_mtime(path, write_file):
    reloader = DetectorReloader(TextSource([path]))
    mtime_ns = path.stat().st_mtime_ns
    for text in (NEW_TEXT, OLD_TEXT):
        replacement = write_file("lexicon.tmp", text)
        os.utime(replacement, ns=(mtime_ns, mtime_ns))
        replacement.replace(path)
        assert poll_reloads(reloader) == [text]


def test_reloader_waits_until_writes_stop(path):
    reloader = DetectorReloader(TextSource([path]))
    for row_count in (3, 4, 5):
        path.write_text("zorb\n" * row_count)
        assert poll_reloads(reloader, 1) == []
    assert poll_reloads(reloader) == ["zorb\n" * 5]


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [("term\nzo", False), ("", False), ("term\n", True), ("term\nzorbed", True)],
)
def test_reloader_rejects_file_truncated_mid_line(path, text, is_valid):
    reloader = DetectorReloader(TextSource([path]))
    path.write_text(text)
    assert poll_reloads(reloader) == [text if is_valid else None]


def test_reloader_recovers_after_missing_file(path):
    reloader = DetectorReloader(TextSource([path]))
    path.unlink()
    assert poll_reloads(reloader) == [None]
    path.write_text(NEW_TEXT)
    assert poll_reloads(reloader) == [NEW_TEXT]


def test_reloader_detects_change_made_before_unpickling(path):
    pickled = pickle.dumps(DetectorReloader(TextSource([path])))
    path.write_text(OLD_TEXT * 2)
    assert poll_reloads(pickle.loads(pickled)) == [OLD_TEXT * 2]


def test_reloader_is_disabled_by_pipe(path, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reloader = DetectorReloader(TextSource([path, tmp_path / "pipe"]))
    path.write_text(OLD_TEXT * 2)
    assert poll_reloads(reloader) == []
