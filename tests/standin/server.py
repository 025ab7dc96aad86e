"""The stand-in's HTTP server. Tests set its videos and faults, and read its log."""

import contextlib
import json
import mimetypes
import os
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.standin.faults import PAGE, TRICKLES, as_page, break_off, trickle
from tests.standin.videos import Video, list_page, search_page

PLUGINS = Path(__file__).parent / "plugins"
CREATIVE_COMMONS_FILTER = "EgQQATAB"


@dataclass
class Request:
    kind: str  # watch, player, search, list, media or other
    subject: str  # a video's id, a query or a path
    params: dict
    headers: dict
    at: float
    sent: int = 0


class YouTube(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.videos = {}
        self.lists = {}  # the videos' ids, by a playlist's id or a channel's @handle
        self.files = {}  # the bytes at any other URL, without its scheme
        self.search = lambda query: []  # the ids that a query finds
        # May return an HTTP status, a JSON answer, or one of `FAULTS` or `TRICKLES`.
        self.interfere = lambda request: None
        self.log = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def environment(self):
        """What a process needs for its yt-dlp to come here."""
        paths = [str(PLUGINS), *filter(None, [os.environ.get("PYTHONPATH")])]
        return {"STANDIN_URL": self.url, "PYTHONPATH": os.pathsep.join(paths)}

    def requests(self, kind):
        return [request for request in self.log if request.kind == kind]

    def video(self, video_id):
        return self.videos.get(video_id) or Video(refusal="Video unavailable")

    def answer(self, request):
        """The body for a request: bytes, a file, JSON, or None for 404."""
        if request.kind == "watch":
            data = json.dumps(self.video(request.subject).page_data())
            return f"<html><script>var ytInitialData = {data};</script></html>".encode()
        if request.kind == "player":
            media_url = f"{self.url}/videoplayback?issued={len(self.requests('watch'))}"
            return self.video(request.subject).player(request.subject, media_url)
        if request.kind == "search":
            found = self.search(request.subject)
            if request.params.get("params") == CREATIVE_COMMONS_FILTER:
                found = [i for i in found if self.video(i).passes_licence_filter]
            return search_page([self.video(i).search_result(i) for i in found])
        if request.kind == "media":
            streams = self.video(request.subject).streams
            return next(s.path for s in streams if str(s.itag) == request.params["itag"])
        if request.kind == "list":
            if request.subject not in self.lists:
                return None
            results = [self.video(i).search_result(i) for i in self.lists[request.subject]]
            data = json.dumps(list_page(request.subject, results))
            return f"<html><script>var ytInitialData = {data};</script></html>".encode()
        if "/embed/" in request.subject:
            config = {"INNERTUBE_CONTEXT": {"client": {"clientName": "WEB_EMBEDDED_PLAYER"}}}
            return f"<script>ytcfg.set({json.dumps(config)});</script>".encode()
        return (
            b"<html></html>"
            if "youtube.com" in request.subject
            else self.files.get(request.subject)
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = self._parse()
        self.server.log.append(request)
        fault = self.server.interfere(request)
        body = fault if isinstance(fault, dict) else self.server.answer(request)
        with contextlib.suppress(ConnectionError):
            if isinstance(fault, int) or body is None:
                self.send_error(fault or 404)
            elif fault in TRICKLES:
                trickle(self, fault)
            else:
                self._send(request, body, fault)

    do_POST = do_GET

    def _parse(self):
        url = urlsplit(self.path)
        params = dict(parse_qsl(url.query))
        params |= json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        kind, key = {
            "watch": ("watch", "v"),
            "player": ("player", "videoId"),
            "search": ("search", "query"),
            "playlist": ("list", "list"),
            "videoplayback": ("media", "id"),
        }.get(url.path.rsplit("/", 1)[-1], ("other", ""))
        subject = params.get(key, url.path[1:])
        if channel := re.search(r"youtube\.com/(@\w+)", url.path):
            kind, subject = "list", channel[1]
        return Request(kind, subject, params, dict(self.headers), time.monotonic())

    def _send(self, request, body, fault):
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        body = PAGE if fault == "html" else body
        size = body.stat().st_size if isinstance(body, Path) else len(body)
        first, stop = 0, size
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if asked and fault not in ("ignore range", "html"):
            first, stop = int(asked[1]), min(int(asked[2] or size) + 1, size)
            if first >= size:
                self.send_error(416)
                return
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{stop - 1}/{size}")
        else:
            self.send_response(200)
        self.send_header("Content-Type", mimetypes.guess_type(request.subject)[0] or "text/html")
        self.send_header("Content-Length", str(stop - first))
        self.end_headers()
        length = (stop - first) // (2 if fault == "drop" else 1)
        request.sent = length
        if break_off(self, fault):
            return
        if fault == "html for the range":
            self.wfile.write(as_page(length))
        elif isinstance(body, Path):
            with body.open("rb") as file:
                self.connection.sendfile(file, first, length)
        else:
            self.wfile.write(body[first : first + length])

    def log_message(self, *arguments):
        pass
