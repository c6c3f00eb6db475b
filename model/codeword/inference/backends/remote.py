"""Serve one process's backend to another process over a pipe."""

from collections.abc import Callable
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread

from codeword.errors import ScorerLostError
from codeword.inference.backends.base import Backend, Logits
from codeword.models.token_batch import TokenBatch


class RemoteBackend:
    """A client of `backend`, which a thread in the constructing process serves.

    Construct it in the process that owns `backend`, and pass it to one child as an argument.
    """

    def __init__(self, backend: Backend) -> None:
        self.device = backend.device
        self.description = backend.description
        self._connection, server_connection = Pipe()
        self._pending_result: Callable[[], Logits] | None = None
        Thread(target=_serve_requests, args=(backend, server_connection), daemon=True).start()

    def submit(self, batch: TokenBatch) -> Callable[[], Logits]:
        """Send `batch` to the server, and return a function that waits for its logits.

        Both raise `ScorerLostError` if the connection is closed.
        """
        # One request in flight bounds the queue, and the two ends cannot deadlock in a write.
        if self._pending_result:
            self._pending_result()
        _call_connection(lambda: self._connection.send(batch))
        self._pending_result = cache(lambda: _call_connection(self._connection.recv))
        return self._pending_result


def _call_connection[T](operation: Callable[[], T]) -> T:
    """Call `operation`, and convert a connection failure to `ScorerLostError`."""
    try:
        return operation()
    except (EOFError, OSError) as error:
        raise ScorerLostError("the scoring process has stopped") from error


def _serve_requests(backend: Backend, connection: "Connection[Logits, TokenBatch]") -> None:
    """Reply to each batch on `connection`. If `backend` fails, closing it stops the client."""
    with connection:
        try:
            while True:
                connection.send(backend.submit(connection.recv())())
        except (EOFError, ConnectionError):
            return
