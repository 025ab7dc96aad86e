"""Training keeps its tensors on the device, and copes with what a GPU machine may lack.

Fake tensors hold no numbers, but refuse to mix two devices just as those of a GPU do.
"""

import pytest
import torch
from torch._subclasses import FakeTensorMode

from tests import networks
from vidi_tools.bench.training import loop, network
from vidi_tools.bench.training.batches import load_batches
from vidi_tools.bench.training.checkpoint import TrainingState, load_checkpoint, save_checkpoint
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.models import devices
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.dino import Dinov2
from vidi_tools.models.frozen import FrozenNetwork
from vidi_tools.models.hub import find_weights
from vidi_tools.models.siglip_towers import ImageTower, TextTower

CPU = torch.device("cpu")
META = torch.device("meta")
RECIPE = Recipe("sgd", "bce", 0.01, "constant", batch=2, longest_gradient=1)


def classifier(kind, folder, frames=1):
    weights = find_weights(str(folder))
    return Classifier(Blueprint.read(kind, weights, frames), frames, 2, weights)


def batch(frames=1, device=CPU):
    pixels = torch.zeros(2, frames, 32, 32, 3, dtype=torch.uint8, device=device)
    return pixels, torch.ones(2, 2, device=device)


@pytest.fixture
def meta_as_accelerator(monkeypatch):
    """Lets the meta device, which has no autocast, stand in for a GPU."""
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, *rest, **named: autocast("cpu", enabled=False))


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.usefixtures("meta_as_accelerator")
@pytest.mark.parametrize("kind", ["timesformer", "resnet", "transformers"])
def test_a_step_after_resuming_within_an_epoch_stays_on_the_device(weights, tmp_path, kind):
    folder = weights["resnet18" if kind == "resnet" else "vit"]
    if kind == "transformers":
        folder = networks.tiny_hub_model("videomae", tmp_path / "videomae")
    first = loop.Trainer(classifier(kind, folder, 2), RECIPE, CPU, 1)
    state = TrainingState(step=1, loss_sum=first.step(*batch(2)))
    first.optimiser.param_groups[0]["fused"] = None  # The meta device has no fused kernels.
    save_checkpoint(tmp_path / "checkpoint.pt", state, first.network, first.optimiser)

    resumed = loop.Trainer(classifier(kind, folder, 2), RECIPE, META, 1)
    state = load_checkpoint(tmp_path / "checkpoint.pt", resumed.network, resumed.optimiser)
    with FakeTensorMode(allow_non_fake_inputs=True):
        state.loss_sum += resumed.step(*batch(2, META))
    assert state.loss_sum.device == META
    assert {each["momentum_buffer"].device for each in resumed.optimiser.state.values()} == {META}


def test_the_frozen_encoders_keep_no_tensor_on_the_cpu(weights, tmp_path):
    siglip = find_weights(str(weights["probe"]))
    pictures = torch.zeros(2, 3, 32, 32)
    for encoder, inputs in [
        (ImageTower(siglip), pictures),
        (TextTower(siglip), torch.zeros(2, 64, dtype=torch.long)),
        (Dinov2(find_weights(str(networks.tiny_dino(tmp_path)))), pictures),
    ]:
        encoder.to(META)
        with FakeTensorMode(allow_non_fake_inputs=True):
            assert encoder(inputs.to(META)).device == META


def test_transformers_fetches_no_kernels_from_the_hub(weights):
    assert not classifier("resnet", weights["resnet18"]).backbone.network.use_kernels


def test_logits_have_all_their_digits_under_autocast(weights):
    with torch.autocast("cpu", torch.bfloat16):
        logits = classifier("resnet", weights["resnet18"])(torch.rand(4, 1, 3, 32, 32))
    assert logits.dtype == torch.float32 and (logits != logits.bfloat16()).all()


@pytest.mark.parametrize("precision", ["", "float32"])
def test_a_cpu_trains_in_bfloat16_if_it_has_it_unless_told_not_to(weights, monkeypatch, precision):
    monkeypatch.setenv("VIDI_PRECISION", precision)
    module = classifier("vit", weights["vit"])
    seen = []
    module.backbone.patches.register_forward_hook(lambda *call: seen.append(call[-1].dtype))
    loop.Trainer(module, RECIPE, CPU, 2).step(*batch())
    is_bfloat16 = devices.has_bfloat16(CPU) and not precision
    assert seen == [torch.bfloat16 if is_bfloat16 else torch.float32]


def test_training_goes_on_without_a_compiler_but_not_past_the_network_s_errors(monkeypatch):
    def missing_compiler(graph, inputs):
        raise RuntimeError("Failed to find C compiler")

    def make_trainer(input_size):
        module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(input_size, 2))
        return loop.Trainer(module, RECIPE, CPU, 2)

    compile_network = torch.compile
    monkeypatch.setattr(loop, "_COMPILED_DEVICES", ("cpu",))
    monkeypatch.setattr(
        torch, "compile", lambda module, **_: compile_network(module, backend=missing_compiler)
    )
    trainer = make_trainer(3 * 32 * 32)
    assert trainer.step(*batch()).isfinite()
    assert trainer.forward.failure == "Failed to find C compiler."
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        make_trainer(5).step(*batch())


def test_evaluation_halves_a_batch_that_does_not_fit():
    def forward(clips):
        if len(clips) > 2:
            raise torch.OutOfMemoryError
        return 255 * clips.flatten(1)[:, 0]

    clips = torch.arange(7, dtype=torch.uint8).view(7, 1, 1, 1, 1)
    assert network._forward_in_pieces(forward, clips).round().tolist() == list(range(7))


def test_a_frozen_network_that_does_not_fit_gives_a_next_step():
    class TooLarge(torch.nn.Module):
        def forward(self, inputs):
            raise torch.OutOfMemoryError

    with pytest.raises(VidiError, match="smaller model"):
        FrozenNetwork(TooLarge, "cpu")(torch.zeros(1, 1))


def test_batches_for_an_accelerator_come_in_order(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, device: tensor)
    dataset = torch.utils.data.TensorDataset(torch.arange(9), torch.arange(9))
    indices = [[8, 0, 3], [1, 7, 2], [5]]
    assert [pixels.tolist() for pixels, _ in load_batches(dataset, indices, META)] == indices
    assert not list(load_batches(dataset, [], META))


def test_a_gpu_that_the_machine_lacks_is_refused(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    assert devices.pick_device("cuda:1").index == 1
    with pytest.raises(UsageError, match="The last is cuda:1"):
        devices.pick_device("cuda:2")
