"""A yt-dlp request handler that sends every request to the stand-in at $STANDIN_URL."""

import os

from yt_dlp.networking._urllib import UrllibRH
from yt_dlp.networking.common import register_preference, register_rh
from yt_dlp.networking.exceptions import TransportError


@register_rh
class StandinRH(UrllibRH):
    def _send(self, request):
        if not (base := os.environ.get("STANDIN_URL")):
            raise TransportError("connection refused: no stand-in is running")
        redirected = request.copy()
        if not request.url.startswith(base):
            redirected.url = f"{base}/{request.url.split('://', 1)[1]}"
        if cookies := self._get_cookiejar(request).get_cookie_header(request.url):
            redirected.headers["Cookie"] = cookies
        if proxy := self._get_proxies(request).get("all"):
            redirected.headers["X-Proxy"] = proxy
        redirected.proxies = {"all": None}
        response = super()._send(redirected)
        response.url = request.url
        return response


@register_preference(StandinRH)
def before_all_others(handler, request):
    return 10_000
