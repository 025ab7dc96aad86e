"""The videos that the stand-in offers, and YouTube's JSON for them."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import av

from tests.footage import make_dash

CODECS = {"h264": "avc1.4d401f", "vp9": "vp9", "aac": "mp4a.40.2", "opus": "opus"}
CREATIVE_COMMONS = "Creative Commons Attribution license (reuse allowed)"


@dataclass
class Stream:
    itag: int
    path: Path
    seconds: float
    fields: dict
    progressive: bool
    withheld: bool = False  # listed with no URL, as when YouTube forces SABR
    upscaled: bool = False


def stream(itag, path):
    """One format, described from its file."""
    with av.open(str(path)) as media:
        codecs = ", ".join(
            CODECS[track.codec_context.codec.canonical_name] for track in media.streams
        )
        kind = "video" if media.streams.video else "audio"
        container = "webm" if path.suffix == ".webm" else "mp4"
        fields = {"mimeType": f'{kind}/{container}; codecs="{codecs}"'}
        for video in media.streams.video:
            fps = int(float(video.guessed_rate))
            fields |= {"width": video.cctx.width, "height": video.cctx.height, "fps": fps}
        return Stream(itag, path, media.duration / 1e6, fields, len(media.streams) > 1)


def withheld(streams):
    return [replace(each, withheld=True) for each in streams]


def dash_streams(source, folder):
    """The picture and sound of a file, each with an index, as YouTube usually has them."""
    files = zip((136, 140), make_dash(source, folder), strict=True)
    return [stream(itag, path) for itag, path in files if path]


@dataclass
class Video:
    streams: list = field(default_factory=list)
    title: str = "A video"
    channel: str = "A channel"
    licence: str | None = None
    live: bool = False
    refusal: str | None = None  # YouTube's words for why it cannot be played
    hls: str | None = None  # the URL of a master playlist
    listed_as_creative_commons: bool = False  # in searches, whatever its own page says

    @property
    def passes_licence_filter(self):
        return self.listed_as_creative_commons or self.licence == CREATIVE_COMMONS

    @property
    def seconds(self):
        return round(self.streams[0].seconds) if self.streams else 60

    def page_data(self):
        row = {"title": {"simpleText": "License"}, "contents": [{"simpleText": self.licence}]}
        rows = {"rows": [{"metadataRowRenderer": row}] if self.licence else []}
        about = {
            "metadataRowContainer": {"metadataRowContainerRenderer": rows},
            "owner": {"videoOwnerRenderer": {"title": {"simpleText": self.channel}}},
        }
        results = {"results": {"contents": [{"videoSecondaryInfoRenderer": about}]}}
        return {"contents": {"twoColumnWatchNextResults": {"results": results}}}

    def player(self, video_id, media_url):
        if self.refusal:
            return refused(self.refusal)
        formats = {"formats": [], "adaptiveFormats": []}
        for each in self.streams:
            query = f"id={video_id}&itag={each.itag}&expire={int(time.time()) + 21600}"
            listed = {"itag": each.itag, "contentLength": str(each.path.stat().st_size)}
            if each.upscaled:
                listed["xtags"] = "CgcKAnNyEgEx"
                query += "&xtags=sr%3D1"
            if not each.withheld:
                listed["url"] = f"{media_url}&{query}&ip=203.0.113.7&sig=SECRETSIGNATURE"
            formats["formats" if each.progressive else "adaptiveFormats"].append(
                listed | each.fields
            )
        if self.hls:
            formats["hlsManifestUrl"] = self.hls
        details = {
            "videoId": video_id,
            "title": self.title,
            "lengthSeconds": str(self.seconds),
            "isLive": self.live,
        }
        return {
            "playabilityStatus": {"status": "OK"},
            "videoDetails": details,
            "streamingData": formats,
        }

    def search_result(self, video_id):
        result = {"videoId": video_id, "title": {"runs": [{"text": self.title}]}}
        if self.live:
            result["thumbnailOverlays"] = [
                {"thumbnailOverlayTimeStatusRenderer": {"style": "LIVE"}}
            ]
        else:
            result["lengthText"] = {"simpleText": f"{self.seconds // 60}:{self.seconds % 60:02}"}
        return {"videoRenderer": result}


def refused(reason):
    return {"playabilityStatus": {"status": "ERROR", "reason": reason}}


def search_page(results):
    sections = {
        "sectionListRenderer": {"contents": [{"itemSectionRenderer": {"contents": results}}]}
    }
    return {"contents": {"twoColumnSearchResultsRenderer": {"primaryContents": sections}}}


def list_page(name, results):
    """The page of a playlist, or of a channel's Videos tab if the name is an @handle."""
    if name.startswith("@"):
        items = [{"richItemRenderer": {"content": result}} for result in results]
        tab = {"title": "Videos", "content": {"richGridRenderer": {"contents": items}}}
        metadata = {"channelMetadataRenderer": {"title": name, "externalId": "UC" + "a" * 22}}
    else:
        items = [{"playlistVideoRenderer": result["videoRenderer"]} for result in results]
        section = {"contents": [{"playlistVideoListRenderer": {"contents": items}}]}
        tab = {"content": {"sectionListRenderer": {"contents": [{"itemSectionRenderer": section}]}}}
        metadata = {"playlistMetadataRenderer": {"title": name}}
    tabs = {"tabs": [{"tabRenderer": tab | {"selected": True}}]}
    return {"contents": {"twoColumnBrowseResultsRenderer": tabs}, "metadata": metadata}
