"""The values and gradients of `wavetile.torch`, beside other programs', plain loops' and finite differences."""

import math
import runpy
from typing import Any

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor
from torch.nn import functional

import wavetile
import wavetile.torch as wt
from support import ROOT, assert_page_holds
from torch_jobs import CLASSES, JOBS, RAGGED, TINY, assert_equal, assert_near, needs_card, on_each_device

# With no label, with no frame, with no frame to spare, and with too few.
EDGES = ((9, 0), (0, 0), (1, 1), (4, 6), (0, 2))


def plain_soft_path(cost: Tensor, gamma: float, radius: int) -> Tensor:
    rows, columns = cost.shape
    cells = {(-1, -1): cost.new_zeros(())}
    for i, j in np.ndindex(rows, columns):
        if min(0, columns - rows) - radius <= j - i <= max(0, columns - rows) + radius:
            before = [cells[cell] for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if cell in cells]
            cells[i, j] = cost[i, j] - gamma * torch.logsumexp(torch.stack(before) / -gamma, 0)
    return cells[rows - 1, columns - 1]


@on_each_device
@pytest.mark.parametrize(("window", "radius"), [(None, 99), (0, 0), (2, 2), ("100%", 99)])
def test_soft_path_is_the_plain_recurrence(device: str, window: int | str | None, radius: int) -> None:
    sides = ((12, 9), (4, 9), (1, 5), (6, 1), (7, 7))
    cost = JOBS["soft_path"].batch("cpu", sides).reals[0].requires_grad_()
    found = wt.soft_path(cost.to(device), 0.4, sides, window)
    expected = torch.stack([plain_soft_path(cost[b, :n, :m], 0.4, radius) for b, (n, m) in enumerate(sides)])
    assert_near(found, expected)
    assert_near(torch.autograd.grad(found.sum(), cost), torch.autograd.grad(expected.sum(), cost))


@on_each_device
@pytest.mark.parametrize("divergence", [False, True])
def test_soft_dtw_is_soft_path_of_squared_distances(device: str, divergence: bool) -> None:
    def of_costs(x: Tensor, y: Tensor) -> Tensor:
        return wt.soft_path((x[:, None] - y).square().sum(2)[None], 0.5, window=20)[0]

    def of_pair(x: Tensor, y: Tensor) -> Tensor:
        return of_costs(x, y) - divergence * (of_costs(x, x) + of_costs(y, y)) / 2

    x, y = (one.requires_grad_() for one in JOBS["soft_dtw"].batch(device).reals)
    found = wt.soft_dtw(x, y, 0.5, RAGGED, 20, divergence=divergence)
    expected = torch.stack([of_pair(x[b, :n], y[b, :m]) for b, (n, m) in enumerate(RAGGED)])
    assert_near(found, expected)
    assert_near(torch.autograd.grad(found.sum(), (x, y)), torch.autograd.grad(expected.sum(), (x, y)))


@on_each_device
def test_the_plain_calls_give_tensors_the_same_answers(device: str) -> None:
    cost = JOBS["soft_path"].batch(device).reals[0].requires_grad_()
    values, route = wt.soft_path(cost, 0.5, RAGGED), wavetile.path(cost, soft=0.5, lengths=RAGGED, table=True)
    assert_near((route.value, route.table), (values, torch.autograd.grad(values.sum(), cost)[0]))
    x, y = (one[0] for one in JOBS["soft_dtw"].batch(device).reals)
    route = wavetile.dtw(x.T, y.T, soft=0.5, time_axis=1, table=True)
    assert route.value == pytest.approx(wt.soft_dtw(x[None], y[None], 0.5).item())
    assert (route.table.shape, route.table.device) == (RAGGED[0], x.device)


@on_each_device
def test_soft_dtw_agrees_with_tslearn(device: str) -> None:
    metrics = pytest.importorskip("tslearn.metrics")
    x, y = (one.requires_grad_() for one in JOBS["soft_dtw"].batch("cpu").reals)
    values = wt.soft_dtw(x.to(device), y.to(device), 0.5, RAGGED)
    values.sum().backward()
    for item, (rows, columns) in enumerate(RAGGED):
        down, across = x[item, :rows].detach().numpy(), y[item, :columns].detach().numpy()
        alignment, value = metrics.soft_dtw_alignment(down, across, gamma=0.5)
        assert values[item].item() == pytest.approx(value, rel=1e-9)
        gradient = metrics.SquaredEuclidean(down, across).jacobian_product(alignment)
        np.testing.assert_allclose(x.grad[item, :rows], gradient, atol=1e-8)


@on_each_device
@pytest.mark.parametrize("name", [name for name, job in JOBS.items() if job.is_differentiable])
def test_gradcheck(device: str, name: str) -> None:
    job = JOBS[name]
    batch = job.batch(device, TINY).with_reals(lambda one: one.nan_to_num().requires_grad_())

    def function(first: Tensor, *others: Tensor) -> Tensor:
        return job.function(first.log_softmax(2) if name == "ctc_loss" else first, *others, *batch.indices)

    assert torch.autograd.gradcheck(function, batch.reals)


def ctc_results(loss: Any, log_probs: Tensor, *arguments: object, **options: object) -> tuple[Tensor, Tensor]:
    log_probs = log_probs.detach().requires_grad_()
    found = loss(log_probs, *arguments, **options)
    weights = torch.arange(found.numel(), device=found.device).reshape(found.shape) + 0.5
    return found.detach(), torch.autograd.grad((found * weights).sum(), log_probs)[0]


@on_each_device
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("is_joined", [False, True], ids=["padded", "joined"])
@pytest.mark.parametrize("form", ["tuples", "host", "device", "mixed"])
def test_ctc_loss_is_pytorchs(device: str, reduction: str, is_joined: bool, form: str) -> None:
    batch = JOBS["ctc_loss"].batch("cpu", RAGGED + EDGES)
    log_probs, (lengths, targets) = batch.reals[0].transpose(0, 1), batch.indices
    targets, (frames, tokens) = targets[targets >= 0] if is_joined else targets, lengths.T
    arguments = {
        "tuples": (targets.to(device), tuple(frames.tolist()), tokens.tolist()),
        "host": (targets.int(), frames.int(), tokens.int()),
        "device": (targets.to(device), frames.to(device), tokens.to(device)),
        "mixed": (targets, frames, tokens.int().to(device)),
    }[form]
    options = {"reduction": reduction, "zero_infinity": True}
    expected = ctc_results(functional.ctc_loss, log_probs, targets, frames, tokens, **options)
    assert_near(ctc_results(wt.ctc_loss, log_probs.to(device), *arguments, **options), expected)


@on_each_device
@pytest.mark.parametrize("reduction", ["none", "mean"])
@pytest.mark.parametrize("lengths", [(torch.tensor(18), torch.tensor(4)), ((18,), (4,))])
def test_ctc_loss_of_one_item_with_another_blank(
    device: str, reduction: str, lengths: tuple[Any, Any]
) -> None:
    log_probs = torch.randn(20, CLASSES, dtype=torch.float64).log_softmax(1)
    arguments = (torch.tensor([0, 2, 2, 6]), *lengths, 3, reduction)
    expected = ctc_results(functional.ctc_loss, log_probs, *arguments)
    assert_near(ctc_results(wt.ctc_loss, log_probs.to(device), *arguments), expected)


@on_each_device
def test_forced_align_is_torchaudios(device: str) -> None:
    peer = pytest.importorskip("torchaudio.functional").forced_align
    if not hasattr(torch.ops.torchaudio, "forced_align"):
        pytest.skip("this torchaudio was built without forced_align, as conda-forge's is")
    batch = JOBS["forced_align"].batch("cpu").with_reals(Tensor.float).with_indices(Tensor.int)
    log_probs, (lengths, targets) = batch.reals[0], batch.indices
    labels, scores = wt.forced_align(log_probs.to(device), targets.to(device), *lengths.T)
    for item, (frames, tokens) in enumerate(RAGGED):
        alone = log_probs[item, None, :frames], targets[item, None, :tokens]
        expected = peer(*alone)
        assert_equal((labels[item, None, :frames].cpu(), scores[item, None, :frames].cpu()), expected)
        assert_equal([one.cpu() for one in wt.forced_align(*(one.to(device) for one in alone))], expected)


@on_each_device
def test_forced_align_spells_the_target_on_the_best_path(device: str) -> None:
    batch, blank = JOBS["forced_align"].batch("cpu"), CLASSES - 1
    log_probs, lengths, targets = batch.reals[0], batch.indices[0], batch.indices[1] - 1
    labels, scores = wt.forced_align(log_probs.to(device), targets, lengths[:, 0], lengths[:, 1], blank)
    # The sum over paths tends to the best one as the probabilities are raised to a power.
    best = functional.ctc_loss(1e9 * log_probs.transpose(0, 1), targets, *lengths.T, blank, "none") / -1e9
    assert_near(scores.sum(1), best, 1e-7)
    for item, (frames, tokens) in enumerate(RAGGED):
        spelled = labels[item].unique_consecutive()
        assert spelled[spelled != blank].tolist() == targets[item, :tokens].tolist()
        assert (labels[item, frames:] == blank).all()


@on_each_device
def test_monotonic_align_is_the_cheapest_monotonic_path(device: str) -> None:
    scores = JOBS["monotonic_align"].batch("cpu").reals[0]
    expected = torch.zeros_like(scores)
    for item, (rows, columns) in enumerate(RAGGED):
        cells = wavetile.path(1 - scores[item, :rows, :columns], steps="monotonic", path=True).path
        assert cells is not None
        expected[item, cells[:, 0], cells[:, 1]] = 1
    assert_equal(wt.monotonic_align(scores.to(device), RAGGED).cpu(), expected)


@on_each_device
def test_float32_is_accurate_at_a_small_gamma(device: str) -> None:
    torch.manual_seed(0)
    cost = 10 * torch.rand(2, 700, 600, device=device)
    narrow, wide = cost.clone().requires_grad_(), cost.double().requires_grad_()
    values = [wt.soft_path(one, 0.001) for one in (narrow, wide)]
    (values[0] + values[1]).sum().backward()
    assert_near(values[0], values[1], 1e-6)
    assert_near(narrow.grad, wide.grad, 1e-4)


@on_each_device
def test_an_offset_does_not_cancel_in_the_gradients_of_series(device: str) -> None:
    job = JOBS["soft_dtw"]
    narrow = job.batch(device).with_reals(lambda one: (one + 1e5).float())
    assert_near(job.results(narrow), job.results(narrow.with_reals(Tensor.double)), 1e-3)


@needs_card
def test_float32_is_accurate_at_30000_frames() -> None:
    batch = JOBS["ctc_loss"].batch("cuda", [(30_000, 8_000)]).with_reals(Tensor.float)
    log_probs, arguments = batch.reals[0].transpose(0, 1), (batch.indices[1], (30_000,), (8_000,), 0, "sum")
    loss, gradient = ctc_results(wt.ctc_loss, log_probs, *arguments)
    assert math.isfinite(loss)
    assert_near((loss, gradient), ctc_results(functional.ctc_loss, log_probs.double(), *arguments), 1e-4)


@on_each_device
def test_the_example_trains_to_pytorchs_loss(device: str) -> None:
    train = runpy.run_path(str(ROOT / "python" / "examples" / "train_ctc.py"))["train"]
    ours, theirs = train(wt.ctc_loss, device), train(functional.ctc_loss, device)
    assert ours[-1] < ours[0] / 20
    assert ours == pytest.approx(theirs, rel=0.01)


def test_the_manual() -> None:
    assert_page_holds("docs/torch.md")
