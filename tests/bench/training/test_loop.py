"""The training loop follows its recipe, whatever fits on the device."""

import pytest
import torch

from tests import networks
from tests.models.test_networks import our_classifier
from vidi_tools.bench.training.loop import Trainer
from vidi_tools.bench.training.recipe import Recipe


def test_a_batch_in_pieces_learns_the_same_and_halves_until_it_fits(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDI_PRECISION", "float32")  # bfloat16 rounds each piece's gradients.
    folder, targets = networks.tiny_vit(tmp_path), torch.eye(2).repeat(4, 1)
    # Plain colours, so that random crops change nothing.
    pixels = torch.randint(256, (8, 1, 1, 1, 3), dtype=torch.uint8).expand(-1, -1, 32, 32, -1)

    def state_after_one_step(max_batch):
        def run_out_of_memory(module, inputs):
            if len(inputs[0]) > max_batch:
                raise torch.OutOfMemoryError

        torch.manual_seed(0)
        network = our_classifier("vit", folder, 1)
        network.register_forward_pre_hook(run_out_of_memory)
        trainer = Trainer(network, Recipe("sgd", "bce", 0.1, "constant"), torch.device("cpu"), 8)
        trainer.step(pixels, targets)
        assert trainer.micro_batch_size == max_batch
        return network.state_dict()

    torch.testing.assert_close(
        state_after_one_step(2), state_after_one_step(8), atol=1e-5, rtol=1e-4
    )


def test_the_schedules_are_the_paper_s():
    def factors(schedule, losses=()):
        return [
            Recipe("sgd", "bce", 1, schedule).learning_rate_factor(n, losses[:n]) for n in range(15)
        ]

    assert factors("steps") == pytest.approx([1] * 5 + [0.1] * 5 + [0.01] * 5)
    assert factors("lambda")[::3] == factors("lambda")[2::3] == [1, 0.5, 0.25, 0.125, 0.0625]
    assert factors("plateau", [3, 2, 2, 2, 1])[:6] == [1, 1, 1, 1, 0.1, 0.1]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_trains_compiled_in_bfloat16(tmp_path):
    network = our_classifier("timesformer", networks.tiny_vit(tmp_path), 8)
    trainer = Trainer(network, Recipe("sgd", "bce", 0.01, "constant"), torch.device("cuda"), 8)
    targets = torch.eye(2).repeat(4, 1).cuda()
    pixels = (200 * targets[:, 0]).byte().view(8, 1, 1, 1, 1).expand(-1, 8, 32, 32, 3)
    losses = [float(trainer.step(pixels, targets)) for _ in range(30)]
    assert losses[-1] < losses[0] / 2
