// Relaxes a grid in place, with many sweeps in flight.
//
// A block is one warp. It draws a *visit*, the walk of up to DEPTH sweeps along one strip of 32 rows of one
// plane, and takes the tiles in turn: it waits for the strip above, the plane before and the earlier sweeps,
// stages the tile with the cells around it, runs along the anti-diagonals with a row to each lane, and stores
// the tile. Other warps hide its latencies. In a volume, staging adds the planes before and after to the loads.
//
// Each sweep's tile lies one cell north-west of the last one's, so it needs nothing from the tiles to the east
// and south, and DEPTH sweeps share one trip to memory:
//
//   2 2 2 2 2 .      What is staged and stored is the box around them. Two of its corners are the
//   2 1 1 1 1 1      neighbouring strips', so each strip keeps a tile further behind the one above.
//   . 1 1 1 1 1
//
// sor.cu has the rule, and src/grid/stencil the definitions.
#pragma once
#include "chain.cuh"
#include "lanes.cuh"

struct Visit {
  int plane, strip, sweeps;
  int above, before, earlier;  // lower tickets, or -1
};

template <class Cell> struct StencilParams {
  Cell *cells, *loads;  // at the interior's first cell; padded to whole tiles, with a margin around that
  double* residuals;    // for each row
  Visit* visits;
  Index tickets;
  Index height, width, pitch;
  Index plane_pitch;  // 0 in a matrix
  double constants[3];
  Control control;
};

template <class Cell> struct Neighbours { Cell north, west, centre, east, south; };

template <class Rule, int TILE, int DEPTH> class StencilWalker {
 public:
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 32, STRIP = 32;
  // Cells move in chunks of 16 bytes. An even pitch puts an anti-diagonal's cells in different banks.
  static constexpr int CHUNK = 16 / sizeof(Cell);
  // How far the last sweep's tile lies north and west, and the columns on the left that are written and read.
  static constexpr int SHIFT = DEPTH - 1;
  static constexpr int WRITTEN = (SHIFT + CHUNK - 1) / CHUNK * CHUNK, READ = (SHIFT + CHUNK) / CHUNK * CHUNK;
  static_assert(DEPTH == 1 || !Rule::VOLUME);

  struct alignas(16) Staging {
    Cell cells[DEPTH + STRIP + 1][READ + TILE + CHUNK];
    Cell loads[SHIFT + STRIP][WRITTEN + TILE];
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
  static constexpr int TILES_PER_REPORT = 32, PITCH = READ + TILE + CHUNK, LOAD_PITCH = WRITTEN + TILE;

  DEVICE StencilWalker(const StencilParams<Cell>& params, const Visit& visit)
      : params_(params),
        rule_(params.constants),
        row_(Index(visit.strip) * STRIP),
        first_(visit.plane * params.plane_pitch + row_ * params.pitch),
        tiles_(divide_up<Index>(params.width + SHIFT, TILE)),
        sweeps_(visit.sweeps) {}

  // Says whether to go on.
  DEVICE bool walk_strip(SweepLink& link) const {
    const int rows = max<Index>(0, min<Index>(STRIP, params_.height - row_));
    Index unreported = 0;
    for (Index done = 1; done <= tiles_; done++) {
      link.await_earlier(min(done + 1, tiles_));
      link.await_above(min(done + (SHIFT > 0), tiles_));
      if (Rule::VOLUME) link.await_before(done);
      const Index column = (done - 1) * TILE;
      stage(params_.cells + first_ + column, params_.loads + first_ + column);
      sweep_tile(column);
      store(params_.cells + first_ + column);
      link.publish(done);
      unreported += sweeps_ * rows * max<Index>(0, min<Index>(TILE, params_.width - column));
      if (done % TILES_PER_REPORT != 0 && done < tiles_) continue;
      if (!report(params_.control, unreported)) return false;
      unreported = 0;
    }
    return true;
  }

  static DEVICE Cell* staged(int row, int column) {
    return &shared_memory<Staging>().cells[DEPTH + row][READ] + column;
  }
  static DEVICE Cell* staged_load(int row, int column) {
    return &shared_memory<Staging>().loads[SHIFT + row][WRITTEN] + column;
  }
  static DEVICE Chunk& chunk_at(Cell* cell) { return *reinterpret_cast<Chunk*>(cell); }

  // Calls `move(number, row, column)` for this lane's chunks of a box.
  template <int TOP, int BOTTOM, int LEFT, int RIGHT, class Move> static DEVICE void for_each_chunk(Move move) {
    if constexpr (LEFT < RIGHT) {
      constexpr int ACROSS = (RIGHT - LEFT) / CHUNK, ROWS_AT_ONCE = 32 / ACROSS;
      static_assert(32 % ACROSS == 0);
#pragma unroll
      for (int top = TOP; top < BOTTOM; top += ROWS_AT_ONCE) {
        const int row = top + lane() / ACROSS, column = LEFT + lane() % ACROSS * CHUNK;
        if (top + ROWS_AT_ONCE <= BOTTOM || row < BOTTOM) move((top - TOP) / ROWS_AT_ONCE, row, column);
      }
    }
  }

  DEVICE void stage(Cell* cells, const Cell* loads) const {
    const auto fetch = [&](int, int row, int column) {
      copy_async<16>(staged(row, column), cells + row * params_.pitch + column);
    };
    const auto fetch_load = [&](int, int row, int column) {
      copy_async<16>(staged_load(row, column), loads + row * params_.pitch + column);
    };
    // With one sweep, other blocks may be writing the corners.
    constexpr int TOP = SHIFT > 0 ? -DEPTH : 0;
    for_each_chunk<-DEPTH, STRIP + 1, 0, TILE>(fetch);
    for_each_chunk<TOP, STRIP, -READ, 0>(fetch);
    for_each_chunk<TOP, STRIP, TILE, TILE + CHUNK>(fetch);
    for_each_chunk<-SHIFT, STRIP, 0, TILE>(fetch_load);
    for_each_chunk<-SHIFT, STRIP, -WRITTEN, 0>(fetch_load);
    commit_copies();
    if constexpr (Rule::VOLUME) add_planes(cells);
    await_copies<0>();
    __syncwarp();
  }

  // The two planes come through registers while the tile's copies are under way, so they take no shared memory.
  DEVICE void add_planes(Cell* cells) const {
    Chunk before[TILE / CHUNK], after[TILE / CHUNK];
    for_each_chunk<0, STRIP, 0, TILE>([&](int number, int row, int column) {
      Cell* const own = cells + row * params_.pitch + column;
      before[number] = chunk_at(own - params_.plane_pitch);
      after[number] = chunk_at(own + params_.plane_pitch);
    });
    await_copies<0>();
    __syncwarp();
    for_each_chunk<0, STRIP, 0, TILE>([&](int number, int row, int column) {
      const Chunk own = chunk_at(staged(row, column));
      Chunk loads = chunk_at(staged_load(row, column));
#pragma unroll
      for (int k = 0; k < CHUNK; k++)
        loads.at[k] = rule_.load_in_plane(before[number].at[k], own.at[k], after[number].at[k], loads.at[k]);
      chunk_at(staged_load(row, column)) = loads;
    });
  }

  // Each lane runs a column behind the one before, and takes a cell of every sweep in each step. A sweep's east
  // and south are the north and west of the sweep before it.
  DEVICE void sweep_tile(Index left) const {
    const int lane = threadIdx.x;
    Cell* const first = staged(lane, 0);
    const Cell* const first_load = staged_load(lane, 0);
    Cell west[DEPTH], centre[DEPTH];
    // The steps of its own in which this lane's cell of each sweep is in the interior.
    int begin[DEPTH], count[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      const Index row = row_ + lane - k;
      const bool is_swept = k < sweeps_ && 0 <= row && row < params_.height;
      begin[k] = left == 0 ? k : 0;
      count[k] = is_swept ? max<Index>(0, min<Index>(TILE, params_.width - left + k)) - begin[k] : 0;
      west[k] = first[-k * (PITCH + 1) - 1];
      centre[k] = first[-k * (PITCH + 1)];
    }
    __syncwarp();
    const int rows = min<Index>(STRIP, params_.height + SHIFT - row_);
    const int columns = min<Index>(TILE, params_.width + SHIFT - left);
#pragma unroll 4
    for (int step = 0; step < rows + columns - 1; step++) {
      if (const int column = step - lane; unsigned(column) < unsigned(TILE)) {
        Cell north[DEPTH], loads[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
          north[k] = first[column - k * (PITCH + 1) - PITCH];
          loads[k] = first_load[column - k * (LOAD_PITCH + 1)];
        }
        Cell east = first[column + 1], south = first[column + PITCH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
          const Neighbours<Cell> around = {north[k], west[k], centre[k], east, south};
          const bool is_inside = unsigned(column - begin[k]) < unsigned(count[k]);
          const Cell updated = rule_.update(around, loads[k]);
          first[column - k * (PITCH + 1)] = west[k] = is_inside ? updated : around.centre;
          centre[k] = around.east;
          east = around.north;
          south = around.west;
        }
      }
      __syncwarp();
    }
  }

  DEVICE void store(Cell* cells) const {
    const auto put = [&](int, int row, int column) {
      chunk_at(cells + row * params_.pitch + column) = chunk_at(staged(row, column));
    };
    for_each_chunk<-SHIFT, STRIP, 0, TILE>(put);
    for_each_chunk<-SHIFT, STRIP, -WRITTEN, 0>(put);
  }

  const StencilParams<Cell>& params_;
  const Rule rule_;
  const Index row_, first_, tiles_;
  const int sweeps_;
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
