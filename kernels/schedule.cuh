// Who runs which task. A schedule knows no rule: it hands tasks to a walker, which provides
//
//   THREADS, STRIP   threads in a block, and rows in a strip
//   Staging          its shared memory
//   walk(job, task, link)
//
// CHAIN is the product. GRID_SYNC and LAUNCHES run the same tasks one anti-diagonal at a time, to compare.
#pragma once
#include "chain.cuh"

struct Task {
  Index strip, first_column, end_column;
};

// A block's shared memory. Whatever the launch adds beyond it belongs to the rule.
template <class Walker> struct alignas(16) Shared {
  Index ticket;
  alignas(16) typename Walker::Staging staging;
};

// The tasks of one block, in turn.
class Tasks {
 public:
  DEVICE Tasks(const Plan& plan, Index& shared_ticket)
      : plan_(plan),
        shared_ticket_(shared_ticket),
        spans_(divide_up(plan.width, plan.span)),
        diagonal_(plan.diagonal),
        turn_(blockIdx.x) {}

  DEVICE bool next(Task& task) {
    Index span;
    if (!(plan_.schedule == Schedule::CHAIN ? by_ticket(task.strip, span) : by_diagonal(task.strip, span))) {
      return false;
    }
    task.first_column = span * plan_.span;
    task.end_column = least(task.first_column + plan_.span, plan_.width);
    return true;
  }

 private:
  static constexpr Index ABORTED = -1;

  DEVICE bool by_ticket(Index& strip, Index& span) {
    const Index ticket = agree([&] { return draw_ticket(plan_.control); });
    strip = ticket % plan_.strips;
    span = ticket / plan_.strips;
    return ticket != ABORTED && span < spans_;
  }

  // After an abort a block still passes every barrier, since the others may not have heard yet.
  DEVICE bool by_diagonal(Index& strip, Index& span) {
    for (;;) {
      strip = greatest<Index>(0, diagonal_ - spans_ + 1) + turn_;
      span = diagonal_ - strip;
      turn_ += gridDim.x;
      if (strip < plan_.strips && span >= 0 && agree([] { return Index(0); }) != ABORTED) return true;
      if (plan_.schedule == Schedule::LAUNCHES || ++diagonal_ == plan_.strips + spans_ - 1) return false;
      sync_grid();
      turn_ = blockIdx.x;
    }
  }

  // Gives the whole block one thread's `draw()`, or ABORTED.
  template <class Draw> DEVICE Index agree(Draw draw) {
    __syncthreads();
    if (threadIdx.x == 0) {
      const Index ticket = draw();
      shared_ticket_ = is_aborted(plan_.control) ? ABORTED : ticket;
    }
    __syncthreads();
    return shared_ticket_;
  }

  const Plan& plan_;
  Index& shared_ticket_;
  const Index spans_;
  Index diagonal_, turn_;
};

template <class Walker, class Rule> DEVICE void run_schedule(const Job<Rule>& job) {
  Tasks tasks(job.plan, shared_memory<Shared<Walker>>().ticket);
  for (Task task; tasks.next(task);) {
    Link link(job.plan, task.strip);
    if (threadIdx.x < 32) link.await_left(task.first_column);
    __syncthreads();
    Walker::walk(job, task, link);
  }
}
