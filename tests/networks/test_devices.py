"""The choice of device, with stand-ins for a GPU."""

import pytest
import torch

from drfold_lib.devices import computing_on
from drfold_lib.errors import InputError
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.networks import running
from drfold_lib.networks.inference import predict
from drfold_lib.networks.network import Network
from drfold_lib.networks.predictions import shipped_weights

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def predict_hairpin(float32=False):
    chains = ("GGGAAACCC",)
    inputs = target_inputs(chains, predict_pairs(chains))
    return predict(shipped_weights("latest")[0], [inputs], float32)[0][0]


@pytest.fixture
def old_card(monkeypatch):
    """PyTorch lists it, and the first kernel fails."""
    real = torch.ones

    def ones(*shape, **options):
        if options.get("device") == "cuda":
            raise torch.AcceleratorError(f"{NO_KERNEL}\nSearch for cudaErrorNoKernelImageForDevice")
        return real(*shape, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(running, "gpu_fault", running.gpu_fault.__wrapped__)


def test_a_card_that_cannot_run_our_kernels_is_passed_over_or_refused(old_card):
    assert predict_hairpin().beads.shape == (9, 3, 3)
    assert running.device_name().startswith("cpu, since") and NO_KERNEL in running.device_name()
    with computing_on("cuda"), pytest.raises(InputError, match=NO_KERNEL):
        predict_hairpin()


def test_cpu_leaves_a_working_gpu_alone(monkeypatch):
    from drfold_lib.atoms import amber

    monkeypatch.setattr(running, "gpu_fault", lambda: "")
    monkeypatch.setattr(amber, "cuda_starts", lambda: True)
    assert running.on_gpu() and amber.best_platform() == "CUDA"
    with computing_on("cpu"):
        assert (running.device_name(), amber.best_platform()) == ("cpu", "CPU")


def test_float32_turns_tf32_off_for_our_passes_alone(monkeypatch):
    convolutions, seen, forward = torch.backends.cudnn.conv, set(), Network.forward

    def watched(*arguments, **options):
        seen.add((convolutions.fp32_precision, torch.backends.cuda.matmul.fp32_precision))
        return forward(*arguments, **options)

    monkeypatch.setattr(Network, "forward", watched)
    predict_hairpin(float32=True)
    assert seen == {("ieee", "ieee")} and convolutions.fp32_precision == "tf32"
