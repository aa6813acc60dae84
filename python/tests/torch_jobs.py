"""The functions of `wavetile.torch` in one form, with a ragged batch for each."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import pytest
import torch
from torch import Tensor

import wavetile.torch as wt

HAS_CARD = torch.cuda.is_available()
on_each_device = pytest.mark.parametrize("device", ["cpu", "cuda"] if HAS_CARD else ["cpu"])
needs_card = pytest.mark.skipif(not HAS_CARD, reason="PyTorch has no GPU")

CLASSES = 7
CHANNELS = 3
# The rows and columns, or the frames and tokens, of each item. The first has no padding.
TINY = ((7, 3), (5, 2), (3, 1))
RAGGED = ((150, 70), (129, 33), (64, 32), (1, 1), (33, 2))


@dataclasses.dataclass(frozen=True)
class Batch:
    """Each tensor has the items on its first axis."""

    reals: list[Tensor]
    # The lengths (B, 2), and the targets if there are any.
    indices: list[Tensor]

    def with_reals(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch([change(tensor) for tensor in self.reals], self.indices)

    def with_indices(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(self.reals, [change(tensor) for tensor in self.indices])

    def to(self, device: str) -> "Batch":
        return self.with_reals(lambda one: one.to(device)).with_indices(lambda one: one.to(device))


@dataclasses.dataclass(frozen=True)
class Job:
    # Takes a batch's reals and indices. Gives floats with the items on their first axis.
    function: Callable[..., Tensor]
    draw: Callable[[Tensor], Batch]
    is_differentiable: bool

    def batch(self, device: str, lengths: Sequence[tuple[int, int]] = RAGGED, seed: int = 0) -> Batch:
        """Of float64, with NaN for padding."""
        torch.manual_seed(seed)
        return self.draw(torch.tensor(lengths)).to(device)

    def results(self, batch: Batch) -> list[Tensor]:
        """The function's, and the gradients of a sum in which each item has another weight."""
        reals = [tensor.detach().requires_grad_() for tensor in batch.reals]
        found = self.function(*reals, *batch.indices)
        assert found.requires_grad == self.is_differentiable
        if not self.is_differentiable:
            return [found]
        weights = torch.arange(len(found), dtype=found.dtype, device=found.device) - 1.5
        return [found.detach(), *torch.autograd.grad(found, reals, weights)]


def beyond(counts: Tensor) -> Tensor:
    """The padding (B, longest) of items of these lengths."""
    return torch.arange(int(counts.max())) >= counts[:, None]


def matrices(lengths: Tensor) -> Batch:
    padding = beyond(lengths[:, 0])[:, :, None] | beyond(lengths[:, 1])[:, None]
    return Batch([torch.rand(padding.shape, dtype=torch.float64).masked_fill(padding, math.nan)], [lengths])


def samples(counts: Tensor, channels: int) -> Tensor:
    padding = beyond(counts)
    return torch.randn(*padding.shape, channels, dtype=torch.float64).masked_fill(
        padding[..., None], math.nan
    )


def series(lengths: Tensor) -> Batch:
    return Batch([samples(counts, CHANNELS) for counts in lengths.T], [lengths])


def speech(lengths: Tensor) -> Batch:
    padding = beyond(lengths[:, 1])
    targets = torch.randint(1, CLASSES, padding.shape).masked_fill(padding, -100)
    return Batch([samples(lengths[:, 0], CLASSES).log_softmax(2)], [lengths, targets])


def ctc_losses(log_probs: Tensor, lengths: Tensor, targets: Tensor) -> Tensor:
    return wt.ctc_loss(log_probs.transpose(0, 1), targets, lengths[:, 0], lengths[:, 1], reduction="none")


def forced_path(log_probs: Tensor, lengths: Tensor, targets: Tensor) -> Tensor:
    labels, scores = wt.forced_align(log_probs, targets, lengths[:, 0], lengths[:, 1])
    return torch.stack((labels.to(scores.dtype), scores), 2)


JOBS = {
    "soft_path": Job(lambda cost, lengths: wt.soft_path(cost, 0.3, lengths), matrices, True),
    "soft_dtw": Job(lambda x, y, lengths: wt.soft_dtw(x, y, 0.7, lengths), series, True),
    "divergence": Job(
        lambda x, y, lengths: wt.soft_dtw(x, y, 0.7, lengths, 2, divergence=True), series, True
    ),
    "ctc_loss": Job(ctc_losses, speech, True),
    "forced_align": Job(forced_path, speech, False),
    "monotonic_align": Job(wt.monotonic_align, matrices, False),
}
for_each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS.keys())


def assert_equal(found: object, expected: object) -> None:
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def assert_near(found: object, expected: object, tolerance: float = 1e-9) -> None:
    torch.testing.assert_close(
        found, expected, rtol=tolerance, atol=tolerance, check_device=False, check_dtype=False
    )
