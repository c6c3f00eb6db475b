"""Read posts in batches, without waiting for a slow pipe to fill a batch."""

from collections import deque
from collections.abc import Iterable, Iterator
from threading import Condition, Thread

from typer import Exit

from codeword import Post, Rejected, parse_post
from codeword_streams.cli.console import print_stderr
from codeword_streams.errors import ExitCode

_INITIAL_BATCH_SIZE = 8  # small, to reduce the time to the first result
_MAX_BATCH_SIZE = 1024
_MAX_BUFFERED_CHARS = 2_000_000


class PrefetchingBatchReader:
    """An iterable of post batches that prefetches `rows` in a background thread.

    Rejected rows are reported on standard error and skipped.
    """

    def __init__(self, rows: Iterable[Post | Rejected]) -> None:
        self._has_rejections = False
        self._buffer: deque[Post | Rejected] = deque()
        self._buffered_chars = 0
        self._is_exhausted = False
        self._read_error: Exception | None = None
        self._condition = Condition()
        Thread(target=self._prefetch_rows, args=[rows], daemon=True).start()

    def __iter__(self) -> Iterator[list[Post]]:
        batch_size = _INITIAL_BATCH_SIZE
        while rows := self._pop_rows(batch_size):
            batch_size = min(2 * batch_size, _MAX_BATCH_SIZE)
            for row in rows:
                if isinstance(row, Rejected):
                    self.report_rejection(str(row))
            yield [row for row in rows if isinstance(row, Post)]
        if self._read_error:
            raise self._read_error

    def iter_texts(self) -> Iterator[str]:
        """Iterate over the text of every post."""
        return (post.text for posts in self for post in posts)

    def report_rejection(self, message: str) -> None:
        """Print `message` about a skipped row, and record the rejection for the exit code."""
        self._has_rejections = True
        print_stderr(f"codeword: skipped {message}")

    def exit_if_any_rejected(self) -> None:
        """Exit with `ExitCode.REJECTED_ROWS` if any row was rejected."""
        if self._has_rejections:
            raise Exit(ExitCode.REJECTED_ROWS)

    def _pop_rows(self, max_rows: int) -> list[Post | Rejected]:
        with self._condition:
            self._condition.wait_for(lambda: self._buffer or self._is_exhausted)
            rows = [self._buffer.popleft() for _ in range(min(max_rows, len(self._buffer)))]
            self._buffered_chars -= sum(map(_count_chars, rows))
            self._condition.notify()
        return rows

    def _prefetch_rows(self, rows: Iterable[Post | Rejected]) -> None:
        try:
            for row in rows:
                with self._condition:
                    self._condition.wait_for(self._has_capacity)
                    self._buffer.append(row)
                    self._buffered_chars += _count_chars(row)
                    self._condition.notify()
        except Exception as error:  # re-raised in the main thread once the buffer is drained
            self._read_error = error
        finally:
            with self._condition:
                self._is_exhausted = True
                self._condition.notify()

    def _has_capacity(self) -> bool:
        return len(self._buffer) < _MAX_BATCH_SIZE and self._buffered_chars < _MAX_BUFFERED_CHARS


def parse_text_arguments(texts: Iterable[str]) -> list[Post]:
    """Convert `texts` from the command line to posts with the ids `text:1`, `text:2` and so on."""
    return [parse_post({"text": text}, f"text:{number}") for number, text in enumerate(texts, 1)]


def _count_chars(row: Post | Rejected) -> int:
    return len(row.text) if isinstance(row, Post) else 0
