"""The command behind `make bench-gpu` works on the CPU, and never passes for a GPU's result."""

import pytest
import torch

from benchmarks import gpu
from vidi_tools.bench.training import loop


def test_it_checks_and_times_a_tiny_network_on_the_cpu(capsys):
    assert gpu.main(["--device", "cpu", "--tiny"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("ok: ") == 4 and printed.count("clips a second") == 2
    assert "says nothing about" in printed


def test_it_fails_if_a_resumed_run_forgets_its_optimiser(capsys, monkeypatch):
    def load_without_optimiser(path, network, optimiser):
        return load_checkpoint(path, network, torch.optim.SGD(network.parameters()))

    load_checkpoint = loop.load_checkpoint
    monkeypatch.setattr(loop, "load_checkpoint", load_without_optimiser)
    assert gpu.main(["--device", "cpu", "--tiny"]) == 1
    assert "FAILED: a run that stops" in capsys.readouterr().out


def test_it_says_so_if_there_is_no_gpu(capsys, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="2"):
        gpu.main([])
    assert "no CUDA GPU here" in capsys.readouterr().err
