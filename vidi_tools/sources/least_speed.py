"""Give up on a request whose answer arrives too slowly.

A socket's timeout starts again with every byte, so a server that sends one now and then never
reaches it. Here the waiting is done on a second thread, which the caller can leave behind. This
module loads yt-dlp, so it is imported late.
"""

import contextlib
import io
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from yt_dlp.networking import Response
from yt_dlp.networking.exceptions import HTTPError, TransportError

# The headers must arrive within this time, and so must each block of the body: 1.6 KiB/s.
_SECONDS_PER_BLOCK = 20.0
_BLOCK_BYTES = 2**15


def open_with_least_speed(send: Callable[[], Response]) -> Response:
    """Return the response that `send` gets. Too slow an answer raises `TransportError`.

    That holds for the headers, and for every later read of the body, even of an error's.
    """
    try:
        return _with_watched_body(_Watchdog().run(send))
    except HTTPError as error:
        error.response = _with_watched_body(error.response)
        raise


def _with_watched_body(response: Response) -> Response:
    return Response(
        _WatchedBody(response),
        url=response.url,
        headers=response.headers,
        status=response.status,
        reason=response.reason,
        extensions=response.extensions,
    )


class _Watchdog:
    """Waits for one piece of work, for as long as that reports progress in time."""

    def __init__(self) -> None:
        self.has_given_up = False
        self.note_progress()

    def note_progress(self) -> None:
        self._deadline = time.monotonic() + _SECONDS_PER_BLOCK

    def run[T](self, work: Callable[[], T]) -> T:
        """Return the result of `work`, or raise `TransportError` once the deadline passes."""
        outcome = Future[T]()

        def settle() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        # A pool's thread would keep the program from ending while a server holds it.
        threading.Thread(target=settle, daemon=True).start()
        while not wait([outcome], timeout=self._deadline - time.monotonic()).done:
            if time.monotonic() >= self._deadline:
                self.has_given_up = True
                raise TransportError("timed out: the server is sending too slowly")
        return outcome.result()


class _WatchedBody(io.IOBase):
    """The body of a response, read in whole blocks so that small reads cannot hide a trickle."""

    def __init__(self, response: Response) -> None:
        self._response = response
        self._unread = bytearray()
        self._has_ended = False
        self._watchdog = _Watchdog()

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = None) -> bytes:
        """Return the next `size` bytes, or all the rest if there are fewer or `size` is None."""
        limit = None if size is None or size < 0 else size
        if self._lacks(limit):
            self._watchdog.note_progress()  # Time that the reader took is not the server's.
            try:
                self._watchdog.run(lambda: self._receive(limit))
            except TransportError:
                self.close()
                raise
        data = bytes(self._unread[:limit])
        del self._unread[:limit]
        return data

    def close(self) -> None:
        if self.closed:
            return
        super().close()
        if self._watchdog.has_given_up:
            self._hang_up()  # Closing the response would wait for the read that is stuck.
        else:
            self._response.close()

    def _lacks(self, limit: int | None) -> bool:
        return not self._has_ended and (limit is None or len(self._unread) < limit)

    def _receive(self, limit: int | None) -> None:
        while self._lacks(limit) and not self.closed:
            block = self._response.read(_BLOCK_BYTES)
            self._unread += block
            self._has_ended = not block
            self._watchdog.note_progress()

    def _hang_up(self) -> None:
        """End the connection, if yt-dlp's handler exposes it, so that the stuck read returns."""
        with contextlib.suppress(OSError, ValueError, AttributeError):
            descriptor = socket.dup(self._response.fp.fileno())
            with socket.socket(fileno=descriptor) as connection:
                connection.shutdown(socket.SHUT_RDWR)
