"""The review page's HTTP server, which serves the page, its JSON requests and the clips' media."""

import asyncio
import secrets
import socket
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Literal

import uvicorn
from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from vidi_tools.errors import StaleError, VidiError
from vidi_tools.records.pairs import Verdict
from vidi_tools.review.access import LOOPBACK, mount_behind_token
from vidi_tools.review.history import OvertakenError
from vidi_tools.review.media_routes import add_media_routes
from vidi_tools.review.messages import ClipVerdict, Retiming
from vidi_tools.review.session import ReviewSession

_PAGE_FOLDER = Path(__file__).with_name("page")
_TOKEN_BYTES = 24
_SHUTDOWN_GRACE_SECONDS = 1
_MAX_CLIPS_PER_REQUEST = 200

ClipIds = Annotated[list[str], Body(embed=True, max_length=_MAX_CLIPS_PER_REQUEST)]
Verdicts = Annotated[list[ClipVerdict], Body(max_length=_MAX_CLIPS_PER_REQUEST)]
DecisionKey = Annotated[str, Body(embed=True)]


class ReviewServer:
    """Serves one session's page on loopback, at `address`. Port 0 means any free port."""

    def __init__(self, session: ReviewSession, port: int) -> None:
        self._session = session
        self._listener = socket.create_server((LOOPBACK, port))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _address, bound_port = self._listener.getsockname()
        token = secrets.token_urlsafe(_TOKEN_BYTES)
        self.address = f"http://{LOOPBACK}:{bound_port}/{token}/"
        # A corpus belongs to one thread. That also leaves the event loop free to send media.
        self._corpus_thread = ThreadPoolExecutor(max_workers=1)
        self._queue_thread = ThreadPoolExecutor(max_workers=1)
        app = _create_app(session, self._corpus_thread, self._queue_thread)
        config = uvicorn.Config(
            mount_behind_token(app, bound_port, token),
            log_level="error",
            access_log=False,
            timeout_graceful_shutdown=_SHUTDOWN_GRACE_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self, announce: Callable[[str], None]) -> None:
        """Call `announce` with the address, serve until Ctrl-C or `stop`, and close the session."""
        with self._listener, self._corpus_thread, self._queue_thread:
            with suppress(KeyboardInterrupt):
                announce(self.address)
                self._uvicorn.run([self._listener])
            self._corpus_thread.submit(self._session.close).result()

    def stop(self) -> None:
        """Make `run` return soon. Any thread may call this."""
        self._uvicorn.should_exit = True


def _create_app(session: ReviewSession, corpus_thread: Executor, queue_thread: Executor) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_exception_handler(VidiError, _error_response)
    app.add_exception_handler(OSError, _error_response)
    _add_session_routes(app, session, corpus_thread, queue_thread)
    add_media_routes(app, session, corpus_thread)
    app.mount("/", StaticFiles(directory=_PAGE_FOLDER, html=True))
    return app


async def _error_response(request: Request, error: Exception) -> Response:
    """Return an error's message for the page to show."""
    is_conflict = isinstance(error, StaleError | OvertakenError)
    status = HTTPStatus.CONFLICT if is_conflict else HTTPStatus.BAD_REQUEST
    return JSONResponse({"detail": str(error)}, status)


async def _answer_from[*Arguments](
    thread: Executor, method: Callable[[*Arguments], object], *arguments: *Arguments
) -> Response:
    """Call a method on another thread, and return its result as JSON."""
    return JSONResponse(await asyncio.wrap_future(thread.submit(method, *arguments)))


def _add_session_routes(
    app: FastAPI, session: ReviewSession, corpus_thread: Executor, queue_thread: Executor
) -> None:
    """Add a POST route for each method of the session, which takes and returns JSON."""

    @app.post("/about")
    async def about() -> Response:
        return await _answer_from(corpus_thread, session.info)

    @app.post("/queue")
    async def queue(name: Annotated[str, Body()], label: Annotated[str, Body()] = "") -> Response:
        return await _answer_from(queue_thread, session.queue, name, label)

    @app.post("/clips")
    async def clips(ids: ClipIds) -> Response:
        return await _answer_from(corpus_thread, session.clips, ids)

    @app.post("/context")
    async def context(ids: ClipIds) -> Response:
        return await _answer_from(corpus_thread, session.context, ids)

    @app.post("/decide")
    async def decide(key: DecisionKey, verdicts: Verdicts) -> Response:
        return await _answer_from(corpus_thread, session.decide, key, verdicts)

    @app.post("/retime")
    async def retime(key: DecisionKey, retiming: Retiming) -> Response:
        return await _answer_from(corpus_thread, session.retime, key, retiming)

    @app.post("/judge")
    async def judge(
        key: DecisionKey,
        ids: ClipIds,
        seen: Annotated[Verdict, Body()],
        verdict: Annotated[Literal["confirmed", "denied"], Body()],
    ) -> Response:
        return await _answer_from(corpus_thread, session.judge_pair, key, ids, seen, verdict)

    @app.post("/undo")
    async def undo(key: DecisionKey) -> Response:
        return await _answer_from(corpus_thread, session.undo, key)
