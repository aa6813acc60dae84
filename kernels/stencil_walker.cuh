// Relaxes a grid in place, with many sweeps in flight.
//
// A block is one warp. It draws a *visit*, one sweep's walk along one strip of 32 rows of one plane, and takes
// the tiles in turn: it waits for the strip above, the plane before and the earlier sweep, stages the tile with
// the cells around it, runs along the anti-diagonals with a row to each lane, and stores the tile. Other warps
// hide its latencies. In a volume, staging adds the planes before and after to the loads.
//
// sor.cu has the rule, and src/grid/stencil the definitions.
#pragma once
#include "chain.cuh"
#include "lanes.cuh"

struct Visit {
  int plane, strip;
  int above, before, earlier;  // lower tickets, or -1
};

template <class Cell> struct StencilParams {
  Cell *cells, *loads;  // at the interior's first cell; padded to whole tiles, with a ring around that
  double* residuals;    // for each row
  Visit* visits;
  Index tickets;
  Index height, width, pitch;
  Index plane_pitch;  // 0 in a matrix
  double constants[3];
  Control control;
};

template <class Cell> struct Neighbours { Cell north, west, centre, east, south; };

template <class Rule, int TILE> class StencilWalker {
 public:
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 32, STRIP = 32;
  // Cells move in chunks of 16 bytes. An even pitch puts an anti-diagonal's cells in different banks.
  static constexpr int CHUNK = 16 / sizeof(Cell), PITCH = TILE + 2 * CHUNK;

  struct alignas(16) Staging {
    Cell cells[(STRIP + 2) * PITCH];
    Cell loads[STRIP * TILE];
  };
  static constexpr int SHARED_BYTES = sizeof(Staging);

  static DEVICE void run(const StencilParams<Cell>& params) {
    for (Index ticket; (ticket = draw_for_warp(params.control)) < params.tickets;) {
      const Visit visit = params.visits[ticket];
      SweepLink link(params.control, ticket, visit.above, visit.before, visit.earlier);
      if (!StencilWalker(params, visit).walk_strip(link)) return;
    }
  }

 private:
  using Chunk = Pack<Cell, CHUNK>;
  static constexpr int TILES_PER_REPORT = 32;
  static constexpr int CHUNKS = TILE / CHUNK, ROWS_AT_ONCE = 32 / CHUNKS, OWN_CHUNKS = STRIP / ROWS_AT_ONCE;
  static_assert(32 % CHUNKS == 0);

  DEVICE StencilWalker(const StencilParams<Cell>& params, const Visit& visit)
      : params_(params),
        rule_(params.constants),
        first_(visit.plane * params.plane_pitch + Index(visit.strip) * STRIP * params.pitch),
        rows_(min<Index>(STRIP, params.height - Index(visit.strip) * STRIP)),
        tiles_(divide_up<Index>(params.width, TILE)) {}

  // Says whether to go on.
  DEVICE bool walk_strip(SweepLink& link) const {
    Index unreported = 0;
    for (Index done = 1; done <= tiles_; done++) {
      link.await_earlier(min(done + 1, tiles_));
      link.await_above(done);
      if (Rule::VOLUME) link.await_before(done);
      const Index column = (done - 1) * TILE;
      const int columns = min<Index>(TILE, params_.width - column);
      stage(params_.cells + first_ + column, params_.loads + first_ + column);
      sweep_tile(columns);
      store(params_.cells + first_ + column);
      link.publish(done);
      unreported += rows_ * columns;
      if (done % TILES_PER_REPORT != 0 && done < tiles_) continue;
      if (!report(params_.control, unreported)) return false;
      unreported = 0;
    }
    return true;
  }

  static DEVICE Cell* staged(int row, int column) {
    return shared_memory<Staging>().cells + (row + 1) * PITCH + CHUNK + column;
  }
  static DEVICE Cell* staged_load(int row, int column) {
    return shared_memory<Staging>().loads + row * TILE + column;
  }
  static DEVICE Chunk& chunk_at(Cell* cell) { return *reinterpret_cast<Chunk*>(cell); }

  // Calls `move(number, row, column)` for this lane's chunks of the tile.
  template <class Move> static DEVICE void for_each_chunk(Move move) {
#pragma unroll
    for (int number = 0; number < OWN_CHUNKS; number++)
      move(number, number * ROWS_AT_ONCE + threadIdx.x / CHUNKS, threadIdx.x % CHUNKS * CHUNK);
  }

  // The corners are left out, since other blocks may be writing them.
  DEVICE void stage(Cell* cells, const Cell* loads) const {
    const auto fetch = [&](int row, int column) {
      copy_async<16>(staged(row, column), cells + row * params_.pitch + column);
    };
    for_each_chunk([&](int, int row, int column) {
      fetch(row, column);
      copy_async<16>(staged_load(row, column), loads + row * params_.pitch + column);
    });
    const int lane = threadIdx.x;
    fetch(lane, -CHUNK);
    fetch(lane, TILE);
    if (lane < CHUNKS) {
      fetch(-1, lane * CHUNK);
      fetch(STRIP, lane * CHUNK);
    }
    commit_copies();
    if constexpr (Rule::VOLUME) add_planes(cells);
    await_copies<0>();
    __syncwarp();
  }

  // The two planes come through registers while the tile's copies are under way, so they take no shared memory.
  DEVICE void add_planes(Cell* cells) const {
    Chunk before[OWN_CHUNKS], after[OWN_CHUNKS];
    for_each_chunk([&](int number, int row, int column) {
      Cell* const own = cells + row * params_.pitch + column;
      before[number] = chunk_at(own - params_.plane_pitch);
      after[number] = chunk_at(own + params_.plane_pitch);
    });
    await_copies<0>();
    for_each_chunk([&](int number, int row, int column) {
      const Chunk own = chunk_at(staged(row, column));
      Chunk loads = chunk_at(staged_load(row, column));
#pragma unroll
      for (int k = 0; k < CHUNK; k++)
        loads.at[k] = rule_.load_in_plane(before[number].at[k], own.at[k], after[number].at[k], loads.at[k]);
      chunk_at(staged_load(row, column)) = loads;
    });
  }

  // Each lane runs a column behind the one before.
  DEVICE void sweep_tile(int columns) const {
    const int lane = threadIdx.x, own_columns = lane < rows_ ? columns : 0;
    Cell* const first = staged(lane, 0);
    const Cell* const first_load = staged_load(lane, 0);
    Cell west = first[-1], centre = *first;
    __syncwarp();
#pragma unroll 8
    for (int step = 0; step < rows_ + columns - 1; step++) {
      if (const int column = step - lane; unsigned(column) < unsigned(own_columns)) {
        Cell* const cell = first + column;
        const Neighbours<Cell> around = {cell[-PITCH], west, centre, cell[1], cell[PITCH]};
        *cell = west = rule_.update(around, first_load[column]);
        centre = around.east;
      }
      __syncwarp();
    }
  }

  DEVICE void store(Cell* cells) const {
    for_each_chunk([&](int, int row, int column) {
      chunk_at(cells + row * params_.pitch + column) = chunk_at(staged(row, column));
    });
  }

  const StencilParams<Cell>& params_;
  const Rule rule_;
  const Index first_;
  const int rows_;
  const Index tiles_;
};

// Gives each row its largest residual, for the host to reduce. A ticket is a row, and nothing is waited for.
template <class Rule> struct ResidualWalker {
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 32, STRIP = 1, SHARED_BYTES = 0;

  static DEVICE void run(const StencilParams<Cell>& params) {
    const Rule rule(params.constants);
    const Index pitch = params.pitch, planes = params.plane_pitch;
    for (Index row; (row = draw_for_warp(params.control)) < params.tickets;) {
      const Index first = row / params.height * planes + row % params.height * pitch;
      Cell largest = 0;
#pragma unroll 4
      for (Index column = threadIdx.x; column < params.width; column += 32) {
        const Cell* const cell = params.cells + first + column;
        Cell load = params.loads[first + column];
        if (planes != 0) load = rule.load_in_plane(cell[-planes], *cell, cell[planes], load);
        largest = max(largest, rule.residual({cell[-pitch], cell[-1], *cell, cell[1], cell[pitch]}, load));
      }
      largest = max_among<32>(largest);
      if (is_leader()) params.residuals[row] = largest;
      if (!report(params.control, params.width)) return;
    }
  }
};
