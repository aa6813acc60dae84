"""What `wavetile.torch` makes of padding, layouts, types, impossible items and bad arguments."""

import math
import subprocess
import sys
from collections.abc import Callable

import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor

import wavetile.torch as wt
from torch_jobs import (
    CLASSES,
    JOBS,
    RAGGED,
    TINY,
    Batch,
    Job,
    assert_equal,
    assert_near,
    for_each_job,
    needs_card,
    on_each_device,
)


def assert_only_item_1_is_nan(found: list[Tensor], healthy: list[Tensor]) -> None:
    assert found[0][1].isnan().any()
    others = [item for item in range(len(found[0])) if item != 1]
    assert_equal([one[others] for one in found], [one[others] for one in healthy])


@on_each_device
@for_each_job
@pytest.mark.parametrize("filling", [0.0, math.inf, -1e300])
def test_padding_reaches_no_result(device: str, job: Job, filling: float) -> None:
    batch = job.batch(device)
    found = job.results(batch)
    assert_equal(found, job.results(batch.with_reals(lambda one: one.masked_fill(one.isnan(), filling))))
    for given, gradient in zip(batch.reals, found[1:], strict=False):
        assert not gradient[given.isnan()].any()


@on_each_device
@for_each_job
def test_a_nan_stays_in_its_item(device: str, job: Job) -> None:
    batch = job.batch(device)
    healthy = job.results(batch)
    batch.reals[0][1, 20] = math.nan
    found = job.results(batch)
    assert_only_item_1_is_nan(found, healthy)
    assert all(gradient[1].isnan().any() for gradient in found[1:])


@on_each_device
@pytest.mark.parametrize(
    ("name", "wall", "expected"),
    [
        ("soft_path", math.inf, math.inf),
        ("soft_dtw", math.inf, math.inf),
        ("divergence", 1e200, math.inf),
        ("ctc_loss", -math.inf, math.inf),
        ("forced_align", -math.inf, [0, -math.inf]),
        ("monotonic_align", -math.inf, 0),
    ],
)
def test_an_impossible_item(device: str, name: str, wall: float, expected: object) -> None:
    batch = JOBS[name].batch(device)
    batch.reals[0][1, 20] = wall
    found, *gradients = JOBS[name].results(batch)
    assert (found[1] == found.new_tensor(expected)).all()
    assert found[0].isfinite().all()
    assert not any(gradient[1].any() for gradient in gradients)


@on_each_device
def test_zero_infinity_hides_no_nan(device: str) -> None:
    log_probs = torch.zeros(2, 2, 3, device=device)
    log_probs[0, 1] = math.nan
    losses = wt.ctc_loss(log_probs, torch.tensor([[1, 1], [1, 2]]), (2, 2), (2, 2), 0, "none", True)
    assert losses[0] == 0
    assert losses[1].isnan()


@needs_card
@for_each_job
@pytest.mark.parametrize(
    ("side", "length"), [(0, -1), (1, -1), (0, 151), (1, 71), (0, 2**32 + 5), (1, 2**62)]
)
def test_a_bad_length_on_a_gpu_makes_its_item_nan(job: Job, side: int, length: int) -> None:
    batch = job.batch("cuda")
    healthy = job.results(batch)
    batch.indices[0][1, side] = length
    assert_only_item_1_is_nan(job.results(batch), healthy)


@needs_card
@pytest.mark.parametrize("name", ["ctc_loss", "forced_align"])
@pytest.mark.parametrize("label", [0, -1, CLASSES, 2**32 + 1])
def test_a_bad_label_on_a_gpu_makes_its_item_nan(name: str, label: int) -> None:
    batch = JOBS[name].batch("cuda")
    healthy = JOBS[name].results(batch)
    batch.indices[1][1, 5] = label
    assert_only_item_1_is_nan(JOBS[name].results(batch), healthy)


@needs_card
def test_joined_targets_whose_lengths_only_the_gpu_knows() -> None:
    targets, tokens = torch.tensor([1, 2] * 5, device="cuda"), torch.tensor([2, -1, 7, 2], device="cuda")
    losses = wt.ctc_loss(torch.zeros(2, 4, 3, device="cuda"), targets, (2,) * 4, tokens, reduction="none")
    torch.testing.assert_close(losses.cpu(), torch.tensor([0, math.nan, math.inf, math.nan]), equal_nan=True)


def reversed_axes(tensor: Tensor) -> Tensor:
    axes = list(reversed(range(tensor.ndim)))
    return tensor.permute(axes).contiguous().permute(axes)


@on_each_device
@for_each_job
@pytest.mark.parametrize(
    "arrange",
    [reversed_axes, lambda one: torch.stack((one, one), -1)[..., 1], lambda one: one[1].expand_as(one)],
    ids=["reversed", "gaps", "broadcast"],
)
def test_any_strides_serve(device: str, job: Job, arrange: Callable[[Tensor], Tensor]) -> None:
    batch = job.batch(device).with_reals(arrange).with_indices(arrange)
    dense = batch.with_reals(Tensor.contiguous).with_indices(Tensor.contiguous)
    assert_near(job.results(batch), job.results(dense), 1e-12)


@on_each_device
@for_each_job
def test_float32_and_lengths_on_the_host(device: str, job: Job) -> None:
    narrow = job.batch("cpu").with_reals(Tensor.float)
    found = job.results(narrow.with_reals(lambda one: one.to(device)).with_indices(Tensor.int))
    assert {one.dtype for one in found} == {torch.float32}
    assert_near(found, job.results(narrow.with_reals(Tensor.double)), 1e-3)


@on_each_device
@for_each_job
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_types_are_computed_in_float32(device: str, job: Job, dtype: torch.dtype) -> None:
    batch = job.batch(device).with_reals(lambda one: one.to(dtype))
    found, *gradients = job.results(batch.with_reals(Tensor.float))
    expected = [found if job.is_differentiable else found.to(dtype), *(one.to(dtype) for one in gradients)]
    assert_equal(job.results(batch), expected)


@on_each_device
@for_each_job
def test_a_batch_of_no_items(device: str, job: Job) -> None:
    batch = job.batch(device, TINY)
    empty = Batch([one[:0] for one in batch.reals], [one[:0] for one in batch.indices])
    assert_equal(job.results(empty), [one[:0] for one in job.results(batch)])


@on_each_device
def test_one_series_may_be_wider_and_need_no_gradient(device: str) -> None:
    x, y = JOBS["soft_dtw"].batch(device).with_reals(Tensor.float).reals
    values = wt.soft_dtw(x.requires_grad_(), y.double(), 1, RAGGED)
    assert_equal(values, wt.soft_dtw(x.double(), y.double(), 1, RAGGED))
    assert torch.autograd.grad(values.sum(), x)[0].any()


ROWS = torch.tensor([[1, 2], [3, 0]])
# Each takes a tensor (2, 2, 4).
REFUSALS: list[tuple[Callable[[Tensor], object], type[Exception], str]] = [
    (lambda x: wt.soft_path(x.tolist(), 1), TypeError, "cost must be a tensor"),
    (lambda x: wt.soft_path(x.long(), 1), TypeError, "cost must hold floats"),
    (lambda x: wt.soft_path(x[0], 1), ValueError, r"shape \(B, N, M\), and its shape is \(2, 4\)"),
    (lambda x: wt.soft_path(x[:, :0], 1), ValueError, "items of cost are empty"),
    (lambda x: wt.soft_path(x, 0), ValueError, "gamma must be finite and above 0"),
    (lambda x: wt.soft_path(x, math.nan), ValueError, "gamma must be finite"),
    (lambda x: wt.soft_path(x, math.inf), ValueError, "gamma must be finite"),
    (lambda x: wt.soft_path(x, x.sum()), TypeError, "gamma must be a number"),
    (lambda x: wt.soft_path(x, 1, window=-1), ValueError, "window"),
    (lambda x: wt.soft_path(x, 1, [(2, 4)]), ValueError, r"lengths must have the shape \(2, 2\)"),
    (lambda x: wt.soft_path(x, 1, ROWS.float()), TypeError, "lengths must hold integers"),
    (lambda x: wt.soft_path(x, 1, [(2, 4), (3, 1)]), ValueError, r"lengths\[1, 0\] is 3, .* from 1 to 2"),
    (lambda x: wt.monotonic_align(x, [(2, 0), (1, 1)]), ValueError, r"lengths\[0, 1\] is 0, .* from 1 to 4"),
    (lambda x: wt.soft_dtw(x, x, 1, [(2, 4), (1, 1)]), ValueError, r"lengths\[0, 1\] is 4, .* from 1 to 2"),
    (lambda x: wt.soft_dtw(x, x[:1], 1), ValueError, "x and y must agree"),
    (lambda x: wt.soft_dtw(x, x[..., :3], 1), ValueError, "x and y must agree"),
    (lambda x: wt.soft_dtw(x, x.to("meta"), 1), ValueError, "and y on meta"),
    (lambda x: wt.ctc_loss(x, ROWS, (2, 2), (2, 1), 4), ValueError, "blank is 4"),
    (lambda x: wt.ctc_loss(x, ROWS, (2, 2), (2, 1), 0, "max"), ValueError, "reduction"),  # type: ignore[arg-type]
    (lambda x: wt.ctc_loss(x, ROWS[:1], (2, 2), (2, 1)), ValueError, "a row for each of 2 items"),
    (lambda x: wt.ctc_loss(x, ROWS, (2,), (2, 1)), ValueError, "input_lengths must have a length for each"),
    (lambda x: wt.ctc_loss(x, ROWS, (2, 3), (2, 1)), ValueError, r"input_lengths\[1\] is 3"),
    (lambda x: wt.ctc_loss(x, ROWS, (2, 2), (-1, 1)), ValueError, r"target_lengths\[0\] is -1"),
    (lambda x: wt.ctc_loss(x, ROWS, (2, 2), (2, 2)), ValueError, r"targets\[1, 1\] is 0"),
    (lambda x: wt.ctc_loss(x, ROWS[0], (2, 2), (2, 1)), ValueError, "add up to 3, and targets has 2"),
    (lambda x: wt.ctc_loss(x, ROWS[0] + 2, (2, 2), (1, 1)), ValueError, r"targets\[1\] is 4"),
    (lambda x: wt.forced_align(x, ROWS), ValueError, r"targets\[1, 1\] is 0"),
    (lambda x: wt.forced_align(x, ROWS.float()), TypeError, "targets must hold integers"),
]


@on_each_device
@pytest.mark.parametrize(("call", "kind", "message"), REFUSALS)
def test_refusals(device: str, call: Callable[[Tensor], object], kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        call(torch.ones(2, 2, 4, device=device))


def test_the_package_alone_does_not_import_pytorch() -> None:
    subprocess.run(
        [sys.executable, "-c", "import sys, wavetile; sys.exit('torch' in sys.modules)"], check=True
    )
