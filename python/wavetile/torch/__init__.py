"""Differentiable alignment for PyTorch, with no limit on length.

Each function is a registered operator for CPU and CUDA tensors. On a GPU it runs on the current stream and never
waits for the device. Tensors of float16 and bfloat16 are computed in float32.

Lengths and labels on the host are checked, and a bad one raises `ValueError`. On a GPU it makes its item NaN.
"""

from ._ctc import ctc_loss, forced_align
from ._monotonic import monotonic_align
from ._soft import soft_dtw, soft_path

__all__ = ["ctc_loss", "forced_align", "monotonic_align", "soft_dtw", "soft_path"]
