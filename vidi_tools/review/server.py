"""The server: on loopback, behind a token, for the page and the corpus's media alone."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import uvicorn
from fastapi import Body, FastAPI, HTTPException, Path as PathPart, Request, Response
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from vidi_tools.errors import StaleError, VidiError
from vidi_tools.media.frames import sample_frames
from vidi_tools.media.probe import probe
from vidi_tools.records.pairs import Verdict
from vidi_tools.review.session import Decision, ReviewSession, media_file

_MAX_BODY, _MAX_IDS = 2**20, 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "X-Content-Type-Options": "nosniff",
}
Ids = Annotated[list[str], Body(embed=True, max_length=_MAX_IDS)]
MediaName = Annotated[str, PathPart(pattern=r"^c[0-9a-f]{15}\.[a-z0-9]{3,4}$")]


def serve(desk: ReviewSession, port: int, announce: Callable[[str], None]) -> None:
    """Run until Ctrl-C. `announce` gets the page's address once it can be opened."""
    with socket.create_server(("127.0.0.1", port)) as listener, ThreadPoolExecutor(1) as clerk:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = _guarded(_routes(desk, clerk), port, token)
        config = uvicorn.Config(
            app, log_level="error", access_log=False, timeout_graceful_shutdown=1
        )
        with suppress(KeyboardInterrupt):
            announce(f"http://127.0.0.1:{port}/{token}/")
            uvicorn.Server(config).run([listener])


def _guarded(inner: FastAPI, port: int, token: str) -> FastAPI:
    app, hosts = FastAPI(openapi_url=None), (f"127.0.0.1:{port}", f"localhost:{port}")

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        host, headers = request.headers.get("host"), request.headers
        given = request.scope["path"].split("/")[1].encode()
        is_ours = host in hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        if not (is_ours and secrets.compare_digest(given, token.encode())):
            return PlainTextResponse("Open the address that `vidi review` printed.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MAX_BODY:
            return PlainTextResponse("The request is past the limit of 1 MiB.", 413)
        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    app.mount(f"/{token}", inner)
    return app


def _routes(desk: ReviewSession, clerk: ThreadPoolExecutor) -> FastAPI:
    app = FastAPI(openapi_url=None)

    async def ask(work: Callable[..., Any], *arguments: Any) -> JSONResponse:
        """The corpus belongs to one thread, which leaves this one free to send media."""
        return JSONResponse(await asyncio.wrap_future(clerk.submit(work, *arguments)))

    def path_of(name: str) -> Path:
        if path := media_file(desk.corpus.root, name):
            return path
        raise HTTPException(404)

    @app.exception_handler(VidiError)
    @app.exception_handler(OSError)
    async def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, StaleError) else 400)

    @app.post("/about")
    async def about() -> Response:
        return await ask(desk.about)

    @app.post("/queue")
    async def queue(name: Annotated[str, Body()], label: Annotated[str, Body()] = "") -> Response:
        return await ask(desk.queue, name, label)

    @app.post("/clips")
    async def clips(ids: Ids) -> Response:
        return await ask(desk.clips, ids)

    @app.post("/context")
    async def context(ids: Ids) -> Response:
        return await ask(desk.context, ids)

    @app.post("/decide")
    async def decide(
        decisions: Annotated[list[Decision], Body(embed=True, max_length=_MAX_IDS)],
    ) -> Response:
        return await ask(desk.decide, decisions)

    @app.post("/judge")
    async def judge(
        ids: Ids, seen: Annotated[Verdict, Body()] = "", verdict: Annotated[Verdict, Body()] = ""
    ) -> Response:
        return await ask(desk.judge, ids, seen, verdict)

    @app.get("/media/{name}")
    def media(name: MediaName) -> Response:
        return FileResponse(path_of(name))

    @app.get("/strip/{name}")
    def strip(name: MediaName) -> Response:
        return Response(_filmstrip(path_of(name)), media_type="image/jpeg")

    @app.get("/frame/{name}")
    def frame(name: MediaName) -> float:
        return probe(path_of(name)).frame_seconds

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


@lru_cache(maxsize=256)
def _filmstrip(path: Path) -> bytes:
    pictures = np.hstack(sample_frames(path, lambda _: 8, 72)[1])
    return cv2.imencode(".jpg", pictures[..., ::-1])[1].tobytes()
