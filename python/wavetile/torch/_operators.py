"""Registers the operators of `torch.ops.wavetile`, through `torch.library.Library`, whose calls cost least."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import torch
from torch import Tensor

# Autograd's context, which takes any attribute.
Context: TypeAlias = Any
Operator: TypeAlias = Callable[..., Any]

_LIBRARY = torch.library.Library("wavetile", "DEF")


def define(name: str, schema: str, kernel: Operator, fake: Operator) -> Operator:
    """One `kernel` serves all devices. `fake` gives its results' shapes, types and strides."""
    _LIBRARY.define(name + schema, tags=(torch.Tag.pt2_compliant_tag,))
    _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    operator: Operator = getattr(torch.ops.wavetile, name).default
    torch.library.register_fake(operator, fake, lib=_LIBRARY)
    return operator


def differentiate(
    operator: Operator, inputs_kept: slice, backward: Callable[..., tuple[Tensor, ...]]
) -> None:
    """Gives a derivative to an operator whose results start with values and a tape, and whose last input asks for that.

    `backward` takes the values' gradient, the values, the tape and the `inputs_kept`. It gives the gradients of the
    first inputs.
    """

    def keep(ctx: Context, inputs: tuple[object, ...], output: tuple[Tensor, ...]) -> None:
        if not inputs[-1]:
            ctx.mark_non_differentiable(*output)
            return
        ctx.mark_non_differentiable(*output[1:])
        # Otherwise autograd would make a gradient of zeros as large as the tape.
        ctx.set_materialize_grads(False)
        kept = inputs[inputs_kept]
        ctx.save_for_backward(*output[:2], *(one if isinstance(one, Tensor) else None for one in kept))
        ctx.others = [None if isinstance(one, Tensor) else one for one in kept]

    def derive(ctx: Context, scales: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        gradients: tuple[Tensor, ...] = ()
        if scales is not None:
            values, tape, *tensors = ctx.saved_tensors
            kept = [other if one is None else one for one, other in zip(tensors, ctx.others, strict=True)]
            if torch.is_grad_enabled():
                gradients = _FirstDerivative.apply(backward, scales, values, tape, *kept)
            else:
                gradients = backward(scales, values, tape, *kept)
        return gradients + (None,) * (len(ctx.needs_input_grad) - len(gradients))

    torch.library.register_autograd(operator, derive, setup_context=keep, lib=_LIBRARY)


def needs_gradient(*inputs: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)


class _FirstDerivative(torch.autograd.Function):  # type: ignore[misc]
    """Under `create_graph`, makes a second derivative an error. It would silently be zero."""

    @staticmethod
    def forward(
        _: Context, backward: Callable[..., tuple[Tensor, ...]], *inputs: object
    ) -> tuple[Tensor, ...]:
        return backward(*inputs)

    @staticmethod
    def backward(*_: object) -> NoReturn:
        raise NotImplementedError("wavetile.torch has no second derivatives")
