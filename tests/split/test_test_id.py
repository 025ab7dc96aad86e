"""`test_id` follows the test clips' sources, spans and labels, and nothing else."""

import hashlib

from tests.conftest import rows


def id_of(vidi, *options):
    return vidi.json("split", "--json", *options)[0]["test_id"]


def test_the_id_follows_the_test_clips_alone(vidi):
    vidi.load(*rows(40))
    first = id_of(vidi)
    tested = vidi.clips("--split", "test")
    lines = sorted(f"{clip['id']},{';'.join(clip['labels'])}\n" for clip in tested)
    assert first == hashlib.sha256("".join(lines).encode()).hexdigest()[:16]
    assert first in vidi("split").stdout

    trained = vidi.clips("--split", "train")[0]
    vidi.load(f"{trained['video']},500,505,fog,en")
    vidi("label", "set", "earthquake", trained["id"])
    assert id_of(vidi) == first

    vidi("label", "set", "earthquake", tested[0]["id"])
    relabelled = id_of(vidi)
    vidi("label", "retime", tested[0]["id"], 1, 2)
    assert len({first, relabelled, id_of(vidi)}) == 3
    assert id_of(vidi, "--name", "folds", "--folds", 3) is None
