// Who runs which task. A schedule knows no rule: it hands tasks to a walker, which provides
//
//   THREADS, STRIP   threads in a block, and rows in a strip
//   Staging          its shared memory
//   walk(params, rectangle, task, link)
//
// CHAIN is the product. GRID_SYNC and LAUNCHES run the same tasks one anti-diagonal at a time, to compare.
#pragma once
#include "chain.cuh"

struct Task {
  Index strip, first_column, end_column;
};

// Where a block is among its tasks. It lies in shared memory, because walkers need every register.
struct Cursor {
  Rectangle rectangle;
  Index rectangle_index;
  Task task;  // its strip is NONE after the last
  Index diagonal, turn;
};

// A block's shared memory. Whatever the launch adds beyond it belongs to the rule.
template <class Walker> struct alignas(16) Shared {
  Cursor cursor;
  alignas(16) typename Walker::Staging staging;
};

constexpr Index NONE = -1;

// Makes `cursor` point at a task of its rectangle, if there is one at that place and the launch goes on.
DEVICE void point_at(const Plan& plan, Cursor& cursor, Index strip, Index span) {
  const Rectangle& rectangle = cursor.rectangle;
  const Index first = span * rectangle.span;
  const bool exists = strip < rectangle.strips && span >= 0 && first < rectangle.width;
  cursor.task = {exists && !is_aborted(plan.control) ? strip : NONE, rectangle.left + first,
                 rectangle.left + min(first + rectangle.span, rectangle.width)};
}

// Rectangles take turns at the tickets, and each one's tasks come in (span, strip) order. A small
// rectangle's later tickets stand for nothing.
DEVICE void draw_task(const Plan& plan, Cursor& cursor) {
  cursor.task.strip = NONE;
  for (Index ticket; cursor.task.strip == NONE && (ticket = draw_ticket(plan.control)) < plan.tickets;) {
    const Index index = ticket % plan.rectangle_count, turn = ticket / plan.rectangle_count;
    if (index != cursor.rectangle_index) cursor.rectangle = plan.rectangles[cursor.rectangle_index = index];
    point_at(plan, cursor, turn % cursor.rectangle.strips, turn / cursor.rectangle.strips);
    if (cursor.task.strip == NONE && is_aborted(plan.control)) return;
  }
}

// Moves the whole block to its next task, and says whether there is one. After an abort a block still passes
// every barrier across the grid, since the others may not have heard yet.
DEVICE bool advance(const Plan& plan, Cursor& cursor) {
  const Index spans = divide_up(plan.first.width, plan.first.span);
  for (;;) {
    __syncthreads();
    if (threadIdx.x == 0 && plan.schedule == Schedule::CHAIN) {
      draw_task(plan, cursor);
    } else if (threadIdx.x == 0) {
      const Index strip = max<Index>(0, cursor.diagonal - spans + 1) + cursor.turn;
      point_at(plan, cursor, strip, cursor.diagonal - strip);
      const bool is_past_end = cursor.task.strip == NONE;
      cursor.turn = is_past_end ? blockIdx.x : cursor.turn + gridDim.x;
      cursor.diagonal += is_past_end;
    }
    __syncthreads();
    if (cursor.task.strip != NONE) return true;
    if (plan.schedule != Schedule::GRID_SYNC || cursor.diagonal == plan.first.strips + spans - 1) return false;
    sync_grid();
  }
}

template <class Walker, class Rule> DEVICE void run_schedule(const ChainParams<Rule>& params) {
  Cursor& cursor = shared_memory<Shared<Walker>>().cursor;
  if (threadIdx.x == 0) cursor = {params.plan.first, 0, {}, params.plan.diagonal, blockIdx.x};
  while (advance(params.plan, cursor)) {
    const Task& task = cursor.task;
    Link link(params.plan, cursor.rectangle, task.strip);
    if (threadIdx.x < 32 && task.first_column > cursor.rectangle.left) link.await_left(task.first_column);
    __syncthreads();
    Walker::walk(params, cursor.rectangle, task, link);
  }
}
