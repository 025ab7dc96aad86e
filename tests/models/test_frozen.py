"""Frozen networks give transformers' results, in every precision and whatever the batch."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from tests import networks
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.models import frozen
from vidi_tools.models.dino import Dinov2
from vidi_tools.models.hub import find_weights
from vidi_tools.models.int8 import Int8Linear
from vidi_tools.models.precision import offered_precisions
from vidi_tools.models.siglip import Siglip

OFFERED = offered_precisions(torch.device("cpu"))
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.02, "int8": 0.04}
PICTURES = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = networks.tiny_siglip(tmp_path_factory.mktemp("siglip"))
    networks.disturb(transformers.SiglipModel.from_pretrained(folder)).save_pretrained(folder)
    return folder


@pytest.fixture(params=OFFERED)
def precision(request, monkeypatch):
    monkeypatch.setenv("VIDI_PRECISION", request.param)
    return request.param


@torch.no_grad()
def test_siglip_gives_transformers_embeddings(folder, precision, tmp_path):
    token_ids = torch.tensor([[2, 3] + [0] * 62, [4] + [0] * 63])
    pixels = torch.from_numpy(PICTURES).permute(0, 3, 1, 2) / 127.5 - 1
    theirs = transformers.SiglipModel.from_pretrained(folder)(token_ids, pixels)
    ours = Siglip(tmp_path, str(folder), "cpu")
    close = {"abs": TOLERANCES[precision]}
    assert ours.embed_pictures(PICTURES) == pytest.approx(theirs.image_embeds.numpy(), **close)
    texts = ours.embed_texts(["Fog flooded", "wildfire"])
    assert texts == pytest.approx(theirs.text_embeds.numpy(), **close)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (transformers.Dinov2Model, {}),
        (transformers.Dinov2ForImageClassification, {"use_swiglu_ffn": True, "qkv_bias": False}),
    ],
)
@torch.no_grad()
def test_dinov2_gives_transformers_tokens(tmp_path, kind, options):
    config = transformers.Dinov2Config(**networks.SMALL, **options, image_size=56)
    theirs = networks.disturb(kind(config)).eval()
    theirs.save_pretrained(tmp_path)
    ours = Dinov2(find_weights(str(tmp_path)))
    for size in (56, 56), (84, 112):
        pixels = torch.randn(2, 3, *size)
        expected = theirs.base_model(pixels).last_hidden_state
        torch.testing.assert_close(ours(pixels), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("batch_size", [1, 4])
def test_an_embedding_depends_on_no_other_picture_thread_or_process(
    folder, precision, batch_size, tmp_path, monkeypatch
):
    monkeypatch.setattr(frozen, "_CPU_BATCH_SIZE", batch_size)  # An accelerator has larger ones.
    encoder = Siglip(tmp_path, str(folder), "cpu")
    alone = np.concatenate([encoder.embed_pictures([picture]) for picture in PICTURES])
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    together = encoder.embed_pictures(PICTURES)
    assert torch.get_num_threads() == 3
    torch.set_num_threads(threads)
    assert np.array_equal(together, alone)

    monkeypatch.setenv("VIDI_PRECISION", "float32")  # A worker's own choice does not count.
    assert np.array_equal(pickle.loads(pickle.dumps(encoder)).embed_pictures(PICTURES), alone)


def test_a_worker_that_lacks_the_precision_uses_float32(folder, tmp_path, monkeypatch):
    sent = pickle.dumps(Siglip(tmp_path, str(folder), "cpu"))
    monkeypatch.setattr(frozen, "offered_precisions", lambda device: ["float32"])
    monkeypatch.setenv("VIDI_PRECISION", "float32")
    expected = Siglip(tmp_path, str(folder), "cpu").embed_pictures(PICTURES)
    assert np.array_equal(pickle.loads(sent).embed_pictures(PICTURES), expected)


@pytest.mark.skipif("int8" not in OFFERED, reason="this CPU has no AVX2")
@pytest.mark.parametrize("width", [64, 48, 7])
@torch.no_grad()
def test_int8_keeps_small_channels_beside_an_outlier(width):
    torch.manual_seed(0)
    layer = torch.nn.Linear(width, 40, bias=False)
    inputs = torch.randn(2, 9, width)
    inputs[0, 0] = 0
    if width % 16 == 0:
        inputs[1, :, 0] = 100
    layer.weight[:, 0] = 0
    errors = Int8Linear(layer)(inputs) - layer(inputs)
    assert errors[0].abs().max() < 0.05 and not errors[0, 0].any()
    assert errors[1].std() < 0.4 * layer(inputs).std()


@pytest.mark.skipif("int8" not in OFFERED, reason="this CPU has no AVX2")
def test_avx2_alone_means_int8_with_no_overflow_and_no_transformers(folder, tmp_path, monkeypatch):
    program = (
        "import pathlib, sys, numpy; from vidi_tools.models.siglip import Siglip;"
        "Siglip(pathlib.Path(sys.argv[1]), sys.argv[2], 'cpu').embed_texts(['fog']);"
        "assert 'transformers' not in sys.modules"
    )
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    monkeypatch.delenv("VIDI_PRECISION", raising=False)
    subprocess.run([sys.executable, "-c", program, tmp_path, folder], check=True)
    [stored] = tmp_path.glob(".vidi/cache/texts-*-int8/*.npy")
    monkeypatch.setenv("VIDI_PRECISION", "float32")
    [exact] = Siglip(tmp_path, str(folder), "cpu").embed_texts(["fog"])
    assert 0 < np.abs(np.load(stored) - exact).max() < TOLERANCES["int8"]


def test_an_unknown_precision_is_refused(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDI_PRECISION", "fp4")
    with pytest.raises(UsageError, match=r"VIDI_PRECISION is 'fp4'.*float32"):
        Siglip(tmp_path, str(folder))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_model_is_a_clear_error(folder, tmp_path, name):
    damaged = shutil.copytree(folder, tmp_path / "model")
    (damaged / name).write_bytes((folder / name).read_bytes()[:-50])
    with pytest.raises(VidiError, match=r"damaged\. Get the model again"):
        Siglip(tmp_path, str(damaged)).embed_texts(["fog"])
