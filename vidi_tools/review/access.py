"""Keep other users and other web sites away from the review server.

Any program on the machine, and any page in the browser, can reach a loopback port. So every path
must start with a secret token, the Host header must name loopback (against DNS rebinding), and an
Origin header must name this server (against cross-site requests).
"""

import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

LOOPBACK = "127.0.0.1"

_MAX_BODY_BYTES = 2**20
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "X-Content-Type-Options": "nosniff",
}


def mount_behind_token(inner: FastAPI, port: int, token: str) -> FastAPI:
    """Return an app that serves `inner` under `/TOKEN/`, and refuses every other request."""
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if not (_is_same_origin(request, port) and _has_token(request, token)):
            message = "Open the address that `vidi review` printed. Each start gives a new one."
            return PlainTextResponse(message, HTTPStatus.FORBIDDEN)
        if _may_be_too_large(request):
            message = "The request is past the limit of 1 MiB."
            return PlainTextResponse(message, HTTPStatus.CONTENT_TOO_LARGE)
        response = await call_next(request)
        response.headers.update(_SECURITY_HEADERS)
        return response

    app.mount(f"/{token}", inner)
    return app


def _is_same_origin(request: Request, port: int) -> bool:
    """Return whether the request is addressed to this server, and comes from no other site."""
    host = request.headers.get("host")
    if host not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
        return False
    origin = request.headers.get("origin")
    return origin is None or origin == f"http://{host}"


def _has_token(request: Request, token: str) -> bool:
    path: str = request.scope["path"]
    first_segment = path.split("/")[1]
    return secrets.compare_digest(first_segment.encode(), token.encode())


def _may_be_too_large(request: Request) -> bool:
    """Return whether the request's body is over the limit, or is chunked and so has no length."""
    if "transfer-encoding" in request.headers:
        return True
    return int(request.headers.get("content-length", 0)) > _MAX_BODY_BYTES
