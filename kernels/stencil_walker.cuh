// Sweeps a stencil over a grid in place, with many sweeps in flight.
//
// A block is one warp. It draws a *visit*, one sweep's walk along one strip of 32 rows, and takes the tiles
// in turn: it waits for the strip above and for the earlier sweep, stages the tile with the cells around it,
// runs along the anti-diagonals with a row to each lane, and stores the tile. Other warps hide its latencies.
//
// A rule that TURNS sweeps from each corner in turn. Each tile then has a *stamp*, the last sweep that
// changed it, and is skipped unless a stamp that it depends on is recent.
//
// A rule provides Cell, TURNS, DIAGONAL and update(): see stencil.cu, and src/grid/stencil for the
// definitions.
#pragma once
#include "chain.cuh"
#include "lanes.cuh"

struct Visit {
  unsigned sweep, strip;
  int row_step, column_step;  // 1 or -1
  int above, earlier;         // lower tickets, or -1
};

template <class Cell> struct StencilParams {
  Cell *cells, *coefficients;  // at the interior's first cell; padded to whole tiles, with a ring around that
  unsigned* stamps;            // with a ring too
  double* residuals;           // for each row
  Visit* visits;
  Index tickets;
  Index height, width, pitch;
  double constants[5];
  Control control;
};

// Named as if the sweep began at the north-west corner.
template <class Cell> struct Neighbours { Cell north_west, north, west, centre, east, south, south_east; };

template <class Rule, int TILE> class StencilWalker {
 public:
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 32, STRIP = 32;
  // Cells move in chunks of 16 bytes. An even pitch puts an anti-diagonal's cells in different banks.
  static constexpr int CHUNK = 16 / sizeof(Cell), PITCH = TILE + 2 * CHUNK;

  struct alignas(16) Staging {
    Cell cells[(STRIP + 2) * PITCH];
    Cell coefficients[STRIP * TILE];
  };
  static constexpr int SHARED_BYTES = sizeof(Staging);

  static DEVICE void run(const StencilParams<Cell>& params) {
    for (Index ticket; (ticket = draw_for_warp(params.control)) < params.tickets;) {
      const Visit visit = params.visits[ticket];
      SweepLink link(params.control, ticket, visit.above, visit.earlier);
      if (!StencilWalker(params, visit).walk_strip(link)) return;
    }
  }

 private:
  static constexpr int TILES_PER_REPORT = 32;
  static constexpr int CHUNKS = TILE / CHUNK, ROWS_AT_ONCE = 32 / CHUNKS;
  static_assert(32 % CHUNKS == 0);

  DEVICE StencilWalker(const StencilParams<Cell>& params, const Visit& visit)
      : params_(params),
        rule_(params.constants),
        sweep_(visit.sweep),
        strip_(visit.strip),
        down_(Rule::TURNS ? visit.row_step : 1),
        right_(Rule::TURNS ? visit.column_step : 1),
        rows_(min<Index>(STRIP, params.height - strip_ * STRIP)),
        tiles_(divide_up<Index>(params.width, TILE)) {}

  // Says whether to go on.
  DEVICE bool walk_strip(SweepLink& link) const {
    Index unreported = 0;
    for (Index done = 1; done <= tiles_; done++) {
      link.await_earlier(Rule::TURNS ? tiles_ : min(done + 1, tiles_));
      link.await_above(done);
      const Index tile = right_ > 0 ? done - 1 : tiles_ - done,
                  first = strip_ * STRIP * params_.pitch + tile * TILE;
      const int columns = min<Index>(TILE, params_.width - tile * TILE);
      unsigned* const stamp = params_.stamps + (strip_ + 1) * (tiles_ + 2) + tile + 1;
      if (!Rule::TURNS || is_stirred(stamp)) {
        stage(params_.cells + first, params_.coefficients + first);
        if (sweep_tile(columns)) {
          store(params_.cells + first);
          if (Rule::TURNS && is_leader()) *stamp = sweep_;
        }
      }
      link.publish(done);
      unreported += rows_ * columns;
      if (done % TILES_PER_REPORT != 0 && done < tiles_) continue;
      if (!report(params_.control, unreported)) return false;
      unreported = 0;
    }
    return true;
  }

  // Whether this tile, or one that it reads, has changed since it was last seen along this diagonal.
  DEVICE bool is_stirred(const unsigned* stamp) const {
    const int south = int(threadIdx.x) / 3 - 1, east = int(threadIdx.x) % 3 - 1;
    const bool is_read = south <= 1 && (south * east == 0 || (Rule::DIAGONAL && south == east));
    const unsigned memory = Rule::DIAGONAL ? 2 : 1;
    return __any_sync(WHOLE_WARP,
                      is_read && stamp[south * down_ * (tiles_ + 2) + east * right_] + memory >= sweep_);
  }

  static DEVICE Cell* staged(int row, int column) {
    return shared_memory<Staging>().cells + (row + 1) * PITCH + CHUNK + column;
  }
  static DEVICE Cell* staged_coefficient(int row, int column) {
    return shared_memory<Staging>().coefficients + row * TILE + column;
  }

  // Calls `move(row, column)` for this lane's chunks of the tile.
  template <class Move> static DEVICE void for_each_chunk(Move move) {
#pragma unroll
    for (int row = 0; row < STRIP; row += ROWS_AT_ONCE)
      move(row + threadIdx.x / CHUNKS, threadIdx.x % CHUNKS * CHUNK);
  }

  // The corners that the rule does not read are left out, since other blocks may be writing them.
  DEVICE void stage(const Cell* cells, const Cell* coefficients) const {
    const auto fetch = [&](int row, int column) {
      copy_async<16>(staged(row, column), cells + row * params_.pitch + column);
    };
    for_each_chunk([&](int row, int column) {
      fetch(row, column);
      copy_async<16>(staged_coefficient(row, column), coefficients + row * params_.pitch + column);
    });
    const int lane = threadIdx.x;
    fetch(lane, -CHUNK);
    fetch(lane, TILE);
    if (lane < CHUNKS) {
      fetch(-1, lane * CHUNK);
      fetch(STRIP, lane * CHUNK);
    }
    if (Rule::DIAGONAL && lane < 2)
      fetch(lane ? STRIP : -1, (down_ == right_) == (lane == 1) ? TILE : -CHUNK);
    commit_copies();
    await_copies<0>();
    __syncwarp();
  }

  // Each lane runs a column behind the one before. Says whether the tile must be stored.
  DEVICE bool sweep_tile(int columns) const {
    const int lane = threadIdx.x, own_columns = lane < rows_ ? columns : 0;
    const int row = down_ > 0 ? lane : max(rows_ - 1 - lane, 0),
              first_column = right_ > 0 ? 0 : columns - 1;
    const int south = down_ * PITCH, east = right_;
    Cell* const first = staged(row, first_column);
    const Cell* const first_coefficient = staged_coefficient(row, first_column);
    Cell north_west = Rule::DIAGONAL ? first[-south - east] : Cell(), west = first[-east], centre = *first;
    bool changed = !Rule::TURNS;
    __syncwarp();
#pragma unroll 8
    for (int step = 0; step < rows_ + columns - 1; step++) {
      if (unsigned(step - lane) < unsigned(own_columns)) {
        const int at = (step - lane) * east;
        Cell* const cell = first + at;
        const Neighbours<Cell> around = {north_west,
                                         cell[-south],
                                         west,
                                         centre,
                                         cell[east],
                                         cell[south],
                                         Rule::DIAGONAL ? cell[south + east] : Cell()};
        *cell = west = rule_.update(around, first_coefficient[at]);
        changed |= west != centre;
        north_west = around.north;
        centre = around.east;
      }
      __syncwarp();
    }
    return __any_sync(WHOLE_WARP, changed);
  }

  DEVICE void store(Cell* cells) const {
    using Chunk = Pack<Cell, CHUNK>;
    for_each_chunk([&](int row, int column) {
      *reinterpret_cast<Chunk*>(cells + row * params_.pitch + column) =
          *reinterpret_cast<const Chunk*>(staged(row, column));
    });
  }

  const StencilParams<Cell>& params_;
  const Rule rule_;
  const unsigned sweep_;
  const Index strip_;
  const int down_, right_, rows_;
  const Index tiles_;
};

// Gives each row its largest residual, for the host to reduce. A ticket is a row, and nothing is waited for.
template <class Rule> struct ResidualWalker {
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 32, STRIP = 1, SHARED_BYTES = 0;

  static DEVICE void run(const StencilParams<Cell>& params) {
    for (Index row; (row = draw_for_warp(params.control)) < params.tickets;) {
      Cell largest = 0;
#pragma unroll 4
      for (Index column = threadIdx.x; column < params.width; column += 32) {
        const Index at = row * params.pitch + column;
        const Cell* const cell = params.cells + at;
        const Neighbours<Cell> around = {0, cell[-params.pitch], cell[-1], *cell, cell[1], cell[params.pitch], 0};
        largest = max(largest, Rule::residual(around, params.coefficients[at]));
      }
      largest = max_among<32>(largest);
      if (is_leader()) params.residuals[row] = largest;
      if (!report(params.control, params.width)) return;
    }
  }
};
