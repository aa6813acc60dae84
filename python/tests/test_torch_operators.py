"""`wavetile.torch` among PyTorch's machinery: autograd, autocast, the compiler, streams, graphs and the allocator."""

import contextlib
import dataclasses
from collections.abc import Iterator

import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

import wavetile.torch as wt
from torch_jobs import (
    JOBS,
    RAGGED,
    TINY,
    Job,
    assert_equal,
    assert_near,
    for_each_job,
    needs_card,
    on_each_device,
)

for_each_loss = pytest.mark.parametrize("name", ["soft_path", "soft_dtw", "ctc_loss"])


@on_each_device
@pytest.mark.parametrize("with_gradient", [False, True])
def test_opcheck(device: str, with_gradient: bool) -> None:
    def inputs(name: str) -> list[Tensor]:
        batch = JOBS[name].batch(device, TINY)
        return [one.nan_to_num().requires_grad_(with_gradient) for one in batch.reals] + batch.indices

    operators, check = torch.ops.wavetile, torch.library.opcheck
    (cost, lengths), (log_probs, _, targets) = inputs("soft_path"), inputs("ctc_loss")
    check(operators.soft_path, (cost, lengths, 0.5, "2", with_gradient))
    check(operators.soft_dtw, (*inputs("soft_dtw"), 0.5, None, with_gradient))
    check(operators.ctc_loss, (log_probs.transpose(0, 1), targets, *lengths.T, 0, True, with_gradient))
    if not with_gradient:
        check(operators.forced_align, (log_probs, targets, *lengths.T, 0))
        check(operators.monotonic_align, (cost.mT.contiguous().mT, lengths))


@needs_card
@pytest.mark.parametrize("name", ["soft_path", "soft_dtw", "divergence"])
def test_a_large_batch_keeps_a_tape_and_gives_the_same(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    job, operators = JOBS[name], torch.ops.wavetile
    expected = job.results(job.batch("cuda"))
    monkeypatch.setattr("wavetile.torch._soft.MOST_CELLS_ALIGNED_AT_ONCE", 0)
    assert_near(job.results(job.batch("cuda")), expected)
    batch = JOBS["soft_path"].batch("cuda", TINY)
    cost, options = batch.reals[0].nan_to_num(), (batch.indices[0], 0.5, None)
    values, tape = operators.soft_path(cost, *options, True)
    assert tape.shape == (*cost.shape, 2)
    torch.library.opcheck(operators.expected_alignment, (torch.rand_like(values), values, tape, *options))
    torch.library.opcheck(operators.soft_path, (cost.requires_grad_(), *options, True))


@on_each_device
def test_compiled_in_one_graph(device: str) -> None:
    """All at once, since each run of the compiler takes long. The second shapes make its sizes symbols."""

    def run(inputs: list[list[Tensor]]) -> list[Tensor]:
        return [job.function(*given) for job, given in zip(JOBS.values(), inputs, strict=True)]

    for lengths, backend in ((RAGGED, "inductor"), (TINY, "aot_eager")):
        batches = [job.batch(device, lengths) for job in JOBS.values()]
        inputs = [[one.requires_grad_() for one in batch.reals] + batch.indices for batch in batches]
        leaves = [one for batch in batches for one in batch.reals]
        compiled = torch.compile(run, fullgraph=True, backend=backend, dynamic=lengths is TINY)
        results = []
        for found in (compiled(inputs), run(inputs)):
            total = sum(one.sum() for one in found)
            gradients = torch.autograd.grad(total, leaves, materialize_grads=True)
            results.append([*found, *gradients])
        assert_near(results[0], results[1])


@on_each_device
def test_compiled_with_python_arguments_that_change(device: str) -> None:
    def run(x: Tensor, lengths: tuple[int, int], gamma: float, window: int) -> Tensor:
        loss = wt.ctc_loss(x.transpose(0, 1), torch.tensor([1, 2, 3]), lengths, (2, 1))
        return loss + wt.soft_path(x, gamma, [lengths, lengths], window)

    compiled, x = torch.compile(run, fullgraph=True, backend="aot_eager"), torch.rand(2, 9, 9, device=device)
    for arguments in (((9, 8), 1.0, 2), ((7, 6), 0.5, 3), ((5, 4), 0.25, 4)):
        assert_near(compiled(x, *arguments), run(x, *arguments))


@on_each_device
@for_each_job
def test_autocast_changes_nothing(device: str, job: Job) -> None:
    batch = job.batch(device).with_reals(Tensor.float)
    with torch.autocast(device, torch.bfloat16):
        found = job.results(batch)
    assert_equal(found, job.results(batch))


@on_each_device
@for_each_job
def test_results_are_the_same_each_time(device: str, job: Job) -> None:
    batch = job.batch(device, [(900, 400), (700, 90)] if device == "cuda" else RAGGED).with_reals(
        Tensor.float
    )
    first = job.results(batch)
    # This also fills new tensors with NaN, which shows any element that is left unwritten.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        for _ in range(3):
            assert_equal(job.results(batch), first)
    finally:
        torch.use_deterministic_algorithms(False)


@on_each_device
@for_each_loss
def test_backward_may_run_twice_but_not_on_itself(device: str, name: str) -> None:
    batch = JOBS[name].batch(device, TINY).with_reals(Tensor.requires_grad_)
    total, leaf = JOBS[name].function(*batch.reals, *batch.indices).sum(), batch.reals[0]
    (gradient,) = torch.autograd.grad(total, leaf, create_graph=True)
    assert_equal(torch.autograd.grad(total, leaf, retain_graph=True)[0], gradient)
    with pytest.raises(NotImplementedError, match="no second derivatives"):
        torch.autograd.grad(total + gradient.square().sum(), leaf)


@on_each_device
@for_each_loss
def test_checkpoints_and_inference_mode(device: str, name: str) -> None:
    job = JOBS[name]
    batch = job.batch(device, TINY)
    expected = job.results(batch)
    again = dataclasses.replace(
        job, function=lambda *all: checkpoint(job.function, *all, use_reentrant=False)
    )
    assert_equal(again.results(batch), expected)
    with torch.inference_mode():
        assert_equal(job.function(*batch.reals, *batch.indices), expected[0])


@contextlib.contextmanager
def side_stream() -> Iterator[torch.cuda.Stream]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        yield stream
    torch.cuda.current_stream().wait_stream(stream)


@needs_card
@for_each_job
@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_work_is_queued_on_the_current_stream_without_a_wait(job: Job, place: str) -> None:
    batch = job.batch("cuda").with_indices(lambda one: one.to(place))
    expected = job.results(batch)
    with side_stream() as stream:
        # The first round fills the allocators, which may wait.
        for mode in ("default", "error"):
            late = batch.with_reals(torch.zeros_like)
            stream.synchronize()
            torch.cuda._sleep(300_000_000)
            torch.cuda.set_sync_debug_mode(mode)
            try:
                for zeros, tensor in zip(late.reals, batch.reals, strict=True):
                    zeros.copy_(tensor)
                found = job.results(late)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        assert not stream.query()
    assert_equal(found, expected)


@needs_card
@for_each_job
def test_a_cuda_graph_replays_on_new_data(job: Job) -> None:
    static, graph = job.batch("cuda"), torch.cuda.CUDAGraph()
    with side_stream():
        job.results(static)
    with torch.cuda.graph(graph):
        found = job.results(static)
    for seed, lengths in enumerate((RAGGED[::-1], RAGGED[2:] + RAGGED[:2]), 1):
        new = job.batch("cuda", lengths, seed)
        for old, tensor in zip(static.reals + static.indices, new.reals + new.indices, strict=True):
            old.copy_(tensor)
        graph.replay()
        assert_near(found, job.results(new), 1e-12)


@needs_card
def test_a_cuda_graph_refuses_lengths_on_the_host() -> None:
    cost = torch.rand(1, 4, 4, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(RuntimeError, match="must be on the GPU"):
        wt.soft_path(cost + 1, 1, [(3, 3)])


@needs_card
@for_each_loss
@pytest.mark.parametrize("why", ["no_grad", "constant"])
def test_no_tape_is_made_without_gradients(name: str, why: str) -> None:
    batch, cells = JOBS[name].batch("cuda", [(4000, 1500)]).with_reals(Tensor.float), 4000 * 1500

    def peak_bytes(is_enabled: bool, is_variable: bool) -> int:
        reals = [one.detach().requires_grad_(is_variable) for one in batch.reals]
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        with torch.set_grad_enabled(is_enabled):
            JOBS[name].function(*reals, *batch.indices)
        return int(torch.cuda.max_memory_allocated() - before)

    assert peak_bytes(why != "no_grad", why != "constant") < 2 * cells
    assert peak_bytes(True, True) >= 4 * cells


@needs_card
def test_ctc_loss_keeps_no_tape_for_the_backward_pass() -> None:
    batch = JOBS["ctc_loss"].batch("cuda", [(4000, 1500)]).with_reals(Tensor.requires_grad_)
    before = torch.cuda.memory_allocated()
    losses = JOBS["ctc_loss"].function(*batch.reals, *batch.indices)
    assert losses.requires_grad
    assert torch.cuda.memory_allocated() - before < 2 * batch.reals[0].nbytes
