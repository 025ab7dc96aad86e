"""A corpus of image clips with made-up suggestions and embeddings, for the tests of the queues."""

import numpy as np

from vidi_tools import api
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions
from vidi_tools.records.clips import Clip
from vidi_tools.review.queues import Queues

FEATURES = 32


def look(scene, variant=0):
    """Return the embedding of a picture. Those of one numbered scene are near-copies."""
    noise = np.random.default_rng([scene, variant]).normal(0, 0.01, FEATURES)
    return np.eye(FEATURES)[scene] + noise


class Pictures:
    """Adds clips to a corpus, and reads its queues as one open page would."""

    def __init__(self, vidi):
        self.corpus = api.Corpus.open(vidi.root)
        self.cache = Cache.for_method(vidi.root, "embeddings", 1, "test")
        self.queues = self.queues_of("Ada")
        (vidi.root / CLIPS_FOLDER).mkdir(exist_ok=True)

    def queues_of(self, reviewer, second=False, **filters):
        return Queues(self.corpus, reviewer, api.Filter(**filters), is_second_pass=second)

    def add(self, name, scores=None, embedding=None, labels=(), status="proposed", **fields):
        video = fields.pop("video", f"https://example.org/{name}.jpg")
        clip = Clip.of(video, None, None, id=name, labels=tuple(labels), status=status, **fields)
        with self.corpus.edit() as edit:
            edit.put(clip)
        file = self.corpus.root / CLIPS_FOLDER / clip_file_name(clip)
        file.write_text(name)
        if scores:
            suggestion = Suggestion("test", scores, content_key(file))
            store_suggestions(self.corpus, {clip.media_key: suggestion})
        if embedding is not None:
            self.cache.save(content_key(file), np.array([embedding], np.float32))
        return file

    def accept(self, name, *labels):
        api.label(self.corpus, api.Change(labels=labels, status="accepted", reviewer="Ada"), [name])

    def queue(self, name="proposals", label=""):
        return [" ".join(item) for item in self.queues.queue(name, label)["items"]]
