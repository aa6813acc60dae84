"""The library's sweeps on tensors: solved at once on the host, and queued on a GPU's current stream."""

import functools

import torch
from torch import Tensor

from .. import _native
from .._call import Call
from .._libraries import TorchOnGpu
from .._solver import DEFAULT, Solver


def solve(
    options: dict[str, object],
    first: Tensor,
    second: Tensor | None,
    lengths: Tensor | None,
    with_gradient: bool,
) -> tuple[Tensor, Tensor | None]:
    """Each item's value and its gradient. No tape outlives the call."""
    if first.is_cuda:
        queue = Queue(options, first, second, lengths)
        tape = first.new_empty(queue.tape_bytes, dtype=torch.uint8) if with_gradient else None
        values = queue.forward(tape)
        return values, None if tape is None else queue.backward(values, tape, None)
    if not first.is_cpu:
        raise ValueError(f"tensors must be on the CPU or a CUDA GPU, and these are on {first.device}")
    second, lengths = (None if array is None else array.numpy(force=True) for array in (second, lengths))
    request = (first.numpy(force=True), second, lengths, {**options, "table": with_gradient})
    fields = _native.solve_trellis(Call(_host_solver(torch.get_num_threads()), False), request)
    return torch.from_numpy(fields["value"]), torch.from_numpy(fields["table"]) if with_gradient else None


class Queue:
    """One trellis on a GPU. PyTorch reuses memory in stream order, so a tensor may be dropped once it is queued."""

    def __init__(
        self, options: dict[str, object], first: Tensor, second: Tensor | None, lengths: Tensor | None
    ) -> None:
        self.first, self.gradient_shape = first, tuple(first.shape)
        if second is not None and options["recurrence"] == "soft_dtw":
            self.gradient_shape = (*first.shape[:2], second.shape[1])
        self.library = TorchOnGpu(torch, first.device)
        self.call = Call(DEFAULT, False, self.library.device)
        self.request = (self._lend(first), self._lend_any(second), self._lend_any(lengths), options)
        scratch_bytes, self.tape_bytes = _native.trellis_bytes(self.request)
        self.scratch = self._lend(first.new_empty(scratch_bytes, dtype=torch.uint8))

    def forward(self, tape: Tensor | None) -> Tensor:
        """The values. It fills the `tape` of bytes, if there is one."""
        values = self.first.new_empty(self.first.shape[0])
        _native.queue_forward(self.call, self.request, self._lend(values), self._lend_any(tape), self.scratch)
        return values

    def backward(self, values: Tensor, tape: Tensor, scales: Tensor | None) -> Tensor:
        """The gradient for the scores, with each item's multiplied by its scale."""
        gradient = self.first.new_empty(self.gradient_shape)
        taped = (self._lend(values), self._lend(tape), self._lend_any(scales))
        _native.queue_backward(self.call, self.request, taped, self._lend(gradient), self.scratch)
        return gradient

    def _lend(self, tensor: Tensor) -> _native.GpuArray:
        return self.library.export(tensor, self.library.current_stream)

    def _lend_any(self, tensor: Tensor | None) -> _native.GpuArray | None:
        return None if tensor is None else self._lend(tensor)


@functools.cache
def _host_solver(threads: int) -> Solver:
    return Solver("cpu", threads=threads)
