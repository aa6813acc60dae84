// Gives a warp to each rectangle of a chain's launch, before or after the chain has swept them. A rule is
// made of its inputs, the borders and one rectangle, and provides run(index).
#pragma once
#include "chain.cuh"

template <class Rule> struct RectangleWalker {
  static constexpr int THREADS = 32, STRIP = 1;

  static DEVICE void run(const ChainParams<Rule>& params) {
    const Plan& plan = params.plan;
    for (Index index; (index = draw_for_warp(plan.control)) < plan.tickets;) {
      Rule{params.inputs, params.borders, index == 0 ? plan.first : plan.rectangles[index]}.run(index);
      // The count only shows the host that the kernel is alive.
      if (!report(plan.control, 1)) return;
    }
  }
};
