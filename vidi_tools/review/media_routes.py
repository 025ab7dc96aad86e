"""The review server's routes for a clip's file, and for what the timeline under it shows."""

import asyncio
import atexit
from concurrent.futures import Executor
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, TypedDict

from fastapi import Depends, FastAPI, HTTPException, Path as PathParameter, Query, Response
from fastapi.responses import FileResponse

from vidi_tools.corpus.local.frame_scores import score_frames
from vidi_tools.media.delay import read_delay
from vidi_tools.review.media import filmstrip_jpeg, find_media_file, frame_edges
from vidi_tools.review.session import ReviewSession
from vidi_tools.review.shot_changes import ShotChange, ShotChangeFinder

# A clip's media key and a suffix, as `clip_file_name` gives them.
MediaName = Annotated[str, PathParameter(pattern=r"^c[0-9a-f]{15}\.[a-z0-9]{3,4}$")]


class FrameTimes(TypedDict):
    """When the frames of a clip's file are on show, in seconds."""

    edges: list[float]  # the start of each frame in the file, and then the end of the last
    delay: float  # from the start of the clip's span to its first frame


def add_media_routes(app: FastAPI, session: ReviewSession, corpus_thread: Executor) -> None:
    """Add GET routes for a clip's file, filmstrip, frame times, changes of shot and scores."""
    finder = ShotChangeFinder()
    atexit.register(finder.close)

    async def file_or_404(name: MediaName) -> Path:
        path = find_media_file(session.corpus.root, name)
        if path is None:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return path

    @app.get("/media/{name}")
    def media(path: Annotated[Path, Depends(file_or_404)]) -> Response:
        return FileResponse(path)

    @app.get("/strip/{name}")
    def filmstrip(
        path: Annotated[Path, Depends(file_or_404)], aspect: Annotated[int, Query(ge=1)]
    ) -> Response:
        return Response(filmstrip_jpeg(path, aspect), media_type="image/jpeg")

    @app.get("/frames/{name}")
    def frames(path: Annotated[Path, Depends(file_or_404)]) -> FrameTimes:
        return FrameTimes(edges=frame_edges(path), delay=float(read_delay(path)))

    if session.is_second_pass:
        return  # It must not be led by a model, and it cannot trim.

    @app.get("/cuts/{name}")
    def cuts(path: Annotated[Path, Depends(file_or_404)]) -> list[ShotChange] | None:
        return finder.poll(path)

    @app.get("/scores/{name}")
    async def scores(path: Annotated[Path, Depends(file_or_404)]) -> dict[str, list[float]]:
        return await asyncio.wrap_future(corpus_thread.submit(score_frames, session.corpus, path))
