// Walks many small grids. It is the chain folded into one warp: a *group* of eight lanes takes a grid, or two
// where a register holds two cells, and walks its strips one after another. A strip's bottom border waits in
// the group's own line of scratch memory, so nothing crosses between blocks, and nothing is waited for.
//
// Within a strip each lane owns ROWS rows and runs a step behind the lane above, as in sequence_walker.cuh.
// Short grids are padded at the top, with rows that repeat the top border, so every grid ends in its group's
// last row. The host sorts grids by size, so few steps need masks.
//
// A rule provides Carry, Column, Inputs, PARTS, hand_down() and the class Grids<N, STEP>: see align_batch.cu.
#pragma once
#include "chain.cuh"
#include "lanes.cuh"

constexpr int GROUP = 8;

// A task is one warp's worth of pairs, drawn by ticket. The lists give the pairs' sequences.
struct BatchPlan {
  Index tasks;
  Index queries;  // each is paired with every target; or 0, if the two lists run side by side
  Index targets;
  const unsigned *query_list, *target_list;
  char* scratch;
  Index scratch_bytes;  // for each block: a line for each group, and then whatever the rule needs
  Index line_steps;
  Control control;
};

template <class Rule> struct BatchParams {
  BatchPlan plan;
  typename Rule::Inputs inputs;
};

struct Pair {
  unsigned query, target;
  Index result;  // its place among the launch's results, or -1 if it only fills up the last task
};

// A lane's place in its group.
DEVICE int member() { return threadIdx.x % GROUP; }

template <class Rule, int ROWS, int STEP> struct BatchWalker {
  using Carry = typename Rule::Carry;
  using Column = typename Rule::Column;
  using Grids = typename Rule::template Grids<ROWS, STEP>;
  using Carries = Pack<Carry, STEP>;
  static constexpr int THREADS = 32, PARTS = Rule::PARTS, GROUPS = 32 / GROUP, STRIP = GROUP * ROWS;

  static DEVICE void run(const BatchParams<Rule>& params) {
    const BatchPlan& plan = params.plan;
    Carries* const lines = reinterpret_cast<Carries*>(plan.scratch + blockIdx.x * plan.scratch_bytes);
    Carries* const line = lines + threadIdx.x / GROUP * plan.line_steps;
    for (;;) {
      const Index task = draw_for_warp(plan.control);
      if (task >= plan.tasks) return;
      Pair pairs[PARTS];
#pragma unroll
      for (int part = 0; part < PARTS; part++)
        pairs[part] = pair_of(plan, task, threadIdx.x / GROUP * PARTS + part);
      Grids grids(params.inputs, pairs, lines + GROUPS * plan.line_steps);
      const Extent extent(grids);

      for (int k = member(); k < extent.steps; k += GROUP) {
#pragma unroll
        for (int c = 0; c < STEP; c++) line[k].at[c] = grids.top(k * STEP + c);
      }
      // Rows are counted from the grids' ends.
      for (int row = -divide_up(extent.height, STRIP) * STRIP; row < 0; row += STRIP) {
        __syncwarp();
        typename Grids::Strip strip(grids, row + member() * ROWS, extent.steps + GROUP - 1);
        walk_strip(grids, strip, line, extent);
        strip.leave();
        if (!report(plan.control, extent.real_cells(grids, pairs, row))) return;
      }
      __syncwarp();
      grids.finish(pairs, line[0].at);
      __syncwarp();
    }
  }

 private:
  static DEVICE Pair pair_of(const BatchPlan& plan, Index task, int slot) {
    const bool crossed = plan.queries > 0;
    const Index wanted = (crossed ? task / plan.queries : task) * GROUPS * PARTS + slot;
    const Index target = min(wanted, plan.targets - 1), query = crossed ? task % plan.queries : target;
    const Index result = wanted > target ? -1 : crossed ? query * plan.targets + target : target;
    return {__ldg(plan.query_list + query), __ldg(plan.target_list + target), result};
  }

  // The sizes of a warp's grids, taken together.
  struct Extent {
    int height = 0, steps = 0;  // of the largest
    int full_steps = 1 << 30;   // that every grid has

    DEVICE Extent(const Grids& grids) {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        height = max(height, grids.height(part));
        steps = max(steps, divide_up(grids.width(part), STEP));
        full_steps = min(full_steps, grids.width(part) / STEP);
      }
      height = max_among<32>(height);
      steps = max_among<32>(steps);
      full_steps = -max_among<32>(-full_steps);
    }

    // In the strip that starts at `row`, for the whole warp.
    static DEVICE Index real_cells(const Grids& grids, const Pair (&pairs)[PARTS], int row) {
      Index cells = 0;
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        const int rows = max(0, min(grids.height(part) + row + STRIP, STRIP));
        if (pairs[part].result >= 0) cells += Index(rows) * grids.width(part);
      }
#pragma unroll
      for (int by = GROUP; by < 32; by *= 2) cells += __shfl_xor_sync(WHOLE_WARP, cells, by);
      return cells;
    }
  };

  // What one step reads from memory. It is asked for a step early.
  struct Fetched {
    Carries above;
    Column columns[STEP][PARTS];
  };

  template <bool MASKED> static DEVICE Fetched fetch(const Grids& grids, const Carries* line, int k) {
    Fetched fetched = {line[k]};
#pragma unroll
    for (int c = 0; c < STEP; c++) {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        const int column = (k - member()) * STEP + c;
        fetched.columns[c][part] =
            grids.column(part, MASKED ? max(0, min(column, grids.width(part) - 1)) : column);
      }
    }
    return fetched;
  }

  static DEVICE void walk_strip(const Grids& grids, typename Grids::Strip& strip, Carries* line,
                                const Extent& extent) {
    Fetched next = fetch<true>(grids, line, 0);
    Carries carried = {};
    const auto step = [&](auto masked, int k) {
      constexpr bool MASKED = decltype(masked)::VALUE;
      const Fetched now = next;
      next = fetch<MASKED>(grids, line, k + 1);
#pragma unroll
      for (int c = 0; c < STEP; c++) carried.at[c] = Rule::hand_down(carried.at[c], now.above.at[c]);
#pragma unroll
      for (int c = 0; c < STEP; c++) {
        const int column = (k - member()) * STEP + c;
        Mask<PARTS> mask;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
          mask.inside[part] = !MASKED || unsigned(column) < unsigned(grids.width(part));
        carried.at[c] = strip.template advance<MASKED>(carried.at[c], now.columns[c], mask, column);
      }
      if (member() == GROUP - 1 && (!MASKED || k >= GROUP - 1)) line[k - (GROUP - 1)] = carried;
    };

    const int end_of_full = extent.full_steps - 1;
    for (int k = 0; k < extent.steps + GROUP - 1; k++) {
      if (k == GROUP - 1) {
        constexpr int UNROLL = ROWS > 32 ? 1 : 2;  // any more would spill
#pragma unroll UNROLL
        for (; k < end_of_full; k++) step(Flag<false>(), k);
      }
      step(Flag<true>(), k);
    }
  }

  template <bool FLAG> struct Flag { static constexpr bool VALUE = FLAG; };
};

// Each lane gets the value of the lane above it in its group, and the first gets `first`.
template <class T> DEVICE T hand_down_in_group(T own, T first) {
  const T rotated = rotate_down(own);
  return member() == 0 ? first : rotated;
}
